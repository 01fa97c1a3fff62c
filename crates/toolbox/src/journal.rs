//! Small private logs of what happened in a repository, one JSON record a line.
//!
//! A record is appended with a single write, so instances do not interleave, and a line that a crash cut short costs
//! only itself. Two generations are kept.

use std::fs::{self, File, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::PathBuf;
use std::sync::{Mutex, PoisonError};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use toolbang_tools::{Workspace, atomic};

const FORMAT_VERSION: u32 = 1;
const GENERATION_BYTES: u64 = 256 * 1024;

/// One call of a tool, without its arguments.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CallRecord {
    /// The tool's name.
    pub tool: String,
    /// Whether the call was refused or ended badly.
    pub failed: bool,
    /// Whether the call was logged when it started, so that this record only adds its failure.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub follows_start: bool,
}

impl CallRecord {
    pub(crate) fn started(tool: &str) -> Self {
        Self { tool: tool.to_owned(), failed: false, follows_start: false }
    }

    pub(crate) fn refused(tool: &str) -> Self {
        Self { failed: true, ..Self::started(tool) }
    }

    pub(crate) fn ended_badly(tool: &str) -> Self {
        Self { follows_start: true, ..Self::refused(tool) }
    }
}

#[derive(Serialize, Deserialize)]
struct Line<T> {
    version: u32,
    time: u64,
    record: T,
}

/// One named log.
#[derive(Debug)]
pub struct Journal {
    folder: PathBuf,
    current: PathBuf,
    /// Kept open between records, because a call waits for its record to be written.
    file: Mutex<Option<File>>,
}

impl Journal {
    /// The repository's log called `name`.
    pub fn new(workspace: &Workspace, name: &str) -> Self {
        let folder = workspace.state_dir();
        Self { current: folder.join(format!("{name}.jsonl")), folder, file: Mutex::default() }
    }

    /// The log of [`CallRecord`]s.
    pub fn calls(workspace: &Workspace) -> Self {
        Self::new(workspace, "calls")
    }

    /// Adds a record. A log that cannot be written never fails the work that it describes.
    pub fn append(&self, record: &impl Serialize) {
        if let Err(error) = self.try_append(record) {
            tracing::debug!("cannot write {}: {error}", self.current.display());
        }
    }

    /// Every record with its time in seconds since the epoch, oldest first.
    pub fn read<T: DeserializeOwned>(&self) -> Vec<(u64, T)> {
        let bytes: Vec<u8> = [&self.previous(), &self.current].into_iter().flat_map(fs::read).flatten().collect();
        bytes
            .split(|&byte| byte == b'\n')
            .filter_map(|line| serde_json::from_slice::<Line<T>>(line).ok())
            .filter(|line| line.version == FORMAT_VERSION)
            .map(|line| (line.time, line.record))
            .collect()
    }

    fn try_append(&self, record: &impl Serialize) -> io::Result<()> {
        let time = SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_secs();
        // The line break leads, so that a record never joins one that was cut short.
        let mut line = vec![b'\n'];
        serde_json::to_writer(&mut line, &Line { version: FORMAT_VERSION, time, record })?;
        let mut kept = self.file.lock().unwrap_or_else(PoisonError::into_inner);
        let mut file = match kept.take() {
            Some(file) if has_room(&file)? => file,
            _ => self.open_with_room()?,
        };
        file.write_all(&line)?;
        *kept = Some(file);
        Ok(())
    }

    /// Opens the current generation, and starts a new one if that is full.
    fn open_with_room(&self) -> io::Result<File> {
        let file = self.open().or_else(|_| atomic::create_private_dir(&self.folder).and_then(|()| self.open()))?;
        if has_room(&file)? {
            return Ok(file);
        }
        let _lock = atomic::lock(&self.current.with_extension("lock"))?;
        // Another instance may have started the new generation while we waited.
        if !has_room(&self.open()?)? {
            fs::rename(&self.current, self.previous())?;
        }
        self.open()
    }

    fn open(&self) -> io::Result<File> {
        OpenOptions::new().create(true).append(true).mode(0o600).open(&self.current)
    }

    fn previous(&self) -> PathBuf {
        self.current.with_extension("old.jsonl")
    }
}

/// A file that the user has deleted has no room either.
fn has_room(file: &File) -> io::Result<bool> {
    file.metadata().map(|metadata| metadata.len() <= GENERATION_BYTES && metadata.nlink() > 0)
}
