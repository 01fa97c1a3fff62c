//! Vectors on disk, one small file each, named by the checksum of what they were computed from.
//!
//! Files are renamed into place and never change, so any number of processes share the folder without a lock, and an
//! interrupted run keeps what it finished. A missing or damaged file only costs computing that vector again.

use std::fs;
use std::io::{self, Write as _};
use std::path::{Path, PathBuf};

use crate::model::{WEIGHTS, checksum};
use crate::vector::Vector;

/// Opens every file and goes into every name. Change it when the same passages would give another vector.
const FORMAT: &str = "toolbang vector 1\n";

/// Names the vector of some passages under this model and format.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Key(String);

impl Key {
    pub(crate) fn of(passages: &[String]) -> Self {
        Self(checksum(format!("{FORMAT}{}\n{}", WEIGHTS.sha256, passages.join("\n")).as_bytes()))
    }
}

pub(crate) struct Cache {
    folder: PathBuf,
}

impl Cache {
    pub(crate) fn under(folder: &Path) -> Self {
        Self { folder: folder.join("vectors") }
    }

    pub(crate) fn read(&self, key: &Key) -> Option<Vector> {
        Vector::from_bytes(fs::read(self.folder.join(&key.0)).ok()?.strip_prefix(FORMAT.as_bytes())?)
    }

    pub(crate) fn write(&self, key: &Key, vector: &Vector) -> io::Result<()> {
        fs::create_dir_all(&self.folder)?;
        let mut draft = tempfile::NamedTempFile::new_in(&self.folder)?;
        draft.write_all(&[FORMAT.as_bytes(), &vector.to_bytes()].concat())?;
        draft.persist(self.folder.join(&key.0))?;
        Ok(())
    }

    /// Removes the oldest files that are not in use, until at most `capacity` are left.
    pub(crate) fn prune(&self, capacity: usize, is_in_use: impl Fn(&Key) -> bool) -> io::Result<()> {
        let files: Vec<_> = fs::read_dir(&self.folder)?.flatten().collect();
        let excess = files.len().saturating_sub(capacity);
        if excess == 0 {
            return Ok(());
        }
        let mut unused: Vec<_> = files
            .iter()
            .filter(|file| !is_in_use(&Key(file.file_name().to_string_lossy().into_owned())))
            .filter_map(|file| Some((file.metadata().ok()?.modified().ok()?, file.path())))
            .collect();
        unused.sort_unstable();
        unused.into_iter().take(excess).try_for_each(|(_, path)| match fs::remove_file(path) {
            // Another process is pruning too.
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(()),
            removed => removed,
        })
    }
}
