//! `check --fix`: mends how a script was saved, never what it says.

use std::fs::{self, Permissions};
use std::io;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use toolbang_toolbox::{Toolbox, name_problem};
use toolbang_tools::git::GitError;
use toolbang_tools::{atomic, header, text};

use crate::git_index::plain_in_index;
use crate::is_ours;

/// One thing that was put right.
#[derive(Clone, Copy, Debug)]
pub struct Mended<'a> {
    /// The script.
    pub path: &'a Path,
    /// What was done to it.
    pub change: &'static str,
}

/// Why a script was not mended.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum MendError {
    #[error("cannot mend {path}: {cause}")]
    File { path: PathBuf, cause: io::Error },
    #[error("cannot make {path} executable in git's index: {cause}")]
    Index { path: PathBuf, cause: GitError },
}

/// Mends the executable bit, CRLF line endings and a byte order mark, and tells `report` of each change.
pub fn mend(toolbox: &Toolbox, mut report: impl FnMut(Mended<'_>)) -> Result<(), MendError> {
    let (workspace, scripts) = (toolbox.workspace(), toolbox.scripts());
    let paths = scripts.tools.iter().map(|script| &script.path).chain(scripts.skipped.iter().map(|file| &file.path));
    // A link must not let a repository have us change a file outside it.
    let may_change =
        |path: &&PathBuf| fs::canonicalize(path).is_ok_and(|target| target.is_file() && is_ours(workspace, &target));
    for path in paths.filter(may_change) {
        for change in mend_file(path).map_err(|cause| MendError::File { path: workspace.relative(path), cause })? {
            report(Mended { path, change });
        }
    }
    for script in plain_in_index(workspace, &toolbox.scripts()) {
        script
            .make_executable(workspace)
            .map_err(|cause| MendError::Index { path: workspace.relative(&script.path), cause })?;
        report(Mended { path: &script.path, change: "made it executable in git's index" });
    }
    Ok(())
}

fn mend_file(path: &Path) -> io::Result<Vec<&'static str>> {
    let original = fs::read(path)?;
    let header = header::parse(&String::from_utf8_lossy(&original)).header;
    let mut mended = Vec::new();
    if header.shebang.is_none() && header.description.is_empty() {
        return Ok(mended);
    }
    let mut content = text::without_bom(&original).to_vec();
    if header.encoding.bom {
        mended.push("removed the byte order mark");
    }
    // With a NUL in it, there is an archive or the like after the script, whose bytes must stay.
    if !content.contains(&0)
        && (header.encoding.crlf || header.is_shell())
        && content.windows(2).any(|pair| pair == b"\r\n")
    {
        let lines = content.split_inclusive(|&byte| byte == b'\n');
        content = lines
            .flat_map(|line| line.strip_suffix(b"\r\n").map_or([line, b""], |text| [text, b"\n"]))
            .flatten()
            .copied()
            .collect();
        mended.push("changed CRLF to LF");
    }
    if content != original {
        atomic::write(path, &content)?;
    }
    let mode = fs::metadata(path)?.permissions().mode();
    let could_be_tool = !header.description.is_empty()
        && name_problem(&path.file_name().unwrap_or_default().to_string_lossy()).is_none();
    if mode & 0o111 == 0 && could_be_tool {
        // Whoever may read it may run it.
        fs::set_permissions(path, Permissions::from_mode(mode | (mode & 0o444) >> 2))?;
        mended.push("made it executable");
    }
    Ok(mended)
}
