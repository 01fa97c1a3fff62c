//! The user's own rules against commands.
//!
//! A client applies them to the line that runs, even after our "allow". It never sees the line that a rewrite replaced, so
//! approving the rewrite would get round a rule against the command that was typed.

use std::collections::BTreeSet;
use std::fs;
use std::path::PathBuf;

use serde_json::Value;
use toolbang_shell::plain_pipelines;
use toolbang_tools::Workspace;

use crate::ConfigFile;
use crate::client_files::{claude_settings, client_data};

/// Where an organisation puts its settings for Claude Code.
const CLAUDE_MANAGED: &str = if cfg!(target_os = "macos") {
    "/Library/Application Support/ClaudeCode/managed-settings.json"
} else {
    "/etc/claude-code/managed-settings.json"
};

/// The patterns of commands that Claude Code denies or asks about, by its settings and its flags.
pub(super) fn of_claude(workspace: &Workspace) -> Vec<String> {
    let started_in =
        workspace.environment.get("CLAUDE_PROJECT_DIR").map_or_else(|| workspace.top.clone(), PathBuf::from);
    let flags = claude_flags(workspace);
    let given = || values_of(&flags, &["--settings"]);
    let mut paths = BTreeSet::from([PathBuf::from(CLAUDE_MANAGED)]);
    paths.extend([&started_in, &workspace.repository].into_iter().flat_map(|it| claude_settings(it, workspace)));
    paths.extend(given().map(|path| started_in.join(path)));
    let format = ConfigFile::ClaudeSettings;
    let layers: Vec<Value> =
        paths.iter().map(|path| client_data(format, path)).chain(given().map(|json| format.data(json))).collect();
    let lists = layers.iter().flat_map(|layer| ["deny", "ask"].map(|kind| layer["permissions"][kind].as_array()));
    let rules = lists.flatten().flatten().filter_map(Value::as_str);
    // One value of the flag may hold several rules.
    let rules = rules.chain(values_of(&flags, &["--disallowedTools", "--disallowed-tools"]));
    let commands = rules.flat_map(|rule| rule.split("Bash(").skip(1)).filter_map(|rest| rest.split(')').next());
    commands.map(|pattern| pattern.replace(":*", "*")).collect()
}

/// The arguments that Claude Code was started with. Only Linux shows them.
fn claude_flags(workspace: &Workspace) -> Vec<String> {
    let bytes = workspace.environment.text("CLAUDE_PID").and_then(|pid| fs::read(format!("/proc/{pid}/cmdline")).ok());
    String::from_utf8_lossy(&bytes.unwrap_or_default()).split_terminator('\0').map(str::to_owned).collect()
}

/// What `args` give for the flag with these `names`: the text after its `=`, and the words up to the next flag.
fn values_of<'a>(args: &'a [String], names: &'a [&str]) -> impl Iterator<Item = &'a str> {
    args.chunk_by(|_, next| !next.starts_with('-')).flat_map(move |words| {
        let (name, attached) = words[0].split_once('=').map_or((&*words[0], None), |(name, it)| (name, Some(it)));
        attached.into_iter().chain(words[1..].iter().map(String::as_str)).filter(move |_| names.contains(&name))
    })
}

/// Whether one of `patterns` may be meant for a command of `line`. It errs towards yes, which only costs a question.
pub(super) fn may_cover(patterns: &[String], line: &str) -> bool {
    let Some(pipelines) = plain_pipelines(line) else { return !patterns.is_empty() };
    let commands: Vec<String> = pipelines.iter().flatten().map(|words| words.join(" ")).collect();
    let fits = |pattern: &str, command: &str| {
        let mut pieces = pattern.split('*').map(str::trim);
        let rest = command.strip_prefix(pieces.next()?)?;
        pieces.try_fold(rest, |rest, piece| Some(rest.split_once(piece)?.1)).map(drop)
    };
    // A rule for everything is not about this command, and the client applies it to the new line itself.
    let mut specific =
        patterns.iter().filter(|pattern| *pattern != "*").map(|pattern| pattern.replace(['"', '\''], ""));
    specific.any(|pattern| commands.iter().any(|command| fits(pattern.trim_end_matches(" 2>&1"), command).is_some()))
}
