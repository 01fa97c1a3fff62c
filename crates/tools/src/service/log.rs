//! The end of what a service has printed, cleaned and masked, and how much of it a model has been given.

/// At least this much is kept, and at most twice as much.
const KEPT_BYTES: usize = 1 << 20;

#[derive(Debug, Default)]
pub(super) struct ServiceLog {
    text: Vec<u8>,
    /// The line after `text`, which may yet be continued or redrawn.
    unfinished: Vec<u8>,
    /// How many lines came before `text`.
    dropped_lines: usize,
    /// How many of those were never given as news.
    missed_lines: usize,
    /// How much of `text` was given as news.
    told: usize,
    /// The unfinished line as it was last given.
    told_unfinished: Vec<u8>,
    /// Whether news was given after the service had ended.
    pub(super) is_end_told: bool,
}

/// A run of lines.
#[derive(Debug)]
pub(super) struct Lines {
    pub(super) text: Vec<u8>,
    /// How many lines the service had printed before them.
    pub(super) lines_before: usize,
}

impl ServiceLog {
    pub(super) fn push(&mut self, finished: &[u8], unfinished: Vec<u8>) {
        self.text.extend_from_slice(finished);
        self.unfinished = unfinished;
        if self.text.len() > 2 * KEPT_BYTES {
            let excess = self.text.len() - KEPT_BYTES;
            let line_start = memchr::memchr(b'\n', &self.text[excess..][..KEPT_BYTES / 2]).map_or(0, |end| end + 1);
            self.drop_start(excess + line_start);
        }
    }

    /// All that is kept.
    pub(super) fn all(&self) -> Lines {
        self.from(0)
    }

    /// The lines that were not given before, and how many more of those were dropped unread.
    pub(super) fn take_news(&mut self) -> (Lines, usize) {
        let mut news = self.from(self.told);
        // A line that was given before its end came is news only if more was added to it.
        match news.text.strip_prefix(self.told_unfinished.as_slice()).filter(|_| !self.told_unfinished.is_empty()) {
            Some([]) => news.text.clear(),
            Some([b'\n', rest @ ..]) => news = Lines { text: rest.to_vec(), lines_before: news.lines_before + 1 },
            _ => {}
        }
        self.told = self.text.len();
        self.told_unfinished.clone_from(&self.unfinished);
        (news, std::mem::take(&mut self.missed_lines))
    }

    /// Makes every line new again.
    pub(super) fn rewind(&mut self) {
        (self.told, self.missed_lines) = (0, self.dropped_lines);
        self.told_unfinished.clear();
    }

    /// The last line that says anything.
    pub(super) fn latest_line(&self) -> Option<&[u8]> {
        let lines = [self.unfinished.as_slice()].into_iter().chain(self.text.rsplit(|&byte| byte == b'\n'));
        lines.map(<[u8]>::trim_ascii).find(|line| !line.is_empty())
    }

    fn from(&self, start: usize) -> Lines {
        let (before, text) = self.text.split_at(start);
        Lines { text: [text, &self.unfinished].concat(), lines_before: self.dropped_lines + count_lines(before) }
    }

    fn drop_start(&mut self, bytes: usize) {
        self.dropped_lines += count_lines(&self.text[..bytes]);
        self.missed_lines += count_lines(self.text.get(self.told..bytes).unwrap_or_default());
        self.told = self.told.saturating_sub(bytes);
        self.text.drain(..bytes);
    }
}

fn count_lines(text: &[u8]) -> usize {
    memchr::memchr_iter(b'\n', text).count()
}
