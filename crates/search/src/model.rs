//! Which files the embedding model is made of, and where they are installed.
//!
//! Every file is pinned by size and checksum, and no other bytes ever reach the inference engine.

use std::fmt::Write as _;
use std::fs;
use std::path::{Path, PathBuf};

use sha2::{Digest, Sha256};

use crate::{Error, FileError};

/// The Hugging Face repository that the model comes from.
pub const MODEL_REPOSITORY: &str = "Xenova/all-MiniLM-L6-v2";
pub(crate) const REVISION: &str = "751bff37182d3f1213fa05d7196b954e230abad9";

pub(crate) const VOCABULARY: ModelFile = ModelFile {
    path: "vocab.txt",
    size: 231_508,
    sha256: "07eced375cec144d27c900241f3e339478dec958f92fddbc551f295c992038a3",
};
pub(crate) const WEIGHTS: ModelFile = ModelFile {
    path: "onnx/model_quantized.onnx",
    size: 22_972_370,
    sha256: "afdb6f1a0e45b715d0bb9b11772f032c399babd23bfc31fed1c170afc848bdb1",
};
/// In the order of installation: the weights come last, because [`is_installed`] looks only for them.
pub(crate) const FILES: [ModelFile; 2] = [VOCABULARY, WEIGHTS];

/// Where the model is installed under search's `folder`.
pub fn model_folder(folder: &Path) -> PathBuf {
    folder.join("all-MiniLM-L6-v2")
}

pub(crate) fn is_installed(folder: &Path) -> bool {
    WEIGHTS.installed_path(folder).exists()
}

pub(crate) struct ModelFile {
    /// Its path in the repository.
    pub(crate) path: &'static str,
    pub(crate) size: u64,
    pub(crate) sha256: &'static str,
}

impl ModelFile {
    pub(crate) fn name(&self) -> &'static str {
        self.path.rsplit_once('/').map_or(self.path, |(_, name)| name)
    }

    pub(crate) fn installed_path(&self, folder: &Path) -> PathBuf {
        model_folder(folder).join(self.name())
    }

    pub(crate) fn read_installed(&self, folder: &Path) -> Result<Vec<u8>, Error> {
        let path = self.installed_path(folder);
        self.read(&path).map_err(|reason| Error::Damaged { path, reason })
    }

    /// Reads `path` and checks it against this file's size and checksum.
    pub(crate) fn read(&self, path: &Path) -> Result<Vec<u8>, FileError> {
        // The size is checked first, so that a pipe or a huge file is never read.
        self.check_size(fs::metadata(path).map_err(FileError::Unreadable)?.len())?;
        let bytes = fs::read(path).map_err(FileError::Unreadable)?;
        self.check(&bytes)?;
        Ok(bytes)
    }

    pub(crate) fn check(&self, bytes: &[u8]) -> Result<(), FileError> {
        self.check_size(bytes.len() as u64)?;
        if checksum(bytes) == self.sha256 { Ok(()) } else { Err(FileError::Checksum) }
    }

    fn check_size(&self, found: u64) -> Result<(), FileError> {
        if found == self.size { Ok(()) } else { Err(FileError::Size { found, expected: self.size }) }
    }
}

/// SHA-256 in hexadecimal.
pub(crate) fn checksum(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold(String::new(), |mut hex, byte| {
        let _infallible = write!(hex, "{byte:02x}");
        hex
    })
}
