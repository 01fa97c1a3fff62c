//! Why a request failed, and whether and when to send it again.

use std::error::Error;
use std::fmt::Display;
use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;
use tokio::time::error::Elapsed;
use toolbang_tools::http::with_causes;
use toolbang_tools::output::abbreviate;

use super::endpoint::SetupError;

const MAX_RETRIES: u32 = 4;
const FIRST_DELAY: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is reported instead, so that a job does not sit idle for hours.
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const MAX_MESSAGE_CHARS: usize = 600;

/// Providers share no error code for a full context, so it is recognised by these phrases.
const OVERFLOW_PHRASES: &[&str] = &[
    "context length",
    "context size",
    "context window",
    "context limit",
    "prompt is too long",
    "prompt too long",
    "input is too long",
    "input token count",
    "model token limit",
    "maximum prompt length",
    "prompt exceeds max length",
    "reduce the length",
];

/// A request that brought no usable reply. Its message names the model and never holds the key.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    message: String,
    recovery: Recovery,
}

/// What can be done about a failure.
#[derive(Debug, PartialEq, Eq)]
enum Recovery {
    /// Send the same request again, after the wait that the provider asked for if it named one.
    Retry(Option<Duration>),
    /// Make the conversation smaller, because it does not fit the model's context.
    Compact,
    GiveUp,
}

impl ProviderError {
    pub(super) fn new(model_or_provider: impl Display, failure: &Failure, key: Option<&str>) -> Self {
        let mut message = failure.to_string();
        // Some providers quote the key that they reject. A short key is a placeholder such as `none`, and masking it
        // would garble ordinary words.
        if let Some(key) = key.filter(|key| key.len() >= 8) {
            message = message.replace(key, "[key]");
        }
        let message = format!("{model_or_provider}: {}", abbreviate(&message, MAX_MESSAGE_CHARS));
        Self { message, recovery: failure.recovery() }
    }

    /// Whether the conversation is too large for the model.
    pub(crate) fn is_overflow(&self) -> bool {
        self.recovery == Recovery::Compact
    }

    /// How long to wait before the next try, or `None` to give up.
    pub(super) fn retry_delay(&self, retries_so_far: u32) -> Option<Duration> {
        let Recovery::Retry(retry_after) = self.recovery else { return None };
        let backoff = || (FIRST_DELAY * 2_u32.pow(retries_so_far)).mul_f64(0.75 + fastrand::f64() / 4.0);
        (retries_so_far < MAX_RETRIES).then(|| retry_after.unwrap_or_else(backoff)).filter(|&wait| wait <= LONGEST_WAIT)
    }
}

type Cause = Box<dyn Error + Send + Sync>;

/// What went wrong with one try. It may quote the key, so it is shown only as a [`ProviderError`].
#[derive(Debug, thiserror::Error)]
pub(super) enum Failure {
    #[error(transparent)]
    Setup(#[from] SetupError),
    #[error("{}", with_causes(.0.as_ref()))]
    Network(Cause),
    #[error("HTTP {status}{}: {}", advice(*.status, *.retry_after), explanation(.body))]
    Status { status: u16, retry_after: Option<Duration>, body: String },
    /// The status is a success, but this body is an error or something else altogether.
    #[error("the answer is not a model's reply (check the address): {}", explanation(.0))]
    NotAReply(String),
    #[error("the answer is larger than {limit_mib} MiB (check the address)")]
    TooLarge { limit_mib: usize },
    /// The provider sent this error in the middle of a stream.
    #[error("{}", explanation(.0))]
    InStream(String),
    #[error("unreadable reply: {0}")]
    Unreadable(Cause),
    #[error("the reply stalled")]
    Stalled,
    #[error("the stream ended before the reply was complete")]
    EndedEarly,
    #[error("the reply filled the model's context")]
    ContextFull,
    /// The reply has this stop reason, which comes from a content filter.
    #[error("the reply was withheld ({0})")]
    Filtered(String),
    /// The reply has this stop reason, which says that the provider gave up on it.
    #[error("the reply failed ({0})")]
    Aborted(String),
    #[error(transparent)]
    Other(Cause),
}

impl Failure {
    pub(super) fn from_status(status: StatusCode, headers: &HeaderMap, body: &str) -> Self {
        Self::Status { status: status.as_u16(), retry_after: retry_after(headers), body: body.to_owned() }
    }

    /// The status is a success, but the body has no events and is not JSON.
    pub(super) fn not_json(media_type: &str, body: &str) -> Self {
        if media_type.starts_with("text/event-stream") || body.trim().is_empty() {
            return Self::EndedEarly;
        }
        Self::NotAReply(format!("{media_type} {body}"))
    }

    fn recovery(&self) -> Recovery {
        match self {
            Self::Status { status, retry_after, body } => match status {
                429 if body.contains("insufficient_quota") => Recovery::GiveUp,
                408 | 409 | 429 => Recovery::Retry(*retry_after),
                413 => Recovery::Compact,
                _ if mentions_overflow(body) => Recovery::Compact,
                500.. => Recovery::Retry(*retry_after),
                _ => Recovery::GiveUp,
            },
            Self::NotAReply(body) | Self::InStream(body) if mentions_overflow(body) => Recovery::Compact,
            Self::ContextFull => Recovery::Compact,
            Self::Network(_)
            | Self::InStream(_)
            | Self::Unreadable(_)
            | Self::Stalled
            | Self::EndedEarly
            | Self::Aborted(_) => Recovery::Retry(None),
            Self::Setup(_) | Self::NotAReply(_) | Self::TooLarge { .. } | Self::Filtered(_) | Self::Other(_) => {
                Recovery::GiveUp
            }
        }
    }
}

impl From<reqwest::Error> for Failure {
    fn from(error: reqwest::Error) -> Self {
        Self::Network(error.into())
    }
}

impl From<Elapsed> for Failure {
    fn from(_: Elapsed) -> Self {
        Self::Stalled
    }
}

fn advice(status: u16, retry_after: Option<Duration>) -> String {
    match (status, retry_after) {
        (300..=308, _) => " (redirects are not followed: set the final address)".to_owned(),
        (401 | 403, _) => " (check the key)".to_owned(),
        (404, _) => " (check the model's name and the address)".to_owned(),
        (_, Some(wait)) if wait > LONGEST_WAIT => format!(" (try again in {} s)", wait.as_secs()),
        _ => String::new(),
    }
}

fn mentions_overflow(body: &str) -> bool {
    let body = body.to_ascii_lowercase().replace('_', " ");
    OVERFLOW_PHRASES.iter().any(|phrase| body.contains(phrase))
}

/// The sentence inside a JSON error body, or else the body on one line.
fn explanation(body: &str) -> String {
    let json = serde_json::from_str::<Value>(body).unwrap_or_default();
    let sentence = ["/error/message", "/message", "/error", "/detail"].iter().find_map(|at| json.pointer(at)?.as_str());
    sentence.unwrap_or(body).split_whitespace().collect::<Vec<_>>().join(" ")
}

fn retry_after(headers: &HeaderMap) -> Option<Duration> {
    let value = headers.get(RETRY_AFTER)?.to_str().ok()?.trim();
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => Some(httpdate::parse_http_date(value).ok()?.duration_since(SystemTime::now()).unwrap_or_default()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn failure(status: u16, body: &str, retry_after: Option<&str>) -> ProviderError {
        let headers = retry_after.map(|value| (RETRY_AFTER, value.parse().unwrap())).into_iter().collect();
        ProviderError::new("local", &Failure::from_status(StatusCode::from_u16(status).unwrap(), &headers, body), None)
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(failure(429, "", Some("1.5")).retry_delay(0), Some(Duration::from_millis(1500)));
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
        assert!(failure(503, "", Some(&date)).retry_delay(0).unwrap() > Duration::from_mins(1));
    }

    #[test]
    fn retries_are_bounded_in_number_and_length() {
        assert!(failure(500, "", None).retry_delay(MAX_RETRIES - 1).is_some());
        assert_eq!(failure(500, "", None).retry_delay(MAX_RETRIES), None);
        assert_eq!(failure(429, "", Some("86400")).retry_delay(0), None);
        assert_eq!(failure(429, r#"{"error":{"code":"insufficient_quota"}}"#, None).retry_delay(0), None);
    }

    #[test]
    fn a_full_context_is_told_from_a_rate_limit() {
        assert!(failure(400, r#"{"error":{"code":"context_length_exceeded"}}"#, None).is_overflow());
        assert!(failure(500, "the request exceeds the available context size", None).is_overflow());
        assert!(!failure(429, "Too many tokens a minute: reduce the length of prompts", None).is_overflow());
    }
}
