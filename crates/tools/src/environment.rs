//! The environment variables that we were started with, read once.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use rustix::fs::{Access, access};

/// A set of environment variables.
#[derive(Clone, Default)]
pub struct Environment {
    variables: Vec<(OsString, OsString)>,
}

impl Environment {
    /// This process's environment.
    pub fn current() -> Self {
        let mut environment: Self = std::env::vars_os().collect();
        // Gemini CLI sets a variable that it was told to forward to "" if it has none, which defeats scripts' defaults.
        if environment.get("GEMINI_CLI").is_some() {
            environment.variables.retain(|(_, value)| !value.is_empty());
        }
        environment
    }

    /// A variable's value. An empty one counts as not set.
    pub fn get(&self, name: &str) -> Option<&OsStr> {
        self.iter().find(|(key, value)| *key == name && !value.is_empty()).map(|(_, value)| value)
    }

    /// A variable's value as text.
    pub fn text(&self, name: &str) -> Option<&str> {
        self.get(name)?.to_str()
    }

    /// Every name and value.
    pub fn iter(&self) -> impl Iterator<Item = (&OsStr, &OsStr)> {
        self.variables.iter().map(|(name, value)| (name.as_os_str(), value.as_os_str()))
    }

    /// The folders searched for programs.
    pub fn search_path(&self) -> &OsStr {
        self.get("PATH").unwrap_or(OsStr::new("/usr/bin:/bin"))
    }

    /// The file that a shell in `cwd` would run for `program`.
    pub fn find_program(&self, program: &str, cwd: &Path) -> Option<PathBuf> {
        let runnable = |path: &PathBuf| access(path, Access::EXEC_OK).is_ok() && path.is_file();
        if program.contains('/') {
            return Some(cwd.join(program)).filter(runnable);
        }
        std::env::split_paths(self.search_path()).map(|folder| cwd.join(folder).join(program)).find(runnable)
    }
}

impl<K: Into<OsString>, V: Into<OsString>> FromIterator<(K, V)> for Environment {
    fn from_iter<I: IntoIterator<Item = (K, V)>>(variables: I) -> Self {
        Self { variables: variables.into_iter().map(|(name, value)| (name.into(), value.into())).collect() }
    }
}

/// Shows names only, as values may be secret.
impl std::fmt::Debug for Environment {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_set().entries(self.iter().map(|(name, _)| name)).finish()
    }
}
