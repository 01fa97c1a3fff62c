//! What `tap update` shows: each file that changed, and how.

use std::fmt::{self, Write};
use std::time::Duration;

use similar::TextDiff;
use toolbang_taps::{Change, Update, Version, changes, tool_names};

use super::short;
use crate::terminal::{BOLD, GREEN, RED, YELLOW, count, printable};

/// A tap may sit in a large repository. Its tools are always shown whole, and its other files up to these limits.
const MAX_OTHER_FILES: usize = 50;
const MAX_OTHER_LINES: usize = 200;

pub(super) fn describe(update: &Update) -> Result<String, fmt::Error> {
    let Update { old, new, before, after } = update;
    let mut text = format!("{BOLD}{}{BOLD:#}", new.name);
    if old.commit == new.commit {
        return Ok(format!("{text} is up to date at {}\n", short(&new.commit)));
    }
    let moved =
        new.reference.as_ref().filter(|_| old.reference == new.reference).map(|name| format!(" ({name} has moved)"));
    writeln!(text, " {} -> {}{}", short(&old.commit), short(&new.commit), moved.unwrap_or_default())?;
    if before.is_none() {
        writeln!(text, "The old commit cannot be fetched, so every file is shown as new.")?;
    }
    let mut others = 0;
    for change in changes(before.as_deref(), &after.folder) {
        let tool = change.tool().filter(|tool| new.only.is_empty() || new.only.iter().any(|name| name == tool));
        let is_essential = tool.is_some() || change.path.ends_with(".agents/toolbang.toml");
        others += usize::from(!is_essential);
        if is_essential || others <= MAX_OTHER_FILES {
            let subject = tool.map_or_else(|| change.path.display().to_string(), |tool| format!("tool {tool}"));
            describe_change(&mut text, &subject, &change, if is_essential { usize::MAX } else { MAX_OTHER_LINES })?;
        }
    }
    if others > MAX_OTHER_FILES {
        writeln!(text, "\nand {}", count(others - MAX_OTHER_FILES, "more file"))?;
    }
    let offered = tool_names(&after.folder);
    for name in new.only.iter().filter(|name| !offered.contains(name)) {
        writeln!(text, "\n{YELLOW}The tap no longer has `{}`, which its `only` names.{YELLOW:#}", printable(name))?;
    }
    Ok(text)
}

fn describe_change(text: &mut String, subject: &str, change: &Change, max_lines: usize) -> fmt::Result {
    let (verb, detail) = match (&change.before, &change.after) {
        (None, _) => ("added", ""),
        (_, None) => ("removed", ""),
        (Some(before), Some(after)) if before.executable == after.executable => ("changed", ""),
        (_, Some(after)) => ("changed", if after.executable { " (now executable)" } else { " (no longer executable)" }),
    };
    writeln!(text, "\n{BOLD}{verb} {}{BOLD:#}{detail}", printable(subject))?;
    let (before, after) = (content(change.before.as_ref()), content(change.after.as_ref()));
    if change.after.is_none() {
        return Ok(());
    }
    // A script cannot hide from review behind a stray NUL.
    if after.contains(&0) && !after.starts_with(b"#!") {
        return writeln!(text, "  a binary file of {} bytes", after.len());
    }
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    let diff =
        TextDiff::configure().timeout(Duration::from_secs(1)).diff_lines(&*before, &*after).unified_diff().to_string();
    let mut lines = diff.lines();
    for line in lines.by_ref().take(max_lines) {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            _ => anstyle::Style::new(),
        };
        writeln!(text, "  {style}{}{style:#}", printable(line))?;
    }
    match lines.count() {
        0 => Ok(()),
        left => writeln!(text, "  and {}", count(left, "more line")),
    }
}

fn content(version: Option<&Version>) -> &[u8] {
    version.map_or(&[], |version| &version.content)
}
