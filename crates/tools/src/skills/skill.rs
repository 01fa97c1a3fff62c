//! One skill: its front matter at discovery, and its body and files on demand.
//!
//! A read never leaves the skill's folder, by `..` or by a link, and never opens a hidden file, a pipe or a device.

use std::io;
use std::path::{Component, Path, PathBuf};

use walkdir::WalkDir;

use super::front_matter::{Document, Fault};
use crate::{Diagnostic, Problem, text};

pub(crate) const MANIFEST: &str = "SKILL.md";

/// Front matter ends within this many bytes; the format's own fields come to under 2 KB.
const HEAD_BYTES: u64 = 32 * 1024;
/// About 64,000 tokens, where the format advises 5,000.
const MAX_FILE_BYTES: u64 = 256 * 1024;
const MAX_LISTED_FILES: usize = 100;
const MAX_NAME_CHARS: usize = 64;
const MAX_DESCRIPTION_CHARS: usize = 1024;

/// A skill that loaded.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Skill {
    /// The name of its folder.
    pub name: String,
    /// What it is for, on one line and free of control characters.
    pub description: String,
    /// Its `SKILL.md`.
    pub path: PathBuf,
    /// Where it comes from, as given to [`Skills::discover`](super::Skills::discover).
    pub origin: String,
    /// It says `disable-model-invocation: true`: a person may load it, and a model is not told of it.
    pub manual: bool,
}

/// Why a skill or one of its files cannot be loaded. The messages suit a model as well as a person.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say what each field is")]
pub enum SkillError {
    #[error("there is no skill named {name:?}; {}", offer(.known))]
    Unknown { name: String, known: Vec<String> },
    #[error("{file:?} is hidden or outside the skill's folder; ask for one of the files that the skill lists")]
    Outside { file: String },
    #[error("the skill has no file {file:?}; {}", offer(.known))]
    NoFile { file: String, known: Vec<String> },
    #[error("{} is larger than {} KiB; read it in parts from that path", .path.display(), MAX_FILE_BYTES / 1024)]
    TooLarge { path: PathBuf },
    #[error("{} is not text; use it by that path", .path.display())]
    Binary { path: PathBuf },
    #[error("cannot read {}: {cause}", .path.display())]
    Unreadable { path: PathBuf, cause: io::Error },
}

fn offer(known: &[String]) -> String {
    if known.is_empty() { "there are none".to_owned() } else { format!("choose from: {}", known.join(", ")) }
}

impl Skill {
    /// Reads the front matter, and gives the skill with any warnings about it.
    pub(crate) fn read(path: &Path, origin: &str) -> Result<(Self, Vec<Diagnostic>), Box<Diagnostic>> {
        let folder_name = path.parent().and_then(Path::file_name).and_then(|name| name.to_str());
        let name = folder_name
            .filter(|name| !name.contains(char::is_control))
            .ok_or_else(|| fault(path, "the folder's name is not plain text", "rename the folder"))?;
        let head = text::read_start(path, HEAD_BYTES)
            .map_err(|error| fault(path, format!("cannot read it: {error}"), "check its permissions"))?;
        let head = text::decode(&head);
        let document = Document::parse(&head).map_err(|error| match error {
            Fault::Missing => fault(
                path,
                "it has no front matter",
                format!("save it as UTF-8, starting with the lines `---`, `name: {name}`, `description: ...`, `---`"),
            ),
            Fault::Unclosed => fault(path, "its front matter does not end", "close it with a line `---`"),
        })?;
        let description = document.field("description").ok_or_else(|| {
            Box::new(
                fault(path, "it has no description", "add `description: what it does and when to use it`").on_line(1),
            )
        })?;

        let mut warnings = name_warnings(path, name, &document);
        if description.text.chars().count() > MAX_DESCRIPTION_CHARS {
            let reason = format!("the description is longer than {MAX_DESCRIPTION_CHARS} characters");
            warnings.push(warning(path, reason, "move the detail into the body").on_line(description.line));
        }
        let skill = Self {
            name: name.to_owned(),
            description: description.text,
            path: path.to_owned(),
            origin: origin.to_owned(),
            manual: document.field("disable-model-invocation").is_some_and(|f| f.text.eq_ignore_ascii_case("true")),
        };
        Ok((skill, warnings))
    }

    /// The folder that holds the skill's files.
    pub fn folder(&self) -> &Path {
        self.path.parent().unwrap_or(&self.path)
    }

    /// The instructions, without their front matter.
    pub fn body(&self) -> Result<String, SkillError> {
        let text = read_text(&self.path)?;
        Ok(Document::parse(&text).map_or(text.as_str(), |document| document.body).trim().to_owned())
    }

    /// What a model is given when the skill is loaded: the body, then where its files are.
    pub fn instructions(&self) -> Result<String, SkillError> {
        let body = self.body()?;
        let files = self.files();
        if files.is_empty() {
            return Ok(body);
        }
        Ok(format!("{body}\n\nFiles of this skill, in {}:\n- {}", self.folder().display(), files.join("\n- ")))
    }

    /// The first hundred files beside `SKILL.md`, relative to the folder and sorted.
    pub fn files(&self) -> Vec<String> {
        let is_own = |name: &str| !name.starts_with('.') && !matches!(name, "node_modules" | "__pycache__");
        WalkDir::new(self.folder())
            .min_depth(1)
            .sort_by_file_name()
            .into_iter()
            .filter_entry(|entry| entry.file_name().to_str().is_some_and(is_own))
            .flatten()
            .filter(|entry| entry.path().is_file() && entry.path() != self.path)
            .filter_map(|entry| Some(entry.path().strip_prefix(self.folder()).ok()?.to_str()?.to_owned()))
            .take(MAX_LISTED_FILES)
            .collect()
    }

    /// The text of one of the skill's files, named relative to its folder.
    pub fn read_file(&self, file: &str) -> Result<String, SkillError> {
        let outside = || SkillError::Outside { file: file.to_owned() };
        let missing = || SkillError::NoFile { file: file.to_owned(), known: self.files() };
        // The name is judged first, so that the answer never tells whether something exists elsewhere.
        let relative = Path::new(file).strip_prefix(self.folder()).unwrap_or(Path::new(file));
        if !is_visible_descendant(relative) {
            return Err(outside());
        }
        let folder = self.folder().canonicalize().map_err(|_| missing())?;
        let path = folder.join(relative).canonicalize().map_err(|_| missing())?;
        if !path.strip_prefix(&folder).is_ok_and(is_visible_descendant) {
            return Err(outside());
        }
        if path.is_file() { read_text(&path) } else { Err(missing()) }
    }
}

fn name_warnings(path: &Path, name: &str, document: &Document<'_>) -> Vec<Diagnostic> {
    let mut warnings = Vec::new();
    let fix = format!("write `name: {name}`");
    match document.field("name") {
        Some(declared) if declared.text == name => {}
        Some(declared) => {
            let reason = format!("`name` is `{}`, but a skill is named by its folder, `{name}`", declared.text);
            warnings.push(warning(path, reason, fix).on_line(declared.line));
        }
        None => warnings.push(warning(path, "it has no `name`, which other agents require", fix).on_line(1)),
    }
    let is_word = |word: &str| !word.is_empty() && word.chars().all(|c| c.is_alphanumeric() && !c.is_uppercase());
    if name.chars().count() > MAX_NAME_CHARS || !name.split('-').all(is_word) {
        let fix = format!("use lower-case words joined by hyphens, at most {MAX_NAME_CHARS} characters");
        warnings.push(warning(path, format!("other agents may refuse the name `{name}`"), fix));
    }
    warnings
}

fn is_visible_descendant(relative: &Path) -> bool {
    relative.components().all(|component| match component {
        Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
        other => other == Component::CurDir,
    })
}

fn read_text(path: &Path) -> Result<String, SkillError> {
    let start = text::read_start(path, MAX_FILE_BYTES + 1);
    match start.map_err(|cause| SkillError::Unreadable { path: path.to_owned(), cause })? {
        bytes if bytes.contains(&0) => Err(SkillError::Binary { path: path.to_owned() }),
        bytes if bytes.len() as u64 > MAX_FILE_BYTES => Err(SkillError::TooLarge { path: path.to_owned() }),
        bytes => Ok(text::decode(&bytes).into_owned()),
    }
}

/// What keeps a skill from loading.
#[expect(clippy::unnecessary_box_returns, reason = "it is always the error of a result, which should stay small")]
pub(super) fn fault(path: &Path, message: impl Into<String>, fix: impl Into<String>) -> Box<Diagnostic> {
    Box::new(Diagnostic::new(path, Problem::error(message, fix)))
}

/// What is wrong with a skill that loads all the same.
pub(super) fn warning(path: &Path, message: impl Into<String>, fix: impl Into<String>) -> Diagnostic {
    Diagnostic::new(path, Problem::warning(message, fix))
}
