//! Removes escape sequences and collapses redrawn lines. The result does not depend on how input is chunked.
//!
//! Unlike a terminal, this ends an unfinished sequence at the end of its line, so a stray byte cannot swallow the
//! rest of a log.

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
pub(super) struct Cleaner {
    state: State,
    /// The unfinished line, held back between chunks while it can still be redrawn.
    line: Vec<u8>,
    /// How long the unfinished line is, counting what was passed on.
    line_length: usize,
    /// The cursor is back at the start, so the next text replaces the line.
    returned: bool,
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
    pub(super) fn push(&mut self, mut input: &[u8], out: &mut Vec<u8>) {
        out.append(&mut self.line);
        while !input.is_empty() {
            let used = match self.state {
                State::Text => self.read_text(input, out),
                _ => self.read_sequence(input),
            };
            input = &input[used..];
        }
        if self.can_redraw() {
            self.line.extend(out.drain(out.len() - self.line_length..));
        }
    }

    pub(super) fn finish(&mut self, out: &mut Vec<u8>) {
        out.append(&mut self.line);
        self.line_length = 0;
    }

    pub(super) fn unfinished_line(&self) -> &[u8] {
        &self.line
    }

    fn can_redraw(&self) -> bool {
        self.line_length <= LONGEST_REDRAWN_LINE
    }

    /// Takes a run of plain text and the control byte after it.
    fn read_text(&mut self, input: &[u8], out: &mut Vec<u8>) -> usize {
        let length = plain_length(input);
        self.write(&input[..length], out);
        match input.get(length) {
            None => return length,
            Some(&ESCAPE) => self.state = State::Escape,
            Some(b'\r') => self.returned = true,
            Some(&BACKSPACE) => self.erase_character(out),
            Some(0) => {
                self.junk += 1;
                self.write("\u{fffd}".as_bytes(), out);
            }
            Some(&BELL | 0x0b | 0x0c) => {}
            Some(_) => self.junk += 1,
        }
        length + 1
    }

    fn write(&mut self, text: &[u8], out: &mut Vec<u8>) {
        let Some(&first) = text.first() else { return };
        if std::mem::take(&mut self.returned) && first != b'\n' {
            if self.can_redraw() {
                out.truncate(out.len() - self.line_length);
            } else {
                out.push(b'\n');
            }
            self.line_length = 0;
        }
        out.extend_from_slice(text);
        self.line_length = match memchr::memrchr(b'\n', text) {
            Some(newline) => text.len() - newline - 1,
            None => self.line_length.saturating_add(text.len()),
        };
    }

    fn erase_character(&mut self, out: &mut Vec<u8>) {
        while self.can_redraw() && !self.returned && self.line_length > 0 {
            self.line_length -= 1;
            let is_continuation = out.pop().is_some_and(|byte| byte & 0xc0 == 0x80);
            if !is_continuation {
                break;
            }
        }
    }

    /// Takes bytes until the sequence ends. One that cannot be part of it is left to be read as text.
    fn read_sequence(&mut self, input: &[u8]) -> usize {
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
                // To the first column, or erase the whole line: what Node and others send for a carriage return.
                (State::Control(0 | 1), b'G') | (State::Control(2), b'K') => {
                    self.returned = true;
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

#[expect(clippy::needless_bitwise_bool, reason = "without branches, it compiles to vector instructions")]
fn is_control(byte: u8) -> bool {
    (byte < 0x20) & (byte != b'\n') & (byte != b'\t') | (byte == 0x7f)
}

/// How many bytes come before the first control byte.
fn plain_length(input: &[u8]) -> usize {
    // Without an early exit inside a block, the compiler tests all its bytes at once.
    let is_plain = |block: &&[u8; 16]| !block.iter().fold(false, |found, &byte| found | is_control(byte));
    let skipped = 16 * input.as_chunks::<16>().0.iter().take_while(is_plain).count();
    skipped + input[skipped..].iter().take_while(|&&byte| !is_control(byte)).count()
}
