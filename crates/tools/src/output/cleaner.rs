//! Removes escape sequences and collapses redrawn lines. The result does not depend on how input is chunked.
//!
//! A carriage return replaces a line only if that line is being redrawn: its versions look alike, or it holds an erase
//! code. Anywhere else it is a line break, so that a CRLF field in the middle of a line loses no data.
//!
//! Unlike a terminal, this ends an unfinished sequence at the end of its line, so a stray byte cannot swallow the
//! rest of a log.

use wide::u8x16;

use super::redraw::{is_blanked_out, is_redraw};

/// A longer line is data, not a progress bar: it is passed on as it comes and can no longer be redrawn.
const LONGEST_REDRAWN_LINE: usize = 16 * 1024;

const BELL: u8 = 0x07;
const BACKSPACE: u8 = 0x08;
const ESCAPE: u8 = 0x1b;

#[derive(Clone, Copy, Default)]
enum State {
    #[default]
    Text,
    Escape,
    /// After `ESC [`, with the first number so far.
    Control(u8),
    /// In a title, a link or the like, which a bell or `ESC \` ends.
    Payload,
}

#[derive(Default)]
pub(crate) struct Cleaner {
    state: State,
    /// The unfinished line, held back between chunks while it can still be redrawn.
    line: Vec<u8>,
    /// How long the unfinished line is, counting what was passed on.
    line_length: usize,
    /// How much of the output `line_length` has taken in. It catches up only when it is needed.
    measured: usize,
    /// How much text has come since the last NUL.
    since_nul: usize,
    /// The cursor is back at the start, so the next text is a new version of the line.
    returned: bool,
    /// The version before the unfinished one. It is kept or dropped once we have seen all of its successor.
    previous: Vec<u8>,
    /// Whether the line holds an erase code, so that every version replaces the one before.
    is_erased: bool,
    /// How many bytes were seen that text does not hold.
    pub(super) junk: u64,
}

/// Cleans a whole text.
pub(crate) fn clean(bytes: &[u8]) -> Vec<u8> {
    let mut out = Vec::new();
    let mut cleaner = Cleaner::default();
    cleaner.push(bytes, &mut out);
    cleaner.finish(&mut out);
    out
}

impl Cleaner {
    /// Appends to `out` what can no longer change.
    pub(crate) fn push(&mut self, mut input: &[u8], out: &mut Vec<u8>) {
        out.append(&mut self.line);
        self.measured = out.len();
        while !input.is_empty() {
            let used = match self.state {
                State::Text => self.read_text(input, out),
                _ => self.read_sequence(input, out),
            };
            input = &input[used..];
        }
        if self.can_redraw(out) {
            self.line.extend(out.drain(out.len() - self.line_length..));
        }
    }

    pub(crate) fn finish(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.line);
        self.measured = out.len();
        self.settle_previous(out);
        self.line_length = 0;
    }

    pub(crate) fn unfinished_line(&self) -> &[u8] {
        &self.line
    }

    fn can_redraw(&mut self, out: &[u8]) -> bool {
        self.measure(out);
        self.line_length <= LONGEST_REDRAWN_LINE
    }

    /// Catches up with the text that was appended to `out`, in which a new line may have begun.
    fn measure(&mut self, out: &[u8]) {
        let fresh = &out[std::mem::replace(&mut self.measured, out.len())..];
        match memchr::memrchr(b'\n', fresh) {
            Some(newline) => (self.line_length, self.is_erased) = (fresh.len() - newline - 1, false),
            None => self.line_length = self.line_length.saturating_add(fresh.len()),
        }
    }

    /// Takes a run of plain text and the control byte after it.
    fn read_text(&mut self, input: &[u8], out: &mut Vec<u8>) -> usize {
        let length = plain_length(input);
        self.write(&input[..length], out);
        self.since_nul = self.since_nul.saturating_add(length);
        match input.get(length) {
            None => return length,
            Some(&ESCAPE) => self.state = State::Escape,
            Some(b'\r') => self.returned = true,
            Some(&BACKSPACE) => self.erase_character(out),
            // These separate names and fields, so they are shown, as their Unicode pictures.
            Some(&separator @ (0 | 0x1c..=0x1f)) => {
                self.junk += u64::from(separator == 0 && std::mem::take(&mut self.since_nul) < 2);
                self.write(&[0xe2, 0x90, 0x80 + separator], out);
            }
            Some(&BELL | 0x0b | 0x0c) => {}
            Some(_) => self.junk += 1,
        }
        length + 1
    }

    #[inline]
    fn write(&mut self, text: &[u8], out: &mut Vec<u8>) {
        let Some(&first) = text.first() else { return };
        if std::mem::take(&mut self.returned) && first != b'\n' {
            self.start_over(out);
        }
        if self.previous.is_empty() { out.extend_from_slice(text) } else { self.write_next_version(text, out) }
    }

    /// A version is over at the end of its line, or when it has grown too long to be held back.
    #[cold]
    fn write_next_version(&mut self, text: &[u8], out: &mut Vec<u8>) {
        self.measure(out);
        let room = LONGEST_REDRAWN_LINE.saturating_sub(self.line_length);
        let (version, rest) = text.split_at(memchr::memchr(b'\n', text).unwrap_or(text.len()).min(room));
        out.extend_from_slice(version);
        if !rest.is_empty() {
            self.settle_previous(out);
            out.extend_from_slice(rest);
        }
    }

    #[cold]
    fn start_over(&mut self, out: &mut Vec<u8>) {
        if !self.can_redraw(out) {
            return out.push(b'\n');
        }
        let version = out.len() - self.line_length..;
        self.is_erased |= !self.previous.is_empty() && is_blanked_out(&self.previous, &out[version]);
        self.settle_previous(out);
        self.previous.extend_from_slice(&out[out.len() - self.line_length..]);
        self.erase(self.line_length, out);
    }

    /// Drops the previous version if the current one redraws it, and otherwise gives it a line of its own.
    fn settle_previous(&mut self, out: &mut Vec<u8>) {
        if self.previous.is_empty() {
            return;
        }
        self.measure(out);
        let start = out.len() - self.line_length;
        if !self.is_erased && !is_redraw(&self.previous, &out[start..]) {
            out.splice(start..start, self.previous.iter().copied().chain(*b"\n"));
            self.measured = out.len();
        }
        self.previous.clear();
    }

    fn erase_character(&mut self, out: &mut Vec<u8>) {
        if !self.returned && self.can_redraw(out) {
            let line = &out[out.len() - self.line_length..];
            let continuation_bytes = line.iter().rev().take_while(|&byte| byte & 0xc0 == 0x80).count();
            self.erase(line.len().min(continuation_bytes + 1), out);
        }
    }

    fn erase(&mut self, bytes: usize, out: &mut Vec<u8>) {
        out.truncate(out.len() - bytes);
        self.line_length -= bytes;
        self.measured = out.len();
    }

    /// Takes bytes until the sequence ends. One that cannot be part of it is left to be read as text.
    fn read_sequence(&mut self, input: &[u8], out: &[u8]) -> usize {
        for (index, &byte) in input.iter().enumerate() {
            self.state = match (self.state, byte) {
                (State::Text, _) => return index,
                (_, ESCAPE) | (State::Escape, b' '..=b'/') => State::Escape,
                (State::Escape, b'[') => State::Control(0),
                (State::Escape, b']' | b'P' | b'X' | b'^' | b'_') => State::Payload,
                (State::Control(number), b'0'..=b'9') => {
                    State::Control(number.saturating_mul(10).saturating_add(byte - b'0'))
                }
                (State::Control(number), b' '..=b'?') => State::Control(number),
                // `G` goes to the first column and `K` erases. Node and others send them in place of a carriage return.
                (State::Control(number @ (0 | 1)), b'G') | (State::Control(number), b'K') => {
                    self.measure(out);
                    self.is_erased = true;
                    self.returned |= byte == b'G' || number == 2;
                    State::Text
                }
                (State::Escape | State::Control(_), b'0'..=b'~') | (State::Payload, BELL) => State::Text,
                (State::Payload, _) if byte != b'\n' => State::Payload,
                _ => {
                    self.state = State::Text;
                    return index;
                }
            };
        }
        input.len()
    }
}

/// How many bytes come before the first control byte other than a line break or a tab.
fn plain_length(input: &[u8]) -> usize {
    let first_control = |block: [u8; 16]| {
        let block = u8x16::from_array(block);
        let is = |byte| block.simd_eq(u8x16::splat(byte));
        let is_low = block.min(u8x16::splat(0x1f)).simd_eq(block);
        ((is_low & !is(b'\n') & !is(b'\t')) | is(0x7f)).to_bitmask().trailing_zeros() as usize
    };
    let (blocks, rest) = input.as_chunks::<16>();
    for (index, &block) in blocks.iter().enumerate() {
        if let offset @ ..16 = first_control(block) {
            return 16 * index + offset;
        }
    }
    // The padding is a control byte, so the search ends there at the latest.
    let mut last = [0; 16];
    last[..rest.len()].copy_from_slice(rest);
    16 * blocks.len() + first_control(last)
}
