//! A long-lived process that we talk to over pipes, and that does not outlive us.

use std::io;
use std::os::fd::AsFd;
use std::time::Duration;

use tokio::net::unix::pipe::{Receiver, Sender};

use super::child::{receiver, sender};
use super::group::Group;
use super::{Command, Ending, InheritedVariables};

/// How long it gets to leave by itself, once its stdin is closed.
const FAREWELL: Duration = Duration::from_millis(100);

/// The process and its group. Dropping this kills them.
#[derive(Debug)]
pub struct Daemon(Group);

impl Daemon {
    /// Starts `command`, and returns it with its stdin, stdout and stderr.
    pub async fn start(
        command: &Command,
        inherited: &InheritedVariables,
    ) -> io::Result<(Self, Sender, Receiver, Receiver)> {
        let (stdin, stdin_writer) = io::pipe()?;
        let (stdout_reader, stdout) = io::pipe()?;
        let (stderr_reader, stderr) = io::pipe()?;
        let mut group = Group::start(command, inherited, [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()]).await?;
        group.arm_watchdog();
        Ok((Self(group), sender(stdin_writer)?, receiver(stdout_reader)?, receiver(stderr_reader)?))
    }

    /// Waits for it to exit.
    pub async fn exit(&mut self) -> Ending {
        self.0.exit().await
    }

    /// Ends its group, and returns how it ended if it did so by itself.
    pub async fn stop(mut self) -> Option<Ending> {
        let ending = tokio::time::timeout(FAREWELL, self.0.exit()).await.ok();
        self.0.end().await;
        ending
    }
}
