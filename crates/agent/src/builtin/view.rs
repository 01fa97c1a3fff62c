//! `view`: a page of a file, or the entries of a folder.
//!
//! A page is the file's own text with no line numbers in it, so that any part can be copied into an `edit`.

use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use toolbang_tools::output;

/// With its notice, a page is within the limits of any other result.
const MAX_BYTES: usize = output::MAX_BYTES - 200;
const MAX_LINES: u64 = output::MAX_LINES as u64 - 1;

/// The lines from `offset` (counted from 1), at most `limit` of them.
pub(super) fn page(path: &Path, offset: u64, limit: Option<u64>) -> io::Result<String> {
    let (offset, limit) = (offset.max(1), limit.unwrap_or(MAX_LINES).clamp(1, MAX_LINES));
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return read_page(Cursor::new(entries(path)?), offset, limit);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is a pipe or a device, not a file"));
    }
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.contains(&0) {
        return Ok(format!("[A binary file of {} bytes.]", metadata.len()));
    }
    read_page(file, offset, limit)
}

fn entries(folder: &Path) -> io::Result<String> {
    let mut lines = Vec::new();
    for entry in fs::read_dir(folder)? {
        let entry = entry?;
        lines.push(format!("{}{}\n", entry.file_name().display(), if entry.path().is_dir() { "/" } else { "" }));
    }
    lines.sort();
    Ok(lines.concat())
}

fn read_page(mut reader: impl BufRead, offset: u64, limit: u64) -> io::Result<String> {
    let mut passed = 0;
    while passed + 1 < offset && reader.skip_until(b'\n')? > 0 {
        passed += 1;
    }
    let mut page = Vec::new();
    let mut next = offset;
    let mut notice = None;
    while notice.is_none() && !reader.fill_buf()?.is_empty() {
        let line_start = page.len();
        if next - offset < limit {
            reader.by_ref().take((MAX_BYTES + 1 - line_start) as u64).read_until(b'\n', &mut page)?;
        }
        if page.len() > MAX_BYTES && line_start == 0 {
            // Cutting between words keeps a secret in one piece, where masking finds it.
            page.truncate(page.iter().rposition(|byte| b" \t,;\"'".contains(byte)).unwrap_or(MAX_BYTES));
            notice = Some(format!("\n[Line {next} is too long and was cut. The next is at offset={}.]", next + 1));
        } else if page.len() > MAX_BYTES || page.len() == line_start {
            page.truncate(line_start);
            notice = Some(format!("[Lines {offset} to {}. Go on with offset={next}.]", next - 1));
        }
        next += 1;
    }
    Ok(match (page.is_empty(), passed) {
        (true, 0) if notice.is_none() => "[Empty.]".to_owned(),
        (true, _) if notice.is_none() => format!("[There is no line {offset}: the last is {passed}.]"),
        _ => String::from_utf8_lossy(&page).into_owned() + &notice.unwrap_or_default(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(text: &str, offset: u64, limit: u64) -> String {
        read_page(Cursor::new(text), offset, limit).unwrap()
    }

    #[test]
    fn a_page_says_where_the_next_starts() {
        assert_eq!(shown("a\nb\nc\nd", 2, 2), "b\nc\n[Lines 2 to 3. Go on with offset=4.]");
        assert_eq!(shown("a\nb\nc\nd", 3, 2), "c\nd");
        assert_eq!(shown("a\n", 9, 2), "[There is no line 9: the last is 1.]");
        assert_eq!(shown("", 1, 2), "[Empty.]");
    }

    #[test]
    fn a_page_holds_whole_lines_unless_one_alone_is_too_long() {
        let text = format!("short\n{}\nlast\n", "word ".repeat(MAX_BYTES));
        assert_eq!(shown(&text, 1, 9), "short\n[Lines 1 to 1. Go on with offset=2.]");
        assert!(shown(&text, 2, 9).ends_with("word\n[Line 2 is too long and was cut. The next is at offset=3.]"));
        assert_eq!(shown(&text, 3, 9), "last\n");
    }
}
