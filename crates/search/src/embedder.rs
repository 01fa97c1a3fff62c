//! Gives documents their vectors: from memory, else from disk, else from the model.
//!
//! One embedder outlives the indexes of a changing catalog, so an edit costs one vector and no second model load.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::cache::{Cache, Key};
use crate::encoder::Encoder;
use crate::vector::Vector;
use crate::{Document, Error, model, prose};

/// Three times the largest catalog that we measure; 47 MB of vectors.
const CACHE_CAPACITY: usize = 30_000;
/// Leaves the rest of a large machine to the user's builds.
const MAX_THREADS: usize = 4;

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
        let mut vectors = HashMap::with_capacity(documents.len());
        let (mut keys, mut missing) = (Vec::new(), Vec::new());
        for passages in documents.iter().map(prose::passages) {
            let key = Key::of(&passages);
            match loaded.vectors.get(&key).cloned().or_else(|| cache.read(&key).map(Arc::new)) {
                Some(vector) => drop(vectors.insert(key.clone(), vector)),
                None => missing.push((key.clone(), passages)),
            }
            keys.push(key);
        }
        if !missing.is_empty() {
            vectors.extend(compute_all(&encoder, &missing, &cache)?);
            if let Err(error) = cache.prune(CACHE_CAPACITY, |key| vectors.contains_key(key)) {
                tracing::debug!("cannot prune the search vectors in {}: {error}", self.folder.display());
            }
        }
        let embedding = Embedding { encoder, vectors: keys.iter().map(|key| Arc::clone(&vectors[key])).collect() };
        loaded.vectors = vectors;
        Ok(embedding)
    }
}

fn compute_all(
    encoder: &Encoder,
    missing: &[(Key, Vec<String>)],
    cache: &Cache,
) -> Result<Vec<(Key, Arc<Vector>)>, Error> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let compute_share = |share: &[(Key, Vec<String>)]| -> Vec<_> {
        let encoder = encoder.sibling();
        share
            .iter()
            .map(|(key, passages)| Ok((key.clone(), Arc::new(compute(&encoder, passages, cache, key)?))))
            .collect()
    };
    std::thread::scope(|scope| {
        let shares = missing.chunks(missing.len().div_ceil(threads));
        let workers: Vec<_> = shares.map(|share| scope.spawn(move || compute_share(share))).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn compute(encoder: &Encoder, passages: &[String], cache: &Cache, key: &Key) -> Result<Vector, Error> {
    // Another process that started on the same catalog may have got here first.
    if let Some(vector) = cache.read(key) {
        return Ok(vector);
    }
    let parts =
        passages.iter().map(|passage| encoder.encode(passage, prose::emphasis)).collect::<Result<Vec<_>, _>>()?;
    let vector = Vector::mean(parts.iter().map(|part| (part.values(), 1.0)));
    // A read-only or full disk costs time at the next start, and nothing now.
    if let Err(error) = cache.write(key, &vector) {
        tracing::debug!("cannot cache a search vector: {error}");
    }
    Ok(vector)
}

impl Embedding {
    /// How close each document is to `query` in meaning, from -1 to 1.
    pub(crate) fn similarities(&self, query: &str) -> Result<Vec<f32>, Error> {
        let query = self.encoder.encode(&prose::readable(query), |_| 1.0)?;
        Ok(self.vectors.iter().map(|vector| vector.similarity(&query)).collect())
    }
}
