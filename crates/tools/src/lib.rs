//! A file becomes a tool, and a call becomes a result.
//!
//! A [`Workspace`] says where to look. [`ScriptFolders`] reads each file's [`Header`] into a [`Script`], [`Arguments`]
//! are checked against it, and the [`Executor`] starts it and shapes what it printed into a [`Reply`]. Whether it may
//! run is not decided here, and nothing here prints for people.
//!
//! This crate also holds the one way to read [`text`], to ask [`git`] and to make an [`http`] client.

mod agents_folder;
mod arguments;
pub mod atomic;
pub mod confinement;
mod digest;
mod dotenv;
mod environment;
mod executor;
pub mod git;
pub mod header;
pub mod http;
mod launch;
pub mod lock;
mod name;
pub mod output;
mod problem;
pub mod process;
mod script;
mod scripts;
mod secrets;
mod service;
mod shebang;
pub mod skills;
mod stamp;
mod suggest;
pub mod text;
pub mod variables;
mod workspace;

pub use agents_folder::{AgentsFolder, MissingTap, Origin, Taps};
pub use arguments::{ArgumentError, Arguments, MAX_ARGUMENT_BYTES};
pub use digest::digest;
pub use dotenv::{Dotenv, DotenvError, is_dotenv};
pub use environment::Environment;
pub use executor::{Executor, Observer, Progress};
pub use header::Header;
pub use launch::{LaunchError, LaunchOptions, interpreter_problem, saving_problem};
pub use name::{is_name_character, name_problem};
pub use output::Reply;
pub use problem::{Diagnostic, Problem, Severity};
pub use script::Script;
pub use scripts::{Helper, Helpers, ScriptFolders, Scripts};
pub use secrets::{KnownSecrets, Secrets, masks_in};
pub use service::{Service, ServiceMode};
pub use shebang::{Shebang, is_shell};
pub use stamp::Stamp;
pub use suggest::nearest;
pub use tokio_util::sync::CancellationToken;
pub use workspace::{UserDirs, Workspace, WorkspaceError};
