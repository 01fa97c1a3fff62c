//! Bounds what is remembered of a stream: its start, its end, and the likeliest failures between them.
//!
//! A stream is sifted in blocks of a fixed size, so the result does not depend on how it is chunked. Most streams end
//! before the first block is sifted, and cost only a copy.

use aho_corasick::{AhoCorasick, MatchKind};

use super::signs::{READ_BYTES, Signs, Verdict};
use super::timestamp::without_timestamp;
use super::words::{FAILURE_STEMS, LONGEST_STEM};

const BLOCK_BYTES: usize = 128 * 1024;

/// A passage is this much text before and after the start of a failure's line.
const BEFORE: usize = 1_000;
const AFTER: usize = 2_500;
const MAX_PASSAGES: usize = 96;

const REMEMBERED_SHAPES: usize = 1_024;

/// These bound the time that a block takes. Finding a failure's line is one unit of effort and reading it several.
/// With a third spent, lines that repeat a phrase are no longer read. With all spent, the rest of the block is skipped.
const MAX_EFFORT: usize = 6_000;
const MAX_READS_OF_PHRASE: u8 = 8;

#[derive(Clone, Default)]
pub(in crate::output) struct Sieve {
    /// The end of the stream: one to two blocks, once it is that long.
    recent: Vec<u8>,
    offset: usize,
    newlines: usize,
    /// In the stream's order. The first is the whole first block.
    passages: Vec<Passage>,
    /// A passage must be worth more than this to be kept.
    least_worth: u32,
    /// How often each of the latest shapes was seen, in a slot chosen by the shape.
    shapes: Vec<(u64, u32)>,
    stems: Option<AhoCorasick>,
}

/// A part of a stream.
#[derive(Clone)]
pub(super) struct Passage {
    pub(super) text: Vec<u8>,
    /// How many bytes of the stream come before it.
    pub(super) offset: usize,
    /// How many line breaks do.
    pub(super) newlines: usize,
    worth: u32,
}

impl Sieve {
    pub(in crate::output) fn of(text: &[u8]) -> Self {
        let mut sieve = Self::default();
        sieve.push(text);
        sieve
    }

    pub(in crate::output) fn push(&mut self, mut bytes: &[u8]) {
        while !bytes.is_empty() {
            if self.recent.len() == 2 * BLOCK_BYTES {
                self.sift_block();
            }
            let (fitting, rest) = bytes.split_at(bytes.len().min(2 * BLOCK_BYTES - self.recent.len()));
            self.recent.extend_from_slice(fitting);
            bytes = rest;
        }
    }

    /// How long the stream is.
    pub(in crate::output) fn len(&self) -> usize {
        self.offset + self.recent.len()
    }

    /// How many lines it has.
    pub(in crate::output) fn line_count(&self) -> usize {
        self.newlines
            + count_newlines(&self.recent)
            + usize::from(self.recent.last().is_some_and(|&last| last != b'\n'))
    }

    /// What is remembered, in order, with a gap between any two parts.
    pub(super) fn parts(&self) -> Vec<Passage> {
        let recent = Passage { text: self.recent.clone(), offset: self.offset, newlines: self.newlines, worth: 0 };
        let mut parts: Vec<Passage> = Vec::new();
        for passage in self.passages.iter().chain([&recent]) {
            match parts.last_mut() {
                Some(last) if passage.offset <= last.offset + last.text.len() => {
                    let known = last.offset + last.text.len() - passage.offset;
                    last.text.extend_from_slice(passage.text.get(known..).unwrap_or_default());
                }
                _ => parts.push(passage.clone()),
            }
        }
        parts
    }

    fn sift_block(&mut self) {
        if self.offset == 0 {
            self.keep(0..BLOCK_BYTES, u32::MAX);
            self.shapes = vec![(0, 0); REMEMBERED_SHAPES];
            self.stems = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(FAILURE_STEMS).ok();
        }
        self.keep_failures();
        self.newlines += count_newlines(&self.recent[..BLOCK_BYTES]);
        self.offset += BLOCK_BYTES;
        self.recent.drain(..BLOCK_BYTES);
    }

    /// Keeps the passages round the best failures of the block.
    fn keep_failures(&mut self) {
        // The search runs a little ahead of the block, so that the text before a failure is still there.
        let (mut from, until) = (BEFORE, BEFORE + BLOCK_BYTES + LONGEST_STEM);
        let (mut effort, mut phrases) = (0, [0_u8; 4_096]);
        while effort < MAX_EFFORT
            && let Some(stem) = self.stems.as_ref().and_then(|stems| stems.find(self.recent.get(from..until)?))
        {
            let found = from + stem.start();
            let end = memchr::memchr(b'\n', &self.recent[found..]).map_or(self.recent.len(), |length| found + length);
            (from, effort) = (end, effort + 1);
            let seen = &mut phrases[phrase(&self.recent[found..end]) % 4_096];
            *seen = seen.saturating_add(1);
            let earliest = found - READ_BYTES;
            if (effort < MAX_EFFORT / 3 || *seen <= MAX_READS_OF_PHRASE)
                && let Some(newline) = memchr::memrchr(b'\n', &self.recent[earliest..found])
            {
                let start = earliest + newline + 1;
                effort += 2 + (end - start).min(READ_BYTES) / 12;
                let worth = self.worth(Signs::of(without_timestamp(&self.recent[start..end])));
                if worth > self.least_worth {
                    self.keep(start.saturating_sub(BEFORE)..start + AFTER, worth);
                }
            }
        }
    }

    /// A line is worth more the plainer its failure is, and the fewer lines like it came before.
    fn worth(&mut self, signs: Signs) -> u32 {
        let worth: u32 = match signs.verdict {
            Verdict::Failed if signs.has_log_level => 9,
            Verdict::Failed => 12,
            Verdict::Mention => 6,
            _ => return 0,
        };
        let mut doublings = |shape: u64| {
            let slot = &mut self.shapes[(shape >> 48) as usize % REMEMBERED_SHAPES];
            *slot = (shape, if slot.0 == shape { slot.1.saturating_add(1) } else { 1 });
            slot.1.ilog2()
        };
        // An opening is counted under its complement, since it may be the whole of the shape.
        let repeats = doublings(signs.shape) + doublings(!signs.opening).min(4);
        (worth + 2 * u32::from(signs.has_own_place())).saturating_sub(repeats)
    }

    fn keep(&mut self, range: std::ops::Range<usize>, worth: u32) {
        if self.passages.len() == MAX_PASSAGES
            && let Some(least) = self.passages.iter().rposition(|passage| passage.worth == self.least_worth)
        {
            self.passages.remove(least);
        }
        let (offset, newlines) =
            (self.offset + range.start, self.newlines + count_newlines(&self.recent[..range.start]));
        self.passages.push(Passage { text: self.recent[range].to_vec(), offset, newlines, worth });
        if self.passages.len() == MAX_PASSAGES {
            self.least_worth = self.passages.iter().map(|passage| passage.worth).min().unwrap_or_default();
        }
    }
}

/// A hash of the first letters of `text`.
fn phrase(text: &[u8]) -> usize {
    let letters = text.iter().take(24).filter(|byte| byte.is_ascii_alphabetic());
    letters.fold(0, |hash: usize, &letter| hash.wrapping_mul(31).wrapping_add(letter.into()))
}

fn count_newlines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
