//! Scripts that are executable here but not in git's index, so that a teammate's clone would skip them.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use toolbang_tools::git::{self, GitError};
use toolbang_tools::{Diagnostic, Problem, Scripts, Workspace};

/// A script that the index has without its executable bit.
pub(crate) struct PlainInIndex {
    pub(crate) path: PathBuf,
    blob: String,
}

/// What to say about each of those `scripts`.
pub fn uncommitted_modes(workspace: &Workspace, scripts: &Scripts) -> Vec<Diagnostic> {
    let problem = Problem::error(
        "it is executable here but not in git's index, so every other clone skips it",
        "run `toolbang check --fix`, or `git update-index --chmod=+x` it",
    );
    plain_in_index(workspace, scripts).iter().map(|script| Diagnostic::new(&script.path, problem.clone())).collect()
}

pub(crate) fn plain_in_index(workspace: &Workspace, scripts: &Scripts) -> Vec<PlainInIndex> {
    if scripts.tools.iter().all(|script| script.folder.is_tap()) {
        return Vec::new();
    }
    let folders = scripts.folders.iter().filter(|folder| !folder.is_tap()).map(|folder| folder.tools_dir().into());
    let arguments =
        ["--literal-pathspecs", "ls-files", "--stage", "-z", "--"].map(OsString::from).into_iter().chain(folders);
    // Without git, or outside a repository, there is no index to disagree with.
    let listing = git::ask(&workspace.environment, &workspace.top, arguments).unwrap_or_default();
    let mut blobs: HashMap<PathBuf, String> = (listing.split(|&byte| byte == 0))
        .filter_map(|line| {
            // Each line is `MODE BLOB STAGE`, a tab, and the path.
            let (fields, path) = line.split_at(line.iter().position(|&byte| byte == b'\t')?);
            let blob = str::from_utf8(fields).ok()?.strip_prefix("100644 ")?.strip_suffix(" 0")?;
            Some((workspace.top.join(OsStr::from_bytes(&path[1..])), blob.to_owned()))
        })
        .collect();
    let plain = scripts.tools.iter().filter_map(|script| blobs.remove_entry(&script.path));
    plain.map(|(path, blob)| PlainInIndex { path, blob }).collect()
}

impl PlainInIndex {
    /// Changes the mode alone. `git update-index --chmod` would also stage edits that the user has not.
    pub(crate) fn make_executable(&self, workspace: &Workspace) -> Result<(), GitError> {
        let path = self.path.strip_prefix(&workspace.top).unwrap_or(&self.path);
        let arguments =
            ["update-index", "--cacheinfo", "100755", &self.blob].map(OsStr::new).into_iter().chain([path.as_os_str()]);
        git::ask(&workspace.environment, &workspace.top, arguments).map(drop)
    }
}
