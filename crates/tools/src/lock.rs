//! `toolbang.lock`: which taps are used, at which commits, and where their files are once fetched.
//!
//! Reading this runs no git process.

use std::collections::HashSet;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toml_edit::{Document, Item};

use crate::{Diagnostic, Problem, UserDirs, Workspace, atomic, digest, text};

const FORMAT_VERSION: i64 = 1;
const RESTORE: &str = "mend it or restore it from git";
const HEADING: &str = "# Written by `toolbang tap`. After a clone, `toolbang tap sync` fetches these commits.";

/// A lock file's place, and where the tools of its taps run.
#[derive(Clone, Debug)]
pub struct Scope {
    /// The lock file, which need not exist.
    pub lock_path: PathBuf,
    /// The folder that the tools run in.
    pub root: PathBuf,
    /// Whether it is the user's own, which applies in every repository.
    pub is_global: bool,
}

impl Scope {
    /// The taps that the project in `root` commits.
    pub fn project(root: &Path) -> Self {
        Self { lock_path: root.join(".agents/toolbang.lock"), root: root.to_owned(), is_global: false }
    }

    /// The user's taps for every repository.
    pub fn global(workspace: &Workspace) -> Self {
        Self { lock_path: workspace.dirs.config.join("toolbang.lock"), root: workspace.top.clone(), is_global: true }
    }

    /// Every scope, first the one that wins.
    pub fn all(workspace: &Workspace) -> impl Iterator<Item = Self> {
        workspace.roots().map(Self::project).chain([Self::global(workspace)])
    }
}

/// The content of a lock file.
#[derive(Clone, Debug, Default, Deserialize)]
pub struct Lock {
    /// The taps, first the one that wins.
    #[serde(default, rename = "tap")]
    pub taps: Vec<Pin>,
}

/// One tap at one commit.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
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
        source_folder(&self.source, dirs).join(&self.commit)
    }

    /// Whether they are there.
    pub fn is_fetched(&self, dirs: &UserDirs) -> bool {
        self.checkout(dirs).is_dir()
    }
}

/// The folder of the cache that holds a source's commits.
pub fn source_folder(source: &str, dirs: &UserDirs) -> PathBuf {
    dirs.cache.join("taps").join(&digest(source.as_bytes())[..32])
}

/// Whether this is a full commit id, and so safe as part of a path.
pub fn is_commit_id(id: &str) -> bool {
    matches!(id.len(), 40 | 64) && id.bytes().all(|byte| matches!(byte, b'0'..=b'9' | b'a'..=b'f'))
}

/// Whether a tap may be called this. Its name is shown to people and to models.
pub fn is_tap_name(name: &str) -> bool {
    (1..=100).contains(&name.len())
        && !name.starts_with(['-', '.'])
        && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.".contains(&byte))
}

impl Lock {
    /// Reads a lock file. A missing one has no taps.
    pub fn read(path: &Path) -> Result<Self, Box<Diagnostic>> {
        match text::read_as_saved(path, text::MAX_FILE_BYTES) {
            Ok(text) => Self::parse(&text).map_err(|problem| Box::new(Diagnostic::in_text(path, &text, problem))),
            Err(error) if text::is_missing(&error) => Ok(Self::default()),
            Err(error) => {
                Err(Box::new(Diagnostic::new(path, Problem::error(format!("it cannot be read: {error}"), RESTORE))))
            }
        }
    }

    /// Writes the file whole or not at all.
    pub fn write(&self, path: &Path) -> io::Result<()> {
        let mut text = format!("{HEADING}\nversion = {FORMAT_VERSION}\n");
        for tap in &self.taps {
            text.extend(["\n[[tap]]\n", &toml_edit::ser::to_string(tap).map_err(io::Error::other)?]);
        }
        atomic::write(path, text.as_bytes())
    }

    fn parse(text: &str) -> Result<Self, Problem> {
        let located = |message: &str, span: Option<Range<usize>>| Problem { span, ..Problem::error(message, RESTORE) };
        if text.lines().any(|line| line.starts_with("<<<<<<<")) {
            return Err(Problem::error(
                "it has a merge conflict",
                "keep one `commit` for each tap and remove the markers",
            ));
        }
        let document = Document::parse(text).map_err(|error| located(error.message(), error.span()))?;
        match document.get("version").and_then(Item::as_integer) {
            Some(FORMAT_VERSION) => {}
            Some(other) => return Err(Problem::error(format!("it has format {other}"), "upgrade toolbang")),
            None if document.is_empty() => {}
            None => return Err(located(&format!("it lacks `version = {FORMAT_VERSION}`"), None)),
        }
        let mut lock: Self = toml_edit::de::from_str(text).map_err(|error| located(error.message(), error.span()))?;
        let mut names = HashSet::new();
        for tap in &mut lock.taps {
            tap.commit.make_ascii_lowercase();
            let fault = match &tap.name {
                name if !is_tap_name(name) => format!("{name:?} cannot name a tap"),
                name if !names.insert(name.clone()) => format!("two taps are named `{name}`"),
                name if !is_commit_id(&tap.commit) => format!("the commit of `{name}` is not a full commit id"),
                _ => continue,
            };
            return Err(located(&fault, None));
        }
        Ok(lock)
    }
}
