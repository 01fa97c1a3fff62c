//! Which of the files that a team should share git would leave out of a commit.

use std::path::PathBuf;
use std::process::{Command, Stdio};

use toolbang_tools::Workspace;

use crate::ConfigFile;

/// Those of `files` and the tools' folder that exist, are untracked and are ignored, as paths to show.
pub fn ignored_by_git(workspace: &Workspace, files: impl IntoIterator<Item = ConfigFile>) -> Vec<PathBuf> {
    let root = workspace.project_root();
    let is_ignored = |path: &PathBuf| {
        let mut git = Command::new("git");
        // A repository's settings can name a program as its file monitor.
        git.args(["-c", "core.fsmonitor=false", "check-ignore", "--quiet", "--"]).arg(path).current_dir(root);
        git.stdin(Stdio::null()).stderr(Stdio::null()).status().is_ok_and(|status| status.success())
    };
    let paths = files.into_iter().map(|file| file.path(root)).chain([root.join(".agents/tools")]);
    paths.filter(|path| path.exists()).filter(is_ignored).map(|path| workspace.relative(&path)).collect()
}
