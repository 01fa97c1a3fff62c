//! Runs a program in a session of its own, and leaves nothing of it behind when it has to be stopped.
//!
//! The run ends when the program has exited and its output has closed. What it left in the background lives on,
//! unless it has a [`Mark`].

mod child;
mod command;
mod daemon;
mod group;
mod mark;
mod relay;
mod signals;
mod spawner;
#[cfg_attr(target_os = "linux", path = "linux.rs")]
#[cfg_attr(not(target_os = "linux"), path = "portable.rs")]
mod system;
mod waiting;
mod watchdog;

use std::pin::pin;
use std::time::{Duration, SystemTime};
use std::{fmt, io};

use tokio::net::unix::pipe::Receiver;
use tokio_util::sync::CancellationToken;

use self::child::Child;
pub use self::command::{Command, Variable};
pub use self::daemon::Daemon;
pub use self::mark::Mark;
pub use self::signals::Signals;
pub use self::spawner::Spawner;
pub(crate) use self::waiting::{READY, Waiting, complaint};

/// How long output may still arrive after the exit, as from a filter that the script logs through.
pub(crate) const DRAIN: Duration = Duration::from_secs(2);

/// A program that closes its output within this time has usually exited too, and its exit needs no watch of its own.
const UNWATCHED: Duration = Duration::from_millis(10);

const STILL_OPEN: &str = "[A process that this started still had its output open 2 s after the exit. \
    What it prints from now on is not shown.]\n";

/// One of a process's two outputs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the names say it")]
pub enum Stream {
    Stdout,
    Stderr,
}

/// Takes output as it arrives.
///
/// [`io::ErrorKind::BrokenPipe`] closes that one stream, so the process finds its reader gone just as it would in a
/// shell's pipeline. Any other error stops the process.
pub trait Sink: Send {
    /// Hears that the process has started.
    fn started(&mut self) {}

    /// For a service, when its caller stopped waiting for it, if they have. In a shell, nobody waits for one.
    fn answered_at(&self) -> Option<SystemTime> {
        Some(SystemTime::UNIX_EPOCH)
    }

    /// Takes the next bytes of a stream.
    fn write(&mut self, stream: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send;
}

/// How a process ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Ending {
    /// By itself, with this status.
    Exited(i32),
    /// By this signal, which we did not send.
    Signalled(i32),
    /// By us, after this long.
    TimedOut(Duration),
    /// By us, because the caller gave up.
    Cancelled,
}

impl Ending {
    /// Whether it exited with status 0.
    pub fn is_success(self) -> bool {
        self == Self::Exited(0)
    }
}

impl fmt::Display for Ending {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Exited(status) => write!(formatter, "Failed with exit status {status}."),
            Self::Signalled(signal) => {
                let name = match signal {
                    libc::SIGABRT => " (SIGABRT)",
                    libc::SIGINT => " (SIGINT)",
                    libc::SIGKILL => " (SIGKILL)",
                    libc::SIGSEGV => " (SIGSEGV)",
                    libc::SIGTERM => " (SIGTERM)",
                    _ => "",
                };
                write!(formatter, "Killed by signal {signal}{name}.")
            }
            Self::TimedOut(limit) => write!(
                formatter,
                "Timed out after {} and was stopped. Ask for less work at once, or have the timeout raised.",
                humantime::format_duration(limit)
            ),
            Self::Cancelled => formatter.write_str("Cancelled before it finished."),
        }
    }
}

/// A command that runs once, on given input.
#[derive(Debug)]
pub struct Job {
    /// What to run.
    pub command: Command,
    /// All that it reads on stdin.
    pub stdin: Vec<u8>,
    /// Whether its stdin stays open after that.
    pub holds_stdin: bool,
    /// How long it may take, if there is a limit.
    pub timeout: Option<Duration>,
    /// Whether its stderr goes into its stdout.
    pub merges_stderr: bool,
    /// With this, nothing that it starts outlives it, not even in another session.
    pub mark: Option<Mark>,
}

impl Job {
    /// A `command` that gets no input, and is stopped after the `timeout`.
    pub fn plain(command: Command, timeout: Duration) -> Self {
        Self {
            command,
            stdin: Vec::new(),
            timeout: Some(timeout),
            merges_stderr: false,
            holds_stdin: false,
            mark: None,
        }
    }
}

/// Why a process has no [`Ending`].
#[derive(Debug, thiserror::Error)]
pub enum RunError {
    /// It could not be started.
    #[error("{0}")]
    Start(io::Error),
    /// Its sandbox could not be made.
    #[error("{0}")]
    Sandbox(io::Error),
    /// Its output could not be passed on, so it was stopped.
    #[error("{0}")]
    Output(io::Error),
}

/// Runs `job` to its end, passing its output to `sink`.
///
/// A timeout, `cancel` or dropping the future ends its whole process group.
pub async fn run(
    job: Job,
    spawner: &Spawner,
    sink: &mut impl Sink,
    cancel: &CancellationToken,
) -> Result<Ending, RunError> {
    see_through(Child::start(job, spawner).await.map_err(RunError::Start)?, sink, cancel).await
}

async fn see_through(
    (child, outputs): (Child, [Receiver; 2]),
    sink: &mut impl Sink,
    cancel: &CancellationToken,
) -> Result<Ending, RunError> {
    sink.started();
    let (ending, is_output_whole) = relay_until_exit(child, outputs, sink, cancel).await.map_err(RunError::Output)?;
    if !is_output_whole && matches!(ending, Ending::Exited(_)) {
        // If nobody reads stderr any more, there is nobody to tell.
        let _ = cancel.run_until_cancelled(sink.write(Stream::Stderr, STILL_OPEN.as_bytes())).await;
    }
    Ok(ending)
}

/// Returns how the child ended, and whether its output was read to the end.
async fn relay_until_exit(
    child: Child,
    outputs: [Receiver; 2],
    sink: &mut impl Sink,
    cancel: &CancellationToken,
) -> io::Result<(Ending, bool)> {
    let time_is_up = CancellationToken::new();
    let mut relay = pin!(relay::relay(outputs, sink, &time_is_up));
    let stop = cancel.child_token();
    let mut life = pin!(child.finish(&stop));
    let watch = async {
        tokio::time::sleep(UNWATCHED).await;
        life.as_mut().await
    };
    let ending = tokio::select! {
        biased;
        relayed = &mut relay => {
            if relayed.is_err() {
                stop.cancel();
            }
            return Ok((life.await, relayed?));
        }
        ending = watch => ending,
    };
    let drain = async {
        cancel.run_until_cancelled(tokio::time::sleep(DRAIN)).await;
        time_is_up.cancel();
        // This lets the relay take what is still in the pipes, such as the last words of a service that was stopped.
        tokio::task::yield_now().await;
        // A slow reader still gets all that was written by now, unless the caller has given up.
        cancel.cancelled().await;
    };
    tokio::select! {
        biased;
        relayed = relay => Ok((ending, relayed?)),
        () = drain => Ok((ending, false)),
    }
}
