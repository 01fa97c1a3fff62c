//! The `toolbang` binary: flags in, text for people and an exit status out.

mod commands;
mod flags;
mod logging;
mod runtime;
mod terminal;

use std::process::ExitCode;

use clap::Parser;
use toolbang_tools::{Environment, confinement};

use crate::flags::Flags;

/// The status when toolbang itself could not do what was asked, as for a mistake in the flags.
const REFUSED: u8 = 2;

fn main() -> ExitCode {
    let mut arguments = std::env::args_os().skip(1);
    if arguments.next().is_some_and(|first| first == confinement::ENTRY) {
        return confinement::enter(&arguments.next().unwrap_or_default());
    }
    let environment = Environment::current();
    logging::start(&environment);
    let outcome = if commands::completions::is_requested(&environment) {
        commands::completions::complete(environment)
    } else {
        commands::dispatch(Flags::parse(), environment)
    };
    outcome.unwrap_or_else(|error| {
        terminal::error(format_args!("{error:#}"));
        ExitCode::from(REFUSED)
    })
}
