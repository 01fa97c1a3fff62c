//! The one way to start git.
//!
//! A repository's own configuration can name programs for git to run, and we look at repositories that nobody has
//! vouched for. So hooks, file monitors and fetching behind our back are always off.

use std::ffi::OsStr;
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use crate::Environment;

/// When a git hook or alias starts us, these would point every git command at that one repository.
const REPOSITORY_VARIABLES: [&str; 10] = [
    "GIT_ALTERNATE_OBJECT_DIRECTORIES",
    "GIT_COMMON_DIR",
    "GIT_DIR",
    "GIT_GRAFT_FILE",
    "GIT_INDEX_FILE",
    "GIT_NAMESPACE",
    "GIT_OBJECT_DIRECTORY",
    "GIT_QUARANTINE_PATH",
    "GIT_SHALLOW_FILE",
    "GIT_WORK_TREE",
];

const SETTINGS: [&str; 4] = ["core.hooksPath=/dev/null", "core.fsmonitor=false", "gc.auto=0", "maintenance.auto=false"];

/// Why git gave no answer.
#[derive(Debug, thiserror::Error)]
pub enum GitError {
    /// It could not be started.
    #[error("cannot run git: {0}")]
    Start(#[from] io::Error),
    /// It failed, with this as the first line of its complaint.
    #[error("git says: {0}")]
    Failed(String),
}

/// A git command that runs in `folder` and reads nothing from stdin.
pub fn command(environment: &Environment, folder: &Path) -> Command {
    // With a whole path and no folder of its own to start in, git starts without a `fork` of all our memory.
    let mut command = Command::new(environment.find_program("git", Path::new("/")).unwrap_or_else(|| "git".into()));
    let passed_on = environment.iter().filter(|(name, _)| !REPOSITORY_VARIABLES.iter().any(|dropped| name == dropped));
    // Some of git's messages decide what we try next, so they must be in English.
    command.env_clear().envs(passed_on).env("LC_ALL", "C").env("GIT_NO_LAZY_FETCH", "1");
    command.args(SETTINGS.iter().flat_map(|setting| ["-c", setting])).arg("-C").arg(folder).stdin(Stdio::null());
    command
}

/// What git prints for these `arguments` in `folder`, without contacting any other repository.
pub fn ask(
    environment: &Environment,
    folder: &Path,
    arguments: impl IntoIterator<Item = impl AsRef<OsStr>>,
) -> Result<Vec<u8>, GitError> {
    let output = command(environment, folder).env("GIT_ALLOW_PROTOCOL", "none").args(arguments).output()?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let complaint = String::from_utf8_lossy(&output.stderr);
    Err(GitError::Failed(complaint.lines().next().unwrap_or_default().trim_start_matches("fatal: ").to_owned()))
}
