//! `[secrets]` in a settings file: for each variable, a command that prints its value.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use serde::Deserialize;
use toolbang_tools::process::{Command, Variable};
use toolbang_tools::{Diagnostic, Problem, Workspace, variables};

use crate::settings::{self, Settings, SettingsFile};

/// Long enough to touch a fingerprint reader, and no longer than clients wait beyond a tool's own timeout.
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(30);

/// How a secret store's program reaches the user's keyring, and shows them a prompt.
const SESSION_VARIABLES: [&str; 5] =
    ["DBUS_SESSION_BUS_ADDRESS", "DISPLAY", "GNUPGHOME", "WAYLAND_DISPLAY", "XDG_RUNTIME_DIR"];

/// An entry as written. Our own message replaces serde's, which would quote a secret that was put here by mistake.
#[derive(Deserialize)]
#[serde(
    untagged,
    deny_unknown_fields,
    expecting = "expected a command that prints the secret, such as [\"op\", \"read\", \"op://team/api/token\"], or a \
                 table with `command` and `timeout`"
)]
enum Written {
    Command(Vec<String>),
    Table { command: Vec<String>, timeout: Option<serde_json::Value> },
}

/// The command for one variable.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct SecretCommand {
    pub(super) name: String,
    /// Whether its settings file is the user's, or is trusted.
    pub(super) is_trusted: bool,
    pub(super) timeout: Duration,
    is_shared: bool,
    program: String,
    arguments: Vec<String>,
    root: PathBuf,
}

/// The commands of the project's and the user's settings. A tap's settings cannot have any.
#[derive(Debug, Default)]
pub struct SecretCommands(Vec<SecretCommand>);

impl SecretCommands {
    /// Reads them. A fault in one is added to `faults`, and costs only that one.
    pub(crate) fn load(settings: &Settings, faults: &mut Vec<Diagnostic>) -> Self {
        let entries = settings.own_files().flat_map(|file| {
            let read = |(name, written)| SecretCommand::new(file, name, written);
            file.tables("secrets").into_iter().map(move |entry| entry.and_then(read))
        });
        Self(entries.filter_map(|entry| entry.map_err(|fault| faults.push(*fault)).ok()).collect())
    }

    /// The variables that a client has to pass on for the project's commands to work.
    pub fn shared_variables(&self) -> impl Iterator<Item = &'static str> {
        self.0.iter().any(|command| command.is_shared).then_some(SESSION_VARIABLES).into_iter().flatten()
    }

    /// The command for the variable called `name`: the first that is trusted, or else the first.
    pub(super) fn get(&self, name: &str) -> Option<&SecretCommand> {
        self.0.iter().filter(|command| command.name == name).min_by_key(|command| !command.is_trusted)
    }
}

impl SecretCommand {
    fn new(file: &SettingsFile, name: String, written: Written) -> Result<Self, Box<Diagnostic>> {
        let fault = |fix: &str| {
            let message = format!("`{}` in [secrets] cannot be used", name.escape_debug());
            Box::new(Diagnostic::new(&file.path, Problem::error(message, fix)))
        };
        let (command, timeout) = match written {
            Written::Command(command) => (command, None),
            Written::Table { command, timeout } => (command, timeout),
        };
        if !variables::is_name(&name) {
            return Err(fault("name it as the variable that a tool declares, with letters, digits and `_`"));
        }
        let is_program = |word: &str| !word.is_empty() && (word.starts_with(['/', '.', '~']) || !word.contains(' '));
        let Some((program, arguments)) = command.split_first().filter(|(program, _)| is_program(program)) else {
            return Err(fault("give the program and each argument as a string of its own; no shell reads them"));
        };
        let timeout = settings::timeout(timeout.as_ref(), DEFAULT_TIMEOUT).map_err(fault)?;
        let (program, arguments, root) = (program.clone(), arguments.to_vec(), file.root.clone());
        Ok(Self { name, is_trusted: file.trusted, timeout, is_shared: file.is_shared, program, arguments, root })
    }

    /// What to start. It is not confined and nobody is asked, so no program from the repository is taken by chance.
    pub(super) fn to_start(&self, workspace: &Workspace) -> Result<Command, Problem> {
        let with_home = |word: &String| -> OsString {
            word.strip_prefix("~/").map_or_else(|| word.into(), |rest| workspace.dirs.home.join(rest).into())
        };
        let environment = workspace.environment_outside(&workspace.top);
        let program = environment.find_program(&with_home(&self.program).to_string_lossy(), &self.root);
        let program = program
            .ok_or_else(|| self.problem("was not found", "install it outside the repository, or give its path"))?;
        let argv = [program.into()].into_iter().chain(self.arguments.iter().map(with_home)).collect();
        Ok(Command {
            argv,
            cwd: self.root.clone(),
            variables: Vec::from_iter(Variable::new("PATH", environment.search_path())),
        })
    }

    /// Only the program is named, as its arguments may be secret too.
    pub(super) fn problem(&self, what_happened: &str, fix: &str) -> Problem {
        let Self { name, program, .. } = self;
        Problem::error(format!("it needs {name}, and `{program}`, its command in [secrets], {what_happened}"), fix)
    }
}
