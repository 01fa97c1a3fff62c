//! What is wrong with a skill, and how to mend it.

use std::path::{Path, PathBuf};

/// Why a skill was skipped, or a warning about one that loads.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Problem {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// The line at fault, counted from 1, where there is one.
    pub line: Option<usize>,
    /// What is wrong.
    pub reason: String,
    /// What to do about it.
    pub fix: String,
}

impl Problem {
    pub(crate) fn new(path: &Path, reason: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { path: path.to_owned(), line: None, reason: reason.into(), fix: fix.into() }
    }

    pub(crate) fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}
