//! A sandbox can open only what exists. So what a tool may write is made first, and removed again if it stays empty.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::time::UNIX_EPOCH;

use super::ignored::{IGNORE_FILE, ignores_itself};

const PYTHON: &[&str] =
    &["pyproject.toml", "setup.py", "setup.cfg", "ruff.toml", ".ruff.toml", "pytest.ini", "mypy.ini"];

/// The folders that a toolchain fails or warns without, and the files that show a project to use it. No others are
/// made, because scripts take a `dist` or a `node_modules` that is there for one that is ready.
pub(super) const NEEDED: [(&str, &[&str]); 4] = [
    ("target", &["Cargo.toml", "pom.xml"]),
    (".ruff_cache", PYTHON),
    (".pytest_cache", PYTHON),
    (".mypy_cache", PYTHON),
];

/// A path that is held for a call. Calls may share one, and a lock keeps each from removing what another still uses.
#[derive(Debug)]
pub(super) struct Placeholder {
    path: PathBuf,
    /// The first folder or file on the way to it that may be removed again, if any.
    made_from: Option<PathBuf>,
    lock: File,
}

impl Placeholder {
    /// Holds a path of `@writes`.
    pub(super) fn declared(path: &Path, is_folder: bool) -> io::Result<Self> {
        let mut made_from = path.ancestors().take_while(|path| !path.exists()).last().map(Path::to_owned);
        if made_from.is_some() {
            fs::create_dir_all(path.parent().filter(|_| !is_folder).unwrap_or(path))?;
            if !is_folder {
                File::options().append(true).create(true).open(path)?;
            }
        }
        if !path.is_dir() && !path.is_file() {
            return Err(io::ErrorKind::InvalidInput.into());
        }
        let lock = File::open(path)?;
        // This date tells another call that the path is ours to remove, and `make` that it is not built yet.
        if made_from.is_some() {
            lock.set_modified(UNIX_EPOCH)?;
        } else if lock.metadata()?.modified()? == UNIX_EPOCH && is_unused(path) {
            made_from = Some(path.to_owned());
        }
        // Other paths stay unlocked, since a script may lock them for its own ends.
        if is_unused(path) {
            let _ = lock.try_lock_shared();
        }
        Ok(Self { path: path.to_owned(), made_from, lock })
    }

    /// Holds one of the [`NEEDED`] folders. An empty one is of no use to anyone, so the last call removes it.
    pub(super) fn cache(path: &Path) -> io::Result<Self> {
        let is_new = !path.exists();
        let mut held = Self::declared(path, true)?;
        held.made_from = Some(path.to_owned());
        // Python's tools write this file only into a folder that they have made.
        if is_new && !path.ends_with("target") {
            fs::write(path.join(IGNORE_FILE), "*\n")?;
        }
        Ok(held)
    }

    fn remove_if_unused(&self, made_from: &Path) -> io::Result<()> {
        self.lock.try_lock()?;
        if !is_unused(&self.path) {
            return Ok(());
        }
        let file = if self.path.is_dir() { self.path.join(IGNORE_FILE) } else { self.path.clone() };
        if file.exists() {
            fs::remove_file(file)?;
        }
        let made = self.path.ancestors().take_while(|folder| folder.starts_with(made_from));
        made.filter(|folder| folder.exists()).try_for_each(fs::remove_dir)
    }
}

impl Drop for Placeholder {
    fn drop(&mut self) {
        if let Some(made_from) = &self.made_from {
            // It fails for what another call holds, and for a folder on the way that is no longer empty.
            let _ = self.remove_if_unused(made_from);
        }
    }
}

/// Whether `path` holds no more than we put there.
fn is_unused(path: &Path) -> bool {
    match fs::read_dir(path).map(|entries| entries.take(2).count()) {
        Ok(count) => count == 0 || (count == 1 && ignores_itself(path)),
        Err(_) => path.metadata().is_ok_and(|file| file.is_file() && file.len() == 0),
    }
}
