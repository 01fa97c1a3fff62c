//! Gives documents their vectors. Each document's token vectors come from memory, else from disk, else from the model.
//!
//! One embedder outlives the indexes of a changing catalog, so after an edit the model stays loaded and reads only
//! the document that changed.

use std::collections::HashMap;
use std::num::NonZero;
use std::path::PathBuf;
use std::sync::{Arc, Mutex, PoisonError};

use crate::cache::{Cache, Key};
use crate::encoder::Encoder;
use crate::token_vectors::{TokenVectors, document_vectors};
use crate::vector::Vector;
use crate::{Document, Error, model, model_input};

/// How many documents are kept on disk, at 4 to 8 kB for a typical one: enough for three catalogs of 10,000 tools.
const CACHE_CAPACITY: usize = 30_000;
/// A limit on embedding threads, to leave the rest of a large machine to the user's builds.
const MAX_THREADS: usize = 4;

pub(crate) struct Embedder {
    folder: PathBuf,
    /// Held while vectors are computed: a second caller waits, then finds them here.
    loaded: Mutex<Loaded>,
}

#[derive(Default)]
struct Loaded {
    encoder: Option<Arc<Encoder>>,
    /// The token vectors of the most recent catalog, so that an edit need not read them from disk again.
    vectors: HashMap<Key, Arc<TokenVectors>>,
}

/// The vectors of one list of documents.
pub(crate) struct DocumentVectors {
    encoder: Arc<Encoder>,
    vectors: Vec<Vector>,
}

impl Embedder {
    pub(crate) fn new(folder: PathBuf) -> Self {
        Self { folder, loaded: Mutex::default() }
    }

    pub(crate) fn has_model(&self) -> bool {
        model::is_installed(&self.folder)
    }

    pub(crate) fn embed(&self, documents: &[Document]) -> Result<DocumentVectors, Error> {
        let mut loaded = self.loaded.lock().unwrap_or_else(PoisonError::into_inner);
        let encoder = match &loaded.encoder {
            Some(encoder) => Arc::clone(encoder),
            None => Arc::clone(loaded.encoder.insert(Arc::new(Encoder::load(&self.folder)?))),
        };
        let cache = Cache::under(&self.folder);
        let mut vectors = HashMap::with_capacity(documents.len());
        let (mut keys, mut missing) = (Vec::new(), Vec::new());
        for passages in documents.iter().map(model_input::passages) {
            let key = Key::of(&passages);
            match loaded.vectors.get(&key).cloned().or_else(|| cache.read(&key).map(Arc::new)) {
                Some(found) => drop(vectors.insert(key.clone(), found)),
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
        let catalog: Vec<_> = keys.iter().map(|key| Arc::clone(&vectors[key])).collect();
        loaded.vectors = vectors;
        Ok(DocumentVectors { encoder, vectors: document_vectors(&catalog) })
    }
}

fn compute_all(
    encoder: &Encoder,
    missing: &[(Key, Vec<String>)],
    cache: &Cache,
) -> Result<Vec<(Key, Arc<TokenVectors>)>, Error> {
    let threads = std::thread::available_parallelism().map_or(1, NonZero::get).min(MAX_THREADS);
    let compute_chunk = |chunk: &[(Key, Vec<String>)]| -> Vec<_> {
        let encoder = encoder.for_another_thread();
        chunk
            .iter()
            .map(|(key, passages)| Ok((key.clone(), Arc::new(compute(&encoder, passages, cache, key)?))))
            .collect()
    };
    std::thread::scope(|scope| {
        let chunks = missing.chunks(missing.len().div_ceil(threads));
        let workers: Vec<_> = chunks.map(|chunk| scope.spawn(move || compute_chunk(chunk))).collect();
        workers
            .into_iter()
            .flat_map(|worker| worker.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
            .collect()
    })
}

fn compute(encoder: &Encoder, passages: &[String], cache: &Cache, key: &Key) -> Result<TokenVectors, Error> {
    // Another process that started on the same catalog may have got here first.
    if let Some(vectors) = cache.read(key) {
        return Ok(vectors);
    }
    let outputs = passages.iter().map(|passage| encoder.encode(passage)).collect::<Result<Vec<_>, _>>()?;
    let vectors = TokenVectors::new(&outputs);
    // A read-only or full disk is not an error: the vectors are computed again at the next start.
    if let Err(error) = cache.write(key, &vectors) {
        tracing::debug!("cannot cache search vectors: {error}");
    }
    Ok(vectors)
}

impl DocumentVectors {
    /// How close each document is to `query` in meaning, from -1 to 1.
    pub(crate) fn similarities(&self, query: &str) -> Result<Vec<f32>, Error> {
        let tokens = self.encoder.encode(&model_input::to_ascii(query))?;
        let query = Vector::mean(tokens.into_iter().map(|(_, values)| (values, 1.0)));
        Ok(self.vectors.iter().map(|vector| vector.similarity(&query)).collect())
    }
}
