//! What a tool may be called.

use crate::Problem;

const LONGEST_NAME: usize = 64;

/// Whether every provider accepts `c` in a tool's name.
pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Why `name` cannot be a tool's name, where the `reserved` names belong to built-in tools.
pub fn name_problem(name: &str, reserved: &[&str]) -> Option<Problem> {
    Some(if let Some((stem, _)) = name.rsplit_once('.') {
        Problem::error("a tool's name cannot have a dot", format!("rename it to `{}`", stem.replace('.', "-")))
    } else if name.is_empty() || name.starts_with('-') || !name.chars().all(is_name_character) {
        Problem::error("a tool's name has only letters, digits, `_` and `-`, and does not start with `-`", "rename it")
    } else if name.len() > LONGEST_NAME {
        Problem::error(format!("a tool's name has at most {LONGEST_NAME} characters"), "give it a shorter name")
    } else if reserved.contains(&name) {
        Problem::error(format!("`{name}` is the name of a built-in tool, which stays"), "rename it")
    } else {
        return None;
    })
}
