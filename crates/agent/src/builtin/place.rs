//! Where a path that a model gave really leads, and how private that place is.

use std::io;
use std::path::{Path, PathBuf};

use ignore::WalkBuilder;
use toolbang_tools::is_dotenv;

/// How many links to missing files are followed, as in Linux.
const MAX_LINKS: u32 = 40;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Zone {
    /// An ordinary file of the repository.
    Open,
    /// In the repository, but ignored by git or a `.env` file: where secrets are kept.
    Ignored,
    /// Outside the repository, or in `.git`, which holds credentials and hooks.
    Outside,
}

/// A path with every link resolved. It need not exist.
#[derive(Debug)]
pub(crate) struct Place {
    pub path: PathBuf,
    pub zone: Zone,
}

impl Place {
    /// Finds `path` in or around `repository`, which must be canonical.
    pub(crate) fn find(repository: &Path, home: &Path, path: &Path) -> io::Result<Self> {
        let path = resolve(path, MAX_LINKS)?;
        let zone = match path.strip_prefix(repository) {
            Ok(inside) if inside.iter().any(|part| part.eq_ignore_ascii_case(".git")) => Zone::Outside,
            Ok(_) if is_users_own(repository, home, &path) => Zone::Outside,
            Ok(_) if path.file_name().is_some_and(is_dotenv) || is_ignored(repository, &path) => Zone::Ignored,
            Ok(_) => Zone::Open,
            Err(_) => Zone::Outside,
        };
        Ok(Self { path, zone })
    }
}

/// Like `canonicalize`, for a path whose end may be missing.
fn resolve(path: &Path, links_left: u32) -> io::Result<PathBuf> {
    let error = match path.canonicalize() {
        Err(error) if error.kind() == io::ErrorKind::NotFound && links_left > 0 => error,
        resolved => return resolved,
    };
    let (Some(parent), Some(name)) = (path.parent(), path.file_name()) else { return Err(error) };
    let parent = resolve(parent, links_left)?;
    match parent.join(name).read_link() {
        Ok(target) => resolve(&parent.join(target), links_left - 1),
        Err(_) => Ok(parent.join(name)),
    }
}

/// Started in the home folder, or in a repository of dotfiles, `~/.ssh` and our own trust file are inside it.
fn is_users_own(repository: &Path, home: &Path, path: &Path) -> bool {
    let Ok(home) = home.canonicalize() else { return false };
    let is_private = |inside: &Path| inside.starts_with("Library") || inside.to_string_lossy().starts_with('.');
    home.starts_with(repository) && path.strip_prefix(home).is_ok_and(is_private)
}

/// Walks from the top towards the part of `path` that exists: git's rules ignore it if the walk never gets there.
fn is_ignored(repository: &Path, path: &Path) -> bool {
    let target = path.ancestors().find(|ancestor| ancestor.exists()).unwrap_or(repository).to_owned();
    let on_the_way = target.clone();
    !WalkBuilder::new(repository)
        .current_dir(repository)
        .hidden(false)
        .ignore(false)
        .parents(false)
        .require_git(repository.join(".git").exists())
        .filter_entry(move |entry| on_the_way.starts_with(entry.path()))
        .build()
        .flatten()
        .any(|entry| entry.path() == target)
}

#[cfg(test)]
mod tests {
    use std::fs;
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn the_users_dotfiles_are_never_the_repositorys() {
        let scratch = tempfile::tempdir().unwrap();
        let home = scratch.path().canonicalize().unwrap();
        let zone = |path| Place::find(&home, &home, &home.join(path)).unwrap().zone;
        assert_eq!([zone(".ssh/config"), zone("notes.txt")], [Zone::Outside, Zone::Open]);
    }

    #[test]
    fn links_and_ignore_rules_decide_the_zone() {
        let scratch = tempfile::tempdir().unwrap();
        let root = scratch.path().canonicalize().unwrap().join("repo");
        for folder in [".git/info", "src", "build"] {
            fs::create_dir_all(root.join(folder)).unwrap();
        }
        for (file, text) in [
            (".gitignore", "\u{feff}*.key\r\nbuild/\r\n!public.key\r\n"),
            (".git/info/exclude", "notes"),
            ("src/.gitignore", "/local.rs"),
        ] {
            fs::write(root.join(file), text).unwrap();
        }
        for file in ["src/a.rs", "src/local.rs", "a.key", "public.key", "notes", "build/out", ".env", ".env.example"] {
            fs::write(root.join(file), "").unwrap();
        }
        symlink("a.key", root.join("to-key")).unwrap();
        symlink("../missing", root.join("dangling")).unwrap();
        symlink("..", root.join("up")).unwrap();

        for (zone, paths) in [
            (Zone::Open, &[".", "src/a.rs", "src/new/b.rs", "public.key", ".env.example", "up/repo/src/a.rs"][..]),
            (Zone::Ignored, &["a.key", "src/local.rs", "notes", "build/out", "build/new", ".env", "to-key"]),
            (Zone::Outside, &["..", "up/new", "dangling", ".git/config", "src/../../repo-other"]),
        ] {
            for path in paths {
                assert_eq!(Place::find(&root, scratch.path(), &root.join(path)).unwrap().zone, zone, "{path}");
            }
        }
    }
}
