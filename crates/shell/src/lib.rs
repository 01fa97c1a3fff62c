//! A command line becomes commands.
//!
//! All shell text is read here. Nothing is expanded or run.
//!
//! | To learn | Use |
//! |---|---|
//! | What a line certainly starts, behind wrappers and launchers too | [`CommandLine`], a list of [`Invocation`]s |
//! | What a script or a recipe may start, and whether that ships | [`possible_commands`], [`ships`] |
//! | Whether a script evidently needs the network, a daemon or other processes | [`resources_used`] |
//! | Whether a line does nothing but run the words that are written | [`plain_pipelines`] |
//! | Which variables a script reads, and how | [`script_inputs`], [`possible_variables`] |
//! | How a value would be read if it were pasted or appended | [`Layout`], [`open_command`] |
//! | How to write a value so that it stays text | [`quote()`] |
//! | Which programs and files a project's tasks and packages belong to | [`TaskRunner`], [`packages`] |
//!
//! ```
//! use std::path::Path;
//!
//! let line = toolbang_shell::CommandLine::read("echo 'npm test' && sudo npx vitest@3 run", Path::new("/"), None);
//! let programs: Vec<&str> = line.invocations.iter().map(|invocation| invocation.program()).collect();
//! assert_eq!(programs, ["echo", "sudo", "npx", "vitest"]);
//! ```

mod command;
mod danger;
mod names;
pub mod packages;
mod quote;
mod resources;
mod syntax;
mod task_runner;
mod usage;

pub use command::{
    Argument, Arguments, CommandLine, Fetch, Invocation, Leading, Place, RAW_VARIABLE, Start, is_group,
    possible_commands, program_name, runs_its_arguments, takes_value,
};
pub use danger::{ShippingStep, is_shipping_word, name_ships, name_words, shipping_steps, ships};
pub use names::Names;
pub use quote::{is_plain, quote};
pub use resources::{Resource, ResourceUse, resources_used};
pub use syntax::{
    Layout, Pipeline, ScriptInputs, VariableRead, Word, open_command, plain_pipelines, possible_variables,
    script_inputs, tool_inputs,
};
pub use task_runner::TaskRunner;
