//! The optional settings files: the project's `.agents/toolbang.toml`, the user's, and those of taps.
//!
//! This module finds and parses them. Each feature owns the type of its own section, and decides which of its keys
//! count in a file that is not trusted.

use std::fs;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml_edit::{Document, Item};

use crate::trust::{Subject, TrustStore, digest};
use crate::{Layer, Origin, Workspace, nearest};

/// The name of a settings file, and the name under which the project's is trusted.
pub const FILE_NAME: &str = "toolbang.toml";

const FORMAT_VERSION: i64 = 1;
const KEYS: [&str; 6] = ["version", "permissions", "guard", "search", "servers", "run"];
const MAX_FILE_BYTES: u64 = 1 << 20;

/// A settings file that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{}: {message}", path.display(), line.map(|line| format!(":{line}")).unwrap_or_default())]
pub struct SettingsError {
    /// The file.
    pub path: PathBuf,
    /// What is wrong.
    pub message: String,
    /// The line at fault.
    pub line: Option<usize>,
    /// The bytes at fault.
    pub span: Option<Range<usize>>,
}

/// One settings file.
#[derive(Debug)]
pub struct SettingsFile {
    /// Where it is.
    pub path: PathBuf,
    /// Whose it is.
    pub origin: Origin,
    /// The folder that its relative paths start from.
    pub root: PathBuf,
    /// Whether it may loosen anything: it is the user's, or the user has trusted this content.
    pub trusted: bool,
    document: Document<String>,
}

/// A section as one file has it.
#[derive(Debug)]
pub struct Section<'a, T> {
    /// Its content.
    pub value: T,
    /// The file that it is in.
    pub file: &'a SettingsFile,
}

/// All the settings files that apply.
#[derive(Debug, Default)]
pub struct Settings {
    /// The files that parse: the project's, nearest first, then the user's, then those of taps.
    pub files: Vec<SettingsFile>,
    /// The files that do not.
    pub errors: Vec<SettingsError>,
}

impl Settings {
    /// Reads the project's and the user's settings.
    pub fn load(workspace: &Workspace, trust: &TrustStore) -> Self {
        Self::with_taps(workspace, trust, &[])
    }

    /// Also reads the settings of the taps among `layers`, which count only for their servers.
    pub fn with_taps(workspace: &Workspace, trust: &TrustStore, layers: &[Arc<Layer>]) -> Self {
        let mut settings = Self::default();
        for (path, root, origin) in Self::places(workspace, layers) {
            match parse(&path) {
                Ok(None) => {}
                Ok(Some(document)) => {
                    let mut file = SettingsFile { path, origin, root, trusted: true, document };
                    file.trusted = file.origin == Origin::User || trust.holds(&file.subject(workspace));
                    settings.files.push(file);
                }
                Err(error) => settings.errors.push(error),
            }
        }
        settings
    }

    /// Every path that may hold settings, with its root and its origin.
    pub(crate) fn places(workspace: &Workspace, layers: &[Arc<Layer>]) -> Vec<(PathBuf, PathBuf, Origin)> {
        let project = workspace.roots().map(|root| (root.join(".agents"), root.to_owned(), Origin::Local));
        let user = (workspace.dirs.config.clone(), workspace.top.clone(), Origin::User);
        let taps = layers.iter().filter(|layer| layer.is_tap() && layer.only.is_empty());
        let taps = taps.map(|layer| (layer.agents.clone(), layer.root.clone(), layer.origin.clone()));
        project.chain([user]).chain(taps).map(|(folder, root, origin)| (folder.join(FILE_NAME), root, origin)).collect()
    }

    /// The section called `name` from each of the project's and the user's files that has it, first the one that wins.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<Section<'_, T>>, SettingsError> {
        let own = self.files.iter().filter(|file| !matches!(file.origin, Origin::Tap(_)));
        own.filter_map(|file| Some(file.section(name)?.map(|value| Section { value, file }))).collect()
    }
}

impl SettingsFile {
    /// The section called `name`, if the file has it.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Option<Result<T, SettingsError>> {
        self.document.get(name).map(|item| self.read(name, item))
    }

    /// Each table under `name`, read by itself so that a fault in one costs only that one.
    pub fn tables<T: DeserializeOwned>(&self, name: &str) -> Vec<Result<(String, T), SettingsError>> {
        let Some(item) = self.document.get(name) else { return Vec::new() };
        let Some(tables) = item.as_table_like() else {
            return vec![Err(error_at(&self.path, self.text(), format!("write each as [{name}.NAME]"), item.span()))];
        };
        tables.iter().map(|(key, table)| Ok((key.to_owned(), self.read(&format!("{name}.{key}"), table)?))).collect()
    }

    fn read<T: DeserializeOwned>(&self, name: &str, item: &Item) -> Result<T, SettingsError> {
        let located = |message: &str, span: Option<Range<usize>>| {
            error_at(&self.path, self.text(), format!("in [{name}]: {message}"), span.or(item.span()))
        };
        let value = item.clone().into_value().map_err(|_| located("expected a table", None))?;
        T::deserialize(value.into_deserializer()).map_err(|error| located(error.message(), error.span()))
    }

    /// The file's text.
    pub fn text(&self) -> &str {
        self.document.raw()
    }

    /// What trusting this file records.
    pub fn subject(&self, workspace: &Workspace) -> Subject {
        Subject::new("settings", workspace, &self.origin, &self.root, FILE_NAME, digest(self.text().as_bytes()))
    }
}

/// Reads a small text file. Links to devices, which a repository can hold, are refused.
pub fn read_text(path: &Path) -> io::Result<String> {
    let metadata = fs::metadata(path)?;
    if !metadata.is_file() || metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other("it is not an ordinary file of at most 1 MiB"));
    }
    let mut text = String::new();
    fs::File::open(path)?.take(MAX_FILE_BYTES).read_to_string(&mut text)?;
    Ok(text)
}

fn parse(path: &Path) -> Result<Option<Document<String>>, SettingsError> {
    let text = match read_text(path) {
        Err(error) if matches!(error.kind(), io::ErrorKind::NotFound | io::ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        text => text.map_err(|error| error_at(path, "", format!("cannot be read: {error}"), None))?,
    };
    let document = Document::parse(text.clone())
        .map_err(|error| error_at(path, &text, error.message().to_owned(), error.span()))?;
    if let Some(version) = document.get("version").filter(|version| version.as_integer() != Some(FORMAT_VERSION)) {
        let message =
            format!("this toolbang reads only `version = {FORMAT_VERSION}`; correct that, or upgrade toolbang");
        return Err(error_at(path, &text, message, version.span()));
    }
    if let Some((unknown, _)) = document.iter().find(|(key, _)| !KEYS.contains(key)) {
        let hint = nearest(unknown, KEYS)
            .map_or_else(|| format!("use one of {}", KEYS.join(", ")), |near| format!("did you mean `{near}`?"));
        let span = document.key(unknown).and_then(toml_edit::Key::span);
        return Err(error_at(path, &text, format!("unknown section `{unknown}`; {hint}"), span));
    }
    Ok(Some(document))
}

fn error_at(path: &Path, text: &str, message: String, span: Option<Range<usize>>) -> SettingsError {
    let line = span.as_ref().and_then(|span| text.get(..span.start)).map(|before| before.matches('\n').count() + 1);
    SettingsError { path: path.to_owned(), message, line, span }
}
