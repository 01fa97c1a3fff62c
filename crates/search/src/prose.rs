//! Documents and queries become the English prose that the model was trained on.
//!
//! Words in other scripts are left out: to the model they all look alike, so they would make any Thai query resemble
//! any Thai description. Keywords rank them instead.

use crate::Document;
use crate::statistics::real;
use crate::words::{plain, runs, words};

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
