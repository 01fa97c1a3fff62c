//! A marked block in a Markdown file.

use std::ops::Range;

use super::{EditError, line_break};

pub(super) const START: &str = "<!-- toolbang:start -->";
pub(super) const END: &str = "<!-- toolbang:end -->";

/// The text with `body` as its block, which goes at the end if it is new.
pub(crate) fn put(text: &str, body: &str) -> Result<String, EditError> {
    let eol = line_break(text);
    // Prettier would add these blank lines, and the block would then count as outdated.
    let block = format!("{START}\n\n{body}\n\n{END}").replace('\n', eol);
    Ok(match find(text)? {
        Some(old) => [&text[..old.start], &block, &text[old.end..]].concat(),
        None if text.is_empty() => block + eol,
        // The end of the file stays as it was, so that removal can restore it.
        None if text.ends_with('\n') => [text, eol, &block, eol].concat(),
        None => [text, eol, eol, &block].concat(),
    })
}

/// The text without its block.
pub(crate) fn remove(text: &str) -> Result<String, EditError> {
    let Some(block) = find(text)? else { return Ok(text.to_owned()) };
    let eol = line_break(text);
    let (before, after) = (&text[..block.start], &text[block.end..]);
    let without_blank_line = before.strip_suffix(eol).filter(|rest| rest.ends_with('\n')).unwrap_or(before);
    Ok(match after.strip_prefix("\r\n").or(after.strip_prefix('\n')) {
        Some(after) => [without_blank_line, after].concat(),
        None => [without_blank_line.strip_suffix(eol).unwrap_or(without_blank_line), after].concat(),
    })
}

/// A mark counts only alone on its line, so that prose may mention it.
fn find(text: &str) -> Result<Option<Range<usize>>, EditError> {
    let lines = |mark: &'static str| -> Vec<usize> {
        let is_alone = |&at: &usize| {
            let before = text[..at].trim_end_matches([' ', '\t']);
            let after = text[at + mark.len()..].trim_start_matches([' ', '\t', '\r']);
            (before.is_empty() || before.ends_with('\n')) && (after.is_empty() || after.starts_with('\n'))
        };
        text.match_indices(mark).map(|(at, _)| at).filter(is_alone).collect()
    };
    match (&lines(START)[..], &lines(END)[..]) {
        ([], []) => Ok(None),
        (&[start], &[end]) if start < end => Ok(Some(start..end + END.len())),
        _ => Err(EditError::Marks),
    }
}
