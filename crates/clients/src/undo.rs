//! A private note of how to give a file back its exact bytes, for as long as nobody else edits it.
//!
//! Taking our entries out cannot tell that a file was on one line, or had an empty table of its
//! own. The note holds only what `init` changed, so no secret in the file is copied.

use std::ops::Range;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use similar::{Algorithm, DiffTag, capture_diff_slices};
use toolbang_tools::{Workspace, atomic, digest};

const FORMAT_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
struct Undo {
    version: u32,
    /// The digest of the text that the edits apply to.
    written: String,
    /// Ranges of that text, in order, and what was there before.
    edits: Vec<(Range<usize>, Vec<u8>)>,
}

/// Notes that the file at `path` was `original` before it became `written`.
pub(crate) fn remember(workspace: &Workspace, path: &Path, original: &str, written: &str) -> io::Result<()> {
    let (original, written) = (original.as_bytes(), written.as_bytes());
    let steps = capture_diff_slices(Algorithm::Myers, written, original)
        .into_iter()
        .filter(|step| step.tag() != DiffTag::Equal);
    let edits = steps.map(|step| (step.old_range(), original[step.new_range()].to_vec())).collect();
    let undo = Undo { version: FORMAT_VERSION, written: digest(written), edits };
    atomic::write_private(&place(workspace, path), &serde_json::to_vec(&undo)?)
}

/// What the file at `path` was, if `text` is still what `init` wrote.
pub(crate) fn original(workspace: &Workspace, path: &Path, text: &str) -> Option<String> {
    let undo: Undo = serde_json::from_slice(&fs::read(place(workspace, path)).ok()?).ok()?;
    let text = text.as_bytes();
    if undo.version != FORMAT_VERSION || undo.written != digest(text) {
        return None;
    }
    let (mut original, mut done) = (Vec::new(), 0);
    for (range, old) in undo.edits {
        original.extend(text.get(done..range.start)?.iter().chain(&old));
        done = range.end;
    }
    original.extend(text.get(done..)?);
    String::from_utf8(original).ok()
}

fn place(workspace: &Workspace, path: &Path) -> PathBuf {
    workspace.state_dir().join("undo").join(digest(path.as_os_str().as_encoded_bytes())).with_extension("json")
}
