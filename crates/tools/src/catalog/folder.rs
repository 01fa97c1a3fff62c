//! One tools folder, remembered between looks.

use std::ffi::OsString;
use std::fs::{self, Metadata};
use std::io;
use std::path::Path;
use std::sync::Arc;

use super::entry::{Entry, Stamp};
use super::watch::Watch;
use super::{Layer, Skipped};
use crate::Problem;

/// Below this many files, looking at each is quicker than setting up a watch.
const WATCH_FROM: usize = 100;

#[derive(Debug)]
struct File {
    name: OsString,
    entry: Entry,
    /// The stamp that `entry` is sure to hold for.
    valid_for: Option<Stamp>,
    /// A watch on the folder does not see changes to a link's target.
    is_link: bool,
}

#[derive(Debug)]
pub(super) struct Folder {
    layer: Arc<Layer>,
    /// Sorted by name.
    files: Vec<File>,
    /// Why the folder cannot be listed, if it exists.
    failure: Option<Entry>,
    watch: Option<Watch>,
}

impl Folder {
    pub(super) fn new(layer: Arc<Layer>) -> Self {
        Self { layer, files: Vec::new(), failure: None, watch: None }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.failure.iter().chain(self.files.iter().map(|file| &file.entry))
    }

    /// Catches up with the disk, and returns whether anything changed.
    pub(super) fn refresh(&mut self, may_watch: bool) -> bool {
        let path = self.layer.tools_dir();
        if self.watch.as_mut().is_some_and(|watch| watch.is_quiet(&path)) {
            let links = self.files.iter_mut().filter(|file| file.is_link);
            return links.fold(false, |changed, link| {
                changed | link.refresh(&self.layer, &path, fs::metadata(path.join(&link.name)))
            });
        }
        let mut listing = self.list(&path);
        let is_large = listing.as_ref().is_ok_and(|items| items.len() >= WATCH_FROM);
        if may_watch && is_large && !self.watch.as_ref().is_some_and(Watch::is_attached) {
            self.watch = Watch::new(&path);
            // Again, so that no change falls between the listing and the watch.
            listing = self.list(&path);
        }
        let failure = listing.as_ref().err().and_then(|error| unreadable(&path, error));
        let changed = self.update(&path, listing.unwrap_or_default()) || failure != self.failure;
        self.failure = failure;
        changed
    }

    fn list(&self, path: &Path) -> io::Result<Vec<(OsString, fs::DirEntry)>> {
        let items = fs::read_dir(path)?.map(|item| item.map(|item| (item.file_name(), item)));
        items
            .filter(|item| item.as_ref().map_or(true, |(name, _)| self.layer.offers(&name.to_string_lossy())))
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
                Some(file) => File { is_link, ..file },
                None => File { name, entry: Entry::Ignored, valid_for: None, is_link },
            };
            changed |=
                file.refresh(&self.layer, path, if is_link { fs::metadata(item.path()) } else { item.metadata() });
            self.files.push(file);
        }
        changed || known.next().is_some()
    }
}

impl File {
    fn refresh(&mut self, layer: &Arc<Layer>, folder: &Path, metadata: io::Result<Metadata>) -> bool {
        let stamp = metadata.as_ref().ok().map(Stamp::from);
        if stamp.is_some() && stamp == self.valid_for {
            return false;
        }
        self.valid_for = stamp.filter(Stamp::is_settled);
        let entry = Entry::read(layer, metadata, folder.join(&self.name));
        let changed = entry != self.entry;
        if changed {
            self.entry = entry;
        }
        changed
    }
}

fn unreadable(path: &Path, error: &io::Error) -> Option<Entry> {
    let exists = !matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory);
    exists.then(|| {
        let problem = Problem::error(format!("the folder cannot be read: {error}"), "make it readable");
        Entry::Skipped(Box::new(Skipped { path: path.to_owned(), problem }))
    })
}
