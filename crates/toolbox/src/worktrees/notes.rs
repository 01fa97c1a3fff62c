//! What a client's hook leaves for the server: small private files, found by a key that both know.
//!
//! The server takes the note of each call that arrives. Those of calls that the person turned down stay behind, so the
//! oldest are deleted whenever there are too many.

use std::collections::HashSet;
use std::path::PathBuf;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use toolbang_tools::{Workspace, atomic, digest};

const MAX_NOTES: usize = 256;

/// Where the hook judged a call, and what it said.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Note {
    /// The top of the worktree.
    pub worktree: PathBuf,
    /// Whether the agent is there now. If it is outside the repository, this is only where it was last seen.
    pub is_certain: bool,
    /// Whether the hook let the call through without a question.
    pub is_approved: bool,
}

impl Note {
    /// What is known when a client names the `worktree` itself, and no hook has spoken.
    pub(super) fn at(worktree: PathBuf) -> Self {
        Self { worktree, is_certain: true, is_approved: false }
    }
}

/// The notes for one repository.
#[derive(Debug)]
pub struct Notes {
    folder: PathBuf,
}

impl Notes {
    /// Reads nothing yet.
    pub fn new(workspace: &Workspace) -> Self {
        Self { folder: workspace.state_dir().join("notes") }
    }

    /// Leaves `note` under each of the `keys`, in place of any earlier one.
    pub fn leave(&self, keys: &[&str], note: &Note) -> io::Result<()> {
        atomic::create_private_dir(&self.folder)?;
        self.make_room()?;
        let json = serde_json::to_vec(note)?;
        // A call is sent only after its hook has ended, so a plain write is enough and spares a wait for the disk.
        keys.iter().try_for_each(|key| fs::write(self.path(key), &json))
    }

    /// The note under `key`.
    pub fn read(&self, key: &str) -> Option<Note> {
        serde_json::from_slice(&fs::read(self.path(key)).ok()?).ok()
    }

    /// The files of all notes that are there now.
    pub(super) fn paths(&self) -> HashSet<PathBuf> {
        fs::read_dir(&self.folder).into_iter().flatten().flatten().map(|note| note.path()).collect()
    }

    /// Reads a note and deletes it.
    pub(super) fn take(&self, key: &str) -> Option<Note> {
        self.read(key).inspect(|_| drop(fs::remove_file(self.path(key))))
    }

    /// A key is the client's text, so it is never used as a file's name.
    pub(super) fn path(&self, key: &str) -> PathBuf {
        self.folder.join(digest(key.as_bytes()))
    }

    fn make_room(&self) -> io::Result<()> {
        let mut notes: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        if notes.len() >= MAX_NOTES {
            notes.sort_by_cached_key(|note| note.metadata().and_then(|metadata| metadata.modified()).ok());
            for note in &notes[..notes.len() - MAX_NOTES / 2] {
                // Another hook may be deleting the same ones.
                let _ = fs::remove_file(note.path());
            }
        }
        Ok(())
    }
}
