//! Something wrong with a file: what, where, and the fix.

use std::fmt;
use std::ops::Range;
use std::path::{Path, PathBuf};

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

/// A [`Problem`] with the file that has it.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Diagnostic {
    /// The file or folder at fault.
    pub path: PathBuf,
    /// The line at fault, counted from 1, if it is known.
    pub line: Option<usize>,
    /// What is wrong, and the fix.
    pub problem: Problem,
}

impl Diagnostic {
    /// A problem of the file at `path`.
    pub fn new(path: &Path, problem: Problem) -> Self {
        Self { path: path.to_owned(), line: None, problem }
    }

    /// The same, with the line that the problem's span has in the file's `text`.
    pub fn in_text(path: &Path, text: &str, problem: Problem) -> Self {
        let line = problem.span.as_ref().map(|span| line_at(text, span.start));
        Self { line, ..Self::new(path, problem) }
    }

    /// Narrows it to one line.
    #[must_use]
    pub fn on_line(self, line: usize) -> Self {
        Self { line: Some(line), ..self }
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}", self.path.display())?;
        self.line.iter().try_for_each(|line| write!(formatter, ":{line}"))?;
        write!(formatter, ": {}; {}", self.problem.message, self.problem.fix)
    }
}

/// The number of the line that holds byte `offset`, counted from 1.
pub(crate) fn line_at(text: &str, offset: usize) -> usize {
    memchr::memchr_iter(b'\n', &text.as_bytes()[..offset.min(text.len())]).count() + 1
}
