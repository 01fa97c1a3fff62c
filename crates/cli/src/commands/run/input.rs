//! Where the prompt comes from: the command line, stdin, or both.

use std::io::{self, IsTerminal};

use anyhow::Context;
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use toolbang_tools::{MAX_ARGUMENT_BYTES, text};

use crate::terminal;

/// Beside a prompt, stdin may be a pipe that a job runner holds open and never writes to.
const PIPE_PATIENCE: Timespec = Timespec { tv_sec: 3, tv_nsec: 0 };

/// The words, followed by whatever is piped in. Empty if there is neither.
pub(super) fn prompt(words: &str, always_wait: bool) -> anyhow::Result<String> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(words.trim().to_owned());
    }
    if !words.is_empty()
        && !always_wait
        && poll(&mut [PollFd::new(&stdin, PollFlags::IN)], Some(&PIPE_PATIENCE)) == Ok(0)
    {
        terminal::warning("nothing came on stdin within 3 s, so it is not read; pass --stdin to wait for it");
        return Ok(words.trim().to_owned());
    }
    let piped = text::read_to_end(stdin, MAX_ARGUMENT_BYTES as u64)
        .context("cannot take the prompt from stdin (put it in a file, and name that in the prompt)")?;
    Ok(format!("{words}\n\n{}", text::decode(&piped)).trim().to_owned())
}
