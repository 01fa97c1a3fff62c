//! What every client has to be told, worked out from the project's tools.

use std::collections::BTreeSet;
use std::time::Duration;

use toolbang_shell::tool_inputs;
use toolbang_toolbox::{Catalog, shared_server_variables};
use toolbang_tools::header::DEFAULT_TIMEOUT;
use toolbang_tools::{Script, text, variables};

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
    /// For the tools and servers of `catalog`. The user's own leave no trace in what is committed.
    pub fn new(catalog: &Catalog, install: Install) -> Self {
        let tools: Vec<_> = catalog.scripts.tools.iter().filter(|script| script.folder.is_shared).collect();
        let mut variables: BTreeSet<String> = tools.iter().flat_map(|tool| variables_of(tool)).collect();
        let of_servers = shared_server_variables(&catalog.policy.settings);
        variables.extend(of_servers.into_iter().filter(|name| !variables::is_ambient(name)));
        variables.extend(catalog.policy.secret_commands.shared_variables().map(str::to_owned));
        variables.insert("SSH_AUTH_SOCK".to_owned());
        let longest = tools.iter().map(|tool| tool.timeout()).fold(DEFAULT_TIMEOUT, Duration::max);
        Self { install, variables, timeout: longest.saturating_add(TIMEOUT_MARGIN) }
    }
}

/// The variables that a tool declares or plainly reads.
fn variables_of(tool: &Script) -> Vec<String> {
    let script = text::read(&tool.path).unwrap_or_default();
    let mut names: Vec<String> =
        tool_inputs(&tool.header, &script).variables.into_iter().map(|read| read.name).collect();
    // A lower-case name is nearly always set by a file that the script sources.
    names.retain(|name| {
        !variables::is_ambient(name) && (!name.contains(char::is_lowercase) || name.ends_with("_proxy"))
    });
    names.extend(tool.header.variables.iter().map(|variable| variable.name.clone()));
    names
}
