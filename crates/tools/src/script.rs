//! A script that is a tool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fs, io};

use crate::header::DEFAULT_TIMEOUT;
use crate::{AgentsFolder, Header, Stamp};

/// An executable file with a valid header, as it was when it was read.
#[derive(Debug, PartialEq)]
pub struct Script {
    /// Its file name, which is the tool's name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// The `.agents` folder that it is in.
    pub folder: Arc<AgentsFolder>,
    /// What it says of itself.
    pub header: Header,
    pub(crate) stamp: Stamp,
}

impl Script {
    /// The folder that it runs in.
    pub fn root(&self) -> &Path {
        &self.folder.root
    }

    /// How long it may run.
    pub fn timeout(&self) -> Duration {
        self.header.timeout.unwrap_or(DEFAULT_TIMEOUT)
    }

    /// Its name and parameters on one line.
    pub fn signature(&self) -> String {
        self.header.signature(&self.name)
    }

    /// The variables that it declares with `@secret`.
    pub fn secret_names(&self) -> impl Iterator<Item = &str> {
        self.header.variables.iter().filter(|variable| variable.secret).map(|variable| variable.name.as_str())
    }

    /// Whether the file is still the one that the header was read from.
    pub fn is_current(&self) -> bool {
        Stamp::of(&self.path) == Some(self.stamp)
    }

    /// The whole file. It is an error if that has changed, so that content and header always belong together.
    pub fn content(&self) -> io::Result<Vec<u8>> {
        let content = fs::read(&self.path)?;
        if self.is_current() { Ok(content) } else { Err(io::Error::other("it has just changed")) }
    }
}
