//! Tells whether a file has changed, without reading it.

use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// The coarsest clock that file systems use.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// Twice the longest time for which a kernel gives every change the same time.
const KERNEL_TICK: Duration = Duration::from_millis(20);

/// The parts of a file's metadata that change whenever the file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    identity: (u64, u64),
    size: u64,
    mode: u32,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    /// The stamp of the file that `path` leads to, if there is one.
    pub fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    /// Whether the last change is old enough that the next one is sure to give another stamp.
    pub(crate) fn is_settled(&self) -> bool {
        self.is_older_than(CLOCK_TICK)
    }

    /// The same, with less of a wait where the file system keeps fractions of a second.
    pub(crate) fn is_past_its_tick(&self) -> bool {
        self.is_older_than(if self.changed.1 == 0 { CLOCK_TICK } else { KERNEL_TICK })
    }

    fn is_older_than(&self, tick: Duration) -> bool {
        let seconds = Duration::from_secs(self.changed.0.unsigned_abs().min(u32::MAX.into()));
        let changed = UNIX_EPOCH + seconds + Duration::from_nanos(self.changed.1.unsigned_abs());
        SystemTime::now().duration_since(changed).is_ok_and(|age| age > tick)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            mode: metadata.mode(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}
