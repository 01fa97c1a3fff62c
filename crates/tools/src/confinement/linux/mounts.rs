//! The mounts inside the repository. Bubblewrap has made it writable as a whole, and these only take rights away.
#![allow(unsafe_code)]

use std::io;
use std::path::Path;

use rustix::fs::{StatVfsMountFlags, statvfs};
use rustix::io::Errno;
use rustix::mount::{MountFlags, mount_bind_recursive, mount_remount};
use rustix::thread::{UnshareFlags, unshare_unsafe};

use crate::confinement::plan::Plan;

pub(super) fn make(plan: &Plan) -> io::Result<()> {
    // For an ordinary user, bubblewrap's mounts belong to an outer user namespace, so we need a copy of them.
    // SAFETY: only unsharing the table of descriptors is unsafe, and this flag leaves that alone.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
    let failed = |path: &Path, error| io::Error::other(format!("cannot mount {}: {error}", path.display()));
    if !plan.opens(&plan.top) {
        for path in &plan.writable {
            unless_gone(mount_bind_recursive(path, path)).map_err(|error| failed(path, error))?;
        }
        make_read_only(&plan.top).map_err(|error| failed(&plan.top, error))?;
    }
    for path in &plan.protected {
        let mounted = mount_bind_recursive(path, path).and_then(|()| make_read_only(path));
        unless_gone(mounted).map_err(|error| failed(path, error))?;
    }
    Ok(())
}

/// The kernel refuses a remount that would drop one of the mount's other restrictions.
fn make_read_only(mount: &Path) -> Result<(), Errno> {
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID | MountFlags::NODEV;
    flags.set(MountFlags::NOEXEC, statvfs(mount)?.f_flag.contains(StatVfsMountFlags::NOEXEC));
    mount_remount(mount, flags, "")
}

/// Another call may have removed a path since the repository was looked through.
fn unless_gone(outcome: Result<(), Errno>) -> Result<(), Errno> {
    outcome.or_else(|error| if error == Errno::NOENT { Ok(()) } else { Err(error) })
}
