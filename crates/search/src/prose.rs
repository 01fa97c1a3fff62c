//! Documents and queries become the English prose that the model was trained on.
//!
//! Words in other scripts are left out: to the model they all look alike, so they would make any Thai query resemble
//! any Thai description. Keywords rank them instead.

use crate::Document;
use crate::statistics::real;
use crate::words::{is_stop_word, plain, runs, words};

const FILLER_EMPHASIS: f32 = 0.3;

/// The texts whose mean is a document's meaning: what the tool does, and the same with its parameters.
///
/// Parameters tell similar tools apart, but on their own they would drown a short description.
pub(crate) fn passages(document: &Document) -> Vec<String> {
    let summary = readable(&format!("{}: {}", spaced(&document.name), document.description));
    if document.parameters.is_empty() {
        return vec![summary];
    }
    let parameters = document.parameters.iter().map(|parameter| {
        readable(&format!(" {}: {} {}", spaced(&parameter.name), parameter.description, parameter.choices.join(", ")))
    });
    let whole = std::iter::once(summary.clone()).chain(parameters).collect();
    vec![summary, whole]
}

/// How much a token counts toward a document's meaning. `##` marks one that continues a word.
pub(crate) fn emphasis(token: &str) -> f32 {
    let is_word = token.trim_start_matches("##").starts_with(char::is_alphanumeric);
    if is_word && !is_stop_word(token) && !is_boilerplate(token) { 1.0 } else { FILLER_EMPHASIS }
}

/// Whether a word could be in the description of any tool.
#[rustfmt::skip]
fn is_boilerplate(word: &str) -> bool {
    matches!(
        word,
        "allows" | "api" | "based" | "data" | "default" | "details" | "e" | "etc" | "find" | "function" | "g" | "get"
        | "gets" | "given" | "help" | "helps" | "including" | "information" | "like" | "list" | "name" | "optional"
        | "provide" | "provides" | "retrieve" | "return" | "returns" | "search" | "specific" | "specified" | "tool"
        | "tools" | "use" | "user" | "users" | "using" | "value" | "various"
    )
}

/// The part of `text` that the model can read.
pub(crate) fn readable(text: &str) -> String {
    plain(text).chars().map(|c| if c.is_ascii_graphic() { c.to_ascii_lowercase() } else { ' ' }).collect()
}

/// The share of the letters of `text` that the model can read.
pub(crate) fn readable_share(text: &str) -> f32 {
    let text = plain(text);
    let letters = text.chars().filter(|c| c.is_alphabetic());
    real(letters.clone().filter(char::is_ascii).count()) / real(letters.count().max(1))
}

fn spaced(identifier: &str) -> String {
    runs(identifier).flat_map(words).collect::<Vec<_>>().join(" ")
}
