//! Where we are: the folders that may hold `.agents`, the repository they belong to, and the user's own folders.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use crate::Environment;
use crate::trust::digest;

/// Why there is no place to work in.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum WorkspaceError {
    #[error("the folder `{0}` holds a placeholder that the client did not expand; pass a real path to --root")]
    Placeholder(PathBuf),
    #[error("cannot work in `{path}`: {cause}; name a folder that exists")]
    Unusable { path: PathBuf, cause: io::Error },
    #[error("cannot find your home folder, where trust and logs are kept; set HOME")]
    NoHome,
}

/// Toolbang's folders in the user's home. None needs to exist yet.
#[derive(Clone, Debug)]
pub struct UserDirs {
    /// The home folder itself.
    pub home: PathBuf,
    /// Settings, and taps for every repository.
    pub config: PathBuf,
    /// What cannot be made again: trust, conversations, logs.
    pub data: PathBuf,
    /// What can: fetched taps, the embedding model, vectors.
    pub cache: PathBuf,
}

impl UserDirs {
    fn locate(environment: &Environment) -> Option<Self> {
        let absolute = |name| environment.get(name).map(PathBuf::from).filter(|path| path.is_absolute());
        let home = absolute("HOME").or_else(std::env::home_dir).filter(|path| path.is_absolute())?;
        let folder = |variable, linux, macos| {
            let usual = if cfg!(target_os = "macos") { macos } else { linux };
            absolute(variable).unwrap_or_else(|| home.join(usual)).join("toolbang")
        };
        Some(Self {
            config: folder("XDG_CONFIG_HOME", ".config", "Library/Application Support"),
            data: folder("XDG_DATA_HOME", ".local/share", "Library/Application Support"),
            cache: folder("XDG_CACHE_HOME", ".cache", "Library/Caches"),
            home,
        })
    }
}

/// The context of everything that toolbang does.
#[derive(Clone, Debug)]
pub struct Workspace {
    /// The folder that we were started in, with links resolved.
    pub cwd: PathBuf,
    /// The top of the git work tree; outside one, the same as `cwd`.
    pub top: PathBuf,
    /// What identifies the repository: its main work tree, which its other worktrees share.
    pub repository: PathBuf,
    /// The user's folders.
    pub dirs: UserDirs,
    /// The developer's environment.
    pub environment: Environment,
}

impl Workspace {
    /// Looks around from `start`.
    pub fn discover(start: &Path, environment: Environment) -> Result<Self, WorkspaceError> {
        let cwd = fs::canonicalize(start.join(".")).map_err(|cause| {
            if start.to_string_lossy().contains("${") {
                WorkspaceError::Placeholder(start.to_owned())
            } else {
                WorkspaceError::Unusable { path: start.to_owned(), cause }
            }
        })?;
        let top = cwd.ancestors().find(|folder| folder.join(".git").exists()).unwrap_or(&cwd).to_owned();
        let repository = main_work_tree(&top).unwrap_or_else(|| top.clone());
        let dirs = UserDirs::locate(&environment).ok_or(WorkspaceError::NoHome)?;
        Ok(Self { cwd, top, repository, dirs, environment })
    }

    /// The folders whose `.agents` count, nearest first.
    pub fn roots(&self) -> impl Iterator<Item = &Path> {
        self.cwd.ancestors().take_while(|folder| folder.starts_with(&self.top))
    }

    /// Where new project files go: the nearest folder that has an `.agents`, or else the top.
    pub fn project_root(&self) -> &Path {
        self.roots().find(|root| root.join(".agents").is_dir()).unwrap_or(&self.top)
    }

    /// The private folder for what we remember about this repository.
    pub fn state_dir(&self) -> PathBuf {
        let mut id = digest(self.repository.as_os_str().as_encoded_bytes());
        id.truncate(32);
        self.dirs.data.join("repositories").join(id)
    }

    /// Git's own folder for this work tree.
    pub fn git_dir(&self) -> PathBuf {
        linked_git_dir(&self.top).unwrap_or_else(|| self.top.join(".git"))
    }

    /// `path` as the user would type it from the working directory.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let from_root = |(depth, root)| Some(Path::new(&"../".repeat(depth)).join(path.strip_prefix(root).ok()?));
        self.roots().enumerate().find_map(from_root).unwrap_or_else(|| path.to_owned())
    }
}

fn linked_git_dir(top: &Path) -> Option<PathBuf> {
    let link = fs::read_to_string(top.join(".git")).ok()?;
    fs::canonicalize(top.join(link.strip_prefix("gitdir:")?.trim())).ok()
}

/// The repository that `top` is a linked worktree of.
///
/// Anyone can write a `.git` file that points into a trusted repository, so that repository has to point back.
fn main_work_tree(top: &Path) -> Option<PathBuf> {
    let git_dir = linked_git_dir(top)?;
    let back_link = fs::read_to_string(git_dir.join("gitdir")).ok()?;
    if fs::canonicalize(git_dir.join(back_link.trim())).ok()? != top.join(".git") {
        return None;
    }
    let common = git_dir.parent().filter(|folder| folder.ends_with("worktrees"))?.parent()?;
    let is_bare = !common.ends_with(".git");
    if is_bare { Some(common.to_owned()) } else { common.parent().map(Path::to_owned) }
}
