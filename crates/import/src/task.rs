//! What every source of tasks is read into: enough to write a script, whatever the task runner.

use toolbang_shell::TaskRunner;

use crate::exposure::Exposure;
use crate::repository::{name_of, without_extension};
use crate::template::Template;

/// The kind of file that defines a task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, Hash)]
pub(crate) enum Source {
    /// A `package.json`.
    Package,
    /// The file of a task runner, such as a makefile.
    TaskFile(TaskRunner),
    /// A manifest that defines no task but implies one, as `Cargo.toml` implies `cargo test`.
    Manifest,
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
    /// The word that it gets when a call gives none, such as `./...`.
    pub(crate) default_word: Option<&'static str>,
    /// Patterns for the commands that run it with the wrong program.
    pub(crate) wrong_ways: Vec<String>,
    /// Patterns for the commands that run it properly.
    pub(crate) right_ways: Vec<String>,
}

impl Task {
    /// The name of what runs it, for messages and to tell apart two tools that want one name.
    pub(crate) fn run_by(&self) -> &str {
        match self.source {
            Source::TaskFile(task_runner) => task_runner.program(),
            Source::Package | Source::Manifest => self.command.first().map_or("", String::as_str),
            Source::Script => "script",
        }
    }

    /// Its name, which for a script is that of the file without folder and extension.
    pub(crate) fn short_name(&self) -> &str {
        if self.name == self.file { without_extension(name_of(&self.name)) } else { &self.name }
    }

    /// The task runner that fills in placeholders in its commands, if one does.
    pub(crate) fn templated_by(&self) -> Option<TaskRunner> {
        use TaskRunner::{Just, Make, Mise, Task};
        if let Source::TaskFile(task_runner @ (Make | Just | Task | Mise)) = self.source {
            Some(task_runner)
        } else {
            None
        }
    }

    /// Its commands as the shell would get them.
    pub(crate) fn shell(&self) -> String {
        Template::new(&self.body, self.templated_by()).shell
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
    /// Whether `--` goes before it, to part it from the task's own positional arguments.
    pub(crate) is_set_apart: bool,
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

impl Passing {
    /// As the value of an option. Joined to a long one, a value that starts with a dash is not taken for another option.
    pub(crate) fn option(option: &str) -> Self {
        if option.starts_with("--") { Self::Joined(format!("{option}=")) } else { Self::After(option.to_owned()) }
    }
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
