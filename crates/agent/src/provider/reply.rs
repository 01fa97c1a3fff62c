//! The end of a stream becomes a reply that can be acted on and sent back.

use std::collections::HashSet;

use genai::adapter::AdapterKind;
use genai::chat::{ContentPart, StopReason, StreamEnd};
use serde_json::{Map, Value};

use super::failure::ProviderError;
use super::request::tool_name;
use crate::message::{Reply, Thought, ToolCall, Usage};

/// What the model is told that it sent, in place of the arguments of a call.
const CUT_CALL: &str = "part of a reply that was cut off by the limit on output tokens. Send less in one reply.";
/// Words in the reasons that providers give for a reply that they broke off.
const FAILURE_WORDS: &[&str] = &["error", "malformed", "failed", "abort", "cancel", "insufficient"];

/// A reply, with what matters only at the moment it arrives.
pub(crate) struct Completion {
    pub reply: Reply,
    /// The readable part of the model's reasoning.
    pub thinking: String,
    /// Whether the model was stopped by its limit on output.
    pub cut_short: bool,
}

pub(super) fn decode(end: StreamEnd, adapter: AdapterKind, model: String) -> Result<Completion, ProviderError> {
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
    let thinking = end.captured_reasoning_content.unwrap_or_default();
    if reply.thoughts.is_empty() && !thinking.is_empty() {
        reply.thoughts.push(Thought::Text(thinking.clone()));
    }
    if cut_short {
        // Even a call that looks whole may lack its arguments, or the calls that were to go with it.
        for call in &mut reply.calls {
            call.malformed = Some(CUT_CALL.to_owned());
        }
    }
    make_ids_unique(&mut reply.calls);
    Ok(Completion { reply, thinking, cut_short })
}

fn was_cut_short(reason: Option<&StopReason>, adapter: AdapterKind) -> Result<bool, ProviderError> {
    match reason {
        // These two adapters report an end for a stream that merely closed.
        None if matches!(adapter, AdapterKind::Gemini | AdapterKind::OpenAIResp) => Err(ProviderError::ended_early()),
        Some(StopReason::MaxTokens(reason)) if reason == "model_context_window_exceeded" => {
            Err(ProviderError::overflow("the reply filled the model's context"))
        }
        Some(StopReason::MaxTokens(_)) => Ok(true),
        Some(StopReason::ContentFilter(reason)) => {
            Err(ProviderError::fatal(format!("the reply was withheld ({reason})")))
        }
        Some(StopReason::Other(reason)) if FAILURE_WORDS.iter().any(|word| reason.to_lowercase().contains(word)) => {
            Err(ProviderError::passing(format!("the reply failed ({reason})")))
        }
        _ => Ok(false),
    }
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
