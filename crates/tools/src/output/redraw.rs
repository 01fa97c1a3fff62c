//! Tells a progress display from data that happens to hold a carriage return.

/// These change together with the number before them, as when `900 kB` becomes `1.1 MB`.
const UNITS: [&str; 18] =
    ["B", "k", "K", "M", "G", "kB", "KB", "MB", "GB", "KiB", "MiB", "GiB", "bytes", "ms", "s", "m", "h", "it"];

/// Whether two versions of a line say the same, apart from their numbers, bars and spinners.
pub(super) fn is_redraw(before: &[u8], after: &[u8]) -> bool {
    let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
    if before.trim().is_empty() {
        return true;
    }
    let has_words = words(&before).next().is_some();
    !after.trim().is_empty() && words(&before).eq(words(&after)) && (has_words || !are_fields(&before, &after))
}

/// Whether `after` is spaces enough to hide `before`, which is how a line is erased without an escape code.
pub(super) fn is_blanked_out(before: &[u8], after: &[u8]) -> bool {
    after.iter().all(|&byte| byte == b' ') && after.len() >= String::from_utf8_lossy(before).trim_end().chars().count()
}

fn words(line: &str) -> impl Iterator<Item = &str> {
    let has_numbers = line.contains(|c: char| c.is_ascii_digit());
    let is_unit = move |word: &&str| has_numbers && UNITS.contains(word);
    line.split(|c: char| !c.is_alphabetic()).filter(move |word| !word.is_empty() && !is_unit(word))
}

/// Columns of numbers from a CRLF file also differ only in numbers, but they have separators between them.
fn are_fields(before: &str, after: &str) -> bool {
    let is_next_column = after.starts_with(' ') && !before.starts_with(' ');
    !after.contains('%') && (is_next_column || [before, after].iter().any(|version| version.contains([',', ';', '\t'])))
}
