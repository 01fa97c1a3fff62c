//! Runs the embedding model in this process to turn a text into one vector for each token.

use std::path::Path;
use std::sync::Arc;

use rten::{ModelOptions, RunOptions, ThreadPool, Value, op_registry};
use rten_text::models::{Model as _, WordPiece, WordPieceOptions};
use rten_text::pre_tokenizers::{Bert, PreTokenizer as _};

use crate::Error;
use crate::model::{VOCABULARY, WEIGHTS};
use crate::token_vectors::{EncodedText, TokenId};

/// The length that the model was trained on. The rest of a longer text is matched by keywords only.
const MAX_TOKENS: usize = 128;
const START_TOKEN: TokenId = 101;
const END_TOKEN: TokenId = 102;

type AnyError = Box<dyn std::error::Error>;

pub(crate) struct Encoder {
    network: Arc<rten::Model>,
    word_pieces: Arc<WordPiece>,
    /// Has one thread. Texts are short, so running several at once is faster than splitting one across threads.
    thread_pool: Arc<ThreadPool>,
}

impl Encoder {
    /// Loads the model that is installed in `folder`, after verifying its checksums.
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
        let word_pieces = WordPiece::from_vocab(ids, WordPieceOptions::default());
        Ok(Self::on_own_thread(Arc::new(network), Arc::new(word_pieces)))
    }

    /// An encoder that shares the loaded model and has a thread of its own, so that both can run at once.
    pub(crate) fn for_another_thread(&self) -> Self {
        Self::on_own_thread(Arc::clone(&self.network), Arc::clone(&self.word_pieces))
    }

    fn on_own_thread(network: Arc<rten::Model>, word_pieces: Arc<WordPiece>) -> Self {
        Self { network, word_pieces, thread_pool: Arc::new(ThreadPool::with_num_threads(1)) }
    }

    /// Each text runs alone: in a batch, quantisation would make its vectors depend on the other texts.
    pub(crate) fn encode(&self, text: &str) -> Result<EncodedText, Error> {
        let failed = |error: AnyError| Error::Inference(error.to_string());
        let tokens = self.tokens(text).map_err(failed)?;
        let states = self.run(&tokens).map_err(failed)?;
        Ok(tokens.into_iter().zip(states.as_chunks().0.iter().copied()).collect())
    }

    fn tokens(&self, text: &str) -> Result<Vec<TokenId>, AnyError> {
        let mut tokens = vec![START_TOKEN];
        for word in Bert::new().pre_tokenize(text)? {
            self.word_pieces.encode_with_offsets(word, &mut |_, id| tokens.push(id))?;
            if tokens.len() >= MAX_TOKENS {
                break;
            }
        }
        tokens.truncate(MAX_TOKENS - 1);
        tokens.push(END_TOKEN);
        Ok(tokens)
    }

    /// The model's output vector for each token, one after another.
    fn run(&self, tokens: &[TokenId]) -> Result<Vec<f32>, AnyError> {
        let count = tokens.len();
        let input = |name, values: Vec<i32>| -> Result<_, AnyError> {
            Ok((self.network.node_id(name)?, Value::from_shape([1, count], values)?.into()))
        };
        let inputs = vec![
            input("input_ids", tokens.iter().map(|id| id.cast_signed()).collect())?,
            input("attention_mask", vec![1; count])?,
            input("token_type_ids", vec![0; count])?,
        ];
        let options = RunOptions::default().with_thread_pool(Some(Arc::clone(&self.thread_pool)));
        let [states] = self.network.run_n(inputs, [self.network.node_id("last_hidden_state")?], Some(options))?;
        let (_, states) = states.into_shape_vec::<f32, 3>()?;
        Ok(states)
    }
}
