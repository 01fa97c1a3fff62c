//! The scripts of PDM, in `pyproject.toml`.

use serde_json::Value;
use toolbang_shell::{TaskRunner, quote};

use super::pyproject::{self, Pyproject};
use super::strings;
use crate::exposure::{Exposure, of_words};
use crate::task::{Param, Source, Task, words};

/// It may go on with a default, as in `{args:tests}`.
const PLACEHOLDER: &str = "{args";

pub(super) fn read(pyproject: &Pyproject) -> Vec<Task> {
    let Some(scripts) = pyproject.document["tool"]["pdm"]["scripts"].as_object() else { return Vec::new() };
    // A composite script hands its words to others, any of which may paste them between quotes.
    let mut all_lines = scripts.values().flat_map(lines);
    let is_pasted_somewhere = all_lines.any(|line| of_words(&line, PLACEHOLDER) == Some(Exposure::Word));
    let task = |(name, definition): (&String, &Value)| {
        let lines = lines(definition);
        let is_composite = definition["composite"].is_array();
        let exposure = match &lines[..] {
            [only] => of_words(only, PLACEHOLDER),
            // Without a placeholder every step would get the words, which few of them can use.
            steps => steps.iter().any(|step| step.contains(PLACEHOLDER)).then_some(Exposure::None),
        };
        let exposure = exposure.map(|own| if is_composite && is_pasted_somewhere { Exposure::Word } else { own });
        let called = lines.iter().filter(|_| is_composite).filter_map(|step| step.split(' ').next());
        Task {
            name: name.clone(),
            source: Source::TaskFile(TaskRunner::Pdm),
            file: pyproject::FILE.to_owned(),
            description: definition["help"].as_str().unwrap_or_default().to_owned(),
            body: lines.join("\n").replace("{pdm}", "pdm"),
            needs: called.map(str::to_owned).chain([format!("pre_{name}"), format!("post_{name}")]).collect(),
            private: name.starts_with("pre_") || name.starts_with("post_"),
            command: words(["pdm", "run", name]),
            params: exposure.map(Param::extra_arguments).into_iter().collect(),
            right_ways: vec![format!("pdm run {name}"), format!("pdm {name}")],
            ..Task::default()
        }
    };
    scripts.iter().map(task).collect()
}

/// A script's command line, or the steps of a composite one.
fn lines(definition: &Value) -> Vec<String> {
    if definition["cmd"].is_array() {
        let word = |word| if str::starts_with(word, PLACEHOLDER) { word.into() } else { quote(word) };
        return vec![strings(&definition["cmd"]).map(word).collect::<Vec<_>>().join(" ")];
    }
    let texts = ["cmd", "shell", "call", "composite"].into_iter().flat_map(|kind| strings(&definition[kind]));
    definition.as_str().into_iter().chain(texts).map(|line| line.trim().to_owned()).collect()
}
