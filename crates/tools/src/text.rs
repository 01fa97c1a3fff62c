//! The one way to read text: with a limit on its size, from ordinary files only, and however an editor saved it.

use std::borrow::Cow;
use std::fs::{File, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

/// The limit for settings, manifests, scripts and other files that people write by hand.
pub const MAX_FILE_BYTES: u64 = 1 << 20;

/// The byte order mark that some editors put at the start of a file.
pub const BOM: &str = "\u{feff}";

/// A file of at most [`MAX_FILE_BYTES`] as [`decode`] gives it.
pub fn read(path: &Path) -> io::Result<String> {
    read_within(path, MAX_FILE_BYTES)
}

/// A file of at most `limit` bytes as [`decode`] gives it.
pub fn read_within(path: &Path, limit: u64) -> io::Result<String> {
    Ok(decode(&read_to_end(open(path)?, limit)?).into_owned())
}

/// A UTF-8 file of at most `limit` bytes exactly as it was saved, for a caller that hashes it or writes it back.
pub fn read_as_saved(path: &Path, limit: u64) -> io::Result<String> {
    String::from_utf8(read_to_end(open(path)?, limit)?)
        .map_err(|_| io::Error::new(io::ErrorKind::InvalidData, "it is not UTF-8 text"))
}

/// The first `limit` bytes of a file of any size.
pub fn read_start(path: &Path, limit: u64) -> io::Result<Vec<u8>> {
    let (file, size) = open_with_size(path)?;
    let wanted = size.min(limit);
    let mut bytes = Vec::with_capacity(usize::try_from(wanted).unwrap_or_default());
    file.take(wanted).read_to_end(&mut bytes)?;
    Ok(bytes)
}

/// All that `source` holds, or [`io::ErrorKind::FileTooLarge`] as soon as that is more than `limit` bytes.
pub fn read_to_end(source: impl Read, limit: u64) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if source.take(limit + 1).read_to_end(&mut bytes)? as u64 > limit {
        let size = if limit < 1 << 20 { format!("{} KiB", limit >> 10) } else { format!("{} MiB", limit >> 20) };
        return Err(io::Error::new(io::ErrorKind::FileTooLarge, format!("it is larger than {size}")));
    }
    Ok(bytes)
}

/// Opens an ordinary file. A repository can hold a link to a device or a pipe, and reading that might never end.
pub fn open(path: &Path) -> io::Result<File> {
    open_with_size(path).map(|(file, _)| file)
}

fn open_with_size(path: &Path) -> io::Result<(File, u64)> {
    // Without these flags, opening a pipe would wait for a writer, and a terminal could become ours.
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK | libc::O_NOCTTY).open(path)?;
    let metadata = file.metadata()?;
    if !metadata.is_file() {
        return Err(io::Error::new(io::ErrorKind::InvalidInput, "it is not an ordinary file"));
    }
    Ok((file, metadata.len()))
}

/// Bytes as text, with no byte order mark and with LF line endings. A byte that is not UTF-8 becomes U+FFFD.
pub fn decode(bytes: &[u8]) -> Cow<'_, str> {
    let text = String::from_utf8_lossy(without_bom(bytes));
    if text.contains('\r') { Cow::Owned(text.replace("\r\n", "\n")) } else { text }
}

/// `bytes` without the byte order marks at their start. A file that was converted twice has two.
pub fn without_bom(mut bytes: &[u8]) -> &[u8] {
    while let Some(rest) = bytes.strip_prefix(BOM.as_bytes()) {
        bytes = rest;
    }
    bytes
}

/// The byte order marks at the start of `text`, and what follows them.
pub fn split_bom(text: &str) -> (&str, &str) {
    text.split_at(text.len() - without_bom(text.as_bytes()).len())
}

/// Whether `error` only says that there is no such file.
pub fn is_missing(error: &io::Error) -> bool {
    matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory)
}
