//! Large catalogs, other MCP servers, worktrees, and serving over HTTP.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod http;
mod large;
mod remote;
mod secrets;
mod worktrees;
