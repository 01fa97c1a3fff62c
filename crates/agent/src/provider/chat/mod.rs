//! `OpenAI`'s chat completions, which most providers imitate, each with differences of its own.
//!
//! Requests keep to what all of them accept. Replies are read leniently, but only a complete one is returned.

mod body;
mod calls;
mod reply;
mod request;

use std::pin::pin;
use std::time::Duration;

use futures::TryStreamExt;
use reqwest::Method;
use serde_json::Value;
use tokio::time::{Instant, timeout, timeout_at};

use self::body::Body;
use self::reply::ReplyBuilder;
use super::endpoint::Endpoint;
use super::error::Failure;
use super::model::Api;
use super::reply::RawReply;
use super::request::Attempt;

/// Asks for one reply. If it is streamed, `on_text` gets each piece of its text.
pub(super) async fn send(
    endpoint: &Endpoint,
    attempt: &Attempt<'_>,
    on_text: impl Fn(&str),
) -> Result<RawReply, Failure> {
    let content_timeout = attempt.limits.content_timeout();
    let read_timeout = if attempt.stream { attempt.limits.stall_timeout } else { content_timeout };
    let request = endpoint.request(Method::POST, "chat/completions").json(&request::encode(attempt));
    let mut body = timeout(content_timeout, Body::fetch(request, read_timeout)).await??;

    let mut reply = ReplyBuilder::new(attempt.model.provider.api == Api::OpenRouter);
    let was_streamed = read_stream(&mut body, &mut reply, content_timeout, on_text).await?;
    if !was_streamed {
        let json = body.json().await?;
        if !json["choices"][0]["message"].is_object() {
            return Err(Failure::NotAReply(json.to_string()));
        }
        reply.add(&json);
    }
    Ok(RawReply { was_streamed, ..reply.build() })
}

/// Adds the body's events to `reply`, and says whether there were any.
async fn read_stream(
    body: &mut Body,
    reply: &mut ReplyBuilder,
    content_timeout: Duration,
    on_text: impl Fn(&str),
) -> Result<bool, Failure> {
    let mut events = pin!(body.events());
    let mut has_events = false;
    let mut deadline = Instant::now() + content_timeout;
    while let Some(data) = timeout_at(deadline, events.try_next()).await?? {
        has_events = true;
        if data.trim() == "[DONE]" {
            return Ok(true);
        }
        let chunk: Value = serde_json::from_str(&data).map_err(|error| Failure::Unreadable(error.into()))?;
        if !chunk["error"].is_null() {
            return Err(Failure::InStream(chunk["error"].to_string()));
        }
        if reply::has_content(&chunk) {
            deadline = Instant::now() + content_timeout;
        }
        let text = reply.add(&chunk);
        if !text.is_empty() {
            on_text(text);
        }
    }
    // Some endpoints never send `[DONE]`, so a stop reason also shows that the reply is complete.
    if has_events && !reply.has_stop_reason() { Err(Failure::EndedEarly) } else { Ok(has_events) }
}

/// The names of the endpoint's models.
pub(super) async fn model_names(endpoint: &Endpoint, read_timeout: Duration) -> Result<Vec<String>, Failure> {
    let json = Body::fetch(endpoint.request(Method::GET, "models"), read_timeout).await?.json().await?;
    let models = json["data"].as_array().ok_or_else(|| Failure::NotAReply(json.to_string()))?;
    Ok(models.iter().filter_map(|model| model["id"].as_str()).map(str::to_owned).collect())
}
