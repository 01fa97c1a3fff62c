//! Gathers a process's two streams into one [`Reply`].

use std::path::Path;

use super::cleaner::Cleaner;
use super::media::{MAX_IMAGE_BYTES, SIGNATURE_BYTES, image_type};
use super::window::{Extent, Window, decode};
use super::{Image, MAX_BYTES, MAX_LINES, Masker, Reply, Transcript, abbreviate};
use crate::Secrets;
use crate::process::{Ending, Stream};

const STDERR_MARK: &str = "[stderr]";

/// Kept back for the status and the mark, and because a summary or a cut may take more room than a short stream would.
const RESERVE: Extent = Extent { bytes: 128, lines: 6 };

const LONGEST_PROGRESS_LINE: usize = 200;

/// After this much, a stream that looks binary is only counted.
const BINARY_VERDICT_BYTES: u64 = 64 * 1024;

/// The output of one process.
pub struct Capture<'a> {
    secrets: &'a Secrets,
    stdout: Shaper<'a>,
    stderr: Shaper<'a>,
    /// Stdout as it came, for as long as it may be an image that can be shown.
    raw: Option<Vec<u8>>,
    latest: Stream,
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

    /// How the process ended if badly, then stdout, then stderr, within [`MAX_BYTES`] and [`MAX_LINES`].
    pub fn finish(mut self, ending: Ending) -> Reply {
        self.stdout.finish();
        self.stderr.finish();
        let mut text = if ending.is_success() { String::new() } else { ending.to_string() };
        let image = self.take_image().unwrap_or_else(|secret| {
            let reason = format!(
                "The image is not shown: it holds the secret {secret}, and masking would break the file. \
                 Have the tool write it to a file."
            );
            append_line(&mut text, &reason);
            None
        });
        let (failed, status) = (!text.is_empty(), text.clone());
        let frame = Extent { bytes: text.len() + RESERVE.bytes, lines: RESERVE.lines };
        let room = Extent { bytes: MAX_BYTES, lines: MAX_LINES }.less(frame);
        // Either stream may use what the other leaves, and neither is ever left less than half.
        let stderr = self.stderr.render(room.less(self.stdout.window.extent().min(room.divided_by(2))));
        let stdout = match &image {
            Some(image) => format!("[{}, {} bytes]", image.mime_type, image.data.len()),
            None => self.stdout.render(room.less(Extent::of(&stderr))),
        };
        if !stdout.trim().is_empty() {
            append_line(&mut text, &stdout);
        }
        if !stderr.trim().is_empty() {
            append_line(&mut text, STDERR_MARK);
            append_line(&mut text, &stderr);
        }
        if text.is_empty() {
            text.push_str("(no output, exit status 0)");
        }
        let texts = [self.stdout, self.stderr].into_iter().filter(|stream| stream.received > 0 && !stream.is_binary());
        let streams = texts.map(|stream| stream.window.into_kept()).collect();
        let transcript = Some(Box::new(Transcript { status, lines_before: 0, streams }));
        Reply { text, images: image.into_iter().collect(), failed, transcript }
    }

    /// The error names a secret that the image holds.
    fn take_image(&mut self) -> Result<Option<Image>, &'a str> {
        let data = self.raw.take().unwrap_or_default();
        let Some(mime_type) = image_type(&data) else { return Ok(None) };
        self.secrets.name_in(&data).map_or(Ok(Some(Image { mime_type: mime_type.to_owned(), data })), Err)
    }
}

fn append_line(text: &mut String, more: &str) {
    if !text.is_empty() && !text.ends_with('\n') {
        text.push('\n');
    }
    text.push_str(more);
}

/// The three stages for one stream.
struct Shaper<'a> {
    cleaner: Cleaner,
    masker: Masker<'a>,
    window: Window<'a>,
    cleaned: Vec<u8>,
    masked: Vec<u8>,
    received: u64,
    only_counting: bool,
}

impl<'a> Shaper<'a> {
    fn new(secrets: &'a Secrets, window: Window<'a>) -> Self {
        let (cleaner, masker) = (Cleaner::default(), Masker::new(secrets));
        Self { cleaner, masker, window, cleaned: Vec::new(), masked: Vec::new(), received: 0, only_counting: false }
    }

    fn push(&mut self, bytes: &[u8]) {
        let was_undecided = self.received < BINARY_VERDICT_BYTES;
        self.received += bytes.len() as u64;
        if self.only_counting {
            return;
        }
        self.cleaner.push(bytes, &mut self.cleaned);
        self.pass_on();
        self.only_counting = was_undecided && self.received >= BINARY_VERDICT_BYTES && self.is_binary();
    }

    fn finish(&mut self) {
        self.cleaner.finish(&mut self.cleaned);
        self.pass_on();
        self.masker.finish(&mut self.masked);
        self.pass_on();
    }

    fn pass_on(&mut self) {
        self.masker.push(&self.cleaned, &mut self.masked);
        self.window.push(&self.masked);
        self.cleaned.clear();
        self.masked.clear();
    }

    /// A stray NUL or some Latin-1 does not make text binary. Random bytes are a tenth controls and half invalid.
    fn is_binary(&self) -> bool {
        if self.only_counting {
            return true;
        }
        let head = self.window.head();
        let invalid: usize = head.utf8_chunks().map(|chunk| chunk.invalid().len()).sum();
        let many_controls = self.cleaner.junk >= 2 && self.cleaner.junk * 20 > self.received;
        many_controls || (invalid >= 4 && invalid * 4 > head.len())
    }

    fn render(&mut self, budget: Extent) -> String {
        if self.is_binary() {
            return format!("[{} bytes of binary output, not shown. Have the tool write it to a file.]", self.received);
        }
        self.window.render(budget)
    }

    fn latest_line(&self) -> Option<String> {
        if self.is_binary() {
            return None;
        }
        let tail = self.window.tail();
        let mut recent = tail[tail.len().saturating_sub(16 * LONGEST_PROGRESS_LINE)..].to_vec();
        // A copy that is never finished keeps back the start of a secret whose end has not come yet.
        self.masker.clone().push(self.cleaner.unfinished_line(), &mut recent);
        let recent = decode(&recent);
        let line = recent.lines().map(str::trim).rfind(|line| !line.is_empty())?;
        Some(abbreviate(line, LONGEST_PROGRESS_LINE).into_owned())
    }
}
