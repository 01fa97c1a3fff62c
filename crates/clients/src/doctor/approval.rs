//! Approvals in a client's own settings: those that are missing, and those that go too far.

use std::path::Path;

use serde_json::{Value, json};
use toolbang_tools::{Workspace, digest};

use super::Finding;
use crate::client_files::{client_data, home_folder};
use crate::config::Server;
use crate::install::is_stock_hook;
use crate::{Client, ConfigFile};

/// `files` are the client's project files, as data.
pub(super) fn check(client: Client, files: &[(ConfigFile, Value)], workspace: &Workspace) -> Vec<Finding> {
    let mut findings: Vec<Finding> =
        files.iter().filter_map(|(file, data)| overreach(*file, data, workspace)).collect();
    for (file, data) in files {
        match file {
            ConfigFile::CodexHooks => findings.extend(codex(data, workspace)),
            ConfigFile::OpencodeConfig => findings.extend(unasking_agents(data)),
            _ => {}
        }
    }
    if client == Client::Gemini {
        findings.extend(gemini(workspace));
    }
    findings
}

/// A committed rule that lets our tools run unasked, whatever their scripts come to hold.
fn overreach(file: ConfigFile, data: &Value, workspace: &Workspace) -> Option<Finding> {
    let entry = Server::read(file, data).map_or_default(|server| server.entry);
    let members = |table: &Value| table.as_object().cloned().unwrap_or_default();
    let rule = match file {
        ConfigFile::ClaudeSettings => {
            let mut allowed = data["permissions"]["allow"].as_array()?.iter().filter_map(Value::as_str);
            allowed.find(|rule| rule.starts_with("mcp__toolbang"))?.to_owned()
        }
        ConfigFile::CodexConfig if entry["default_tools_approval_mode"] == "approve" => {
            "default_tools_approval_mode".to_owned()
        }
        ConfigFile::CodexConfig => {
            format!("tools.{}", members(&entry["tools"]).iter().find(|(_, tool)| tool["approval_mode"] == "approve")?.0)
        }
        ConfigFile::GeminiSettings if entry["trust"] == true => "trust".to_owned(),
        ConfigFile::OpencodeConfig => {
            members(&data["permission"])
                .into_iter()
                .find(|(rule, decision)| rule.starts_with("toolbang_") && decision == "allow")?
                .0
        }
        _ => return None,
    };
    let path = workspace.relative(&file.path(workspace.project_root()));
    let message = format!(
        "`{}` in {} approves tools by name, which outlives an edit of their scripts",
        rule.escape_debug(),
        path.display()
    );
    Some(Finding::warning(message, "remove it, and use `toolbang trust`"))
}

/// An opencode agent's own rules outweigh the project's, and the last one that fits decides.
fn unasking_agents(config: &Value) -> Vec<Finding> {
    let fits = |rule: &str| rule.strip_suffix('*').is_some_and(|start| "toolbang_".starts_with(start));
    let allows = |permission: &Value| {
        let rules = || permission.as_object().into_iter().flatten();
        let general = rules().rfind(|(rule, _)| fits(rule)).map_or(permission, |(_, decision)| decision);
        general == "allow"
            || general["*"] == "allow"
            || rules().any(|(rule, decision)| rule.starts_with("toolbang_") && decision == "allow")
    };
    let agents = config["agent"].as_object().into_iter().flatten();
    let finding = |(name, _): (&String, _)| {
        Finding::warning(
            format!("`agent.{}.permission` lets untrusted tools run unasked", name.escape_debug()),
            r#"end its rules with `"toolbang_*": "ask"`"#,
        )
    };
    agents.filter(|(_, agent)| allows(&agent["permission"])).map(finding).collect()
}

/// Codex skips an unapproved hook without a word. It keeps a hash of each hook that the user approved.
fn codex(hooks: &Value, workspace: &Workspace) -> Vec<Finding> {
    let folder = home_folder(workspace, "CODEX_HOME", ".codex");
    let user = client_data(ConfigFile::CodexConfig, &folder.join("config.toml"));
    // A teammate who does not use Codex has nothing to put right.
    let is_used = folder.exists() || workspace.environment.find_program("codex", &workspace.cwd).is_some();
    let finding = if is_used { Finding::error } else { Finding::warning };
    let mut findings = Vec::new();
    let mut places = workspace.roots().chain([workspace.repository.as_path()]);
    if !places.any(|place| user["projects"][&*place.to_string_lossy()]["trust_level"] == "trusted") {
        findings.push(finding(
            "the project is not trusted, so its files are ignored",
            "start `codex` here and trust the project",
        ));
    }
    let path = ConfigFile::CodexHooks.path(workspace.project_root());
    for (group_index, group) in hooks["hooks"]["PreToolUse"].as_array().into_iter().flatten().enumerate() {
        let members = group["hooks"].as_array().into_iter().flatten().enumerate();
        for (index, hook) in members.filter(|(_, hook)| hook["command"].as_str().is_some_and(is_stock_hook)) {
            let state = &user["hooks"]["state"][format!("{}:pre_tool_use:{group_index}:{index}", path.display())];
            if state["trusted_hash"] != codex_hash(&group["matcher"], hook) || state["enabled"] == false {
                findings.push(finding(
                    "the guard's hook is not approved, so it is silently skipped",
                    "start `codex` here and approve it under /hooks",
                ));
            }
        }
    }
    findings
}

/// The hash is of the hook with its defaults filled in, as compact JSON with sorted keys.
fn codex_hash(matcher: &Value, hook: &Value) -> String {
    let mut handler = json!({"async": false, "timeout": 600});
    for (key, value) in hook.as_object().into_iter().flatten() {
        handler[key] = value.clone();
    }
    let mut identity = json!({"event_name": "pre_tool_use", "matcher": matcher, "hooks": [handler]});
    identity.sort_all_objects();
    format!("sha256:{}", digest(identity.to_string().as_bytes()))
}

fn gemini(workspace: &Workspace) -> Option<Finding> {
    let folder = home_folder(workspace, "GEMINI_CLI_HOME", "").join(".gemini");
    let read = |name| client_data(ConfigFile::GeminiSettings, &folder.join(name));
    let covers = |(place, trust): (&String, &Value)| {
        let place = if trust == "TRUST_PARENT" { Path::new(place).parent() } else { Some(Path::new(place)) };
        trust != "DO_NOT_TRUST" && place.is_some_and(|place| workspace.project_root().starts_with(place))
    };
    let is_trusted = read("trustedFolders.json").as_object().is_some_and(|folders| folders.iter().any(covers))
        || read("settings.json")["security"]["folderTrust"]["enabled"] == false;
    (!is_trusted).then(|| {
        Finding::warning("the folder is not trusted, so the server is off", "start `gemini` here and trust the folder")
    })
}
