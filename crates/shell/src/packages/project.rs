//! Which package manager a project uses.

use std::path::Path;

use serde_json::Value;

use super::{Manager, PackageJson, Registry};
use crate::CommandLine;

/// The file that makes a folder the top of a pnpm workspace.
pub const PNPM_WORKSPACE: &str = "pnpm-workspace.yaml";

/// A package manager that a project uses, and what shows it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct InUse {
    /// The package manager.
    pub manager: Manager,
    /// The file or field that says so, worded for a message.
    pub evidence: &'static str,
}

/// The managers for `registry` in the first of `folders` that shows any, with the likeliest first.
///
/// The strongest kind of evidence decides alone: `packageManager`, then `devEngines`, then lock files, and last the
/// hints that a project gives before anything has been installed in it.
pub fn managers_in_use<'p>(folders: impl IntoIterator<Item = &'p Path>, registry: Registry) -> Vec<InUse> {
    let in_folder = |folder: &Path| {
        let locked = locked(folder, registry);
        if registry != Registry::Npm {
            return locked;
        }
        let manifest = PackageJson::read(folder);
        first_filled([declared(&manifest), locked, hinted(folder, &manifest)])
    };
    first_filled(folders.into_iter().map(in_folder))
}

/// The likeliest manager of Node packages in the first of `folders` that shows any.
pub fn node_manager<'p>(folders: impl IntoIterator<Item = &'p Path>) -> Option<Manager> {
    managers_in_use(folders, Registry::Npm).first().map(|found| found.manager)
}

/// Whether a folder is a Node project of its own, as opposed to a member of a workspace.
pub fn has_node_lock_file(folder: &Path) -> bool {
    !locked(folder, Registry::Npm).is_empty()
}

fn first_filled(lists: impl IntoIterator<Item = Vec<InUse>>) -> Vec<InUse> {
    lists.into_iter().find(|list| !list.is_empty()).unwrap_or_default()
}

fn locked(folder: &Path, registry: Registry) -> Vec<InUse> {
    // Bun can write a `yarn.lock` beside its own lock file, so Bun comes before Yarn.
    let managers: &[Manager] = match registry {
        Registry::Npm => &[Manager::Pnpm, Manager::Bun, Manager::Yarn, Manager::Npm],
        Registry::PyPi => &[Manager::Uv, Manager::Poetry, Manager::Pipenv],
        Registry::Crates => &[],
    };
    let with_lock_file = |&manager: &Manager| {
        Some(InUse { manager, evidence: manager.lock_files().iter().find(|file| folder.join(file).is_file())? })
    };
    managers.iter().filter_map(with_lock_file).collect()
}

fn declared(manifest: &PackageJson) -> Vec<InUse> {
    let engines = match &manifest["devEngines"]["packageManager"] {
        Value::Array(alternatives) => alternatives.as_slice(),
        only => std::slice::from_ref(only),
    };
    first_filled([
        named(manifest["packageManager"].as_str(), "`packageManager` in package.json"),
        named(engines.iter().filter_map(|engine| engine["name"].as_str()), "`devEngines` in package.json"),
    ])
}

fn hinted(folder: &Path, manifest: &PackageJson) -> Vec<InUse> {
    let hook = manifest["scripts"]["preinstall"].as_str().map(|hook| CommandLine::read_all(hook, folder));
    let checks = hook.iter().flat_map(|hook| &hook.invocations).filter(|check| check.program() == "only-allow");
    first_filled([
        named(checks.filter_map(|check| Some(check.args.first()?.text.as_str())), "`only-allow` in package.json"),
        named(folder.join(PNPM_WORKSPACE).is_file().then_some("pnpm"), PNPM_WORKSPACE),
    ])
}

/// The Node package managers among specs such as `pnpm@10.1.0`.
fn named<'s>(specs: impl IntoIterator<Item = &'s str>, evidence: &'static str) -> Vec<InUse> {
    let managers = specs.into_iter().filter_map(|spec| Manager::named(spec.split('@').next()?));
    managers.filter(|manager| manager.registry() == Registry::Npm).map(|manager| InUse { manager, evidence }).collect()
}
