//! Writing files so that a crash or a full disk leaves the old content or the new, never half.

use std::fs::{self, DirBuilder, File, OpenOptions, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::{DirBuilderExt, OpenOptionsExt, PermissionsExt};
use std::path::Path;

use tempfile::NamedTempFile;

/// Replaces or creates an ordinary file. An existing one keeps its permissions, and a link is written through.
pub fn write(path: &Path, content: &[u8]) -> io::Result<()> {
    let target = fs::canonicalize(path).unwrap_or_else(|_| path.to_owned());
    fs::create_dir_all(folder_of(&target))?;
    let staged = stage(&target, content, 0o666)?;
    if let Ok(existing) = fs::metadata(&target) {
        staged.as_file().set_permissions(existing.permissions())?;
    }
    staged.persist(target)?;
    Ok(())
}

/// Replaces or creates a file that only the user can read.
pub fn write_private(path: &Path, content: &[u8]) -> io::Result<()> {
    create_private_dir(folder_of(path))?;
    stage(path, content, 0o600)?.persist(path)?;
    Ok(())
}

/// Creates an executable file, or fails with [`io::ErrorKind::AlreadyExists`].
pub fn create_executable(path: &Path, content: &[u8]) -> io::Result<()> {
    fs::create_dir_all(folder_of(path))?;
    stage(path, content, 0o777)?.persist_noclobber(path)?;
    Ok(())
}

/// Creates a folder and its parents, for the user alone.
pub fn create_private_dir(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Waits for the lock file at `path` and holds it until the result is dropped. Take it around a read and its write.
pub fn lock(path: &Path) -> io::Result<File> {
    create_private_dir(folder_of(path))?;
    let file = OpenOptions::new().create(true).append(true).mode(0o600).open(path)?;
    file.lock()?;
    Ok(file)
}

fn stage(target: &Path, content: &[u8], mode: u32) -> io::Result<NamedTempFile> {
    let mut staged = tempfile::Builder::new()
        .prefix(".toolbang-")
        .permissions(Permissions::from_mode(mode))
        .tempfile_in(folder_of(target))?;
    staged.as_file_mut().write_all(content)?;
    staged.as_file().sync_all()?;
    Ok(staged)
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|folder| !folder.as_os_str().is_empty()).unwrap_or(Path::new("."))
}
