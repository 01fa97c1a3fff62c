//! The folder that a command runs in, followed through `cd` and its kin.

use std::path::{Component, Path, PathBuf};

use super::Invocation;
use crate::quote::is_plain;
use crate::syntax::Word;

/// No real folder lies this deep. The limit bounds the cost of a line with many `cd`s.
const MAX_FOLDER_DEPTH: usize = 64;

/// Where a command runs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Place {
    /// A folder that the line names or starts in.
    At(PathBuf),
    /// A project that the line itself makes, by cloning or otherwise: what it will hold is unknown.
    New,
    /// A folder that an expansion names.
    Unknown,
}

impl Place {
    /// The folder, if it is known.
    pub fn folder(&self) -> Option<&Path> {
        match self {
            Self::At(folder) => Some(folder),
            Self::New | Self::Unknown => None,
        }
    }

    /// The path that `relative` names from here, with `..` resolved as `cd` does.
    pub fn resolve(&self, relative: &Path) -> Option<PathBuf> {
        let mut path = if relative.is_absolute() { PathBuf::new() } else { self.folder()?.to_owned() };
        for component in relative.components() {
            match component {
                Component::ParentDir => drop(path.pop()),
                Component::CurDir => {}
                other => path.push(other),
            }
        }
        Some(path)
    }
}

/// Whether a path leads into a Python environment other than the project's `.venv`.
pub(super) fn is_other_environment(path: &str) -> bool {
    path.contains('/') && !path.trim_start_matches("./").starts_with(".venv/")
}

/// The state of the shell that one command leaves for the next.
#[derive(Clone)]
pub(super) struct ShellState {
    pub(super) place: Place,
    pub(super) other_environment: bool,
    /// Whether the line has had a say in where programs are found, by activating an environment or setting `PATH`.
    pub(super) chooses_programs: bool,
    previous: Place,
    home: Option<PathBuf>,
    makes_folders: bool,
}

impl ShellState {
    pub(super) fn new(place: Place, home: Option<&Path>) -> Self {
        Self {
            place,
            other_environment: false,
            chooses_programs: false,
            previous: Place::Unknown,
            home: home.map(Path::to_owned),
            makes_folders: false,
        }
    }

    /// Takes in a `NAME=value` word.
    pub(super) fn assign(&mut self, word: &Word) {
        self.chooses_programs |= word.assignment().is_some_and(|(name, _)| matches!(name, "PATH" | "VIRTUAL_ENV"));
    }

    /// Takes in what a command leaves changed for those after it.
    ///
    /// One that `is_fallback` may not run at all.
    pub(super) fn follow(&mut self, invocation: &Invocation, is_fallback: bool) {
        let operand = invocation.args.iter().find(|word| !word.is_option());
        let has = |wanted: fn(&str) -> bool| invocation.args.iter().any(|word| wanted(&word.text));
        // Any file that is sourced may activate an environment, as may the output of `poetry env activate`.
        self.chooses_programs |= matches!(invocation.program(), "source" | "." | "eval" | "workon")
            || invocation.program_is_variable()
            || has(|word| word == "activate");
        match (invocation.program(), operand) {
            ("cd" | "pushd", Some(folder)) if is_fallback => {
                // Only a folder that is missing shows that the `cd` before this one failed.
                let has_failed = self.place.folder().is_some_and(|folder| !folder.exists());
                if has_failed {
                    self.place = self.previous.clone();
                    self.enter(folder);
                } else {
                    self.place = Place::Unknown;
                }
            }
            ("cd", Some(back)) if back.text == "-" => std::mem::swap(&mut self.place, &mut self.previous),
            ("popd", _) => self.place = std::mem::replace(&mut self.previous, Place::Unknown),
            ("cd" | "pushd", Some(folder)) => self.enter(folder),
            ("cd", None) => self.enter(&invocation.path.with_text("~")),
            ("source" | ".", Some(file)) if file.text.ends_with("/activate") => {
                self.other_environment = is_other_environment(&file.text);
            }
            ("conda" | "mamba" | "micromamba", Some(verb)) => self.other_environment |= verb.text == "activate",
            ("tar" | "unzip" | "cp", _) => self.makes_folders = true,
            // `mkdir demo && cd demo` stays in this project, until `npm init` or the like starts another there.
            (_, Some(verb)) if verb.text == "init" && self.place.folder().is_some_and(|folder| !folder.exists()) => {
                self.place = Place::New;
            }
            _ => {
                self.makes_folders |= !invocation.fetches.is_empty()
                    || has(|word| matches!(word, "clone" | "worktree" | "new" | "init" | "create"));
            }
        }
    }

    pub(super) fn enter(&mut self, folder: &Word) {
        let path = folder.literal().filter(|text| !text.contains(['*', '?'])).and_then(|text| {
            match Path::new(text).strip_prefix("~") {
                Ok(below_home) => Some(self.home.as_ref()?.join(below_home)),
                Err(_) => self.place.resolve(Path::new(text)),
            }
        });
        let path = path.or_else(|| self.expand(folder));
        let place = match path.filter(|path| path.components().nth(MAX_FOLDER_DEPTH).is_none()) {
            Some(path) if self.makes_folders && !path.exists() => Place::New,
            Some(path) => Place::At(path.canonicalize().unwrap_or(path)),
            None if self.place == Place::New => Place::New,
            None => Place::Unknown,
        };
        self.previous = std::mem::replace(&mut self.place, place);
    }

    /// The folder that a word names if it starts with a usual way to say "here" or "the top of the repository".
    fn expand(&self, word: &Word) -> Option<PathBuf> {
        let (here, typed) = (self.place.folder()?, word.typed().replace('"', ""));
        let (start, rest) = match typed.strip_prefix("$(git rev-parse --show-toplevel)") {
            Some(rest) => (here.ancestors().find(|folder| folder.join(".git").exists())?, rest),
            None => (here, ["$PWD", "${PWD}", "$(pwd)"].into_iter().find_map(|it| typed.strip_prefix(it))?),
        };
        let below = if rest.is_empty() { "." } else { rest.strip_prefix('/').filter(|below| is_plain(below))? };
        Place::At(start.to_owned()).resolve(Path::new(below))
    }
}
