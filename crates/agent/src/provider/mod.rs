//! A request goes to a model, and a whole reply or one clear error comes back.
//!
//! genai speaks the protocols. This module adds what it leaves out: retries, a deadline for a silent stream, and the
//! difference between a reply that ended and one that was cut. No genai type leaves it.

mod endpoint;
mod failure;
mod model;
mod reply;
mod request;

use std::cell::Cell;
use std::sync::Arc;
use std::time::Duration;

use futures::StreamExt;
use genai::adapter::AdapterKind;
use genai::chat::{ChatOptions, ChatStreamEvent, ReasoningEffort};
use genai::resolver::AuthData;
use genai::{Headers, ModelIden, ServiceTarget};
use serde_json::json;
use tokio::time::{Instant, timeout_at};
use toolbang_mcp::http_client;
use toolbang_tools::Environment;

use self::endpoint::Endpoint;
pub use self::endpoint::SetupError;
pub use self::failure::ProviderError;
use self::model::Dialect;
pub use self::model::{Model, Provider, UnknownModel};
pub(crate) use self::reply::Completion;
use self::reply::ReasoningDetails;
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
        Ok(Self { link: Link::new(model.provider, environment)?, model, takes_images: Cell::new(true) })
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
        let adapter = self.adapter();
        let author = self.model.to_string();
        let target = ServiceTarget {
            endpoint: self.link.base(),
            auth: self.link.chat_auth(),
            model: ModelIden::new(adapter, self.model.name.as_str()),
        };
        let details = Arc::new(ReasoningDetails::default());
        let options = self.options(limits, &details);
        let response = self.link.genai.exec_chat_stream(target, request.encode(&author, with_images), Some(&options));
        let mut stream = response.await.map_err(|error| ProviderError::from_genai(&error))?.stream;
        let next_deadline = || Instant::now() + limits.stall_timeout * KEEP_ALIVE_FACTOR;
        let mut deadline = next_deadline();
        while let Some(event) = timeout_at(deadline, stream.next()).await.map_err(|_| ProviderError::stalled())? {
            match event.map_err(|error| ProviderError::from_genai(&error))? {
                ChatStreamEvent::Heartbeat => continue,
                ChatStreamEvent::Chunk(chunk) => report(Event::TextDelta(&chunk.content)),
                ChatStreamEvent::End(end) => return reply::decode(end, adapter, author, details.take()),
                _ => {}
            }
            deadline = next_deadline();
        }
        Err(reply::ended_early())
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

    fn options(&self, limits: ReplyLimits, details: &Arc<ReasoningDetails>) -> ChatOptions {
        let mut options = ChatOptions::default()
            .with_capture_content(true)
            .with_capture_reasoning_content(true)
            .with_capture_tool_calls(true)
            .with_capture_usage(true)
            .with_stream_header_timeout(limits.stall_timeout)
            .with_stream_read_timeout(limits.stall_timeout);
        options.max_tokens = limits.max_tokens;
        let dialect = self.model.provider.dialect;
        if matches!(dialect, Dialect::OpenRouter | Dialect::Compatible) {
            // A budget sends nothing here, and stops genai from reading the end of `qwen3-max` as an effort.
            options = options.with_reasoning_effort(ReasoningEffort::Budget(0));
        }
        if dialect == Dialect::OpenRouter {
            options = options.with_raw_frame_sink_arc(details.clone());
            if self.model.name.starts_with("anthropic/") {
                options = options.with_extra_body(json!({"cache_control": {"type": "ephemeral"}}));
            }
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
        let names = match tokio::time::timeout(LISTING_TIMEOUT, listing).await {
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
