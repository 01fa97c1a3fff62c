//! A workspace of Node packages: its top and its members.

use std::path::{Path, PathBuf};

use serde_json::Value;
use toolbang_tools::text;

use super::{PNPM_WORKSPACE, PackageJson, has_node_lock_file};

/// Several packages that are installed together.
#[derive(Debug)]
pub struct NodeWorkspace {
    /// The folder that lists the members.
    pub root: PathBuf,
    /// The globs for the members' folders. Those that exclude start with `!`.
    pub(super) globs: Vec<String>,
}

/// One package of a workspace.
#[derive(Debug)]
pub struct Member {
    /// Where it is.
    pub folder: PathBuf,
    /// Its `package.json`.
    pub manifest: PackageJson,
}

impl NodeWorkspace {
    /// The workspace in the first of `folders` that lists members. A project with its own lock file ends the search.
    pub fn find<'p>(folders: impl IntoIterator<Item = &'p Path>) -> Option<Self> {
        for folder in folders {
            let pnpm = text::read(&folder.join(PNPM_WORKSPACE)).ok();
            let pnpm: Value = pnpm.and_then(|text| serde_saphyr::from_str(&text).ok()).unwrap_or_default();
            let manifest = PackageJson::read(folder);
            let listed = pnpm["packages"].as_array().into_iter().flatten().filter_map(Value::as_str);
            let globs: Vec<String> = listed.chain(manifest.workspaces()).map(str::to_owned).collect();
            if !globs.is_empty() {
                return Some(Self { root: folder.to_owned(), globs });
            }
            if has_node_lock_file(folder) {
                break;
            }
        }
        None
    }

    /// Whether the package in `folder` is the top or a member, as opposed to an example or a fixture below the top.
    pub fn includes(&self, folder: &Path) -> bool {
        let Ok(below) = folder.strip_prefix(&self.root) else { return false };
        let options = glob::MatchOptions { require_literal_separator: true, ..glob::MatchOptions::new() };
        let matches = |glob: &str| {
            let pattern = glob::Pattern::new(glob.trim_start_matches("./").trim_end_matches('/'));
            pattern.is_ok_and(|pattern| pattern.matches_path_with(below, options))
        };
        let is_excluded = self.globs.iter().filter_map(|glob| glob.strip_prefix('!')).any(matches);
        folder == self.root || !is_excluded && self.globs.iter().any(|glob| matches(glob))
    }

    /// Reads the members. `**` is followed for two levels only, as a full walk would be too slow for the guard.
    pub fn members(&self) -> Vec<Member> {
        let root = glob::Pattern::escape(&self.root.to_string_lossy());
        let folders = |globs: Vec<&str>| -> Vec<PathBuf> {
            let bounded = globs.into_iter().flat_map(|glob| ["*", "*/*"].map(|levels| glob.replace("**", levels)));
            let found = bounded.filter_map(|glob| glob::glob(&format!("{root}/{glob}")).ok()).flatten().flatten();
            found.map(|folder| folder.components().collect()).collect()
        };
        let excluded = folders(self.globs.iter().filter_map(|glob| glob.strip_prefix('!')).collect());
        let mut included = folders(self.globs.iter().map(String::as_str).filter(|it| !it.starts_with('!')).collect());
        included.sort();
        included.dedup();
        included.retain(|folder| {
            let is_installed = folder.iter().any(|part| part == "node_modules");
            !is_installed && !excluded.contains(folder) && folder.join(PackageJson::FILE).is_file()
        });
        included.into_iter().map(|folder| Member { manifest: PackageJson::read(&folder), folder }).collect()
    }

    /// The one member that an option such as `--filter` names: by its name, with or without the scope, or its folder.
    pub fn member(&self, selector: &str) -> Option<Member> {
        let mut members = self.members();
        members.retain(|member| member.manifest.is_named(selector) || member.folder == self.root.join(selector));
        members.pop().filter(|_| members.is_empty())
    }
}
