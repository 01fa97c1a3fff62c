//! A document's vector is the mean of its token vectors, each weighted by how rare the token is in the catalog.
//!
//! The weights change whenever any document does, but the model's output for a document does not. So that output is
//! what is cached, and [`document_vectors`] applies the weights in memory without running the model.

use std::collections::{BTreeMap, HashMap};
use std::sync::Arc;

use crate::statistics::{inverse_document_frequency, to_f32};
use crate::vector::{DIMENSIONS, QuantizedVector, Vector};

/// The id of a token in the model's vocabulary.
pub(crate) type TokenId = u32;
/// The model's output for a text: each of its tokens, with a vector that depends on the tokens around it.
pub(crate) type EncodedText = Vec<(TokenId, [f32; DIMENSIONS])>;

/// One vector for each distinct token of a document.
#[derive(Debug, PartialEq)]
pub(crate) struct TokenVectors(Vec<(TokenId, QuantizedVector)>);

impl TokenVectors {
    /// Adds up the occurrences of each token, scaled so that a long passage counts no more than a short one.
    pub(crate) fn new(passages: &[EncodedText]) -> Self {
        let mut sums = BTreeMap::new();
        for passage in passages {
            let length = to_f32(passage.len());
            for (id, values) in passage {
                let sum = sums.entry(*id).or_insert([0.0; DIMENSIONS]);
                sum.iter_mut().zip(values).for_each(|(total, value)| *total += value / length);
            }
        }
        Self(sums.into_iter().map(|(id, sum)| (id, QuantizedVector::new(&sum))).collect())
    }

    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        self.0.iter().flat_map(|(id, vector)| id.to_le_bytes().into_iter().chain(vector.bytes())).collect()
    }

    /// Returns `None` if `bytes` end in the middle of a token.
    pub(crate) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let tokens = bytes.chunks(size_of::<TokenId>() + QuantizedVector::BYTES).map(|token| {
            let (id, vector) = token.split_first_chunk()?;
            Some((TokenId::from_le_bytes(*id), QuantizedVector::from_bytes(vector)?))
        });
        tokens.collect::<Option<_>>().map(Self)
    }
}

/// One vector for each document of `catalog`, in which a token counts for less the more documents have it.
pub(crate) fn document_vectors(catalog: &[Arc<TokenVectors>]) -> Vec<Vector> {
    let mut document_counts: HashMap<TokenId, usize> = HashMap::new();
    for (id, _) in catalog.iter().flat_map(|document| &document.0) {
        *document_counts.entry(*id).or_default() += 1;
    }
    let weight = |id| inverse_document_frequency(document_counts[id], catalog.len());
    catalog
        .iter()
        .map(|document| Vector::mean(document.0.iter().map(|(id, vector)| (vector.values(), weight(id)))))
        .collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    const LIST: TokenId = 0;
    const DELETE: TokenId = 1;
    const USERS: TokenId = 2;
    const ORDERS: TokenId = 3;

    /// Gives every token a direction of its own.
    fn axis(id: TokenId) -> [f32; DIMENSIONS] {
        std::array::from_fn(|index| f32::from(index == id as usize))
    }

    /// How close the first document of `catalog` is to each of `tokens`.
    fn similarities(catalog: &[[TokenId; 2]], tokens: [TokenId; 2]) -> [f32; 2] {
        let encode = |ids: &[TokenId; 2]| Arc::new(TokenVectors::new(&[ids.map(|id| (id, axis(id))).to_vec()]));
        let vectors = document_vectors(&catalog.iter().map(encode).collect::<Vec<_>>());
        tokens.map(|id| vectors[0].similarity(&Vector::mean([(axis(id), 1.0)])))
    }

    #[test]
    fn the_catalog_decides_which_token_counts_more() {
        let [list, users] = similarities(&[[LIST, USERS], [DELETE, USERS]], [LIST, USERS]);
        assert!(list > users && users > 0.0, "{list} {users}");
        let [list, users] = similarities(&[[LIST, USERS], [LIST, ORDERS]], [LIST, USERS]);
        assert!(users > list && list > 0.0, "{list} {users}");
    }

    #[test]
    fn tokens_that_every_document_has_count_equally() {
        for count in [1, 1000] {
            for similarity in similarities(&vec![[LIST, USERS]; count], [LIST, USERS]) {
                assert!((similarity - 0.5_f32.sqrt()).abs() < 1e-4, "{count}: {similarity}");
            }
        }
    }
}
