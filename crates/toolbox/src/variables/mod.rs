//! Where a script gets the variables that it declares and that the environment lacks: from a `.env` file if they are
//! required, or else from a command in `[secrets]` if the script is trusted.

mod command;
mod fetched;

use std::cell::LazyCell;
use std::sync::Arc;

use toolbang_tools::header::Variable as Declared;
use toolbang_tools::process::Variable;
use toolbang_tools::{Arguments, Dotenv, Problem, Script, Workspace};

use self::command::SecretCommand;
pub use self::command::SecretCommands;
pub(crate) use self::fetched::FetchedSecrets;
use crate::{Policy, Tool, Toolbox};

/// These variables load code into the program that sets up the sandbox, which is outside it.
const LOADER_PREFIXES: [&str; 2] = ["DYLD_", "LD_"];

enum Source<'a> {
    Dotenv(String),
    Command(&'a SecretCommand),
}

impl Toolbox {
    /// Adds to a call's `arguments` the variables that its `script` gets beside the environment. From now on, those
    /// that are secret are masked.
    pub(crate) async fn add_variables(
        &self,
        script: &mut Arc<Script>,
        arguments: &mut Arguments,
    ) -> Result<(), Problem> {
        let known = self.executor.known_secrets();
        known.prepare_for(script);
        if lacking(script, &self.workspace).next().is_none() {
            return Ok(());
        }
        let (policy, mut needs_trust) = (self.policy(), false);
        let environment = |name: &str| self.executor.shared_variable(name).map(str::to_owned);
        for (name, source) in sources(script, &self.workspace, &policy, environment)? {
            let value = match source {
                Source::Dotenv(value) => {
                    known.consider(name, &value);
                    value
                }
                Source::Command(command) => {
                    let value = Box::pin(self.fetched.value(command, &self.workspace, &self.executor)).await?;
                    known.declare_value(name, &value);
                    needs_trust = true;
                    value
                }
            };
            arguments.variables.extend(Variable::new(name, value));
        }
        if needs_trust {
            *script = policy.while_trusted(script).into();
        }
        Ok(())
    }
}

/// Why `script` would not get its variables, as far as can be told without running any command.
pub fn variable_problem(script: &Arc<Script>, workspace: &Workspace, policy: &Policy) -> Option<Problem> {
    let environment = |name: &str| workspace.environment.text(name).map(str::to_owned);
    match sources(script, workspace, policy, environment) {
        Ok(sources) => sources.into_iter().find_map(|(_, source)| match source {
            Source::Dotenv(_) => None,
            Source::Command(command) => command.to_start(workspace).err(),
        }),
        Err(problem) => Some(problem),
    }
}

fn lacking<'a>(script: &'a Script, workspace: &Workspace) -> impl Iterator<Item = &'a Declared> {
    script.header.variables.iter().filter(|variable| workspace.environment.get(&variable.name).is_none())
}

/// All sources are settled first, so that nobody is asked for a fingerprint on behalf of a call that cannot run.
fn sources<'a>(
    script: &'a Arc<Script>,
    workspace: &Workspace,
    policy: &'a Policy,
    environment: impl Fn(&str) -> Option<String>,
) -> Result<Vec<(&'a str, Source<'a>)>, Problem> {
    let dotenv = LazyCell::new(|| Dotenv::read(workspace, script.root(), environment));
    let is_trusted = LazyCell::new(|| policy.is_trusted(&Tool::Script(script.clone()), &policy.helpers()));
    let (mut sources, mut missing) = (Vec::new(), Vec::new());
    for Declared { name, required, .. } in lacking(script, workspace) {
        if *required && script.header.is_confined() && LOADER_PREFIXES.iter().any(|prefix| name.starts_with(prefix)) {
            let message = format!("it needs {name}, which a confined tool gets only from the environment");
            return Err(Problem::error(message, "set it in the script itself"));
        }
        let in_dotenv = if *required { dotenv.get(name) } else { Ok(None) };
        match (in_dotenv, policy.secret_commands.get(name)) {
            (Ok(Some(value)), _) => sources.push((name.as_str(), Source::Dotenv(value.to_owned()))),
            (_, Some(command)) if command.is_trusted && *is_trusted => sources.push((name, Source::Command(command))),
            _ if !required => {}
            (_, Some(command)) => return Err(untrusted(command, &script.name, *is_trusted)),
            (Err(fault), None) => {
                let fix = format!("correct that file, or set {name} where the agent is started");
                return Err(Problem::error(format!("it needs {name}, and {fault}"), fix));
            }
            (Ok(None), None) => missing.push(name.as_str()),
        }
    }
    if missing.is_empty() {
        return Ok(sources);
    }
    let file = workspace.relative(&script.root().join(".env"));
    let fix = match policy.faults.first() {
        Some(fault) => format!("correct the settings, which may be meant to give it: {fault}"),
        None => format!(
            "set that in {}, export it where the agent is started, or give it a command under [secrets] in the settings",
            file.display()
        ),
    };
    Err(Problem::error(format!("it needs {}, which the environment lacks", missing.join(", ")), fix))
}

fn untrusted(command: &SecretCommand, tool: &str, is_tool_trusted: bool) -> Problem {
    let names = [(tool, is_tool_trusted), (crate::settings::FILE_NAME, command.is_trusted)];
    let names: Vec<&str> = names.into_iter().filter_map(|(name, is_trusted)| (!is_trusted).then_some(name)).collect();
    Problem::error(
        format!("it needs {} from [secrets], which takes trust in both the tool and those settings", command.name),
        format!("read what is new, then run `toolbang trust {}`", names.join(" ")),
    )
}
