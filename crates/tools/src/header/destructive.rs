//! Finds a `@destructive` that is not written as a proper tag.
//!
//! Other unknown or misplaced tags are ignored. Ignoring this one would let a tool run unasked when its author meant it
//! to ask, so anything that looks like an attempt at it counts.

use std::ops::Range;

const TAG: &str = "destructive";

/// These are two slips away from the tag, but mean something else.
const OTHER_WORDS: [&str; 3] = ["destructure", "descriptive", "instructive"];

/// A longer line is minified code or data.
const LONGEST_LINE: usize = 2_000;

/// Whether `word` is `@destructive`, perhaps misspelt or with punctuation after it.
pub(super) fn resembles_tag(word: &str) -> bool {
    let Some(rest) = word.strip_prefix('@').map(|rest| rest.trim_start_matches(['@', ' '])) else { return false };
    let (name, after) = rest.split_at(rest.find(|c: char| !c.is_ascii_alphabetic()).unwrap_or(rest.len()));
    // `@destructive/package` names a package.
    if !(TAG.len() - 3..=TAG.len() + 4).contains(&name.len()) || after.starts_with('/') {
        return false;
    }
    let name = name.to_ascii_lowercase();
    let is_opposite = ["non", "not", "un", "in"].iter().any(|prefix| name.starts_with(prefix));
    let is_other = is_opposite || name == "description" || OTHER_WORDS.contains(&name.as_str());
    !is_other && (name.starts_with(TAG) || name == "destruct" || strsim::osa_distance(&name, TAG) <= 2)
}

/// The first word in `text` that resembles the tag, and that begins a line or a comment, or ends a comment.
pub(super) fn find_attempt(text: &str) -> Option<Range<usize>> {
    let is_marker = |c: char| c.is_whitespace() || "\u{feff}#/*-;%!<\"'".contains(c);
    memchr::memchr_iter(b'@', text.as_bytes()).filter(|&at| resembles_tag(&text[at..])).find_map(|at| {
        let nearby = &text[text.floor_char_boundary(at.saturating_sub(LONGEST_LINE))..at];
        let before = nearby.rsplit('\n').next()?;
        let rest = text[at..text.floor_char_boundary(at + LONGEST_LINE)].lines().next()?.trim_end();
        let name_start = rest.find(|c: char| c.is_ascii_alphabetic())?;
        let length = rest[name_start..].find(char::is_whitespace).map_or(rest.len(), |end| name_start + end);
        let (word, after) = rest.split_at(length);
        // A quote after it means that the script only mentions the tag, as `grep '# @destructive' *` does.
        let is_quoted = word.ends_with(['"', '\'', '`']) && !word.ends_with("\"\"\"");
        let is_in_comment = ["#", "//", "--", "/*"].iter().any(|marker| before.contains(marker));
        let ends_comment = is_in_comment && before.ends_with(is_marker) && after.chars().all(is_marker);
        (!is_quoted && (before.chars().all(is_marker) || ends_comment)).then_some(at..at + length)
    })
}
