//! The package managers, and which of them a project uses.

use std::path::Path;

use serde::Deserialize;
use toolbang_tools::text;

use super::Registry;

const LOCK_FILES: [(&str, Manager); 9] = [
    ("pnpm-lock.yaml", Manager::Pnpm),
    ("yarn.lock", Manager::Yarn),
    ("bun.lock", Manager::Bun),
    ("bun.lockb", Manager::Bun),
    ("package-lock.json", Manager::Npm),
    ("npm-shrinkwrap.json", Manager::Npm),
    ("uv.lock", Manager::Uv),
    ("poetry.lock", Manager::Poetry),
    ("Pipfile.lock", Manager::Pipenv),
];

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

    pub(super) fn named(program: &str) -> Option<Self> {
        Self::ALL.into_iter().find(|manager| manager.program() == program)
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
}

/// The program that manages Node packages in the nearest of `folders` that says, such as `pnpm`.
pub fn node_manager<'p>(mut folders: impl Iterator<Item = &'p Path>) -> Option<&'static str> {
    folders.find_map(|folder| Some(managers_of(folder, Registry::Npm).first()?.1.program()))
}

/// Whether a folder is a Node project of its own, as opposed to a member of a workspace.
pub fn has_node_lock_file(folder: &Path) -> bool {
    LOCK_FILES.iter().any(|(file, manager)| manager.registry() == Registry::Npm && folder.join(file).is_file())
}

/// `packageManager` decides alone. Without it, any manager that has a lock file here will do.
pub fn managers_of(folder: &Path, registry: Registry) -> Vec<(&'static str, Manager)> {
    if registry == Registry::Npm
        && let Some(declared) = declared_manager(folder)
    {
        return vec![("`packageManager` in package.json", declared)];
    }
    LOCK_FILES
        .into_iter()
        .filter(|(file, manager)| manager.registry() == registry && folder.join(file).is_file())
        .collect()
}

fn declared_manager(folder: &Path) -> Option<Manager> {
    #[derive(Deserialize)]
    #[serde(rename_all = "camelCase")]
    struct Manifest {
        package_manager: String,
    }
    let manifest: Manifest = serde_json::from_str(&text::read(&folder.join("package.json")).ok()?).ok()?;
    Manager::named(manifest.package_manager.split('@').next()?).filter(|manager| manager.registry() == Registry::Npm)
}
