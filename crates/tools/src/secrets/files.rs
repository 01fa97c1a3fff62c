//! Keeps track of the `.env` files whose credentials are masked. While nothing changes, that takes one look at the
//! stamp of each folder and each file.

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use memchr::memmem;
use walkdir::{DirEntry, WalkDir};

use crate::dotenv::is_dotenv;
use crate::{Stamp, text};

/// Deep enough for `packages/db/prisma/.env`.
const SEARCH_DEPTH: usize = 4;
const MAX_SEARCHED_ENTRIES: usize = 50_000;
const SEARCH_INTERVAL: Duration = Duration::from_secs(5);
const FOREIGN_FOLDERS: [&str; 6] = ["build", "dist", "node_modules", "target", "vendor", "venv"];

/// The folders that are watched, and their `.env` files.
#[derive(Default)]
pub(super) struct DotenvFiles {
    folders: BTreeMap<PathBuf, Folder>,
    searched_at: BTreeMap<PathBuf, Instant>,
}

#[derive(Default)]
struct Folder {
    listed: Seen,
    /// Each with the text that it had.
    files: BTreeMap<PathBuf, (Seen, String)>,
}

/// The stamp that something had when it was last read, if that was sure to change with it.
#[derive(Default)]
struct Seen(Option<Stamp>);

impl Seen {
    /// Takes note of the stamp that it has `now`, and says whether it has to be read again.
    fn is_outdated(&mut self, now: Stamp) -> bool {
        let is_outdated = self.0 != Some(now);
        if is_outdated {
            self.0 = now.is_settled().then_some(now);
        }
        is_outdated
    }
}

impl DotenvFiles {
    /// Watches `folder` for as long as it exists. This reads nothing yet.
    pub(super) fn watch(&mut self, folder: &Path) {
        if !self.folders.contains_key(folder) {
            self.folders.insert(folder.to_owned(), Folder::default());
        }
    }

    /// Watches the folders below `root` that have such files, unless they were looked for a moment ago.
    pub(super) fn search_below(&mut self, root: &Path) {
        if self.searched_at.get(root).is_some_and(|time| time.elapsed() < SEARCH_INTERVAL) {
            return;
        }
        let is_foreign = |entry: &DirEntry| {
            let name = entry.file_name().to_string_lossy();
            entry.depth() > 0
                && entry.file_type().is_dir()
                && (name.starts_with('.') || FOREIGN_FOLDERS.contains(&&*name))
        };
        let entries = WalkDir::new(root).max_depth(SEARCH_DEPTH).into_iter().filter_entry(|entry| !is_foreign(entry));
        for file in entries.take(MAX_SEARCHED_ENTRIES).flatten().filter(|entry| is_dotenv(entry.file_name())) {
            self.watch(file.path().parent().unwrap_or(root));
        }
        self.searched_at.insert(root.to_owned(), Instant::now());
    }

    /// The text of each file that has changed since the last time. Of a huge one, it is the start.
    pub(super) fn read_changed(&mut self) -> Vec<String> {
        let mut texts = Vec::new();
        self.folders.retain(|path, folder| {
            let Some(stamp) = Stamp::of(path) else { return false };
            if folder.listed.is_outdated(stamp) {
                folder.list(path);
            }
            for (path, (seen, known)) in &mut folder.files {
                let Some(metadata) = fs::metadata(path).ok().filter(fs::Metadata::is_file) else { continue };
                if seen.is_outdated(Stamp::from(&metadata)) {
                    match text::read_start(path, text::MAX_FILE_BYTES).map(|bytes| text::decode(&bytes).into_owned()) {
                        Ok(text) if text == *known => {}
                        Ok(text) => known.clone_from(texts.push_mut(text)),
                        Err(_) => *seen = Seen::default(),
                    }
                }
            }
            true
        });
        texts
    }
}

impl Folder {
    fn list(&mut self, path: &Path) {
        let Ok(entries) = fs::read_dir(path) else { return self.listed = Seen::default() };
        let mut earlier = std::mem::take(&mut self.files);
        for path in entries.flatten().filter(|entry| is_dotenv(&entry.file_name())).map(|entry| entry.path()) {
            let known = earlier.remove(&path).unwrap_or_default();
            self.files.insert(path, known);
        }
    }
}

/// Whether a script or a command line seems to load or read a `.env` file, unlike one that has `process.env`.
pub(crate) fn mentions_dotenv(text: &[u8]) -> bool {
    const OBJECTS: [&[u8]; 4] = [b"process", b"import.meta", b"Deno", b"Bun"];
    let is_file = |start: usize| {
        !text[start..].starts_with(b".environ") && !OBJECTS.iter().any(|object| text[..start].ends_with(object))
    };
    memmem::find_iter(text, ".env").any(is_file) || memmem::find(text, b"dotenv").is_some()
}
