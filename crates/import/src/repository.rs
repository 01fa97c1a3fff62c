//! Reads task files below one folder, and keeps a note of each that could not be used.

use std::collections::HashSet;
use std::fmt::Display;
use std::fs;
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Component, Path, PathBuf};

use glob::{MatchOptions, Pattern};
use jsonc_parser::ParseOptions;
use serde_json::Value;
use toml_edit::{Document, TomlError};
use toolbang_shell::TaskRunner;
use toolbang_tools::text;
use walkdir::WalkDir;

use crate::prose::one_line;

const MAX_FILE_BYTES: u64 = 4 << 20;
const MAX_GLOB_DEPTH: usize = 12;

/// A task file that could not be read. The other files still count.
#[derive(Debug)]
pub struct Unreadable {
    /// Its path, relative to the root.
    pub file: String,
    /// What is wrong with it.
    pub reason: ReadError,
}

/// Why a task file could not be read. Each message is one line.
#[derive(Debug, thiserror::Error)]
pub enum ReadError {
    /// It could not be opened, or is too large.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// It holds a NUL, as UTF-16 does.
    #[error("it is not UTF-8 text; save it as UTF-8")]
    NotText,
    /// Its lines end as on the classic Mac OS.
    #[error("its lines end in CR; use LF")]
    CarriageReturns,
    /// A `package.json` does not parse.
    #[error("it is not JSON: {0}")]
    Json(serde_json::Error),
    /// A justfile ends inside a string or a bracket.
    #[error("a quote or bracket on line {line} is not closed")]
    Unclosed {
        /// The line on which it was opened.
        line: usize,
    },
    /// Another kind of file does not parse, for this reason.
    #[error("{0}")]
    Syntax(String),
}

impl ReadError {
    /// Keeps the first line of a parser's message. The rest quotes the file.
    pub(crate) fn syntax(error: impl Display) -> Self {
        Self::Syntax(one_line(error.to_string().lines().next().unwrap_or_default().trim_start_matches("error: ")))
    }

    /// The first line of a TOML error has the place, and its last the cause.
    pub(crate) fn toml(error: &TomlError) -> Self {
        Self::syntax(format_args!("{}: {}", error.to_string().lines().next().unwrap_or_default(), error.message()))
    }
}

/// All paths are relative to the root, with `/` between their parts.
pub(crate) struct Repository<'a> {
    root: &'a Path,
    pub(crate) unreadable: Vec<Unreadable>,
    seen: HashSet<PathBuf>,
    /// Every file that a source has asked for.
    opened: HashSet<String>,
}

impl<'a> Repository<'a> {
    pub(crate) fn new(root: &'a Path) -> Self {
        Self { root, unreadable: Vec::new(), seen: HashSet::new(), opened: HashSet::new() }
    }

    pub(crate) fn has_file(&self, file: &str) -> bool {
        self.root.join(file).is_file()
    }

    pub(crate) fn is_executable(&self, file: &str) -> bool {
        fs::metadata(self.root.join(file)).is_ok_and(|file| file.is_file() && file.permissions().mode() & 0o100 != 0)
    }

    /// The files of a task runner that a folder has, with the one that takes precedence first.
    pub(crate) fn task_files(&self, folder: &str, task_runner: TaskRunner) -> Vec<String> {
        task_runner.files_in(&self.root.join(folder)).iter().filter_map(|file| join(folder, file)).collect()
    }

    /// The file that a task runner would read in a folder.
    pub(crate) fn task_file(&self, folder: &str, task_runner: TaskRunner) -> Option<String> {
        self.task_files(folder, task_runner).into_iter().next()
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
        self.opened.insert(file.to_owned());
        match text::read_within(&self.root.join(file), MAX_FILE_BYTES) {
            Ok(text) if text.contains('\0') => self.reject(file, ReadError::NotText),
            Ok(text) if text.contains('\r') && !text.contains('\n') => self.reject(file, ReadError::CarriageReturns),
            Ok(text) => Some(text),
            Err(error) => self.reject(file, error.into()),
        }
    }

    pub(crate) fn was_read(&self, file: &str) -> bool {
        self.opened.contains(file)
    }

    /// A JSON, YAML or TOML file as a JSON value, by its extension. JSON may have comments.
    pub(crate) fn document(&mut self, file: &str) -> Option<Value> {
        let text = self.read(file)?;
        let parsed = match file.rsplit('.').next() {
            Some("yaml" | "yml") => return self.parse_yaml(file, &text),
            Some("toml") => Document::parse(text).map_err(|error| ReadError::toml(&error)).and_then(|document| {
                toml_edit::de::from_document(document).map_err(|error| ReadError::syntax(error.message()))
            }),
            _ => jsonc_parser::parse_to_serde_value(&text, &ParseOptions::default()).map_err(ReadError::syntax),
        };
        parsed.map_or_else(|reason| self.reject(file, reason), Some)
    }

    /// The first bytes of an ordinary file, as text with plain line ends.
    pub(crate) fn start_of(&self, file: &str, limit: u64) -> io::Result<String> {
        Ok(text::decode(&text::read_start(&self.root.join(file), limit)?).into_owned())
    }

    pub(crate) fn parse_yaml(&mut self, file: &str, text: &str) -> Option<Value> {
        // One anchor may well serve every task. The parser's other limits still bound what aliases expand to.
        let options = serde_saphyr::options! { budget: serde_saphyr::budget! { enforce_alias_anchor_ratio: false } };
        serde_saphyr::from_str_with_options(text, options)
            .map_or_else(|error| self.reject(file, ReadError::syntax(error)), Some)
    }

    pub(crate) fn reject<T>(&mut self, file: &str, reason: ReadError) -> Option<T> {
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
