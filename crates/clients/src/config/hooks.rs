//! The guard's hook in each client.

use serde_json::{Value, json};

use super::ConfigFile;
use crate::Setup;
use crate::edit::EditError;
use crate::edit::json::Json;
use crate::install::is_stock_hook;

/// The events that a file hooks, and the matcher if its hooks come in groups.
fn events(file: ConfigFile) -> (&'static [&'static str], Option<&'static str>) {
    match file {
        ConfigFile::ClaudeSettings => (&["PreToolUse"], Some("^(Bash|mcp__toolbang__.*)$")),
        // Its hooks can neither ask nor allow, so they have nothing to say about our own calls.
        ConfigFile::CodexHooks => (&["PreToolUse"], Some("Bash")),
        ConfigFile::GeminiSettings => (&["BeforeTool"], Some("^(run_shell_command|mcp_toolbang_.*)$")),
        ConfigFile::CursorHooks => (&["beforeShellExecution", "beforeMCPExecution"], None),
        ConfigFile::VsCodeHooks => (&["PreToolUse"], None),
        _ => (&[], None),
    }
}

fn is_ours(hook: &Value) -> bool {
    hook["command"].as_str().is_some_and(is_stock_hook)
}

pub(super) fn add(file: ConfigFile, json: &Json, setup: &Setup) -> Result<(), EditError> {
    let hook = if file == ConfigFile::CursorHooks {
        if json.get(&["version"]).is_null() {
            json.set(&["version"], 1)?;
        }
        json!({"command": setup.install.json_hook()})
    } else {
        json!({"type": "command", "command": setup.install.hook()})
    };
    let (events, matcher) = events(file);
    for event in events {
        let path = ["hooks", event];
        let listed = json.get(&path);
        let mut ours = Vec::new();
        for entry in listed.as_array().into_iter().flatten() {
            let members = entry["hooks"].as_array().map_or(std::slice::from_ref(entry), Vec::as_slice);
            ours.extend(
                members
                    .iter()
                    .filter(|member| is_ours(member))
                    .map(|member| (entry["matcher"].as_str(), &member["command"])),
            );
        }
        if ours != [(matcher, &hook["command"])] {
            json.exclude(&path, Some("hooks"), is_ours);
            json.include(
                &path,
                matcher.map_or_else(|| hook.clone(), |matcher| json!({"matcher": matcher, "hooks": [hook]})),
            )?;
        }
    }
    Ok(())
}

pub(super) fn remove(file: ConfigFile, json: &Json) {
    let before = json.data();
    for event in events(file).0 {
        json.exclude(&["hooks", event], Some("hooks"), is_ours);
    }
    if file == ConfigFile::CursorHooks && before != json.data() && json.data() == json!({"version": 1}) {
        json.remove(&["version"]);
    }
}
