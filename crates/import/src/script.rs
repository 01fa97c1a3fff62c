//! Writes the bash script that stands for a task.
//!
//! The script needs nothing but bash 3.2 and the task's task runner. Every value is one quoted word of the task
//! runner's command line, and is refused first if the task runner would expand it.

mod argument;
mod body;
mod first_release;

use std::collections::BTreeSet;

use toolbang_shell::{is_plain, quote};
use toolbang_tools::variables::sounds_secret;

use self::argument::Argument;
use self::body::Loop;
use crate::checksum::Checksum;
use crate::danger::Danger;
use crate::exposure::Exposure;
use crate::prose::one_line;
use crate::run_tags::RunTags;
use crate::task::{Source, Task};

/// A task with all that was found out about it, which is all that its script says.
pub(crate) struct Draft<'a> {
    pub(crate) task: &'a Task,
    pub(crate) description: String,
    pub(crate) danger: Danger,
    pub(crate) run_tags: RunTags,
    /// Patterns for the commands that make it destructive.
    pub(crate) steps: BTreeSet<String>,
    /// The environment variables that it reads.
    pub(crate) reads: BTreeSet<String>,
}

impl Draft<'_> {
    pub(crate) fn script(&self) -> String {
        let task = self.task;
        let arguments = Argument::all(&task.params);
        let mut header =
            self.tags(&self.description, &arguments, self.danger.destructive, self.run_tags, &task.wrong_ways);
        let steps = self.steps.iter().filter(|step| !task.right_ways.contains(step));
        header.extend(steps.map(|step| format!("# @replaces {step}")));
        header.push(format!("# @imported {}", origin(task)));

        // There is no `set -u`, under which some versions of bash take an empty list of words for a mistake.
        let mut body: Vec<String> =
            task.folder.iter().map(|folder| format!("cd {} || exit", quote(&format!("./{folder}")))).collect();
        body.extend(self.run_tags.preparation());
        // Some watchers quit when their input ends. A destructive one may read a confirmation from it, though.
        let keeps_input = self.run_tags.service.is_some() && !self.danger.destructive;
        body.extend(body::lines(task, self.danger.confirms, keeps_input, &arguments, loop_over));
        let (header, body) = (header.join("\n"), body.join("\n"));
        let checksum = Checksum::new(&format!("{header}\n\n{body}\n"), &self.signature(), self.danger.destructive);
        format!("{header}\n{checksum}\n\n{body}\n")
    }

    /// All that a script must know of the task's parameters. Help texts are left out.
    pub(crate) fn signature(&self) -> String {
        let line = |argument: &Argument<'_>| {
            let Argument { param, name, kind, default, exposure, .. } = argument;
            let (default, refused) = (default.unwrap_or_default(), exposure.refusal().unwrap_or_default().0);
            format!("{name} {kind} {} {} {default} {} {refused}", param.required, param.many, argument.words(""))
        };
        Argument::all(&self.task.params).iter().map(line).collect::<Vec<_>>().join("\n")
    }

    /// The name of each of the tool's parameters, and whether it is required.
    pub(crate) fn parameters(&self) -> Vec<(String, bool)> {
        Argument::all(&self.task.params).into_iter().map(|argument| (argument.name, argument.param.required)).collect()
    }

    /// The `#!` line and the tags up to the patterns for the task itself.
    fn tags(
        &self,
        description: &str,
        arguments: &[Argument<'_>],
        destructive: bool,
        run_tags: RunTags,
        wrong_ways: &[String],
    ) -> Vec<String> {
        let mut lines = vec!["#!/usr/bin/env bash".to_owned(), format!("# @description {description}")];
        lines.extend(arguments.iter().map(Argument::tag));
        let declare = |name: &String| format!("# @{} {name}", if sounds_secret(name) { "secret" } else { "env" });
        lines.extend(self.reads.iter().map(declare));
        lines.extend(destructive.then(|| "# @destructive".to_owned()));
        lines.extend(run_tags.lines());
        // The proper command would be a way round the question that a destructive tool asks.
        let replaced = wrong_ways.iter().chain(self.task.right_ways.iter().filter(|_| destructive));
        let is_pattern = |way: &&String| is_plain(&self.task.name) && is_plain_phrase(way);
        lines.extend(replaced.filter(is_pattern).map(|way| format!("# @replaces {way}")));
        lines
    }
}

/// The loop over a parameter's values, unless they can be handed on as `"$@"`.
fn loop_over(argument: &Argument<'_>) -> Option<Loop> {
    if argument.is_rest {
        let start = vec![r#"for item in "$@"; do"#.to_owned()];
        return (argument.exposure != Exposure::None).then(|| Loop { start, end: "done".to_owned() });
    }
    Some(Loop {
        start: vec!["while IFS= read -r item; do".to_owned(), "  [[ -n $item ]] || continue".to_owned()],
        end: format!(r#"done <<<"${{{}:-}}""#, argument.variable()),
    })
}

/// The value of `@imported`. A later import recognises the tool by it, and the guard finds the tool's project.
pub(crate) fn origin(task: &Task) -> String {
    let origin = match task.source {
        // `pyproject.toml` may also define a task of this name, which must not be taken for the implied one.
        Source::Manifest => format!("{}: {} (implied)", task.file, task.name),
        _ if task.name == task.file => task.file.clone(),
        _ => format!("{}: {}", task.file, task.name),
    };
    without_tags(&one_line(&origin))
}

/// Escapes each word that the header's parser could take for a misplaced tag.
pub(crate) fn without_tags(origin: &str) -> String {
    origin.replace(" @", r" \@")
}

/// Whether a text is plain words with spaces between them.
fn is_plain_phrase(text: &str) -> bool {
    !text.is_empty() && text.split(' ').all(|word| word.is_empty() || is_plain(word))
}
