//! The guard's hook in each client.

use std::path::Path;

use serde_json::{Value, json};

use super::ConfigFile;
use crate::Setup;
use crate::client_files::client_data;
use crate::edit::EditError;
use crate::edit::json::Json;
use crate::install::is_stock_hook;

/// The event by which Gemini CLI says that it is showing a question.
const GEMINI_QUESTION: &str = "Notification";

/// The events that a file hooks, each with its matcher if the file's hooks come in groups.
fn events(file: ConfigFile) -> &'static [(&'static str, Option<&'static str>)] {
    match file {
        ConfigFile::ClaudeSettings => &[("PreToolUse", Some("^(Bash|mcp__toolbang__.*)$"))],
        // Its hooks can neither ask nor allow, so they have nothing to say about our own calls.
        ConfigFile::CodexHooks => &[("PreToolUse", Some("Bash"))],
        ConfigFile::GeminiSettings => {
            &[("BeforeTool", Some("^(run_shell_command|mcp_toolbang_.*)$")), (GEMINI_QUESTION, Some("ToolPermission"))]
        }
        ConfigFile::CursorHooks => &[("beforeShellExecution", None), ("beforeMCPExecution", None)],
        ConfigFile::VsCodeHooks => &[("PreToolUse", None)],
        _ => &[],
    }
}

/// Whether Gemini CLI, started in `folder`, tells the guard when it shows a question. Version 0.1.0 did not set that up.
pub(crate) fn gemini_reports_questions(folder: &Path) -> bool {
    let file = ConfigFile::GeminiSettings;
    let settings = client_data(file, &file.path(folder));
    let groups = settings["hooks"][GEMINI_QUESTION].as_array().into_iter().flatten();
    groups.filter_map(|group| group["hooks"].as_array()).flatten().any(is_ours)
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
    for &(event, matcher) in events(file) {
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
    for (event, _) in events(file) {
        json.exclude(&["hooks", event], Some("hooks"), is_ours);
    }
    if file == ConfigFile::CursorHooks && before != json.data() && json.data() == json!({"version": 1}) {
        json.remove(&["version"]);
    }
}
