//! Control files: those that git, toolbang and agents obey.
//!
//! A mount keeps one that exists from being changed. Nothing can keep a name free in a writable folder, or a link in
//! its place, so that is set right after the call.

use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, symlink};
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::time::SystemTime;
use std::{io, iter};

use crate::is_dotenv;

/// A control file or folder that is there.
#[derive(Debug)]
pub(super) struct Control {
    pub(super) path: PathBuf,
    /// The device and inode of its folder. A tool can rename that folder, and make another with a file of this name.
    folder: (u64, u64),
    /// What it points to, if it is a link.
    link: Option<PathBuf>,
}

impl Control {
    pub(super) fn at(path: PathBuf) -> Option<Self> {
        let link = path.symlink_metadata().ok()?.is_symlink().then(|| fs::read_link(&path)).transpose().ok()?;
        let folder = fs::metadata(path.parent()?).ok()?;
        Some(Self { folder: (folder.dev(), folder.ino()), link, path })
    }

    /// What is the same for a control that was there before. An editor or git may have replaced its content from
    /// outside the sandbox, and that is no doing of the tool's.
    pub(super) fn identity(&self) -> impl std::hash::Hash + Eq {
        (self.folder, self.path.file_name(), &self.link)
    }

    /// What to keep read-only: the file itself, and what the links directly in a folder such as `.claude` lead to.
    pub(super) fn targets(&self) -> impl Iterator<Item = PathBuf> {
        let inside = fs::read_dir(&self.path).into_iter().flatten().flatten();
        let links = inside.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_symlink()));
        let targets = iter::once(self.path.clone()).chain(links.map(|link| link.path())).flat_map(fs::canonicalize);
        targets.filter(|target| !self.path.parent().is_some_and(|folder| folder.starts_with(target)))
    }

    /// Whether it is a `.env` file that was written after `time`.
    pub(super) fn is_dotenv_since(&self, time: SystemTime) -> bool {
        self.path.file_name().is_some_and(is_dotenv)
            && self.path.symlink_metadata().and_then(|file| file.modified()).is_ok_and(|modified| modified > time)
    }

    /// Whether it is a copy of the program that is running, as `uv run` installs in a fresh worktree.
    pub(super) fn is_our_program(&self) -> bool {
        let Ok(running) = std::env::current_exe() else { return false };
        let size = |path: &Path| path.symlink_metadata().ok().filter(fs::Metadata::is_file).map(|file| file.len());
        size(&self.path).is_some_and(|bytes| Some(bytes) == size(&running))
            && fs::read(&self.path).is_ok_and(|copy| fs::read(&running).is_ok_and(|ours| ours == copy))
    }

    /// Puts a link back that has been removed from its folder. Returns whether it had been.
    pub(super) fn restore_link(&self) -> bool {
        let folder = self.path.parent().and_then(|folder| fs::metadata(folder).ok());
        let is_same_folder = folder.is_some_and(|folder| (folder.dev(), folder.ino()) == self.folder);
        is_same_folder && self.link.as_ref().is_some_and(|target| symlink(target, &self.path).is_ok())
    }

    /// Moves it into a new folder in the first of the `places` that takes it, and returns where it is now.
    pub(super) fn move_aside(&self, places: &[PathBuf]) -> io::Result<PathBuf> {
        let (folder, name) = self.path.parent().zip(self.path.file_name()).ok_or(io::ErrorKind::InvalidInput)?;
        // Under another name it is harmless at once, and stays so if it cannot be moved.
        let renamed = folder.join(format!("aside-{}-{}", std::process::id(), name.display()));
        fs::rename(&self.path, &renamed).or_else(|_| {
            fs::set_permissions(folder, Permissions::from_mode(fs::metadata(folder)?.mode() | 0o700))?;
            fs::rename(&self.path, &renamed)
        })?;
        let move_into = |place: &PathBuf| {
            fs::create_dir_all(place).ok()?;
            let destination =
                tempfile::Builder::new().prefix("toolbang-aside-").tempdir_in(place).ok()?.keep().join(name);
            // `mv` also moves a folder to another file system.
            let mut command = Command::new("/bin/mv");
            command
                .args([&renamed, &destination])
                .stdin(Stdio::null())
                .output()
                .ok()?
                .status
                .success()
                .then_some(destination)
        };
        Ok(places.iter().find_map(move_into).unwrap_or(renamed))
    }
}

/// Where a project's dependencies put toolbang, from each folder between `root` and `top`. Hooks start it from there.
pub(super) fn launchers(root: &Path, top: &Path) -> impl Iterator<Item = Control> {
    const PATHS: [&str; 3] = ["node_modules/.bin/toolbang", "node_modules/toolbang", ".venv/bin/toolbang"];
    let folders = root.ancestors().take_while(move |folder| folder.starts_with(top));
    folders.flat_map(|folder| PATHS.map(|path| folder.join(path))).filter_map(Control::at)
}
