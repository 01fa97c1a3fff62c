//! Finds scripts that are executable here but not in git's index, so that a teammate's clone would skip them.
//!
//! The index is read directly: listing starts no process, as git runs what a repository's config tells it to.

use std::collections::HashSet;
use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::PathBuf;

use toolbang_tools::{Problem, Skipped, Snapshot, Workspace};

const PLAIN_FILE_MODE: u32 = 0o100_644;
const EXTENDED_FLAG: u8 = 0x40;

/// The tools of `snapshot` that the index has without their executable bit.
pub(crate) fn uncommitted_modes(workspace: &Workspace, snapshot: &Snapshot) -> Vec<Skipped> {
    let local = || snapshot.tools.iter().filter_map(|tool| Some((tool, tool.path.strip_prefix(&workspace.top).ok()?)));
    let Some(last) = local().map(|(_, path)| path.as_os_str().as_bytes()).max() else { return Vec::new() };
    // No index, or one that we cannot read, has nothing to report.
    let plain = plain_files(workspace, last).unwrap_or_default();
    let problem = Problem::error(
        "it is executable here but not in git's index, so every other clone skips it",
        "run `toolbang check --fix`, or `git update-index --chmod=+x` it",
    );
    let lacking = local().filter(|(_, path)| plain.contains(*path));
    lacking.map(|(tool, _)| Skipped { path: tool.path.clone(), problem: problem.clone() }).collect()
}

/// The files that are not executable, up to the path `last` in the index's order. The format is gitformat-index(5).
fn plain_files(workspace: &Workspace, last: &[u8]) -> io::Result<HashSet<PathBuf>> {
    let mut index = BufReader::new(File::open(workspace.git_dir().join("index"))?);
    let config = fs::read_to_string(workspace.repository.join(".git/config")).unwrap_or_default();
    let hash_bytes = if config.contains("objectformat = sha256") { 32 } else { 20 };
    let [_signature, version, entries] = [number(&mut index)?, number(&mut index)?, number(&mut index)?];
    let (mut plain, mut path) = (HashSet::new(), Vec::new());
    for _ in 0..entries {
        index.seek_relative(24)?;
        let mode = number(&mut index)?;
        index.seek_relative(12 + hash_bytes)?;
        let [flags, _] = bytes(&mut index)?;
        let extension = if flags & EXTENDED_FLAG == 0 { 0 } else { 2 };
        index.seek_relative(extension)?;
        // Version 4 gives each path as a change to the end of the one before.
        let kept = if version == 4 { path.len().saturating_sub(varint(&mut index)?) } else { 0 };
        path.truncate(kept);
        let length = i64::try_from(index.read_until(0, &mut path)?).map_err(io::Error::other)?;
        path.pop();
        if version < 4 {
            index.seek_relative((-(42 + hash_bytes + extension + length)).rem_euclid(8))?;
        }
        if *path > *last {
            break;
        }
        if mode == PLAIN_FILE_MODE {
            plain.insert(OsStr::from_bytes(&path).into());
        }
    }
    Ok(plain)
}

fn bytes<const N: usize>(input: &mut impl Read) -> io::Result<[u8; N]> {
    let mut bytes = [0; N];
    input.read_exact(&mut bytes).map(|()| bytes)
}

fn number(input: &mut impl Read) -> io::Result<u32> {
    bytes(input).map(u32::from_be_bytes)
}

fn varint(input: &mut impl Read) -> io::Result<usize> {
    let mut value = 0_usize;
    loop {
        let [byte] = bytes(input)?;
        value = value.saturating_add(usize::from(byte & 0x7f));
        if byte & 0x80 == 0 {
            return Ok(value);
        }
        value = value.saturating_add(1).saturating_mul(0x80);
    }
}
