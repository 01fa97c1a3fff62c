//! What one line shows by itself: its verdict, whether it gives a place or totals, and its shape.

use super::words::{Meaning, is_library_folder, meaning, meaning_of_symbol, meaning_of_type};

/// Only the start of a line is read.
pub(super) const READ_BYTES: usize = 400;

/// What a line says of the work.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Verdict {
    #[default]
    None,
    /// It has a word that may describe a failure: `expected`, `cannot`.
    Trouble,
    /// It speaks of a failure within a sentence.
    Mention,
    Information,
    Warning,
    Passed,
    /// It is labelled as a failure: `error:`, `FAIL`, `✗`, `2 failed`.
    Failed,
}

#[derive(Clone, Copy, Debug, Default)]
#[expect(clippy::struct_excessive_bools, reason = "the signs are independent of one another")]
pub(super) struct Signs {
    pub(super) verdict: Verdict,
    /// Its label is the log level `ERROR`, which passing tests print too.
    pub(super) has_log_level: bool,
    /// It names a file and a line in it.
    pub(super) has_place: bool,
    /// That comes first and a message follows, as in a compiler's or a linter's finding.
    pub(super) starts_with_place: bool,
    /// It names a file of a library.
    pub(super) is_in_library: bool,
    /// It counts tests or problems, and not only zeros.
    pub(super) has_totals: bool,
    /// A hash that lines share if they differ only in names and numbers.
    pub(super) shape: u64,
    /// The shape up to the word that gave the verdict, which the failures of one report share.
    pub(super) opening: u64,
}

impl Signs {
    pub(super) fn of(line: &[u8]) -> Self {
        let line = line[..line.len().min(READ_BYTES)].trim_ascii();
        let mut signs = Self::default();
        if quotes_source(line) {
            return signs;
        }
        let (mut at, mut previous, mut quote) = (0, &line[..0], None);
        while let Some(&byte) = line.get(at) {
            if !byte.is_ascii_alphanumeric() {
                match byte {
                    b'\'' | b'`' if quote.is_some() => quote = None,
                    b'\'' | b'`' if at > 0 && matches!(line[at - 1], b' ' | b'(') => quote = Some(byte),
                    0xc0.. => signs.read_symbol(&line[at..], previous.is_empty() || line[at - 1] == b' '),
                    _ => {}
                }
                at += 1;
                continue;
            }
            let token = Token::at(line, at, previous);
            (at, previous) = (at + token.text.len(), token.text);
            if token.is_word && quote.is_none() {
                signs.add_to_shape(token.text);
                signs.read_word(&token);
            } else if !token.is_number() {
                signs.read_name(&token);
            } else if token.previous == b"line" {
                signs.has_place = true;
            }
        }
        signs
    }

    /// Whether it gives a place in the project's own code.
    pub(super) fn has_own_place(&self) -> bool {
        self.has_place && !self.is_in_library
    }

    fn add_to_shape(&mut self, word: &[u8]) {
        let packed = word.iter().fold(0_u64, |packed, &byte| packed.rotate_left(7) ^ u64::from(byte));
        self.shape = (self.shape.rotate_left(23) ^ packed).wrapping_mul(0x9e37_79b9_7f4a_7c15);
    }

    fn read_symbol(&mut self, text: &[u8], stands_apart: bool) {
        if let Some(meaning) = meaning_of_symbol(text).filter(|_| stands_apart) {
            self.add_to_shape(&text[..2]);
            self.judge(meaning, true);
        }
    }

    fn read_word(&mut self, token: &Token<'_>) {
        let Some(meaning) = meaning(token.text) else { return };
        let is_countable = !matches!(meaning, Meaning::Trouble | Meaning::Information);
        if is_countable && let Some(count) = token.count_before().or_else(|| token.count_after()) {
            let is_zero = count == b"0" || !count[0].is_ascii_digit();
            self.has_totals |= !is_zero;
            if meaning == Meaning::Failure && !is_zero {
                self.judge(meaning, true);
            }
        } else if meaning == Meaning::Success && token.previous == b"not" {
            self.judge(Meaning::Failure, true);
        } else {
            self.has_log_level |=
                self.verdict < Verdict::Failed && token.text == b"ERROR" && !token.after.starts_with(b":");
            self.judge(meaning, token.is_label());
        }
    }

    /// Reads a path or an identifier. The words in those tell nothing: a passing test may be called `test_error`.
    fn read_name(&mut self, token: &Token<'_>) {
        let name = token.text;
        if let Some(meaning) = meaning_of_type(name) {
            let is_label = matches!(token.after, [] | [b':', b' ', ..] | [b':'] | [b' ', b'[', ..]);
            self.add_to_shape(name);
            self.judge(meaning, is_label);
        }
        if let [b':' | b'(', b'0'..=b'9', ..] | [b' ', b'(', b'0'..=b'9', ..] | [b'"', b',', ..] = token.after
            && name.contains(&b'.')
            && !matches!(token.after, [b' ', ..] if !token.previous.is_empty())
        {
            self.has_place = true;
            self.starts_with_place |= token.previous.is_empty() && token.after.contains(&b' ');
            self.is_in_library |= name.split(|&byte| byte == b'/').any(is_library_folder);
        }
    }

    /// The first label decides, as what follows it is a message or a test's name. A log level alone does not.
    fn judge(&mut self, meaning: Meaning, is_label: bool) {
        let verdict = match (meaning, is_label) {
            (Meaning::Failure, true) => Verdict::Failed,
            (Meaning::Failure, false) => Verdict::Mention,
            (Meaning::Trouble, _) => Verdict::Trouble,
            (Meaning::Warning, true) => Verdict::Warning,
            (Meaning::Information, true) => Verdict::Information,
            (Meaning::Success, true) => Verdict::Passed,
            _ => return,
        };
        if self.verdict < verdict && self.verdict <= Verdict::Information {
            (self.verdict, self.opening) = (verdict, self.shape);
        }
    }
}

/// Whether a line shows source code behind its line number, as in `> 12 | throw new Error()`.
fn quotes_source(line: &[u8]) -> bool {
    let line = line.strip_prefix(b">").unwrap_or(line).trim_ascii_start();
    let digits = line.iter().take_while(|byte| byte.is_ascii_digit()).count();
    let rest = line[digits..].trim_ascii_start();
    digits > 0 && (rest.starts_with(b"|") || rest.starts_with("│".as_bytes()))
}

/// A word, a number, a path or an identifier, and the text round it.
struct Token<'a> {
    text: &'a [u8],
    before: &'a [u8],
    after: &'a [u8],
    /// The token before this one, or nothing.
    previous: &'a [u8],
    is_word: bool,
}

impl<'a> Token<'a> {
    fn at(line: &'a [u8], start: usize, previous: &'a [u8]) -> Self {
        let (before, rest) = line.split_at(start);
        let run = |from: usize, fits: fn(&u8) -> bool| from + rest[from..].iter().take_while(|byte| fits(byte)).count();
        let capitals = run(0, u8::is_ascii_uppercase);
        let letters = if capitals > 1 { capitals } else { run(capitals, u8::is_ascii_lowercase) };
        let mut end = letters;
        loop {
            end += match rest[end..] {
                [next, ..] if next.is_ascii_alphanumeric() || matches!(next, b'_' | b'/') => 1,
                [b'.' | b'-', next, ..] if next.is_ascii_alphanumeric() => 2,
                [b':', b':', next, ..] if next.is_ascii_alphabetic() => 3,
                _ => break,
            };
        }
        let (text, after) = rest.split_at(end);
        let is_word = end == letters && !matches!(before, [.., b'_' | b'/' | b'$'] | [.., b' ' | b'-', b'-']);
        Self { text, before, after, previous, is_word }
    }

    fn is_number(&self) -> bool {
        self.text[0].is_ascii_digit()
    }

    /// Whether the word stands out from a sentence: by capitals, by punctuation, or as the first or last of its line.
    fn is_label(&self) -> bool {
        self.previous.is_empty()
            || self.text.last().is_some_and(u8::is_ascii_uppercase)
            || matches!(self.after, [b':' | b'[' | b']' | b'!', ..] | [b' ', b' ', ..])
            || matches!(self.before, [.., b':' | b'-' | b'.' | b' ', b' '])
    }

    /// The number that this word counts from before it: `2 failed`, `no errors`.
    fn count_before(&self) -> Option<&'a [u8]> {
        let count = self.previous;
        let is_count = count.iter().all(u8::is_ascii_digit) || count.eq_ignore_ascii_case(b"no");
        if count.is_empty() || !is_count || self.after.starts_with(b":") {
            return None;
        }
        match self.before.strip_suffix(b" ")?.strip_suffix(count)? {
            // In `job 7 failed`, the number only says which job.
            [.., b'a'..=b'r' | b't'..=b'z', b' '] if self.text.ends_with(b"ed") => None,
            [] | [.., b' ' | b'(' | b'['] => Some(count),
            _ => None,
        }
    }

    /// The number that this word counts from after it: `failures=2`, `pass 2`.
    fn count_after(&self) -> Option<&'a [u8]> {
        let is_any = |words: [&str; 4]| words.iter().any(|word| self.text.eq_ignore_ascii_case(word.as_bytes()));
        let value = match self.after {
            [b':' | b'=', value @ ..] => value,
            // `Error 2` gives a code, and `ok 2` a test's number.
            [b' ', value @ ..] if !is_any(["error", "ok", "test", "warning"]) => value,
            _ => return None,
        };
        let value = value.trim_ascii_start();
        let (digits, rest) = value.split_at(value.iter().take_while(|byte| byte.is_ascii_digit()).count());
        (!digits.is_empty() && matches!(rest, [] | [b',' | b')' | b';', ..] | [b'.'] | [b' ', b'|' | b']', ..]))
            .then_some(digits)
    }
}
