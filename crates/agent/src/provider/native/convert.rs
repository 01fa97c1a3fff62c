//! Our requests become genai's, and its replies and errors become ours.

use genai::chat::{self, CacheControl, ChatMessage, ChatRequest, ChatRole, ContentPart, StreamEnd, ToolResponse};
use genai::{Error, webc};
use serde_json::Value;

use crate::message::{Image, Thought, ToolCall, Usage};
use crate::provider::error::Failure;
use crate::provider::reply::{RawReply, tool_call};
use crate::provider::request::{Attempt, Tool, Turn, UserPart};

/// genai replaces a tool that has one of these names with the provider's built-in one, so ours is sent with a suffix.
const RESERVED_NAMES: &[&str] = &["web_search", "googleSearch", "googleSearchRetrieval", "codeExecution", "urlContext"];
const SUFFIX: &str = "_local";

pub(super) fn request(attempt: &Attempt<'_>) -> ChatRequest {
    let mut messages = vec![ChatMessage::system(attempt.system)];
    messages.extend(attempt.turns.iter().map(message));
    // The first mark caches the tools and instructions for all conversations. The last caches this conversation.
    for index in [0, messages.len() - 1] {
        messages[index].options = Some(CacheControl::Ephemeral.into());
    }
    let mut request = ChatRequest::new(messages);
    request.tools = (!attempt.tools.is_empty()).then(|| attempt.tools.iter().map(tool).collect());
    request
}

fn tool(Tool { name, description, schema }: &Tool<'_>) -> chat::Tool {
    chat::Tool::new(escape(name)).with_description(*description).with_schema(schema.clone())
}

fn message(turn: &Turn<'_>) -> ChatMessage {
    let (role, parts): (_, Vec<_>) = match turn {
        Turn::User(parts) => (ChatRole::User, parts.iter().map(user_part).collect()),
        Turn::Assistant { thoughts, text, calls } => {
            let parts = thoughts.iter().map(thought_part).chain(text.map(ContentPart::from_text));
            (ChatRole::Assistant, parts.chain(calls.iter().map(call_part)).collect())
        }
        Turn::Results(results) => {
            let responses = results.iter().map(|result| ToolResponse::new(&result.call_id, result.text.as_ref()));
            (ChatRole::Tool, responses.map(ContentPart::ToolResponse).collect())
        }
    };
    ChatMessage::new(role, parts)
}

fn user_part(part: &UserPart<'_>) -> ContentPart {
    match part {
        UserPart::Text(text) => ContentPart::from_text(*text),
        UserPart::Image(Image { media_type, base64 }) => {
            ContentPart::from_binary_base64(media_type, base64.as_str(), None)
        }
    }
}

fn thought_part(thought: &Thought) -> ContentPart {
    match thought.clone() {
        Thought::Text(text) => ContentPart::ReasoningContent(text),
        Thought::Signature(signature) => ContentPart::ThoughtSignature(signature),
        Thought::Block(block) => ContentPart::from_custom(block, None),
    }
}

fn call_part(call: &ToolCall) -> ContentPart {
    ContentPart::ToolCall(chat::ToolCall {
        call_id: call.id.clone(),
        fn_name: escape(&call.name),
        fn_arguments: Value::Object(call.arguments.clone()),
        thought_signatures: call.signatures.clone(),
    })
}

pub(super) fn reply(end: StreamEnd) -> RawReply {
    let mut reply = RawReply {
        thinking: end.captured_reasoning_content.unwrap_or_default(),
        usage: end.captured_usage.map_or_default(usage),
        stop_reason: end.captured_stop_reason.map(|reason| reason.raw().to_owned()),
        ..RawReply::default()
    };
    for part in end.captured_content.into_iter().flatten() {
        match part {
            ContentPart::Text(text) => reply.text.push_str(&text),
            ContentPart::ToolCall(call) => reply.calls.push(ToolCall {
                signatures: call.thought_signatures,
                ..tool_call(call.call_id, unescape(&call.fn_name), call.fn_arguments)
            }),
            ContentPart::ReasoningContent(text) => reply.thoughts.push(Thought::Text(text)),
            ContentPart::ThoughtSignature(signature) => reply.thoughts.push(Thought::Signature(signature)),
            ContentPart::Custom(block) => reply.thoughts.push(Thought::Block(block.data)),
            ContentPart::Binary(_) | ContentPart::ToolResponse(_) => {}
        }
    }
    reply
}

fn usage(reported: chat::Usage) -> Usage {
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

fn escape(name: &str) -> String {
    if RESERVED_NAMES.contains(&name) { format!("{name}{SUFFIX}") } else { name.to_owned() }
}

fn unescape(name: &str) -> String {
    name.strip_suffix(SUFFIX).filter(|name| RESERVED_NAMES.contains(name)).unwrap_or(name).to_owned()
}

impl From<Error> for Failure {
    fn from(error: Error) -> Self {
        match error {
            Error::HttpError { status, headers, body, .. } => Self::from_status(status, &headers, &body),
            Error::WebModelCall { webc_error, .. } | Error::WebAdapterCall { webc_error, .. } => match webc_error {
                webc::Error::ResponseFailedStatus { status, headers, body } => {
                    Self::from_status(status, &headers, &body)
                }
                webc::Error::ResponseFailedNotJson { content_type, body } => Self::not_json(&content_type, &body),
                webc::Error::Reqwest(error) => error.into(),
                other => Self::NotAReply(other.to_string()),
            },
            Error::WebStream { error, .. } if error.is::<webc::StreamTimeout>() => Self::Stalled,
            // The HTTP error of a streamed request comes wrapped in this one.
            Error::WebStream { error, .. } => {
                error.downcast::<Error>().map_or_else(Self::Network, |inner| (*inner).into())
            }
            Error::ChatResponse { body, .. } => Self::InStream(body.to_string()),
            Error::ChatResponseGeneration { response_body, .. } => Self::NotAReply(response_body.to_string()),
            // genai also puts the message of a `response.failed` event here, which may say that the context is full.
            Error::StreamParse { serde_error, .. } => Self::InStream(format!("unreadable reply: {serde_error}")),
            other => Self::Other(other.into()),
        }
    }
}
