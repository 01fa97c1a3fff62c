//! Keyword scores: BM25F over a document's name, description and parameters.
//!
//! A query's terms count in full, terms spelled like them count less, and two that stand side by side in both the
//! query and the document add a little. Weights are worked out when the index is built; a query only adds them up.

use std::collections::HashMap;
use std::hash::Hash;

use crate::Document;
use crate::fuzzy::FuzzyIndex;
use crate::statistics::{inverse_document_frequency, to_f32};
use crate::words::{alphanumeric_runs, normalize, terms};

/// The lower this is, the sooner repeats of a term stop raising the score.
const BM25_K1: f32 = 1.2;
/// How much a term counts for less in a longer field, from zero to one.
const BM25_B: f32 = 0.5;
/// The weights of the name, the description and the parameters.
const FIELD_WEIGHTS: [f32; 3] = [2.0, 1.0, 0.5];
const FUZZY_WEIGHT: f32 = 0.6;
const PAIR_WEIGHT: f32 = 0.25;

/// The term ids in each field of a document, in the order of the text.
type Fields = [Vec<usize>; 3];

pub(crate) struct KeywordIndex {
    documents: usize,
    term_ids: HashMap<String, usize>,
    term_postings: Vec<Postings>,
    pair_ids: HashMap<[usize; 2], usize>,
    pair_postings: Vec<Postings>,
    fuzzy: FuzzyIndex,
}

impl KeywordIndex {
    pub(crate) fn new(documents: &[Document]) -> Self {
        let mut vocabulary = Vocabulary::default();
        let terms: Vec<Fields> = documents.iter().map(|document| vocabulary.fields(document)).collect();
        let mut pair_ids = HashMap::new();
        let mut pairs_in = |field: &[usize]| field.array_windows().map(|&pair| intern(&mut pair_ids, pair)).collect();
        let pairs: Vec<Fields> = terms.iter().map(|fields| fields.each_ref().map(|field| pairs_in(field))).collect();

        let mut spellings = vec![String::new(); vocabulary.ids.len()];
        for (term, &id) in &vocabulary.ids {
            spellings[id].clone_from(term);
        }
        Self {
            documents: documents.len(),
            term_postings: inverted_index(&terms, vocabulary.ids.len()),
            term_ids: vocabulary.ids,
            pair_postings: inverted_index(&pairs, pair_ids.len()),
            pair_ids,
            fuzzy: FuzzyIndex::new(spellings),
        }
    }

    /// The score of each document, which is zero where nothing matches.
    pub(crate) fn scores(&self, query: &str) -> Vec<f32> {
        let terms: Vec<String> = alphanumeric_runs(&normalize(query)).flat_map(terms).collect();
        let pairs = terms.array_windows().filter_map(|[first, second]| {
            self.pair_ids.get(&[*self.term_ids.get(first)?, *self.term_ids.get(second)?])
        });
        let mut scores = vec![0.0; self.documents];
        for &pair in distinct(pairs) {
            let postings = &self.pair_postings[pair];
            for &(document, frequency) in &postings.frequencies {
                scores[document] += PAIR_WEIGHT * postings.idf * frequency;
            }
        }
        let mut best = vec![0.0; self.documents];
        for term in distinct(terms.iter()) {
            // A document counts once for each term of the query, by its best match.
            let matches = self.matches(term);
            for (postings, weight) in &matches {
                for &(document, frequency) in &postings.frequencies {
                    best[document] = f32::max(best[document], weight * frequency);
                }
            }
            for &(document, _) in matches.iter().flat_map(|(postings, _)| &postings.frequencies) {
                scores[document] += std::mem::take(&mut best[document]);
            }
        }
        scores
    }

    /// The postings of `term` and of the terms spelled like it, each with its weight.
    fn matches(&self, term: &str) -> Vec<(&Postings, f32)> {
        let exact = self.term_ids.get(term).map(|&id| &self.term_postings[id]);
        // A rare misspelling of a common word must not outweigh the word.
        let max_idf = exact.map_or(f32::MAX, |postings| postings.idf);
        let similar = self.fuzzy.similar(term).into_iter().map(|(id, similarity)| {
            let postings = &self.term_postings[id];
            (postings, FUZZY_WEIGHT * similarity * postings.idf.min(max_idf))
        });
        similar.chain(exact.map(|postings| (postings, postings.idf))).collect()
    }
}

/// Where one term, or one pair of terms, occurs.
#[derive(Clone, Default)]
struct Postings {
    idf: f32,
    /// Each document that has it, with BM25's saturated term frequency there, from zero to one.
    frequencies: Vec<(usize, f32)>,
}

fn inverted_index(documents: &[Fields], ids: usize) -> Vec<Postings> {
    let mean_lengths = [0, 1, 2].map(|field| {
        let lengths = documents.iter().map(|fields| fields[field].len()).filter(|&length| length > 0);
        to_f32(lengths.clone().sum()) / to_f32(lengths.count().max(1))
    });
    let mut inverted = vec![Postings::default(); ids];
    for (document, fields) in documents.iter().enumerate() {
        for ((field, weight), mean_length) in fields.iter().zip(FIELD_WEIGHTS).zip(mean_lengths) {
            let frequency = weight / (1.0 - BM25_B + BM25_B * to_f32(field.len()) / mean_length);
            for &id in field {
                match inverted[id].frequencies.last_mut() {
                    Some((last, sum)) if *last == document => *sum += frequency,
                    _ => inverted[id].frequencies.push((document, frequency)),
                }
            }
        }
    }
    for Postings { idf, frequencies } in &mut inverted {
        *idf = inverse_document_frequency(frequencies.len(), documents.len());
        for (_, frequency) in frequencies {
            *frequency /= *frequency + BM25_K1;
        }
    }
    inverted
}

/// Gives each term an id. It splits and stems each distinct run of letters only once.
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
            for run in alphanumeric_runs(&normalize(text)) {
                if let Some(ids) = self.ids_by_run.get(run) {
                    field.extend(ids);
                } else {
                    let ids: Vec<usize> = terms(run).into_iter().map(|term| intern(&mut self.ids, term)).collect();
                    field.extend(&ids);
                    self.ids_by_run.insert(run.to_owned(), ids);
                }
            }
        }
        field
    }
}

/// The id of `key`. Ids count from zero in order of first appearance.
fn intern<K: Eq + Hash>(ids: &mut HashMap<K, usize>, key: K) -> usize {
    let next = ids.len();
    *ids.entry(key).or_insert(next)
}

/// Removes duplicates and sorts, so that floating-point sums round the same way on every run.
fn distinct<T: Ord>(items: impl Iterator<Item = T>) -> std::collections::BTreeSet<T> {
    items.collect()
}
