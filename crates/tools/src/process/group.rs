//! A started process and everything that it starts in turn: waiting for the one, ending them all.

use std::io::{self, PipeWriter};
use std::os::fd::{AsFd, BorrowedFd};
use std::time::Duration;

use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::signal::unix::{self as signals, SignalKind};
use tokio::time::{Instant, sleep, timeout};

use super::system::{self, spawn};
use super::{Command, Ending, Variable};

/// From TERM to KILL.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(10);
const BUSY_RETRIES: u32 = 20;

/// Waits for its stdin to close, which happens however we die, then ends the group.
const WATCHDOG: &str = r#"read -r _; kill -s TERM -- "-$1" || exit; sleep 1; kill -s KILL -- "-$1""#;

/// A session that we started. Unless it was released, dropping this kills it.
#[derive(Debug)]
pub(super) struct Group {
    leader: Pid,
    ending: Option<Ending>,
    is_released: bool,
    watchdog: Option<Watchdog>,
}

impl Group {
    pub(super) async fn start(
        command: &Command,
        inherited: &[Variable],
        stdio: [BorrowedFd<'_>; 3],
    ) -> io::Result<Self> {
        let mut retries = 0;
        let leader = loop {
            match spawn(command, inherited, stdio) {
                // Whoever just wrote the script may not have closed it yet.
                Err(error) if error.kind() == io::ErrorKind::ExecutableFileBusy && retries < BUSY_RETRIES => {
                    retries += 1;
                }
                started => break started?,
            }
            sleep(POLL).await;
        };
        Ok(Self { leader, ending: None, is_released: false, watchdog: None })
    }

    /// Sees to it that the group ends even if we are killed outright. This costs a process.
    pub(super) fn arm_watchdog(&mut self) {
        self.watchdog = Watchdog::start(self.leader).inspect_err(|error| tracing::debug!("no watchdog: {error}")).ok();
    }

    /// Waits for the leader.
    pub(super) async fn exit(&mut self) -> Ending {
        if self.poll_exit().is_none()
            && let Some(notice) = system::exit_notice(self.leader)
        {
            drop(notice.readable().await);
        }
        let mut exits = None;
        loop {
            if let Some(ending) = self.poll_exit() {
                return ending;
            }
            // After subscribing we look again, as the signal may have come just before.
            match &mut exits {
                None => exits = Some(signals::signal(SignalKind::child())),
                Some(Ok(exits)) => drop(exits.recv().await),
                Some(Err(_)) => sleep(POLL).await,
            }
        }
    }

    /// How the leader ended, if it has.
    pub(super) fn poll_exit(&mut self) -> Option<Ending> {
        if self.ending.is_none() {
            self.ending = match process::waitpid(Some(self.leader), WaitOptions::NOHANG) {
                Ok(None) => None,
                Ok(Some((_, status))) => {
                    status.exit_status().map(Ending::Exited).or(status.terminating_signal().map(Ending::Signalled))
                }
                // Nobody else reaps our children; if the system did, the status is lost.
                Err(_) => Some(Ending::Exited(-1)),
            };
        }
        self.ending
    }

    /// Lets what is left of the group live on.
    pub(super) fn release(&mut self) {
        self.is_released = true;
        self.watchdog = None;
    }

    /// Sends TERM, and KILL to whatever is left after the grace.
    pub(super) async fn end(&mut self) {
        let groups = self.groups();
        signal_all(&groups, Signal::TERM);
        // A stopped process sees TERM only once it runs again.
        signal_all(&groups, Signal::CONT);
        let deadline = Instant::now() + GRACE;
        while Instant::now() < deadline {
            // The leader counts as a member of its group until it is reaped.
            self.poll_exit();
            if groups.iter().all(|&group| process::test_kill_process_group(group).is_err()) {
                break;
            }
            sleep(POLL).await;
        }
        signal_all(&self.groups(), Signal::KILL);
        // A process that is stuck in the kernel must not hold the call. Dropping the group takes care of it.
        if timeout(GRACE, self.exit()).await.is_ok() {
            self.release();
        }
    }

    fn groups(&self) -> Vec<Pid> {
        let mut groups: Vec<Pid> = system::groups_in_session(self.leader).chain([self.leader]).collect();
        groups.sort_by_key(|group| group.as_raw_pid());
        groups.dedup();
        groups
    }
}

impl Drop for Group {
    fn drop(&mut self) {
        if !self.is_released {
            signal_all(&self.groups(), Signal::KILL);
            if self.poll_exit().is_none() {
                reap_in_background(self.leader);
            }
        }
    }
}

/// Even a killed process can take long to exit, as on a hung network disk, and our one thread serves every call.
fn reap_in_background(pid: Pid) {
    // Without a thread, the process only stays a zombie until we exit.
    drop(std::thread::Builder::new().spawn(move || process::waitpid(Some(pid), WaitOptions::empty())));
}

fn signal_all(groups: &[Pid], signal: Signal) {
    for &group in groups {
        // It fails for a group that is already gone.
        let _ = process::kill_process_group(group, signal);
    }
}

/// A process that outlives us just long enough to end a group. Dropping it calls it off.
#[derive(Debug)]
struct Watchdog {
    pid: Pid,
    _lifeline: PipeWriter,
}

impl Watchdog {
    fn start(group: Pid) -> io::Result<Self> {
        let (reader, lifeline) = io::pipe()?;
        let null = std::fs::File::options().write(true).open("/dev/null")?;
        let argv = ["/bin/sh", "-c", WATCHDOG, "toolbang-watchdog", &group.as_raw_pid().to_string()];
        let command = Command { argv: argv.map(Into::into).into(), cwd: "/".into(), variables: Vec::new() };
        let pid = spawn(&command, &[], [reader.as_fd(), null.as_fd(), null.as_fd()])?;
        Ok(Self { pid, _lifeline: lifeline })
    }
}

impl Drop for Watchdog {
    fn drop(&mut self) {
        if process::kill_process(self.pid, Signal::KILL).is_ok() {
            reap_in_background(self.pid);
        }
    }
}
