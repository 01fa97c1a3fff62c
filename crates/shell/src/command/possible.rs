//! Every command that a script or a recipe may run, for a caller to whom a missed command is worse than a false one.
//!
//! The guard wants only what certainly runs. This reading adds three kinds of guess: a program in a variable is taken
//! to be what the variable is called, an unknown program may run its arguments, and code that the grammar cannot
//! read is searched word by word.

use toolbang_tools::{Shebang, is_shell};

use super::{CommandLine, Invocation, Scope, Start, options, program_name};
use crate::names::Names;
use crate::syntax::{Steps, Word};

/// Programs that print, test or handle their arguments, and never run them. Three of them are make's functions.
const TAKE_DATA: Names = Names(
    "[ : add apk apt apt-get biome black brew cat chmod command cp echo error eslint grep hash i info install ln ls \
     man mv mypy prettier print printf console.error console.log read rm ruff sed shellcheck shfmt test type \
     warning which",
);

/// Programs that take whole command lines as arguments.
const TAKE_COMMAND_LINES: Names = Names(
    "conc concurrently cross-env-shell eval nodemon npm-run-all npm-run-all2 run-p run-s ssh start-server-and-test \
     trap wireit",
);

/// Programs with subcommands, some of which run a command in a container, on another machine or in a toolchain.
const RUN_ELSEWHERE: Names = Names("docker podman docker-compose kubectl oc go deno mise gcloud");

/// Programs that are always followed, because the command that they start may be a wanted one.
const LAUNCHERS: Names = Names("npx pnpx bunx uvx");

/// How far into a command's arguments another command may start, and how many words of that one are read.
const MAX_WORDS: usize = 64;

/// Whether a program reads its arguments as command lines or as the names of scripts to run.
pub fn runs_its_arguments(program: &str) -> bool {
    TAKE_COMMAND_LINES.has(program)
}

/// The commands that `code` may run, of the programs that `is_wanted` accepts. It is given the program as written.
///
/// The code is shell unless its `#!` line says otherwise.
pub fn possible_commands(code: &str, is_wanted: impl Fn(&str) -> bool) -> Vec<Invocation> {
    let mut search = Search { is_wanted, found: Vec::new() };
    let is_shell = Shebang::of(code).is_none_or(|shebang| shebang.is_shell());
    if !(is_shell && search.in_shell(code)) {
        search.in_any_language(code);
    }
    search.found
}

struct Search<F> {
    is_wanted: F,
    found: Vec<Invocation>,
}

impl<F: Fn(&str) -> bool> Search<F> {
    /// Returns whether all of the code could be read.
    fn in_shell(&mut self, code: &str) -> bool {
        let line = CommandLine::of(Steps::read(code), Scope::nowhere());
        for invocation in line.invocations {
            let program = invocation.program();
            if TAKE_DATA.has(program) {
                continue;
            }
            if !invocation.wraps && (!options::has_subcommands(program) || RUN_ELSEWHERE.has(program)) {
                self.among(&invocation.args[..invocation.args.len().min(MAX_WORDS)]);
            }
            if runs_its_arguments(program) && !invocation.wraps {
                invocation.args.iter().for_each(|word| self.in_any_language(&word.text));
            }
            if invocation.program_is_variable() || (self.is_wanted)(&invocation.path.text) {
                self.found.push(invocation);
            }
        }
        line.complete
    }

    /// Takes quotes, commas and brackets for spaces, so that `run("git", ["push"])` holds `git push`.
    fn in_any_language(&mut self, code: &str) {
        let lines = code.lines().map(str::trim_start);
        let lines = lines.filter(|line| !["#", "//", "* "].iter().any(|comment| line.starts_with(comment)));
        for phrase in lines.flat_map(|line| line.split([';', '&', '|'])) {
            let words = phrase.split(|next: char| next.is_whitespace() || "\"'`,()[]{}$".contains(next));
            let words: Vec<Word> = words.filter(|word| !word.is_empty()).map(|word| Word::new(word, 0..0)).collect();
            if !words.first().is_some_and(|first| matches!(first.text.as_str(), "echo" | "printf")) {
                self.among(&words);
            }
        }
    }

    /// Reads a command from each of `words` that names a wanted program.
    fn among(&mut self, words: &[Word]) {
        for (at, word) in words.iter().enumerate() {
            let path = word.as_program();
            let program = program_name(&path.text);
            if word.is_option() || !((self.is_wanted)(&path.text) || LAUNCHERS.has(program) || is_shell(program)) {
                continue;
            }
            let mut line = CommandLine { invocations: Vec::new(), complete: true };
            let command = words[at..].iter().take(MAX_WORDS).cloned().collect();
            line.command(command, None, Start::Direct, Scope::nowhere());
            let is_announced = words[..at].last().is_some_and(|before| Names("tool exec --").has(&before.text));
            if let Some(first) = line.invocations.first_mut() {
                first.is_guess = !is_announced;
            }
            self.found.extend(line.invocations.into_iter().filter(|found| (self.is_wanted)(&found.path.text)));
        }
    }
}
