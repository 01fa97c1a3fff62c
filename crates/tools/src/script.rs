//! A script that is a tool.

use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, fs, io};

use crate::header::DEFAULT_TIMEOUT;
use crate::{AgentsFolder, Header, Stamp};

/// An executable file with a valid header, as it was when it was read.
#[derive(Clone, Debug, PartialEq)]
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
    pub(crate) condition: Condition,
    /// Whether it seems to load a `.env` file itself.
    pub(crate) mentions_dotenv: bool,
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

    /// The same script, to be started only if `holds` says so at that moment, as any earlier condition must.
    #[must_use]
    pub fn on_condition(&self, holds: impl Fn() -> bool + Send + Sync + 'static) -> Self {
        let mut script = self.clone();
        script.condition.0.push(Arc::new(holds));
        script
    }

    /// Whether what was decided about it still stands.
    pub(crate) fn may_start(&self) -> bool {
        self.is_current() && self.condition.0.iter().all(|holds| holds())
    }

    /// The whole file. It is an error if that has changed, so that content and header always belong together.
    pub fn content(&self) -> io::Result<Vec<u8>> {
        let content = fs::read(&self.path)?;
        if self.is_current() { Ok(content) } else { Err(io::Error::other("it has just changed")) }
    }
}

/// What must hold when a script starts. It belongs to one call, so it makes no difference between two scripts.
#[derive(Clone, Default)]
pub(crate) struct Condition(Vec<Arc<dyn Fn() -> bool + Send + Sync>>);

impl PartialEq for Condition {
    fn eq(&self, _: &Self) -> bool {
        true
    }
}

impl fmt::Debug for Condition {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.debug_struct("Condition").finish_non_exhaustive()
    }
}
