//! A request goes to a model, and a whole reply or one clear error comes back.
//!
//! [`chat`] speaks chat completions, and [`native`] the formats that belong to one provider. This module chooses
//! between them and retries what may work a second time.

mod chat;
mod endpoint;
mod error;
mod model;
mod native;
mod reply;
mod request;

use std::cell::Cell;
use std::time::Duration;

use tokio::time::timeout;
use toolbang_tools::Environment;

use self::endpoint::Endpoint;
pub use self::endpoint::SetupError;
use self::error::Failure;
pub use self::error::ProviderError;
pub use self::model::{Model, Provider, UnknownModel};
pub(crate) use self::reply::Completion;
use self::request::Attempt;
pub(crate) use self::request::{ReplyLimits, Request};
use crate::event::Event;

const LISTING_TIMEOUT: Duration = Duration::from_secs(10);

/// A connection to one model.
pub struct Client {
    model: Model,
    endpoint: Endpoint,
    /// Cleared once the model has rejected an image.
    accepts_images: Cell<bool>,
    /// Cleared once the endpoint has answered in plain JSON.
    streams: Cell<bool>,
}

impl Client {
    /// Prepares to talk to `model`, without contacting it.
    pub fn new(model: Model, environment: &Environment) -> Result<Self, SetupError> {
        let endpoint = Endpoint::from_env(model.provider, environment)?;
        Ok(Self { model, endpoint, accepts_images: Cell::new(true), streams: Cell::new(true) })
    }

    /// The model at the other end.
    pub fn model(&self) -> &Model {
        &self.model
    }

    /// Gets one reply, reporting its text as it arrives and every retry. Dropping the future abandons the request.
    pub(crate) async fn complete(
        &self,
        request: Request<'_>,
        limits: ReplyLimits,
        report: impl Fn(Event<'_>),
    ) -> Result<Completion, ProviderError> {
        let mut retries = 0;
        let mut with_images = self.accepts_images.get();
        loop {
            let attempt = Attempt::new(request, &self.model, limits, with_images, self.streams.get());
            let error = match self.send(&attempt, |text| report(Event::TextDelta(text))).await {
                Ok(completion) => {
                    self.accepts_images.set(with_images);
                    return Ok(completion);
                }
                Err(failure) => ProviderError::new(&self.model, &failure, self.endpoint.key.as_deref()),
            };
            match error.retry_delay(retries) {
                Some(delay) => {
                    report(Event::Retrying { error: &error, delay });
                    tokio::time::sleep(delay).await;
                    retries += 1;
                }
                // Providers do not say which models accept images, so try once without them. Otherwise one image in
                // the history would make every later request fail.
                None if with_images && request.has_images() && !error.is_overflow() => with_images = false,
                None => return Err(error),
            }
        }
    }

    async fn send(&self, attempt: &Attempt<'_>, on_text: impl Fn(&str)) -> Result<Completion, Failure> {
        let reply = match native::Format::of_model(&self.model) {
            Some(format) => format.send(&self.endpoint, attempt, &on_text).await?,
            None => chat::send(&self.endpoint, attempt, &on_text).await?,
        };
        if !reply.was_streamed {
            self.streams.set(false);
            if !reply.text.is_empty() {
                on_text(&reply.text);
            }
        }
        reply.finish(&self.model)
    }
}

impl Provider {
    /// Asks the provider which models it has.
    pub async fn models(&'static self, environment: &Environment) -> Result<Vec<Model>, ProviderError> {
        let endpoint = Endpoint::from_env(self, environment)
            .map_err(|error| ProviderError::new(self.name, &error.into(), None))?;
        let listing = async {
            match native::Format::of_provider(self) {
                Some(format) => format.model_names(&endpoint).await,
                None => chat::model_names(&endpoint, LISTING_TIMEOUT).await,
            }
        };
        let names = timeout(LISTING_TIMEOUT, listing).await.unwrap_or(Err(Failure::Stalled));
        let names = names.map_err(|failure| ProviderError::new(self.name, &failure, endpoint.key.as_deref()))?;
        Ok(names.into_iter().map(|name| Model { provider: self, name }).collect())
    }
}
