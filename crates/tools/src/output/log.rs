//! The file that keeps a stream which was too long to show: private, capped and pruned.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::Kept;
use crate::atomic;

const MAX_LOG_BYTES: usize = 32 << 20;
const MAX_FOLDER_BYTES: u64 = 256 << 20;
const MAX_LOGS: usize = 100;
const MAX_AGE: Duration = Duration::from_hours(24 * 7);

pub(super) struct Log {
    file: File,
    path: PathBuf,
    room: usize,
    is_whole: bool,
}

impl Log {
    pub(super) fn create(folder: &Path, label: &str) -> io::Result<Self> {
        atomic::create_private_dir(folder)?;
        prune(folder)?;
        let label: String =
            label.chars().filter(|&c| c.is_ascii_alphanumeric() || c == '-' || c == '_').take(80).collect();
        let (file, path) =
            tempfile::Builder::new().prefix(&format!("{label}-")).suffix(".log").tempfile_in(folder)?.keep()?;
        Ok(Self { file, path, room: MAX_LOG_BYTES, is_whole: true })
    }

    pub(super) fn write(&mut self, bytes: &[u8]) {
        let fitting = &bytes[..bytes.len().min(self.room)];
        self.room -= fitting.len();
        if self.file.write_all(fitting).is_err() || fitting.len() < bytes.len() {
            self.room = 0;
            self.is_whole = false;
        }
    }

    /// Where a stream of this many `lines` can be read again.
    pub(super) fn into_kept(self, lines: usize) -> Kept {
        Kept::Log { path: self.path, lines, is_whole: self.is_whole }
    }

    /// Tells a model where to read on.
    pub(super) fn directions(&self) -> String {
        format!("{}: {}", if self.is_whole { "Full log" } else { "Start of the log" }, self.path.display())
    }
}

/// Makes room for one more log, keeping the newest.
fn prune(folder: &Path) -> io::Result<()> {
    let mut logs: Vec<(SystemTime, u64, PathBuf)> = fs::read_dir(folder)?
        .filter_map(|entry| {
            let entry = entry.ok()?;
            let metadata = entry.metadata().ok()?;
            Some((metadata.modified().ok()?, metadata.len(), entry.path()))
        })
        .collect();
    logs.sort_unstable_by(|a, b| b.cmp(a));
    let mut kept_bytes = MAX_LOG_BYTES as u64;
    for (newer, (modified, bytes, path)) in logs.into_iter().enumerate() {
        kept_bytes += bytes;
        if newer + 1 >= MAX_LOGS || kept_bytes > MAX_FOLDER_BYTES || modified.elapsed().is_ok_and(|age| age > MAX_AGE) {
            // Another instance may be pruning too.
            let _ = fs::remove_file(path);
        }
    }
    Ok(())
}
