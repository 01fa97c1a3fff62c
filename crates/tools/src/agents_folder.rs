//! The `.agents` folders that tools, skills and settings come from: the repository's own, then those of its taps.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::lock::{Lock, Pin, Scope};
use crate::{Diagnostic, Problem, Workspace};

/// Where a tool, a skill or a setting comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The repository itself.
    Local,
    /// The user's own folders.
    User,
    /// The tap of this name.
    Tap(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => formatter.write_str("local"),
            Self::User => formatter.write_str("user"),
            Self::Tap(name) => write!(formatter, "tap:{name}"),
        }
    }
}

/// One `.agents` folder. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct AgentsFolder {
    /// The folder.
    pub path: PathBuf,
    /// Where its tools run.
    pub root: PathBuf,
    /// Whose it is.
    pub origin: Origin,
    /// Whether teammates have it too, unlike a tap that the user has added for every repository.
    pub is_shared: bool,
    /// The only tools taken from it; if empty, all are.
    only: Vec<String>,
    /// The taps that would win over it, but whose files we do not have.
    outranked_by: Vec<MissingTap>,
}

impl AgentsFolder {
    /// The repository's own folders, nearest first.
    pub fn local(workspace: &Workspace) -> Vec<Arc<Self>> {
        let folder_in = |root: &Path| Self {
            path: root.join(".agents"),
            root: root.to_owned(),
            origin: Origin::Local,
            is_shared: true,
            only: Vec::new(),
            outranked_by: Vec::new(),
        };
        workspace.roots().map(folder_in).map(Arc::new).collect()
    }

    /// The folder of its tools.
    pub fn tools_dir(&self) -> PathBuf {
        self.path.join("tools")
    }

    /// Whether it is a tap's.
    pub fn is_tap(&self) -> bool {
        matches!(self.origin, Origin::Tap(_))
    }

    /// Whether its skills and servers count, and not only some of its tools.
    pub fn is_taken_whole(&self) -> bool {
        self.only.is_empty() && !self.outranked_by.iter().any(|tap| tap.only().is_empty())
    }

    /// Whether the tool called `name` is taken from it.
    pub(crate) fn takes(&self, name: &str) -> bool {
        is_among(name, &self.only)
    }

    /// Why its tool called `name` has to wait: a missing tap may define the same name, and would win.
    pub(crate) fn held_back(&self, name: &str) -> Option<Problem> {
        let first = self.outranked_by.iter().find(|tap| is_among(name, tap.only()))?;
        let message = match first {
            MissingTap::NotFetched { pin, .. } => {
                format!("the tap `{}` comes first and may have a tool of this name, but is not fetched", pin.name)
            }
            MissingTap::UnreadableLock(fault) => {
                format!("a tap of {} may have a tool of this name, but that file cannot be read", fault.path.display())
            }
        };
        Some(Problem::warning(message, first.diagnostic().problem.fix))
    }
}

/// A tap that the user has pinned, and whose files we cannot look at.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MissingTap {
    /// Its commit has not been fetched.
    NotFetched {
        /// The tap.
        pin: Pin,
        /// The lock file that pins it.
        lock_path: PathBuf,
    },
    /// A lock file cannot be read, so it may pin anything.
    UnreadableLock(Diagnostic),
}

impl MissingTap {
    /// What is wrong, and the fix.
    pub fn diagnostic(&self) -> Diagnostic {
        match self {
            Self::NotFetched { pin, lock_path } => {
                let message = format!("the tap `{}` is not fetched yet", pin.name);
                Diagnostic::new(lock_path, Problem::warning(message, "run `toolbang tap sync`"))
            }
            Self::UnreadableLock(fault) => fault.clone(),
        }
    }

    fn only(&self) -> &[String] {
        match self {
            Self::NotFetched { pin, .. } => &pin.only,
            Self::UnreadableLock(_) => &[],
        }
    }
}

/// A notice for a person or a model.
impl fmt::Display for MissingTap {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotFetched { pin, .. } => {
                write!(
                    formatter,
                    "The tap `{}` is not fetched yet. Run `toolbang tap sync` to get its tools.",
                    pin.name
                )
            }
            Self::UnreadableLock(fault) => write!(formatter, "Taps not used: {fault}"),
        }
    }
}

/// The taps that the project's and the user's lock files pin.
#[derive(Debug, Default)]
pub struct Taps {
    /// The folders of those that are fetched, first the one that wins.
    pub folders: Vec<Arc<AgentsFolder>>,
    /// The others.
    pub missing: Vec<MissingTap>,
}

impl Taps {
    /// Reads the lock files. This starts no process.
    pub fn read(workspace: &Workspace) -> Self {
        let mut taps = Self::default();
        for scope in Scope::all(workspace) {
            match Lock::read(&scope.lock_path) {
                Ok(lock) => lock.taps.into_iter().for_each(|pin| taps.add(pin, &scope, workspace)),
                Err(fault) => taps.missing.push(MissingTap::UnreadableLock(*fault)),
            }
        }
        taps
    }

    fn add(&mut self, pin: Pin, scope: &Scope, workspace: &Workspace) {
        if !pin.is_fetched(&workspace.dirs) {
            return self.missing.push(MissingTap::NotFetched { pin, lock_path: scope.lock_path.clone() });
        }
        self.folders.push(Arc::new(AgentsFolder {
            path: pin.checkout(&workspace.dirs).join(".agents"),
            root: scope.root.clone(),
            origin: Origin::Tap(pin.name),
            is_shared: !scope.is_global,
            only: pin.only,
            outranked_by: self.missing.clone(),
        }));
    }
}

/// An empty `only` list takes every name.
fn is_among(name: &str, only: &[String]) -> bool {
    only.is_empty() || only.iter().any(|chosen| chosen == name)
}
