//! Setting up coding agents and editors to use toolbang, and answering their hooks.
//!
//! A [`Setup`] holds what the project's tools need. Each [`ConfigFile`] of a [`Client`] turns its
//! old text into new, and [`Planned`] puts that on disk. The [`Doctor`] checks the result, and a
//! [`Hook`] answers a client before it runs a command or a tool.

mod client;
mod client_files;
mod config;
mod doctor;
mod edit;
mod hook;
mod ignored;
mod install;
mod plan;
mod setup;
mod undo;

pub use client::{Client, UnknownClient};
pub use config::ConfigFile;
pub use doctor::{Doctor, Finding, Level};
pub use edit::EditError;
pub use hook::Hook;
pub use ignored::ignored_by_git;
pub use install::Install;
pub use plan::{Change, FileError, Planned};
pub use setup::Setup;
