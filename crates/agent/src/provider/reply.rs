//! What a provider sent, in any format, is checked and becomes a reply that can be acted on and sent back.

use std::collections::HashSet;

use serde_json::{Map, Value};

use super::error::Failure;
use super::model::Model;
use crate::message::{Reply, Thought, ToolCall, Usage};

/// The model is told that it sent this, in place of the arguments of a call in a truncated reply.
const TRUNCATED_CALL: &str = "part of a reply that was cut off by the limit on output tokens. Send less in one reply.";

// The stop reasons of all formats, in lower case. A gateway may pass on those of the provider behind it.
const OUT_OF_TOKENS: &[&str] = &["length", "max_tokens", "model_length", "incomplete"];
const FILTERED: &[&str] = &[
    "content_filter",
    "refusal",
    "safety",
    "recitation",
    "blocklist",
    "prohibited_content",
    "spii",
    "image_safety",
    "image_prohibited_content",
    "image_recitation",
    "language",
    "error_toxic",
];
/// A stop reason that contains one of these words means that the provider gave up on the reply.
const FAILURE_WORDS: &[&str] = &["error", "malformed", "failed", "abort", "cancel", "insufficient"];

/// A reply, and the facts about it that are shown but not saved.
pub(crate) struct Completion {
    pub reply: Reply,
    /// The readable part of the model's reasoning.
    pub thinking: String,
    /// Whether the model was stopped by its limit on output.
    pub cut_short: bool,
}

/// A reply as it was received, before any check.
#[derive(Default)]
pub(super) struct RawReply {
    pub text: String,
    /// The readable part of the model's reasoning.
    pub thinking: String,
    /// The reasoning in the form in which the provider wants it back, if it has such a form.
    pub thoughts: Vec<Thought>,
    pub calls: Vec<ToolCall>,
    pub usage: Usage,
    pub stop_reason: Option<String>,
    pub was_streamed: bool,
}

impl RawReply {
    pub(super) fn finish(self, model: &Model) -> Result<Completion, Failure> {
        let Self { text, thinking, mut thoughts, mut calls, usage, stop_reason, .. } = self;
        let cut_short = stop_reason.map_or(Ok(false), was_cut_short)?;
        if thoughts.is_empty() && !thinking.is_empty() {
            thoughts.push(Thought::Text(thinking.clone()));
        }
        if cut_short {
            // Even a call that looks complete may lack its arguments, or the calls that were meant to go with it.
            for call in &mut calls {
                call.malformed = Some(TRUNCATED_CALL.to_owned());
            }
        }
        make_ids_unique(&mut calls);
        Ok(Completion { reply: Reply { model: model.to_string(), thoughts, text, calls, usage }, thinking, cut_short })
    }
}

/// Whether the reply reached the limit on output tokens. It is an error if the reply stopped for a worse reason.
fn was_cut_short(stop_reason: String) -> Result<bool, Failure> {
    match stop_reason.to_lowercase().as_str() {
        "model_context_window_exceeded" => Err(Failure::ContextFull),
        reason if FILTERED.contains(&reason) => Err(Failure::Filtered(stop_reason)),
        reason if FAILURE_WORDS.iter().any(|word| reason.contains(word)) => Err(Failure::Aborted(stop_reason)),
        reason => Ok(OUT_OF_TOKENS.contains(&reason)),
    }
}

/// A call with whatever the model sent as its arguments. Anything but an object or nothing marks it as malformed.
pub(super) fn tool_call(id: String, name: String, arguments: Value) -> ToolCall {
    let (arguments, malformed) = match arguments {
        Value::Object(arguments) => (arguments, None),
        Value::Null => (Map::new(), None),
        Value::String(text) if text.trim().is_empty() => (Map::new(), None),
        // Some models encode their arguments twice.
        Value::String(text) => serde_json::from_str(&text).map_or((Map::new(), Some(text)), |inner| (inner, None)),
        other => (Map::new(), Some(other.to_string())),
    };
    ToolCall { id, name, arguments, malformed, signatures: None }
}

fn make_ids_unique(calls: &mut [ToolCall]) {
    let mut seen = HashSet::new();
    for call in calls {
        if call.id.is_empty() || !seen.insert(call.id.clone()) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
    }
}
