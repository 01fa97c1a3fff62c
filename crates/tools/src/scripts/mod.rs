//! Every script that is a tool here, and every file that tried to be one.
//!
//! Both questions are answered from the disk as it is now. [`ScriptFolders::find`] looks at one file, whatever the
//! folder's size, and [`ScriptFolders::scan`] at all. Either reads a file again only if it has changed.

mod file;
mod folder;
mod helpers;
mod watch;

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::sync::{Arc, Mutex, PoisonError};

use self::file::ToolFile;
use self::folder::ToolsFolder;
pub use self::helpers::{Helper, Helpers};
use crate::{AgentsFolder, Diagnostic, MissingTap, Origin, Problem, Script, Stamp, Taps, Workspace};

/// The scripts of a workspace at one moment.
#[derive(Debug, Default)]
pub struct Scripts {
    /// Those that are tools, sorted by name.
    pub tools: Vec<Arc<Script>>,
    /// The files that were left out, each with the reason.
    pub skipped: Vec<Diagnostic>,
    /// Every `.agents` folder that counts, first the one that wins.
    pub folders: Vec<Arc<AgentsFolder>>,
    /// The taps whose tools are not among these.
    pub missing_taps: Vec<MissingTap>,
}

/// The folders that hold a workspace's scripts.
#[derive(Debug)]
pub struct ScriptFolders {
    workspace: Arc<Workspace>,
    reserved: &'static [&'static str],
    local: Vec<Arc<AgentsFolder>>,
    may_watch: bool,
    last_scan: Mutex<LastScan>,
}

#[derive(Debug, Default)]
struct LastScan {
    folders: Vec<ToolsFolder>,
    scripts: Arc<Scripts>,
}

impl ScriptFolders {
    /// Reads nothing yet. A script that has one of the `reserved` names is skipped.
    pub fn new(workspace: Arc<Workspace>, reserved: &'static [&'static str]) -> Self {
        Self {
            local: AgentsFolder::local(&workspace),
            workspace,
            reserved,
            may_watch: false,
            last_scan: Mutex::default(),
        }
    }

    /// Lets large folders be watched. That makes every scan after the first cheap, and our exit slower.
    #[must_use]
    pub fn watching(self) -> Self {
        Self { may_watch: true, ..self }
    }

    /// The script called `name`, if a file has that name. The error says why that file is not a tool.
    pub fn find(&self, name: &str) -> Result<Option<Arc<Script>>, Box<Diagnostic>> {
        if name.is_empty() || name.starts_with('.') || name.contains(['/', '\0']) {
            return Ok(None);
        }
        let taps = std::iter::once_with(|| Taps::read(&self.workspace).folders).flatten();
        for folder in self.local.iter().cloned().chain(taps).filter(|folder| folder.takes(name)) {
            let path = folder.tools_dir().join(name);
            let metadata = std::fs::metadata(&path);
            if let Some(script) = metadata.as_ref().ok().and_then(|it| self.unchanged(&folder, name, Stamp::from(it))) {
                return Ok(Some(script));
            }
            match ToolFile::read(&folder, self.reserved, path, metadata) {
                ToolFile::Script(script) => return Ok(Some(script)),
                ToolFile::Skipped(reason) | ToolFile::Unreadable(reason) => return Err(reason),
                ToolFile::Ignored => {}
            }
        }
        Ok(None)
    }

    fn unchanged(&self, folder: &AgentsFolder, name: &str, stamp: Stamp) -> Option<Arc<Script>> {
        let last = self.last_scan.lock().unwrap_or_else(PoisonError::into_inner);
        last.folders.iter().find_map(|known| known.unchanged(folder, name, stamp))
    }

    /// The helper files of the scripts in `folder`, as they are now.
    pub fn helpers(&self, folder: &AgentsFolder) -> io::Result<Arc<Helpers>> {
        self.scan();
        let mut last = self.last_scan.lock().unwrap_or_else(PoisonError::into_inner);
        let known = last.folders.iter_mut().find(|known| known.is_of(folder) && known.is_listed());
        known.ok_or_else(|| io::Error::other(format!("{} cannot be listed", folder.tools_dir().display())))?.helpers()
    }

    /// Every script. While nothing changes, this is the same `Arc` each time.
    pub fn scan(&self) -> Arc<Scripts> {
        let Taps { folders: taps, missing: missing_taps } = Taps::read(&self.workspace);
        let folders: Vec<Arc<AgentsFolder>> = self.local.iter().cloned().chain(taps).collect();
        let mut last = self.last_scan.lock().unwrap_or_else(PoisonError::into_inner);
        let mut changed = missing_taps != last.scripts.missing_taps;
        if folders != last.scripts.folders {
            last.folders = folders.iter().map(|folder| ToolsFolder::new(folder.clone(), self.reserved)).collect();
            changed = true;
        }
        for folder in &mut last.folders {
            changed |= folder.refresh(self.may_watch);
        }
        if changed {
            let (tools, skipped) = merge(&last.folders);
            last.scripts = Arc::new(Scripts { tools, skipped, folders, missing_taps });
        }
        last.scripts.clone()
    }
}

/// The first definition of each name wins, even a broken one: running another script in its place would be a surprise.
fn merge(folders: &[ToolsFolder]) -> (Vec<Arc<Script>>, Vec<Diagnostic>) {
    let (mut tools, mut skipped) = (Vec::new(), Vec::new());
    let mut broken: BTreeMap<&OsStr, &Path> = BTreeMap::new();
    for file in folders.iter().flat_map(ToolsFolder::files) {
        match file {
            ToolFile::Script(script) => match broken.get(OsStr::new(&script.name)) {
                Some(winner) => skipped.push(hidden(script, winner)),
                None => tools.push(script.clone()),
            },
            ToolFile::Skipped(reason) | ToolFile::Unreadable(reason) => {
                broken.entry(reason.path.file_name().unwrap_or_default()).or_insert(reason.path.as_path());
                skipped.push((**reason).clone());
            }
            ToolFile::Ignored => {}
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

fn hidden(script: &Script, winner: &Path) -> Diagnostic {
    let message = match &script.folder.origin {
        Origin::Local => format!("hidden by the nearer {}", winner.display()),
        origin => format!("`{}` of {origin} clashes with {}, which wins", script.name, winner.display()),
    };
    Diagnostic::new(&script.path, Problem::warning(message, "rename one of them to have both"))
}
