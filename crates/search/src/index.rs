//! Ranks documents for a query: by keywords, and by meaning too once a model is installed.

use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use crate::embedder::{DocumentVectors, Embedder};
use crate::keywords::KeywordIndex;
use crate::statistics::z_scores;
use crate::{Document, Error, model_input};

/// How much of a query is read. A request of several paragraphs fits.
const MAX_QUERY_BYTES: usize = 4096;
/// The weight of the keyword score, relative to the model's.
const KEYWORD_WEIGHT: f32 = 0.3;
/// A document that shares no word with the query is left out if its cosine similarity is below this.
const MIN_SIMILARITY: f32 = 0.1;

/// A fixed list of documents that can be searched from any thread.
///
/// Creating an index is cheap: the work is done by [`prepare`](Self::prepare) or by the first search.
pub struct Index {
    documents: Vec<Document>,
    keywords: OnceLock<KeywordIndex>,
    embedder: Arc<Embedder>,
    vectors: OnceLock<DocumentVectors>,
}

/// The answer to a query.
#[derive(Debug, Default)]
pub struct Ranking {
    /// The positions of the matching documents, best first.
    pub positions: Vec<usize>,
    /// Why the installed model was not used, in which case keywords alone decided.
    pub model_error: Option<Error>,
}

impl Index {
    /// An index that looks for the model, and keeps vectors, under `folder`, which need not exist.
    pub fn new(documents: Vec<Document>, folder: impl Into<PathBuf>) -> Self {
        Self::with_embedder(documents, Arc::new(Embedder::new(folder.into())))
    }

    /// The index of a changed list. It shares the loaded model and the vectors of unchanged documents.
    #[must_use]
    pub fn with_documents(&self, documents: Vec<Document>) -> Self {
        Self::with_embedder(documents, Arc::clone(&self.embedder))
    }

    fn with_embedder(documents: Vec<Document>, embedder: Arc<Embedder>) -> Self {
        Self { documents, keywords: OnceLock::new(), embedder, vectors: OnceLock::new() }
    }

    /// Whether a search would use the model, and so may block for long. Costs one `stat` at most.
    pub fn uses_model(&self) -> bool {
        self.vectors.get().is_some() || self.embedder.has_model()
    }

    /// Does the work of the first search ahead of time. With a model and uncached documents, this blocks for seconds.
    ///
    /// The process may exit before this returns, and the vectors finished by then stay cached.
    pub fn prepare(&self) -> Result<(), Error> {
        self.keywords();
        if self.uses_model() { self.vectors().map(drop) } else { Ok(()) }
    }

    /// The best `limit` documents for `query`. One whose name is the query comes first, and ties go by name.
    ///
    /// Waits for a [`prepare`](Self::prepare) that is under way.
    pub fn search(&self, query: &str, limit: usize) -> Ranking {
        let query = query[..query.floor_char_boundary(MAX_QUERY_BYTES)].trim();
        let keyword_scores = self.keywords().scores(query);
        let (hybrid_scores, model_error) = match self.hybrid_scores(query, &keyword_scores) {
            Ok(scores) => (scores, None),
            Err(error) => (None, Some(error)),
        };
        let scores = hybrid_scores
            .unwrap_or_else(|| keyword_scores.iter().map(|&score| (score > 0.0).then_some(score)).collect());
        Ranking { positions: self.best(query, scores, limit), model_error }
    }

    fn keywords(&self) -> &KeywordIndex {
        self.keywords.get_or_init(|| KeywordIndex::new(&self.documents))
    }

    fn vectors(&self) -> Result<&DocumentVectors, Error> {
        if let Some(vectors) = self.vectors.get() {
            return Ok(vectors);
        }
        let vectors = self.embedder.embed(&self.documents)?;
        Ok(self.vectors.get_or_init(|| vectors))
    }

    /// A score for each document that matches; `None` if there is no model, or nothing in the query that it can read.
    fn hybrid_scores(&self, query: &str, keyword_scores: &[f32]) -> Result<Option<Vec<Option<f32>>>, Error> {
        let model_weight = model_input::latin_share(query);
        if model_weight == 0.0 || !self.uses_model() {
            return Ok(None);
        }
        let similarities = self.vectors()?.similarities(query)?;
        let blended = z_scores(&similarities)
            .zip(z_scores(keyword_scores))
            .map(|(meaning, keywords)| model_weight * meaning + KEYWORD_WEIGHT * keywords);
        let matches = similarities
            .iter()
            .zip(keyword_scores)
            .map(|(&meaning, &keywords)| meaning >= MIN_SIMILARITY || keywords > 0.0);
        Ok(Some(matches.zip(blended).map(|(is_match, score)| is_match.then_some(score)).collect()))
    }

    fn best(&self, query: &str, scores: Vec<Option<f32>>, limit: usize) -> Vec<usize> {
        let candidates = self.documents.iter().zip(scores).enumerate().filter_map(|(position, (document, score))| {
            let score = match &document.name {
                name if name == query => f32::INFINITY,
                name if is_same_name(name, query) => f32::MAX,
                _ => score?,
            };
            Some((score, (&document.name, position)))
        });
        let mut candidates: Vec<_> = candidates.collect();
        let order = |a: &(f32, _), b: &(f32, _)| b.0.total_cmp(&a.0).then_with(|| Ord::cmp(&a.1, &b.1));
        if limit < candidates.len() {
            candidates.select_nth_unstable_by(limit, order);
            candidates.truncate(limit);
        }
        candidates.sort_unstable_by(order);
        candidates.into_iter().map(|(_, (_, position))| position).collect()
    }
}

/// Whether the two differ only in letter case and in whether `-`, `_` or a space separates their words.
fn is_same_name(name: &str, query: &str) -> bool {
    let fold = |byte: u8| if matches!(byte, b'-' | b' ') { b'_' } else { byte.to_ascii_lowercase() };
    name.len() == query.len() && name.bytes().map(fold).eq(query.bytes().map(fold))
}
