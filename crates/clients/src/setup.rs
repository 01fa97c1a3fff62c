//! What every client has to be told, worked out from the project's tools.

use std::collections::BTreeSet;
use std::sync::Arc;
use std::time::Duration;

use toolbang_guard::tool_inputs;
use toolbang_tools::header::DEFAULT_TIMEOUT;
use toolbang_tools::lock::{Lock, Scope};
use toolbang_tools::settings::{FILE_NAME, read_text};
use toolbang_tools::{Origin, Tool, Workspace, variables};

use crate::Install;

/// A tool's own timeout must come first, as its error keeps the output so far.
const TIMEOUT_MARGIN: Duration = Duration::from_secs(30);

/// The facts that go into client files.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setup {
    /// How toolbang is started.
    pub install: Install,
    /// The names of the variables that must reach the server.
    pub variables: BTreeSet<String>,
    /// How long a client must wait for a call.
    pub timeout: Duration,
}

impl Setup {
    /// For the project's `tools`. Those of the user's own taps leave no trace in what is committed.
    pub fn new(workspace: &Workspace, tools: &[Arc<Tool>], install: Install) -> Self {
        let personal = Lock::read(&Scope::global(workspace).lock_path).unwrap_or_default().taps;
        let is_personal = |tool: &Tool| {
            personal.iter().any(|tap| {
                tool.layer.origin == Origin::Tap(tap.name.clone())
                    && tool.path.starts_with(tap.checkout(&workspace.dirs))
            })
        };
        let tools: Vec<&Tool> = tools.iter().map(AsRef::as_ref).filter(|tool| !is_personal(tool)).collect();
        let mut variables: BTreeSet<String> = tools.iter().flat_map(|tool| variables_of(tool)).collect();
        variables.extend(
            workspace
                .roots()
                .flat_map(|root| placeholders(&read_text(&root.join(".agents").join(FILE_NAME)).unwrap_or_default())),
        );
        variables.insert("SSH_AUTH_SOCK".to_owned());
        let longest = tools.iter().map(|tool| tool.timeout()).fold(DEFAULT_TIMEOUT, Duration::max);
        Self { install, variables, timeout: longest.saturating_add(TIMEOUT_MARGIN) }
    }
}

/// The variables that a tool declares or plainly reads.
fn variables_of(tool: &Tool) -> Vec<String> {
    let script = String::from_utf8_lossy(&std::fs::read(&tool.path).unwrap_or_default()).into_owned();
    let mut names: Vec<String> =
        tool_inputs(&tool.header, &script).variables.into_iter().map(|read| read.name).collect();
    // A lower-case name is nearly always set by a file that the script sources.
    names.retain(|name| {
        !variables::is_ambient(name) && (!name.contains(char::is_lowercase) || name.ends_with("_proxy"))
    });
    names.extend(tool.header.variables.iter().map(|variable| variable.name.clone()));
    names
}

/// The `${NAME}`s with which settings hand secrets to other servers.
fn placeholders(settings: &str) -> Vec<String> {
    let lines = settings.lines().filter(|line| !line.trim_start().starts_with('#'));
    let names = lines.flat_map(|line| line.split("${").skip(1)).filter_map(|rest| rest.split(['}', ':']).next());
    names.filter(|name| variables::is_name(name) && !variables::is_ambient(name)).map(str::to_owned).collect()
}
