//! Feeds a session its inputs, and turns signals and failures into the end of a turn or of the process.

use std::ops::ControlFlow;
use std::pin::pin;
use std::process::ExitCode;
use std::time::Duration;

use rustix::process::Signal;
use toolbang_agent::TurnError;
use toolbang_tools::process::Signals;

use super::screen::Screen;
use super::session::{Input, Session};
use crate::REFUSED;
use crate::runtime::status_for_signal;

const PROVIDER_FAILED: u8 = 3;
const STEP_LIMIT: u8 = 4;
const INTERRUPT: i32 = Signal::INT.as_raw();

const REDRAW_INTERVAL: Duration = Duration::from_millis(100);

pub(super) struct Driver {
    signals: Signals,
    /// Whether a person is typing the inputs, so that a failure or Ctrl-C ends only the turn.
    is_dialogue: bool,
}

impl Driver {
    pub(super) fn new(is_dialogue: bool) -> std::io::Result<Self> {
        Ok(Self { signals: Signals::catch()?, is_dialogue })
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
                signal = self.next_signal(screen) => {
                    cancel.cancel();
                    exit = exit.or((signal != INTERRUPT || !self.is_dialogue).then(|| status_for_signal(signal)));
                }
                handled = &mut handling => break handled,
                () = tokio::time::sleep(REDRAW_INTERVAL) => screen.tick(),
            }
        };
        let status = match handled {
            Ok(flow) => (flow.is_break() || screen.gone.is_cancelled()).then_some(0),
            // The work is unfinished, just as if SIGPIPE had ended us.
            Err(error)
                if screen.gone.is_cancelled() && matches!(error.downcast_ref(), Some(TurnError::Interrupted)) =>
            {
                Some(status_for_signal(Signal::PIPE.as_raw()))
            }
            Err(error) => {
                screen.error(format_args!("{error:#}"));
                (!self.is_dialogue || screen.gone.is_cancelled()).then(|| status_of(&error))
            }
        };
        exit.or(status).map_or(ControlFlow::Continue(()), ControlFlow::Break)
    }

    async fn next_signal(&mut self, screen: &Screen) -> i32 {
        loop {
            let signal = self.signals.next().await;
            // The editor cannot be abandoned and started again. It reads Ctrl-C as a key.
            if signal != INTERRUPT || !screen.is_editing() {
                return signal;
            }
        }
    }
}

fn status_of(error: &anyhow::Error) -> u8 {
    match error.downcast_ref() {
        Some(TurnError::Provider(_)) => PROVIDER_FAILED,
        Some(TurnError::StepLimit(_)) => STEP_LIMIT,
        Some(TurnError::Interrupted) => status_for_signal(INTERRUPT),
        None => REFUSED,
    }
}
