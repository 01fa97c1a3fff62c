//! Finds the indexed terms that are spelled like a given one.
//!
//! Likeness is the share of three-letter sequences in common. It catches slips, the start of a word, a part of a
//! compound, and the endings of languages that have no stemmer here.

use std::collections::HashMap;

use crate::statistics::real;
use crate::words::is_unspaced;

const MIN_LIKENESS: f32 = 0.5;
/// Shorter terms turn up inside unrelated words.
const MIN_PART_CHARS: usize = 5;

type Trigram = [char; 3];

pub(crate) struct Spelling {
    /// Each term with its number of trigrams.
    terms: Vec<(String, usize)>,
    terms_by_trigram: HashMap<Trigram, Vec<usize>>,
}

impl Spelling {
    pub(crate) fn new(terms: Vec<String>) -> Self {
        let mut spelling = Self { terms: Vec::with_capacity(terms.len()), terms_by_trigram: HashMap::new() };
        for (id, term) in terms.into_iter().enumerate() {
            let trigrams = trigrams(&term);
            spelling.terms.push((term, trigrams.len()));
            for trigram in trigrams {
                spelling.terms_by_trigram.entry(trigram).or_default().push(id);
            }
        }
        spelling
    }

    /// The positions of the other terms that are like `term`, each with a likeness of at most one.
    pub(crate) fn near(&self, term: &str) -> Vec<(usize, f32)> {
        // One digit makes another version or another ticket, not a slip.
        if term.contains(char::is_numeric) {
            return Vec::new();
        }
        let trigrams = trigrams(term);
        let mut sharing: Vec<usize> =
            trigrams.iter().filter_map(|trigram| self.terms_by_trigram.get(trigram)).flatten().copied().collect();
        sharing.sort_unstable();
        let near = sharing.chunk_by(PartialEq::eq).filter_map(|shared| {
            let (other, other_trigrams) = &self.terms[shared[0]];
            let likeness = real(2 * shared.len()) / real(trigrams.len() + other_trigrams);
            let is_part = || trigrams.len() >= MIN_PART_CHARS && shared.len() > 1 && other.contains(term);
            ((likeness >= MIN_LIKENESS || is_part()) && other != term).then_some((shared[0], likeness))
        });
        near.collect()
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
