//! Fits other people's text into our messages and onto a terminal.

use std::borrow::Cow;

/// `text` with everything that could steer a terminal, or reorder what it shows, written as an escape.
pub fn printable(text: &str) -> Cow<'_, str> {
    let steers = |c: char| {
        (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
    };
    if !text.contains(steers) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.replace("\r\n", "\n").chars() {
        if steers(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    Cow::Owned(shown)
}

/// The first `limit` characters of `text`, with `…` if there were more.
pub fn abbreviate(text: &str, limit: usize) -> Cow<'_, str> {
    match text.char_indices().nth(limit) {
        Some((end, _)) => Cow::Owned(format!("{}…", &text[..end])),
        None => Cow::Borrowed(text),
    }
}

/// The first sentence of a description on one line, in about `limit` characters at most.
pub fn summary(description: &str, limit: usize) -> String {
    let mut line = String::new();
    for word in description.split_whitespace() {
        if !line.is_empty() {
            line.push(' ');
        }
        line.push_str(word);
        let ends_sentence = word.ends_with(['.', '。']) && !matches!(word, "e.g." | "i.e." | "(e.g.");
        if ends_sentence || line.len() > 4 * limit {
            break;
        }
    }
    abbreviate(&line, limit).into_owned()
}
