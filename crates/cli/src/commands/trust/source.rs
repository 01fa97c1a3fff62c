//! Puts a file, or the change to one, on the screen so that no character can pass for another or for nothing.

use std::fmt::Write;
use std::time::Duration;

use anstyle::Style;
use similar::{ChangeTag, TextDiff};

use crate::terminal::{DIM, GREEN, RED};

const ESCAPED: Style = RED.invert();
const CONTEXT_LINES: usize = 3;

/// After this, a diff is still right, but may be longer than it need be.
const DIFF_PATIENCE: Duration = Duration::from_secs(1);

/// Every line of `text`, behind a margin that a file cannot get past.
pub(super) fn whole(text: &str) -> String {
    text.split_inclusive('\n').map(|text| line(' ', Style::new(), text)).collect()
}

/// The lines that differ, with a few around them.
pub(super) fn diff(old: &str, new: &str) -> String {
    // Only a line feed ends a line for a shell, so a carriage return must not end one here.
    let [old, new] = [old, new].map(|text| text.split_inclusive('\n').collect::<Vec<_>>());
    let diff = TextDiff::configure().timeout(DIFF_PATIENCE).diff_slices(&old, &new);
    let mut shown = String::new();
    for group in diff.grouped_ops(CONTEXT_LINES) {
        let start = group.first().map_or(0, |first| first.new_range().start) + 1;
        let _ = writeln!(shown, "  {DIM}┆ line {start}{DIM:#}");
        shown.extend(group.iter().flat_map(|edit| diff.iter_changes(edit)).map(|change| match change.tag() {
            ChangeTag::Equal => line(' ', Style::new(), change.value()),
            ChangeTag::Delete => line('-', RED, change.value()),
            ChangeTag::Insert => line('+', GREEN, change.value()),
        }));
    }
    shown
}

/// `text` on one line, with what has no shape of its own written as a highlighted escape.
pub(super) fn visible(text: &str, style: Style) -> String {
    let mut shown = style.to_string();
    for c in text.chars() {
        if is_hidden(c) {
            let _ = write!(shown, "{style:#}{ESCAPED}{}{ESCAPED:#}{style}", c.escape_default());
        } else {
            shown.push(c);
        }
    }
    format!("{shown}{style:#}")
}

fn line(sign: char, style: Style, text: &str) -> String {
    format!("{style}{sign}{style:#} {DIM}│{DIM:#} {}\n", visible(text.strip_suffix('\n').unwrap_or(text), style))
}

/// The standard library knows the controls, format characters, odd spaces and marks that join another character.
fn is_hidden(c: char) -> bool {
    const BLANK_LETTERS: [char; 5] = ['\u{115f}', '\u{1160}', '\u{2800}', '\u{3164}', '\u{ffa0}'];
    !"\t\"'\\".contains(c) && c.escape_debug().len() > 1 || BLANK_LETTERS.contains(&c)
}
