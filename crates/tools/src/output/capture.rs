//! Gathers a process's two streams into one [`Reply`].

use std::path::Path;

use super::excerpt::{Goal, excerpts};
use super::media::{MAX_IMAGE_BYTES, SIGNATURE_BYTES, image_type};
use super::shaper::Shaper;
use super::window::{Extent, READ_ON, Window};
use super::{Image, MAX_BYTES, MAX_FAILURE_BYTES, MAX_LINES, MAX_QUIET_BYTES, Reply, Transcript};
use crate::Secrets;
use crate::process::{Ending, Stream};

const STDERR_MARK: &str = "[stderr]";
const SUCCEEDED: &str = "Succeeded with exit status 0.";

/// A longer path to a log is not worth its room in an excerpt.
const LONGEST_DIRECTIONS: usize = 400;

/// Kept back for the mark, and because a summary or a cut may take more room than a short stream would.
const RESERVE: Extent = Extent { bytes: 128, lines: 6 };

/// A failure that fits in its bytes stays whole up to this many lines, beyond which opencode would drop its end.
const MAX_FAILURE_LINES: usize = 2_000;

/// The output of one process.
pub struct Capture<'a> {
    secrets: &'a Secrets,
    stdout: Shaper<'a>,
    stderr: Shaper<'a>,
    /// Stdout as it came, for as long as it may be an image that can be shown.
    raw: Option<Vec<u8>>,
    latest: Stream,
    is_quiet: bool,
}

impl<'a> Capture<'a> {
    /// Starts a capture. Output too long to show goes to files in `log_folder` that are named after `label`.
    pub fn new(secrets: &'a Secrets, log_folder: &'a Path, label: &str) -> Self {
        Self {
            secrets,
            stdout: Shaper::new(secrets, Window::new(log_folder, label.to_owned())),
            stderr: Shaper::new(secrets, Window::new(log_folder, format!("{label}-stderr"))),
            raw: Some(Vec::new()),
            latest: Stream::Stdout,
            is_quiet: false,
        }
    }

    /// Takes the next bytes of a stream.
    pub fn push(&mut self, stream: Stream, bytes: &[u8]) {
        self.latest = stream;
        if stream == Stream::Stderr {
            return self.stderr.push(bytes);
        }
        self.stdout.push(bytes);
        if let Some(raw) = &mut self.raw {
            raw.extend_from_slice(bytes);
            if raw.len() > MAX_IMAGE_BYTES || (raw.len() >= SIGNATURE_BYTES && image_type(raw).is_none()) {
                self.raw = None;
            }
        }
    }

    /// The last line that says anything, finished or not, cleaned and masked.
    pub fn latest_line(&self) -> Option<String> {
        match self.latest {
            Stream::Stdout => self.stdout.latest_line().or_else(|| self.stderr.latest_line()),
            Stream::Stderr => self.stderr.latest_line().or_else(|| self.stdout.latest_line()),
        }
    }

    /// Has a success keep only its verdict, if `is_quiet`.
    #[must_use]
    pub fn quiet(self, is_quiet: bool) -> Self {
        Self { is_quiet, ..self }
    }

    /// How the process ended if badly, then stdout, then stderr.
    ///
    /// A failure takes at most [`MAX_FAILURE_BYTES`], a quiet success [`MAX_QUIET_BYTES`], and any other [`MAX_BYTES`]
    /// and [`MAX_LINES`].
    pub fn finish(self, ending: Ending) -> Reply {
        self.finish_with(if ending.is_success() { String::new() } else { ending.to_string() })
    }

    /// The same for a call that failed if it has a `status`, which is the reply's first line.
    pub(crate) fn finish_with(mut self, mut status: String) -> Reply {
        self.stdout.finish();
        self.stderr.finish();
        let image = self.take_image().unwrap_or_else(|secret| {
            let reason = format!(
                "The image is not shown: it holds the secret {secret}, and masking would break the file. \
                 Have the tool write it to a file."
            );
            append_line(&mut status, &reason);
            None
        });
        if let Some(image) = &image {
            self.stdout.replace(format!("[{}, {} bytes]", image.mime_type, image.data.len()));
        }
        let failed = !status.is_empty();
        let text = if failed {
            self.whole(&status, MAX_FAILURE_BYTES).unwrap_or_else(|| self.excerpt(&status, Goal::Failures))
        } else if self.is_quiet {
            self.whole("", MAX_QUIET_BYTES).unwrap_or_else(|| self.excerpt(SUCCEEDED, Goal::Verdict))
        } else {
            self.ends()
        };
        let streams = [self.stdout, self.stderr].into_iter().filter_map(Shaper::into_kept).collect();
        let transcript = Some(Box::new(Transcript { status, lines_before: 0, streams }));
        Reply { text, images: image.into_iter().collect(), failed, transcript }
    }

    /// Everything, if it fits in `limit` bytes.
    fn whole(&self, status: &str, limit: usize) -> Option<String> {
        let text = compose(status, &self.stdout.whole()?, &self.stderr.whole()?);
        (text.len() <= limit && Extent::of(&text).lines <= MAX_FAILURE_LINES).then_some(text)
    }

    /// The lines that serve the `goal`. The notice comes first, where no client cuts.
    fn excerpt(&self, status: &str, goal: Goal) -> String {
        let (stdout, stderr) = (self.stdout.sieve(), self.stderr.sieve());
        let (lines, bytes) = (stdout.line_count() + stderr.line_count(), stdout.len() + stderr.len());
        let mut heading = format!("{status}\n[Excerpt of {lines} lines and {bytes} bytes. {READ_ON}");
        let limit = match goal {
            Goal::Verdict => MAX_QUIET_BYTES,
            Goal::Failures => {
                let logs = [&self.stdout, &self.stderr].into_iter().filter_map(|stream| stream.window.directions());
                heading.extend(logs.filter(|log| log.len() <= LONGEST_DIRECTIONS).map(|log| format!(" {log} ")));
                MAX_FAILURE_BYTES
            }
        };
        heading.push(']');
        // Each of the four parts may need a line break before the next.
        let room = limit.saturating_sub(heading.len() + STDERR_MARK.len() + 3);
        let [stdout, stderr] = excerpts([&stdout, &stderr], goal, room);
        compose(&heading, &stdout, &stderr)
    }

    /// Each stream whole or by its two ends. Either may use what the other leaves, and neither is left less than half.
    fn ends(&mut self) -> String {
        let room = Extent { bytes: MAX_BYTES, lines: MAX_LINES }.less(RESERVE);
        let stderr = self.stderr.render(room.less(self.stdout.window.extent().min(room.divided_by(2))));
        let stdout = self.stdout.render(room.less(Extent::of(&stderr)));
        compose("", &stdout, &stderr)
    }

    /// The error names a secret that the image holds.
    fn take_image(&mut self) -> Result<Option<Image>, &'a str> {
        let data = self.raw.take().unwrap_or_default();
        let Some(mime_type) = image_type(&data) else { return Ok(None) };
        self.secrets.name_in(&data).map_or(Ok(Some(Image { mime_type: mime_type.to_owned(), data })), Err)
    }
}

fn compose(heading: &str, stdout: &str, stderr: &str) -> String {
    let mut text = heading.to_owned();
    if !stdout.trim().is_empty() {
        append_line(&mut text, stdout);
    }
    if !stderr.trim().is_empty() {
        append_line(&mut text, STDERR_MARK);
        append_line(&mut text, stderr);
    }
    if text.is_empty() {
        text.push_str("(no output, exit status 0)");
    }
    text
}

fn append_line(text: &mut String, more: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(more);
}
