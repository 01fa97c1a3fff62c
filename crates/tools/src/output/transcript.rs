//! All that a call printed, kept so that another part of it can be read without running it again.
//!
//! Lines are numbered from 1, through stdout and on through stderr.

use std::io::{self, BufRead, BufReader};
use std::ops::ControlFlow;
use std::path::PathBuf;

use super::clean;
use super::window::decode;
use crate::{Secrets, text};

/// The output of one call.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Transcript {
    /// What a reader must know beside the lines, such as that the call failed.
    pub(crate) status: String,
    /// How many lines came first that are no longer kept.
    pub(crate) lines_before: usize,
    pub(crate) streams: Vec<Kept>,
}

/// One stream.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Kept {
    Text(Vec<u8>),
    /// The log of a stream of this many lines. If it is not whole, it has their start.
    Log {
        path: PathBuf,
        lines: usize,
        is_whole: bool,
    },
}

/// One line, without its line break.
pub(super) struct Line<'a> {
    pub(super) number: usize,
    pub(super) text: &'a str,
}

impl Transcript {
    /// For a result that did not come from a process.
    pub fn of_text(text: String) -> Self {
        Self { streams: vec![Kept::Text(text.into_bytes())], ..Self::default() }
    }

    /// How much memory its text takes.
    pub fn size(&self) -> usize {
        self.streams.iter().map(|kept| if let Kept::Text(text) = kept { text.len() } else { 0 }).sum()
    }

    /// What is missing from it, as a sentence after a space.
    pub(super) fn losses(&self) -> String {
        if self.lines_before > 0 {
            format!(" The first {} are no longer kept.", self.lines_before)
        } else if self.streams.iter().any(|kept| matches!(kept, Kept::Log { is_whole: false, .. })) {
            " The output was too large, so only its start was kept.".to_owned()
        } else {
            String::new()
        }
    }

    /// Cleans and masks what is in memory. A search must not find a secret, nor a page end in half of one.
    pub(super) fn mask(&mut self, secrets: &Secrets) {
        for kept in &mut self.streams {
            if let Kept::Text(text) = kept {
                *text = secrets.mask(&String::from_utf8_lossy(&clean(text))).into_bytes();
            }
        }
    }

    /// Gives each line to `visit`, until that has had enough.
    pub(super) fn walk(&self, mut visit: impl FnMut(Line<'_>) -> ControlFlow<()>) -> io::Result<()> {
        let (mut number, mut line) = (self.lines_before, Vec::new());
        for kept in &self.streams {
            let (mut reader, last): (Box<dyn BufRead>, _) = match kept {
                Kept::Text(text) => (Box::new(text.as_slice()), number),
                Kept::Log { path, lines, .. } => (Box::new(BufReader::new(text::open(path)?)), number + lines),
            };
            while reader.read_until(b'\n', &mut line)? > 0 {
                number += 1;
                if visit(Line { number, text: &decode(line.strip_suffix(b"\n").unwrap_or(&line)) }).is_break() {
                    return Ok(());
                }
                line.clear();
            }
            number = number.max(last);
        }
        Ok(())
    }
}
