//! Decides what one file in a tools folder is, reading only its top.

use std::fs::{self, Metadata, OpenOptions};
use std::io::{self, Read};
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use super::{Layer, Skipped};
use crate::header::{self, Parsed};
use crate::{Problem, Tool};

/// The names of built-in tools.
pub const RESERVED_NAMES: [&str; 9] = [
    "shell",
    "view",
    "edit",
    "write",
    "skill",
    "search_tools",
    "call_tool",
    "call_readonly_tool",
    "call_destructive_tool",
];

/// The first read holds nearly every header; the second is the limit.
const TOP_BYTES: [usize; 2] = [4 * 1024, 256 * 1024];

/// The coarsest clock that file systems use.
const CLOCK_TICK: Duration = Duration::from_secs(2);

/// What changes whenever a file does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Stamp {
    identity: (u64, u64),
    size: u64,
    mode: u32,
    modified: (i64, i64),
    changed: (i64, i64),
}

impl Stamp {
    pub(crate) fn of(path: &Path) -> Option<Self> {
        fs::metadata(path).ok().as_ref().map(Self::from)
    }

    /// Whether the last change is old enough that the next one is sure to give another stamp.
    pub(crate) fn is_settled(&self) -> bool {
        let changed = UNIX_EPOCH + Duration::from_secs(self.changed.0.unsigned_abs().min(u32::MAX.into()));
        SystemTime::now().duration_since(changed).is_ok_and(|age| age > CLOCK_TICK)
    }
}

impl From<&Metadata> for Stamp {
    fn from(metadata: &Metadata) -> Self {
        Self {
            identity: (metadata.dev(), metadata.ino()),
            size: metadata.size(),
            mode: metadata.mode(),
            modified: (metadata.mtime(), metadata.mtime_nsec()),
            changed: (metadata.ctime(), metadata.ctime_nsec()),
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub(super) enum Entry {
    Tool(Arc<Tool>),
    Skipped(Box<Skipped>),
    /// Nothing that anyone meant as a tool.
    Ignored,
}

impl Entry {
    /// Reads the file at `path`, whose `metadata` was taken just now, through any link.
    pub(super) fn read(layer: &Arc<Layer>, metadata: io::Result<Metadata>, path: PathBuf) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        if is_clutter(&name) {
            return Self::Ignored;
        }
        let stamp = metadata.as_ref().ok().map(Stamp::from);
        let verdict = match metadata {
            Ok(metadata) if metadata.is_file() => judge(&path, &name, &metadata).map(|found| found.zip(stamp)),
            Ok(_) => Ok(None),
            Err(error) => fs::read_link(&path).map_or(Ok(None), |target| {
                let message = format!("it is a broken link to {}: {error}", target.display());
                Err(Problem::error(message, "point it at a script, or remove it"))
            }),
        };
        match verdict {
            Ok(Some((header, stamp))) => {
                tracing::debug!("{}: taken", path.display());
                Self::Tool(Arc::new(Tool { name, path, layer: layer.clone(), header, stamp }))
            }
            Ok(None) => {
                tracing::debug!("{}: no script", path.display());
                Self::Ignored
            }
            Err(problem) => {
                tracing::debug!("{}: skipped: {}", path.display(), problem.message);
                Self::Skipped(Box::new(Skipped { path, problem }))
            }
        }
    }
}

/// Whether every provider accepts `c` in a tool's name.
pub fn is_name_character(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '-'
}

/// Why `name` cannot be a tool's name.
pub fn name_problem(name: &str) -> Option<Problem> {
    Some(if let Some((stem, _)) = name.rsplit_once('.') {
        Problem::error("a tool's name cannot have a dot", format!("rename it to `{}`", stem.replace('.', "-")))
    } else if name.is_empty() || name.starts_with('-') || !name.chars().all(is_name_character) {
        Problem::error("a tool's name has only letters, digits, `_` and `-`, and does not start with `-`", "rename it")
    } else if name.len() > 64 {
        Problem::error("a tool's name has at most 64 characters", "give it a shorter name")
    } else if RESERVED_NAMES.contains(&name) {
        Problem::error(format!("`{name}` is the name of a built-in tool, which stays"), "rename it")
    } else {
        return None;
    })
}

/// Dotfiles, editors' leftovers and documents.
fn is_clutter(name: &str) -> bool {
    const DOCUMENT_ENDINGS: [&str; 8] = ["md", "markdown", "mdx", "txt", "rst", "adoc", "html", "pdf"];
    const DOCUMENT_NAMES: [&str; 7] = ["README", "LICENSE", "LICENCE", "COPYING", "NOTICE", "CODEOWNERS", "OWNERS"];
    let ending = name.rsplit_once('.').map_or("", |(_, ending)| ending);
    name.starts_with(['.', '#'])
        || name.ends_with('~')
        || DOCUMENT_NAMES.contains(&name)
        || DOCUMENT_ENDINGS.iter().any(|known| known.eq_ignore_ascii_case(ending))
}

fn judge(path: &Path, name: &str, metadata: &Metadata) -> Result<Option<header::Header>, Problem> {
    let Parsed { header, blockers, .. } = read_top(path, metadata.len())?;
    let is_executable = metadata.mode() & 0o111 != 0;
    // Data, or a library for the scripts beside it.
    if !is_executable && header.description.is_empty() && (name.contains('.') || header.shebang.is_none()) {
        return Ok(None);
    }
    let not_executable = (!is_executable)
        .then(|| Problem::error("it is not executable", "run `toolbang check --fix`, or `chmod +x` it"));
    name_problem(name).or(not_executable).or(blockers.into_iter().next()).map_or(Ok(Some(header)), Err)
}

fn read_top(path: &Path, size: u64) -> Result<Parsed, Problem> {
    let unreadable = |error: io::Error| Problem::error(format!("it cannot be read: {error}"), "make it readable");
    // Should it have become a pipe since we looked, opening it must not hang.
    let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path).map_err(unreadable)?;
    let size = usize::try_from(size).unwrap_or(usize::MAX);
    let mut top = Vec::new();
    for limit in TOP_BYTES {
        let wanted = size.min(limit) - top.len();
        top.reserve_exact(wanted);
        (&file).take(wanted as u64).read_to_end(&mut top).map_err(unreadable)?;
        let text = String::from_utf8_lossy(&top);
        let parsed = header::parse(&text);
        // What ended the header may be a comment that the limit cut after its indentation or its first character.
        if size <= limit || text[parsed.end..].trim_start().len() > 2 {
            return Ok(parsed);
        }
    }
    Err(Problem::error("its comment header is longer than 256 KiB", "shorten it, or end it with a blank line"))
}
