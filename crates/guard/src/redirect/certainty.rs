//! When a call of the tool is certain to do what the command meant, and the edits that make it one.

use std::path::Path;

use toolbang_shell::packages::{Manager, PackageJson};
use toolbang_shell::{CommandLine, Invocation, Names, Start, TaskRunner, Word, quote};

use super::words::Remaining;
use super::{FOLDER_FREE, Redirect, advice, reach};
use crate::projects::Project;
use crate::rewrite::{Edit, replace_words};

/// The words of a launcher that say nothing about which program runs, or how.
const LAUNCHER_WORDS: Names = Names("exec x run dlx -m -y --yes --no --no-install --");

impl Redirect<'_> {
    /// `None` unless the rewrite is certain.
    pub(super) fn edits(&self, remaining: &Remaining<'_>, line: &CommandLine, home: &Project) -> Option<Vec<Edit>> {
        if self.is_destructive || !remaining.is_exact || !self.paths_mean_the_same(remaining) {
            return None;
        }
        let typed = typed_words(self.invocation, line)?;
        // An imported tool lets the manager print its banner, which a pipe behind a quiet command does not expect.
        let is_too_loud = remaining.is_quiet && reach::package_of(&self.tool).is_some();
        let replacement = if self.takes(remaining) && !self.invocation.is_fed && !is_too_loud {
            format!("{} --", advice::call_start(self, home))
        } else {
            self.through_the_right_manager(remaining.is_quiet)?
        };
        let is_passed_on = |word: &Word| remaining.words.iter().any(|passed| passed.span == word.span);
        Some(replace_words(typed.into_iter().filter(|word| !is_passed_on(word)), replacement))
    }

    /// Whether the tool has a place for every word, and needs nothing else.
    fn takes(&self, remaining: &Remaining<'_>) -> bool {
        let (header, has_words) = (&self.tool.header, !remaining.words.is_empty());
        let is_given = |name: &String| has_words && header.rest.as_ref() == Some(name);
        (!has_words || header.rest.is_some())
            && header.params.iter().all(|param| !param.required || is_given(&param.name))
    }

    /// An imported package script is the same when the project's own manager runs it, and that takes any words.
    fn through_the_right_manager(&self, is_quiet: bool) -> Option<String> {
        let (package, folder) = (reach::package_of(&self.tool)?, self.invocation.typed_in.folder()?);
        let script = self.tool.header.imported_from()?.1?;
        let manager = reach::manager_of(&self.tool)?;
        let dashes = if manager == Manager::Npm { " --" } else { "" };
        let quiet = if is_quiet { " --silent" } else { "" };
        (self.is_node_manager() && PackageJson::folder_around(folder) == Some(&package))
            .then(|| format!("{} run{quiet} {}{dashes}", manager.program(), quote(script)))
    }

    /// A tool runs in its own folder. From another, the same words may name other files, and no words other work.
    pub(super) fn paths_mean_the_same(&self, remaining: &Remaining<'_>) -> bool {
        let (program, tool_folder) = (self.invocation.program(), self.tool_folder());
        let Some(folder) = self.invocation.place.folder() else { return false };
        if self.is_node_manager() && self.invocation.label() != "bun test" {
            // A script runs in its package, wherever below that it was asked for.
            return reach::package_of(&self.tool).is_some()
                || PackageJson::folder_around(folder).unwrap_or(folder) == tool_folder;
        }
        let finds_tool_folder =
            TaskRunner::named(program).filter(|it| it.searches_upwards()).is_some_and(|task_runner| {
                folder.ancestors().find(|folder| task_runner.has_tasks_in(folder)) == Some(&tool_folder)
            });
        let names_no_file = || remaining.words.iter().all(|word| !may_name_a_file(word, folder));
        folder == tool_folder || finds_tool_folder || (FOLDER_FREE.has(program) && names_no_file())
    }
}

/// The words of `launcher` that have a say in how `started` runs, such as `--with pytest-cov`.
pub(super) fn choices_of<'l>(launcher: &'l Invocation, started: &Invocation) -> impl Iterator<Item = &'l Word> {
    let end = started.path.span.start;
    launcher.args.iter().take_while(move |word| word.span.start < end).filter(|word| !LAUNCHER_WORDS.has(&word.text))
}

/// Every word of the command together with the launchers that start it, if they can all give way to another command.
fn typed_words<'l>(invocation: &'l Invocation, line: &'l CommandLine) -> Option<Vec<&'l Word>> {
    let mut first = invocation;
    while first.start != Start::Direct {
        let launcher = line.parent_of(first)?;
        // `vitest@2` asks for a version that the tool may not run.
        if choices_of(launcher, first).next().is_some() || first.path.typed().contains(['@', '=']) {
            return None;
        }
        first = launcher;
    }
    let is_plain = |wrapper: &Invocation| {
        let mut options =
            wrapper.args.iter().take_while(|word| word.span.start < first.path.span.start).filter(|it| it.is_option());
        wrapper.is_plain_wrapper() && (wrapper.program() != "env" || options.next().is_none())
    };
    let mut wrappers = line.parents(first);
    wrappers
        .all(|wrapper| is_plain(wrapper) || wrapper.is_launcher())
        .then(|| [&first.path].into_iter().chain(&first.args).collect())
}

/// Files that a command is to write do not exist yet, so the look of the word counts too.
fn may_name_a_file(word: &Word, folder: &Path) -> bool {
    let Some(text) = word.literal() else { return true };
    let value = text.rsplit(['=', '@']).next().unwrap_or(text);
    !text.contains("://") && !value.starts_with('/') && (value.contains(['/', '.', '*']) || folder.join(value).exists())
}
