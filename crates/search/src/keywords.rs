//! Keyword scores: BM25F over a document's name, description and parameters.
//!
//! A query's terms count in full, terms spelled like them count less, and two that stand side by side in both the
//! query and the document add a little. Weights are worked out when the index is built; a query only adds them up.

use std::collections::HashMap;
use std::hash::Hash;

use crate::Document;
use crate::spelling::Spelling;
use crate::statistics::real;
use crate::words::{plain, runs, terms};

const SATURATION: f32 = 1.2;
const LENGTH_PENALTY: f32 = 0.5;
/// Name, description, parameters.
const FIELD_WEIGHTS: [f32; 3] = [2.0, 1.0, 0.5];
const NEAR_TERM_WEIGHT: f32 = 0.6;
const PAIR_WEIGHT: f32 = 0.25;

/// The terms of each field of a document, in order, by number.
type Fields = [Vec<usize>; 3];

pub(crate) struct Keywords {
    documents: usize,
    term_ids: HashMap<String, usize>,
    term_postings: Vec<Postings>,
    pair_ids: HashMap<[usize; 2], usize>,
    pair_postings: Vec<Postings>,
    spelling: Spelling,
}

impl Keywords {
    pub(crate) fn new(documents: &[Document]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let terms: Vec<Fields> = documents.iter().map(|document| vocabulary.fields(document)).collect();
        let mut pair_ids = HashMap::new();
        let mut pairs_in = |field: &[usize]| field.array_windows().map(|&pair| number(&mut pair_ids, pair)).collect();
        let pairs: Vec<Fields> = terms.iter().map(|fields| fields.each_ref().map(|field| pairs_in(field))).collect();

        let mut spellings = vec![String::new(); vocabulary.ids.len()];
        for (term, &id) in &vocabulary.ids {
            spellings[id].clone_from(term);
        }
        Self {
            documents: documents.len(),
            term_postings: invert(&terms, vocabulary.ids.len()),
            term_ids: vocabulary.ids,
            pair_postings: invert(&pairs, pair_ids.len()),
            pair_ids,
            spelling: Spelling::new(spellings),
        }
    }

    /// One score a document; zero where nothing matches.
    pub(crate) fn scores(&self, query: &str) -> Vec<f32> {
        let terms: Vec<String> = runs(&plain(query)).flat_map(terms).collect();
        let pairs = terms.array_windows().filter_map(|[first, second]| {
            self.pair_ids.get(&[*self.term_ids.get(first)?, *self.term_ids.get(second)?])
        });
        let mut scores = vec![0.0; self.documents];
        for &pair in distinct(pairs) {
            let postings = &self.pair_postings[pair];
            for &(document, strength) in &postings.strengths {
                scores[document] += PAIR_WEIGHT * postings.rarity * strength;
            }
        }
        let mut best = vec![0.0; self.documents];
        for term in distinct(terms.iter()) {
            // A document counts once for each term of the query, by its best match.
            let matches = self.matches(term);
            for (postings, weight) in &matches {
                for &(document, strength) in &postings.strengths {
                    best[document] = f32::max(best[document], weight * strength);
                }
            }
            for &(document, _) in matches.iter().flat_map(|(postings, _)| &postings.strengths) {
                scores[document] += std::mem::take(&mut best[document]);
            }
        }
        scores
    }

    /// The postings of `term` and of the terms spelled like it, each with its weight.
    fn matches(&self, term: &str) -> Vec<(&Postings, f32)> {
        let exact = self.term_ids.get(term).map(|&id| &self.term_postings[id]);
        // A rare misspelling of a common word must not outweigh the word.
        let ceiling = exact.map_or(f32::MAX, |postings| postings.rarity);
        let near = self.spelling.near(term).into_iter().map(|(id, likeness)| {
            let postings = &self.term_postings[id];
            (postings, NEAR_TERM_WEIGHT * likeness * postings.rarity.min(ceiling))
        });
        near.chain(exact.map(|postings| (postings, postings.rarity))).collect()
    }
}

/// Where one term, or one pair of terms, occurs.
#[derive(Clone, Default)]
struct Postings {
    rarity: f32,
    /// Each document that has it, and how strongly, from zero to one.
    strengths: Vec<(usize, f32)>,
}

fn invert(documents: &[Fields], ids: usize) -> Vec<Postings> {
    let mean_lengths = [0, 1, 2].map(|field| {
        let lengths = documents.iter().map(|fields| fields[field].len()).filter(|&length| length > 0);
        real(lengths.clone().sum()) / real(lengths.count().max(1))
    });
    let mut inverted = vec![Postings::default(); ids];
    for (document, fields) in documents.iter().enumerate() {
        for ((field, weight), mean_length) in fields.iter().zip(FIELD_WEIGHTS).zip(mean_lengths) {
            let frequency = weight / (1.0 - LENGTH_PENALTY + LENGTH_PENALTY * real(field.len()) / mean_length);
            for &id in field {
                match inverted[id].strengths.last_mut() {
                    Some((last, sum)) if *last == document => *sum += frequency,
                    _ => inverted[id].strengths.push((document, frequency)),
                }
            }
        }
    }
    for Postings { rarity, strengths } in &mut inverted {
        *rarity = ((real(documents.len() - strengths.len()) + 0.5) / (real(strengths.len()) + 0.5)).ln_1p();
        for (_, frequency) in strengths {
            *frequency /= *frequency + SATURATION;
        }
    }
    inverted
}

/// Numbers terms, and analyses each distinct run of letters only once.
#[derive(Default)]
struct Vocabulary {
    ids: HashMap<String, usize>,
    ids_by_run: HashMap<String, Vec<usize>>,
}

impl Vocabulary {
    fn fields(&mut self, document: &Document) -> Fields {
        let parameters = document.parameters.iter().flat_map(crate::Parameter::texts);
        [self.field([&*document.name]), self.field([&*document.description]), self.field(parameters)]
    }

    fn field<'a>(&mut self, texts: impl IntoIterator<Item = &'a str>) -> Vec<usize> {
        let mut field = Vec::new();
        for text in texts {
            for run in runs(&plain(text)) {
                if let Some(ids) = self.ids_by_run.get(run) {
                    field.extend(ids);
                } else {
                    let ids: Vec<usize> = terms(run).into_iter().map(|term| number(&mut self.ids, term)).collect();
                    field.extend(&ids);
                    self.ids_by_run.insert(run.to_owned(), ids);
                }
            }
        }
        field
    }
}

/// The number of `key`, counting from zero in order of first appearance.
fn number<K: Eq + Hash>(numbers: &mut HashMap<K, usize>, key: K) -> usize {
    let next = numbers.len();
    *numbers.entry(key).or_insert(next)
}

/// In a fixed order, so that sums round the same way on every run.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> std::collections::BTreeSet<T> {
    items.collect()
}
