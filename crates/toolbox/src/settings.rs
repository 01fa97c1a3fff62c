//! The optional settings files: the project's `.agents/toolbang.toml`, the user's, and those of taps.
//!
//! This module finds and parses them. Each feature owns the type of its own section, and decides which of its keys
//! count in a file that is not trusted.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use serde::de::{DeserializeOwned, IntoDeserializer};
use toml_edit::{Document, Item, Table};
use toolbang_tools::header::parse_timeout;
use toolbang_tools::{AgentsFolder, Diagnostic, Origin, Problem, Workspace, digest, nearest, text};

use crate::trust::{Fingerprint, TrustStore};

/// The name of a settings file, and the name under which the project's is trusted.
pub const FILE_NAME: &str = "toolbang.toml";

/// Every top-level key of the format. Any other is a slip, which must not pass in silence.
pub(crate) const SECTIONS: [&str; 7] = ["version", "permissions", "guard", "search", "servers", "secrets", "run"];

const FORMAT_VERSION: i64 = 1;
const CORRECT_IT: &str = "correct it; until then these settings are not used";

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
    /// Whether teammates have it too: it is the project's, or belongs to one of the project's taps.
    pub(crate) is_shared: bool,
    document: Document<String>,
}

/// A settings file that cannot be used at all.
#[derive(Debug)]
pub(crate) struct BrokenFile {
    pub(crate) fault: Diagnostic,
    /// What it holds, if it is TOML in our format at least.
    pub(crate) parsed: Option<SettingsFile>,
    pub(crate) is_taps: bool,
    /// Whether reading it failed, which may pass.
    pub(crate) is_unreadable: bool,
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
    /// The files that can be used: the project's, nearest first, then the user's, then those of taps.
    pub files: Vec<SettingsFile>,
    pub(crate) broken: Vec<BrokenFile>,
}

/// Where a settings file may be.
struct Location {
    path: PathBuf,
    root: PathBuf,
    origin: Origin,
    is_shared: bool,
}

impl Settings {
    /// Reads the project's and the user's settings, and those of the `taps`, which count only for their servers.
    pub(crate) fn load(workspace: &Workspace, trust: &TrustStore, taps: &[Arc<AgentsFolder>]) -> Self {
        let mut settings = Self::default();
        for location in locations(workspace, taps) {
            match location.read() {
                Ok(None) => {}
                Ok(Some(mut file)) => {
                    file.trusted = file.origin == Origin::User || trust.holds(&file.fingerprint(workspace));
                    settings.files.push(file);
                }
                Err(broken) => settings.broken.push(*broken),
            }
        }
        settings
    }

    /// Every path that may hold settings.
    pub(crate) fn paths(workspace: &Workspace, taps: &[Arc<AgentsFolder>]) -> impl Iterator<Item = PathBuf> {
        locations(workspace, taps).map(|location| location.path)
    }

    /// The section called `name` from each of the project's and the user's files that has it, first the one that wins.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Result<Vec<Section<'_, T>>, Box<Diagnostic>> {
        self.own_files().filter_map(|file| Some(file.section(name)?.map(|value| Section { value, file }))).collect()
    }

    pub(crate) fn own_files(&self) -> impl Iterator<Item = &SettingsFile> {
        self.files.iter().filter(|file| !matches!(file.origin, Origin::Tap(_)))
    }
}

impl SettingsFile {
    /// The section called `name`, if the file has it.
    pub fn section<T: DeserializeOwned>(&self, name: &str) -> Option<Result<T, Box<Diagnostic>>> {
        self.document.get(name).map(|item| self.deserialize(name, item))
    }

    /// Each table under `name`, read by itself so that a fault in one costs only that one.
    pub(crate) fn tables<T: DeserializeOwned>(&self, name: &str) -> Vec<Result<(String, T), Box<Diagnostic>>> {
        let Some(item) = self.document.get(name) else { return Vec::new() };
        let Some(tables) = item.as_table_like() else {
            let problem = Problem::error(format!("`{name}` is not a table"), format!("write each as [{name}.NAME]"));
            return vec![Err(self.fault(problem, item.span()))];
        };
        let read = |(key, table): (&str, _)| Ok((key.to_owned(), self.deserialize(&format!("{name}.{key}"), table)?));
        tables.iter().map(read).collect()
    }

    /// The file's text exactly as it was saved.
    pub fn text(&self) -> &str {
        self.document.raw()
    }

    /// What trusting this file records.
    pub fn fingerprint(&self, workspace: &Workspace) -> Fingerprint {
        Fingerprint::new("settings", workspace, &self.origin, &self.root, FILE_NAME, digest(self.text().as_bytes()))
    }

    pub(crate) fn table(&self) -> &Table {
        self.document.as_table()
    }

    fn deserialize<T: DeserializeOwned>(&self, name: &str, item: &Item) -> Result<T, Box<Diagnostic>> {
        let located = |message: &str, span: Option<Range<usize>>| {
            self.fault(Problem::error(format!("in [{name}]: {message}"), CORRECT_IT), span.or(item.span()))
        };
        let value = item.clone().into_value().map_err(|_| located("expected a table", None))?;
        T::deserialize(value.into_deserializer()).map_err(|error| located(error.message(), error.span()))
    }

    fn unknown_section(&self) -> Option<Box<Diagnostic>> {
        let (unknown, _) = self.document.iter().find(|(key, _)| !SECTIONS.contains(key))?;
        let fix = match nearest(unknown, SECTIONS) {
            Some(near) => format!("did you mean `{near}`?"),
            None => format!("use one of {}", SECTIONS.join(", ")),
        };
        let span = self.document.key(unknown).and_then(toml_edit::Key::span);
        Some(self.fault(Problem::error(format!("unknown section `{unknown}`"), fix), span))
    }

    #[expect(clippy::unnecessary_box_returns, reason = "it is always the error of a result, which should stay small")]
    fn fault(&self, problem: Problem, span: Option<Range<usize>>) -> Box<Diagnostic> {
        Box::new(Diagnostic::in_text(&self.path, self.text(), Problem { span, ..problem }))
    }
}

/// A `timeout` key, which is a number of seconds or a time such as "90s". The error is the fix.
pub(crate) fn timeout(written: Option<&serde_json::Value>, default: Duration) -> Result<Duration, &'static str> {
    let parsed = written.map_or(Some(default), |value| parse_timeout(value.to_string().trim_matches('"')));
    parsed.ok_or("write `timeout` as a time such as \"90s\" or \"10m\"")
}

fn locations(workspace: &Workspace, taps: &[Arc<AgentsFolder>]) -> impl Iterator<Item = Location> {
    let location = |folder: &Path, root: &Path, origin, is_shared| Location {
        path: folder.join(FILE_NAME),
        root: root.to_owned(),
        origin,
        is_shared,
    };
    let project = workspace.roots().map(move |root| location(&root.join(".agents"), root, Origin::Local, true));
    let user = location(&workspace.dirs.config, &workspace.top, Origin::User, false);
    let taps = taps.iter().filter(|tap| tap.is_taken_whole());
    project.chain([user]).chain(taps.map(move |tap| location(&tap.path, &tap.root, tap.origin.clone(), tap.is_shared)))
}

impl Location {
    fn read(self) -> Result<Option<SettingsFile>, Box<BrokenFile>> {
        let Self { path, root, origin, is_shared } = self;
        let is_taps = matches!(origin, Origin::Tap(_));
        let broken = |fault| BrokenFile { fault, parsed: None, is_taps, is_unreadable: false };
        let text = match text::read_as_saved(&path, text::MAX_FILE_BYTES) {
            Ok(text) => text,
            Err(error) if text::is_missing(&error) => return Ok(None),
            Err(error) => {
                let fault = Diagnostic::new(&path, Problem::error(format!("it cannot be read: {error}"), CORRECT_IT));
                return Err(Box::new(BrokenFile { is_unreadable: error.raw_os_error().is_some(), ..broken(fault) }));
            }
        };
        let document = parse(&text).map_err(|problem| broken(Diagnostic::in_text(&path, &text, problem)))?;
        let file = SettingsFile { path, origin, root, trusted: false, is_shared, document };
        match file.unknown_section() {
            Some(fault) => Err(Box::new(BrokenFile { parsed: Some(file), ..broken(*fault) })),
            None => Ok(Some(file)),
        }
    }
}

fn parse(text: &str) -> Result<Document<String>, Problem> {
    let document = Document::parse(text.to_owned())
        .map_err(|error| Problem { span: error.span(), ..Problem::error(error.message(), CORRECT_IT) })?;
    match document.get("version").filter(|version| version.as_integer() != Some(FORMAT_VERSION)) {
        Some(version) => {
            let message = format!("this toolbang reads only `version = {FORMAT_VERSION}`");
            Err(Problem { span: version.span(), ..Problem::error(message, "correct that, or upgrade toolbang") })
        }
        None => Ok(document),
    }
}
