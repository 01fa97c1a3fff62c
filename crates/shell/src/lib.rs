//! A command line becomes commands.
//!
//! [`CommandLine::read`] parses text as Bash and lists every program that it would start, as an [`Invocation`]. It
//! looks through wrappers such as `sudo` and `sh -c`, and launchers such as `npx`. Nothing is expanded or run.

mod command;
mod danger;
mod names;
pub mod packages;
mod syntax;

pub use command::{
    Argument, Arguments, CommandLine, Fetch, Invocation, Leading, Place, RAW_VARIABLE, Start, is_group, program_name,
    takes_value,
};
pub use danger::{SHIPPING_WORDS, commands, name_ships, ships};
pub use names::Names;
pub use syntax::{ScriptInputs, VariableRead, Word, script_inputs, tool_inputs};
