//! Tables of the ways in which programs are used, and whether a command fits one.

use crate::command::{Argument, Arguments, Invocation, program_name};
use crate::names::Names;

pub(crate) const SHIPPING_WORDS: Names = Names("deploy redeploy undeploy release publish unpublish destroy");
pub(crate) const COMPOSE: &str = "docker-compose podman-compose";

/// Programs with spaces between them, and a use of those.
pub(crate) type Table = [(&'static str, Use)];

/// How a program is used.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Use {
    /// In any way.
    Any,
    /// With one of these subcommands. Commas part them, because some have several words.
    Subcommand(&'static str),
    /// With a shipping word as its subcommand.
    ShippingWord,
    /// With one of these among its operands.
    Operand(&'static str),
    /// With one of these options.
    Option(&'static str),
    /// As this function finds.
    When(fn(&Invocation, &Arguments<'_>) -> bool),
}

impl Use {
    /// Whether `invocation`, which has these `arguments`, uses its program so.
    pub(crate) fn fits(self, invocation: &Invocation, arguments: &Arguments<'_>) -> bool {
        match self {
            // A guess needs an argument to confirm it, or `import numpy as np` would ship.
            Use::Any => !invocation.is_guess,
            Use::Subcommand(_) | Use::ShippingWord => subcommand_used(self, arguments).is_some(),
            Use::Operand(list) => words(arguments).any(|word| Names(list).has(word)),
            Use::Option(list) => arguments.options().any(|(name, _)| Names(list).has(name)),
            Use::When(test) => test(invocation, arguments),
        }
    }
}

/// The uses in `table` of the program at `path`, which may have a version, as in `go run example.org/tool@v2`.
pub(crate) fn uses_in(table: &Table, path: &str) -> impl Iterator<Item = Use> {
    let program = program_name(path).split('@').next().unwrap_or_default();
    table.iter().filter(move |(programs, _)| Names(programs).has(program)).map(|&(_, usage)| usage)
}

pub(crate) fn subcommand_used(usage: Use, arguments: &Arguments<'_>) -> Option<&'static str> {
    let is_used = |subcommand: &&str| has_subcommand(arguments, subcommand);
    match usage {
        Use::Subcommand(list) => list.split(", ").find(is_used),
        Use::ShippingWord => SHIPPING_WORDS.iter().find(is_used),
        _ => None,
    }
}

/// The words that are or may be operands.
pub(crate) fn words<'a>(arguments: &'a Arguments<'_>) -> impl DoubleEndedIterator<Item = &'a str> {
    arguments.possible_operands().map(|word| word.text.as_str())
}

/// Whether the operands can start with the words of `subcommand`. An expansion before them may well hold options.
pub(crate) fn has_subcommand(arguments: &Arguments<'_>, subcommand: &str) -> bool {
    let mut wanted = subcommand.split(' ').peekable();
    for argument in &arguments.list {
        match argument {
            Argument::Operand(word) | Argument::Either(word) if wanted.next_if_eq(&word.text.as_str()).is_some() => {}
            Argument::Operand(word) if word.literal().is_some() => break,
            _ => {}
        }
    }
    wanted.peek().is_none()
}
