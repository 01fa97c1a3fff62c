//! A script that is a tool.

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;

use crate::catalog::Stamp;
use crate::header::DEFAULT_TIMEOUT;
use crate::{Header, Layer};

/// Where a tool, a skill or a setting comes from.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Origin {
    /// The repository itself.
    Local,
    /// The user's own folders.
    User,
    /// The tap of this name.
    Tap(String),
}

impl fmt::Display for Origin {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Local => formatter.write_str("local"),
            Self::User => formatter.write_str("user"),
            Self::Tap(name) => write!(formatter, "tap:{name}"),
        }
    }
}

/// An executable script with a valid header.
#[derive(Debug, PartialEq)]
pub struct Tool {
    /// Its file name.
    pub name: String,
    /// Its file.
    pub path: PathBuf,
    /// The `.agents` folder that it is in.
    pub layer: Arc<Layer>,
    /// What it says of itself.
    pub header: Header,
    pub(crate) stamp: Stamp,
}

impl Tool {
    /// The folder that it runs in.
    pub fn root(&self) -> &Path {
        &self.layer.root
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
        Stamp::of(&self.path).is_some_and(|stamp| stamp == self.stamp)
    }
}
