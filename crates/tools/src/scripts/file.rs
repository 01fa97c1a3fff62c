//! Decides what one file in a tools folder is.

use std::fs::{self, Metadata};
use std::io;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::header::{self, Header, Parsed};
use crate::script::Condition;
use crate::secrets::mentions_dotenv;
use crate::{AgentsFolder, Diagnostic, Problem, Script, Stamp, name_problem, text};

/// Of a file that is not executable, we only need to see whether it was meant as a tool.
const GLANCE_BYTES: u64 = 16 * 1024;

/// What a file in a tools folder turned out to be.
#[derive(Clone, Debug, PartialEq)]
pub(super) enum ToolFile {
    Script(Arc<Script>),
    /// It was meant as a tool, but has a fault.
    Skipped(Box<Diagnostic>),
    /// It could not be read. The cause may pass, so this answer must not be remembered.
    Unreadable(Box<Diagnostic>),
    /// Nobody meant it as a tool.
    Ignored,
}

impl ToolFile {
    /// Reads the file at `path`, whose `metadata` was taken just now, through any link.
    pub(super) fn read(
        folder: &Arc<AgentsFolder>,
        reserved: &[&str],
        path: PathBuf,
        metadata: io::Result<Metadata>,
    ) -> Self {
        let name = path.file_name().unwrap_or_default().to_string_lossy().into_owned();
        let metadata = match metadata {
            _ if is_clutter(&name) => return Self::Ignored,
            Ok(metadata) if metadata.is_file() => metadata,
            Ok(_) => return Self::Ignored,
            Err(error) => return Self::absent(&path, &error),
        };
        let is_executable = metadata.mode() & 0o111 != 0;
        let bytes = match text::read_start(&path, if is_executable { text::MAX_FILE_BYTES } else { GLANCE_BYTES }) {
            Ok(bytes) => bytes,
            Err(error) => return Self::unreadable(&path, &error),
        };
        let Parsed { header, blockers, .. } = header::parse(&String::from_utf8_lossy(&bytes));
        if !is_executable && !seems_meant_as_tool(&name, &header) {
            tracing::debug!("{}: no script", path.display());
            return Self::Ignored;
        }
        let not_executable = (!is_executable)
            .then(|| Problem::error("it is not executable", "run `toolbang check --fix`, or `chmod +x` it"));
        let fault = name_problem(&name, reserved).or(not_executable).or(blockers.into_iter().next());
        if let Some(problem) = fault.or_else(|| folder.held_back(&name)) {
            tracing::debug!("{}: skipped: {}", path.display(), problem.message);
            return Self::Skipped(Box::new(Diagnostic::new(&path, problem)));
        }
        tracing::debug!("{}: taken", path.display());
        let (stamp, condition, mentions_dotenv) =
            (Stamp::from(&metadata), Condition::default(), mentions_dotenv(&bytes));
        Self::Script(Arc::new(Script { name, path, folder: folder.clone(), header, stamp, condition, mentions_dotenv }))
    }

    pub(super) fn unreadable(path: &Path, error: &io::Error) -> Self {
        let problem = Problem::error(format!("it cannot be read: {error}"), "make it readable, or try again");
        Self::Unreadable(Box::new(Diagnostic::new(path, problem)))
    }

    /// Only a file that is surely not there lets a script of the same name from elsewhere run in its place.
    fn absent(path: &Path, error: &io::Error) -> Self {
        match fs::read_link(path) {
            Ok(target) => {
                let message = format!("it is a broken link to {}: {error}", target.display());
                Self::Skipped(Box::new(Diagnostic::new(
                    path,
                    Problem::error(message, "point it at a script, or remove it"),
                )))
            }
            Err(_) if text::is_missing(error) || error.kind() == io::ErrorKind::InvalidFilename => Self::Ignored,
            Err(_) => Self::unreadable(path, error),
        }
    }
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

/// Data and libraries live beside the tools too, and must not be reported as broken ones.
fn seems_meant_as_tool(name: &str, header: &Header) -> bool {
    !header.description.is_empty() || (header.shebang.is_some() && !name.contains('.'))
}
