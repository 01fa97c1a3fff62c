//! The package managers.

use super::Registry;
use crate::names::Names;

/// A package manager.
#[expect(missing_docs, reason = "each variant is the name of its program")]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Manager {
    Npm,
    Pnpm,
    Yarn,
    Bun,
    Pip,
    Uv,
    Poetry,
    Pipenv,
    Pipx,
    Cargo,
}

impl Manager {
    /// The managers of Node packages.
    pub const NODE: [Self; 4] = [Self::Npm, Self::Pnpm, Self::Yarn, Self::Bun];

    const ALL: [Self; 10] = [
        Self::Npm,
        Self::Pnpm,
        Self::Yarn,
        Self::Bun,
        Self::Pip,
        Self::Uv,
        Self::Poetry,
        Self::Pipenv,
        Self::Pipx,
        Self::Cargo,
    ];

    /// The package manager that a program is, if it is one.
    pub fn named(program: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|manager| manager.program() == program)
    }

    /// Whether a program is one of the managers of Node packages.
    pub fn is_for_node(program: &str) -> bool {
        Self::NODE.map(Self::program).contains(&program)
    }

    /// The name that it is started by.
    pub fn program(self) -> &'static str {
        match self {
            Self::Npm => "npm",
            Self::Pnpm => "pnpm",
            Self::Yarn => "yarn",
            Self::Bun => "bun",
            Self::Pip => "pip",
            Self::Uv => "uv",
            Self::Poetry => "poetry",
            Self::Pipenv => "pipenv",
            Self::Pipx => "pipx",
            Self::Cargo => "cargo",
        }
    }

    /// Where its packages come from.
    pub fn registry(self) -> Registry {
        match self {
            Self::Npm | Self::Pnpm | Self::Yarn | Self::Bun => Registry::Npm,
            Self::Pip | Self::Uv | Self::Poetry | Self::Pipenv | Self::Pipx => Registry::PyPi,
            Self::Cargo => Registry::Crates,
        }
    }

    /// The words that start a program in the project's environment, whatever arguments follow.
    pub fn run_command(self) -> Vec<&'static str> {
        // Poetry takes all options before a `--` for its own, so the program's `--` must not be the first.
        [self.program(), "run"].into_iter().chain((self == Self::Poetry).then_some("--")).collect()
    }

    /// The names that its lock file can have.
    pub fn lock_files(self) -> Names {
        Names(match self {
            Self::Npm => "package-lock.json npm-shrinkwrap.json",
            Self::Pnpm => "pnpm-lock.yaml",
            Self::Yarn => "yarn.lock",
            Self::Bun => "bun.lock bun.lockb",
            Self::Uv => "uv.lock",
            Self::Poetry => "poetry.lock",
            Self::Pipenv => "Pipfile.lock",
            Self::Cargo => "Cargo.lock",
            Self::Pip | Self::Pipx => "",
        })
    }
}
