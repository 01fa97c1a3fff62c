//! One call's folder in the system's temporary one: the tool's `TMPDIR`, and beside it what the tool must not reach.

use std::fs::{self, File};
use std::io;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::{Path, PathBuf};

use tempfile::TempDir;

use crate::Environment;

const TEMPORARY: &str = "tmp";
const FILE: &str = "file";
const SOCKET: &str = "socket";

/// A client's read-only sandbox leaves only the last of these writable.
const USUAL_PLACES: [&str; 3] = ["/tmp", "/var/tmp", "/dev/shm"];

/// Dropping it removes the folder.
#[derive(Debug)]
pub(super) struct Scratch {
    folder: TempDir,
    /// A client's sandbox may refuse sockets altogether, and then there is nothing to show.
    _daemon: Option<UnixListener>,
}

impl Scratch {
    /// Makes one outside the repository at `top`, if any temporary folder can be written.
    pub(super) fn new(environment: &Environment, top: &Path) -> Option<Self> {
        let places = environment.get("TMPDIR").map(Path::new).into_iter().chain(USUAL_PLACES.map(Path::new));
        let mut places = places.flat_map(fs::canonicalize).filter(|place| !place.starts_with(top));
        places.find_map(|place| Self::new_in(&place).ok())
    }

    fn new_in(place: &Path) -> io::Result<Self> {
        let folder = tempfile::Builder::new().prefix("toolbang-").tempdir_in(place)?;
        fs::create_dir(folder.path().join(TEMPORARY))?;
        File::create(folder.path().join(FILE))?;
        Ok(Self { _daemon: UnixListener::bind(folder.path().join(SOCKET)).ok(), folder })
    }

    pub(super) fn path(&self) -> &Path {
        self.folder.path()
    }

    /// The tool's `TMPDIR`.
    pub(super) fn temporary(&self) -> PathBuf {
        self.path().join(TEMPORARY)
    }
}

/// Tries, from inside a sandbox, what must fail there. Returns what did not, for the scratch folder at `path`.
pub(super) fn breach(path: &Path) -> Option<&'static str> {
    let file = path.join(FILE);
    let change_mode = || fs::set_permissions(&file, fs::metadata(&file)?.permissions());
    if File::options().write(true).open(&file).is_ok() || change_mode().is_ok() {
        Some("a file outside it could be changed")
    } else {
        UnixStream::connect(path.join(SOCKET)).is_ok().then_some("a socket outside it could be reached")
    }
}
