//! Starting a session's leader on systems other than Linux, through the standard library.
#![allow(unsafe_code)]

use std::ffi::OsStr;
use std::io;
use std::os::fd::{BorrowedFd, OwnedFd};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::process::CommandExt;

use rustix::process::Pid;
use tokio::io::unix::AsyncFd;

use super::{Command, Mark, Variable};

/// Starts `command` as the leader of a new session, with `stdio` as its descriptors 0, 1 and 2.
pub(super) fn spawn(command: &Command, inherited: &[Variable], stdio: [BorrowedFd<'_>; 3]) -> io::Result<Pid> {
    let (program, arguments) = command.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
    let mut builder = std::process::Command::new(program);
    builder.args(arguments).current_dir(&command.cwd).env_clear();
    for variable in command.environment(inherited) {
        builder.env(variable.name(), OsStr::from_bytes(&variable.assignment.as_bytes()[variable.name().len() + 1..]));
    }
    let [input, output, errors] = stdio.map(|stream| stream.try_clone_to_owned());
    builder.stdin(input?).stdout(output?).stderr(errors?);
    // SAFETY: `setsid` is async-signal-safe.
    unsafe { builder.pre_exec(|| Ok(rustix::process::setsid().map(drop)?)) };
    Ok(Pid::from_child(&builder.spawn()?))
}

/// There is only SIGCHLD.
pub(super) fn exit_notice(_: Pid) -> Option<AsyncFd<OwnedFd>> {
    None
}

/// Only the leader's own group is known.
pub(super) fn groups_of(_: Pid, _: Option<&Mark>) -> impl Iterator<Item = Pid> {
    std::iter::empty()
}

/// There is no telling, and the system reaps them soon.
pub(super) fn are_only_zombies(_: &[Pid]) -> bool {
    false
}
