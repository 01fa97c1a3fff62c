//! Which of the files that a team should share git would leave out of a commit.

use std::path::PathBuf;

use toolbang_tools::{Workspace, git};

use crate::ConfigFile;

/// Those of `files` and the tools' folder that exist, are untracked and are ignored, as paths to show.
pub fn ignored_by_git(workspace: &Workspace, files: impl IntoIterator<Item = ConfigFile>) -> Vec<PathBuf> {
    let root = workspace.project_root();
    let is_ignored = |path: &PathBuf| {
        git::ask(
            &workspace.environment,
            root,
            ["check-ignore".as_ref(), "--quiet".as_ref(), "--".as_ref(), path.as_os_str()],
        )
        .is_ok()
    };
    let paths = files.into_iter().map(|file| file.path(root)).chain([root.join(".agents/tools")]);
    paths.filter(|path| path.exists()).filter(is_ignored).map(|path| workspace.relative(&path)).collect()
}
