//! What is remembered of a stream, as lines that know their place in it.

use super::sieve::Passage;
use super::timestamp::without_timestamp;

/// What is left of a line at the edge of a passage is dropped, unless it is this long.
const SHORTEST_FRAGMENT: usize = 500;

/// Even an empty line is counted as this long, so that a limit on bytes is one on lines too.
pub(super) const LEAST_LINE_BYTES: usize = 6;

/// A line without its line break, or a piece of one.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Line<'a> {
    pub(super) text: &'a [u8],
    /// How many bytes of the stream come before `text`.
    pub(super) offset: usize,
    /// How many lines come before this one.
    pub(super) index: usize,
    pub(super) lacks_start: bool,
    pub(super) lacks_end: bool,
    /// It starts with a timestamp, as only some of the stream's lines do, so it comes from a program's own log.
    pub(super) is_logged: bool,
}

impl<'a> Line<'a> {
    pub(super) fn end(&self) -> usize {
        self.offset + self.text.len()
    }

    pub(super) fn is_blank(&self) -> bool {
        self.text.trim_ascii_start().is_empty()
    }

    /// What it is counted as at least, with its line break.
    pub(super) fn least_bytes(&self) -> usize {
        LEAST_LINE_BYTES.max(self.text.len() + 1)
    }

    /// Whether it comes right after `other`, with nothing lost between them.
    pub(super) fn follows(&self, other: &Self) -> bool {
        self.index == other.index + 1 && !self.lacks_start && !other.lacks_end
    }

    /// The line, or if it is longer than `width` its two ends.
    pub(super) fn shortened(self, width: usize) -> impl Iterator<Item = Self> {
        let start = |bytes| Self { text: &self.text[..self.border(bytes)], lacks_end: true, ..self };
        let end = |bytes| self.from(self.border(self.text.len() - bytes), true);
        let pieces = match self {
            _ if self.text.len() <= width => [Some(self), None],
            Self { lacks_end: true, .. } => [Some(start(width)), None],
            Self { lacks_start: true, .. } => [Some(end(width)), None],
            _ => [Some(start(width / 2)), Some(end(width / 4))],
        };
        pieces.into_iter().flatten()
    }

    fn from(self, at: usize, lacks_start: bool) -> Self {
        Self { text: &self.text[at..], offset: self.offset + at, lacks_start, ..self }
    }

    /// The start of the character at `at`.
    fn border(&self, at: usize) -> usize {
        (at.saturating_sub(3)..=at).rfind(|&at| !continues_character(self.text[at])).unwrap_or(at)
    }

    /// Drops the halves of characters that a passage's edges leave.
    fn with_whole_characters(mut self) -> Self {
        if self.lacks_end {
            self.text = &self.text[..self.border(self.text.len() - 1)];
        }
        let halves = self.text.iter().take(3).take_while(|&&byte| self.lacks_start && continues_character(byte));
        self.from(halves.count(), self.lacks_start)
    }

    /// The text after a leading timestamp.
    pub(super) fn message(&self) -> &'a [u8] {
        if self.lacks_start { self.text } else { without_timestamp(self.text) }
    }
}

fn continues_character(byte: u8) -> bool {
    byte & 0xc0 == 0x80
}

/// The lines of the parts of a stream that is `length` bytes long.
pub(super) fn lines(parts: &[Passage], length: usize) -> Vec<Line<'_>> {
    let mut lines: Vec<Line<'_>> = Vec::new();
    for part in parts {
        let mut offset = part.offset;
        for (index, text) in (part.newlines..).zip(part.text.split_inclusive(|&byte| byte == b'\n')) {
            let whole = text.strip_suffix(b"\n");
            let line = Line {
                text: whole.unwrap_or(text),
                offset,
                index,
                lacks_start: offset == part.offset && offset > 0,
                lacks_end: whole.is_none() && offset + text.len() < length,
                is_logged: false,
            };
            offset += text.len();
            if !line.lacks_start && !line.lacks_end {
                lines.push(line);
            } else if line.text.len() >= SHORTEST_FRAGMENT {
                lines.push(line.with_whole_characters());
            }
        }
    }
    drop_timestamps(&mut lines);
    lines
}

/// Timestamps on most lines say nothing of any one, and are dropped. A few may be data, and stay.
fn drop_timestamps(lines: &mut [Line<'_>]) {
    let stamped = lines.iter().filter(|line| line.message().len() < line.text.len()).count();
    let filled = lines.iter().filter(|line| !line.text.is_empty()).count();
    for line in lines {
        let stamp = line.text.len() - line.message().len();
        line.is_logged = stamp > 0 && stamped * 20 < filled * 19;
        if stamped * 2 > filled {
            *line = line.from(stamp, line.lacks_start);
        }
    }
}
