//! Whether a tool may run unasked, and why.
//!
//! The [`Policy`] weighs what a tool claims against the user's [`trust`] and settings. The result is one
//! [`Permission`], which everything else acts on or shows.

mod allowances;
mod content;
mod copies;
mod owed;
mod policy;
mod rules;
pub mod trust;

use std::fmt;

use serde::Serialize;
use toolbang_tools::header::DoubtfulTag;

pub(crate) use self::allowances::ALLOW_VARIABLE;
pub use self::allowances::Allowances;
pub use self::owed::{Asker, OwedQuestion};
pub use self::policy::Policy;

/// What a client is told that a tool is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// It changes nothing, and the user trusts that.
    Readonly,
    /// Nothing is promised.
    Unmarked,
    /// It does what is hard to undo.
    Destructive,
}

/// When the person is asked before a model's call.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum Asks {
    /// It runs unasked.
    Never,
    /// Until they answer "always".
    UntilAlways,
    /// Whatever they answered before.
    EveryTime,
}

/// Whether a tool runs unasked, by its reason.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Permission {
    /// It is read-only, and that claim is trusted.
    Readonly,
    /// It is trusted, and the system keeps it to the paths of its `@writes`.
    Confined,
    /// The person answered "always" for it as it is now.
    AnsweredAlways,
    /// Settings list it under `allow`, and it is trusted.
    AllowedBySettings,
    /// Nothing marks it.
    Unmarked,
    /// It says `@readonly`, but is not trusted as it is now.
    UntrustedReadonly,
    /// It says `@writes`, but is not trusted as it is now.
    UntrustedConfined,
    /// It is trusted, but this machine cannot keep it to what its header promises.
    CannotBeConfined,
    /// Settings list it under `allow`, but it is not trusted as it is now.
    UntrustedAllowed,
    /// It was trusted once, but could not be read just now to see whether it has changed.
    Unverified,
    /// Settings list it under `ask`.
    AskedBySettings,
    /// A settings file has a fault, and may be meant to ask about it.
    BrokenSettings,
    /// It is destructive.
    Destructive(MarkedBy),
}

/// What makes a tool destructive.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum MarkedBy {
    /// Its own `@destructive`, or its server's annotation.
    Itself,
    /// Something in its script that was probably meant as `@destructive`.
    DoubtfulTag(Box<DoubtfulTag>),
    /// The `destructive` list in settings.
    Settings,
    /// A settings file that has a fault, and may be meant to list it.
    BrokenSettings,
}

impl Permission {
    /// What a client is told that the tool is.
    pub fn class(&self) -> Class {
        match self {
            Self::Readonly => Class::Readonly,
            Self::Destructive(_) => Class::Destructive,
            _ => Class::Unmarked,
        }
    }

    /// When the person is asked.
    pub fn asks(&self) -> Asks {
        match self {
            Self::Readonly | Self::Confined | Self::AnsweredAlways | Self::AllowedBySettings => Asks::Never,
            Self::Unmarked
            | Self::UntrustedReadonly
            | Self::UntrustedConfined
            | Self::CannotBeConfined
            | Self::UntrustedAllowed
            | Self::Unverified => Asks::UntilAlways,
            Self::AskedBySettings | Self::BrokenSettings | Self::Destructive(_) => Asks::EveryTime,
        }
    }

    /// The decision and its reason as a sentence about the tool called `name`.
    pub fn sentence_about(&self, name: &str) -> String {
        let (name, verb) = (name.escape_debug(), if self.class() == Class::Unmarked { "" } else { "is " });
        format!("`{name}` {verb}{self}.")
    }

    /// Whether the tool is destructive.
    pub fn is_destructive(&self) -> bool {
        self.class() == Class::Destructive
    }
}

/// The decision and its reason, for people.
impl fmt::Display for Permission {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Readonly => "readonly",
            Self::Confined => "runs unasked (confined)",
            Self::AnsweredAlways => "runs unasked (you answered \"always\")",
            Self::AllowedBySettings => "runs unasked (`allow` in settings)",
            Self::Unmarked => "asks",
            Self::UntrustedReadonly => "asks (readonly once trusted)",
            Self::UntrustedConfined => "asks (runs unasked, confined, once trusted)",
            Self::CannotBeConfined => "asks (it cannot be confined on this machine)",
            Self::UntrustedAllowed => "asks (allowed by settings once trusted)",
            Self::Unverified => {
                "asks (it could not be read to compare it with what you trusted; `toolbang trust` says why)"
            }
            Self::AskedBySettings => "asks every time (`ask` in settings)",
            Self::BrokenSettings => "asks every time (a settings file has a fault)",
            Self::Destructive(MarkedBy::Itself) => "destructive",
            Self::Destructive(MarkedBy::Settings) => "destructive (`destructive` in settings)",
            Self::Destructive(MarkedBy::BrokenSettings) => "destructive (a settings file that may say so has a fault)",
            Self::Destructive(MarkedBy::DoubtfulTag(tag)) => {
                let DoubtfulTag { written, line } = &**tag;
                return write!(
                    formatter,
                    "destructive (`{written}` on line {line} is no proper tag, but counts as one)"
                );
            }
        })
    }
}
