//! A process that stands before the real program, as a sandbox does. It takes its instructions on stdin, and says on
//! stdout whether it can follow them. From then on the three streams are the program's.

use std::io;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::time::timeout;
use tokio_util::sync::CancellationToken;

use super::child::Child;
use super::spawner::Started;
use super::{Command, Ending, Job, RunError, Sink, Spawner};
use crate::output::abbreviate;

/// The first byte of its output if it can.
pub(crate) const READY: u8 = 0;

const PATIENCE: Duration = Duration::from_secs(30);
const MAX_COMPLAINT_BYTES: u64 = 4096;

/// Dropping it kills the process.
pub(crate) struct Waiting(Started);

impl Waiting {
    pub(crate) async fn start(command: &Command, merges_stderr: bool, spawner: &Spawner) -> io::Result<Self> {
        spawner.start(command, None, merges_stderr).await.map(Self)
    }

    /// The error is the process's own complaint.
    pub(crate) async fn instruct(&mut self, instructions: &[u8]) -> io::Result<()> {
        let Started { stdin, outputs: [stdout, stderr], .. } = &mut self.0;
        let exchange = async {
            if let Some(stdin) = stdin {
                // If it has gone already, its output says why.
                let _ = stdin.write_all(instructions).await;
            }
            let mut said = Vec::from_iter(stdout.read_u8().await.ok());
            if said == [READY] {
                return Ok(());
            }
            stdout.chain(stderr).take(MAX_COMPLAINT_BYTES).read_to_end(&mut said).await?;
            Err(io::Error::other(complaint(&said)))
        };
        timeout(PATIENCE, exchange).await?
    }

    /// Goes on as [`run`](super::run) does, with all of `job` but its command.
    pub(crate) async fn run(
        self,
        job: Job,
        sink: &mut impl Sink,
        cancel: &CancellationToken,
    ) -> Result<Ending, RunError> {
        super::see_through(Child::adopt(self.0, job), sink, cancel).await
    }
}

/// What a process that was not ready has `said`, on one short line.
pub(crate) fn complaint(said: &[u8]) -> String {
    let said = String::from_utf8_lossy(said);
    abbreviate(said.lines().find(|line| !line.trim().is_empty()).unwrap_or("it ended without a word"), 200).into_owned()
}
