//! `view`: a page of a file, or the entries of a folder.
//!
//! A page is the file's own text with no line numbers in it, so that any part can be copied into an `edit`.
//! Secrets are masked before anything is cut, because a part of one would not be recognised. A line that is longer
//! than a page counts as several, so that `offset` reaches all of it.

use std::collections::VecDeque;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Cursor, Read};
use std::path::Path;

use toolbang_tools::Secrets;
use toolbang_tools::output::{self, Masker};

/// With its notice, a page is within the limits of any other result.
const MAX_BYTES: usize = output::MAX_BYTES - 200;
const MAX_LINES: u64 = output::MAX_LINES as u64 - 1;

/// The lines from `offset` (counted from 1), at most `limit` of them.
pub(super) fn page(path: &Path, offset: u64, limit: Option<u64>, secrets: &Secrets) -> io::Result<String> {
    let (offset, limit) = (offset.max(1), limit.unwrap_or(MAX_LINES).clamp(1, MAX_LINES));
    let metadata = path.metadata()?;
    if metadata.is_dir() {
        return read_page(Cursor::new(secrets.mask(&entries(path)?)), offset, limit);
    }
    if !metadata.is_file() {
        return Err(io::Error::other("it is a pipe or a device, not a file"));
    }
    let mut file = BufReader::new(File::open(path)?);
    if file.fill_buf()?.contains(&0) {
        return Ok(format!("[A binary file of {} bytes.]", metadata.len()));
    }
    read_page(
        BufReader::new(Masked { source: file, masker: Masker::new(secrets), ready: VecDeque::new() }),
        offset,
        limit,
    )
}

/// Reads `source` with its secrets masked.
struct Masked<'a, R> {
    source: R,
    masker: Masker<'a>,
    ready: VecDeque<u8>,
}

impl<R: BufRead> Read for Masked<'_, R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while self.ready.is_empty() {
            let mut masked = Vec::new();
            let input = self.source.fill_buf()?;
            let length = input.len();
            self.masker.push(input, &mut masked);
            self.source.consume(length);
            if length == 0 {
                self.masker.finish(&mut masked);
                if masked.is_empty() {
                    break;
                }
            }
            self.ready = masked.into();
        }
        self.ready.read(buffer)
    }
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
    let (mut page, mut line) = (Vec::new(), Vec::new());
    let mut last = 0;
    while read_line(&mut reader, &mut line)? {
        if last + 1 >= offset {
            if last + 1 - offset == limit || page.len() + line.len() > MAX_BYTES {
                let (text, next) = (String::from_utf8_lossy(&page), last + 1);
                return Ok(if text.ends_with('\n') {
                    format!("{text}[Lines {offset} to {last}. Go on with offset={next}.]")
                } else {
                    format!(
                        "{text}\n[This line is longer than a page, and counts as several. Go on with offset={next}.]"
                    )
                });
            }
            page.append(&mut line);
        }
        last += 1;
    }
    Ok(match last {
        0 => "[Empty.]".to_owned(),
        _ if page.is_empty() => format!("[There is no line {offset}: the last is {last}.]"),
        _ => String::from_utf8_lossy(&page).into_owned(),
    })
}

/// Replaces `line` by the next one, or by as many of its characters as fill a page. Gives `false` at the end.
fn read_line(reader: &mut impl BufRead, line: &mut Vec<u8>) -> io::Result<bool> {
    /// The most bytes that follow the first of a UTF-8 character.
    const CHARACTER_TAIL: usize = 3;
    line.clear();
    reader.by_ref().take((MAX_BYTES - CHARACTER_TAIL) as u64).read_until(b'\n', line)?;
    while line.len() < MAX_BYTES
        && !line.ends_with(b"\n")
        && let Some(&byte @ 0x80..0xc0) = reader.fill_buf()?.first()
    {
        line.push(byte);
        reader.consume(1);
    }
    Ok(!line.is_empty())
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
        assert!(shown(&text, 2, 9).ends_with("counts as several. Go on with offset=3.]"));
        assert!(shown(&text, 7, 9).ends_with("word \nlast\n"));
    }
}
