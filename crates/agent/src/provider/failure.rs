//! Why a request failed, and whether and when to send it again.

use std::time::{Duration, SystemTime};

use reqwest::StatusCode;
use reqwest::header::{HeaderMap, RETRY_AFTER};
use serde_json::Value;
use toolbang_tools::http::with_causes;
use toolbang_tools::output::abbreviate;

const MAX_RETRIES: u32 = 4;
const FIRST_DELAY: Duration = Duration::from_millis(500);
/// A provider that asks for a longer wait is reported instead, so that a job does not sit idle for hours.
const LONGEST_WAIT: Duration = Duration::from_mins(2);
const MAX_MESSAGE_CHARS: usize = 600;

/// Providers have no shared code for a full context, only these words.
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

/// A request that brought no usable reply.
#[derive(Debug, thiserror::Error)]
#[error("{message}")]
pub struct ProviderError {
    message: String,
    kind: Kind,
}

#[derive(Debug, PartialEq, Eq)]
enum Kind {
    /// The same request may well work later.
    Passing {
        retry_after: Option<Duration>,
    },
    /// The conversation is too large for the model.
    Overflow,
    Final,
}

impl ProviderError {
    pub(super) fn passing(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Passing { retry_after: None } }
    }

    pub(super) fn stalled() -> Self {
        Self::passing("the reply stalled")
    }

    pub(super) fn ended_early() -> Self {
        Self::passing("the stream ended before the reply was complete")
    }

    pub(super) fn fatal(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Final }
    }

    pub(super) fn overflow(message: impl Into<String>) -> Self {
        Self { message: message.into(), kind: Kind::Overflow }
    }

    pub(crate) fn is_overflow(&self) -> bool {
        self.kind == Kind::Overflow
    }

    /// How long to wait before the next try, or `None` to give up.
    pub(super) fn delay(&self, retries_so_far: u32) -> Option<Duration> {
        let Kind::Passing { retry_after } = self.kind else { return None };
        let backoff = || (FIRST_DELAY * 2_u32.pow(retries_so_far)).mul_f64(0.75 + fastrand::f64() / 4.0);
        (retries_so_far < MAX_RETRIES).then(|| retry_after.unwrap_or_else(backoff)).filter(|&wait| wait <= LONGEST_WAIT)
    }

    /// Says who failed. Some providers quote the key that they reject, so it is taken out.
    pub(super) fn attributed(mut self, source: &str, key: Option<&str>) -> Self {
        // Shorter keys are placeholders such as `none`, which occur in ordinary text.
        if let Some(key) = key.filter(|key| key.len() >= 8) {
            self.message = self.message.replace(key, "[key]");
        }
        self.message = format!("{source}: {}", abbreviate(&self.message, MAX_MESSAGE_CHARS));
        self
    }

    pub(super) fn from_genai(error: &genai::Error) -> Self {
        use genai::Error as Genai;
        use genai::webc::Error as Web;
        match error {
            Genai::HttpError { status, body, headers, .. }
            | Genai::WebModelCall { webc_error: Web::ResponseFailedStatus { status, body, headers }, .. }
            | Genai::WebAdapterCall { webc_error: Web::ResponseFailedStatus { status, body, headers }, .. } => {
                Self::from_status(*status, body, headers)
            }
            // A stream wraps its HTTP error, out of reach of `Error::status`.
            Genai::WebStream { error, .. } => match error.downcast_ref::<Genai>() {
                Some(inner) => Self::from_genai(inner),
                None if error.is::<genai::webc::StreamTimeout>() => Self::stalled(),
                None => Self::passing(with_causes(error.as_ref())),
            },
            Genai::WebAdapterCall { webc_error: Web::Reqwest(error), .. }
            | Genai::WebModelCall { webc_error: Web::Reqwest(error), .. } => Self::passing(with_causes(error)),
            // What had looked like no stream was one that closed after its keep-alives.
            Genai::WebModelCall { webc_error: Web::ResponseFailedNotJson { content_type, .. }, .. }
                if content_type.starts_with("text/event-stream") =>
            {
                Self::ended_early()
            }
            Genai::WebModelCall { webc_error, .. } => Self::not_a_reply(&webc_error.to_string()),
            Genai::ChatResponse { body, .. } => Self::in_stream(&body.to_string()),
            Genai::StreamParse { serde_error, .. } => Self::in_stream(&format!("unreadable reply: {serde_error}")),
            other => Self::fatal(other.to_string()),
        }
    }

    /// The status was a success, and the body is an error or something else altogether.
    pub(super) fn not_a_reply(body: &str) -> Self {
        if names_overflow(body) {
            return Self::overflow(explanation(body));
        }
        Self::fatal(format!("the answer is not a model's reply (check the address): {}", explanation(body)))
    }

    fn in_stream(body: &str) -> Self {
        if names_overflow(body) { Self::overflow(explanation(body)) } else { Self::passing(explanation(body)) }
    }

    fn from_status(status: StatusCode, body: &str, headers: &HeaderMap) -> Self {
        let retry_after = retry_after(headers);
        let kind = match status.as_u16() {
            429 if body.contains("insufficient_quota") => Kind::Final,
            408 | 409 | 429 => Kind::Passing { retry_after },
            413 => Kind::Overflow,
            _ if names_overflow(body) => Kind::Overflow,
            500.. => Kind::Passing { retry_after },
            _ => Kind::Final,
        };
        let advice = match (status.as_u16(), retry_after) {
            (300..=308, _) => " (redirects are not followed: set the final address)".to_owned(),
            (401 | 403, _) => " (check the key)".to_owned(),
            (404, _) => " (check the model's name and the address)".to_owned(),
            (_, Some(wait)) if wait > LONGEST_WAIT => format!(" (try again in {} s)", wait.as_secs()),
            _ => String::new(),
        };
        Self { message: format!("HTTP {}{advice}: {}", status.as_u16(), explanation(body)), kind }
    }
}

fn names_overflow(body: &str) -> bool {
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
        ProviderError::from_status(StatusCode::from_u16(status).unwrap(), body, &headers)
    }

    #[test]
    fn retry_after_is_seconds_or_a_date() {
        assert_eq!(failure(429, "", Some("1.5")).delay(0), Some(Duration::from_millis(1500)));
        let date = httpdate::fmt_http_date(SystemTime::now() + Duration::from_secs(100));
        assert!(failure(503, "", Some(&date)).delay(0).unwrap() > Duration::from_mins(1));
    }

    #[test]
    fn retries_are_bounded_in_number_and_length() {
        assert!(failure(500, "", None).delay(MAX_RETRIES - 1).is_some());
        assert_eq!(failure(500, "", None).delay(MAX_RETRIES), None);
        assert_eq!(failure(429, "", Some("86400")).delay(0), None);
        assert_eq!(failure(429, r#"{"error":{"code":"insufficient_quota"}}"#, None).delay(0), None);
    }

    #[test]
    fn a_full_context_is_told_from_a_rate_limit() {
        assert!(failure(400, r#"{"error":{"code":"context_length_exceeded"}}"#, None).is_overflow());
        assert!(failure(500, "the request exceeds the available context size", None).is_overflow());
        assert!(!failure(429, "Too many tokens a minute: reduce the length of prompts", None).is_overflow());
    }
}
