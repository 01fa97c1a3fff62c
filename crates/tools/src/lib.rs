//! A script becomes a tool, and a call becomes a result.
//!
//! The way through: a [`Workspace`] says where to look, the [`Catalog`] reads each script's [`Header`] into a [`Tool`],
//! [`Arguments`] are checked against it, the [`Policy`] says whether to ask, and the [`Runner`] starts the script and
//! shapes what it printed into a [`Reply`]. Nothing here prints for people.

mod afterwards;
mod arguments;
pub mod atomic;
mod catalog;
mod environment;
pub mod header;
mod journal;
mod launch;
pub mod lock;
pub mod output;
mod policy;
mod problem;
pub mod process;
mod runner;
mod secrets;
pub mod settings;
mod shebang;
mod suggest;
pub mod text;
mod tool;
pub mod trust;
pub mod variables;
mod workspace;

pub use afterwards::afterwards;
pub use arguments::{ArgumentError, Arguments, MAX_ARGUMENT_BYTES};
pub use catalog::{Catalog, Layer, LookupError, RESERVED_NAMES, Skipped, Snapshot, is_name_character, name_problem};
pub use environment::Environment;
pub use header::Header;
pub use journal::{CallRecord, Journal};
pub use launch::LaunchError;
pub use output::Reply;
pub use policy::{Class, Decision, Policy};
pub use problem::{Problem, Severity};
pub use runner::{Observer, Progress, Runner};
pub use secrets::Secrets;
pub use shebang::Shebang;
pub use suggest::nearest;
pub use tokio_util::sync::CancellationToken;
pub use tool::{Origin, Tool};
pub use workspace::{UserDirs, Workspace, WorkspaceError};
