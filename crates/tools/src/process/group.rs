//! A started process and everything that it starts in turn: waiting for the one, ending them all.

use std::io;
use std::os::fd::BorrowedFd;
use std::time::Duration;

use rustix::process::{self, Pid, Signal, WaitOptions};
use tokio::signal::unix::{self as signals, SignalKind};
use tokio::time::{Instant, sleep, timeout};

use super::system::{self, spawn};
use super::watchdog::Watchdog;
use super::{Command, Ending, Mark, Variable};

/// From TERM to KILL.
const GRACE: Duration = Duration::from_millis(1500);
const POLL: Duration = Duration::from_millis(10);
const BUSY_RETRIES: u32 = 20;

/// A filter that a service logs through gets this long to pass on the last lines.
const LAST_WORDS: Duration = Duration::from_millis(50);

/// A session that we started. Unless it was released, dropping this kills it.
#[derive(Debug)]
pub(super) struct Group {
    leader: Pid,
    mark: Option<Mark>,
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
        Ok(Self { leader, mark: None, ending: None, is_released: false, watchdog: None })
    }

    /// Sees to it that the group ends even if we are killed outright. This costs a process.
    pub(super) fn arm_watchdog(&mut self) {
        if self.watchdog.is_none() {
            let started = Watchdog::start(self.leader, self.mark.as_ref());
            self.watchdog = started.inspect_err(|error| tracing::debug!("no watchdog: {error}")).ok();
        }
    }

    /// Counts every process with this mark as one of the group, and lets none of them outlive the leader or us.
    pub(super) fn claim(&mut self, mark: Mark) {
        self.mark = Some(mark);
        self.arm_watchdog();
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

    /// Deals with what the leader has left behind: that lives on, unless it was claimed.
    pub(super) async fn settle(&mut self) {
        if self.mark.is_some() {
            self.wait_for(&self.groups(), LAST_WORDS).await;
            Box::pin(self.end()).await;
        }
        self.release();
    }

    fn release(&mut self) {
        self.is_released = true;
        self.watchdog = None;
    }

    /// Sends TERM, and KILL to whatever is left after the grace.
    pub(super) async fn end(&mut self) {
        let groups = self.groups();
        signal_all(&groups, Signal::TERM);
        // A stopped process sees TERM only once it runs again.
        signal_all(&groups, Signal::CONT);
        self.wait_for(&groups, GRACE).await;
        let groups = self.groups();
        signal_all(&groups, Signal::KILL);
        if self.mark.is_some() {
            // A killed server has its port until it has exited.
            self.wait_for(&groups, GRACE).await;
        }
        // A process that is stuck in the kernel must not hold the call. Dropping the group takes care of it.
        if timeout(GRACE, self.exit()).await.is_ok() {
            self.release();
        }
    }

    /// Waits until the `groups` are gone, or for `patience`.
    async fn wait_for(&mut self, groups: &[Pid], patience: Duration) {
        let deadline = Instant::now() + patience;
        while Instant::now() < deadline {
            // The leader counts as a member of its group until it is reaped.
            let is_reaped = self.poll_exit().is_some();
            let are_gone = groups.iter().all(|&group| process::test_kill_process_group(group).is_err());
            if are_gone || (is_reaped && system::are_only_zombies(groups)) {
                break;
            }
            sleep(POLL).await;
        }
    }

    fn groups(&self) -> Vec<Pid> {
        let mut groups: Vec<Pid> = system::groups_of(self.leader, self.mark.as_ref()).chain([self.leader]).collect();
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
pub(super) fn reap_in_background(pid: Pid) {
    // Without a thread, the process only stays a zombie until we exit.
    drop(std::thread::Builder::new().spawn(move || process::waitpid(Some(pid), WaitOptions::empty())));
}

fn signal_all(groups: &[Pid], signal: Signal) {
    for &group in groups {
        // It fails for a group that is already gone.
        let _ = process::kill_process_group(group, signal);
    }
}
