//! The one reader of `package.json`.

use std::ops::Index;
use std::path::Path;
use std::str::FromStr;

use serde_json::Value;
use toolbang_tools::text;

/// A generated manifest can be far larger than one that a person wrote.
const MAX_BYTES: u64 = 4 << 20;

/// A Node package's manifest. Indexing it gives any field, or `null` for one that is absent.
#[derive(Clone, Debug, Default)]
pub struct PackageJson(Value);

impl PackageJson {
    /// The file's name.
    pub const FILE: &str = "package.json";

    /// The manifest in `folder`. One that is missing or broken counts as empty.
    pub fn read(folder: &Path) -> Self {
        let text = text::read_within(&folder.join(Self::FILE), MAX_BYTES);
        text.ok().and_then(|text| text.parse().ok()).unwrap_or_default()
    }

    /// The nearest folder from `folder` upwards that has a manifest.
    pub fn folder_around(folder: &Path) -> Option<&Path> {
        folder.ancestors().find(|folder| folder.join(Self::FILE).is_file())
    }

    /// The package's name, with its scope.
    pub fn name(&self) -> Option<&str> {
        self["name"].as_str()
    }

    /// Whether the package has this name, with or without its scope.
    pub fn is_named(&self, wanted: &str) -> bool {
        self.name().is_some_and(|name| name == wanted || name.rsplit('/').next() == Some(wanted))
    }

    /// The names of the packages that it depends on in any way.
    pub fn dependencies(&self) -> impl Iterator<Item = &str> {
        let tables = ["dependencies", "devDependencies", "optionalDependencies", "peerDependencies"];
        tables.into_iter().flat_map(|table| self.keys(table))
    }

    /// Whether it depends on `package` in any way.
    pub fn depends_on(&self, package: &str) -> bool {
        self.dependencies().any(|name| name == package)
    }

    /// The name and text of each script.
    pub fn scripts(&self) -> impl Iterator<Item = (&str, &str)> {
        let table = self["scripts"].as_object().into_iter().flatten();
        table.filter_map(|(name, body)| Some((name.as_str(), body.as_str()?)))
    }

    /// The names of the programs that it provides, if it lists them.
    pub fn programs(&self) -> impl Iterator<Item = &str> {
        self.keys("bin")
    }

    /// The globs for the folders of its workspace, in npm's form or in Yarn 1's.
    pub fn workspaces(&self) -> impl Iterator<Item = &str> {
        let lists = [&self["workspaces"], &self["workspaces"]["packages"]];
        lists.into_iter().filter_map(Value::as_array).flatten().filter_map(Value::as_str)
    }

    fn keys(&self, table: &str) -> impl Iterator<Item = &str> {
        self[table].as_object().into_iter().flat_map(|table| table.keys().map(String::as_str))
    }
}

impl FromStr for PackageJson {
    type Err = serde_json::Error;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        serde_json::from_str(text).map(Self)
    }
}

impl Index<&str> for PackageJson {
    type Output = Value;

    fn index(&self, field: &str) -> &Value {
        &self.0[field]
    }
}
