//! Private copies of what the user has trusted, so that a later change can be shown as a diff.
//!
//! No decision depends on them. Without a copy, a file is shown whole.

use std::collections::{BTreeMap, BTreeSet};
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use toolbang_tools::{Helper, Workspace, atomic, text};

use super::content::ToolContent;

const FORMAT_VERSION: u32 = 1;

/// The hash of each file's content, by the file's name in its folder.
pub type Listing = BTreeMap<String, String>;

/// One repository's copies. Every key is a hash, so what several tools share is kept once.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct TrustedCopies {
    version: u32,
    tools: BTreeMap<String, TrustedTool>,
    helpers: BTreeMap<String, Listing>,
    texts: BTreeMap<String, String>,
}

#[derive(Debug, Serialize, Deserialize)]
struct TrustedTool {
    scripts: Listing,
    /// A key of [`TrustedCopies::helpers`].
    helpers: String,
}

impl TrustedCopies {
    /// Reads the copies. A file that is damaged, or is from a later release, has none.
    pub fn load(workspace: &Workspace) -> Self {
        let copies = fs::read(Self::path(workspace)).ok().and_then(|json| serde_json::from_slice::<Self>(&json).ok());
        copies.filter(|copies| copies.version == FORMAT_VERSION).unwrap_or_default()
    }

    /// The scripts and the helper files of the tool that was trusted with this `digest`.
    pub fn listings(&self, digest: &str) -> Option<(&Listing, &Listing)> {
        let tool = self.tools.get(digest)?;
        Some((&tool.scripts, self.helpers.get(&tool.helpers)?))
    }

    /// The file whose content had this `digest`, unless it was large or no text.
    pub fn text(&self, digest: &str) -> Option<&str> {
        self.texts.get(digest).map(String::as_str)
    }

    /// Adds copies of the `trusted` tools, and drops all whose hash is not among the `recorded` ones.
    pub(super) fn update(workspace: &Workspace, trusted: &[&ToolContent], recorded: &BTreeSet<&str>) -> io::Result<()> {
        let mut copies = Self { version: FORMAT_VERSION, ..Self::load(workspace) };
        for content in trusted {
            copies.add(content);
        }
        copies.prune(recorded);
        atomic::write_private(&Self::path(workspace), &serde_json::to_vec(&copies)?)
    }

    fn add(&mut self, content: &ToolContent) {
        let helpers = content.helpers.digest.clone();
        if !self.helpers.contains_key(&helpers) {
            let listing = self.copy(content, &content.helpers.files);
            self.helpers.insert(helpers.clone(), listing);
        }
        let scripts = self.copy(content, &content.scripts);
        self.tools.insert(content.digest(), TrustedTool { scripts, helpers });
    }

    fn copy(&mut self, content: &ToolContent, files: &[Helper]) -> Listing {
        for file in files {
            let bytes = file.content().ok().filter(|bytes| bytes.len() as u64 <= text::MAX_FILE_BYTES);
            let text = bytes.and_then(|bytes| String::from_utf8(bytes).ok());
            self.texts.extend(text.map(|text| (file.digest.clone(), text)));
        }
        files.iter().map(|file| (content.helpers.name_of(file), file.digest.clone())).collect()
    }

    fn prune(&mut self, recorded: &BTreeSet<&str>) {
        self.tools.retain(|digest, _| recorded.contains(digest.as_str()));
        let used: BTreeSet<&String> = self.tools.values().map(|tool| &tool.helpers).collect();
        self.helpers.retain(|digest, _| used.contains(digest));
        let listings = self.tools.values().map(|tool| &tool.scripts).chain(self.helpers.values());
        let used: BTreeSet<&String> = listings.flat_map(Listing::values).collect();
        self.texts.retain(|digest, _| used.contains(digest));
    }

    fn path(workspace: &Workspace) -> PathBuf {
        workspace.state_dir().join("trusted-copies.json")
    }
}
