//! The agent's front end: its events in the chosen format, and its questions at the terminal.
//!
//! Stdout gets the answer or the JSON events. What the agent is doing goes to stderr.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Mutex, MutexGuard, PoisonError};

use toolbang_agent::{Answer, Event, Frontend, Question};
use toolbang_tools::{CancellationToken, Environment};

use super::editor::{self, Typed};
use super::jsonl::Record;
use super::live::LiveLine;
use super::{Format, render};
use crate::terminal::{self, printable};

pub(super) struct Screen {
    format: Format,
    state: Mutex<State>,
    /// Fires when stdout can no longer be written to.
    pub(super) gone: CancellationToken,
}

#[derive(Default)]
struct State {
    session_id: String,
    live: LiveLine,
    /// Whether streamed text has left the cursor inside a line.
    is_mid_line: bool,
    is_editing: bool,
    /// The calls that a question has shown already.
    shown: Vec<String>,
    write_error: Option<io::Error>,
}

impl Screen {
    pub(super) fn new(format: Format, environment: &Environment) -> Self {
        let can_redraw =
            format != Format::Jsonl && io::stderr().is_terminal() && environment.text("TERM") != Some("dumb");
        let state = State { live: LiveLine::new(can_redraw), ..State::default() };
        Self { format, state: Mutex::new(state), gone: CancellationToken::new() }
    }

    pub(super) fn set_session(&self, id: &str) {
        id.clone_into(&mut self.state().session_id);
    }

    /// Prints the output of a slash command.
    pub(super) fn print(&self, text: impl Display) {
        let mut state = self.state();
        state.make_room();
        self.check(&mut state, terminal::try_print(text));
    }

    /// Says what went wrong on stderr, and as an event if events are wanted.
    pub(super) fn error(&self, error: impl Display) {
        let mut state = self.state();
        state.make_room();
        if self.format == Format::Jsonl {
            self.emit(&mut state, &Record::Error { message: &error.to_string() });
        }
        terminal::error(error);
    }

    pub(super) fn tick(&self) {
        let mut state = self.state();
        if !state.is_mid_line && !state.is_editing {
            state.live.draw();
        }
    }

    pub(super) fn end_turn(&self) {
        let mut state = self.state();
        state.make_room();
        state.live.stop_all();
        state.shown.clear();
    }

    pub(super) async fn read_line(&self, prompt: &str, history: Option<editor::History>) -> Typed {
        self.state().is_editing = true;
        let typed = editor::read_line(prompt, history).await;
        self.state().is_editing = false;
        typed
    }

    pub(super) fn is_editing(&self) -> bool {
        self.state().is_editing
    }

    /// Why stdout could not be written to, unless it is only that its reader has gone.
    pub(super) fn take_write_error(&self) -> Option<io::Error> {
        self.state().write_error.take().filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
    }

    fn show(&self, state: &mut State, event: Event<'_>) {
        match event {
            Event::Requesting => state.live.start("", "thinking"),
            Event::TextDelta(text) if self.format == Format::Text && !text.is_empty() => {
                state.live.stop("");
                state.is_mid_line = !text.ends_with('\n');
                self.check(state, terminal::try_print(printable(&text.replace('\r', ""))));
            }
            Event::Replied { text, is_answer, .. } => {
                state.live.stop("");
                state.make_room();
                if self.format == Format::Plain && is_answer && !text.trim().is_empty() {
                    self.check(state, terminal::try_print(format_args!("{}\n", printable(text.trim_end()))));
                }
            }
            Event::Called(view) => {
                match state.shown.iter().position(|id| *id == view.call.id) {
                    Some(position) => drop(state.shown.swap_remove(position)),
                    None => state.narrate(&render::call(view)),
                }
                state.live.start(&view.call.id, &view.call.name);
            }
            Event::Progress { id, line } => state.live.update(id, line),
            Event::Finished(view, output) => {
                state.live.stop(&view.call.id);
                state.narrate(&render::result(view, output));
            }
            _ => {}
        }
    }

    fn emit(&self, state: &mut State, record: &Record<'_>) {
        let written = io::stdout().write_all(record.line(&state.session_id).as_bytes());
        self.check(state, written);
    }

    fn check(&self, state: &mut State, written: io::Result<()>) {
        if let Err(error) = written {
            state.write_error = Some(error);
            self.gone.cancel();
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    /// Puts the cursor at the start of an empty line.
    fn make_room(&mut self) {
        self.live.erase();
        if std::mem::take(&mut self.is_mid_line) {
            let _ = terminal::try_print('\n');
        }
    }

    fn narrate(&mut self, text: &str) {
        self.make_room();
        let _ = anstream::stderr().write_all(text.as_bytes());
    }
}

impl Frontend for Screen {
    fn report(&self, event: Event<'_>) {
        let mut state = self.state();
        match event {
            Event::Notice(text) => {
                state.make_room();
                terminal::note(text);
            }
            Event::Retrying { error, delay } => {
                state.make_room();
                terminal::warning(format_args!("{error}; trying again in {:.1} s", delay.as_secs_f64()));
            }
            _ if self.format == Format::Jsonl => {
                for record in Record::all_for(event) {
                    self.emit(&mut state, &record);
                }
            }
            _ => self.show(&mut state, event),
        }
    }

    async fn ask(&self, question: Question<'_>) -> Option<Answer> {
        if !terminal::is_interactive() {
            return None;
        }
        editor::discard_typed_ahead();
        self.state().narrate(&render::question(question));
        self.state().shown.push(question.view.call.id.clone());
        let prompt = match question.always {
            Some(_) => "Allow? [y]es, [a]lways, or [n]o and why: ",
            None => "Allow? [y]es, or [n]o and why: ",
        };
        loop {
            let Typed::Line(line) = self.read_line(prompt, None).await else { return Some(Answer::Stop) };
            if let Some(answer) = answer(&line).filter(|answer| *answer != Answer::Always || question.always.is_some())
            {
                return Some(answer);
            }
        }
    }
}

/// Anything but a bare yes or always is a no, so that "yes, but only on staging" runs nothing.
fn answer(line: &str) -> Option<Answer> {
    let line = line.trim();
    let (first, rest) = line.split_once([' ', ',', ':']).unwrap_or((line, ""));
    Some(match (first.to_lowercase().as_str(), rest.trim()) {
        ("", "") => return None,
        ("y" | "yes", "") => Answer::Yes,
        ("a" | "always", "") => Answer::Always,
        ("n", why) | ("no", why @ "") => Answer::No(why.to_owned()),
        _ => Answer::No(line.to_owned()),
    })
}
