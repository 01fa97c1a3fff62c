//! Reads lines from the terminal without blocking the runtime, so that signals and other servers are still served.

use std::path::PathBuf;
use std::sync::Arc;

use rustix::termios::{OptionalActions, QueueSelector, Termios, tcflush, tcgetattr, tcsetattr};
use rustyline::error::ReadlineError;
use rustyline::{Behavior, Config, DefaultEditor};
use tokio::sync::oneshot;
use toolbang_tools::{Secrets, atomic};

const HISTORY_ENTRIES: usize = 1_000;

/// How the person ended a line.
pub(super) enum Typed {
    Line(String),
    /// Ctrl-C.
    Interrupt,
    /// Ctrl-D, or the terminal has gone.
    End,
}

/// The file of earlier lines, and what must not get into it.
pub(super) struct History {
    pub path: PathBuf,
    pub secrets: Arc<Secrets>,
}

/// Reads one line. With `history`, earlier lines can be recalled, and this one is added to them.
pub(super) async fn read_line(prompt: &str, history: Option<History>) -> Typed {
    let _modes = SavedModes(tcgetattr(std::io::stdin()).ok());
    let (sender, receiver) = oneshot::channel();
    let prompt = prompt.to_owned();
    // Not one of the runtime's threads, for which it would wait at exit.
    std::thread::spawn(move || sender.send(edit(&prompt, history)));
    match receiver.await {
        Ok(Ok(line)) => Typed::Line(line),
        Ok(Err(ReadlineError::Interrupted)) => Typed::Interrupt,
        _ => Typed::End,
    }
}

/// Forgets what was typed ahead, which must not answer a question that the person has not seen.
pub(super) fn discard_typed_ahead() {
    let _ = tcflush(std::io::stdin(), QueueSelector::IFlush);
}

fn edit(prompt: &str, history: Option<History>) -> rustyline::Result<String> {
    let config = Config::builder().behavior(Behavior::PreferTerm).max_history_size(HISTORY_ENTRIES)?.build();
    let mut editor = DefaultEditor::with_config(config)?;
    let Some(History { path, secrets }) = history else { return editor.readline(prompt) };
    // History is a convenience: the conversation goes on without it.
    let _ = editor.load_history(&path);
    let line = editor.readline(prompt)?;
    if editor.add_history_entry(secrets.mask(&line))? {
        let _ = path.parent().map(atomic::create_private_dir);
        let _ = editor.append_history(&path);
    }
    Ok(line)
}

/// Leaves raw mode even when a signal makes us abandon the editor's thread.
struct SavedModes(Option<Termios>);

impl Drop for SavedModes {
    fn drop(&mut self) {
        if let Some(modes) = &self.0 {
            let _ = tcsetattr(std::io::stdin(), OptionalActions::Now, modes);
        }
    }
}
