//! Gives documents their vectors: from memory, else from disk, else from the model.
//!
//! One embedder outlives the indexes of a changing catalog, so an edit costs one vector and no second model load.

use std::collections::HashMap;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::cache::{Cache, Key};
use crate::encoder::Encoder;
use crate::vector::Vector;
use crate::{Document, Error, model, prose};

/// Three times the largest catalog that we measure; 47 MB of vectors.
const CACHE_CAPACITY: usize = 30_000;

pub(crate) struct Embedder {
    folder: PathBuf,
    /// Held while vectors are computed: a second caller waits, then finds them here.
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    encoder: Option<Arc<Encoder>>,
    /// Those of the documents that were embedded last.
    vectors: HashMap<Key, Arc<Vector>>,
}

/// The vectors of one list of documents.
pub(crate) struct Embedding {
    encoder: Arc<Encoder>,
    vectors: Vec<Arc<Vector>>,
}

impl Embedder {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, loaded: Mutex::default() }
    }

    pub(crate) fn has_model(&self) -> bool {
        model::is_installed(&self.folder)
    }

    pub(crate) fn embed(&self, documents: &[Document]) -> Result<Embedding, Error> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let encoder = match &loaded.encoder {
            Some(encoder) => Arc::clone(encoder),
            None => Arc::clone(loaded.encoder.insert(Arc::new(Encoder::load(&self.folder)?))),
        };
        let cache = Cache::under(&self.folder);
        let found = encoder.map_in_parallel(documents, |document| {
            let passages = prose::passages(document);
            let key = Key::of(&passages);
            let (vector, is_new) = match loaded.vectors.get(&key).cloned().or_else(|| cache.read(&key).map(Arc::new)) {
                Some(vector) => (vector, false),
                None => (Arc::new(compute(&encoder, &passages, &cache, &key)?), true),
            };
            Ok((key, vector, is_new))
        })?;

        let has_written = found.iter().any(|(_, _, is_new)| *is_new);
        let vectors = found.iter().map(|(_, vector, _)| Arc::clone(vector)).collect();
        loaded.vectors = found.into_iter().map(|(key, vector, _)| (key, vector)).collect();
        if has_written && let Err(error) = cache.prune(CACHE_CAPACITY, |key| loaded.vectors.contains_key(key)) {
            tracing::debug!("cannot prune the search vectors in {}: {error}", self.folder.display());
        }
        Ok(Embedding { encoder, vectors })
    }
}

fn compute(encoder: &Encoder, passages: &[String], cache: &Cache, key: &Key) -> Result<Vector, Error> {
    let parts = passages.iter().map(|passage| encoder.encode(passage)).collect::<Result<Vec<_>, _>>()?;
    let vector = Vector::mean(parts.iter().map(Vector::values));
    // A read-only or full disk costs time at the next start, and nothing now.
    if let Err(error) = cache.write(key, &vector) {
        tracing::debug!("cannot cache a search vector: {error}");
    }
    Ok(vector)
}

impl Embedding {
    /// How close each document is to `query` in meaning, from -1 to 1.
    pub(crate) fn similarities(&self, query: &str) -> Result<Vec<f32>, Error> {
        let query = self.encoder.encode(&prose::readable(query))?;
        Ok(self.vectors.iter().map(|vector| vector.similarity(&query)).collect())
    }
}
