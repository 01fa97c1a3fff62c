//! Tools, skills and servers shared through git repositories.
//!
//! This crate fetches taps and edits lock files. Reading them, which every start does, is in
//! [`toolbang_tools::lock`] and needs no git.

mod cache;
mod changes;
mod error;
mod git;
mod pins;
mod source;
mod unpack;

pub use cache::{Cache, Fetched, sync_unasked};
pub use changes::{Change, Version, changes};
pub use error::Error;
pub use git::Attendance;
pub use pins::{Request, Update, add, remove, tool_names};
