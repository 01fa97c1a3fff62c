//! The `toolbang` binary: flags in, text for people and an exit status out.

mod commands;
mod flags;
mod git_index;
mod logging;
mod runtime;
mod terminal;

use std::process::ExitCode;

use toolbang_tools::Environment;

use crate::flags::Flags;

/// The status when toolbang itself could not do what was asked, as for a mistake in the flags.
const REFUSED: u8 = 2;

fn main() -> ExitCode {
    let environment = Environment::current();
    logging::start(&environment);
    let outcome = if commands::completions::is_requested(&environment) {
        commands::completions::complete(environment)
    } else {
        commands::dispatch(Flags::read(), environment)
    };
    outcome.unwrap_or_else(|error| {
        if terminal::is_closed_pipe(&error) {
            return ExitCode::SUCCESS;
        }
        terminal::error(format_args!("{error:#}"));
        ExitCode::from(REFUSED)
    })
}
