//! Changing part of a file that is someone else's. All that we do not own stays as it was.

pub(crate) mod block;
pub(crate) mod json;
pub(crate) mod toml;

/// Why a file has to be left untouched.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum EditError {
    /// It does not parse.
    #[error("it does not parse: {0}")]
    Syntax(String),
    /// Where we need a table or a list, it has something else.
    #[error("`{key}` should be {expected}")]
    Shape {
        /// The dotted key.
        key: String,
        /// What it should be.
        expected: &'static str,
    },
    /// A key that we would edit is there twice, and clients differ on which counts.
    #[error("it has the key `{0}` twice")]
    Duplicate(String),
    /// The marks around our block do not pair up.
    #[error("it should have one `{}` line, followed by one `{}` line", block::START, block::END)]
    Marks,
    /// A file that we would write whole is there, and is not ours.
    #[error("it was not written by `toolbang init`")]
    Foreign,
}

/// The line break that a text uses.
fn line_break(text: &str) -> &'static str {
    if text.split_once('\n').is_some_and(|(first, _)| first.ends_with('\r')) { "\r\n" } else { "\n" }
}
