//! Which folders git ignores.
//!
//! Git takes twice as long to say that as a sandbox takes to start, so its ignore files are read here. Only the list of
//! tracked files comes from git.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::path::{Path, PathBuf};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::{Environment, git, text};

pub(super) const IGNORE_FILE: &str = ".gitignore";

/// The rules that hold in one folder. Each file is parsed when it is first needed.
pub(super) struct Rules<'a> {
    folder: &'a Path,
    source: Source<'a>,
    parsed: OnceCell<Gitignore>,
}

enum Source<'a> {
    /// The folder's own ignore file, and the rules of the folder around it.
    Folder(&'a Rules<'a>),
    /// The user's ignore file, and the one in this git directory.
    Repository(&'a Path),
}

impl<'a> Rules<'a> {
    /// The rules that no file in the work tree at `top` gives.
    pub(super) fn of_repository(top: &'a Path, git_dir: &'a Path) -> Self {
        Self { folder: top, source: Source::Repository(git_dir), parsed: OnceCell::new() }
    }

    /// These, and those of the ignore file in `folder`.
    pub(super) fn and_those_in(&'a self, folder: &'a Path) -> Self {
        Self { folder, source: Source::Folder(self), parsed: OnceCell::new() }
    }

    /// Whether the folder at `path` is ignored.
    pub(super) fn ignore(&self, path: &Path) -> bool {
        let verdict = self.parsed.get_or_init(|| self.parse()).matched(path, true);
        match self.source {
            Source::Folder(outer) if verdict.is_none() => outer.ignore(path),
            _ => verdict.is_ignore(),
        }
    }

    fn parse(&self) -> Gitignore {
        let files = match self.source {
            Source::Folder(_) => vec![self.folder.join(IGNORE_FILE)],
            Source::Repository(git_dir) => {
                ignore::gitignore::gitconfig_excludes_path().into_iter().chain([git_dir.join("info/exclude")]).collect()
            }
        };
        let mut builder = GitignoreBuilder::new(self.folder);
        for content in files.iter().flat_map(|file| text::read(file)) {
            // Like git, we pass over a line that is no pattern.
            content.lines().for_each(|line| drop(builder.add_line(None, line)));
        }
        builder.build().unwrap_or_else(|_| Gitignore::empty())
    }
}

/// Whether `folder` has an ignore file for all that it holds, as Python's environments and caches do.
pub(super) fn ignores_itself(folder: &Path) -> bool {
    text::read(&folder.join(IGNORE_FILE)).is_ok_and(|rules| rules.lines().any(|rule| rule.trim() == "*"))
}

/// The folders that hold a tracked file, which no ignore rule changes.
pub(super) struct Tracked {
    top: PathBuf,
    /// `None` if git cannot say, so that any folder may.
    folders: Option<HashSet<Vec<u8>>>,
}

impl Tracked {
    pub(super) fn read(environment: &Environment, top: &Path) -> Self {
        let listing = if top.join(".git").exists() {
            git::ask(environment, top, ["ls-files", "-z", "--recurse-submodules"]).ok()
        } else {
            Some(Vec::new())
        };
        let folders = listing.map(|listing| {
            let mut folders = HashSet::new();
            for file in listing.split(|&byte| byte == 0) {
                let above = memchr::memrchr_iter(b'/', file).map(|slash| &file[..slash]);
                let new: Vec<_> = above.take_while(|folder| !folders.contains(*folder)).map(<[u8]>::to_vec).collect();
                folders.extend(new);
            }
            folders
        });
        Self { top: top.to_owned(), folders }
    }

    pub(super) fn has_files_in(&self, folder: &Path) -> bool {
        let name = folder.strip_prefix(&self.top).unwrap_or(folder).as_os_str().as_encoded_bytes();
        self.folders.as_ref().is_none_or(|folders| folders.contains(name))
    }
}
