//! Feeds a session its inputs, and turns signals and failures into the end of a turn or of the process.

use std::ops::ControlFlow;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use tokio::signal::unix::{Signal, SignalKind, signal};
use toolbang_agent::TurnError;

use super::screen::Screen;
use super::session::{Input, Session};
use crate::REFUSED;

const PROVIDER_FAILED: u8 = 3;
const STEP_LIMIT: u8 = 4;
const HANGUP: u8 = 128 + 1;
const INTERRUPTED: u8 = 128 + 2;
const TERMINATED: u8 = 128 + 15;

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    interrupt: Signal,
    terminate: Signal,
    hangup: Signal,
    /// Whether a person is typing the inputs, so that a failure or Ctrl-C ends only the turn.
    is_dialogue: bool,
}

impl Driver {
    pub(super) fn new(is_dialogue: bool) -> std::io::Result<Self> {
        Ok(Self {
            interrupt: signal(SignalKind::interrupt())?,
            terminate: signal(SignalKind::terminate())?,
            hangup: signal(SignalKind::hangup())?,
            is_dialogue,
        })
    }

    pub(super) async fn drive(mut self, session: &mut Session<'_>, inputs: impl Iterator<Item = Input>) -> ExitCode {
        for input in inputs {
            if let ControlFlow::Break(status) = self.step(session, input).await {
                return ExitCode::from(status);
            }
        }
        ExitCode::SUCCESS
    }

    async fn step(&mut self, session: &mut Session<'_>, input: Input) -> ControlFlow<u8> {
        let screen = session.screen;
        let cancel = screen.gone.child_token();
        let mut handling = pin!(session.handle(input, &cancel));
        let mut exit = None;
        let handled = loop {
            tokio::select! {
                biased;
                status = self.next_signal(screen) => {
                    cancel.cancel();
                    exit = exit.or((status != INTERRUPTED || !self.is_dialogue).then_some(status));
                }
                handled = &mut handling => break handled,
                () = tokio::time::sleep(REDRAW_INTERVAL) => screen.tick(),
            }
        };
        let status = match handled {
            _ if screen.gone.is_cancelled() => Some(0),
            Ok(flow) => flow.is_break().then_some(0),
            Err(error) => {
                screen.error(format_args!("{error:#}"));
                (!self.is_dialogue).then(|| status_of(&error))
            }
        };
        exit.or(status).map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    /// The exit status that stands for the next signal.
    async fn next_signal(&mut self, screen: &Screen) -> u8 {
        loop {
            tokio::select! {
                _ = self.terminate.recv() => return TERMINATED,
                _ = self.hangup.recv() => return HANGUP,
                // The editor cannot be abandoned and started again. It reads Ctrl-C as a key.
                _ = self.interrupt.recv() => if !screen.is_editing() { return INTERRUPTED },
            }
        }
    }
}

fn status_of(error: &anyhow::Error) -> u8 {
    match error.downcast_ref() {
        Some(TurnError::Provider(_)) => PROVIDER_FAILED,
        Some(TurnError::StepLimit(_)) => STEP_LIMIT,
        Some(TurnError::Interrupted) => INTERRUPTED,
        None => REFUSED,
    }
}
