//! Reads `.env` files as data. Nothing in them is ever run: `$(...)` stays the text that it is.

use std::collections::{BTreeMap, HashSet};
use std::ffi::OsStr;
use std::io;
use std::path::{Path, PathBuf};

use adotenv::{ColonSeparator, Dialect, Document, ExpandOptions, ExpandScope, ItemKind, LookupOrder, Multiline};

use crate::{Workspace, text};

/// The files that a tool's variables come from, first the one that wins.
const SOURCES: [&str; 2] = [".env.local", ".env"];

/// What shells and the usual loaders agree on.
const DIALECT: Dialect = Dialect::PORTABLE.with_quoted_comments(true);

const SAMPLE_WORDS: [&str; 5] = ["dist", "example", "sample", "template", "tpl"];

/// Why `.env` files cannot say what a variable is. No message quotes from a file.
#[derive(Clone, Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum DotenvError {
    #[error("{path} cannot be read: {cause}")]
    Unreadable { path: PathBuf, cause: String },
    #[error("line {line} of {path} is not `NAME=value` in UTF-8, with every quote closed")]
    BadLine { path: PathBuf, line: usize },
}

/// Whether a file of this `name` holds variables that may be secret, unlike a sample such as `.env.example`.
pub fn is_dotenv(name: &OsStr) -> bool {
    let name = name.to_string_lossy().to_ascii_lowercase();
    let is_named_so = name == ".envrc" || name.starts_with(".env.") || name.rsplit('.').next() == Some("env");
    is_named_so && name.contains('.') && !name.split(['.', '-', '_']).any(|word| SAMPLE_WORDS.contains(&word))
}

/// The variables that `.env.local` and `.env` offer to the tools of one folder.
pub struct Dotenv {
    values: BTreeMap<String, String>,
    bad_lines: BTreeMap<String, DotenvError>,
    /// A file that cannot be read may be meant to override any other, so those below it do not count.
    unreadable: Option<DotenvError>,
}

impl Dotenv {
    /// Reads the files in `root`, and behind them those of the same folder in the main checkout. A reference such as
    /// `${HOME}` is filled in from the `environment`, or else from the files.
    pub fn read(workspace: &Workspace, root: &Path, environment: impl Fn(&str) -> Option<String>) -> Self {
        let folders = [Some(root.to_owned()), workspace.in_main_checkout(root)];
        let paths = folders.iter().flatten().flat_map(|folder| SOURCES.map(|name| folder.join(name)));
        let (mut merged, mut unreadable, mut earlier_texts) = (Merged::default(), None, Vec::new());
        for path in paths.rev() {
            match read_source(&path) {
                // A worktree's copy of a committed `.env` must not hide the `.env.local` of the main checkout.
                Ok(text) if earlier_texts.contains(&text) => {}
                Ok(text) => merged.append(&path, &parse(earlier_texts.push_mut(text), DIALECT), 1),
                Err(cause) => {
                    unreadable = Some(DotenvError::Unreadable { path, cause: cause.to_string() });
                    (merged, earlier_texts) = Default::default();
                }
            }
        }
        let values = resolve(&parse(&merged.text, DIALECT), environment).into_iter().collect();
        Self { values, bad_lines: merged.bad_lines, unreadable }
    }

    /// The value of the variable called `name`. An empty one counts as not set.
    pub fn get(&self, name: &str) -> Result<Option<&str>, &DotenvError> {
        match (self.bad_lines.get(name), self.values.get(name).filter(|value| !value.is_empty())) {
            (Some(fault), _) => Err(fault),
            (None, Some(value)) => Ok(Some(value)),
            (None, None) => self.unreadable.as_ref().map_or(Ok(None), Err),
        }
    }
}

/// Several files as one, so that each can refer to the others' variables. The last definition of a name wins.
#[derive(Default)]
struct Merged {
    /// The sound statements.
    text: String,
    names: HashSet<String>,
    /// Each costs only the variable that it starts with.
    bad_lines: BTreeMap<String, DotenvError>,
}

impl Merged {
    /// Adds a `document` that starts on `line` of the file at `path`.
    fn append(&mut self, path: &Path, document: &Document<'_>, mut line: usize) {
        for item in document.items() {
            let (written, is_invalid) = (item.raw(), item.kind() == ItemKind::Invalid);
            match item.entry().and_then(|entry| Some((entry.key(), entry.value()?))) {
                Some((name, "")) if self.names.contains(name) => {}
                Some((name, value)) if !value.contains(char::REPLACEMENT_CHARACTER) => {
                    self.text.extend([written, "\n"]);
                    self.names.insert(name.to_owned());
                    self.bad_lines.remove(name);
                }
                // A quote that is not closed has taken in the lines after it.
                None if is_invalid && document.dialect() == DIALECT && written.trim_end().contains('\n') => {
                    self.append(path, &parse(written, DIALECT.with_multiline(Multiline::NONE)), line);
                }
                entry if is_invalid || entry.is_some() => {
                    let mut words = written.split([' ', '\t', '=', ':']).filter(|word| !word.is_empty());
                    let name = words.find(|word| *word != "export").unwrap_or_default();
                    self.bad_lines.insert(name.to_owned(), DotenvError::BadLine { path: path.to_owned(), line });
                }
                _ => {}
            }
            line += written.matches('\n').count();
        }
    }
}

/// Every name and value that a program which loads or prints this `text` might show: each with its references filled
/// in, and each as it is written, even on a bad line or in a comment.
pub(crate) fn all_readings(text: &str, environment: impl Fn(&str) -> Option<String>) -> Vec<(String, String)> {
    let uncommented: Vec<&str> = text.lines().map(|line| line.trim_start_matches(['#', ' '])).collect();
    let uncommented = uncommented.join("\n");
    let lenient = parse(&uncommented, Dialect::NODE_DOTENV.with_colon(ColonSeparator::None));
    let written = lenient.entries().filter_map(|entry| {
        Some((entry.key().to_owned(), entry.raw_value()?.trim().trim_matches(['"', '\'', '`']).to_owned()))
    });
    resolve(&parse(text, DIALECT), environment).into_iter().chain(written).collect()
}

fn parse(text: &str, dialect: Dialect) -> Document<'_> {
    adotenv::parse_with(text, dialect).0
}

/// Fills in references. One to a variable that is not set stays as it is, because passwords hold `$` too.
fn resolve(document: &Document<'_>, environment: impl Fn(&str) -> Option<String>) -> Vec<(String, String)> {
    // One cycle or one `${NAME:?}` fails a whole attempt, so each is followed by one that does less.
    let attempts = [
        ExpandOptions::compose().with_scope(ExpandScope::WholeFile),
        ExpandOptions::compose(),
        ExpandOptions::portable(),
        ExpandOptions::none(),
    ];
    let resolved = attempts.into_iter().find_map(|options| {
        let options = options.with_lookup_order(LookupOrder::CallerFirst);
        document.resolve(&environment, &options).ok()
    });
    let entries = resolved.iter().flat_map(adotenv::ResolvedDocument::entries);
    entries.filter_map(|entry| Some((entry.key.clone(), entry.value.clone()?))).collect()
}

/// A file that is missing is empty, and so is a folder: some people call their Python environment `.env`.
fn read_source(path: &Path) -> io::Result<String> {
    match path.metadata() {
        Err(error) if text::is_missing(&error) => Ok(String::new()),
        Ok(metadata) if metadata.is_dir() => Ok(String::new()),
        // A secret store that serves the file as a pipe would take even its opening for a request.
        Ok(metadata) if !metadata.is_file() => Err(io::Error::other("it is not an ordinary file")),
        _ => Some(text::read(path)?)
            .filter(|text| !text.contains('\0'))
            .ok_or_else(|| io::Error::other("it is not UTF-8 text")),
    }
}
