//! Recognises a script that version 0.1.0 wrote and nobody has edited.
//!
//! Those scripts have no checksum. The only proof is to write the script again as that version did, and compare.

use toolbang_shell::quote;

use super::argument::Argument;
use super::body::{self, Loop};
use super::{Draft, origin};
use crate::description;
use crate::exposure::Exposure;
use crate::run_tags::RunTags;
use crate::task::{Preset, Source};

impl Draft<'_> {
    /// Whether `text` is exactly what version 0.1.0 writes for the task as it is now.
    ///
    /// That version knew fewer destructive commands, so the script may lack the tag. One that has it without need does
    /// not count, because a person may have put it there.
    pub(crate) fn is_from_first_release(&self, text: &str) -> bool {
        [self.danger.destructive, false].into_iter().any(|destructive| self.first_script(destructive) == text)
    }

    fn first_script(&self, destructive: bool) -> String {
        let task = self.task;
        let mut arguments = Argument::all(&task.params);
        arguments.iter_mut().for_each(guess_type);
        let mut wrong_ways = task.wrong_ways.clone();
        let is_bun_test = task.source == Source::Package && task.run_by() == "bun" && task.name == "test";
        wrong_ways.extend((is_bun_test && !task.body.contains("bun test")).then(|| "bun test".to_owned()));

        let mut lines =
            self.tags(&description::literal(task), &arguments, destructive, RunTags::default(), &wrong_ways);
        lines.extend([String::new(), format!("# Imported from {}", origin(task)), "set -euo pipefail".to_owned()]);
        lines.extend(task.folder.iter().map(|folder| format!("cd {}", quote(&format!("./{folder}")))));
        lines.extend(body::lines(task, self.danger.confirms, false, &arguments, |argument| Some(json_loop(argument))));
        lines.join("\n") + "\n"
    }
}

/// That version made every list a JSON array, and took a parameter's type from its default.
fn guess_type(argument: &mut Argument<'_>) {
    argument.is_rest = false;
    let is_label = |name: &str| {
        name != "verbose"
            && ["ver", "tag", "rev", "ref", "name", "node", "python"].iter().any(|word| name.contains(word))
    };
    let is_number = |text: &str| text.parse::<i64>().is_ok_and(|number| number.to_string() == text);
    let (kind, exposure) = match &argument.param.default {
        _ if argument.kind != "string" => return,
        _ if argument.param.many => ("string[]", argument.exposure),
        Some(Preset::Literal(text)) if text == "true" || text == "false" => ("boolean", Exposure::None),
        Some(Preset::Literal(text)) if is_number(text) && !is_label(&argument.name.to_lowercase()) => {
            ("integer", Exposure::None)
        }
        _ => return,
    };
    (argument.kind, argument.exposure) = (kind.to_owned(), exposure);
}

fn json_loop(argument: &Argument<'_>) -> Loop {
    let variable = argument.variable();
    Loop {
        start: vec![
            "# Take the JSON array apart at its quotes, with escaped ones out of the way.".to_owned(),
            format!(r#"json=${{{variable}:-}} json=${{json//"\\\\"/'\x5c'}} json=${{json//'\"'/'\x22'}}"#),
            r#"while read -rd '"' _ && IFS= read -rd '"' item; do"#.to_owned(),
            r#"  printf -v item %b "$item""#.to_owned(),
        ],
        end: r#"done <<<"$json""#.to_owned(),
    }
}
