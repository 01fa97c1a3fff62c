//! Where we are: the folders that may hold `.agents`, the repository they belong to, and the user's own folders.

use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::{fs, io};

use crate::{Environment, digest, git, text};

/// The folder of a git directory in which each linked worktree has its own.
const RECORDS: &str = "worktrees";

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
    #[error(
        "the repository at {top} belongs to another user, so its tools are not used ({reason}). If you trust that \
         user, run: git config --global --add safe.directory {top}"
    )]
    OtherOwner { top: PathBuf, reason: String },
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
    /// Where git records the repository's linked worktrees. It exists only while there are any.
    pub worktree_records: PathBuf,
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
        let git_top = cwd.ancestors().find(|folder| folder.join(".git").exists());
        let linked_git_dir = git_top.and_then(linked_git_dir);
        if let Some(top) = git_top {
            check_owner(top, linked_git_dir.as_deref(), &environment)?;
        }
        let top = git_top.unwrap_or(&cwd).to_owned();
        let git_dir = linked_git_dir.unwrap_or_else(|| top.join(".git"));
        let (repository, worktree_records) = match records_listing(&top, &git_dir) {
            Some(records) => (repository_of(records).to_owned(), records.to_owned()),
            None => (top.clone(), git_dir.join(RECORDS)),
        };
        let dirs = UserDirs::locate(&environment).ok_or(WorkspaceError::NoHome)?;
        Ok(Self { cwd, top, repository, worktree_records, dirs, environment })
    }

    /// Whether this is a worktree that was added to a repository, and may be removed again.
    pub fn is_linked(&self) -> bool {
        self.top != self.repository
    }

    /// The folder of the main checkout that corresponds to `folder`, if this is a linked worktree.
    pub fn in_main_checkout(&self, folder: &Path) -> Option<PathBuf> {
        Some(self.repository.join(folder.strip_prefix(&self.top).ok().filter(|_| self.is_linked())?))
    }

    /// Whether this worktree is still there.
    pub fn is_checked_out(&self) -> bool {
        !self.is_linked() || self.top.join(".git").exists()
    }

    /// The top of each of the repository's worktrees that is there now, this one among them.
    pub fn worktrees(&self) -> impl Iterator<Item = PathBuf> {
        let records = fs::read_dir(&self.worktree_records).into_iter().flatten().flatten();
        let linked = records.filter_map(|record| Some(back_link(&record.path())?.parent()?.to_owned()));
        let main = self.repository.join(".git").exists().then(|| self.repository.clone());
        main.into_iter().chain(linked)
    }

    /// The top of this repository's worktree that holds `folder`. Submodules and other repositories inside a worktree
    /// count as part of it.
    pub fn worktree_around(&self, folder: &Path) -> Option<PathBuf> {
        let folder = fs::canonicalize(folder).ok()?;
        for top in folder.ancestors().filter(|top| top.join(".git").exists()) {
            if top == self.repository {
                return Some(top.to_owned());
            }
            match linked_git_dir(top) {
                // It claims to be a worktree. If that is false, it is no part of the checkout around it either.
                Some(git_dir) if git_dir.parent() == Some(&self.worktree_records) => {
                    return records_listing(top, &git_dir).map(|_| top.to_owned());
                }
                None if top.join(".git").is_file() => return None,
                _ => {}
            }
        }
        None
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

    /// The environment for a program that we start unconfined. Its PATH has no folder in the checkout at `top` or in
    /// ours, such as `node_modules/.bin`, where a confined tool could have left a program of any name.
    pub fn environment_outside(&self, top: &Path) -> Environment {
        // A repository that holds the home folder must not hide the programs that are installed there.
        let checkouts = [top, &self.top, &self.repository].into_iter().filter(|top| !self.dirs.home.starts_with(top));
        let is_outside = |folder: &Path| !checkouts.clone().any(|top| folder.starts_with(top));
        let folders = std::env::split_paths(self.environment.search_path()).filter(|folder| {
            folder.is_absolute() && is_outside(folder) && folder.canonicalize().is_ok_and(|real| is_outside(&real))
        });
        // An empty PATH would mean the working directory.
        let path = std::env::join_paths(folders).ok().filter(|it| !it.is_empty()).unwrap_or_else(|| "/usr/bin".into());
        let others = self.environment.iter().filter(|(name, _)| *name != "PATH");
        others.chain([("PATH".as_ref(), path.as_os_str())]).collect()
    }

    /// `path` as the user would type it from the working directory.
    pub fn relative(&self, path: &Path) -> PathBuf {
        let from_root = |(depth, root)| Some(Path::new(&"../".repeat(depth)).join(path.strip_prefix(root).ok()?));
        self.roots().enumerate().find_map(from_root).unwrap_or_else(|| path.to_owned())
    }
}

/// Anyone can make a repository in `/tmp`, and its tools would then be found from every folder below.
///
/// Git has the same problem, so it is asked: that way `safe.directory` and `sudo` count exactly as they do for git.
fn check_owner(top: &Path, linked_git_dir: Option<&Path>, environment: &Environment) -> Result<(), WorkspaceError> {
    let user = rustix::process::geteuid().as_raw();
    let is_ours = |path: &Path| path.symlink_metadata().is_ok_and(|metadata| metadata.uid() == user);
    if is_ours(top) && is_ours(&top.join(".git")) && linked_git_dir.is_none_or(is_ours) {
        return Ok(());
    }
    let reason = match git::ask(environment, top, ["rev-parse", "--is-inside-work-tree", "--show-cdup"]) {
        Ok(answer) if answer.trim_ascii() == b"true" => return Ok(()),
        Ok(_) => "git does not take it for a work tree".to_owned(),
        Err(error) => error.to_string(),
    };
    Err(WorkspaceError::OtherOwner { top: top.to_owned(), reason })
}

/// The folder that `.git` points to, if it is a file, as in a linked worktree or a submodule.
fn linked_git_dir(top: &Path) -> Option<PathBuf> {
    let link = text::read(&top.join(".git")).ok()?;
    fs::canonicalize(top.join(link.strip_prefix("gitdir:")?.trim())).ok()
}

/// The records of the repository that `top` is a linked worktree of.
///
/// Anyone can write a `.git` file that points into a trusted repository, so that repository has to point back.
fn records_listing<'a>(top: &Path, git_dir: &'a Path) -> Option<&'a Path> {
    let records = git_dir.parent().filter(|folder| folder.ends_with(RECORDS))?;
    (back_link(git_dir)? == top.join(".git")).then_some(records)
}

/// The `.git` file that a worktree's record points back to, if it is there.
fn back_link(git_dir: &Path) -> Option<PathBuf> {
    fs::canonicalize(git_dir.join(text::read(&git_dir.join("gitdir")).ok()?.trim())).ok()
}

/// The main work tree of the repository that has these `records`, or its git directory if it is bare.
fn repository_of(records: &Path) -> &Path {
    let common = records.parent().unwrap_or(records);
    common.parent().filter(|_| common.ends_with(".git")).unwrap_or(common)
}
