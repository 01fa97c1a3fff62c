//! The result of a call, as a model gets it.

use super::{Image, Transcript};

/// The most text in a reply. Clients cut longer results, some of them losing the end.
pub const MAX_BYTES: usize = 20_000;

/// The most lines in a reply.
pub const MAX_LINES: usize = 1_500;

/// The most text in the reply to a failed call. Claude Code cuts the middle from an error of about 10,000 characters.
pub const MAX_FAILURE_BYTES: usize = 8_000;

/// The most text in the reply to a `@quiet` tool's success.
pub const MAX_QUIET_BYTES: usize = 1_000;

/// What a model is told about a call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Reply {
    /// Never empty.
    pub text: String,
    /// Images that go with the text.
    pub images: Vec<Image>,
    /// Whether it is a tool error.
    pub failed: bool,
    /// All that the process printed, of which the text may be a part.
    pub transcript: Option<Box<Transcript>>,
}

impl Reply {
    /// A successful reply.
    pub fn success(text: impl Into<String>) -> Self {
        Self { text: text.into(), ..Self::default() }
    }

    /// A tool error. The text should tell the model its next move.
    pub fn failure(text: impl std::fmt::Display) -> Self {
        Self { text: text.to_string(), failed: true, ..Self::default() }
    }
}
