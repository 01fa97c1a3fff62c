//! What every source of tasks is read into: enough to write a script, whatever the task runner.

use toolbang_shell::TaskRunner;

use crate::exposure::Exposure;
use crate::template::Template;

/// The kind of file that defines a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A `package.json`.
    Package,
    /// A makefile, a justfile, a Taskfile or mise's configuration.
    TaskFile(TaskRunner),
    /// A script that is a task of its own.
    #[default]
    Script,
}

/// A command that the repository already has.
#[derive(Debug, Default)]
pub(crate) struct Task {
    /// Its name as its task runner knows it.
    pub(crate) name: String,
    /// Its other names.
    pub(crate) aliases: Vec<String>,
    /// The workspace package that it belongs to, which starts its tool's name.
    pub(crate) package: Option<String>,
    pub(crate) source: Source,
    /// The file that defines it, relative to the root.
    pub(crate) file: String,
    /// Its own comment or help text, if any.
    pub(crate) description: String,
    /// The commands that it runs.
    pub(crate) body: String,
    /// The tasks that run with it, by name or wildcard.
    pub(crate) needs: Vec<String>,
    /// The environment variables that its task runner reads for it, beside those that `body` shows.
    pub(crate) reads: Vec<String>,
    /// It is no tool, but other tasks may need it.
    pub(crate) private: bool,
    /// Its task runner asks before running it.
    pub(crate) confirms: bool,
    /// The folder to run it in, if not the root.
    pub(crate) folder: Option<String>,
    /// The command line that runs it, before any argument.
    pub(crate) command: Vec<String>,
    /// The option, placed after the program, that answers its task runner's confirmation.
    pub(crate) yes: Option<&'static str>,
    /// Whether `--` goes between the options and the positional arguments.
    pub(crate) separator: bool,
    pub(crate) params: Vec<Param>,
    /// Patterns for the commands that run it with the wrong program.
    pub(crate) wrong_ways: Vec<String>,
    /// Patterns for the commands that run it properly.
    pub(crate) right_ways: Vec<String>,
}

impl Task {
    /// The name of what runs it, for messages and to tell apart two tools that want one name.
    pub(crate) fn run_by(&self) -> &str {
        self.command.first().filter(|_| self.source != Source::Script).map_or("script", String::as_str)
    }

    /// Its commands as the shell would get them.
    pub(crate) fn shell(&self) -> String {
        let task_runner = if let Source::TaskFile(task_runner) = self.source { Some(task_runner) } else { None };
        Template::new(&self.body, task_runner).shell
    }
}

/// A value that a task takes.
#[derive(Debug, Clone, Default)]
pub(crate) struct Param {
    pub(crate) name: String,
    pub(crate) help: String,
    pub(crate) required: bool,
    /// It takes any number of values.
    pub(crate) many: bool,
    pub(crate) choices: Vec<String>,
    pub(crate) default: Option<Preset>,
    pub(crate) passing: Passing,
    /// The option that turns a switch off.
    pub(crate) negation: Option<String>,
    pub(crate) exposure: Exposure,
}

/// The value that a task runner uses when none is given.
#[derive(Debug, Clone, PartialEq, Eq)]
pub(crate) enum Preset {
    Literal(String),
    /// The source text of an expression that only the task runner can work out.
    Computed(String),
}

/// How a value is put on the task runner's command line.
#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub(crate) enum Passing {
    /// As a word of its own.
    #[default]
    Positional,
    /// Behind this text, in one word: `--level=`, `ENV=`.
    Joined(String),
    /// As the word after this one: `-l`.
    After(String),
    /// As this word alone, when true.
    Switch(String),
}

impl Param {
    /// The extra arguments that a task runner hands on to the task's command.
    pub(crate) fn extra_arguments(exposure: Exposure) -> Self {
        let help = "Extra arguments, one to an item".to_owned();
        Self { name: "args".to_owned(), help, many: true, exposure, ..Self::default() }
    }

    /// A variable that is set on the command line, as `NAME=value`.
    pub(crate) fn variable(name: &str, exposure: Exposure) -> Self {
        let lower = name.to_lowercase();
        // By custom such a variable holds several words, which the shell is meant to split.
        let is_word_list = ["args", "flags", "opts", "options", "files"].iter().any(|end| lower.ends_with(end));
        Self {
            name: lower,
            help: format!("Sets {name}"),
            passing: Passing::Joined(format!("{name}=")),
            exposure: if is_word_list { exposure.min(Exposure::Words) } else { exposure },
            ..Self::default()
        }
    }
}

/// A command line from its words.
pub(crate) fn words<const N: usize>(words: [&str; N]) -> Vec<String> {
    words.map(str::to_owned).to_vec()
}
