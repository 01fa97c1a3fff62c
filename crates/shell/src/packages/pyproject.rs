//! What a `pyproject.toml` depends on, and in which section.

use std::path::Path;

use toml_edit::{DocumentMut, Item, TableLike};
use toolbang_tools::text;

use super::Registry;
use crate::quote::quote;

/// A list of dependencies in a Python project.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Section {
    /// What the project needs to run.
    Main,
    /// A dependency group, such as `dev`.
    Group(String),
    /// An extra: dependencies that the project's users can choose.
    Extra(String),
}

impl Section {
    /// The option without which `uv sync` and `uv run` leave the section out, if they do.
    pub fn uv_option(&self) -> Option<String> {
        match self {
            Self::Group(name) if name != "dev" => Some(format!("--group {}", quote(name))),
            Self::Extra(name) => Some(format!("--extra {}", quote(name))),
            Self::Main | Self::Group(_) => None,
        }
    }
}

/// A Python project's manifest.
#[derive(Debug, Default)]
pub struct PyProject(DocumentMut);

impl PyProject {
    /// The file's name.
    pub const FILE: &str = "pyproject.toml";

    /// The manifest in `folder`. One that is missing or broken counts as empty.
    pub fn read(folder: &Path) -> Self {
        Self::parse(&text::read(&folder.join(Self::FILE)).unwrap_or_default())
    }

    /// The manifest with this text. One that is broken counts as empty.
    pub fn parse(text: &str) -> Self {
        Self(text.parse().unwrap_or_default())
    }

    /// The normalized name of each dependency with its section. Those that are installed unasked come first.
    pub fn dependencies(&self) -> Vec<(String, Section)> {
        let dev = || Section::Group("dev".to_owned());
        let mut lists = vec![
            (Section::Main, self.at("project.dependencies")),
            (Section::Main, self.at("tool.poetry.dependencies")),
            (dev(), self.at("tool.uv.dev-dependencies")),
            (dev(), self.at("tool.poetry.dev-dependencies")),
        ];
        let each_of = |path| entries(self.at(path)).map(|(name, list)| (name.to_owned(), list));
        lists.extend(each_of("dependency-groups").map(|(name, list)| (Section::Group(name), Some(list))));
        lists.extend(
            each_of("tool.poetry.group").map(|(name, group)| (Section::Group(name), group.get("dependencies"))),
        );
        lists.extend(each_of("project.optional-dependencies").map(|(name, list)| (Section::Extra(name), Some(list))));
        lists.sort_by_key(|(section, _)| section.uv_option().is_some());
        let names = |(section, list): (Section, Option<&Item>)| {
            // Poetry's own tables name packages by key, and the standard ones by strings in arrays.
            let strings = list.and_then(Item::as_array).into_iter().flatten().filter_map(|spec| spec.as_str());
            let specs = strings.chain(entries(list).map(|(name, _)| name));
            let names = specs.filter_map(|spec| Registry::PyPi.name_in(spec.trim()));
            names.map(|name| (Registry::PyPi.normalize(name), section.clone())).collect::<Vec<_>>()
        };
        lists.into_iter().flat_map(names).collect()
    }

    /// The first section that lists `package`.
    pub fn section_of(&self, package: &str) -> Option<Section> {
        let package = Registry::PyPi.normalize(package);
        self.dependencies().into_iter().find(|(name, _)| *name == package).map(|(_, section)| section)
    }

    /// The first section that installs `package`. A plugin of pytest depends on pytest, and so brings it along.
    pub fn section_that_installs(&self, package: &str) -> Option<Section> {
        let brings_it = |name: &str| name == package || package == "pytest" && name.starts_with("pytest-");
        self.dependencies().into_iter().find(|(name, _)| brings_it(name)).map(|(_, section)| section)
    }

    /// Whether the project itself provides a program of this name.
    pub fn has_script(&self, name: &str) -> bool {
        ["project.scripts", "tool.poetry.scripts"].iter().any(|path| entries(self.at(path)).any(|(key, _)| key == name))
    }

    /// Whether it describes a project, as opposed to holding only the settings of some programs.
    pub fn is_project(&self) -> bool {
        ["project", "dependency-groups", "tool.poetry", "tool.uv"].iter().any(|path| self.at(path).is_some())
    }

    /// Whether projects below this one share its lock file and environment.
    pub fn is_uv_workspace(&self) -> bool {
        self.at("tool.uv.workspace").is_some()
    }

    /// Whether it only gathers the members of a uv workspace, and so can have groups but no dependencies of its own.
    pub(super) fn is_only_a_workspace(&self) -> bool {
        self.is_uv_workspace() && self.at("project").is_none()
    }

    /// Whether some of its groups or extras cannot be installed together.
    pub(super) fn has_conflicts(&self) -> bool {
        self.at("tool.uv.conflicts").is_some()
    }

    fn at(&self, path: &str) -> Option<&Item> {
        path.split('.').try_fold(self.0.as_item(), |item, key| item.get(key))
    }
}

fn entries(table: Option<&Item>) -> impl Iterator<Item = (&str, &Item)> {
    table.and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter)
}
