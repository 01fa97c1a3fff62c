//! The comment header of a script: what the tool is called with and what it claims about itself.
//!
//! Parsing never fails. It gives the header as far as it could be read, and every problem with its place.

mod comments;
mod destructive;
mod param;
mod parser;
mod value_type;
mod writes;

use std::ops::Range;
use std::time::Duration;

use serde_json::{Map, Value};

pub use comments::stranded_tags;
pub use param::{PARAM_PREFIX, Param};
pub use parser::{Parsed, parse, parse_timeout};
pub use value_type::{Scalar, ValueType};

use crate::Shebang;

/// How long a tool may run unless its header says otherwise.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_mins(5);

/// What a script's top says about it.
#[derive(Clone, Debug, Default, PartialEq)]
#[expect(clippy::struct_excessive_bools, reason = "each is a tag that takes no value")]
pub struct Header {
    /// The `#!` line.
    pub shebang: Option<Shebang>,
    /// How the file was saved.
    pub encoding: Encoding,
    /// What the tool does.
    pub description: String,
    /// Its parameters, in the order written.
    pub params: Vec<Param>,
    /// The name of the parameter that `@rest` declares, whose strings are also the script's `"$@"`.
    pub rest: Option<String>,
    /// `@readonly`: it is confined, and writes only temporary files, caches and build output.
    pub readonly: bool,
    /// `@writes`: it is confined, and may also write these paths.
    pub writes: Vec<String>,
    /// `@network`: though confined, it may reach other hosts.
    pub network: bool,
    /// `@quiet`: of a success, only the verdict matters.
    pub quiet: bool,
    /// `@service`, with the text that shows it to be ready. That is empty if the header gives none.
    pub service: Option<String>,
    /// `@destructive`, or something that was probably meant as that.
    pub destructive: bool,
    /// What counts as `@destructive` although it is not written as that tag should be.
    pub doubtful_destructive: Option<Box<DoubtfulTag>>,
    /// `@pin`.
    pub pinned: bool,
    /// `@timeout`.
    pub timeout: Option<Duration>,
    /// `@env` and `@secret`.
    pub variables: Vec<Variable>,
    /// `@replaces`.
    pub replaces: Vec<Replaces>,
    /// `@imported`: the task that the tool was made from, as `FILE: TASK`, or as `FILE` if the task is a script.
    pub imported: Option<String>,
}

impl Header {
    /// The call on one line: `deploy(target: staging|production, steps?: integer = 1)`.
    pub fn signature(&self, name: &str) -> String {
        let params: Vec<String> = self.params.iter().map(ToString::to_string).collect();
        format!("{name}({})", params.join(", "))
    }

    /// The JSON Schema of the arguments.
    pub fn input_schema(&self) -> Map<String, Value> {
        let params = &self.params;
        let properties = params.iter().map(|param| (param.name.clone(), Value::Object(param.schema()))).collect();
        let mut schema =
            Map::from_iter([("type".into(), "object".into()), ("properties".into(), Value::Object(properties))]);
        let required: Vec<&str> = params.iter().filter(|param| param.required).map(|param| &*param.name).collect();
        if !required.is_empty() {
            schema.insert("required".into(), required.into());
        }
        schema
    }

    /// The parameter that `@rest` declares.
    pub fn rest_param(&self) -> Option<&Param> {
        self.params.iter().find(|param| Some(&param.name) == self.rest.as_ref())
    }

    /// The file that the tool was imported from, and the task in it, unless the file is itself a script.
    pub fn imported_from(&self) -> Option<(&str, Option<&str>)> {
        let origin = self.imported.as_deref()?;
        Some(origin.split_once(": ").map_or((origin, None), |(file, task)| (file, Some(task))))
    }

    /// Whether it runs in a sandbox.
    pub fn is_confined(&self) -> bool {
        self.readonly || !self.writes.is_empty()
    }

    /// Whether it may reach other hosts. A service must itself be reached, so it has the network without the tag.
    pub fn has_network(&self) -> bool {
        !self.is_confined() || self.network || self.service.is_some()
    }

    /// What it may do, as the end of a sentence that starts with "It may".
    pub fn rights(&self) -> String {
        if !self.is_confined() {
            return "do anything that you can".to_owned();
        }
        let files = match self.writes.as_slice() {
            [] => "only temporary files, caches and ignored build folders".to_owned(),
            paths if paths.iter().any(|path| path == ".") => "in the repository".to_owned(),
            paths => format!("only {}, temporary files, caches and ignored build folders", paths.join(", ")),
        };
        format!("write {files}, {}", if self.has_network() { "and use the network" } else { "with no network" })
    }

    /// Whether a shell runs the script, as one does when there is no `#!` line.
    pub fn is_shell(&self) -> bool {
        self.shebang.as_ref().is_none_or(Shebang::is_shell)
    }
}

/// A tag that is misspelt, out of place, or followed by something that it does not take.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct DoubtfulTag {
    /// The tag as it is written.
    pub written: String,
    /// The number of its line, counted from 1.
    pub line: usize,
}

/// Marks that editors leave on a file and the kernel trips on.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoding {
    /// It starts with a byte order mark.
    pub bom: bool,
    /// Lines in or above the header end in CRLF.
    pub crlf: bool,
    /// Blank space comes before the `#!`.
    pub late_shebang: bool,
}

/// An environment variable that the script reads.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Variable {
    /// Its name.
    pub name: String,
    /// Whether the call fails without it.
    pub required: bool,
    /// Whether its value is masked.
    pub secret: bool,
}

/// Raw commands that a tool stands in for.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Replaces {
    /// The pattern as written.
    pub pattern: String,
    /// Where it is in the file.
    pub span: Range<usize>,
}

/// Part of a file, with its place.
#[derive(Clone, Copy, Debug)]
struct Fragment<'a> {
    text: &'a str,
    start: usize,
}

impl<'a> Fragment<'a> {
    fn span(self) -> Range<usize> {
        self.start..self.start + self.text.len()
    }

    fn split_at(self, index: usize) -> (Self, Self) {
        let (left, right) = self.text.split_at(index);
        (Self { text: left, start: self.start }, Self { text: right, start: self.start + index })
    }

    /// The fragment narrowed to `suffix`, which is the end of its text.
    fn keep(self, suffix: &'a str) -> Self {
        self.split_at(self.text.len() - suffix.len()).1
    }

    fn trim(self) -> Self {
        let trimmed = self.keep(self.text.trim_start());
        Self { text: trimmed.text.trim_end(), ..trimmed }
    }

    /// The first word, and the rest without blank space around it.
    fn split_word(self) -> (Self, Self) {
        let (word, rest) = self.split_at(self.text.find(char::is_whitespace).unwrap_or(self.text.len()));
        (word, rest.trim())
    }

    /// Whether a `*` marks the name as required, and the name.
    fn strip_star(self) -> (bool, Self) {
        self.text.strip_prefix('*').map_or((false, self), |name| (true, self.keep(name)))
    }
}
