//! One tools folder, remembered between looks.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::sync::Arc;
use std::{fs, io};

use super::entry::{Entry, Stamp};
use super::watch::Watch;
use super::{Layer, Skipped};
use crate::Problem;

/// Below this many files, looking at each is quicker than setting up a watch.
const WATCH_FROM: usize = 100;

#[derive(Debug)]
struct File {
    entry: Entry,
    /// The stamp that `entry` is sure to hold for.
    valid_for: Option<Stamp>,
    /// A watch on the folder does not see changes to a link's target.
    is_link: bool,
}

#[derive(Debug)]
pub(super) struct Folder {
    layer: Arc<Layer>,
    files: BTreeMap<OsString, File>,
    /// Why the folder cannot be listed, if it exists.
    failure: Option<Entry>,
    watch: Option<Watch>,
}

impl Folder {
    pub(super) fn new(layer: Arc<Layer>) -> Self {
        Self { layer, files: BTreeMap::new(), failure: None, watch: None }
    }

    pub(super) fn entries(&self) -> impl Iterator<Item = &Entry> {
        self.failure.iter().chain(self.files.values().map(|file| &file.entry))
    }

    /// Catches up with the disk, and returns whether anything changed.
    pub(super) fn refresh(&mut self) -> bool {
        let path = self.layer.tools_dir();
        if self.watch.as_mut().is_some_and(|watch| watch.is_quiet(&path)) {
            let links = self.files.iter_mut().filter(|(_, file)| file.is_link);
            return links.fold(false, |changed, (name, file)| {
                changed | file.refresh(&self.layer, name, Stamp::of(&path.join(name)))
            });
        }
        // Before the scan, so that no change falls between the two. Never on the first look, which a reply waits for.
        if self.files.len() >= WATCH_FROM && !self.watch.as_ref().is_some_and(Watch::is_attached) {
            self.watch = Watch::new(&path);
        }
        let mut before = std::mem::take(&mut self.files);
        let (changed, failure) = match self.scan(&mut before) {
            Ok(changed) => (changed, None),
            Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
                (false, None)
            }
            Err(error) => {
                let problem = Problem::error(format!("the folder cannot be read: {error}"), "make it readable");
                (true, Some(Entry::Skipped(Box::new(Skipped { path, problem }))))
            }
        };
        let changed = (changed && failure.is_none()) || !before.is_empty() || failure != self.failure;
        self.failure = failure;
        changed
    }

    /// Fills `files` from the disk, moving over from `before` those that are still there.
    fn scan(&mut self, before: &mut BTreeMap<OsString, File>) -> io::Result<bool> {
        let mut changed = false;
        let mut files = Vec::with_capacity(before.len());
        for item in fs::read_dir(self.layer.tools_dir())? {
            let item = item?;
            let name = item.file_name();
            if !self.layer.offers(&name.to_string_lossy()) {
                continue;
            }
            let is_link = item.file_type().is_ok_and(|kind| kind.is_symlink());
            let mut file = before.remove(&name).unwrap_or(File { entry: Entry::Ignored, valid_for: None, is_link });
            file.is_link = is_link;
            let stamp = file.valid_for.and_then(|_| {
                if is_link { Stamp::of(&item.path()) } else { item.metadata().ok().as_ref().map(Stamp::from) }
            });
            changed |= file.refresh(&self.layer, &name, stamp);
            files.push((name, file));
        }
        self.files = files.into_iter().collect();
        Ok(changed)
    }
}

impl File {
    fn refresh(&mut self, layer: &Arc<Layer>, name: &OsString, stamp: Option<Stamp>) -> bool {
        if stamp.is_some() && stamp == self.valid_for {
            return false;
        }
        let (entry, stamp) = Entry::read(layer, name);
        self.valid_for = stamp.filter(Stamp::is_settled);
        let changed = entry != self.entry;
        if changed {
            self.entry = entry;
        }
        changed
    }
}
