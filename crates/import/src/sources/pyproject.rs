//! What `pyproject.toml` says of a project: who manages its environment, and what is in it.

use serde_json::Value;
use toolbang_shell::packages::Manager;

use super::strings;
use crate::repository::Repository;
use crate::task::words;

pub(super) const FILE: &str = "pyproject.toml";

pub(super) struct Pyproject {
    /// This is `null` if the file is missing or broken.
    pub(super) document: Value,
    manager: Option<Manager>,
}

impl Pyproject {
    pub(super) fn read(repository: &mut Repository<'_>) -> Self {
        let document = repository.document(FILE).unwrap_or_default();
        let managers = [Manager::Uv, Manager::Poetry].into_iter();
        let locked = managers.clone().find(|manager| manager.lock_files().iter().any(|file| repository.has_file(file)));
        let manager =
            locked.or_else(|| managers.into_iter().find(|manager| document["tool"][manager.program()].is_object()));
        Self { document, manager }
    }

    /// The words that go before a program of `package`, if the project has uv or Poetry and depends on that package.
    pub(super) fn launcher(&self, package: &str) -> Option<Vec<String>> {
        let Self { document, manager } = self;
        let lists = |list: &Value| strings(list).any(|requirement| is_for(requirement, package));
        let holder = |tables: &Value| {
            let mut names = tables.as_object()?.iter().filter(|(_, list)| lists(list)).map(|(name, _)| name);
            names.clone().find(|name| *name == "dev").or(names.next()).cloned()
        };
        let is_always_installed = lists(&document["project"]["dependencies"])
            || lists(&document["tool"]["uv"]["dev-dependencies"])
            || lists(&document["dependency-groups"]["dev"]);
        let (group, extra) =
            (holder(&document["dependency-groups"]), holder(&document["project"]["optional-dependencies"]));
        match (manager.as_ref()?, group, extra) {
            (Manager::Uv, ..) if is_always_installed => Some(words(["uv", "run"])),
            (Manager::Uv, Some(group), _) => Some(words(["uv", "run", &format!("--group={group}")])),
            (Manager::Uv, _, extra) => Some(words(["uv", "run", &format!("--extra={}", extra?)])),
            (_, group, extra) => (is_always_installed || group.or(extra).is_some() || self.poetry_has(package))
                .then(|| Manager::Poetry.run_command().into_iter().map(str::to_owned).collect()),
        }
    }

    fn poetry_has(&self, package: &str) -> bool {
        let poetry = &self.document["tool"]["poetry"];
        let groups = poetry["group"].as_object().into_iter().flatten().map(|(_, group)| &group["dependencies"]);
        groups.chain([&poetry["dependencies"], &poetry["dev-dependencies"]]).any(|table| !table[package].is_null())
    }
}

/// Whether a requirement such as `pytest>=8` names `package`, or a plugin such as `pytest-cov` that brings it along.
fn is_for(requirement: &str, package: &str) -> bool {
    let name = requirement.split(|c: char| !c.is_ascii_alphanumeric() && !"-_.".contains(c)).next().unwrap_or_default();
    name.eq_ignore_ascii_case(package) || (package == "pytest" && name.starts_with("pytest-"))
}
