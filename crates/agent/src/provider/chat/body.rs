//! The body of a response, read as server-sent events or as JSON, with a limit on its size and on each silence.

use std::future::ready;
use std::time::Duration;

use bytes::Bytes;
use futures::{Stream, StreamExt, TryStreamExt, stream};
use reqwest::header::CONTENT_TYPE;
use reqwest::{RequestBuilder, Response};
use serde_json::Value;
use sse_stream::SseByteStream;
use tokio::time::timeout;

use crate::provider::error::Failure;

/// A stream spends a few hundred bytes on each token, so this leaves room for the longest replies.
const MAX_REPLY_MIB: usize = 256;
const MAX_ERROR_BYTES: usize = 64 << 10;

pub(super) struct Body {
    response: Response,
    read_timeout: Duration,
    /// Everything read so far. Endpoints mislabel their bodies, so one without events is read again as JSON.
    received: Vec<u8>,
}

impl Body {
    /// Sends the request. Any status but a success is an error.
    pub(super) async fn fetch(request: RequestBuilder, read_timeout: Duration) -> Result<Self, Failure> {
        let response = timeout(read_timeout, request.send()).await??;
        let status = response.status();
        let mut body = Self { response, read_timeout, received: Vec::new() };
        if status.is_success() {
            return Ok(body);
        }
        // The status is worth reporting even if the explanation breaks off.
        while body.received.len() < MAX_ERROR_BYTES && matches!(body.next_chunk().await, Ok(Some(_))) {}
        Err(Failure::from_status(status, body.response.headers(), &String::from_utf8_lossy(&body.received)))
    }

    /// The data of each event that has some.
    pub(super) fn events(&mut self) -> impl Stream<Item = Result<String, Failure>> {
        let chunks = stream::try_unfold(self, async |body| Ok(body.next_chunk().await?.map(|chunk| (chunk, body))));
        // An event counts only once a blank line follows it, and some endpoints leave that off the last one.
        let blank_line = stream::once(ready(Ok::<_, Failure>(Bytes::from_static(b"\n\n"))));
        SseByteStream::new(chunks.chain(blank_line))
            .try_filter_map(|event| ready(Ok(event.data.filter(|data| !data.trim().is_empty()))))
            .map_err(|error| match error {
                sse_stream::Error::Body(cause) => cause.downcast().map_or_else(Failure::Network, |failure| *failure),
                other => Failure::Unreadable(other.into()),
            })
    }

    /// The whole body, including what [`Self::events`] has read.
    pub(super) async fn json(mut self) -> Result<Value, Failure> {
        while self.next_chunk().await?.is_some() {}
        let media_type = self.response.headers().get(CONTENT_TYPE).and_then(|value| value.to_str().ok());
        serde_json::from_slice(&self.received)
            .map_err(|_| Failure::not_json(media_type.unwrap_or_default(), &String::from_utf8_lossy(&self.received)))
    }

    async fn next_chunk(&mut self) -> Result<Option<Bytes>, Failure> {
        let chunk = timeout(self.read_timeout, self.response.chunk()).await??;
        self.received.extend_from_slice(chunk.as_deref().unwrap_or_default());
        if self.received.len() > MAX_REPLY_MIB << 20 {
            return Err(Failure::TooLarge { limit_mib: MAX_REPLY_MIB });
        }
        Ok(chunk)
    }
}
