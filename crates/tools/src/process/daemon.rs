//! A long-lived process that we talk to over pipes, and that does not outlive us.

use std::io;
use std::time::Duration;

use tokio::net::unix::pipe::{Receiver, Sender};

use super::group::Group;
use super::spawner::Started;
use super::{Command, Ending, Spawner};

/// How long it gets to leave by itself, once its stdin is closed.
const FAREWELL: Duration = Duration::from_millis(100);

/// The process and its group. Dropping this kills them.
#[derive(Debug)]
pub struct Daemon(Group);

impl Daemon {
    /// Starts `command`, and returns it with its stdin, stdout and stderr.
    pub async fn start(command: &Command, spawner: &Spawner) -> io::Result<(Self, Sender, [Receiver; 2])> {
        let Started { mut group, stdin, outputs } = spawner.start(command, None, false).await?;
        group.arm_watchdog();
        Ok((Self(group), stdin.ok_or(io::ErrorKind::BrokenPipe)?, outputs))
    }

    /// Whether it has exited.
    pub fn has_exited(&mut self) -> bool {
        self.0.poll_exit().is_some()
    }

    /// Ends its group, and returns how it ended if it did so by itself.
    pub async fn stop(mut self) -> Option<Ending> {
        let ending = tokio::time::timeout(FAREWELL, self.0.exit()).await.ok();
        self.0.end().await;
        ending
    }
}
