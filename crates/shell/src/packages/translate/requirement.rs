//! Poetry's ways to ask for a version, in the standard form that every Python manager reads.

use crate::packages::Registry;

/// `name@^2.31` is `name>=2.31,<3`. `None` for a folder, an address, or a range that the standard cannot express.
pub(super) fn standard(spec: &str) -> Option<String> {
    let name = Registry::PyPi.name_in(spec)?;
    let extras_end = if spec[name.len()..].starts_with('[') { spec.find(']')? + 1 } else { name.len() };
    let (package, rest) = spec.split_at(extras_end);
    if rest.contains([':', '/', '|']) {
        return None;
    }
    let range = rest.trim().trim_start_matches('@').trim();
    let is_standard = ["==", "~=", "!=", "<", ">", ";", "("].iter().any(|start| range.starts_with(start));
    let range = match range.split_at_checked(1) {
        _ if is_standard && !rest.trim().starts_with('@') => return Some(spec.to_owned()),
        _ if is_standard => range.to_owned(),
        _ if matches!(range, "" | "*" | "latest") => String::new(),
        // A caret allows what leaves the first number that is not zero alone.
        Some(("^", version)) => up_to(version, |numbers| numbers.iter().position(|&number| number != 0))?,
        Some(("~", version)) => up_to(version, |numbers| (numbers.len() > 1).then_some(1))?,
        Some(("=", version)) => format!("=={version}"),
        _ if range.starts_with(|first: char| first.is_ascii_digit()) => format!("=={range}"),
        _ => return None,
    };
    Some(format!("{package}{range}"))
}

/// From `version` to where the number that `fixed` picks, or else the last, would change.
fn up_to(version: &str, fixed: impl Fn(&[u32]) -> Option<usize>) -> Option<String> {
    let mut numbers: Vec<u32> = version.split('.').map(|number| number.parse().ok()).collect::<Option<_>>()?;
    numbers.truncate(fixed(&numbers).map_or(numbers.len(), |at| at + 1));
    let last = numbers.last_mut()?;
    *last = last.checked_add(1)?;
    let bound: Vec<String> = numbers.iter().map(u32::to_string).collect();
    Some(format!(">={version},<{}", bound.join(".")))
}
