//! The `.agents` folders that feed the catalog: the repository's own, then those of its taps.

use std::path::PathBuf;
use std::sync::Arc;

use crate::lock::{Lock, Scope};
use crate::{Origin, Workspace};

/// One `.agents` folder. It need not exist.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Layer {
    /// The folder.
    pub agents: PathBuf,
    /// Where its tools run.
    pub root: PathBuf,
    /// Whose it is.
    pub origin: Origin,
    /// The only names taken from it; if empty, all are.
    pub only: Vec<String>,
}

impl Layer {
    /// The folder of its tools.
    pub fn tools_dir(&self) -> PathBuf {
        self.agents.join("tools")
    }

    /// Whether it is a tap's.
    pub fn is_tap(&self) -> bool {
        matches!(self.origin, Origin::Tap(_))
    }

    /// Whether `name` is taken from it.
    pub fn offers(&self, name: &str) -> bool {
        self.only.is_empty() || self.only.iter().any(|chosen| chosen == name)
    }

    /// The repository's layers, nearest first.
    pub fn local(workspace: &Workspace) -> Vec<Arc<Self>> {
        let layer = |root: &std::path::Path| {
            Arc::new(Self {
                agents: root.join(".agents"),
                root: root.to_owned(),
                origin: Origin::Local,
                only: Vec::new(),
            })
        };
        workspace.roots().map(layer).collect()
    }

    /// The layers of the taps that are fetched, and a notice about any that are not.
    pub fn taps(workspace: &Workspace) -> (Vec<Arc<Self>>, Vec<String>) {
        let (mut layers, mut notices, mut due) = (Vec::new(), Vec::new(), Vec::new());
        for scope in Scope::all(workspace) {
            let taps =
                Lock::read(&scope.lock_path).map_err(|error| notices.push(error.to_string())).unwrap_or_default().taps;
            for tap in taps {
                let checkout = tap.checkout(&workspace.dirs);
                if checkout.is_dir() {
                    let (agents, root) = (checkout.join(".agents"), scope.root.clone());
                    layers.push(Arc::new(Self { agents, root, origin: Origin::Tap(tap.name), only: tap.only }));
                } else {
                    due.push(tap.name);
                }
            }
        }
        if !due.is_empty() {
            notices
                .push(format!("Taps not fetched yet: {}. Run `toolbang tap sync` to get their tools.", due.join(", ")));
        }
        (layers, notices)
    }
}
