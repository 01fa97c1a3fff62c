//! Tells from a service's output when it is ready.

use std::time::Duration;

use tokio::sync::watch;
use tokio::time::timeout;

/// Without a text, a service is ready once it has been silent for this long, or twice as long if it has printed nothing.
const QUIET: Duration = Duration::from_secs(1);

/// The address often comes just after the text, so the answer waits for a pause of this length.
const PAUSE: Duration = Duration::from_millis(80);
const LONGEST_WAIT_FOR_A_PAUSE: Duration = Duration::from_millis(300);

/// How far a service has come. It is sent again with all further output.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Heard {
    Nothing,
    Started,
    Output,
    Text,
}

/// Looks for the text in cleaned output.
pub(super) struct Listener {
    text: String,
    /// The end of the output so far, where the text may have begun.
    recent: Vec<u8>,
    heard: watch::Sender<Heard>,
}

/// The other end of a [`Listener`].
pub(super) struct Readiness {
    has_text: bool,
    heard: watch::Receiver<Heard>,
}

/// Listens for `text`, or if that is empty, for silence.
pub(super) fn listen_for(text: &str) -> (Listener, Readiness) {
    let (sender, heard) = watch::channel(Heard::Nothing);
    (
        Listener { text: text.to_owned(), recent: Vec::new(), heard: sender },
        Readiness { has_text: !text.is_empty(), heard },
    )
}

impl Listener {
    pub(super) fn started(&self) {
        self.advance(Heard::Started);
    }

    pub(super) fn hear(&mut self, finished: &[u8], unfinished: &[u8]) {
        if self.text.is_empty() || *self.heard.borrow() == Heard::Text {
            return self.advance(Heard::Output);
        }
        let searched = self.recent.len();
        self.recent.extend_from_slice(finished);
        let output = [&self.recent, unfinished].concat();
        // `ready in` is also part of `already in use`, which says the opposite.
        let is_meant = |at: usize| !self.text.starts_with("ready") || !matches!(output[..at], [.., b'a' | b'A', b'l']);
        let mut found = memchr::memmem::find_iter(&output, self.text.as_bytes());
        let is_there = found.any(|at| at + self.text.len() > searched && is_meant(at));
        self.recent.drain(..self.recent.len().saturating_sub(self.text.len() + "al".len()));
        self.advance(if is_there { Heard::Text } else { Heard::Output });
    }

    fn advance(&self, to: Heard) {
        self.heard.send_modify(|heard| *heard = to.max(*heard));
    }
}

impl Readiness {
    /// Whether the service gets ready within `limit` of its start.
    pub(super) async fn within(mut self, limit: Duration) -> bool {
        self.reach(Heard::Started).await;
        if !self.has_text {
            return timeout(limit, self.quiet(QUIET.min(limit / 3))).await.is_ok();
        }
        let is_ready = timeout(limit, self.reach(Heard::Text)).await.is_ok();
        if is_ready {
            let _ = timeout(LONGEST_WAIT_FOR_A_PAUSE, self.pause(PAUSE)).await;
        }
        is_ready
    }

    async fn quiet(&mut self, length: Duration) {
        let _ = timeout(length, self.reach(Heard::Output)).await;
        self.pause(length).await;
    }

    async fn reach(&mut self, wanted: Heard) {
        // The listener outlives this.
        let _ = self.heard.wait_for(|&heard| heard >= wanted).await;
    }

    async fn pause(&mut self, length: Duration) {
        while let Ok(Ok(())) = timeout(length, self.heard.changed()).await {}
    }
}
