//! Writes out the files of a fetched commit.
//!
//! Git's own checkout would apply the tap's attributes, and so run filters and convert line ends. Here each file gets
//! the bytes that were committed, read-only, and nothing is written or linked outside the target folder.

use std::ffi::OsStr;
use std::fs::{self, File, OpenOptions};
use std::io::{self, BufRead, BufReader, Read};
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{OpenOptionsExt, symlink};
use std::path::{Component, Path, PathBuf};
use std::process::{ChildStdout, Command, Stdio};

use crate::Error;
use crate::git::Git;

const MAX_FILES: usize = 50_000;
const MAX_BYTES: u64 = 512 << 20;
const MAX_PATH_BYTES: u64 = 4096;

enum Kind {
    File { mode: u32 },
    Link,
}

struct TreeFile {
    kind: Kind,
    object: String,
    size: u64,
    path: PathBuf,
}

/// Fills the new folder `target`, and returns the links that were left out because they lead out of it.
pub(crate) fn unpack(git: &Git<'_>, commit: &str, target: &Path) -> Result<Vec<PathBuf>, Error> {
    let entries = read_output(git.command(&["ls-tree", "-r", "-z", "--long", commit]), list)?;
    let requests = git.scratch.join("objects");
    let objects: Vec<&str> = entries.iter().flat_map(|entry| [entry.object.as_str(), "\n"]).collect();
    fs::write(&requests, objects.concat()).map_err(Error::at(&requests))?;
    let mut contents = git.command(&["cat-file", "--batch"]);
    contents.stdin(File::open(&requests).map_err(Error::at(&requests))?);
    read_output(contents, |output| write(&entries, output, target))
}

fn read_output<T>(
    mut command: Command,
    read: impl FnOnce(&mut BufReader<ChildStdout>) -> io::Result<T>,
) -> Result<T, Error> {
    let mut child = command.stdout(Stdio::piped()).spawn().map_err(Error::NoGit)?;
    // The pipe is closed before the wait, which ends a git that has more to say.
    let outcome = child.stdout.take().map(|output| read(&mut BufReader::new(output)));
    match (outcome, child.wait()) {
        (Some(Err(error)), _) | (_, Err(error)) => Err(Error::Unusable(error.to_string())),
        (Some(Ok(value)), Ok(status)) if status.success() => Ok(value),
        _ => Err(Error::Unusable("git cannot read the commit".to_owned())),
    }
}

fn list(output: &mut impl BufRead) -> io::Result<Vec<TreeFile>> {
    let mut entries = Vec::new();
    let mut bytes = 0_u64;
    for (count, record) in output.split(0).enumerate() {
        entries.extend(entry(&record?)?.inspect(|entry| bytes = bytes.saturating_add(entry.size)));
        if count >= MAX_FILES || bytes > MAX_BYTES {
            let limit = format!("a tap has at most {MAX_FILES} files and {} MiB", MAX_BYTES >> 20);
            return Err(io::Error::other(format!("{limit}; move the tools to a repository of their own")));
        }
    }
    Ok(entries)
}

/// Reads `MODE TYPE OBJECT SIZE<tab>PATH`. A submodule gives nothing.
fn entry(record: &[u8]) -> io::Result<Option<TreeFile>> {
    let mut halves = record.splitn(2, |&byte| byte == b'\t');
    let fields = String::from_utf8_lossy(halves.next().unwrap_or_default());
    let path = halves.next().unwrap_or_default();
    let is_name = |name: &[u8]| !matches!(name, b"" | b"." | b"..") && !name.eq_ignore_ascii_case(b".git");
    if !path.split(|&byte| byte == b'/').all(is_name) {
        return Err(io::Error::other(format!("{:?} is a path that git itself forbids", String::from_utf8_lossy(path))));
    }
    let [mode, "blob", object, size] = fields.split_whitespace().collect::<Vec<_>>()[..] else { return Ok(None) };
    let kind = match mode {
        "120000" => Kind::Link,
        "100755" => Kind::File { mode: 0o555 },
        _ => Kind::File { mode: 0o444 },
    };
    let size = size.parse().map_err(io::Error::other)?;
    Ok(Some(TreeFile { kind, object: object.to_owned(), size, path: OsStr::from_bytes(path).into() }))
}

fn write(entries: &[TreeFile], contents: &mut impl BufRead, target: &Path) -> io::Result<Vec<PathBuf>> {
    fs::create_dir(target)?;
    let mut links = Vec::new();
    for entry in entries {
        let path = target.join(&entry.path);
        let named = |error: io::Error| io::Error::other(format!("{:?}: {error}", entry.path.to_string_lossy()));
        path.parent().map_or(Ok(()), fs::create_dir_all).map_err(named)?;
        // Each object is a line about it, its bytes and a line end.
        contents.skip_until(b'\n')?;
        let mut content = contents.take(entry.size);
        if let Kind::File { mode } = entry.kind {
            let mut file = OpenOptions::new().write(true).create_new(true).mode(mode).open(path).map_err(named)?;
            io::copy(&mut content, &mut file).map_err(named)?;
        } else {
            let mut destination = Vec::new();
            (&mut content).take(MAX_PATH_BYTES).read_to_end(&mut destination)?;
            links.push((&entry.path, PathBuf::from(OsStr::from_bytes(&destination))));
        }
        if content.limit() > 0 {
            return Err(named(io::ErrorKind::UnexpectedEof.into()));
        }
        contents.skip_until(b'\n')?;
    }
    // Links come last, so that no file is written through one.
    let (inside, outside): (Vec<_>, Vec<_>) = links.into_iter().partition(|(link, to)| stays_inside(link, to));
    inside.into_iter().try_for_each(|(link, to)| symlink(to, target.join(link)))?;
    Ok(outside.into_iter().map(|(link, _)| link.clone()).collect())
}

/// A link may go up through its own real folders and then only down. As every link keeps to that, no chain leaves.
fn stays_inside(link: &Path, destination: &Path) -> bool {
    let mut steps = destination.components().filter(|step| *step != Component::CurDir).peekable();
    let climbs = std::iter::from_fn(|| steps.next_if_eq(&Component::ParentDir)).count();
    climbs < link.components().count() && steps.all(|step| matches!(step, Component::Normal(_)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_link_stays_inside_only_if_it_climbs_first_and_not_too_far() {
        let stays = |destination: &str| stays_inside(Path::new("a/b/link"), Path::new(destination));
        assert!(stays("./x") && stays("../../lib/x"));
        assert!(!stays("../../../x") && !stays("/etc") && !stays("other-link/.."));
    }

    #[test]
    fn paths_that_leave_the_folder_are_refused() {
        for path in ["../x", "a/../../x", "/x", "a/.GIT/config"] {
            assert!(entry(format!("100644 blob 0 1\t{path}").as_bytes()).is_err(), "{path}");
        }
    }
}
