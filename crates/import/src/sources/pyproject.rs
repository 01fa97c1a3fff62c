//! What `pyproject.toml` says of a project: who manages its environment, and what is in it.

use serde_json::Value;
use toolbang_shell::packages::{Manager, PyProject, Section};

use crate::repository::Repository;

pub(super) const FILE: &str = PyProject::FILE;

pub(super) struct Pyproject {
    /// This is `null` if the file is missing or broken.
    pub(super) document: Value,
    manifest: PyProject,
    manager: Option<Manager>,
}

impl Pyproject {
    pub(super) fn read(repository: &mut Repository<'_>) -> Self {
        let document = repository.document(FILE).unwrap_or_default();
        let managers = [Manager::Uv, Manager::Poetry].into_iter();
        let locked = managers.clone().find(|manager| manager.lock_files().iter().any(|file| repository.has_file(file)));
        let manager =
            locked.or_else(|| managers.into_iter().find(|manager| document["tool"][manager.program()].is_object()));
        // A file that could not be read has been reported once already.
        let text = if document.is_null() { None } else { repository.read(FILE) };
        let manifest = PyProject::parse(&text.unwrap_or_default());
        Self { document, manifest, manager }
    }

    /// The words that go before a program of `package`, if the project has uv or Poetry and depends on that package.
    pub(super) fn launcher(&self, package: &str) -> Option<Vec<String>> {
        let manager = self.manager?;
        let option = match (manager, self.manifest.section_that_installs(package)?) {
            (Manager::Uv, Section::Group(group)) if group != "dev" => Some(format!("--group={group}")),
            (Manager::Uv, Section::Extra(extra)) => Some(format!("--extra={extra}")),
            _ => None,
        };
        Some(manager.run_command().into_iter().map(str::to_owned).chain(option).collect())
    }
}
