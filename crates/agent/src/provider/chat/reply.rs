//! A chat completion is put together from its chunks, or from one whole body.
//!
//! Endpoints disagree on the types of fields, so a field of an unexpected type is skipped and the rest is still read.

use serde_json::{Map, Value};

use super::calls::Calls;
use crate::message::{Thought, Usage};
use crate::provider::reply::RawReply;

/// The reply so far.
#[derive(Default)]
pub(super) struct ReplyBuilder {
    text: String,
    reasoning: String,
    /// The `reasoning_details`, which `OpenRouter` streams in pieces and wants back whole. `None` for other providers.
    details: Option<Vec<Map<String, Value>>>,
    calls: Calls,
    stop_reason: Option<String>,
    usage: Usage,
}

impl ReplyBuilder {
    pub(super) fn new(keeps_details: bool) -> Self {
        Self { details: keeps_details.then(Vec::new), ..Self::default() }
    }

    /// Takes in one chunk, or a whole body, and returns the text that it adds.
    pub(super) fn add(&mut self, chunk: &Value) -> &str {
        let message = message(chunk);
        let known = self.text.len();
        self.text.extend(texts(&message["content"]).chain(texts(&message["refusal"])));
        self.reasoning.extend(["reasoning_content", "reasoning"].iter().find_map(|field| non_empty(&message[field])));
        self.reasoning.extend(items(&message["content"]).flat_map(|part| texts(&part["thinking"])));
        if let Some(details) = &mut self.details {
            for piece in items(&message["reasoning_details"]).filter_map(Value::as_object) {
                add_detail(details, piece);
            }
        }
        for piece in items(&message["tool_calls"]) {
            self.calls.add(piece);
        }
        if let Some(reason) = non_empty(&chunk["choices"][0]["finish_reason"]) {
            self.stop_reason = Some(reason.to_owned());
        }
        if let Some(usage) = usage(&chunk["usage"]) {
            self.usage = usage;
        }
        &self.text[known..]
    }

    pub(super) fn has_stop_reason(&self) -> bool {
        self.stop_reason.is_some()
    }

    pub(super) fn build(self) -> RawReply {
        RawReply {
            text: self.text,
            thinking: self.reasoning,
            thoughts: self.details.into_iter().flatten().map(|detail| Thought::Block(detail.into())).collect(),
            calls: self.calls.finish(),
            usage: self.usage,
            stop_reason: self.stop_reason,
            ..RawReply::default()
        }
    }
}

/// Whether the chunk holds something that the model produced. Some endpoints send empty chunks as keep-alives.
pub(super) fn has_content(chunk: &Value) -> bool {
    let mut fields = message(chunk).as_object().into_iter().flatten();
    fields.any(|(name, value)| name != "role" && (non_empty(value).is_some() || items(value).next().is_some()))
}

fn message(chunk: &Value) -> &Value {
    let choice = &chunk["choices"][0];
    if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] }
}

fn usage(reported: &Value) -> Option<Usage> {
    // A count beyond 32 bits is nonsense, and could overflow the conversation's totals.
    let count = |path| reported.pointer(path)?.as_u64().filter(|&tokens| u32::try_from(tokens).is_ok());
    let cache_read = count("/prompt_tokens_details/cached_tokens").unwrap_or(0);
    let cache_write = count("/prompt_tokens_details/cache_write_tokens")
        .or_else(|| count("/prompt_tokens_details/cache_creation_tokens"))
        .unwrap_or(0);
    Some(Usage {
        input: count("/prompt_tokens")?.saturating_sub(cache_read + cache_write),
        output: count("/completion_tokens").unwrap_or(0),
        cache_read,
        cache_write,
        reasoning: count("/completion_tokens_details/reasoning_tokens").unwrap_or(0),
    })
}

/// A piece continues the last detail if it has the same type and index. Encrypted details always arrive whole.
fn add_detail(details: &mut Vec<Map<String, Value>>, piece: &Map<String, Value>) {
    let is_encrypted = piece.get("type").is_some_and(|kind| kind == "reasoning.encrypted");
    let continued = details
        .last_mut()
        .filter(|last| !is_encrypted && ["type", "index"].iter().all(|&field| last.get(field) == piece.get(field)));
    let Some(detail) = continued else { return details.push(piece.clone()) };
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn non_empty(text: &Value) -> Option<&str> {
    text.as_str().filter(|text| !text.is_empty())
}

/// The text of content that is either a string or a list of typed parts.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(items(content).filter_map(|part| part["text"].as_str()))
}
