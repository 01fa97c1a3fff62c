//! Every script that is a tool here, and every file that tried to be one.
//!
//! Both questions are answered from the disk as it is now. [`Catalog::find`] reads one file, whatever the folder's
//! size. [`Catalog::snapshot`] reads again only the files that changed.

mod entry;
mod folder;
mod layer;
mod watch;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use self::entry::Entry;
pub(crate) use self::entry::Stamp;
pub use self::entry::{RESERVED_NAMES, is_name_character, name_problem};
use self::folder::Folder;
pub use self::layer::Layer;
use crate::{Origin, Problem, Tool, Workspace};

/// A file that is not a tool, though it seems meant as one.
#[derive(Clone, Debug, PartialEq)]
pub struct Skipped {
    /// The file.
    pub path: PathBuf,
    /// The reason and the fix.
    pub problem: Problem,
}

/// The catalog at one moment.
#[derive(Debug, Default)]
pub struct Snapshot {
    /// The tools, sorted by name.
    pub tools: Vec<Arc<Tool>>,
    /// What was left out.
    pub skipped: Vec<Skipped>,
    /// Every `.agents` folder that counts, first the one that wins.
    pub layers: Vec<Arc<Layer>>,
    /// What the user should know, such as that taps need syncing.
    pub notices: Vec<String>,
}

/// Why a name gives no tool.
#[derive(Debug, thiserror::Error)]
pub enum LookupError {
    /// No file has that name.
    #[error("no such tool")]
    Unknown,
    /// One has, but it is not a tool.
    #[error("{} is not a tool: {}. Fix: {}", .0.path.display(), .0.problem.message, .0.problem.fix)]
    Skipped(Box<Skipped>),
}

/// The scripts of a workspace.
#[derive(Debug)]
pub struct Catalog {
    workspace: Arc<Workspace>,
    local: Vec<Arc<Layer>>,
    may_watch: bool,
    seen: Mutex<Seen>,
}

#[derive(Debug, Default)]
struct Seen {
    folders: Vec<Folder>,
    snapshot: Arc<Snapshot>,
}

impl Catalog {
    /// Reads nothing yet.
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self { local: Layer::local(&workspace), workspace, may_watch: false, seen: Mutex::default() }
    }

    /// Lets large folders be watched. That makes every snapshot after the first cheap, and our exit slower.
    #[must_use]
    pub fn watching(self) -> Self {
        Self { may_watch: true, ..self }
    }

    /// The tool called `name`.
    pub fn find(&self, name: &str) -> Result<Arc<Tool>, LookupError> {
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
            return Err(LookupError::Unknown);
        }
        let taps = std::iter::once_with(|| Layer::taps(&self.workspace).0).flatten();
        for layer in self.local.iter().cloned().chain(taps).filter(|layer| layer.offers(name)) {
            let path = layer.tools_dir().join(name);
            match Entry::read(&layer, std::fs::metadata(&path), path) {
                Entry::Tool(tool) => return Ok(tool),
                Entry::Skipped(skipped) => return Err(LookupError::Skipped(skipped)),
                Entry::Ignored => {}
            }
        }
        Err(LookupError::Unknown)
    }

    /// Everything. While nothing changes, this is the same `Arc` each time.
    pub fn snapshot(&self) -> Arc<Snapshot> {
        let (taps, notices) = Layer::taps(&self.workspace);
        let layers: Vec<Arc<Layer>> = self.local.iter().cloned().chain(taps).collect();
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let mut changed = notices != seen.snapshot.notices;
        if layers != seen.snapshot.layers {
            seen.folders = layers.iter().cloned().map(Folder::new).collect();
            changed = true;
        }
        for folder in &mut seen.folders {
            changed |= folder.refresh(self.may_watch);
        }
        if changed {
            let (tools, skipped) = merge(&seen.folders);
            seen.snapshot = Arc::new(Snapshot { tools, skipped, layers, notices });
        }
        seen.snapshot.clone()
    }
}

/// The first definition of each name wins, even a broken one: running another script in its place would be a surprise.
fn merge(folders: &[Folder]) -> (Vec<Arc<Tool>>, Vec<Skipped>) {
    let (mut tools, mut skipped) = (Vec::new(), Vec::new());
    let mut broken: BTreeMap<&OsStr, &Path> = BTreeMap::new();
    for entry in folders.iter().flat_map(Folder::entries) {
        match entry {
            Entry::Tool(tool) => match broken.get(OsStr::new(&tool.name)) {
                Some(winner) => skipped.push(hidden(tool, winner)),
                None => tools.push(tool.clone()),
            },
            Entry::Skipped(file) => {
                broken.entry(file.path.file_name().unwrap_or_default()).or_insert(file.path.as_path());
                skipped.push((**file).clone());
            }
            Entry::Ignored => {}
        }
    }
    tools.sort_by(|a, b| a.name.cmp(&b.name));
    tools.dedup_by(|later, winner| {
        let is_hidden = later.name == winner.name;
        skipped.extend(is_hidden.then(|| hidden(later, &winner.path)));
        is_hidden
    });
    (tools, skipped)
}

fn hidden(tool: &Tool, winner: &Path) -> Skipped {
    let message = match &tool.layer.origin {
        Origin::Local => format!("hidden by the nearer {}", winner.display()),
        origin => format!("`{}` of {origin} clashes with {}, which wins", tool.name, winner.display()),
    };
    Skipped { path: tool.path.clone(), problem: Problem::warning(message, "rename one of them to have both") }
}
