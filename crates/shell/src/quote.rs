//! Text becomes a word that a shell leaves as it is.

use std::borrow::Cow;

use crate::names::Names;

/// The words that a shell takes for syntax where a command starts.
const KEYWORDS: Names = Names("case coproc do done elif else esac fi for function if in select then until while");

/// Whether a word has only characters that mean nothing to a shell, a header or a `@replaces` pattern.
pub fn is_plain(word: &str) -> bool {
    !word.is_empty() && word.chars().all(is_plain_char)
}

pub(crate) fn is_plain_char(character: char) -> bool {
    character.is_alphanumeric() || "_@%+=:,./-".contains(character)
}

/// The word as it must be written in a command line: as it is where that is safe, or else in single quotes.
pub fn quote(word: &str) -> Cow<'_, str> {
    // zsh replaces `=name` with the path of that program.
    if is_plain(word) && !KEYWORDS.has(word) && !word.starts_with('=') {
        Cow::Borrowed(word)
    } else {
        Cow::Owned(format!("'{}'", word.replace('\'', r"'\''")))
    }
}
