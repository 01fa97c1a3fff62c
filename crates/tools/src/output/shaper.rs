//! Takes one stream through the three stages: cleaning, masking and cutting.

use std::borrow::Cow;

use memchr::memmem;

use super::cleaner::Cleaner;
use super::excerpt::{NOTE_START, Sieve};
use super::window::{Extent, Window, decode};
use super::{Kept, Masker, abbreviate};
use crate::Secrets;

const LONGEST_PROGRESS_LINE: usize = 200;

/// After this much, a stream that looks binary is only counted.
const BINARY_VERDICT_BYTES: u64 = 64 * 1024;

/// How far from the end of binary output a line of our own is looked for.
const LONGEST_NOTE: usize = 4_000;

pub(super) struct Shaper<'a> {
    cleaner: Cleaner,
    masker: Masker<'a>,
    pub(super) window: Window<'a>,
    cleaned: Vec<u8>,
    masked: Vec<u8>,
    received: u64,
    only_counting: bool,
    /// What is shown in place of a stream that is not text.
    stand_in: Option<String>,
}

impl<'a> Shaper<'a> {
    pub(super) fn new(secrets: &'a Secrets, window: Window<'a>) -> Self {
        let (cleaner, masker) = (Cleaner::default(), Masker::new(secrets));
        Self {
            cleaner,
            masker,
            window,
            cleaned: Vec::new(),
            masked: Vec::new(),
            received: 0,
            only_counting: false,
            stand_in: None,
        }
    }

    pub(super) fn push(&mut self, bytes: &[u8]) {
        let was_undecided = self.received < BINARY_VERDICT_BYTES;
        self.received += bytes.len() as u64;
        if self.only_counting {
            if let Some(note) = memmem::find(bytes, NOTE_START.as_bytes()) {
                self.cleaner.push(b"\n", &mut self.cleaned);
                self.cleaner.push(&bytes[note..], &mut self.cleaned);
                self.pass_on();
            }
            return;
        }
        self.cleaner.push(bytes, &mut self.cleaned);
        self.pass_on();
        self.only_counting = was_undecided && self.received >= BINARY_VERDICT_BYTES && self.is_binary();
    }

    pub(super) fn finish(&mut self) {
        self.cleaner.finish(&mut self.cleaned);
        self.pass_on();
        self.masker.finish(&mut self.masked);
        self.pass_on();
        self.stand_in = self.is_binary().then(|| self.describe_binary());
    }

    fn pass_on(&mut self) {
        self.masker.push(&self.cleaned, &mut self.masked);
        self.window.push(&self.masked);
        self.cleaned.clear();
        self.masked.clear();
    }

    /// A stray NUL or some Latin-1 does not make text binary. Random bytes are a tenth controls and half invalid.
    fn is_binary(&self) -> bool {
        if self.only_counting {
            return true;
        }
        let head = self.window.head();
        let invalid: usize = head.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
        let many_controls = self.cleaner.junk >= 2 && self.cleaner.junk * 20 > self.received;
        many_controls || (invalid >= 4 && invalid * 4 > head.len())
    }

    /// Has the stream shown as `text`, whatever it held.
    pub(super) fn replace(&mut self, text: String) {
        self.stand_in = Some(text);
    }

    /// What is shown of binary output: its size, and a line of our own that follows it.
    fn describe_binary(&self) -> String {
        let tail = self.window.tail();
        let tail = &tail[tail.len().saturating_sub(LONGEST_NOTE)..];
        let note = memmem::rfind(tail, NOTE_START.as_bytes()).map(|start| format!("\n{}", decode(&tail[start..])));
        let (bytes, note) = (self.received, note.unwrap_or_default());
        format!("[{bytes} bytes of binary output, not shown. Have the tool write it to a file.]{note}")
    }

    /// The whole stream, unless it is too long for any reply.
    pub(super) fn whole(&self) -> Option<String> {
        self.stand_in.clone().or_else(|| self.window.whole())
    }

    /// What an excerpt is made from.
    pub(super) fn sieve(&self) -> Cow<'_, Sieve> {
        self.stand_in.as_ref().map_or_else(|| self.window.sieve(), |text| Cow::Owned(Sieve::of(text.as_bytes())))
    }

    /// The stream if it fits the budget, and otherwise its two ends.
    pub(super) fn render(&mut self, budget: Extent) -> String {
        self.stand_in.clone().unwrap_or_else(|| self.window.render(budget))
    }

    /// The stream for reading it again, if it is text.
    pub(super) fn into_kept(self) -> Option<Kept> {
        (self.received > 0 && self.stand_in.is_none()).then(|| self.window.into_kept())
    }

    pub(super) fn latest_line(&self) -> Option<String> {
        if self.is_binary() {
            return None;
        }
        let tail = self.window.tail();
        let mut recent = tail[tail.len().saturating_sub(16 * LONGEST_PROGRESS_LINE)..].to_vec();
        // A copy that is never finished keeps back the start of a secret whose end has not come yet.
        self.masker.clone().push(self.cleaner.unfinished_line(), &mut recent);
        let recent = decode(&recent);
        let line = recent.lines().map(str::trim).rfind(|line| !line.is_empty())?;
        Some(abbreviate(line, LONGEST_PROGRESS_LINE).into_owned())
    }
}
