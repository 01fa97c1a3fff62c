//! Proof that a large folder has not changed, for the price of two system calls.
//!
//! Linux queues an inotify event before the write that causes it returns, so an empty queue is exact. A watcher thread
//! could not promise that. Elsewhere there is no watch, and every file is looked at.

#[cfg(target_os = "linux")]
pub(super) use inotify::Watch;
#[cfg(not(target_os = "linux"))]
pub(super) use none::Watch;

#[cfg(target_os = "linux")]
mod inotify {
    use std::os::fd::OwnedFd;
    use std::os::unix::fs::MetadataExt;
    use std::path::Path;
    use std::time::{Duration, Instant};

    use rustix::fs::inotify::{self, CreateFlags, WatchFlags};

    /// Network file systems and hard links change files without an event, so silence is believed only this long.
    const LONGEST_SILENCE: Duration = Duration::from_secs(5);

    #[derive(Debug)]
    pub(in crate::scripts) struct Watch {
        events: OwnedFd,
        /// The device, inode and birth of the folder, until the path is seen to lead to another.
        folder: Option<Identity>,
        doubted_at: Instant,
    }

    type Identity = (u64, u64, Option<std::time::SystemTime>);

    impl Watch {
        pub(in crate::scripts) fn new(path: &Path) -> Option<Self> {
            let folder = identity(path);
            let events = inotify::init(CreateFlags::CLOEXEC | CreateFlags::NONBLOCK).ok()?;
            let changes =
                WatchFlags::ATTRIB | WatchFlags::CREATE | WatchFlags::DELETE | WatchFlags::MODIFY | WatchFlags::MOVE;
            inotify::add_watch(&events, path, changes | WatchFlags::DELETE_SELF).ok()?;
            Some(Self { events, folder, doubted_at: Instant::now() })
        }

        /// Whether nothing has happened since this last said otherwise.
        pub(in crate::scripts) fn is_quiet(&mut self, path: &Path) -> bool {
            self.folder = self.folder.filter(|&folder| identity(path) == Some(folder));
            let mut is_quiet = self.is_attached() && self.doubted_at.elapsed() < LONGEST_SILENCE;
            while rustix::io::read(&self.events, &mut [0; 4096]).is_ok() {
                is_quiet = false;
            }
            if !is_quiet {
                self.doubted_at = Instant::now();
            }
            is_quiet
        }

        pub(in crate::scripts) fn is_attached(&self) -> bool {
            self.folder.is_some()
        }
    }

    fn identity(path: &Path) -> Option<Identity> {
        path.metadata().ok().map(|metadata| (metadata.dev(), metadata.ino(), metadata.created().ok()))
    }
}

#[cfg(not(target_os = "linux"))]
mod none {
    use std::path::Path;

    #[derive(Debug)]
    pub(in crate::scripts) enum Watch {}

    impl Watch {
        pub(in crate::scripts) fn new(_: &Path) -> Option<Self> {
            None
        }

        pub(in crate::scripts) fn is_quiet(&mut self, _: &Path) -> bool {
            match *self {}
        }

        pub(in crate::scripts) fn is_attached(&self) -> bool {
            match *self {}
        }
    }
}
