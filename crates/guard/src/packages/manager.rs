//! The wrong-package-manager rule: an install must use the manager that the project uses.

use std::path::Path;

use toolbang_shell::Names;
use toolbang_shell::packages::{InUse, Install, Manager, Registry, Translation, managers_in_use};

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
pub(crate) fn wrong_manager<'p>(install: &Install, folders: impl Iterator<Item = &'p Path>) -> Option<WrongManager> {
    let registry = install.manager.registry();
    let is_bootstrap = |spec: &str| registry.name_in(spec).is_some_and(|name| BOOTSTRAP.has(name));
    let bootstraps = registry == Registry::PyPi
        && !install.specs.is_empty()
        && install.specs.iter().all(|spec| is_bootstrap(&spec.text));
    if install.outside_project || bootstraps {
        return None;
    }
    let in_use = managers_in_use(folders, registry);
    let &InUse { manager: right, evidence } = in_use.first()?;
    if right == Manager::Pipenv || in_use.iter().any(|found| found.manager == install.manager) {
        return None;
    }
    let Translation { command, untranslated } = install.translate(right);
    Some(WrongManager { used: install.manager, right, evidence, command, untranslated })
}
