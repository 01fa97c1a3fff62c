//! The wrong-package-manager rule: an install must use the manager that the project uses.

use std::path::Path;

use serde::Deserialize;

use super::Registry;
use super::install::{Install, Manager};
use super::translate::translate;
use crate::names::Names;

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

/// Installing these with pip is how a machine gets its package manager in the first place.
const BOOTSTRAP: Names = Names("pip uv poetry pipx setuptools wheel virtualenv");

/// An install that contradicts the project.
#[derive(Debug)]
pub(crate) struct WrongManager {
    pub(crate) used: Manager,
    pub(crate) right: Manager,
    /// The file or field that says so.
    pub(crate) evidence: &'static str,
    /// The same install, with the right manager.
    pub(crate) command: String,
    /// The options that `command` lacks.
    pub(crate) untranslated: Vec<String>,
}

/// Judges an install by the nearest of `folders` that says which manager it uses.
pub(crate) fn wrong_manager<'p>(
    install: &Install,
    mut folders: impl Iterator<Item = &'p Path>,
) -> Option<WrongManager> {
    let registry = install.manager.registry();
    let is_bootstrap = |spec: &str| registry.name_in(spec).is_some_and(|name| BOOTSTRAP.has(name));
    let bootstraps = registry == Registry::PyPi
        && !install.specs.is_empty()
        && install.specs.iter().all(|spec| is_bootstrap(&spec.text));
    if install.outside_project || bootstraps {
        return None;
    }
    let in_use = folders.find_map(|folder| Some(managers_of(folder, registry)).filter(|found| !found.is_empty()))?;
    let &(evidence, right) = in_use.first()?;
    if right == Manager::Pipenv || in_use.iter().any(|&(_, manager)| manager == install.manager) {
        return None;
    }
    let (command, untranslated) = translate(install, right);
    Some(WrongManager { used: install.manager, right, evidence, command, untranslated })
}

/// The program that manages Node packages in the nearest of `folders` that says, such as `pnpm`.
pub fn node_manager<'p>(mut folders: impl Iterator<Item = &'p Path>) -> Option<&'static str> {
    folders.find_map(|folder| Some(managers_of(folder, Registry::Npm).first()?.1.program()))
}

/// Whether a folder is a Node project of its own, as opposed to a member of a workspace.
pub(crate) fn has_node_lock_file(folder: &Path) -> bool {
    LOCK_FILES.iter().any(|(file, manager)| manager.registry() == Registry::Npm && folder.join(file).is_file())
}

/// `packageManager` decides alone. Without it, any manager that has a lock file here will do.
fn managers_of(folder: &Path, registry: Registry) -> Vec<(&'static str, Manager)> {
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
    let manifest: Manifest = serde_json::from_str(&super::known::read(&folder.join("package.json"))?).ok()?;
    Manager::named(manifest.package_manager.split('@').next()?).filter(|manager| manager.registry() == Registry::Npm)
}
