//! The one catalog of tools, and the one way through a call.
//!
//! A [`Toolbox`] knows every tool of a workspace: its scripts, those of its taps, and the tools of other MCP servers.
//! Whoever wants one run takes the same three steps:
//!
//! 1. [`resolve`](Toolbox::resolve) finds the tool and checks the arguments, which gives a [`Call`].
//! 2. [`decide`](Toolbox::decide) gives a [`Permit`], a [`Question`] for the person, or a [`Refusal`].
//! 3. [`run`](Toolbox::run) or [`stream`](Toolbox::stream) takes the permit. Nothing runs without one.
//!
//! Hooks and the guard speak before a call exists, and listings describe calls that may never come. They all show the
//! same [`Permission`] that the second step acts on.

mod answer;
mod builtin;
mod call;
mod catalog;
mod instructions;
mod journal;
mod latest;
mod masking;
mod permission;
mod search;
mod servers;
pub mod settings;
mod tool;
mod toolbox;
mod variables;
mod worktrees;

pub use answer::Answer;
pub use builtin::{
    DESTRUCTIVE_RUNNER, FOLLOW_UPS, RESERVED_NAMES, SHELL, UNASKED, follow_up_definitions, name_problem,
};
pub use call::{Call, Caller, Decision, Permit, Question, Refusal, StreamOptions, Streamed};
pub use catalog::{Catalog, Source};
pub use journal::{CallRecord, Journal};
pub use masking::mask_definitions;
pub use permission::{Allowances, Asker, Asks, Class, MarkedBy, OwedQuestion, Permission, Policy, trust};
/// A tool as a model is told of it: `name`, `description` and `input_schema`.
pub use rmcp::model::Tool as Definition;
pub use search::{Found, search_folder};
pub use servers::{Declaration, ServerError, ServerState, ServerTool, shared_server_variables};
pub use tool::Tool;
pub use toolbox::Toolbox;
pub use variables::{SecretCommands, variable_problem};
pub use worktrees::{Clue, Note, Notes, Place, Worktrees};
