//! One tools folder, remembered between looks.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::file::ToolFile;
use super::helpers::Helpers;
use super::watch::Watch;
use crate::{AgentsFolder, Script, Stamp, text};

/// Below this many files, looking at each is quicker than setting up a watch.
const WATCH_FROM: usize = 100;

#[derive(Debug)]
struct KnownFile {
    name: OsString,
    content: ToolFile,
    /// The stamp that `content` is sure to hold for.
    valid_for: Option<Stamp>,
    is_link: bool,
}

#[derive(Debug)]
pub(super) struct ToolsFolder {
    agents: Arc<AgentsFolder>,
    reserved: &'static [&'static str],
    /// Sorted by name.
    files: Vec<KnownFile>,
    /// Why the folder cannot be listed, if it exists.
    failure: Option<ToolFile>,
    watch: Option<Watch>,
    helpers: Arc<Helpers>,
}

impl ToolsFolder {
    pub(super) fn new(agents: Arc<AgentsFolder>, reserved: &'static [&'static str]) -> Self {
        Self { agents, reserved, files: Vec::new(), failure: None, watch: None, helpers: Arc::default() }
    }

    pub(super) fn files(&self) -> impl Iterator<Item = &ToolFile> {
        self.failure.iter().chain(self.files.iter().map(|file| &file.content))
    }

    /// The script called `name`, if we have read it and its file still has this `stamp`.
    pub(super) fn unchanged(&self, folder: &AgentsFolder, name: &str, stamp: Stamp) -> Option<Arc<Script>> {
        let index = self.files.binary_search_by(|file| file.name.as_os_str().cmp(name.as_ref())).ok()?;
        match &self.files[index] {
            KnownFile { content: ToolFile::Script(script), valid_for, .. }
                if *valid_for == Some(stamp) && self.is_of(folder) =>
            {
                Some(script.clone())
            }
            _ => None,
        }
    }

    pub(super) fn is_of(&self, folder: &AgentsFolder) -> bool {
        *self.agents == *folder
    }

    pub(super) fn is_listed(&self) -> bool {
        self.failure.is_none()
    }

    /// The helper files as they are now. Which files are tools is known from the last refresh.
    pub(super) fn helpers(&mut self) -> io::Result<Arc<Helpers>> {
        let tools_dir = self.agents.tools_dir();
        self.helpers = if let Some(checkout) = self.agents.path.parent().filter(|_| self.agents.is_tap()) {
            Helpers::read(checkout, vec![checkout.to_owned()], &self.helpers)?
        } else {
            let others = self.files.iter().filter(|file| !matches!(file.content, ToolFile::Script(_)));
            Helpers::read(&tools_dir, others.map(|file| tools_dir.join(&file.name)).collect(), &self.helpers)?
        };
        Ok(self.helpers.clone())
    }

    /// Catches up with the disk, and returns whether anything changed.
    pub(super) fn refresh(&mut self, may_watch: bool) -> bool {
        let path = self.agents.tools_dir();
        if self.failure.is_none() && self.watch.as_mut().is_some_and(|watch| watch.is_quiet(&path)) {
            let unwatched = self.files.iter_mut().filter(|file| file.can_change_unnoticed());
            return unwatched.fold(false, |changed, file| {
                changed | file.refresh(&self.agents, self.reserved, &path, fs::metadata(path.join(&file.name)))
            });
        }
        let mut listing = self.list(&path);
        let is_large = listing.as_ref().is_ok_and(|items| items.len() >= WATCH_FROM);
        if may_watch && is_large && !self.watch.as_ref().is_some_and(Watch::is_attached) {
            self.watch = Watch::new(&path);
            // List again, so that no change falls between the listing and the start of the watch.
            listing = self.list(&path);
        }
        let error = listing.as_ref().err().filter(|error| !text::is_missing(error));
        let failure = error.map(|error| ToolFile::unreadable(&path, error));
        let changed = self.update(&path, listing.unwrap_or_default()) || failure != self.failure;
        self.failure = failure;
        changed
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, fs::DirEntry)>> {
        let items = fs::read_dir(path)?.map(|item| item.map(|item| (item.file_name(), item)));
        items
            .filter(|item| item.as_ref().map_or(true, |(name, _)| self.agents.takes(&name.to_string_lossy())))
            .collect()
    }

    /// Makes `files` match `listing`, keeping what is known of those that are unchanged.
    fn update(&mut self, path: &Path, mut listing: Vec<(OsString, fs::DirEntry)>) -> bool {
        listing.sort_unstable_by(|a, b| a.0.cmp(&b.0));
        let mut known = std::mem::replace(&mut self.files, Vec::with_capacity(listing.len())).into_iter().peekable();
        let mut changed = false;
        for (name, item) in listing {
            while known.next_if(|removed| removed.name < name).is_some() {
                changed = true;
            }
            let is_link = item.file_type().is_ok_and(|kind| kind.is_symlink());
            let mut file = match known.next_if(|file| file.name == name) {
                Some(file) => KnownFile { is_link, ..file },
                None => KnownFile { name, content: ToolFile::Ignored, valid_for: None, is_link },
            };
            let metadata = if is_link { fs::metadata(item.path()) } else { item.metadata() };
            changed |= file.refresh(&self.agents, self.reserved, path, metadata);
            self.files.push(file);
        }
        changed || known.next().is_some()
    }
}

impl KnownFile {
    /// A watch on the folder sees neither a change to a link's target nor the end of a read error.
    fn can_change_unnoticed(&self) -> bool {
        self.is_link || self.is_unreadable()
    }

    fn is_unreadable(&self) -> bool {
        matches!(self.content, ToolFile::Unreadable(_))
    }

    fn refresh(
        &mut self,
        agents: &Arc<AgentsFolder>,
        reserved: &[&str],
        folder: &Path,
        metadata: io::Result<Metadata>,
    ) -> bool {
        let stamp = metadata.as_ref().ok().map(Stamp::from);
        if stamp.is_some() && stamp == self.valid_for && !self.is_unreadable() {
            return false;
        }
        self.valid_for = stamp.filter(Stamp::is_settled);
        let content = ToolFile::read(agents, reserved, folder.join(&self.name), metadata);
        let changed = content != self.content;
        if changed {
            self.content = content;
        }
        changed
    }
}
