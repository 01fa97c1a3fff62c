//! A process that gets all its input at once and has a deadline.

use std::io;
use std::time::Duration;

use tokio::io::AsyncWriteExt;
use tokio::net::unix::pipe::{Receiver, Sender};
use tokio::time::{Instant, sleep_until, timeout_at};
use tokio_util::sync::CancellationToken;
use tokio_util::task::AbortOnDropHandle;

use super::group::Group;
use super::spawner::{SURE_PIPE_CAPACITY, Started};
use super::{Ending, Job, Spawner};

/// Most calls are over by then, and never pay for a watchdog.
const WATCHDOG_AFTER: Duration = Duration::from_millis(100);

pub(super) struct Child {
    group: Group,
    started: Instant,
    timeout: Option<Duration>,
    _feeder: Option<AbortOnDropHandle<()>>,
}

impl Child {
    /// Starts the job, and returns it with its stdout and stderr.
    pub(super) async fn start(job: Job, spawner: &Spawner) -> io::Result<(Self, [Receiver; 2])> {
        let whole_input = (job.stdin.len() <= SURE_PIPE_CAPACITY && !job.holds_stdin).then_some(job.stdin.as_slice());
        Ok(Self::adopt(spawner.start(&job.command, whole_input, job.merges_stderr).await?, job))
    }

    /// The same for a job whose process has started.
    pub(super) fn adopt(Started { mut group, stdin, outputs }: Started, job: Job) -> (Self, [Receiver; 2]) {
        let Job { stdin: input, holds_stdin, timeout, mark, .. } = job;
        if let Some(mark) = mark {
            group.claim(mark);
        }
        let feeder = stdin.map(|stdin| AbortOnDropHandle::new(tokio::spawn(feed(stdin, input, holds_stdin))));
        (Self { group, started: Instant::now(), timeout, _feeder: feeder }, outputs)
    }

    /// Waits for the exit, or ends the group when the time is up or `stop` fires.
    pub(super) async fn finish(mut self, stop: &CancellationToken) -> Ending {
        let started = self.started;
        let exit = async {
            if timeout_at(started + WATCHDOG_AFTER, self.group.exit()).await.is_err() {
                self.group.arm_watchdog();
            }
            self.group.exit().await
        };
        let ending = tokio::select! {
            biased;
            ending = exit => {
                self.group.settle().await;
                return ending;
            }
            () = stop.cancelled() => Ending::Cancelled,
            Some(limit) = expiry(started, self.timeout) => Ending::TimedOut(limit),
        };
        self.group.end().await;
        ending
    }
}

async fn feed(mut stdin: Sender, input: Vec<u8>, holds_stdin: bool) {
    // The outcome does not matter: a script need not read its input.
    let _ = stdin.write_all(&input).await;
    if holds_stdin {
        std::future::pending::<()>().await;
    }
}

/// Waits out the `limit`, if there is one.
async fn expiry(started: Instant, limit: Option<Duration>) -> Option<Duration> {
    sleep_until(started + limit?).await;
    limit
}
