//! Reads the settings that a client keeps for itself.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbang_tools::{Workspace, text};

use crate::ConfigFile;

/// Claude Code keeps every project's history in `~/.claude.json`, which grows far beyond a file written by hand.
const MAX_CLIENT_FILE_BYTES: u64 = 256 << 20;

/// One of a client's own files as data, in the format of `like`. It is null if the file is missing or cannot be read.
pub(crate) fn client_data(like: ConfigFile, path: &Path) -> Value {
    like.data(&text::read_within(path, MAX_CLIENT_FILE_BYTES).unwrap_or_default())
}

/// A client's own folder, which `variable` can move.
pub(crate) fn home_folder(workspace: &Workspace, variable: &str, usual: &str) -> PathBuf {
    workspace.environment.get(variable).map_or_else(|| workspace.dirs.home.join(usual), PathBuf::from)
}

/// The settings files of a Claude Code that was started in `folder`, the weightiest first.
pub(crate) fn claude_settings(folder: &Path, workspace: &Workspace) -> [PathBuf; 3] {
    let project = ConfigFile::ClaudeSettings.path(folder);
    let user = home_folder(workspace, "CLAUDE_CONFIG_DIR", ".claude").join("settings.json");
    [project.with_file_name("settings.local.json"), project, user]
}
