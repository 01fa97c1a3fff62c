//! A process that gets all its input at once and has a deadline.

use std::io::{self, Write};
use std::os::fd::{AsFd, OwnedFd};
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::group::Group;
use super::{Ending, InheritedVariables, Job};

/// What any pipe takes without blocking.
const SURE_PIPE_CAPACITY: usize = 4096;

/// Most calls are over by then, and never pay for a watchdog.
const WATCHDOG_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Child {
    group: Group,
    timeout: Duration,
    _feeder: Option<AbortOnDropHandle<io::Result<()>>>,
}

impl Child {
    /// Starts the job, and returns it with its stdout and stderr.
    pub(super) async fn start(job: Job, inherited: &InheritedVariables) -> io::Result<(Self, [Receiver; 2])> {
        let Job { command, stdin: input, timeout } = job;
        let (stdin, mut stdin_writer) = io::pipe()?;
        let (stdout_reader, stdout) = io::pipe()?;
        let (stderr_reader, stderr) = io::pipe()?;
        let feeder = if input.len() <= SURE_PIPE_CAPACITY {
            stdin_writer.write_all(&input)?;
            drop(stdin_writer);
            None
        } else {
            // Its outcome does not matter: a script need not read its input.
            let mut sender = sender(stdin_writer)?;
            Some(AbortOnDropHandle::new(tokio::spawn(async move { sender.write_all(&input).await })))
        };
        let group = Group::start(&command, inherited, [stdin.as_fd(), stdout.as_fd(), stderr.as_fd()]).await?;
        Ok((Self { group, timeout, _feeder: feeder }, [receiver(stdout_reader)?, receiver(stderr_reader)?]))
    }

    /// Waits for the exit, or ends the group when the time is up or `stop` fires.
    pub(super) async fn finish(&mut self, stop: &CancellationToken) -> Ending {
        let started = Instant::now();
        let exit = async {
            if timeout_at(started + WATCHDOG_AFTER, self.group.exit()).await.is_err() {
                self.group.arm_watchdog();
            }
            self.group.exit().await
        };
        let ending = tokio::select! {
            biased;
            ending = exit => {
                self.group.release();
                return ending;
            }
            () = stop.cancelled() => Ending::Cancelled,
            () = sleep_until(started + self.timeout) => Ending::TimedOut(self.timeout),
        };
        self.group.end().await;
        ending
    }
}

pub(super) fn receiver(end: io::PipeReader) -> io::Result<Receiver> {
    Receiver::from_owned_fd_unchecked(nonblocking(end)?)
}

pub(super) fn sender(end: io::PipeWriter) -> io::Result<Sender> {
    Sender::from_owned_fd_unchecked(nonblocking(end)?)
}

fn nonblocking(end: impl Into<OwnedFd>) -> io::Result<OwnedFd> {
    let end = end.into();
    rustix::io::ioctl_fionbio(&end, true)?;
    Ok(end)
}
