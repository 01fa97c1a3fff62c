//! Writes a tool's output to ours as it comes.

use std::io::{self, IsTerminal};
use std::os::fd::BorrowedFd;

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::{stderr, stdout};
use toolbang_tools::process::{Sink, Stream};

/// A write of this size to a pipe that is ready does not block.
const SMALL_WRITE: usize = 512;

/// Our stdout and stderr.
pub(super) struct StandardStreams;

impl StandardStreams {
    /// Whether both lead to one place, as after `2>&1`. The order of their lines then matters.
    pub(super) fn are_one() -> bool {
        let identity = |stream| rustix::fs::fstat(stream).ok().map(|stat| (stat.st_dev, stat.st_ino));
        identity(stdout()).is_some_and(|out| identity(stderr()) == Some(out))
    }

    /// Whether a program that reads our stdin to its end would not have to wait, as with `/dev/null`.
    pub(super) fn has_input_ended() -> bool {
        let (input, now) = (io::stdin(), Timespec { tv_sec: 0, tv_nsec: 0 });
        !input.is_terminal() && poll(&mut [PollFd::new(&input, PollFlags::IN)], Some(&now)) == Ok(1)
    }
}

impl Sink for StandardStreams {
    /// A write that may block goes to another thread, so that a stalled reader cannot hold up Ctrl-C or the timeout.
    async fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        let target = if stream == Stream::Stdout { stdout() } else { stderr() };
        if bytes.len() <= SMALL_WRITE && is_ready(target, Some(&Timespec { tv_sec: 0, tv_nsec: 0 })) {
            return write_all(target, bytes);
        }
        let bytes = bytes.to_vec();
        tokio::task::spawn_blocking(move || write_all(target, &bytes)).await?
    }
}

fn write_all(target: BorrowedFd<'_>, mut bytes: &[u8]) -> io::Result<()> {
    while !bytes.is_empty() {
        match rustix::io::write(target, bytes) {
            Ok(written) => bytes = &bytes[written..],
            // Whoever shares the pipe with us may have made it non-blocking.
            Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => drop(is_ready(target, None)),
            Err(error) => return Err(error.into()),
        }
    }
    Ok(())
}

fn is_ready(target: BorrowedFd<'_>, timeout: Option<&Timespec>) -> bool {
    poll(&mut [PollFd::new(&target, PollFlags::OUT)], timeout) == Ok(1)
}
