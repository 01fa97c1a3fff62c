//! Starts processes with pipes for their three streams.

use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, OwnedFd};

use tokio::net::unix::pipe::{Receiver, Sender};

use super::group::Group;
use super::{Command, Variable};

/// What any pipe takes without blocking.
pub(super) const SURE_PIPE_CAPACITY: usize = 4096;

/// What every start shares.
#[derive(Debug)]
pub struct Spawner {
    inherited: Vec<Variable>,
}

/// A process, and our ends of its streams.
pub(super) struct Started {
    pub(super) group: Group,
    /// Open, unless all the input was given.
    pub(super) stdin: Option<Sender>,
    pub(super) outputs: [Receiver; 2],
}

impl Spawner {
    /// Its children get the `inherited` variables.
    pub fn new(inherited: Vec<Variable>) -> Self {
        Self { inherited }
    }

    /// `whole_input`, of at most [`SURE_PIPE_CAPACITY`] bytes, is written at once.
    pub(super) async fn start(
        &self,
        command: &Command,
        whole_input: Option<&[u8]>,
        merges_stderr: bool,
    ) -> io::Result<Started> {
        let ((stdin, mut writer), stdout, stderr) = (io::pipe()?, io::pipe()?, io::pipe()?);
        let errors = if merges_stderr { &stdout.1 } else { &stderr.1 };
        let group = Group::start(command, &self.inherited, [stdin.as_fd(), stdout.1.as_fd(), errors.as_fd()]).await?;
        let sender = if let Some(input) = whole_input {
            writer.write_all(input)?;
            drop(writer);
            None
        } else {
            Some(Sender::from_owned_fd_unchecked(nonblocking(writer)?)?)
        };
        Ok(Started { group, stdin: sender, outputs: [receiver(stdout.0)?, receiver(stderr.0)?] })
    }
}

/// Only our end is non-blocking, because programs expect a write to their output to wait.
fn receiver(end: PipeReader) -> io::Result<Receiver> {
    Receiver::from_owned_fd_unchecked(nonblocking(end)?)
}

fn nonblocking(end: impl Into<OwnedFd>) -> io::Result<OwnedFd> {
    let end = end.into();
    rustix::io::ioctl_fionbio(&end, true)?;
    Ok(end)
}
