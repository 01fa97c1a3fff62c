//! What differs between two fetched commits of a tap.

use std::collections::BTreeSet;
use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use walkdir::WalkDir;

/// One file that was added, removed or changed.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Change {
    /// Its path in the tap.
    pub path: PathBuf,
    /// What it was, if it existed.
    pub before: Option<Version>,
    /// What it is, if it exists.
    pub after: Option<Version>,
}

/// A file at one commit. A link counts as the file that it leads to, as that is what would run.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Version {
    /// Its bytes.
    pub content: Vec<u8>,
    /// Whether it is executable.
    pub executable: bool,
}

impl Change {
    /// The tool that the file is, if it is one.
    pub fn tool(&self) -> Option<&str> {
        let name = self.path.strip_prefix(".agents/tools").ok()?.to_str()?;
        toolbang_tools::name_problem(name, &[]).is_none().then_some(name)
    }
}

/// The changes from one folder to the other, sorted by path. With no `before`, every file is new.
pub fn changes<'a>(before: Option<&'a Path>, after: &'a Path) -> impl Iterator<Item = Change> + 'a {
    let paths: BTreeSet<PathBuf> = before.into_iter().chain([after]).flat_map(files_in).collect();
    paths.into_iter().filter_map(move |path| {
        let (before, after) = (before.and_then(|folder| version(&folder.join(&path))), version(&after.join(&path)));
        (before != after).then_some(Change { path, before, after })
    })
}

fn files_in(folder: &Path) -> impl Iterator<Item = PathBuf> {
    // The tools folder is listed by itself too, as it may be a link, and links are not walked.
    let tools = WalkDir::new(folder.join(".agents/tools")).max_depth(1);
    let entries = WalkDir::new(folder).into_iter().chain(tools).flatten();
    let entries = entries.filter(|entry| !entry.path().iter().any(|part| part == "__pycache__"));
    entries.filter_map(move |entry| Some(entry.path().strip_prefix(folder).ok()?.to_owned()))
}

fn version(path: &Path) -> Option<Version> {
    let metadata = fs::metadata(path).ok().filter(fs::Metadata::is_file)?;
    Some(Version { content: fs::read(path).ok()?, executable: metadata.permissions().mode() & 0o100 != 0 })
}
