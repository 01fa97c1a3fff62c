//! The command that a new tool wraps: how it is started, and whether it can be given more words.

use std::path::Path;

use toolbang_guard::Pattern;
use toolbang_shell::packages::Manager;
use toolbang_shell::{CommandLine, Names, is_plain, open_command, program_name, quote, runs_its_arguments, ships};
use toolbang_tools::{is_shell, variables};

use super::project::Project;
use crate::terminal::printable;

/// A shell has these built in, so no PATH shows them.
const BUILT_IN: Names = Names(". : [ cd eval exec exit export read return set shift source trap umask unset wait");

pub(super) struct Command {
    /// The program and its arguments.
    pub(super) argv: Vec<String>,
    /// Whether a call's words are appended.
    pub(super) takes_words: bool,
    /// Whether it may need the programs of Node packages on its PATH.
    pub(super) may_need_node_programs: bool,
    /// The header's lines, without their comment marks.
    pub(super) tags: Vec<String>,
}

impl Command {
    /// `name` is the tool's, and `typed` is what follows `--`.
    pub(super) fn new(name: &str, typed: &[String], project: &Project<'_>) -> Self {
        let words = split(typed, project);
        let is_assignment = |word: &&String| word.split_once('=').is_some_and(|(name, _)| variables::is_name(name));
        let (assignments, command) = words.split_at(words.iter().take_while(is_assignment).count());
        let started = CommandLine::read_all(&line(command), Path::new("/")).invocations;
        let has_launcher =
            started.iter().any(|program| project.python.is_some_and(|own| own.program() == program.program()));
        let mut programs = started.iter().map(|program| program.path.text.as_str()).filter(|path| !BUILT_IN.has(path));
        let is_managed = command.first().is_some_and(|program| Manager::named(program).is_some());
        let needs_python = !has_launcher && !is_managed && programs.any(|program| project.is_python_program(program));

        // `exec` cannot run a command such as `CI=1 pnpm test`, so `env` does.
        let mut argv: Vec<String> = assignments.first().map(|_| "env".to_owned()).into_iter().collect();
        argv.extend_from_slice(assignments);
        argv.extend(project.python_launcher().into_iter().filter(|_| needs_python).map(str::to_owned));
        argv.extend_from_slice(command);
        // A header line ends at any kind of line break.
        let shown = printable(&line(&argv)).split_whitespace().collect::<Vec<_>>().join(" ");
        let is_destructive = ships(name, &line(&argv));
        let takes_words = open_for_words(&mut argv, command, name);

        let mut tags = vec![format!("@description Runs `{shown}`.")];
        tags.extend(takes_words.then(|| "@rest args Extra arguments, one to an item".to_owned()));
        tags.extend(replaced(command).map(|pattern| format!("@replaces {pattern}")));
        tags.extend(is_destructive.then(|| "@destructive".to_owned()));
        Self { argv, takes_words, may_need_node_programs: !is_managed, tags }
    }

    /// The command as a shell reads it.
    pub(super) fn line(&self) -> String {
        line(&self.argv)
    }
}

fn line(words: &[String]) -> String {
    words.iter().map(|word| quote(word)).collect::<Vec<_>>().join(" ")
}

/// A whole command line in one word, as in `-- 'pnpm test | tail'`, is for a shell.
fn split(typed: &[String], project: &Project<'_>) -> Vec<String> {
    match typed {
        [line] if line.contains(char::is_whitespace) && !project.is_on_path(line) => {
            if line.split(' ').all(|word| word.is_empty() || is_plain(word)) {
                line.split_whitespace().map(str::to_owned).collect()
            } else {
                vec!["bash".into(), "-c".into(), line.clone()]
            }
        }
        _ => typed.to_vec(),
    }
}

/// Ends `argv` so that appended words reach `command` as arguments. Returns false if they would be lost or run as code.
fn open_for_words(argv: &mut Vec<String>, command: &[String], name: &str) -> bool {
    let words: Vec<&str> = command.iter().map(String::as_str).collect();
    match words[..] {
        [shell, option, code] if is_shell(shell) && option.starts_with('-') && option.ends_with('c') => {
            let reads_words = ["$@", "$1", "${@", "${1"].iter().any(|read| code.contains(read));
            // At the end of a pipeline, the words would go to `tail` and not to the tests.
            let last = open_command(code).filter(|_| !code.contains('|'));
            let last: Option<Vec<&str>> =
                last.as_ref().map(|last| last.iter().map(|word| word.text.as_str()).collect());
            match (last.filter(|last| stay_arguments(last)), argv.last_mut()) {
                _ if reads_words => {}
                (Some(last), Some(code)) => {
                    let separator = if needs_separator(&last) { " --" } else { "" };
                    *code = format!(r#"{}{separator} "$@""#, code.trim_end());
                }
                _ => return false,
            }
            // The shell takes the first word after its code for its own name.
            argv.push(name.to_owned());
            true
        }
        _ => {
            argv.extend(needs_separator(&words).then(|| "--".to_owned()));
            stay_arguments(&words)
        }
    }
}

fn stay_arguments(command: &[&str]) -> bool {
    let runs_code = |pair: &[&str]| is_shell(pair[0]) && pair[1].starts_with('-') && pair[1].ends_with('c');
    command.first().is_some_and(|program| !BUILT_IN.has(program))
        && !command.windows(2).any(runs_code)
        && !command.iter().any(|word| runs_its_arguments(program_name(word)))
}

/// These take options for themselves until `--`.
fn needs_separator(command: &[&str]) -> bool {
    !command.contains(&"--")
        && matches!(
            command,
            ["npm", "test" | "t" | "start", ..]
                | ["npm", "run" | "run-script" | "exec", _, ..]
                | ["composer", "run" | "run-script", _, ..]
                | ["node", "--run", _, ..]
                | ["task", _, ..]
        )
}

/// The `@replaces` pattern for a command, if it is plain and would not also catch that program's other uses.
fn replaced(words: &[String]) -> Option<String> {
    let (program, arguments) = words.split_first().filter(|_| words.iter().all(|word| is_plain(word)))?;
    let program = program.rsplit('/').next()?;
    let pattern = [program].into_iter().chain(arguments.iter().map(String::as_str)).collect::<Vec<_>>().join(" ");
    (!is_shell(program) && program != "env" && Pattern::parse(&pattern).is_ok()).then_some(pattern)
}
