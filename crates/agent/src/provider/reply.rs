//! The end of a stream becomes a reply that can be acted on and sent back.

use std::collections::HashSet;
use std::sync::{Mutex, PoisonError};

use genai::adapter::AdapterKind;
use genai::chat::{ChatFrameSink, ContentPart, FrameCtx, RawFrameRef, StopReason, StreamEnd};
use serde_json::{Map, Value};

use super::failure::ProviderError;
use super::request::tool_name;
use crate::message::{Reply, Thought, ToolCall, Usage};

/// A reply, with what matters only at the moment it arrives.
pub(crate) struct Completion {
    pub reply: Reply,
    /// The readable part of the model's reasoning.
    pub thinking: String,
    /// Whether the model was stopped by its limit on output.
    pub cut_short: bool,
}

pub(super) fn decode(
    end: StreamEnd,
    adapter: AdapterKind,
    model: String,
    details: Vec<Value>,
) -> Result<Completion, ProviderError> {
    let cut_short = was_cut_short(end.captured_stop_reason.as_ref(), adapter)?;
    let mut reply = Reply { model, usage: end.captured_usage.map(usage).unwrap_or_default(), ..Reply::default() };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => reply.text.push_str(&text),
            ContentPart::ToolCall(call) => reply.calls.push(tool_call(call)),
            ContentPart::ReasoningContent(text) => reply.thoughts.push(Thought::Text(text)),
            ContentPart::ThoughtSignature(signature) => reply.thoughts.push(Thought::Signature(signature)),
            ContentPart::Custom(block) => reply.thoughts.push(Thought::Block(block.data)),
            ContentPart::Binary(_) | ContentPart::ToolResponse(_) => {}
        }
    }
    reply.thoughts.extend(details.into_iter().map(Thought::Block));
    let thinking = end.captured_reasoning_content.unwrap_or_default();
    if reply.thoughts.is_empty() && !thinking.is_empty() {
        reply.thoughts.push(Thought::Text(thinking.clone()));
    }
    if adapter != AdapterKind::Gemini {
        drop_padding(&mut reply.calls);
    }
    make_ids_unique(&mut reply.calls);
    Ok(Completion { reply, thinking, cut_short })
}

fn was_cut_short(reason: Option<&StopReason>, adapter: AdapterKind) -> Result<bool, ProviderError> {
    match reason {
        // These two adapters report an end for a stream that merely closed.
        None if matches!(adapter, AdapterKind::Gemini | AdapterKind::OpenAIResp) => Err(ended_early()),
        Some(StopReason::MaxTokens(reason)) if reason == "model_context_window_exceeded" => {
            Err(ProviderError::overflow("the reply filled the model's context"))
        }
        Some(StopReason::MaxTokens(_)) => Ok(true),
        Some(StopReason::ContentFilter(reason)) => {
            Err(ProviderError::fatal(format!("the reply was withheld ({reason})")))
        }
        Some(StopReason::Other(reason)) if reason.ends_with("error") || reason.starts_with("MALFORMED") => {
            Err(ProviderError::passing(format!("the reply failed ({reason})")))
        }
        _ => Ok(false),
    }
}

pub(super) fn ended_early() -> ProviderError {
    ProviderError::passing("the stream ended before the reply was complete")
}

fn tool_call(call: genai::chat::ToolCall) -> ToolCall {
    let (arguments, malformed) = match call.fn_arguments {
        Value::Object(arguments) => (arguments, None),
        Value::Null => (Map::new(), None),
        Value::String(text) if text.trim().is_empty() => (Map::new(), None),
        // Some models encode their arguments twice.
        Value::String(text) => serde_json::from_str(&text).map_or((Map::new(), Some(text)), |inner| (inner, None)),
        other => (Map::new(), Some(other.to_string())),
    };
    let name = tool_name(&call.fn_name).to_owned();
    ToolCall { id: call.call_id, name, arguments, malformed, signatures: call.thought_signatures }
}

/// When a stream skips an index, genai fills the gap with the first piece of the next call, which must not run twice.
fn drop_padding(calls: &mut Vec<ToolCall>) {
    calls.reverse();
    calls.dedup_by(|earlier, later| {
        let is_piece = earlier.arguments.is_empty() || earlier.arguments == later.arguments;
        earlier.id == later.id && earlier.name == later.name && is_piece
    });
    calls.reverse();
}

fn make_ids_unique(calls: &mut [ToolCall]) {
    let mut seen = HashSet::new();
    for call in calls {
        if call.id.is_empty() || !seen.insert(call.id.clone()) {
            call.id = format!("call_{:016x}", fastrand::u64(..));
        }
    }
}

fn usage(reported: genai::chat::Usage) -> Usage {
    let count = |tokens: Option<i32>| tokens.and_then(|tokens| u64::try_from(tokens).ok()).unwrap_or(0);
    let prompt = reported.prompt_tokens_details.unwrap_or_default();
    let (cache_read, cache_write) = (count(prompt.cached_tokens), count(prompt.cache_creation_tokens));
    Usage {
        input: count(reported.prompt_tokens).saturating_sub(cache_read + cache_write),
        output: count(reported.completion_tokens),
        cache_read,
        cache_write,
        reasoning: count(reported.completion_tokens_details.and_then(|details| details.reasoning_tokens)),
    }
}

/// Gathers the `reasoning_details` that `OpenRouter` streams in pieces, wants back whole, and genai drops.
#[derive(Default)]
pub(super) struct ReasoningDetails(Mutex<Vec<Value>>);

impl ReasoningDetails {
    pub(super) fn take(&self) -> Vec<Value> {
        std::mem::take(&mut self.0.lock().unwrap_or_else(PoisonError::into_inner))
    }
}

impl ChatFrameSink for ReasoningDetails {
    fn on_frame(&self, _: &FrameCtx, frame: RawFrameRef<'_>) {
        let Some(frame) = frame.json() else { return };
        let pieces = frame.pointer("/choices/0/delta/reasoning_details").and_then(Value::as_array);
        let mut details = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        for piece in pieces.into_iter().flatten().filter_map(Value::as_object) {
            match details.last_mut().and_then(Value::as_object_mut).filter(|detail| continues(detail, piece)) {
                Some(detail) => extend(detail, piece),
                None => details.push(Value::Object(piece.clone())),
            }
        }
    }
}

fn continues(detail: &Map<String, Value>, piece: &Map<String, Value>) -> bool {
    let is_whole = piece.get("type").is_some_and(|kind| kind == "reasoning.encrypted");
    !is_whole && ["type", "index"].iter().all(|&field| detail.get(field) == piece.get(field))
}

fn extend(detail: &mut Map<String, Value>, piece: &Map<String, Value>) {
    for (field, value) in piece.iter().filter(|(_, value)| !value.is_null() && *value != "") {
        match (detail.get_mut(field), value) {
            (Some(Value::String(text)), Value::String(more)) if field == "text" || field == "summary" => {
                text.push_str(more);
            }
            _ => {
                detail.insert(field.clone(), value.clone());
            }
        }
    }
}
