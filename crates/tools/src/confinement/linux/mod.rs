//! Linux's sandbox. Bubblewrap gives it read-only mounts, processes and a network of its own. Landlock and seccomp
//! close what mounts leave open: sockets, named pipes and devices.

mod first_process;
mod landlock;
mod mounts;
mod seccomp;

use std::path::PathBuf;
use std::{fs, io};

use rustix::io::Errno;
use rustix::net::{AddressFamily, SocketType, socket};
use rustix::thread::{CapabilitySet, CapabilitySets, capabilities, set_capabilities, set_no_new_privs};

pub(super) use self::first_process::supervise;
use super::plan::Plan;

/// What root needs to work on other users' files, or as another user. None of these gets past a mount.
const ROOT_KEEPS: CapabilitySet = CapabilitySet::CHOWN
    .union(CapabilitySet::DAC_OVERRIDE)
    .union(CapabilitySet::FOWNER)
    .union(CapabilitySet::KILL)
    .union(CapabilitySet::SETGID)
    .union(CapabilitySet::SETUID)
    .union(CapabilitySet::NET_BIND_SERVICE);

/// Whether this process may make mounts without a user namespace.
pub(super) fn can_mount() -> bool {
    capabilities(None).is_ok_and(|sets| sets.effective.contains(CapabilitySet::SYS_ADMIN))
}

/// What identifies the network that this process is on. It has none where a client's sandbox refuses it sockets, and
/// there bubblewrap could not set one up either.
pub(super) fn network() -> Option<PathBuf> {
    let is_refused = socket(AddressFamily::INET, SocketType::STREAM, None).is_err_and(|error| error == Errno::PERM);
    (!is_refused).then(|| fs::read_link("/proc/self/ns/net").unwrap_or_default())
}

pub(super) fn reaches_other_hosts(plan: &Plan) -> bool {
    network().is_some_and(|network| plan.host_network.as_ref().is_none_or(|hosts| network == *hosts))
}

/// Does what bubblewrap has left to do.
pub(super) fn complete(plan: &Plan, makes_mounts: bool) -> io::Result<()> {
    if std::process::id() != 1 {
        return Err(io::Error::other("it has no processes of its own"));
    }
    if makes_mounts {
        mounts::make(plan)?;
    }
    restrict(plan)
}

/// Restricts this process and its children as far as that is possible without mounts.
pub(super) fn restrict(plan: &Plan) -> io::Result<()> {
    // This also keeps root from getting its capabilities back when it starts a program.
    set_no_new_privs(true)?;
    let kept = capabilities(None)?.effective & ROOT_KEEPS;
    set_capabilities(None, CapabilitySets { effective: kept, permitted: kept, inheritable: CapabilitySet::empty() })?;
    let tells_sockets_apart = landlock::restrict(plan).map_err(io::Error::other)?;
    seccomp::restrict(!tells_sockets_apart).map_err(io::Error::other)
}
