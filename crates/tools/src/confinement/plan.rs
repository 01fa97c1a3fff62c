//! What a sandbox allows and what it runs, and how that reaches the process inside it.

use std::ffi::{OsStr, OsString};
use std::io::{self, Read};
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

/// Every path is absolute and holds no link.
#[derive(Clone, Debug, Default)]
pub(super) struct Plan {
    /// The tool's command. A trial has none.
    pub(super) argv: Vec<OsString>,
    pub(super) cwd: PathBuf,
    /// The top of the repository.
    pub(super) top: PathBuf,
    /// What may be written in the repository, which may be `top` itself.
    pub(super) writable: Vec<PathBuf>,
    /// What may be written outside it: the temporary folder and caches.
    pub(super) elsewhere: Vec<PathBuf>,
    /// What stays read-only inside those.
    pub(super) protected: Vec<PathBuf>,
    pub(super) has_network: bool,
    /// The folder of the [`Scratch`](super::scratch::Scratch), with what the sandbox is checked against.
    pub(super) scratch: Option<PathBuf>,
    /// What identifies the network that toolbang itself is on, on Linux.
    pub(super) host_network: Option<PathBuf>,
}

impl Plan {
    /// Its length, then words that each start with a letter for their field and end in a NUL. JSON would refuse a
    /// file name that is not UTF-8.
    pub(super) fn encode(&self) -> Vec<u8> {
        let mut words = Vec::new();
        let mut add = |field: u8, word: &OsStr| words.extend([&[field], word.as_bytes(), b"\0"].concat());
        self.argv.iter().for_each(|argument| add(b'a', argument));
        for (field, paths) in [
            (b'c', std::slice::from_ref(&self.cwd)),
            (b't', std::slice::from_ref(&self.top)),
            (b'w', &self.writable),
            (b'e', &self.elsewhere),
            (b'p', &self.protected),
            (b's', self.scratch.as_slice()),
            (b'h', self.host_network.as_slice()),
        ] {
            for path in paths {
                add(field, path.as_os_str());
            }
        }
        if self.has_network {
            add(b'n', OsStr::new(""));
        }
        [(words.len() as u64).to_le_bytes().as_slice(), &words].concat()
    }

    /// Reads no further than the plan's end, because the rest of the `input` is the tool's.
    pub(super) fn decode(mut input: impl Read) -> io::Result<Self> {
        let (mut length, mut words) = ([0; 8], Vec::new());
        input.read_exact(&mut length)?;
        let length = u64::from_le_bytes(length);
        if input.take(length).read_to_end(&mut words)? as u64 != length {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        let mut plan = Self::default();
        for (field, word) in words.split(|&byte| byte == 0).filter_map(<[u8]>::split_first) {
            let path = PathBuf::from(OsStr::from_bytes(word));
            match field {
                b'a' => plan.argv.push(path.into()),
                b'c' => plan.cwd = path,
                b't' => plan.top = path,
                b'w' => plan.writable.push(path),
                b'e' => plan.elsewhere.push(path),
                b'p' => plan.protected.push(path),
                b's' => plan.scratch = Some(path),
                b'h' => plan.host_network = Some(path),
                b'n' => plan.has_network = true,
                _ => return Err(io::ErrorKind::InvalidData.into()),
            }
        }
        Ok(plan)
    }

    /// Every path that may be written.
    pub(super) fn all_writable(&self) -> impl Iterator<Item = &PathBuf> {
        self.writable.iter().chain(&self.elsewhere)
    }

    /// Whether `path` lies in one of those.
    pub(super) fn opens(&self, path: &Path) -> bool {
        self.all_writable().any(|writable| path.starts_with(writable))
    }
}
