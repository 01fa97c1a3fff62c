//! Systems other than Linux, where the whole sandbox is made from outside.

use std::io;
use std::net::UdpSocket;
use std::path::PathBuf;
use std::process::Command;

use super::plan::Plan;

/// An address that is reserved for documentation.
const NOWHERE: &str = "192.0.2.1:9";

pub(super) fn can_mount() -> bool {
    false
}

pub(super) fn network() -> Option<PathBuf> {
    None
}

#[expect(clippy::unnecessary_wraps, reason = "it can fail on Linux")]
pub(super) fn complete(_: &Plan, _: bool) -> io::Result<()> {
    Ok(())
}

pub(super) fn restrict(_: &Plan) -> io::Result<()> {
    Err(io::ErrorKind::Unsupported.into())
}

/// Connecting a datagram socket asks the sandbox for leave, and sends nothing.
pub(super) fn reaches_other_hosts(_: &Plan) -> bool {
    UdpSocket::bind("0.0.0.0:0").and_then(|socket| socket.connect(NOWHERE)).is_ok()
}

/// Only on Linux are we ever a system's first process.
pub(super) fn supervise(_: &mut Command) -> io::Result<u8> {
    Err(io::ErrorKind::Unsupported.into())
}
