//! The scripts of `composer.json`.

use serde_json::Value;
use toolbang_shell::{Names, TaskRunner};

use super::strings;
use crate::exposure::{Exposure, of_words};
use crate::repository::Repository;
use crate::task::{Param, Source, Task, words};

/// Composer's events that start with neither `pre-` nor `post-`, and the list that Symfony Flex keeps.
const HOOKS: Names = Names("auto-scripts command init");

/// After these words Composer runs a command of its own rather than the script of that name.
const OWN_COMMANDS: Names =
    Names("archive audit bump config exec init install list outdated remove require status update validate");

/// One entry of a script.
enum Step<'a> {
    Shell(String),
    /// `@name`, which runs another script.
    Script(&'a str),
}

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let Some(file) = repository.task_file("", TaskRunner::Composer) else { return Vec::new() };
    let manifest = repository.document(&file).unwrap_or_default();
    let scripts = &manifest["scripts"];
    let task = |(name, definition): (&String, &Value)| {
        let (mut lines, mut needs) = (Vec::new(), Vec::new());
        for step in steps(definition) {
            match step {
                Step::Shell(line) => lines.push(line),
                Step::Script(name) => needs.push(name.to_owned()),
            }
        }
        let aliases: Vec<String> = strings(&manifest["scripts-aliases"][name]).map(str::to_owned).collect();
        Task {
            name: name.clone(),
            source: Source::TaskFile(TaskRunner::Composer),
            file: file.clone(),
            description: manifest["scripts-descriptions"][name].as_str().unwrap_or_default().to_owned(),
            body: lines.join("\n"),
            needs,
            private: name.starts_with("pre-") || name.starts_with("post-") || HOOKS.has(name),
            command: words(["composer", "run-script", name]),
            separator: true,
            params: exposure(definition, Some(scripts)).map(Param::extra_arguments).into_iter().collect(),
            right_ways: [name].into_iter().chain(&aliases).flat_map(|name| ways_to_run(name)).collect(),
            aliases,
            ..Task::default()
        }
    };
    scripts.as_object().into_iter().flatten().map(task).collect()
}

/// The entries that start something. Those that set a variable or call a PHP method are left out.
fn steps(definition: &Value) -> impl Iterator<Item = Step<'_>> {
    strings(definition).filter_map(|entry| match entry.split(' ').next()?.strip_prefix('@') {
        Some("putenv") => None,
        Some("php" | "composer") => Some(Step::Shell(entry[1..].to_owned())),
        Some(name) => Some(Step::Script(name)),
        None => (entry.contains(' ') || !entry.contains("::")).then(|| Step::Shell(entry.to_owned())),
    })
}

/// Composer gives the words to every step, so each must be able to take them. References are followed one level deep.
fn exposure(definition: &Value, scripts: Option<&Value>) -> Option<Exposure> {
    let of_step = |step| match step {
        Step::Shell(line) => of_words(&line, "@additional_args"),
        Step::Script(name) => exposure(&scripts?[name], None),
    };
    steps(definition).map(of_step).collect::<Option<Vec<_>>>()?.into_iter().max()
}

fn ways_to_run(name: &str) -> impl Iterator<Item = String> {
    let short = (!OWN_COMMANDS.has(name)).then(|| format!("composer {name}"));
    short.into_iter().chain([format!("composer run {name}"), format!("composer run-script {name}")])
}
