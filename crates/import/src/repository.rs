//! Reads task files below one folder, and keeps a note of each that could not be used.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs::{self, File};
use std::io::{self, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use serde_json::Value;
use walkdir::WalkDir;

use crate::prose::one_line;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_GLOB_DEPTH: usize = 12;

/// A task file that could not be read. The other files still count.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Unreadable {
    /// Its path, relative to the root.
    pub file: String,
    /// What is wrong with it.
    pub reason: String,
}

/// All paths are relative to the root, with `/` between their parts.
pub(crate) struct Repository<'a> {
    root: &'a Path,
    pub(crate) unreadable: Vec<Unreadable>,
    seen: HashSet<PathBuf>,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, unreadable: Vec::new(), seen: HashSet::new() }
    }

    pub(crate) fn has_file(&self, file: &str) -> bool {
        self.root.join(file).is_file()
    }

    pub(crate) fn is_executable(&self, file: &str) -> bool {
        fs::metadata(self.root.join(file)).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
    }

    /// The first of these files that a folder has.
    pub(crate) fn first_of(&self, folder: &str, names: &[&str]) -> Option<String> {
        // Names are compared as listed, so that a file system that ignores case reports the real one.
        let present = self.entries(folder);
        let mut files = names.iter().filter_map(|name| join(folder, name));
        files.find(|file| present.contains(file) && self.has_file(file))
    }

    /// The paths of what a folder holds, sorted.
    pub(crate) fn entries(&self, folder: &str) -> Vec<String> {
        let entries = fs::read_dir(self.root.join(folder)).into_iter().flatten().flatten();
        let mut paths: Vec<_> = entries.filter_map(|entry| join(folder, entry.file_name().to_str()?)).collect();
        paths.sort();
        paths
    }

    /// The text of a file, with plain line ends, unless it is absent or was read before: includes cannot loop.
    pub(crate) fn read_once(&mut self, file: &str) -> Option<String> {
        self.seen.insert(self.root.join(file).canonicalize().ok()?).then(|| self.read(file))?
    }

    pub(crate) fn read(&mut self, file: &str) -> Option<String> {
        if !self.has_file(file) {
            return None;
        }
        match self.start_of(file, MAX_FILE_BYTES + 1) {
            Ok(text) if text.contains('\0') => self.reject(file, "it is not UTF-8 text; save it as UTF-8"),
            Ok(text) if text.contains('\r') && !text.contains('\n') => self.reject(file, "its lines end in CR; use LF"),
            Ok(_) if fs::metadata(self.root.join(file)).is_ok_and(|file| file.len() > MAX_FILE_BYTES) => {
                self.reject(file, format_args!("it is larger than {} MiB", MAX_FILE_BYTES >> 20))
            }
            Ok(text) => Some(text),
            Err(error) => self.reject(file, error),
        }
    }

    /// The first bytes of a regular file, as text with plain line ends.
    pub(crate) fn start_of(&self, file: &str, limit: u64) -> io::Result<String> {
        let mut bytes = Vec::new();
        File::open(self.root.join(file))?.take(limit).read_to_end(&mut bytes)?;
        Ok(String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').replace("\r\n", "\n"))
    }

    pub(crate) fn parse_yaml(&mut self, file: &str, text: &str) -> Option<Value> {
        // One anchor may well serve every task. The parser's other limits still bound what aliases expand to.
        let options = serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
        serde_saphyr::from_str_with_options(text, options).map_or_else(|error| self.reject(file, error), Some)
    }

    pub(crate) fn reject<T>(&mut self, file: &str, reason: impl Display) -> Option<T> {
        let reason = one_line(reason.to_string().lines().next().unwrap_or_default().trim_start_matches("error: "));
        self.unreadable.push(Unreadable { file: one_line(file), reason });
        None
    }

    /// The paths that match a glob, sorted. Wildcards enter neither hidden folders nor `node_modules`.
    pub(crate) fn glob(&self, pattern: &str) -> Vec<String> {
        let Some(pattern) = join("", pattern) else { return Vec::new() };
        let parts: Vec<&str> = pattern.split('/').collect();
        let fixed = parts.iter().take_while(|part| !part.contains(['*', '?', '['])).count();
        let depth = if parts.contains(&"**") { MAX_GLOB_DEPTH } else { parts.len() - fixed };
        let is_entered = |name: &str| !name.starts_with('.') && name != "node_modules";
        let matcher = Glob::new(&pattern);
        WalkDir::new(self.root.join(parts[..fixed].join("/")))
            .max_depth(depth)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.depth() == 0 || entry.file_name().to_str().is_some_and(is_entered))
            .flatten()
            .filter_map(|entry| Some(entry.path().strip_prefix(self.root).ok()?.to_str()?.to_owned()))
            .filter(|path| matcher.matches(path))
            .collect()
    }
}

/// A pattern for paths, whose `*` stops at `/`. A malformed one matches nothing.
pub(crate) struct Glob(Option<Pattern>);

impl Glob {
    pub(crate) fn new(pattern: &str) -> Self {
        Self(Pattern::new(pattern).ok())
    }

    pub(crate) fn matches(&self, path: &str) -> bool {
        let options = MatchOptions { require_literal_separator: true, ..MatchOptions::new() };
        self.0.as_ref().is_some_and(|pattern| pattern.matches_with(path, options))
    }
}

/// A path relative to a folder, as one relative to the root; none if it leads out of the root.
pub(crate) fn join(folder: &str, relative: &str) -> Option<String> {
    let joined = Path::new(folder).join(relative);
    let mut parts = Vec::new();
    for component in joined.components() {
        match component {
            Component::Normal(part) => parts.push(part.to_str()?),
            Component::ParentDir => drop(parts.pop()?),
            Component::CurDir => {}
            Component::RootDir | Component::Prefix(_) => return None,
        }
    }
    Some(parts.join("/"))
}

pub(crate) fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
}

pub(crate) fn name_of(path: &str) -> &str {
    path.rsplit_once('/').map_or(path, |(_, name)| name)
}

/// A file's path without its extension.
pub(crate) fn without_extension(file: &str) -> &str {
    file.rsplit_once('.').filter(|(_, extension)| !extension.contains('/')).map_or(file, |(stem, _)| stem)
}
