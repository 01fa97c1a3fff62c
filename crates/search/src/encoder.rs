//! Runs the embedding model in this process: readable text in, a [`Vector`] out.

use std::num::NonZero;
use std::path::Path;
use std::sync::Arc;

use rayon::prelude::*;
use rten::{ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::pre_tokenizers::{Bert, PreTokenizer as _};

use crate::Error;
use crate::model::{VOCABULARY, WEIGHTS};
use crate::vector::Vector;

/// The length that the model was trained on. What follows is left to keywords.
const MAX_TOKENS: usize = 128;
/// Leaves the rest of a large machine to the user's builds.
const MAX_THREADS: usize = 4;
const START_TOKEN: i32 = 101;
const END_TOKEN: i32 = 102;

type Failure = Box<dyn std::error::Error>;

pub(crate) struct Encoder {
    network: rten::Model,
    word_pieces: WordPiece,
    threads: Arc<ThreadPool>,
}

impl Encoder {
    /// Loads the model that is installed in `folder`, after checking every byte of it.
    pub(crate) fn load(folder: &Path) -> Result<Self, Error> {
        let vocabulary = VOCABULARY.read_installed(folder)?;
        let ids = String::from_utf8_lossy(&vocabulary).lines().map(str::to_owned).zip(0..).collect();
        // Naming the operators keeps all the others out of the binary.
        let operators = op_registry!(
            Add,
            Cast,
            Concat,
            DequantizeLinear,
            Div,
            DynamicQuantizeLinear,
            Erf,
            Gather,
            MatMul,
            MatMulInteger,
            Mul,
            Pow,
            ReduceMean,
            Reshape,
            Shape,
            Slice,
            Softmax,
            Sqrt,
            Sub,
            Transpose,
            Unsqueeze
        );
        let network = ModelOptions::with_ops(operators)
            .prepack_weights(true)
            .load(WEIGHTS.read_installed(folder)?)
            .map_err(|error| Error::Inference(error.to_string()))?;
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        Ok(Self {
            network,
            word_pieces: WordPiece::from_vocab(ids, WordPieceOptions::default()),
            threads: Arc::new(ThreadPool::with_num_threads(cores.min(MAX_THREADS))),
        })
    }

    /// Each text runs alone: in a batch, quantisation would make its vector depend on its neighbours.
    pub(crate) fn encode(&self, text: &str) -> Result<Vector, Error> {
        self.tokens(text).and_then(|tokens| self.run(tokens)).map_err(|error| Error::Inference(error.to_string()))
    }

    /// Applies `work` to all `items` on the model's threads, and keeps their order.
    pub(crate) fn map_in_parallel<T: Sync, R: Send>(
        &self,
        items: &[T],
        work: impl Fn(&T) -> Result<R, Error> + Send + Sync,
    ) -> Result<Vec<R>, Error> {
        self.threads.run(|| items.par_iter().map(work).collect())
    }

    fn tokens(&self, text: &str) -> Result<Vec<i32>, Failure> {
        let mut tokens = vec![START_TOKEN];
        for word in Bert::new().pre_tokenize(text)? {
            self.word_pieces.encode_with_offsets(word, &mut |_, id| tokens.push(id.cast_signed()))?;
            if tokens.len() >= MAX_TOKENS {
                break;
            }
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(END_TOKEN);
        Ok(tokens)
    }

    fn run(&self, tokens: Vec<i32>) -> Result<Vector, Failure> {
        let count = tokens.len();
        let input = |name, values: Vec<i32>| -> Result<_, Failure> {
            Ok((self.network.node_id(name)?, Value::from_shape([1, count], values)?.into()))
        };
        let inputs = vec![
            input("input_ids", tokens)?,
            input("attention_mask", vec![1; count])?,
            input("token_type_ids", vec![0; count])?,
        ];
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.threads)));
        let [states] = self.network.run_n(inputs, [self.network.node_id("last_hidden_state")?], Some(options))?;
        let (_, states) = states.into_shape_vec::<f32, 3>()?;
        Ok(Vector::mean(states.as_chunks().0))
    }
}
