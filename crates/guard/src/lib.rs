//! A command line and rules become a verdict.
//!
//! A [`Guard`] reads a line with a shell grammar, finds every program that it would start, and
//! applies four [`Rule`]s to each. It never approves, and where it is unsure it says nothing: a
//! false stop costs more trust than a missed one. It catches drift, not an adversary.

mod command;
pub mod drift;
mod guard;
mod names;
mod packages;
mod pattern;
mod projects;
mod reach;
mod redirect;
mod settings;
mod shell;
mod side_door;
mod verdict;

pub use guard::Guard;
pub use packages::{Phantom, PhantomFinder, TextKind, node_manager};
pub use pattern::{Pattern, PatternError};
pub use reach::ORIGIN_PREFIX;
pub use redirect::PROJECT_BINS;
pub use settings::GuardSettings;
pub use shell::{ScriptInputs, VariableRead, script_inputs, tool_inputs};
pub use verdict::{CalledTool, Judgement, Rule, Stop, Verdict};
