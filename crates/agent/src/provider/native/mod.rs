//! Anthropic's Messages, Gemini's API and `OpenAI`'s Responses, spoken through genai. No genai type leaves this module.

mod convert;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatStreamEvent, StreamEnd};
use genai::resolver::{self, AuthData};
use genai::{ModelIden, ServiceTarget};
use tokio::time::{Instant, timeout, timeout_at};

use super::endpoint::Endpoint;
use super::error::Failure;
use super::model::{Api, Model, Provider};
use super::reply::RawReply;
use super::request::Attempt;

/// A format that belongs to one provider.
#[derive(Clone, Copy)]
pub(super) struct Format(AdapterKind);

impl Format {
    /// The format that all of the provider's models use. `None` for chat completions.
    pub(super) fn of_provider(provider: &Provider) -> Option<Self> {
        match provider.api {
            Api::Anthropic => Some(Self(AdapterKind::Anthropic)),
            Api::Gemini => Some(Self(AdapterKind::Gemini)),
            Api::OpenAi | Api::OpenRouter | Api::Compatible => None,
        }
    }

    /// The format that the model uses. `None` for chat completions.
    pub(super) fn of_model(model: &Model) -> Option<Self> {
        match (model.provider.api, AdapterKind::from_model(&model.name)) {
            // OpenAI's newer models keep their reasoning between calls only in the Responses API.
            (Api::OpenAi, Ok(adapter @ AdapterKind::OpenAIResp)) => Some(Self(adapter)),
            _ => Self::of_provider(model.provider),
        }
    }

    /// Asks for one reply. If it is streamed, `on_text` gets each piece of its text.
    pub(super) async fn send(
        self,
        endpoint: &Endpoint,
        attempt: &Attempt<'_>,
        on_text: impl Fn(&str),
    ) -> Result<RawReply, Failure> {
        let streamed = if attempt.stream { self.stream(endpoint, attempt, on_text).await? } else { None };
        match streamed {
            Some(reply) => Ok(reply),
            None => self.send_without_streaming(endpoint, attempt).await,
        }
    }

    /// The names of the endpoint's models.
    pub(super) async fn model_names(self, endpoint: &Endpoint) -> Result<Vec<String>, Failure> {
        Ok(client(endpoint)?.all_model_names(self.0, address_and_key(endpoint)).await?)
    }

    /// `None` if the stream closed with nothing in it, which is all that genai shows of an answer in plain JSON.
    async fn stream(
        self,
        endpoint: &Endpoint,
        attempt: &Attempt<'_>,
        on_text: impl Fn(&str),
    ) -> Result<Option<RawReply>, Failure> {
        let (client, target, options) = (client(endpoint)?, self.target(endpoint, attempt), options(attempt));
        let mut events = client.exec_chat_stream(target, convert::request(attempt), Some(&options)).await?.stream;
        let mut has_content = false;
        let mut deadline = Instant::now() + attempt.limits.content_timeout();
        while let Some(event) = timeout_at(deadline, events.next()).await?.transpose()? {
            match event {
                // For the other two formats, genai also reports an end when the connection merely closes.
                ChatStreamEvent::End(end) if end.captured_stop_reason.is_some() || self.0 == AdapterKind::Anthropic => {
                    return Ok(Some(RawReply { was_streamed: true, ..convert::reply(end) }));
                }
                ChatStreamEvent::Start | ChatStreamEvent::Heartbeat | ChatStreamEvent::End(_) => continue,
                ChatStreamEvent::Chunk(chunk) => on_text(&chunk.content),
                _ => {}
            }
            has_content = true;
            deadline = Instant::now() + attempt.limits.content_timeout();
        }
        if has_content { Err(Failure::EndedEarly) } else { Ok(None) }
    }

    async fn send_without_streaming(self, endpoint: &Endpoint, attempt: &Attempt<'_>) -> Result<RawReply, Failure> {
        let (client, options) = (client(endpoint)?, options(attempt).with_capture_raw_body(true));
        let response = client.exec_chat(self.target(endpoint, attempt), convert::request(attempt), Some(&options));
        let response = timeout(attempt.limits.content_timeout(), response).await??;
        if response.stop_reason.is_none() {
            return Err(Failure::NotAReply(response.captured_raw_body.unwrap_or_default().to_string()));
        }
        Ok(convert::reply(StreamEnd {
            captured_usage: Some(response.usage),
            captured_stop_reason: response.stop_reason,
            captured_content: Some(response.content),
            captured_reasoning_content: response.reasoning_content,
            captured_response_id: None,
        }))
    }

    fn target(self, endpoint: &Endpoint, attempt: &Attempt<'_>) -> ServiceTarget {
        let (endpoint, auth) = address_and_key(endpoint);
        ServiceTarget { endpoint, auth, model: ModelIden::new(self.0, attempt.model.name.as_str()) }
    }
}

fn client(endpoint: &Endpoint) -> genai::Result<genai::Client> {
    genai::Client::builder().with_reqwest(endpoint.http.clone()).build()
}

fn address_and_key(endpoint: &Endpoint) -> (resolver::Endpoint, AuthData) {
    let key = endpoint.key.clone().map_or(AuthData::None, AuthData::Key);
    (resolver::Endpoint::from_owned(endpoint.base.to_string()), key)
}

fn options(attempt: &Attempt<'_>) -> ChatOptions {
    ChatOptions { max_tokens: attempt.limits.max_tokens, ..ChatOptions::default() }
        .with_capture_content(true)
        .with_capture_reasoning_content(true)
        .with_capture_tool_calls(true)
        .with_capture_usage(true)
        .with_stream_header_timeout(attempt.limits.stall_timeout)
        .with_stream_read_timeout(attempt.limits.stall_timeout)
}
