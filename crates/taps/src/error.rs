//! What can go wrong with a tap.

use std::io;
use std::path::{Path, PathBuf};

use toolbang_tools::Diagnostic;

/// Why a tap could not be added, fetched, updated or removed. Nothing was changed.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Error {
    #[error("{0:?} is not a source; give `owner/repo`, a git URL (https, ssh, git, file) or a repository's folder")]
    BadSource(String),
    #[error("the URL holds a password or token, which the lock file would publish; use a git credential helper")]
    Credentials,
    #[error("{0:?} is not a branch, tag or commit")]
    BadReference(String),
    #[error("{0:?} cannot name a tap; give --name with letters, digits, `_`, `-` and `.`")]
    BadName(String),
    #[error("a tap named `{name}` already comes from {from}; give this one another --name")]
    NameTaken { name: String, from: String },
    #[error("`{0}` is already a tap, and follows another ref; to move it, run `toolbang tap update {0} --ref REF`")]
    OtherReference(String),
    #[error("{0} is no tap: it has no .agents/tools/, .agents/skills/ or .agents/toolbang.toml at that commit")]
    NotATap(String),
    #[error("the tap has no tool {name:?}; it has: {}", known.join(", "))]
    NoSuchTool { name: String, known: Vec<String> },
    #[error("`{0}` was changed by someone else meanwhile; run the command again")]
    Raced(String),
    #[error("cannot start git, which taps need: {0}")]
    NoGit(io::Error),
    #[error("cannot fetch {from}: {message}\nCheck the source and the ref, and that `git ls-remote` can reach it.")]
    Fetch { from: String, message: String },
    #[error("{from} no longer has commit {commit}; run `toolbang tap update` to pin one that it has")]
    CommitGone { from: String, commit: String },
    #[error("fetching {from} took more than {seconds} seconds; run `toolbang tap sync` at a terminal")]
    TimedOut { from: String, seconds: u64 },
    #[error("cannot use the tap's files: {0}")]
    Unusable(String),
    #[error("cannot use {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Lock(#[from] Box<Diagnostic>),
}

impl Error {
    /// For `map_err`.
    pub(crate) fn at(path: &Path) -> impl Fn(io::Error) -> Self {
        move |cause| Self::Io { path: path.to_owned(), cause }
    }
}
