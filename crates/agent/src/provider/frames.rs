//! The frames of a stream, as they were before genai read them.

use std::sync::{Mutex, MutexGuard, PoisonError};

use genai::chat::{ChatFrameSink, FrameCtx, RawFrameRef};
use serde_json::Value;

#[derive(Default)]
pub(super) struct Frames(Mutex<Seen>);

#[derive(Default)]
struct Seen {
    unread: Vec<Value>,
    any_frame: bool,
    any_data: bool,
}

impl Frames {
    /// The JSON that has arrived since the last call.
    pub(super) fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.seen().unread)
    }

    /// Whether there was a body, with no event in it.
    pub(super) fn were_no_stream(&self) -> bool {
        let seen = self.seen();
        seen.any_frame && !seen.any_data
    }

    fn seen(&self) -> MutexGuard<'_, Seen> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl ChatFrameSink for Frames {
    fn on_frame(&self, _: &FrameCtx, frame: RawFrameRef<'_>) {
        let mut seen = self.seen();
        seen.any_frame = true;
        seen.any_data |= !frame.data.is_empty();
        seen.unread.extend(frame.json());
    }
}
