//! `toolbang.lock`: which taps are used, at which commits, and where their files are once fetched.
//!
//! Reading this runs no git process.

use std::io;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::settings::read_text;
use crate::trust::digest;
use crate::{UserDirs, Workspace};

/// The format that this release writes.
pub const FORMAT_VERSION: u32 = 1;

/// A lock file that cannot be used.
#[derive(Debug, thiserror::Error)]
#[error("cannot use {path}: {reason}")]
pub struct LockError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong, and the fix.
    pub reason: String,
}

/// A lock file's place, and where the tools of its taps run.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The lock file, which need not exist.
    pub lock_path: PathBuf,
    /// The folder that the tools run in.
    pub root: PathBuf,
}

impl Scope {
    /// The taps that the project in `root` commits.
    pub fn project(root: &Path) -> Self {
        Self { lock_path: root.join(".agents/toolbang.lock"), root: root.to_owned() }
    }

    /// The user's taps for every repository.
    pub fn global(workspace: &Workspace) -> Self {
        Self { lock_path: workspace.dirs.config.join("toolbang.lock"), root: workspace.top.clone() }
    }

    /// Every scope, first the one that wins.
    pub fn all(workspace: &Workspace) -> impl Iterator<Item = Self> {
        workspace.roots().map(Self::project).chain([Self::global(workspace)])
    }
}

/// The content of a lock file.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Lock {
    /// The file's format.
    pub version: u32,
    /// The taps, first the one that wins.
    #[serde(default, rename = "tap")]
    pub taps: Vec<Pin>,
}

/// One tap at one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Pin {
    /// What it is called here.
    pub name: String,
    /// Where git fetches it from.
    pub source: String,
    /// The branch or tag that `tap update` follows.
    #[serde(default, rename = "ref", skip_serializing_if = "Option::is_none")]
    pub reference: Option<String>,
    /// The full commit id.
    pub commit: String,
    /// The only tools taken from it; if empty, all are.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub only: Vec<String>,
}

impl Pin {
    /// Where the commit's files are once fetched.
    pub fn checkout(&self, dirs: &UserDirs) -> PathBuf {
        dirs.cache.join("taps").join(&digest(self.source.as_bytes())[..32]).join(&self.commit)
    }
}

impl Lock {
    /// Reads a lock file. A missing one has no taps.
    pub fn read(path: &Path) -> Result<Self, LockError> {
        let unusable = |reason: String| LockError { path: path.to_owned(), reason };
        let text = match read_text(path) {
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                return Ok(Self { version: FORMAT_VERSION, taps: Vec::new() });
            }
            text => text.map_err(|error| unusable(error.to_string()))?,
        };
        let lock: Self =
            toml_edit::de::from_str(&text).map_err(|error| unusable(format!("{error}Restore it from git.")))?;
        if lock.version != FORMAT_VERSION {
            return Err(unusable(format!("it has format {}; upgrade toolbang", lock.version)));
        }
        // The commit becomes part of a path.
        let is_commit = |id: &str| matches!(id.len(), 40 | 64) && id.bytes().all(|byte| byte.is_ascii_hexdigit());
        match lock.taps.iter().find(|tap| !is_commit(&tap.commit)) {
            Some(tap) => {
                Err(unusable(format!("the commit of `{}` is not a full commit id; restore it from git", tap.name)))
            }
            None => Ok(lock),
        }
    }
}
