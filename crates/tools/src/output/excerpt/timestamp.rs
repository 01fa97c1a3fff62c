//! The timestamp at the start of a line.

/// In these, `0` stands for any digit.
const DATES: [&str; 3] = ["0000-00-00T", "0000-00-00 ", "0000/00/00 "];
const TIME: &str = "00:00:00";

/// `line` without a leading time of day, such as `2027-01-04T17:35:13.428Z ` or `[17:35:13] `.
pub(super) fn without_timestamp(line: &[u8]) -> &[u8] {
    strip(line).unwrap_or(line)
}

fn strip(line: &[u8]) -> Option<&[u8]> {
    let line = line.strip_prefix("\u{feff}".as_bytes()).unwrap_or(line);
    let bracketed = line.strip_prefix(b"[");
    let start = bracketed.unwrap_or(line);
    start.first().filter(|byte| byte.is_ascii_digit())?;
    let mut rest = after(TIME, DATES.iter().find_map(|date| after(date, start)).unwrap_or(start))?;
    if let [b'.' | b',', b'0'..=b'9', ..] = rest {
        rest = &rest[1 + rest[1..].iter().take_while(|byte| byte.is_ascii_digit()).count()..];
    }
    rest = ["Z", "+00:00", "-00:00"].iter().find_map(|zone| after(zone, rest)).unwrap_or(rest);
    if bracketed.is_some() {
        rest = rest.strip_prefix(b"]")?;
    }
    match rest {
        [] => Some(rest),
        [b' ', b'A' | b'P', b'M', b' ', ..] => None,
        _ => rest.strip_prefix(b" "),
    }
}

fn after<'a>(pattern: &str, text: &'a [u8]) -> Option<&'a [u8]> {
    let (start, rest) = text.split_at_checked(pattern.len())?;
    let fits = |(wanted, byte): (u8, &u8)| if wanted == b'0' { byte.is_ascii_digit() } else { wanted == *byte };
    pattern.bytes().zip(start).all(fits).then_some(rest)
}
