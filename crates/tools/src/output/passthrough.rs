//! Masks output on its way to a pipe or a file, where every other byte has to arrive as it was written.
//!
//! A mask in text is plain to see. In an archive or an image it would shift every later byte, and nobody would notice
//! until the file was needed. So binary output stops where a mask would have to go, and the call fails.

use std::io;

use super::Masker;
use crate::Secrets;
use crate::process::{Sink, Stream};

/// Any control byte counts in this much of a stream. After it only NUL does, which is far quicker to look for.
const CLOSELY_READ_BYTES: usize = 64 * 1024;

/// What masking did to a call's output.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Masking {
    /// Every byte was passed on.
    Unchanged,
    /// Secrets in text were replaced.
    Masked,
    /// Stdout is binary and holds the secret of this name, so it was not passed on whole.
    Withheld(String),
}

/// A [`Sink`] that masks both streams before it hands them to another.
pub struct Passthrough<'a, S> {
    sink: &'a mut S,
    secrets: &'a (dyn Fn() -> &'a Secrets + Sync),
    maskers: Option<[Masker<'a>; 2]>,
    buffer: Vec<u8>,
    stdout: Content,
}

/// What a stream has shown itself to be so far.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Content {
    /// This many bytes of text.
    Text(usize),
    Binary,
}

impl<'a, S: Sink> Passthrough<'a, S> {
    /// Passes output on to `sink`. The `secrets` are asked for with the first of it, so the tool need not wait for them.
    pub fn new(secrets: &'a (dyn Fn() -> &'a Secrets + Sync), sink: &'a mut S) -> Self {
        Self { sink, secrets, maskers: None, buffer: Vec::new(), stdout: Content::Text(0) }
    }

    /// Writes what was held back in case it was the start of a secret.
    pub async fn finish(mut self) -> io::Result<Masking> {
        for stream in [Stream::Stdout, Stream::Stderr] {
            let Some(maskers) = &mut self.maskers else { break };
            maskers[stream as usize].finish(&mut self.buffer);
            match self.flush(stream).await {
                Err(error) if error.kind() == io::ErrorKind::BrokenPipe => {}
                flushed => flushed?,
            }
        }
        Ok(match self.secret_in_binary() {
            Some(name) => Masking::Withheld(name.to_owned()),
            None if self.maskers.iter().flatten().any(|masker| masker.first_masked().is_some()) => Masking::Masked,
            None => Masking::Unchanged,
        })
    }

    fn secret_in_binary(&self) -> Option<&'a str> {
        self.maskers.as_ref()?[Stream::Stdout as usize].first_masked().filter(|_| self.stdout == Content::Binary)
    }

    /// Withheld output is dropped rather than refused, so that the script is not stopped halfway through its work.
    async fn flush(&mut self, stream: Stream) -> io::Result<()> {
        let is_withheld = stream == Stream::Stdout && self.secret_in_binary().is_some();
        let written =
            if is_withheld || self.buffer.is_empty() { Ok(()) } else { self.sink.write(stream, &self.buffer).await };
        self.buffer.clear();
        written
    }
}

impl<S: Sink> Sink for Passthrough<'_, S> {
    async fn write(&mut self, stream: Stream, bytes: &[u8]) -> io::Result<()> {
        if stream == Stream::Stdout {
            self.stdout = self.stdout.after(bytes);
        }
        let maskers = self.maskers.get_or_insert_with(|| std::array::repeat(Masker::new((self.secrets)())));
        maskers[stream as usize].push(bytes, &mut self.buffer);
        self.flush(stream).await
    }
}

impl Content {
    /// Binary formats hold control bytes that text does not, or start with a byte that no UTF-8 character starts with.
    fn after(self, bytes: &[u8]) -> Self {
        let Self::Text(seen) = self else { return self };
        let mut start = bytes.iter().take(CLOSELY_READ_BYTES.saturating_sub(seen));
        let is_binary = seen == 0 && matches!(bytes.first(), Some(0x80..=0xc1 | 0xf5..))
            || memchr::memchr(0, bytes).is_some()
            || start.any(|byte| matches!(byte, 1..=6 | 0x0e..=0x1a));
        if is_binary { Self::Binary } else { Self::Text(seen.saturating_add(bytes.len())) }
    }
}
