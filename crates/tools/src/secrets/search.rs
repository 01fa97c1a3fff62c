//! Finds any of many secrets in one pass.
//!
//! Four bytes of every five in the input are looked up in a table. A form has at least eight bytes, so wherever it
//! starts, its first eight hold one such sample whole. Only where a sample may be part of a form is anything compared.
//! Aho-Corasick would do too, but beyond a dozen secrets it takes several times as long, and it is slow to build.

use std::sync::Arc;

use super::SHORTEST;

const SAMPLE_BYTES: usize = 4;
const STRIDE: usize = SHORTEST - SAMPLE_BYTES + 1;

/// The table fits a processor's fastest cache, and is still almost empty with dozens of secrets.
const SLOTS: usize = 1 << 15;

/// One form of a secret, of at least [`SHORTEST`] bytes.
#[derive(Clone)]
pub(crate) struct Form {
    pub(crate) bytes: Vec<u8>,
    /// The variable that it came from.
    pub(crate) name: Arc<str>,
}

/// A set of forms.
#[derive(Clone, Default)]
pub(crate) struct Search {
    sorted: Vec<Form>,
    /// For the hash of a sample, a bit for each distance from the start of a form at which it occurs.
    /// It is empty if there are no forms.
    distances: Vec<u8>,
    longest: usize,
}

impl Search {
    /// Of equal `forms`, the first gives the name.
    pub(super) fn new(mut forms: Vec<Form>) -> Self {
        forms.retain(|form| form.bytes.len() >= SHORTEST);
        forms.sort_by(|a, b| a.bytes.cmp(&b.bytes));
        forms.dedup_by(|a, b| a.bytes == b.bytes);
        let mut distances = vec![0; if forms.is_empty() { 0 } else { SLOTS }];
        for (distance, sample) in forms.iter().flat_map(|form| form.bytes[..SHORTEST].array_windows().enumerate()) {
            distances[slot(*sample)] |= 1 << distance;
        }
        let longest = forms.iter().map(|form| form.bytes.len()).max().unwrap_or_default();
        Self { sorted: forms, distances, longest }
    }

    pub(super) fn forms(&self) -> &[Form] {
        &self.sorted
    }

    /// Each place in `input` where a form starts, in order, with the longest one there.
    pub(crate) fn matches<'a>(&'a self, input: &[u8]) -> impl Iterator<Item = (usize, &'a Form)> {
        self.candidates(input).filter_map(|start| Some((start, self.longest_at(&input[start..])?)))
    }

    /// Where the longest end of `input` starts that more bytes could turn into a form.
    pub(crate) fn unfinished_from(&self, input: &[u8]) -> usize {
        let too_short_to_find = input.len().saturating_sub(SHORTEST - 1)..input.len();
        let earliest = input.len().saturating_sub(self.longest);
        let mut starts = self.candidates(&input[earliest..]).map(|start| earliest + start).chain(too_short_to_find);
        let is_unfinished = |end: &[u8]| {
            let next = self.sorted.get(self.sorted.partition_point(|form| *form.bytes <= *end));
            next.is_some_and(|form| form.bytes.starts_with(end))
        };
        starts.find(|&start| is_unfinished(&input[start..])).unwrap_or(input.len())
    }

    /// The places where the first bytes of a form may be, in order.
    fn candidates(&self, input: &[u8]) -> impl Iterator<Item = usize> {
        // The sample that ends the stride numbered `index` stands for the five places from `index * STRIDE`.
        let (strides, _) = input.get(SHORTEST - STRIDE..).unwrap_or_default().as_chunks::<STRIDE>();
        let mut next = 0;
        let hits = std::iter::from_fn(move || {
            let table = self.distances.as_array::<SLOTS>()?;
            let look_up = |&[_, sample @ ..]: &[u8; STRIDE]| table[slot(sample)];
            let index = next + strides[next..].iter().position(|stride| look_up(stride) != 0)?;
            next = index + 1;
            Some((index, look_up(&strides[index])))
        });
        let starts = hits.flat_map(|(index, distances)| {
            let is_possible = move |place: &usize| distances & (1 << (STRIDE - 1 - place)) != 0;
            (0..STRIDE).filter(is_possible).map(move |place| index * STRIDE + place)
        });
        starts.filter(|start| start + SHORTEST <= input.len())
    }

    /// A form that `rest` starts with sorts before `rest`, and every form between the two starts with it too.
    fn longest_at(&self, mut rest: &[u8]) -> Option<&Form> {
        loop {
            let before = self.sorted[..self.sorted.partition_point(|form| *form.bytes <= *rest)].last()?;
            if rest.starts_with(&before.bytes) {
                return Some(before);
            }
            rest = &rest[..before.bytes.iter().zip(rest).take_while(|(a, b)| a == b).count()];
        }
    }
}

/// A multiplicative hash.
fn slot(sample: [u8; SAMPLE_BYTES]) -> usize {
    (u32::from_le_bytes(sample).wrapping_mul(0x9e37_79b1) >> (u32::BITS - SLOTS.ilog2())) as usize
}
