//! A command line becomes every program that it would start, with its arguments and its folder.
//!
//! `sudo npx vitest` starts three: `sudo`, `npx` and `vitest`. Programs that run a command on
//! another machine or in a container (`ssh`, `docker exec`) are not looked into.

mod arguments;
mod launcher;
mod options;
mod place;
mod possible;
mod spelling;
mod wrapper;

use std::ops::Range;
use std::path::Path;

pub use arguments::{Argument, Arguments, Leading};
pub use launcher::Fetch;
pub use options::{is_group, takes_value};
pub use place::Place;
pub use possible::{possible_commands, runs_its_arguments};

use crate::syntax::{Step, Steps, Word};
use place::{ShellState, is_other_environment};
use wrapper::Inner;

/// How deep wrappers and `sh -c` may lie within one another.
const MAX_DEPTH: usize = 12;

/// These limits are far above what anyone writes by hand, and bound the cost of judging a line.
const MAX_WORDS: usize = 2000;
const MAX_INVOCATIONS: usize = 2000;

/// The assignment that puts a denied command to the person.
pub const RAW_VARIABLE: &str = "TOOLBANG_RAW";

/// How a program comes to be started.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Start {
    /// By the shell, or by a wrapper that changes nothing about how it is found.
    Direct,
    /// By this launcher, such as `uv run`.
    Launched(String),
    /// By an interpreter, as a script.
    Interpreted,
    /// By `pnpm NAME`, which starts the program NAME only if the project has installed one.
    IfInstalled,
}

/// One start of a program.
#[derive(Clone, Debug)]
#[expect(clippy::struct_excessive_bools, reason = "the facts are independent of one another")]
pub struct Invocation {
    /// The program as written, perhaps a path.
    pub path: Word,
    /// The words after the program.
    pub args: Vec<Word>,
    /// The `NAME=value` words before it, and before the wrappers that start it.
    pub assignments: Vec<Word>,
    /// Where it runs.
    pub place: Place,
    /// Where the shell is that starts it. An option such as `git -C` moves only [`place`](Self::place).
    pub typed_in: Place,
    /// Whether a pipe, a file or a document is its stdin.
    pub is_fed: bool,
    /// Whether it stands inside other text, as after `sh -c`. The spans of its words are then all that text's.
    pub is_nested: bool,
    /// The index of the wrapper or launcher that starts it.
    parent: Option<usize>,
    /// Whether `TOOLBANG_RAW=1` comes before it on the line.
    pub raw: bool,
    /// What starts it.
    pub start: Start,
    /// Whether it runs in a Python environment that is not the project's.
    pub(crate) other_environment: bool,
    /// Whether the line may have changed where programs are found, by activating an environment or setting `PATH`.
    pub has_chosen_path: bool,
    /// Whether it is there only to start the next invocation, as `sudo` is.
    pub wraps: bool,
    /// The packages that it would download and run.
    pub fetches: Vec<Fetch>,
    /// Whether [`possible_commands`] found it among words that may not be a command at all.
    pub(crate) is_guess: bool,
}

impl Invocation {
    /// The program's name, as [`program_name`] gives it.
    pub fn program(&self) -> &str {
        program_name(&self.path.text)
    }

    /// The program and, where it is known to have such, its subcommands or its script's name. Never an argument.
    pub fn label(&self) -> String {
        let is_name = |text: &str| {
            text.starts_with(|first: char| first.is_ascii_lowercase())
                && text.len() <= 32
                && text.chars().all(|next| next.is_ascii_lowercase() || next.is_ascii_digit() || "-:_".contains(next))
        };
        let mut label = self.program().escape_debug().to_string();
        let mut goes_on = options::has_subcommands(self.program());
        for argument in &self.arguments().list {
            match argument {
                Argument::Option { name, value: Some(script) }
                    if label == "node" && name == "--run" && is_name(&script.text) =>
                {
                    return format!("node --run {}", script.text);
                }
                Argument::Option { .. } => {}
                Argument::Operand(word) if goes_on && is_name(&word.text) => {
                    label.extend([" ", &word.text]);
                    goes_on = is_group(&label);
                }
                _ => break,
            }
        }
        label
    }

    /// Its arguments, sorted by what is known of the program.
    pub fn arguments(&self) -> Arguments<'_> {
        Arguments::read(self.program(), &self.args)
    }

    /// Whether it only describes itself or shows what it would do, as with `--help` or `--dry-run`.
    pub fn is_rehearsal(&self) -> bool {
        let is_dry_run = |word: &Word| {
            word.text.starts_with("--dry") && !word.text.ends_with("=false") && !word.text.ends_with("=none")
        };
        self.args.iter().any(is_dry_run) || self.arguments().asks_for_help(&self.args) || self.spellings().is_empty()
    }

    /// Whether it is a package manager that starts a program, as `npx` and `uv run` do.
    pub fn is_launcher(&self) -> bool {
        launcher::launch(self.program(), &self.args).is_some_and(|launch| launch.inner.is_some())
    }

    /// Whether an expansion gives the program, so that its name is at best a guess.
    pub(crate) fn program_is_variable(&self) -> bool {
        self.path.variable.is_some() || self.path.with_text(self.program()).literal().is_none()
    }
}

/// A program's base name. `python3.12` is `python`, and `pip3` is `pip`.
pub fn program_name(path: &str) -> &str {
    let name = path.rsplit('/').next().unwrap_or(path);
    match name.trim_end_matches(|last: char| last.is_ascii_digit() || last == '.') {
        family @ ("python" | "pip") => family,
        _ => name,
    }
}

/// Everything that a command line would start.
#[derive(Debug)]
pub struct CommandLine {
    /// In the order that they would start.
    pub invocations: Vec<Invocation>,
    /// False when a part could not be read, so that the line may start more.
    pub complete: bool,
}

/// What a command inherits from those around it.
#[derive(Clone)]
struct Scope {
    state: ShellState,
    assignments: Vec<Word>,
    raw: bool,
    depth: usize,
    is_fed: bool,
    parent: Option<usize>,
    /// The shell's own folder, before any wrapper's option moved `state`.
    typed_in: Place,
    /// The argument of the enclosing `sh -c`. Words inside it get its span, because theirs are not offsets in the
    /// source.
    quoted_at: Option<Range<usize>>,
    /// Whether a program in a variable is taken to be what the variable is called.
    guesses_programs: bool,
}

impl Scope {
    fn at(place: Place, home: Option<&Path>) -> Self {
        let state = ShellState::new(place.clone(), home);
        Self {
            state,
            assignments: Vec::new(),
            raw: false,
            depth: 0,
            is_fed: false,
            parent: None,
            typed_in: place,
            quoted_at: None,
            guesses_programs: false,
        }
    }

    fn assign(&mut self, word: &Word) {
        self.raw |= word.assignment() == Some((RAW_VARIABLE, "1"));
        self.state.assign(word);
    }

    /// The scope of [`possible_commands`], which follows no folders.
    fn nowhere() -> Self {
        Self { guesses_programs: true, ..Self::at(Place::Unknown, None) }
    }
}

impl CommandLine {
    /// Reads a line that starts in `cwd`. The body of a function counts only if the line uses it.
    pub fn read(line: &str, cwd: &Path, home: Option<&Path>) -> Self {
        Self::of(Steps::read(line).without_idle_functions(), Scope::at(Place::At(cwd.to_owned()), home))
    }

    /// Reads a script for all that it could start, in functions that it never uses too.
    pub fn read_all(script: &str, cwd: &Path) -> Self {
        Self::of(Steps::read(script), Scope::at(Place::At(cwd.to_owned()), None))
    }

    /// The wrapper or launcher that starts `invocation`.
    pub fn parent_of(&self, invocation: &Invocation) -> Option<&Invocation> {
        self.invocations.get(invocation.parent?)
    }

    fn of(script: Steps, scope: Scope) -> Self {
        let mut read = Self { invocations: Vec::new(), complete: true };
        read.script(script, scope);
        read
    }

    fn script(&mut self, script: Steps, mut scope: Scope) {
        self.complete &= script.complete;
        let mut outer = Vec::new();
        for step in script.list {
            match step {
                Step::EnterSubshell => outer.push(scope.state.clone()),
                Step::LeaveSubshell => scope.state = outer.pop().unwrap_or(scope.state),
                Step::Assign(word) => scope.assign(&word),
                Step::Run(mut command) => {
                    if let Some(span) = &scope.quoted_at {
                        command.words.iter_mut().chain(&mut command.input).for_each(|word| word.span = span.clone());
                    }
                    let first = self.invocations.len();
                    let (is_fed, typed_in) = (scope.is_fed || command.is_fed, scope.state.place.clone());
                    self.command(
                        command.words,
                        command.input.as_ref(),
                        Start::Direct,
                        Scope { is_fed, typed_in, ..scope.clone() },
                    );
                    if let Some(invocation) = self.invocations.get(first) {
                        scope.state.follow(invocation, command.is_fallback);
                    }
                }
            }
        }
    }

    fn command(&mut self, words: Vec<Word>, input: Option<&Word>, start: Start, mut scope: Scope) {
        scope.depth += 1;
        if scope.depth > MAX_DEPTH || words.len() > MAX_WORDS || self.invocations.len() >= MAX_INVOCATIONS {
            self.complete = false;
            return;
        }
        let mut words = words.into_iter().peekable();
        while let Some(word) = words.next_if(|word| word.assignment().is_some()) {
            scope.assign(&word);
            scope.assignments.push(word);
        }
        let Some(path) = words.next() else { return };
        let path = if scope.guesses_programs { path.as_program() } else { path };
        let args: Vec<Word> = words.collect();
        let program = program_name(&path.text);
        if let Some(folder) = Arguments::read(program, &args).folder() {
            scope.state.enter(&folder);
        }
        let other_python = matches!(program, "python" | "pip") && is_other_environment(&path.text)
            || matches!(program, "conda" | "mamba" | "micromamba");
        let launch = launcher::launch(program, &args).unwrap_or_default();
        let is_launcher = launch.inner.is_some();
        let inner = launch.inner.map_or_else(|| wrapper::inner(&path, &args, input), |inner| vec![inner]);
        let invocation = Invocation {
            path,
            args,
            assignments: scope.assignments.clone(),
            place: scope.state.place.clone(),
            typed_in: scope.typed_in.clone(),
            is_fed: scope.is_fed,
            is_nested: scope.quoted_at.is_some(),
            parent: scope.parent,
            raw: scope.raw,
            start,
            other_environment: scope.state.other_environment || other_python,
            has_chosen_path: scope.state.chooses_programs,
            wraps: inner.iter().any(|inner| !matches!(inner, Inner::IfInstalled(_))),
            fetches: launch.fetches,
            is_guess: false,
        };
        let onward = match invocation.program() {
            "python" => Start::Launched(format!("{} -m", invocation.path.text)),
            _ if is_launcher => Start::Launched(invocation.label()),
            _ => Start::Direct,
        };
        scope.parent = Some(self.invocations.len());
        self.invocations.push(invocation);
        // `/opt/env/bin/python -m pip` installs into that environment.
        scope.state.other_environment |= other_python;
        for inner in inner {
            match inner {
                Inner::Command(words) => self.command(words, input, onward.clone(), scope.clone()),
                Inner::File(words) => self.command(words, input, Start::Interpreted, scope.clone()),
                Inner::IfInstalled(words) => self.command(words, input, Start::IfInstalled, scope.clone()),
                Inner::Script(Word { text, span, .. }) => {
                    let script = Steps::read(&text).without_idle_functions();
                    self.script(script, Scope { quoted_at: Some(span), assignments: Vec::new(), ..scope.clone() });
                }
            }
        }
    }
}
