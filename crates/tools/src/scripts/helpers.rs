//! The helper files of a folder's tools: what a script may load without anyone seeing it in the script.
//!
//! They are all that is in a tools folder besides the tools, and all of a tap. Links are followed, as a script would
//! follow them. A file is read again only when its stamp has changed.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use rustix::fs::{Access, access};
use walkdir::WalkDir;

use crate::{Stamp, digest, text};

/// Each decision on a trusted tool looks at every helper file, and a hook has to read them all.
const MAX_FILES: usize = 5_000;
const MAX_BYTES: u64 = 64 << 20;

/// One file, as it was when it was read.
#[derive(Clone, Debug)]
pub struct Helper {
    /// Where it is.
    pub path: PathBuf,
    /// The hash of its content.
    pub digest: String,
    /// The stamp that `digest` is sure to hold for.
    valid_for: Option<Stamp>,
}

impl Helper {
    /// The file at `path`, which has this `content`.
    pub fn new(path: PathBuf, content: &[u8]) -> Self {
        Self { path, digest: digest(content), valid_for: None }
    }

    /// Its content. It is an error if that has changed, so that a person is never shown one thing and trusts another.
    pub fn content(&self) -> io::Result<Vec<u8>> {
        let content = read(&self.path)?;
        if digest(&content) == self.digest { Ok(content) } else { Err(failure(&self.path, "it has just changed")) }
    }
}

/// The helper files of one folder at one moment.
#[derive(Debug, Default)]
pub struct Helpers {
    /// The folder that they are all in.
    pub folder: PathBuf,
    /// Sorted by path.
    pub files: Vec<Helper>,
    /// One hash of their names in `folder` and their contents.
    pub digest: String,
    /// What Python has compiled from them.
    bytecode: Vec<PathBuf>,
}

impl Helpers {
    /// Looks at the `entries` of `folder` and all below them.
    pub(super) fn read(folder: &Path, entries: Vec<PathBuf>, earlier: &Self) -> io::Result<Arc<Self>> {
        let (bytecode, listed): (Vec<_>, Vec<_>) =
            list(folder, entries)?.into_iter().partition(|(path, _)| is_removable_bytecode(path));
        let (mut files, mut names_and_digests) = (Vec::new(), Vec::new());
        for (path, stamp) in listed {
            let file = match earlier.get(&path).filter(|known| stamp.is_some() && known.valid_for == stamp) {
                Some(unchanged) => unchanged.clone(),
                None => Helper { digest: digest(&read(&path)?), valid_for: stamp.filter(Stamp::is_settled), path },
            };
            let name = file.path.strip_prefix(folder).unwrap_or(&file.path);
            names_and_digests.extend([name.as_os_str().as_bytes(), b"\0", file.digest.as_bytes()].concat());
            files.push(file);
        }
        let bytecode = bytecode.into_iter().map(|(path, _)| path).collect();
        Ok(Arc::new(Self { folder: folder.to_owned(), files, digest: digest(&names_and_digests), bytecode }))
    }

    /// The file at `path`, if it is one of them.
    pub fn get(&self, path: &Path) -> Option<&Helper> {
        self.files.binary_search_by(|file| file.path.as_path().cmp(path)).ok().map(|index| &self.files[index])
    }

    /// What `file` is called in the folder. That is the same in every worktree, and in every commit of a tap.
    pub fn name_of(&self, file: &Helper) -> String {
        file.path.strip_prefix(&self.folder).unwrap_or(&file.path).to_string_lossy().into_owned()
    }

    /// Makes Python compile its helpers afresh.
    ///
    /// Bytecode is no helper file, or running a tool would end its trust. But Python runs it in place of the source,
    /// and cannot tell whether it was made from that source.
    pub fn remove_bytecode(&self) -> io::Result<()> {
        let remove = |path| fs::remove_file(path).or_else(|it| if text::is_missing(&it) { Ok(()) } else { Err(it) });
        self.bytecode.iter().try_for_each(remove)
    }
}

/// Every file that counts, sorted. The limits are checked here, before anything is read.
fn list(folder: &Path, entries: Vec<PathBuf>) -> io::Result<Vec<(PathBuf, Option<Stamp>)>> {
    let (mut files, mut bytes) = (Vec::new(), 0_u64);
    let walks = entries.into_iter().flat_map(|entry| WalkDir::new(entry).follow_links(true));
    for (count, entry) in walks.enumerate() {
        let path = match entry {
            Ok(entry) => entry.into_path(),
            Err(error) => match error.path() {
                Some(path) if path.is_symlink() && (error.loop_ancestor().is_some() || !path.exists()) => {
                    path.to_owned()
                }
                // An editor's temporary file may be gone before we come to it.
                _ if error.io_error().is_some_and(text::is_missing) => continue,
                _ => return Err(error.into()),
            },
        };
        let metadata = fs::metadata(&path).ok();
        let is_link_or_file = metadata.as_ref().is_some_and(|it| !it.is_dir()) || path.is_symlink();
        if is_link_or_file && !is_litter(&path, folder) {
            let metadata = metadata.filter(Metadata::is_file);
            bytes = bytes.saturating_add(metadata.as_ref().map_or(0, Metadata::len));
            files.push((path, metadata.as_ref().map(Stamp::from)));
        }
        if count >= MAX_FILES || bytes > MAX_BYTES {
            let limit = format!("trust covers at most {MAX_FILES} helper files and {} MiB", MAX_BYTES >> 20);
            return Err(failure(folder, format!("{limit}; keep packages and data elsewhere")));
        }
    }
    files.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(files)
}

/// A file's bytes. A link to anything but a file stands for itself, and a pipe or a device is not opened.
fn read(path: &Path) -> io::Result<Vec<u8>> {
    if path.is_file() {
        return text::open(path).and_then(|file| text::read_to_end(file, MAX_BYTES)).map_err(|it| failure(path, it));
    }
    let target = fs::read_link(path).map(|target| [b"a link to ", target.as_os_str().as_bytes()].concat());
    Ok(target.unwrap_or_else(|_| b"not an ordinary file".to_vec()))
}

/// What editors and macOS leave behind, and no script loads by chance.
fn is_litter(path: &Path, folder: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    let is_hidden_litter = name == ".DS_Store"
        || ["._", ".#", ".toolbang-"].iter().any(|start| name.starts_with(start))
        || name.starts_with('.') && ["swp", "swo", "swx"].contains(&ending);
    // In a subfolder a backup counts, because `for file in lib/*` would load it.
    let is_backup = name.ends_with('~') || name.starts_with('#') && name.ends_with('#');
    is_hidden_litter || is_backup && path.parent() == Some(folder)
}

/// Bytecode that we could not remove before a start counts like any other file.
fn is_removable_bytecode(path: &Path) -> bool {
    // Python writes `NAME.pyc.NUMBER` first, and renames that.
    let is_compiled = |name: &Path| name.extension().is_some_and(|ending| ending == "pyc");
    path.parent().is_some_and(|folder| {
        folder.ends_with("__pycache__")
            && !folder.is_symlink()
            && (is_compiled(path) || is_compiled(&path.with_extension("")) && ends_in_number(path))
            && access(folder, Access::WRITE_OK).is_ok()
    })
}

fn ends_in_number(path: &Path) -> bool {
    path.extension().is_some_and(|ending| ending.as_bytes().iter().all(u8::is_ascii_digit))
}

fn failure(path: &Path, cause: impl std::fmt::Display) -> io::Error {
    io::Error::other(format!("{}: {cause}", path.display()))
}
