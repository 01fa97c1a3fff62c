//! A conversation's file: private, one JSON record a line, and only ever appended to.
//!
//! A record counts once its newline is written, so a kill or a full disk leaves the earlier records whole. The file is
//! locked while it is open, so that two instances never interleave.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io::{self, Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};
use toolbang_tools::atomic;

use crate::message::{Message, Usage};

const VERSION: u32 = 1;
const EXTENSION: &str = "jsonl";

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Record {
    Version(u32),
    /// The messages that stand in for all earlier ones, and what writing the summary cost.
    Compacted {
        messages: Vec<Message>,
        usage: Usage,
    },
    #[serde(untagged)]
    Message(Message),
}

impl Record {
    pub(super) fn messages_mut(&mut self) -> &mut [Message] {
        match self {
            Self::Version(_) => &mut [],
            Self::Compacted { messages, .. } => messages,
            Self::Message(message) => std::slice::from_mut(message),
        }
    }
}

/// Why a saved conversation cannot be continued.
#[derive(Debug, thiserror::Error)]
pub enum ResumeError {
    /// Nothing is saved for this repository.
    #[error("this repository has no saved conversation: start one without --resume")]
    NothingSaved,
    /// No conversation of this repository has the id.
    #[error("this repository has no conversation `{0}`: `--resume -- PROMPT` continues the latest")]
    Unknown(String),
    /// Another process has it open.
    #[error("conversation {0} is open in another toolbang: end that one first")]
    InUse(String),
    /// A line is damaged, or was written by a newer version.
    #[error("{}:{line} is damaged or from a newer toolbang: upgrade, or start without --resume", path.display())]
    Unreadable {
        /// The conversation's file.
        path: PathBuf,
        /// The first bad line, from 1.
        line: usize,
    },
    /// The file cannot be opened or read.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The conversation's file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
}

pub(super) struct ConversationFile {
    path: PathBuf,
    /// Opened by the first record, so that a conversation with nothing in it leaves no file.
    file: Option<File>,
    /// The length of the whole records in the file.
    length: u64,
    /// Records that could not be written yet. They are written with the next one, so the file never has a gap.
    unsaved: Vec<u8>,
}

impl ConversationFile {
    pub(super) fn new(folder: &Path, id: &str) -> Self {
        let mut saved = Self { path: path_of(folder, id), file: None, length: 0, unsaved: Vec::new() };
        saved.queue(&Record::Version(VERSION));
        saved
    }

    /// The id of the conversation that was written to last.
    pub(super) fn latest(folder: &Path) -> Option<String> {
        let paths = fs::read_dir(folder).ok()?.flatten().map(|entry| entry.path());
        let files = paths.filter(|path| path.extension().is_some_and(|extension| extension == EXTENSION));
        let latest = files.max_by_key(|path| path.metadata().and_then(|metadata| metadata.modified()).ok())?;
        Some(latest.file_stem()?.to_str()?.to_owned())
    }

    pub(super) fn open(folder: &Path, id: &str) -> Result<(Self, Vec<Record>), ResumeError> {
        if !id.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(ResumeError::Unknown(id.to_owned()));
        }
        let path = path_of(folder, id);
        let failed = |cause: io::Error| match cause.kind() {
            io::ErrorKind::NotFound => ResumeError::Unknown(id.to_owned()),
            _ => ResumeError::Io { path: path.clone(), cause },
        };
        let mut file = OpenOptions::new().read(true).append(true).open(&path).map_err(failed)?;
        if let Err(TryLockError::WouldBlock) = file.try_lock() {
            return Err(ResumeError::InUse(id.to_owned()));
        }
        let mut bytes = Vec::new();
        file.read_to_end(&mut bytes).map_err(failed)?;
        bytes.truncate(bytes.iter().rposition(|&byte| byte == b'\n').map_or(0, |last| last + 1));
        file.set_len(bytes.len() as u64).map_err(failed)?;

        // The version is the first record, and only the first.
        let records = bytes.split_inclusive(|&byte| byte == b'\n').enumerate().map(|(index, line)| {
            let record = serde_json::from_slice(line).ok();
            record
                .filter(|record| (index == 0) == matches!(record, Record::Version(VERSION)))
                .ok_or_else(|| ResumeError::Unreadable { path: path.clone(), line: index + 1 })
        });
        let records = records.collect::<Result<Vec<_>, _>>()?;
        let mut saved = Self { path, file: Some(file), length: bytes.len() as u64, unsaved: Vec::new() };
        if records.is_empty() {
            saved.queue(&Record::Version(VERSION));
        }
        Ok((saved, records))
    }

    pub(super) fn path(&self) -> &Path {
        &self.path
    }

    pub(super) fn append(&mut self, record: &Record) -> io::Result<()> {
        self.queue(record);
        let file = match &mut self.file {
            Some(file) => file,
            closed => closed.insert(create(&self.path)?),
        };
        if let Err(error) = file.write_all(&self.unsaved) {
            file.set_len(self.length)?;
            return Err(error);
        }
        self.length += self.unsaved.len() as u64;
        self.unsaved.clear();
        Ok(())
    }

    fn queue(&mut self, record: &Record) {
        serde_json::to_writer(&mut self.unsaved, record).expect("a record has only string keys");
        self.unsaved.push(b'\n');
    }
}

fn path_of(folder: &Path, id: &str) -> PathBuf {
    folder.join(id).with_extension(EXTENSION)
}

fn create(path: &Path) -> io::Result<File> {
    if let Some(folder) = path.parent() {
        atomic::create_private_dir(folder)?;
    }
    let file = OpenOptions::new().append(true).create_new(true).mode(0o600).open(path)?;
    // On a file system without locks, saving is still better than not.
    let _ = file.try_lock();
    Ok(file)
}
