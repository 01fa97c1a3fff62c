//! Keeps what a reply may need of a stream, and cuts it by position: to its head and its tail.

use std::borrow::Cow;
use std::io;
use std::path::Path;

use super::Kept;
use super::excerpt::Sieve;
use super::log::Log;
use super::reply::MAX_BYTES;

/// What every notice of a cut says.
pub(super) const READ_ON: &str = "Read or search the rest with tool_output.";

/// An amount of text.
#[derive(Clone, Copy, Debug)]
pub(super) struct Extent {
    pub(super) bytes: usize,
    pub(super) lines: usize,
}

impl Extent {
    pub(super) fn of(text: &str) -> Self {
        Self { bytes: text.len(), lines: memchr::memchr_iter(b'\n', text.as_bytes()).count() + 1 }
    }

    pub(super) fn less(self, other: Self) -> Self {
        Self { bytes: self.bytes.saturating_sub(other.bytes), lines: self.lines.saturating_sub(other.lines) }
    }

    pub(super) fn min(self, other: Self) -> Self {
        Self { bytes: self.bytes.min(other.bytes), lines: self.lines.min(other.lines) }
    }

    pub(super) fn divided_by(self, parts: usize) -> Self {
        Self { bytes: self.bytes / parts, lines: self.lines / parts }
    }
}

pub(super) struct Window<'a> {
    log_folder: &'a Path,
    label: String,
    head: Vec<u8>,
    /// The latest bytes, once the head is full.
    tail: Vec<u8>,
    /// It too is filled only once the head is full.
    sieve: Sieve,
    bytes: usize,
    newlines: usize,
    log: Option<io::Result<Log>>,
}

impl<'a> Window<'a> {
    pub(super) fn new(log_folder: &'a Path, label: String) -> Self {
        let (head, tail, sieve) = Default::default();
        Self { log_folder, label, head, tail, sieve, bytes: 0, newlines: 0, log: None }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        if self.bytes + bytes.len() > MAX_BYTES {
            if self.tail.is_empty() {
                self.tail.clone_from(&self.head);
                self.sieve.push(&self.head);
            }
            self.sieve.push(bytes);
            if let Ok(log) = self.log() {
                log.write(bytes);
            }
            self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(MAX_BYTES)..]);
            if self.tail.len() > 2 * MAX_BYTES {
                self.tail.drain(..self.tail.len() - MAX_BYTES);
            }
        }
        self.head.extend_from_slice(&bytes[..bytes.len().min(MAX_BYTES - self.head.len())]);
        self.bytes += bytes.len();
        self.newlines += memchr::memchr_iter(b'\n', bytes).count();
    }

    pub(super) fn head(&self) -> &[u8] {
        &self.head
    }

    /// The end of the stream so far.
    pub(super) fn tail(&self) -> &[u8] {
        if self.tail.is_empty() { &self.head } else { &self.tail }
    }

    /// The whole stream, unless it is too long for any reply.
    pub(super) fn whole(&self) -> Option<String> {
        self.tail.is_empty().then(|| decode(&self.head))
    }

    /// What an excerpt is made from.
    pub(super) fn sieve(&self) -> Cow<'_, Sieve> {
        if self.tail.is_empty() { Cow::Owned(Sieve::of(&self.head)) } else { Cow::Borrowed(&self.sieve) }
    }

    /// Where its log is, if it has one.
    pub(super) fn directions(&self) -> Option<String> {
        self.log.as_ref()?.as_ref().ok().map(Log::directions)
    }

    /// How much room the stream would take uncut.
    pub(super) fn extent(&self) -> Extent {
        if self.tail.is_empty() {
            Extent::of(&decode(&self.head))
        } else {
            Extent { bytes: self.bytes, lines: self.newlines + 1 }
        }
    }

    /// The stream if it fits the budget; otherwise its start, a notice, and its end.
    pub(super) fn render(&mut self, budget: Extent) -> String {
        let head = decode(&self.head);
        let whole = Extent::of(head.strip_suffix('\n').unwrap_or(&head));
        if self.tail.is_empty() && head.len() <= budget.bytes && whole.lines <= budget.lines {
            return head;
        }
        let directions = match self.log() {
            Ok(log) => log.directions(),
            Err(error) => format!("No log could be kept ({error}); ask for less output"),
        };
        let Self { newlines, bytes, .. } = self;
        let notice = format!("[... cut here: {newlines} lines and {bytes} bytes in all. {READ_ON} {directions} ]");
        let room = budget.less(Extent { bytes: notice.len() + 2, lines: 1 });
        // The end gets more, as that is where failures are summed up.
        let start = start_of(&head, room.divided_by(3));
        let tail = decode(self.tail());
        format!("{start}\n{notice}\n{}", end_of(&tail, room.less(Extent::of(start))))
    }

    /// The whole stream, for reading it again.
    pub(super) fn into_kept(self) -> Kept {
        match self.log {
            Some(Ok(log)) => log.into_kept(self.newlines),
            _ => Kept::Text(self.head),
        }
    }

    /// The log, which starts with the head. It is first needed while the head is still all there is.
    fn log(&mut self) -> &mut io::Result<Log> {
        self.log.get_or_insert_with(|| {
            let mut log = Log::create(self.log_folder, &self.label)?;
            log.write(&self.head);
            Ok(log)
        })
    }
}

/// Bytes as text, without the controls that only exist beyond ASCII.
pub(super) fn decode(bytes: &[u8]) -> String {
    let text = String::from_utf8_lossy(bytes);
    if text.is_ascii() { text.into_owned() } else { text.replace(|c| ('\u{80}'..='\u{9f}').contains(&c), "\u{fffd}") }
}

/// A cut moves to a line's border only if that costs no more than this.
const LONGEST_DROPPED_FRAGMENT: usize = 500;

fn start_of(text: &str, budget: Extent) -> &str {
    let text = &text[..text.floor_char_boundary(budget.bytes)];
    match text.match_indices('\n').take(budget.lines).enumerate().last() {
        Some((index, (end, _))) if index + 1 == budget.lines || text.len() - end < LONGEST_DROPPED_FRAGMENT => {
            &text[..end]
        }
        _ => text,
    }
}

fn end_of(text: &str, budget: Extent) -> &str {
    let text = &text[text.ceil_char_boundary(text.len().saturating_sub(budget.bytes))..];
    match text.rmatch_indices('\n').take(budget.lines).enumerate().last() {
        Some((index, (start, _))) if index + 1 == budget.lines || start < LONGEST_DROPPED_FRAGMENT => {
            &text[start + 1..]
        }
        _ => text,
    }
}
