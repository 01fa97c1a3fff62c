//! Being the first process of a sandbox. When it exits, the kernel ends all the others, so nothing outlives a call.

use std::process::Command;
use std::time::{Duration, Instant};
use std::{fs, io, thread};

use rustix::process::{Pid, WaitOptions, wait};

use crate::process::DRAIN;

const POLL: Duration = Duration::from_millis(5);

/// Runs `command`, and returns its status as a shell would give it.
pub(in crate::confinement) fn supervise(command: &mut Command) -> io::Result<u8> {
    let tool = Pid::from_child(&command.spawn()?);
    let status = loop {
        // Orphans become our children, and have to be reaped too.
        if let Some((_, status)) = wait(WaitOptions::empty())?.filter(|(pid, _)| *pid == tool) {
            break status;
        }
    };
    // A filter that the script logs through may still have output to write.
    let deadline = Instant::now() + DRAIN;
    while wait(WaitOptions::NOHANG).is_ok() && is_output_held() && Instant::now() < deadline {
        thread::sleep(POLL);
    }
    let code = status.exit_status().or(status.terminating_signal().map(|signal| 128 + signal));
    Ok(code.and_then(|code| u8::try_from(code).ok()).unwrap_or(u8::MAX))
}

/// Whether another process writes to our stdout or stderr.
fn is_output_held() -> bool {
    let outputs =
        |process: &str| [1, 2].map(|descriptor| fs::read_link(format!("/proc/{process}/fd/{descriptor}")).ok());
    let (ours, us) = (outputs("self"), fs::read_link("/proc/self").unwrap_or_default());
    let names = fs::read_dir("/proc").into_iter().flatten().flatten().map(|entry| entry.file_name());
    let mut others = names.filter(|name| *name != us).filter_map(|name| name.to_str()?.parse::<u32>().ok());
    others.any(|pid| outputs(&pid.to_string()).iter().any(|output| output.is_some() && ours.contains(output)))
}
