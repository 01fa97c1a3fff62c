//! Runs the commands of `[secrets]`, and keeps what they printed in memory.
//!
//! Nothing that a command prints is ever shown, even when it fails, because either stream may hold the secret.

use std::collections::HashMap;
use std::io;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Instant;

use toolbang_tools::process::{self, Ending, Job, Sink, Stream};
use toolbang_tools::{CancellationToken, Executor, Problem, Workspace, text};

use super::SecretCommand;

/// Well within what Linux allows for one variable.
const MAX_VALUE_BYTES: usize = 64 * 1024;

const TRY_IT: &str = "run that command in a terminal to see why, and sign in if it asks";

/// The latest attempt of each command.
#[derive(Default)]
pub(crate) struct FetchedSecrets(Mutex<HashMap<SecretCommand, Arc<tokio::sync::Mutex<Option<Attempt>>>>>);

struct Attempt {
    ended: Instant,
    outcome: Result<String, Problem>,
}

impl FetchedSecrets {
    /// The value that `command` prints. Calls that arrive together share one attempt; only a failed one is repeated.
    pub(super) async fn value(
        &self,
        command: &SecretCommand,
        workspace: &Workspace,
        executor: &Executor,
    ) -> Result<String, Problem> {
        let asked = Instant::now();
        let slot = self.0.lock().unwrap_or_else(PoisonError::into_inner).entry(command.clone()).or_default().clone();
        let mut latest = slot.lock().await;
        if let Some(attempt) = latest.as_ref().filter(|attempt| attempt.outcome.is_ok() || attempt.ended > asked) {
            return attempt.outcome.clone();
        }
        let outcome = run(command, workspace, executor).await;
        latest.insert(Attempt { ended: Instant::now(), outcome }).outcome.clone()
    }
}

/// Dropping the future ends the command.
async fn run(secret: &SecretCommand, workspace: &Workspace, executor: &Executor) -> Result<String, Problem> {
    let command = secret.to_start(workspace)?;
    let job = Job::plain(command, secret.timeout);
    let mut stdout = Stdout(Vec::new());
    let failure = match process::run(job, executor.spawner(), &mut stdout, &CancellationToken::new()).await {
        Ok(Ending::Exited(0)) => match str::from_utf8(text::without_bom(&stdout.0)) {
            Ok(printed) if printed.trim().is_empty() => "printed nothing".to_owned(),
            Ok(printed) if !printed.contains('\0') => return Ok(printed.trim_end_matches(['\r', '\n']).to_owned()),
            _ => "printed something other than text".to_owned(),
        },
        Ok(Ending::Exited(status)) => format!("failed with exit status {status}"),
        Ok(Ending::TimedOut(limit)) => {
            let fix = "unlock the secret store first, or raise the command's `timeout`";
            return Err(secret.problem(&format!("did not finish within {limit:?}"), fix));
        }
        Ok(Ending::Signalled(_) | Ending::Cancelled) => "was killed".to_owned(),
        Err(error) => format!("failed: {error}"),
    };
    Err(secret.problem(&failure, TRY_IT))
}

/// Keeps stdout, and drops stderr.
struct Stdout(Vec<u8>);

impl Sink for Stdout {
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send {
        if stream == Stream::Stdout {
            self.0.extend_from_slice(bytes);
        }
        let fits = self.0.len() <= MAX_VALUE_BYTES;
        std::future::ready(if fits { Ok(()) } else { Err(io::Error::other("it printed more than 64 KiB")) })
    }
}
