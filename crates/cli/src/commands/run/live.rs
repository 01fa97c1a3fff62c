//! The one line at the bottom of the terminal that says what is running.

use std::io::{self, Write};
use std::time::Instant;

use toolbang_tools::output::abbreviate;

use super::render::one_line;

const FRAMES: [char; 10] = ['⠋', '⠙', '⠹', '⠸', '⠼', '⠴', '⠦', '⠧', '⠇', '⠏'];
const ERASE: &str = "\r\x1b[2K";
/// With wrapping off, the terminal cuts the line to its own width.
const NO_WRAP: &str = "\x1b[?7l";
const WRAP: &str = "\x1b[?7h";
const MAX_CHARS: usize = 300;

#[derive(Default)]
pub(super) struct LiveLine {
    is_enabled: bool,
    is_drawn: bool,
    frame: usize,
    activities: Vec<Activity>,
}

struct Activity {
    id: String,
    label: String,
    started: Instant,
    latest: String,
}

impl LiveLine {
    pub(super) fn new(is_enabled: bool) -> Self {
        Self { is_enabled, ..Self::default() }
    }

    pub(super) fn start(&mut self, id: &str, label: &str) {
        self.activities.push(Activity {
            id: id.to_owned(),
            label: one_line(label),
            started: Instant::now(),
            latest: String::new(),
        });
    }

    pub(super) fn update(&mut self, id: &str, line: &str) {
        if let Some(activity) = self.activities.iter_mut().find(|activity| activity.id == id) {
            activity.latest = one_line(&abbreviate(line, MAX_CHARS));
        }
    }

    pub(super) fn stop(&mut self, id: &str) {
        self.activities.retain(|activity| activity.id != id);
        self.erase();
    }

    pub(super) fn stop_all(&mut self) {
        self.activities.clear();
        self.erase();
    }

    pub(super) fn draw(&mut self) {
        let Some(Activity { label, started, latest, .. }) = self.activities.first().filter(|_| self.is_enabled) else {
            return;
        };
        let others = match self.activities.len() - 1 {
            0 => String::new(),
            others => format!(" and {others} more"),
        };
        self.frame = (self.frame + 1) % FRAMES.len();
        let (spinner, seconds) = (FRAMES[self.frame], started.elapsed().as_secs());
        let line = format!("{ERASE}{NO_WRAP}{spinner} {label}{others} {seconds}s  {latest}{WRAP}");
        self.is_drawn = io::stderr().write_all(line.as_bytes()).is_ok();
    }

    pub(super) fn erase(&mut self) {
        if std::mem::take(&mut self.is_drawn) {
            let _ = io::stderr().write_all(ERASE.as_bytes());
        }
    }
}
