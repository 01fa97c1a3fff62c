//! Something wrong with a file: what, where, and the fix.

use std::ops::Range;

use serde::Serialize;

/// How much a [`Problem`] matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    /// Works, but could be better.
    Warning,
    /// Does not work as its author meant; `check` fails.
    Error,
}

/// A fault in a file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Problem {
    /// How much it matters.
    pub severity: Severity,
    /// What is wrong.
    pub message: String,
    /// What to do about it.
    pub fix: String,
    /// The bytes at fault, unless it is the file as a whole.
    pub span: Option<Range<usize>>,
}

impl Problem {
    /// An error about a whole file.
    pub fn error(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Error, message: message.into(), fix: fix.into(), span: None }
    }

    /// A warning about a whole file.
    pub fn warning(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { severity: Severity::Warning, ..Self::error(message, fix) }
    }

    /// Narrows the problem to some bytes of the file.
    #[must_use]
    pub fn at(self, span: Range<usize>) -> Self {
        Self { span: Some(span), ..self }
    }
}
