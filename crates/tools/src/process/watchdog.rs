//! A process that outlives us just long enough to end what we started.

use std::io::{self, PipeWriter};
use std::os::fd::AsFd;

use rustix::process::{self, Pid, Signal};

use super::group::reap_in_background;
use super::system::spawn;
use super::{Command, Mark};

/// Waits for its stdin to close, which happens however we die. Then it ends the processes of session `$1`, and those
/// with the mark `$2`. Where there is no `/proc`, it knows only the leader's group.
const SCRIPT: &str = r#"
members() {
    grep -ls ") . [0-9]* [0-9]* $1 " /proc/[0-9]*/stat | cut -d/ -f3
    [ -z "$2" ] || grep -lsF "$2" /proc/[0-9]*/environ | cut -d/ -f3
}
read -r _
found=$(members "$@" | sort -u)
kill -s TERM -- ${found:-"-$1"} || [ -n "$found" ] || exit
sleep 1
kill -s KILL -- "-$1" $(members "$@")"#;

/// Dropping this calls it off.
#[derive(Debug)]
pub(super) struct Watchdog {
    pid: Pid,
    _lifeline: PipeWriter,
}

impl Watchdog {
    pub(super) fn start(leader: Pid, mark: Option<&Mark>) -> io::Result<Self> {
        let (reader, lifeline) = io::pipe()?;
        let null = std::fs::File::options().write(true).open("/dev/null")?;
        let (leader, mark) = (leader.as_raw_pid().to_string(), mark.map_or_default(Mark::assignment));
        let argv = ["/bin/sh", "-c", SCRIPT, "toolbang-watchdog", &leader, &mark];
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
