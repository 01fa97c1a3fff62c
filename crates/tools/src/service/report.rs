//! What a model is told about a service: its state, then the lines that are new to it.

use std::fmt::Write;

use super::{Phase, Service};
use crate::output::{Kept, Transcript, abbreviate, failure_excerpt};
use crate::process::Ending;
use crate::{Reply, Secrets};

/// The room for new lines. With the state, and the last words of a service that it replaces, a failure stays within
/// the limit for one.
const NEWS_BYTES: usize = 5_500;
const LAST_WORDS_BYTES: usize = 1_200;
const QUIET_BYTES: usize = 600;

impl Service {
    /// Its state, and the lines that were not given before.
    pub fn news(&self, secrets: &Secrets) -> String {
        let news = self.take_news(NEWS_BYTES, secrets);
        format!("{}\n{}", self.state(), if news.is_empty() { "(no new output)" } else { &news })
    }

    /// All of its output that is kept.
    pub fn transcript(&self) -> Transcript {
        let lines = self.log().all();
        Transcript { status: self.state(), lines_before: lines.lines_before, streams: vec![Kept::Text(lines.text)] }
    }

    /// What the call that replaces it must tell: that it is restarted, or how it had ended unseen.
    pub fn farewell(&self, secrets: &Secrets) -> Option<String> {
        let (name, phase) = (&self.script.name, self.phase.borrow().clone());
        match phase {
            _ if self.is_running() => {
                Some(format!("The earlier `{name}` was stopped: its arguments or script differed."))
            }
            Phase::Exited(ending) if !self.log().is_end_told => {
                let last_words = self.take_news(LAST_WORDS_BYTES, secrets);
                Some(format!("The earlier `{name}` {}\n{last_words}", exit(ending)).trim_end().to_owned())
            }
            _ => None,
        }
    }

    /// The answer to a call, once it is no longer starting.
    pub(super) fn outcome(&self, was_ready: bool, secrets: &Secrets) -> Reply {
        let phase = self.phase.borrow().clone();
        if phase == Phase::Ready && was_ready {
            return Reply::success(self.news(secrets));
        }
        // Each call that waited needs the address or the reason, even if another has been given it.
        self.log().rewind();
        if phase != Phase::Ready {
            return Reply::failure(format!("{}\n{}", self.state(), self.take_news(NEWS_BYTES, secrets)).trim_end());
        }
        let news = self.take_news(if self.script.header.quiet { QUIET_BYTES } else { NEWS_BYTES }, secrets);
        let state = "is ready, and keeps running. tool_output gives its new lines, and stop_tool ends it.";
        Reply::success(format!("`{}` {state}\n{news}", self.script.name))
    }

    pub(super) fn latest_line(&self) -> Option<String> {
        Some(abbreviate(&String::from_utf8_lossy(self.log().latest_line()?), 200).into_owned())
    }

    fn state(&self) -> String {
        let name = &self.script.name;
        match &*self.phase.borrow() {
            Phase::Starting => format!("`{name}` is starting."),
            Phase::Ready => format!("`{name}` is running."),
            Phase::NotStarted(reason) => reason.clone(),
            Phase::NeverReady => {
                let limit = humantime::format_duration(self.script.timeout());
                let sign = match self.ready_text() {
                    "" => "it never went quiet".to_owned(),
                    text => format!("it never printed `{}`, in that letter case", abbreviate(text, 200)),
                };
                format!(
                    "Timed out after {limit}: `{name}` was stopped, as {sign}. Check its `@service` and `@timeout`."
                )
            }
            Phase::ExitedEarly(ending) if ending.is_success() => {
                format!("`{name}` exited with status 0 before it was ready. A service must stay in the foreground.")
            }
            Phase::ExitedEarly(ending) => format!("{ending} `{name}` exited before it was ready."),
            Phase::Exited(ending) => format!("`{name}` {} Call it to start it again.", exit(*ending)),
            Phase::Stopped => format!("`{name}` was stopped."),
        }
    }

    fn take_news(&self, room: usize, secrets: &Secrets) -> String {
        let mut log = self.log();
        log.is_end_told = self.is_gone();
        let (lines, missed) = log.take_news();
        // More may have become secret since the service started.
        let text = secrets.mask(&String::from_utf8_lossy(&lines.text));
        let text = text.trim_end();
        let mut news = excerpt_around(self.ready_text(), text, room);
        if text.len() > room {
            let _ = write!(news, "\n[tool_output has these lines in full, from offset {}.]", lines.lines_before + 1);
        }
        if missed > 0 { format!("[... {missed} lines are no longer kept]\n{news}") } else { news }
    }
}

/// An excerpt that keeps the last line with `ready_text` and those after it, where a server gives its address.
fn excerpt_around(ready_text: &str, text: &str, room: usize) -> String {
    let found = text.rfind(ready_text).filter(|_| !ready_text.is_empty() && text.len() > room);
    let (before, rest) = text.split_at(found.and_then(|at| text[..at].rfind('\n')).map_or(0, |newline| newline + 1));
    let start = &rest[..rest.floor_char_boundary(room / 4)];
    let kept = if start.len() == rest.len() { Some(rest) } else { start.rsplit_once('\n').map(|(lines, _)| lines) };
    let Some(kept) = kept.filter(|_| found.is_some()) else { return failure_excerpt(text, room) };
    let after = failure_excerpt(rest.get(kept.len() + 1..).unwrap_or_default(), room / 3);
    let before = failure_excerpt(before.trim_end(), room - kept.len() - after.len() - 2);
    [before.as_str(), kept, &after].join("\n").trim_matches('\n').to_owned()
}

fn exit(ending: Ending) -> String {
    if ending.is_success() { "has exited with status 0.".to_owned() } else { format!("has crashed. {ending}") }
}
