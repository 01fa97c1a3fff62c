//! Drives the real toolbang binary in a scratch repository with a scratch home.
#![allow(clippy::unwrap_used, clippy::missing_panics_doc, reason = "a panic is how a test fails")]

mod mcp;
mod outcome;
mod repo;
mod terminal;
mod wait;

pub use mcp::{McpClient, ToolResult};
pub use outcome::Outcome;
pub use repo::Repo;
pub use terminal::Terminal;
pub use wait::{PATIENCE, eventually, is_alive};

/// A new [`Repo`] for the binary that cargo built for this test.
#[macro_export]
macro_rules! repo {
    () => {
        $crate::Repo::new(env!("CARGO_BIN_EXE_toolbang"))
    };
}

/// Asserts that `text` holds each of the `parts`, and shows it if not.
#[track_caller]
pub fn assert_has(text: &str, parts: &[&str]) {
    for part in parts {
        assert!(text.contains(part), "expected {part:?} in:\n{text}");
    }
}
