//! All that trust in a script covers: the script, its folder's helper files, and the tools that it loads.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, PoisonError};
use std::{fs, io};

use toolbang_tools::{AgentsFolder, Helper, Helpers, Script, ScriptFolders, digest};

/// A script that has none of these cannot find the files beside it.
const OWN_FOLDER: [&str; 9] =
    ["$0", "${0", "BASH_SOURCE", "__file__", "__dirname", "import.meta", ".agents/tools", "\"./", "'./"];

/// What a person vouches for by trusting a script.
#[derive(Debug)]
pub struct ToolContent {
    /// The script, then the other tools that it names by their path.
    pub scripts: Vec<Helper>,
    /// The files that it shares with the other tools of its folder.
    pub helpers: Arc<Helpers>,
}

impl ToolContent {
    pub(super) fn read(script: &Script, helpers: Arc<Helpers>) -> io::Result<Self> {
        let content = script.content()?;
        let mut scripts = vec![Helper::new(script.path.clone(), &content)];
        let (mut unread, mut seen) = (names_in_own_folder(&content), BTreeSet::from([script.name.clone()]));
        while let Some(name) = unread.pop() {
            let path = script.path.with_file_name(&name);
            if seen.insert(name) && helpers.get(&path).is_none() && path.is_file() {
                let content = fs::read(&path)?;
                unread.extend(names_in_own_folder(&content));
                scripts.push(Helper::new(path, &content));
            }
        }
        Ok(Self { scripts, helpers })
    }

    /// One hash of it all. For a script that stands alone this is the hash of its file, as version 0.1.0 recorded it.
    pub(super) fn digest(&self) -> String {
        match &self.scripts[..] {
            [script] if self.helpers.files.iter().all(|file| file.path == script.path) => script.digest.clone(),
            scripts => {
                let named = |file: &Helper| format!("{} {}\n", file.digest, self.helpers.name_of(file));
                digest((scripts.iter().map(named).collect::<String>() + &self.helpers.digest).as_bytes())
            }
        }
    }
}

/// The words that may name a file beside the script, as in `"$(dirname "$0")/setup"` or `join(__dirname, "setup")`.
fn names_in_own_folder(content: &[u8]) -> Vec<String> {
    let finds_own_folder = |text: &str| OWN_FOLDER.iter().any(|sign| text.contains(sign));
    let text = String::from_utf8_lossy(content);
    if !finds_own_folder(&text) {
        return Vec::new();
    }
    let mut names = Vec::new();
    for line in text.lines().map(str::trim_start).filter(|line| !line.starts_with('#') && !line.starts_with("//")) {
        for word in line.split_whitespace() {
            let folders = word.split('/');
            let may_be_own = |folder: &str| {
                folder.contains(['$', ')', '}']) || folder == "tools" || folder.ends_with('.') && folder != ".."
            };
            names.extend(folders.clone().zip(folders.skip(1)).filter(|(it, _)| may_be_own(it)).map(|(_, name)| name));
        }
        if line.contains("__file__") || line.contains("__dirname") || line.contains("import.meta") {
            names.extend(line.split(['"', '\'']).skip(1).step_by(2).filter(|quoted| !quoted.contains('/')));
        }
    }
    let ends_name = |c: char| "\"'`);&|<>,".contains(c);
    names.into_iter().filter_map(|name| name.split(ends_name).next()).map(str::to_owned).collect()
}

/// One look at the helper files, which any number of tools can share. A folder is read when it is first asked for.
#[derive(Debug)]
pub struct HelperSnapshot {
    folders: Arc<ScriptFolders>,
    seen: Mutex<Vec<(Arc<AgentsFolder>, Outcome)>>,
}

type Outcome = Result<Arc<Helpers>, Arc<io::Error>>;

impl HelperSnapshot {
    pub(super) fn new(folders: Arc<ScriptFolders>) -> Self {
        Self { folders, seen: Mutex::default() }
    }

    /// What trust in `script` covers. It is an error if some of it cannot be read, or the script has changed.
    pub fn content(&self, script: &Script) -> io::Result<ToolContent> {
        ToolContent::read(script, self.helpers(&script.folder)?)
    }

    /// Whether each folder that was asked for is still as it was seen.
    pub(crate) fn is_current(&self) -> bool {
        let seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        seen.iter().all(|(folder, then)| {
            then.as_ref().is_ok_and(|then| self.folders.helpers(folder).is_ok_and(|now| now.digest == then.digest))
        })
    }

    pub(super) fn helpers(&self, folder: &Arc<AgentsFolder>) -> io::Result<Arc<Helpers>> {
        let mut seen = self.seen.lock().unwrap_or_else(PoisonError::into_inner);
        let outcome = match seen.iter().find(|(known, _)| known == folder) {
            Some((_, outcome)) => outcome,
            None => &seen.push_mut((folder.clone(), self.folders.helpers(folder).map_err(Arc::new))).1,
        };
        outcome.clone().map_err(io::Error::other)
    }
}
