//! A request goes to a model, and a whole reply or one clear error comes back.
//!
//! genai speaks the protocols. This module adds what it leaves out: retries, a deadline for a silent stream, the
//! difference between a reply that ended and one that was cut, and the many dialects of chat completions. No genai
//! type leaves it.

mod calls;
mod chat;
mod endpoint;
mod failure;
mod frames;
mod model;
mod reply;
mod request;

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatRequest, ChatStreamEvent, ReasoningEffort, StreamEnd};
use genai::resolver::AuthData;
use genai::{Headers, ModelIden, ServiceTarget};
use serde_json::{Value, json};
use tokio::time::{Instant, timeout, timeout_at};
use toolbang_tools::Environment;
use toolbang_tools::http::client as http_client;

use self::chat::ChatReply;
use self::endpoint::Endpoint;
pub use self::endpoint::SetupError;
pub use self::failure::ProviderError;
use self::frames::Frames;
use self::model::Dialect;
pub use self::model::{Model, Provider, UnknownModel};
pub(crate) use self::reply::Completion;
pub(crate) use self::request::Request;
use crate::event::Event;

/// A stream that sends only keep-alives may be a model that reasons out of sight, so it gets this much longer.
const KEEP_ALIVE_FACTOR: u32 = 4;
const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection to one model.
pub struct Client {
    model: Model,
    link: Link,
    /// Cleared once the model has turned an image down.
    takes_images: Cell<bool>,
    /// Cleared once the endpoint has turned out to answer in plain JSON.
    streams: Cell<bool>,
}

/// The bounds on one reply.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ReplyLimits {
    pub stall_timeout: Duration,
    pub max_tokens: Option<u32>,
}

impl Client {
    /// Prepares to talk to `model`, without contacting it.
    pub fn new(model: Model, environment: &Environment) -> Result<Self, SetupError> {
        Ok(Self {
            link: Link::new(model.provider, environment)?,
            model,
            takes_images: Cell::new(true),
            streams: Cell::new(true),
        })
    }

    /// The model at the other end.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Gets one reply, reporting its pieces and every retry. Dropping the future abandons the request.
    pub(crate) async fn complete(
        &self,
        request: Request<'_>,
        limits: ReplyLimits,
        report: impl Fn(Event<'_>),
    ) -> Result<Completion, ProviderError> {
        let mut retries = 0;
        let mut with_images = self.takes_images.get();
        loop {
            let error = match self.attempt(request, with_images, limits, &report).await {
                Ok(completion) => {
                    self.takes_images.set(with_images);
                    return Ok(completion);
                }
                Err(error) => error.attributed(&self.model.to_string(), self.link.endpoint.key.as_deref()),
            };
            match error.delay(retries) {
                Some(delay) => {
                    report(Event::Retrying { error: &error, delay });
                    tokio::time::sleep(delay).await;
                    retries += 1;
                }
                // Nothing says which models can see, and one image would otherwise fail every later request.
                None if with_images && request.has_images() && !error.is_overflow() => with_images = false,
                None => return Err(error),
            }
        }
    }

    async fn attempt(
        &self,
        request: Request<'_>,
        with_images: bool,
        limits: ReplyLimits,
        report: &impl Fn(Event<'_>),
    ) -> Result<Completion, ProviderError> {
        let author = self.model.to_string();
        let encoded = || request.encode(&author, with_images);
        let streamed = if self.streams.get() { self.streamed(encoded(), limits, report).await? } else { None };
        let end = if let Some(end) = streamed {
            end
        } else {
            // genai does not hand over a body that is no stream, so the first such reply is asked for twice.
            let end = self.whole(encoded(), limits).await?;
            self.streams.set(false);
            for text in end.captured_texts().into_iter().flatten().filter(|text| !text.is_empty()) {
                report(Event::TextDelta(text));
            }
            end
        };
        reply::decode(end, self.adapter(), author)
    }

    /// Gives `None` if the endpoint answered with something other than a stream.
    async fn streamed(
        &self,
        request: ChatRequest,
        limits: ReplyLimits,
        report: &impl Fn(Event<'_>),
    ) -> Result<Option<StreamEnd>, ProviderError> {
        let frames = Arc::new(Frames::default());
        let options = self.options(limits).with_raw_frame_sink_arc(frames.clone());
        let response = self.link.genai.exec_chat_stream(self.target(), request, Some(&options));
        let mut stream = response.await.map_err(|error| ProviderError::from_genai(&error))?.stream;
        let mut chat = self.speaks_chat().then(ChatReply::default);
        let next_deadline = || Instant::now() + limits.stall_timeout * KEEP_ALIVE_FACTOR;
        let mut deadline = next_deadline();
        let end = loop {
            let event = timeout_at(deadline, stream.next()).await.map_err(|_| ProviderError::stalled())?;
            for frame in frames.take() {
                if let Some(text) = chat.as_mut().map(|chat| chat.add(&frame)).filter(|text| !text.is_empty()) {
                    report(Event::TextDelta(text));
                }
            }
            match event {
                None => break None,
                Some(Ok(ChatStreamEvent::End(end))) => break Some(end),
                Some(Ok(ChatStreamEvent::Heartbeat)) => continue,
                Some(Ok(ChatStreamEvent::Chunk(chunk))) if chat.is_none() => report(Event::TextDelta(&chunk.content)),
                // genai takes `"error": null` for an error.
                Some(Ok(_) | Err(genai::Error::ChatResponse { body: Value::Null, .. })) => {}
                Some(Err(error)) => return Err(ProviderError::from_genai(&error)),
            }
            deadline = next_deadline();
        };
        match (chat, end) {
            _ if frames.were_no_stream() => Ok(None),
            (Some(chat), end) if end.is_some() || chat.is_finished() => Ok(Some(self.end_of(chat))),
            (None, Some(end)) => Ok(Some(end)),
            _ => Err(ProviderError::ended_early()),
        }
    }

    async fn whole(&self, request: ChatRequest, limits: ReplyLimits) -> Result<StreamEnd, ProviderError> {
        let options = self.options(limits).with_capture_raw_body(true);
        let response = self.link.genai.exec_chat(self.target(), request, Some(&options));
        let response = timeout(limits.stall_timeout * KEEP_ALIVE_FACTOR, response).await;
        let body = match response.map_err(|_| ProviderError::stalled())? {
            Ok(response) if !self.speaks_chat() && response.stop_reason.is_some() => {
                return Ok(StreamEnd {
                    captured_usage: Some(response.usage),
                    captured_stop_reason: response.stop_reason,
                    captured_content: Some(response.content),
                    captured_reasoning_content: response.reasoning_content,
                    captured_response_id: None,
                });
            }
            Ok(response) => response.captured_raw_body.unwrap_or_default(),
            Err(genai::Error::ChatResponseGeneration { response_body, .. }) => *response_body,
            Err(error) => return Err(ProviderError::from_genai(&error)),
        };
        if !self.speaks_chat() || !body["choices"][0]["message"].is_object() {
            return Err(ProviderError::not_a_reply(&body.to_string()));
        }
        let mut chat = ChatReply::default();
        chat.add(&body);
        Ok(self.end_of(chat))
    }

    fn end_of(&self, chat: ChatReply) -> StreamEnd {
        chat.into_end(self.model.provider.dialect == Dialect::OpenRouter)
    }

    fn target(&self) -> ServiceTarget {
        let model = ModelIden::new(self.adapter(), self.model.name.as_str());
        ServiceTarget { endpoint: self.link.base(), auth: self.link.chat_auth(), model }
    }

    fn speaks_chat(&self) -> bool {
        matches!(self.adapter(), AdapterKind::OpenAI | AdapterKind::OpenRouter)
    }

    fn adapter(&self) -> AdapterKind {
        match self.model.provider.dialect.adapter() {
            // OpenAI's reasoning models keep their reasoning between calls only in the Responses API.
            AdapterKind::OpenAI if matches!(AdapterKind::from_model(&self.model.name), Ok(AdapterKind::OpenAIResp)) => {
                AdapterKind::OpenAIResp
            }
            adapter => adapter,
        }
    }

    fn options(&self, limits: ReplyLimits) -> ChatOptions {
        let genai_reads = !self.speaks_chat();
        let mut options = ChatOptions::default()
            .with_capture_content(genai_reads)
            .with_capture_reasoning_content(genai_reads)
            .with_capture_tool_calls(genai_reads)
            .with_capture_usage(true)
            .with_stream_header_timeout(limits.stall_timeout)
            .with_stream_read_timeout(limits.stall_timeout);
        options.max_tokens = limits.max_tokens;
        let dialect = self.model.provider.dialect;
        if matches!(dialect, Dialect::OpenRouter | Dialect::Compatible) {
            // A budget sends nothing here, and stops genai from reading the end of `qwen3-max` as an effort.
            options = options.with_reasoning_effort(ReasoningEffort::Budget(0));
        }
        if dialect == Dialect::OpenRouter && self.model.name.starts_with("anthropic/") {
            options = options.with_extra_body(json!({"cache_control": {"type": "ephemeral"}}));
        }
        options
    }
}

impl Provider {
    /// Asks the provider which models it has.
    pub async fn models(&'static self, environment: &Environment) -> Result<Vec<Model>, ProviderError> {
        let link = Link::new(self, environment).map_err(|error| ProviderError::fatal(error.to_string()))?;
        let auth = link.endpoint.key.clone().map_or(AuthData::None, AuthData::Key);
        let listing = link.genai.all_model_names(self.dialect.adapter(), (link.base(), auth));
        let names = match timeout(LISTING_TIMEOUT, listing).await {
            Ok(names) => names.map_err(|error| ProviderError::from_genai(&error)),
            Err(_) => Err(ProviderError::passing("no answer")),
        };
        let names = names.map_err(|error| error.attributed(self.name, link.endpoint.key.as_deref()))?;
        Ok(names.into_iter().map(|name| Model { provider: self, name }).collect())
    }
}

impl Dialect {
    fn adapter(self) -> AdapterKind {
        match self {
            Self::Anthropic => AdapterKind::Anthropic,
            Self::Gemini => AdapterKind::Gemini,
            Self::OpenAi => AdapterKind::OpenAI,
            // This adapter sends plain chat completions to the address it is given. Z.ai's ignores the address.
            Self::OpenRouter | Self::Compatible => AdapterKind::OpenRouter,
        }
    }
}

struct Link {
    endpoint: Endpoint,
    genai: genai::Client,
}

impl Link {
    fn new(provider: &Provider, environment: &Environment) -> Result<Self, SetupError> {
        let endpoint = Endpoint::from_env(provider, environment)?;
        let http = http_client(&endpoint.base, false).map_err(|error| SetupError::Client(error.to_string()))?;
        let genai = genai::Client::builder().with_reqwest(http).build();
        Ok(Self { endpoint, genai: genai.map_err(|error| SetupError::Client(error.to_string()))? })
    }

    fn base(&self) -> genai::resolver::Endpoint {
        genai::resolver::Endpoint::from_owned(self.endpoint.base.to_string())
    }

    fn chat_auth(&self) -> AuthData {
        self.endpoint.key.clone().map_or_else(
            // Overriding the request is genai's only way to send no `Authorization` header.
            || {
                let mut url = self.endpoint.base.clone();
                url.set_path(&format!("{}chat/completions", url.path()));
                AuthData::RequestOverride { url: url.into(), headers: Headers::default() }
            },
            AuthData::Key,
        )
    }
}
