//! The user's cache of fetched commits: a folder for each source, and in it one for each commit.
//!
//! A commit's folder is built aside and renamed into place, so it is whole or absent. It never changes afterwards.

use std::fs::{self, File, TryLockError};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use toolbang_tools::lock::{Pin, is_commit_id, source_folder};
use toolbang_tools::{Workspace, atomic, digest};

use crate::Error;
use crate::git::{Attendance, Git};
use crate::source::{Reference, Source};
use crate::unpack::unpack;

const SCRATCH_PREFIX: &str = ".fetch-";
/// Marks a source whose last unasked fetch kept the user waiting and then failed.
const STALLED: &str = ".stalled";

/// A fetch that nobody asked for may hold up a command for this long, and then not again for a while.
const UNASKED_LIMIT: Duration = Duration::from_secs(20);
const NOTICEABLE: Duration = Duration::from_secs(2);
const PAUSE_AFTER_STALL: Duration = Duration::from_mins(10);

/// A commit whose files are in the cache.
#[derive(Debug, Clone)]
pub struct Fetched {
    /// Its full id.
    pub commit: String,
    /// Its files.
    pub folder: PathBuf,
    /// Links that this fetch left out, because they lead out of the tap.
    pub dropped_links: Vec<PathBuf>,
}

/// Fetches taps for one user.
#[derive(Debug, Clone, Copy)]
pub struct Cache<'a> {
    /// Says where the cache is, and gives git its environment.
    pub workspace: &'a Workspace,
    /// Whether git may ask questions.
    pub attendance: Attendance,
}

impl Cache<'_> {
    /// Makes sure that the pinned commit is there. Runs no git process if it is.
    pub fn sync(&self, pin: &Pin) -> Result<Fetched, Error> {
        self.fetch(&Source::new(&pin.source)?, Reference::new(Some(&pin.commit))?)
    }

    pub(crate) fn fetch(&self, source: &Source, reference: Reference<'_>) -> Result<Fetched, Error> {
        let home = source_folder(source.as_str(), &self.workspace.dirs);
        let cached = |commit: &str| {
            let folder = Some(home.join(commit)).filter(|folder| is_commit_id(commit) && folder.is_dir())?;
            Some(Fetched { commit: commit.to_owned(), folder, dropped_links: Vec::new() })
        };
        if let Some(fetched) = cached(reference.as_str()) {
            return Ok(fetched);
        }
        let _turn = self.wait_for_turn(&home, source)?;
        if let Some(fetched) = cached(reference.as_str()) {
            return Ok(fetched);
        }
        // No other fetch of this source is running, so any scratch folder was left by one that was killed.
        for left in names_in(&home).filter(|name| name.starts_with(SCRATCH_PREFIX)) {
            fs::remove_dir_all(home.join(left)).ok();
        }
        let scratch = tempfile::Builder::new().prefix(SCRATCH_PREFIX).tempdir_in(&home).map_err(Error::at(&home))?;
        let environment = &self.workspace.environment;
        let git = Git { environment, attendance: self.attendance, source, scratch: scratch.path() };
        let commit = git.fetch(reference)?;
        if !is_commit_id(&commit) || (is_commit_id(reference.as_str()) && commit != reference.as_str()) {
            return Err(Error::CommitGone { from: source.as_str().to_owned(), commit: reference.as_str().to_owned() });
        }
        if let Some(fetched) = cached(&commit) {
            return Ok(fetched);
        }
        let (files, folder) = (scratch.path().join("files"), home.join(&commit));
        let dropped_links = unpack(&git, &commit, &files)?;
        fs::rename(files, &folder).map_err(Error::at(&folder))?;
        // Without the mark, the worst is one more question.
        atomic::write_private(&fetched_mark(source.as_str(), self.workspace), b"version = 1\n").ok();
        Ok(Fetched { commit, folder, dropped_links })
    }

    /// Takes the source's lock. Its holder may be waiting for a password, so an unattended fetch does not wait for ever.
    fn wait_for_turn(&self, home: &Path, source: &Source) -> Result<File, Error> {
        let turn = atomic::create_private_dir(home)
            .and_then(|()| File::create(home.join(".lock")))
            .map_err(Error::at(home))?;
        let started = Instant::now();
        loop {
            match (turn.try_lock(), self.attendance) {
                (Ok(()), _) => return Ok(turn),
                (Err(TryLockError::Error(error)), _) => return Err(Error::at(home)(error)),
                (_, Attendance::Unattended(limit)) if started.elapsed() > limit => {
                    return Err(Error::TimedOut { from: source.as_str().to_owned(), seconds: limit.as_secs() });
                }
                _ => std::thread::sleep(Duration::from_millis(20)),
            }
        }
    }
}

/// Fetches the pinned commit if this user has fetched its source before. Any other source is not contacted.
pub fn sync_unasked(workspace: &Workspace, pin: &Pin) -> Option<Result<Fetched, Error>> {
    let home = source_folder(&pin.source, &workspace.dirs);
    let since_stall =
        fs::metadata(home.join(STALLED)).and_then(|mark| mark.modified()).ok().and_then(|at| at.elapsed().ok());
    let is_known = fetched_mark(&pin.source, workspace).exists() || names_in(&home).any(|name| is_commit_id(&name));
    if !is_known || since_stall.is_some_and(|age| age < PAUSE_AFTER_STALL) {
        return None;
    }
    let started = Instant::now();
    let outcome = Cache { workspace, attendance: Attendance::Unattended(UNASKED_LIMIT) }.sync(pin);
    if outcome.is_err() && started.elapsed() > NOTICEABLE {
        fs::write(home.join(STALLED), "\n").ok();
    }
    Some(outcome)
}

/// Says that this user has fetched a source. It lies outside the cache, which may be deleted at any time.
fn fetched_mark(source: &str, workspace: &Workspace) -> PathBuf {
    workspace.dirs.data.join("tap-sources").join(digest(source.as_bytes()))
}

pub(crate) fn names_in(folder: &Path) -> impl Iterator<Item = String> + use<> {
    fs::read_dir(folder).into_iter().flatten().flatten().filter_map(|entry| entry.file_name().into_string().ok())
}
