//! A chat completion, read from its chunks or from one whole body.
//!
//! genai's own reader expects `OpenAI`'s exact shapes, and loses calls and text from the endpoints that imitate them.

use genai::chat::{ContentPart, MessageContent, StopReason, StreamEnd, Usage};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::calls::Calls;

/// The reply so far.
#[derive(Default)]
pub(super) struct ChatReply {
    text: String,
    reasoning: String,
    /// The `reasoning_details` that `OpenRouter` streams in pieces and wants back whole.
    details: Vec<Map<String, Value>>,
    calls: Calls,
    finish_reason: Option<String>,
    usage: Option<Usage>,
}

impl ChatReply {
    /// Takes in one chunk, or a whole body, and gives the text that it adds.
    pub(super) fn add(&mut self, chunk: &Value) -> &str {
        let choice = &chunk["choices"][0];
        let message = if choice["delta"].is_object() { &choice["delta"] } else { &choice["message"] };
        let known = self.text.len();
        self.text.extend(texts(&message["content"]).chain(texts(&message["refusal"])));
        self.reasoning.extend(["reasoning_content", "reasoning"].iter().find_map(|field| filled(&message[field])));
        self.reasoning.extend(items(&message["content"]).flat_map(|part| texts(&part["thinking"])));
        for piece in items(&message["reasoning_details"]).filter_map(Value::as_object) {
            match self.details.last_mut().filter(|detail| continues(detail, piece)) {
                Some(detail) => extend(detail, piece),
                None => self.details.push(piece.clone()),
            }
        }
        for piece in items(&message["tool_calls"]) {
            self.calls.add(piece);
        }
        if let Some(reason) = filled(&choice["finish_reason"]) {
            self.finish_reason = Some(reason.to_owned());
        }
        if let Some(usage) = Usage::deserialize(&chunk["usage"]).ok().filter(|usage| usage.prompt_tokens.is_some()) {
            self.usage = Some(usage);
        }
        &self.text[known..]
    }

    /// Whether the endpoint has said why the reply ended.
    pub(super) fn is_finished(&self) -> bool {
        self.finish_reason.is_some()
    }

    pub(super) fn into_end(self, with_details: bool) -> StreamEnd {
        let details = self.details.into_iter().filter(|_| with_details);
        let mut parts: Vec<_> = details.map(|detail| ContentPart::from_custom(Value::Object(detail), None)).collect();
        parts.push(ContentPart::Text(self.text));
        parts.extend(self.calls.finish().map(ContentPart::ToolCall));
        StreamEnd {
            captured_usage: self.usage,
            captured_stop_reason: self.finish_reason.map(StopReason::from),
            captured_content: Some(MessageContent::from_parts(parts)),
            captured_reasoning_content: Some(self.reasoning),
            captured_response_id: None,
        }
    }
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn filled(text: &Value) -> Option<&str> {
    text.as_str().filter(|text| !text.is_empty())
}

/// Content is a string, or a list of typed parts.
fn texts(content: &Value) -> impl Iterator<Item = &str> {
    content.as_str().into_iter().chain(items(content).filter_map(|part| part["text"].as_str()))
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
