//! The JSON body of a request for a chat completion.

use serde_json::{Value, json};

use crate::message::{Image, Thought, ToolCall};
use crate::provider::model::{Api, Model};
use crate::provider::request::{Attempt, Tool, Turn, UserPart};

/// `OpenAI`'s reasoning models, whose names start with one of these, reject `max_tokens`.
const REASONING_MODELS: &[&str] = &["gpt-5", "gpt-6", "o1", "o3", "o4"];

pub(super) fn encode(attempt: &Attempt<'_>) -> Value {
    let (name, effort) = name_and_effort(attempt.model);
    let mut body = json!({"model": name, "stream": attempt.stream});
    if let Some(effort) = effort {
        body["reasoning_effort"] = effort.into();
    }
    if !attempt.tools.is_empty() {
        body["tools"] = attempt.tools.iter().map(tool).collect();
    }
    body["messages"] = messages(attempt).into();
    if attempt.stream {
        body["stream_options"] = json!({"include_usage": true});
    }
    if let Some(max_tokens) = attempt.limits.max_tokens {
        let reasons = REASONING_MODELS.iter().any(|prefix| name.starts_with(prefix));
        body[if reasons { "max_completion_tokens" } else { "max_tokens" }] = max_tokens.into();
    }
    // Anthropic's models cache a prompt only when asked to.
    if attempt.model.provider.api == Api::OpenRouter && name.starts_with("anthropic/") {
        body["cache_control"] = json!({"type": "ephemeral"});
    }
    body
}

/// Splits `o3-high` into a name and an effort. At other providers the ending is part of the name: `qwen3-max`.
fn name_and_effort(model: &Model) -> (&str, Option<&str>) {
    match model.name.rsplit_once('-').filter(|_| model.provider.api == Api::OpenAi) {
        Some((name, "zero")) => (name, Some("none")),
        Some((name, effort @ ("none" | "minimal" | "low" | "medium" | "high" | "xhigh" | "max"))) => {
            (name, Some(effort))
        }
        _ => (&model.name, None),
    }
}

fn tool(Tool { name, description, schema }: &Tool<'_>) -> Value {
    let function = json!({"name": name, "description": description, "parameters": schema, "strict": false});
    json!({"type": "function", "function": function})
}

fn messages(attempt: &Attempt<'_>) -> Vec<Value> {
    let mut messages = vec![json!({"role": "system", "content": attempt.system})];
    for turn in &attempt.turns {
        match turn {
            Turn::User(parts) => messages.push(json!({"role": "user", "content": user_content(parts)})),
            Turn::Assistant { thoughts, text, calls } => messages.push(assistant_message(thoughts, *text, calls)),
            Turn::Results(results) => messages.extend(
                results
                    .iter()
                    .map(|result| json!({"role": "tool", "content": result.text, "tool_call_id": result.call_id})),
            ),
        }
    }
    messages
}

/// One string where that is possible, because endpoints for text-only models may reject a list of parts.
fn user_content(parts: &[UserPart<'_>]) -> Value {
    let texts = parts.iter().map(|part| if let UserPart::Text(text) = part { Some(*text) } else { None });
    if let Some(texts) = texts.collect::<Option<Vec<_>>>() {
        return texts.join("\n\n").into();
    }
    let parts = parts.iter().map(|part| match part {
        UserPart::Text(text) => json!({"type": "text", "text": text}),
        UserPart::Image(Image { media_type, base64 }) => {
            json!({"type": "image_url", "image_url": {"url": format!("data:{media_type};base64,{base64}")}})
        }
    });
    parts.collect()
}

fn assistant_message(thoughts: &[Thought], text: Option<&str>, calls: &[ToolCall]) -> Value {
    let mut message = json!({"role": "assistant", "content": text.unwrap_or_default()});
    if !calls.is_empty() {
        message["tool_calls"] = calls.iter().map(tool_call).collect();
    }
    let (mut reasoning, mut details) = (Vec::new(), Vec::new());
    for thought in thoughts {
        match thought {
            Thought::Text(text) => reasoning.push(text.as_str()),
            Thought::Block(detail) => details.push(detail.clone()),
            Thought::Signature(_) => {}
        }
    }
    if !reasoning.is_empty() {
        message["reasoning_content"] = reasoning.join("\n").into();
    }
    if !details.is_empty() {
        message["reasoning_details"] = details.into();
    }
    message
}

fn tool_call(call: &ToolCall) -> Value {
    let arguments = Value::Object(call.arguments.clone()).to_string();
    json!({"type": "function", "id": call.id, "function": {"name": call.name, "arguments": arguments}})
}
