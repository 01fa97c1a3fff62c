//! Notices in a confined tool's output that the sandbox refused something, and says what would help.

use std::collections::BTreeSet;
use std::io;
use std::time::SystemTime;

use aho_corasick::{AhoCorasick, MatchKind};

use crate::Script;
use crate::process::{Sink, Stream};

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Denial {
    File,
    Network,
    Socket,
}

/// How the system and common libraries word each. Most lack their first letter, which comes in either case.
const SIGNS: [(Denial, &str); 3] = [
    (
        Denial::File,
        "ead-only file system|EROFS|ermission denied|EACCES|peration not permitted|EPERM|evice or resource busy|EBUSY",
    ),
    (
        Denial::Network,
        "etwork is unreachable|ENETUNREACH|EAI_AGAIN|ENOTFOUND|name resolution|ould not resolve|n't resolve host|\
         ame or service not known|nodename nor servname|dns error|no such host|dial tcp|UnknownHost|fetch failed|\
         onnection refused|ECONNREFUSED|ailed to connect|ailed to download|ailed to fetch|nable to resolve|\
         connectivity is disabled|etwork was disabled",
    ),
    (Denial::Socket, ".sock|.s.PGSQL|Docker daemon|connect to bus|connecting to agent|listen EPERM|AF_UNIX"),
];

/// Output is searched in pieces of this size, so that a short success is never searched at all.
const PIECE_BYTES: usize = 64 * 1024;

/// No sign is longer. This much of a piece is searched again with the next.
const OVERLAP: usize = 32;

/// Passes output on, and remembers which denials it told of.
pub(super) struct Watch<'a, S> {
    sink: &'a mut S,
    signs: Option<AhoCorasick>,
    seen: BTreeSet<Denial>,
    /// The end of the output.
    piece: Vec<u8>,
}

impl<'a, S: Sink> Watch<'a, S> {
    pub(super) fn new(sink: &'a mut S) -> Self {
        Self { sink, signs: None, seen: BTreeSet::new(), piece: Vec::new() }
    }

    /// What to tell the caller of a `tool` that has failed, if that may be the sandbox's doing.
    pub(super) fn advice(&mut self, tool: &Script) -> Option<String> {
        self.search();
        let header = &tool.header;
        // `curl --silent` and its like fail without a word.
        let suspect = |denial| self.seen.contains(&denial) || (self.piece.is_empty() && denial == Denial::Network);
        let mut advice = Vec::new();
        if suspect(Denial::Socket) {
            advice.push(
                "no tag opens a Unix socket such as Docker's, so a tool that needs one goes without `@readonly` and `@writes`",
            );
        } else if suspect(Denial::File) {
            advice.push(if header.writes.iter().any(|path| path == ".") {
                "no tag opens `.git`, `.env`, agents' files or other folders, so use $TMPDIR, or change the file from your \
                 own shell"
            } else {
                "to write more, its header needs `@writes PATH`, or `@writes .` for the whole repository"
            });
        }
        if suspect(Denial::Network) && !header.has_network() {
            advice.push(
                "fetch what is missing from your own shell and call it again, as only `@network` in its header would \
                 let it reach a host or a running server",
            );
        }
        let (name, rights, advice) = (&tool.name, header.rights(), advice.join("; "));
        (!advice.is_empty())
            .then(|| format!("`{name}` is confined: it may {rights}. If that is why it failed, {advice}."))
    }

    fn search(&mut self) {
        let signs = || SIGNS.iter().flat_map(|&(denial, signs)| signs.split('|').map(move |sign| (denial, sign)));
        if self.signs.is_none() {
            let patterns = signs().map(|(_, sign)| sign);
            self.signs = AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(patterns).ok();
        }
        let found: BTreeSet<_> =
            self.signs.iter().flat_map(|it| it.find_iter(&self.piece)).map(|it| it.pattern()).collect();
        self.seen.extend(found.into_iter().filter_map(|pattern| Some(signs().nth(pattern.as_usize())?.0)));
        self.piece.drain(..self.piece.len().saturating_sub(OVERLAP));
    }

    /// Adds a line of our own to the tool's stderr.
    pub(super) async fn tell(&mut self, message: &str) {
        let start = if self.piece.last().is_some_and(|&last| last != b'\n') { "\n" } else { "" };
        let line = format!("{start}[toolbang: {}]\n", crate::output::printable(message));
        // If nobody reads stderr any more, there is nobody to tell.
        let _ = self.write(Stream::Stderr, line.as_bytes()).await;
    }
}

impl<S: Sink> Sink for Watch<'_, S> {
    fn started(&mut self) {
        self.sink.started();
    }

    fn answered_at(&self) -> Option<SystemTime> {
        self.sink.answered_at()
    }

    fn write(&mut self, stream: Stream, bytes: &[u8]) -> impl Future<Output = io::Result<()>> + Send {
        self.piece.extend_from_slice(bytes);
        if self.piece.len() >= PIECE_BYTES {
            self.search();
        }
        self.sink.write(stream, bytes)
    }
}
