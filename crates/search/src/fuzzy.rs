//! Finds the indexed terms that are spelled like a given one.
//!
//! Similarity is the share of trigrams (three-letter sequences) in common. It catches typos, the start of a word, a part of a
//! compound, and the endings of languages that have no stemmer here.

use std::collections::HashMap;

use crate::statistics::to_f32;
use crate::words::is_unspaced;

const MIN_SIMILARITY: f32 = 0.5;
/// A shorter term is not matched as a substring, because it would turn up inside unrelated words.
const MIN_SUBSTRING_CHARS: usize = 5;

type Trigram = [char; 3];

pub(crate) struct FuzzyIndex {
    /// Each term with its number of trigrams.
    terms: Vec<(String, usize)>,
    terms_by_trigram: HashMap<Trigram, Vec<usize>>,
}

impl FuzzyIndex {
    pub(crate) fn new(terms: Vec<String>) -> Self {
        let mut index = Self { terms: Vec::with_capacity(terms.len()), terms_by_trigram: HashMap::new() };
        for (id, term) in terms.into_iter().enumerate() {
            let trigrams = trigrams(&term);
            index.terms.push((term, trigrams.len()));
            for trigram in trigrams {
                index.terms_by_trigram.entry(trigram).or_default().push(id);
            }
        }
        index
    }

    /// The ids of the other terms that are spelled like `term`, each with a similarity of at most one.
    pub(crate) fn similar(&self, term: &str) -> Vec<(usize, f32)> {
        // Terms that differ by a digit, such as versions or ticket numbers, are different things and not typos.
        if term.contains(char::is_numeric) {
            return Vec::new();
        }
        let trigrams = trigrams(term);
        let mut sharing: Vec<usize> =
            trigrams.iter().filter_map(|trigram| self.terms_by_trigram.get(trigram)).flatten().copied().collect();
        sharing.sort_unstable();
        let similar = sharing.chunk_by(PartialEq::eq).filter_map(|shared| {
            let (other, other_trigrams) = &self.terms[shared[0]];
            let similarity = to_f32(2 * shared.len()) / to_f32(trigrams.len() + other_trigrams);
            let is_substring = || trigrams.len() >= MIN_SUBSTRING_CHARS && shared.len() > 1 && other.contains(term);
            ((similarity >= MIN_SIMILARITY || is_substring()) && other != term).then_some((shared[0], similarity))
        });
        similar.collect()
    }
}

fn trigrams(term: &str) -> Vec<Trigram> {
    if term.starts_with(is_unspaced) {
        return Vec::new();
    }
    let padded: Vec<char> = [' '].into_iter().chain(term.chars()).chain([' ']).collect();
    let mut trigrams: Vec<Trigram> = padded.array_windows().copied().collect();
    trigrams.sort_unstable();
    trigrams.dedup();
    trigrams
}
