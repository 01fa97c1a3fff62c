//! Questions that a client owes the person.
//!
//! Gemini CLI and opencode can skip a question that our hook asked for, because of an earlier "always". Both tell the hook
//! when they really show one. So the hook records the debt, clears it on that news, and the server refuses a call whose
//! debt is still there.

use std::path::PathBuf;
use std::time::SystemTime;
use std::{fs, io};

use serde::{Deserialize, Serialize};
use toolbang_tools::{Workspace, atomic, digest};

/// The clients that say when they show a question.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Asker {
    Gemini,
    Opencode,
}

/// The question that one client owes before it calls one tool.
#[derive(Debug)]
pub struct OwedQuestion {
    path: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    version: u32,
    since: SystemTime,
}

impl OwedQuestion {
    /// `tool` is the name that the client calls, which may be a runner's.
    pub fn new(workspace: &Workspace, asker: Asker, tool: &str) -> Self {
        Self { path: workspace.state_dir().join("questions").join(digest(format!("{asker:?} {tool}").as_bytes())) }
    }

    /// The hook has asked for the question.
    pub fn record(&self) -> io::Result<()> {
        atomic::write_private(&self.path, &serde_json::to_vec(&Record { version: 1, since: SystemTime::now() })?)
    }

    /// The client is showing it.
    pub fn clear(&self) {
        // Most questions were never owed. If one cannot be cleared, its call is refused, which is safe.
        let _ = fs::remove_file(&self.path);
    }

    /// Whether it was asked for after `start` and never shown. What an earlier session left behind does not count.
    pub fn was_skipped_since(&self, start: SystemTime) -> bool {
        let record = fs::read(&self.path).ok().and_then(|json| serde_json::from_slice::<Record>(&json).ok());
        record.is_some_and(|record| record.since >= start)
    }
}
