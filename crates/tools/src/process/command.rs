//! What to start, and with which variables.

use std::ffi::{CString, OsStr, OsString};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

/// What to run.
#[derive(Debug)]
pub struct Command {
    /// The program's path, then its arguments. PATH is not searched.
    pub argv: Vec<OsString>,
    /// The working directory.
    pub cwd: PathBuf,
    /// Variables to set beside the inherited ones, or in their place.
    pub variables: Vec<Variable>,
}

impl Command {
    /// Every variable that the process gets.
    pub(super) fn environment<'a>(&'a self, inherited: &'a [Variable]) -> impl Iterator<Item = &'a Variable> {
        let is_kept = |old: &&Variable| !self.variables.iter().any(|new| new.name() == old.name());
        inherited.iter().filter(is_kept).chain(&self.variables)
    }
}

/// An environment variable in the form that the kernel takes.
#[derive(Clone)]
pub struct Variable {
    pub(super) assignment: CString,
    name_length: usize,
}

impl Variable {
    /// `None` if there is a NUL in it.
    pub fn new(name: impl AsRef<OsStr>, value: impl AsRef<OsStr>) -> Option<Self> {
        let (name, value) = (name.as_ref().as_bytes(), value.as_ref().as_bytes());
        let assignment = CString::from_vec_with_nul([name, b"=", value, b"\0"].concat()).ok()?;
        Some(Self { assignment, name_length: name.len() })
    }

    pub(crate) fn size(&self) -> usize {
        self.assignment.as_bytes_with_nul().len()
    }

    pub(super) fn name(&self) -> &OsStr {
        OsStr::from_bytes(&self.assignment.as_bytes()[..self.name_length])
    }
}

/// Shows the name only, as the value may be secret.
impl std::fmt::Debug for Variable {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        self.name().fmt(formatter)
    }
}
