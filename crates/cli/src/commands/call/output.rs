//! Passes a tool's output on to ours as it comes, masking secrets.

use std::io::{self, IsTerminal};

use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::stdio::{stderr, stdout};
use toolbang_tools::output::Masker;
use toolbang_tools::process::{Sink, Stream};
use toolbang_tools::{Reply, Secrets};

use crate::terminal;

/// A write of this size to a pipe that is ready does not block.
const SMALL_WRITE: usize = 512;

pub(super) struct Output<'a> {
    maskers: [Masker<'a>; 2],
    buffer: Vec<u8>,
}

impl<'a> Output<'a> {
    pub(super) fn new(secrets: &'a Secrets) -> Self {
        Self { maskers: [Masker::new(secrets), Masker::new(secrets)], buffer: Vec::new() }
    }

    /// Writes the result of another server's tool.
    pub(super) async fn write_reply(&mut self, reply: Reply) -> io::Result<()> {
        let is_terminal = io::stdout().is_terminal();
        let stream = if reply.failed { Stream::Stderr } else { Stream::Stdout };
        match reply.images.as_slice() {
            [] => {}
            [image] if reply.text.is_empty() && !is_terminal => return self.write(stream, &image.data).await,
            images => terminal::note(format_args!("{} not shown", terminal::count(images.len(), "image"))),
        }
        // A pipe gets the text exactly.
        if is_terminal || reply.failed {
            self.write(stream, format!("{}\n", terminal::printable(reply.text.trim_end())).as_bytes()).await
        } else {
            self.write(stream, reply.text.as_bytes()).await
        }
    }

    /// Writes what was held back, and returns whether anything was masked.
    pub(super) async fn finish(&mut self) -> io::Result<bool> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            self.maskers[stream as usize].finish(&mut self.buffer);
            self.flush(stream).await?;
        }
        Ok(self.maskers.iter().any(Masker::masked_any))
    }

    /// A write that may block goes to another thread, so that a stalled reader cannot hold up Ctrl-C or the timeout.
    async fn flush(&mut self, stream: Stream) -> io::Result<()> {
        let target = if stream == Stream::Stdout { stdout() } else { stderr() };
        let is_ready = move |timeout| poll(&mut [PollFd::new(&target, PollFlags::OUT)], timeout) == Ok(1);
        let mut buffer = std::mem::take(&mut self.buffer);
        let is_small = buffer.len() <= SMALL_WRITE;
        let mut write_all = move || {
            let mut rest = buffer.as_slice();
            while !rest.is_empty() {
                match rustix::io::write(target, rest) {
                    Ok(written) => rest = &rest[written..],
                    // Whoever shares the pipe with us may have made it non-blocking.
                    Err(rustix::io::Errno::AGAIN | rustix::io::Errno::INTR) => drop(is_ready(None)),
                    Err(error) => return Err(io::Error::from(error)),
                }
            }
            buffer.clear();
            Ok(std::mem::take(&mut buffer))
        };
        self.buffer = if is_small && is_ready(Some(&Timespec { tv_sec: 0, tv_nsec: 0 })) {
            write_all()?
        } else {
            tokio::task::spawn_blocking(write_all).await??
        };
        Ok(())
    }
}

impl Sink for Output<'_> {
    async fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        self.maskers[stream as usize].push(bytes, &mut self.buffer);
        self.flush(stream).await
    }
}
