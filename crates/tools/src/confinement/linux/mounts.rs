//! The sandbox's mounts, where bubblewrap has left everything writable for us. Each step only takes rights away.
#![allow(unsafe_code)]

use std::io;
use std::path::Path;

use rustix::fs::CWD;
use rustix::mount::{MoveMountFlags, OpenTreeFlags, mount_bind_recursive, move_mount, open_tree};
use rustix::path::Arg;
use rustix::thread::{UnshareFlags, unshare_unsafe};

use crate::confinement::plan::Plan;

/// Bubblewrap has made a fresh one.
const SHARED_MEMORY: &str = "/dev/shm";

pub(super) fn make(plan: &Plan) -> io::Result<()> {
    // For an ordinary user, bubblewrap's mounts belong to an outer user namespace, so we need a copy of them.
    // SAFETY: only unsharing the table of descriptors is unsafe, and this flag leaves that alone.
    unsafe { unshare_unsafe(UnshareFlags::NEWNS) }?;
    // A copy keeps its rights while all else is made read-only, and then goes over its original.
    let copy = OpenTreeFlags::OPEN_TREE_CLONE | OpenTreeFlags::AT_RECURSIVE | OpenTreeFlags::OPEN_TREE_CLOEXEC;
    let open = [Path::new(SHARED_MEMORY), &plan.top].into_iter().chain(plan.elsewhere.iter().map(AsRef::as_ref));
    let copies: Vec<_> = open.map(|path| (path, open_tree(CWD, path, copy))).collect();
    make_read_only(Path::new("/"), Depth::All)?;
    for (path, copy) in copies {
        let put_back = |copy| move_mount(copy, "", CWD, path, MoveMountFlags::MOVE_MOUNT_F_EMPTY_PATH);
        at(path, || Ok(copy.and_then(put_back)?))?;
    }
    if !plan.opens(&plan.top) {
        for path in &plan.writable {
            at(path, || Ok(mount_bind_recursive(path, path)?))?;
        }
        make_read_only(&plan.top, Depth::One)?;
    }
    for path in &plan.protected {
        at(path, || {
            mount_bind_recursive(path, path)?;
            make_read_only(path, Depth::All)
        })?;
    }
    Ok(())
}

/// Whether the mounts inside a mount are meant too.
#[derive(Clone, Copy)]
enum Depth {
    One,
    All,
}

fn make_read_only(mount: &Path, depth: Depth) -> io::Result<()> {
    let change = libc::mount_attr { attr_set: libc::MOUNT_ATTR_RDONLY, attr_clr: 0, propagation: 0, userns_fd: 0 };
    let flags = match depth {
        Depth::One => 0,
        Depth::All => libc::AT_RECURSIVE,
    };
    let mount = mount.as_cow_c_str()?;
    // SAFETY: the call only reads the path, which ends in a NUL, and `change`, whose size it is given.
    let outcome = unsafe {
        libc::syscall(
            libc::SYS_mount_setattr,
            libc::AT_FDCWD,
            mount.as_ptr(),
            flags,
            &raw const change,
            size_of_val(&change),
        )
    };
    if outcome == 0 { Ok(()) } else { Err(io::Error::last_os_error()) }
}

/// Makes the `mount` at `path`, unless another call has removed that since the repository was looked through.
fn at(path: &Path, mount: impl FnOnce() -> io::Result<()>) -> io::Result<()> {
    mount().or_else(|error| match error.kind() {
        io::ErrorKind::NotFound => Ok(()),
        _ => Err(io::Error::other(format!("cannot mount {}: {error}", path.display()))),
    })
}
