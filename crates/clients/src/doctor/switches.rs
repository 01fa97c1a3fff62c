//! Settings, the project's or the user's, that turn our server or the guard off.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbang_tools::Workspace;

use super::Finding;
use crate::client_files::{claude_settings, client_data, home_folder};
use crate::config::{SERVER, Server};
use crate::{Client, ConfigFile};

/// A setting that turns something off, what that is, and the file that holds it.
type Switch = (&'static str, &'static str, PathBuf);

/// `files` are the client's project files, as data.
pub(super) fn check(client: Client, files: &[(ConfigFile, Value)], workspace: &Workspace) -> Vec<Finding> {
    let mut switches = match client {
        Client::Claude => claude(workspace),
        Client::Gemini => gemini(workspace),
        _ => Vec::new(),
    };
    for (file, data) in files {
        if Server::read(*file, data).is_some_and(|server| server.entry["enabled"] == false) {
            switches.push(("enabled", "the server", file.path(workspace.project_root())));
        }
    }
    let finding = |(setting, what, path): Switch| {
        let path = workspace.relative(&path);
        Finding::error(format!("`{setting}` turns {what} off"), format!("change it in {}", path.display()))
    };
    switches.into_iter().map(finding).collect()
}

fn claude(workspace: &Workspace) -> Vec<Switch> {
    let layers = claude_settings(workspace.project_root(), workspace).map(layer);
    let mut switches = Vec::new();
    for (path, _) in layers.iter().filter(|(_, data)| lists_us(&data["disabledMcpjsonServers"])) {
        switches.push(("disabledMcpjsonServers", "the server", path.clone()));
    }
    let (path, state) = layer(home_folder(workspace, "CLAUDE_CONFIG_DIR", "").join(".claude.json"));
    let own = &state["projects"][&*workspace.project_root().to_string_lossy()];
    for setting in ["disabledMcpjsonServers", "disabledMcpServers"].into_iter().filter(|key| lists_us(&own[*key])) {
        switches.push((setting, "the server", path.clone()));
    }
    switches.extend(switch(&layers, "disableAllHooks", "the guard", |value| value == true));
    switches
}

fn gemini(workspace: &Workspace) -> Vec<Switch> {
    let paths = [workspace.project_root(), &home_folder(workspace, "GEMINI_CLI_HOME", "")];
    let layers = paths.map(|folder: &Path| layer(ConfigFile::GeminiSettings.path(folder)));
    let leaves_us_out = |list: &Value| list.as_array().is_some_and(|names| !names.is_empty()) && !lists_us(list);
    let found = [
        switch(&layers, "mcp.allowed", "the server", leaves_us_out),
        switch(&layers, "mcp.excluded", "the server", lists_us),
        switch(&layers, "hooksConfig.enabled", "the guard", |value| value == false),
    ];
    found.into_iter().flatten().collect()
}

fn layer(path: PathBuf) -> (PathBuf, Value) {
    let data = client_data(ConfigFile::ClaudeSettings, &path);
    (path, data)
}

/// The first of `layers` that has the setting decides.
fn switch(
    layers: &[(PathBuf, Value)],
    setting: &'static str,
    what: &'static str,
    is_off: impl Fn(&Value) -> bool,
) -> Option<Switch> {
    let pointer = format!("/{}", setting.replace('.', "/"));
    let (path, value) = layers.iter().find_map(|(path, data)| Some((path, data.pointer(&pointer)?)))?;
    is_off(value).then(|| (setting, what, path.clone()))
}

fn lists_us(list: &Value) -> bool {
    list.as_array().is_some_and(|names| names.iter().any(|name| name == SERVER))
}
