//! Prepares documents and queries for the embedding model, which was trained on English sentences.
//!
//! Words in other scripts are left out: to the model they all look alike, so they would make any Thai query resemble
//! any Thai description. Keywords rank them instead.

use crate::Document;
use crate::statistics::to_f32;
use crate::words::{alphanumeric_runs, normalize, words};

/// The texts whose vectors are averaged for a document: its name and description, then those with its parameters.
///
/// Parameters tell similar tools apart, but on their own they would drown a short description.
pub(crate) fn passages(document: &Document) -> Vec<String> {
    let summary = to_ascii(&format!("{}: {}", split_identifier(&document.name), document.description));
    if document.parameters.is_empty() {
        return vec![summary];
    }
    let parameters = document.parameters.iter().map(|parameter| {
        to_ascii(&format!(
            " {}: {} {}",
            split_identifier(&parameter.name),
            parameter.description,
            parameter.choices.join(", ")
        ))
    });
    let whole = std::iter::once(summary.clone()).chain(parameters).collect();
    vec![summary, whole]
}

/// Lowercases `text`, drops its accents and replaces whatever is still not ASCII with spaces.
pub(crate) fn to_ascii(text: &str) -> String {
    normalize(text).chars().map(|c| if c.is_ascii_graphic() { c.to_ascii_lowercase() } else { ' ' }).collect()
}

/// The share of the letters in `text` that [`to_ascii`] keeps, from zero to one.
pub(crate) fn latin_share(text: &str) -> f32 {
    let text = normalize(text);
    let letters = text.chars().filter(|c| c.is_alphabetic());
    to_f32(letters.clone().filter(char::is_ascii).count()) / to_f32(letters.count().max(1))
}

fn split_identifier(identifier: &str) -> String {
    alphanumeric_runs(identifier).flat_map(words).collect::<Vec<_>>().join(" ")
}
