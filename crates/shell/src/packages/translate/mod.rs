//! An install, in the words of another package manager.
//!
//! The translation is a command that works as written. No option is dropped in silence, unless it changes nothing
//! about what is installed.

mod node;
mod options;
mod python;
mod requirement;

use std::ops::Range;
use std::path::Path;

use super::{Install, Manager, Registry};
use crate::syntax::Word;

/// An install as another package manager spells it.
#[derive(Debug, Default)]
pub struct Translation {
    /// The program, its verb and its options, each as shell text.
    pub start: Vec<String>,
    /// Shell text for each package, with the place in the line of the word that it stands for.
    pub packages: Vec<(Range<usize>, String)>,
    /// The options that the command lacks, because the other manager is not known to have them.
    pub untranslated: Vec<String>,
    /// A sentence on how the effect differs, or on another command that may be the one meant.
    pub remark: Option<String>,
    may_differ: bool,
}

impl Translation {
    /// The whole command.
    pub fn command(&self) -> String {
        let words = self.start.iter().chain(self.packages.iter().map(|(_, text)| text));
        words.map(String::as_str).collect::<Vec<_>>().join(" ")
    }

    /// Whether the command is certain to have the effect that the install would have had.
    pub fn is_exact(&self) -> bool {
        !self.may_differ && self.remark.is_none() && self.untranslated.is_empty()
    }

    fn push(&mut self, text: impl Into<String>) {
        self.start.push(text.into());
    }

    fn keep(&mut self, spec: &Word) {
        self.packages.push((spec.span.clone(), spec.typed().into_owned()));
    }
}

impl Install {
    /// The same install with the `right` manager. `folders` lead from the command's own to the repository's top.
    pub fn translate(&self, right: Manager, folders: &[&Path]) -> Translation {
        match right.registry() {
            Registry::Npm => node::translate(self, right, folders),
            Registry::PyPi | Registry::Crates => python::translate(self, right, folders),
        }
    }
}

/// The first of `folders` that holds `file`.
fn nearest<'p>(folders: &[&'p Path], file: &str) -> Option<&'p Path> {
    folders.iter().copied().find(|folder| folder.join(file).is_file())
}
