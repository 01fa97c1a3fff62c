//! What `init` would do to each file, worked out before anything is written.

use std::path::{Path, PathBuf};
use std::{fs, io};

use toolbang_tools::{Workspace, atomic, text};

use crate::{Client, ConfigFile, EditError, Setup, undo};

/// Why a file is left untouched.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It cannot be read or written.
    #[error(transparent)]
    Io(#[from] io::Error),
    /// Its content is in the way.
    #[error(transparent)]
    Edit(#[from] EditError),
    /// A repository can hold a link to any file of the user's.
    #[error("it leads outside the repository, to {0}")]
    Outside(PathBuf),
}

/// One file's text before and after. Empty text stands for no file.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Change {
    /// What it holds now.
    pub before: String,
    /// What it should hold.
    pub after: String,
}

/// What is to become of one file.
#[derive(Debug)]
pub struct Planned {
    /// Which it is.
    pub file: ConfigFile,
    /// Where it is.
    pub path: PathBuf,
    /// Its change, which may be none at all.
    pub change: Result<Change, FileError>,
}

impl Planned {
    /// Brings `file` up to date with `setup`, or without one takes our part out.
    pub fn new(workspace: &Workspace, file: ConfigFile, setup: Option<&Setup>) -> Self {
        let path = file.path(workspace.project_root());
        let change = read(workspace, &path).and_then(|before| {
            let after = match setup {
                Some(setup) => file.with(&before, setup)?,
                None => without_our_part(workspace, file, &path, &before)?,
            };
            Ok(Change { before, after })
        });
        Self { file, path, change }
    }

    /// Whether the file is not yet as it should be.
    pub fn is_due(&self) -> bool {
        self.change.as_ref().is_ok_and(|change| change.before != change.after)
    }

    /// Writes the change atomically. A failure takes the change's place.
    pub fn apply(&mut self, workspace: &Workspace) {
        let (Ok(change), true) = (&self.change, self.is_due()) else { return };
        if let Ok(original) = without_our_part(workspace, self.file, &self.path, &change.before)
            && !original.is_empty()
            && original != change.after
        {
            // Without the note, removal still takes out all that is ours.
            let _ = undo::remember(workspace, &self.path, &original, &change.after);
        }
        let outcome = if change.after.is_empty() && !self.path.is_symlink() {
            delete(&self.path, workspace.project_root())
        } else {
            atomic::write(&self.path, change.after.as_bytes())
        };
        if let Err(error) = outcome {
            self.change = Err(error.into());
        }
    }
}

impl Client {
    /// Whether any of its files has our part, or mentions us and cannot be read.
    pub fn is_set_up(self, workspace: &Workspace) -> bool {
        self.files().iter().map(|&file| Planned::new(workspace, file, None)).any(|planned| {
            planned.is_due()
                || planned.change.is_err() && text::read(&planned.path).is_ok_and(|text| text.contains("toolbang"))
        })
    }
}

fn without_our_part(workspace: &Workspace, file: ConfigFile, path: &Path, text: &str) -> Result<String, EditError> {
    undo::original(workspace, path, text).map_or_else(|| file.without(text), Ok)
}

fn read(workspace: &Workspace, path: &Path) -> Result<String, FileError> {
    let nearest = path.ancestors().find(|part| part.symlink_metadata().is_ok()).unwrap_or(path);
    let real = fs::canonicalize(nearest)?;
    if !real.starts_with(&workspace.top) {
        return Err(FileError::Outside(real));
    }
    if nearest == path { Ok(text::read_as_saved(path, text::MAX_FILE_BYTES)?) } else { Ok(String::new()) }
}

/// Deletes a file, and the folders below `root` that held nothing else.
fn delete(path: &Path, root: &Path) -> io::Result<()> {
    fs::remove_file(path)?;
    let _ = path.ancestors().skip(1).take_while(|folder| *folder != root).try_for_each(fs::remove_dir);
    Ok(())
}
