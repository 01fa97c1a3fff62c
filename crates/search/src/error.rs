//! What can go wrong with the embedding model. Keyword ranking cannot fail.

use std::io;
use std::path::PathBuf;

/// A failure to install or to use the embedding model.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// A file of the installed model is missing, unreadable or changed.
    #[error("the search model is damaged: {} {reason}; run `toolbang search --download-model` to repair it", path.display())]
    Damaged {
        /// The file.
        path: PathBuf,
        /// What is wrong with it.
        reason: FileError,
    },
    /// An intact model did not run.
    #[error("the search model failed to run: {0}")]
    Inference(String),
    /// The download failed, or its content was not the pinned file.
    #[error("cannot download {file}")]
    Download {
        /// The file's path in the model's repository.
        file: &'static str,
        /// What happened instead.
        source: Box<dyn std::error::Error + Send + Sync>,
    },
    /// The folder to install from does not hold the pinned model.
    #[error("{} {reason}; the folder must hold {needed}", path.display())]
    NotTheModel {
        /// The file that was looked for.
        path: PathBuf,
        /// What is wrong with it.
        reason: FileError,
        /// The files to put there, and where they come from.
        needed: String,
    },
    /// A checked file could not be put in place.
    #[error("cannot write {}: {reason}; check the folder's permissions and free space", path.display())]
    Write {
        /// The file.
        path: PathBuf,
        /// The operating system's error.
        reason: io::Error,
    },
}

/// How a file differs from the pinned one.
#[derive(Debug, thiserror::Error)]
pub enum FileError {
    /// It is missing, or reading it failed.
    #[error("cannot be read ({0})")]
    Unreadable(io::Error),
    /// It is cut short, or another file.
    #[error("has {found} bytes instead of {expected}")]
    Size {
        /// Its size.
        found: u64,
        /// The pinned size.
        expected: u64,
    },
    /// It has the right size and other content.
    #[error("does not match its SHA-256 checksum")]
    Checksum,
}
