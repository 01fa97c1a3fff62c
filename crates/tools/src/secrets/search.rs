//! Finds any of many secrets in one pass.
//!
//! Only the first bytes of each are in the automaton, so a long key costs no more to prepare than a short token. The
//! rest is compared where those bytes occur.

use std::sync::Arc;

use aho_corasick::{AhoCorasick, Input, MatchKind};

use super::SHORTEST;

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
    beginnings: Option<AhoCorasick>,
    longest: usize,
}

impl Search {
    /// Of equal `forms`, the first gives the name.
    pub(super) fn new(mut forms: Vec<Form>) -> Self {
        forms.retain(|form| form.bytes.len() >= SHORTEST);
        forms.sort_by(|a, b| a.bytes.cmp(&b.bytes));
        forms.dedup_by(|a, b| a.bytes == b.bytes);
        let mut beginnings: Vec<&[u8]> = forms.iter().map(|form| &form.bytes[..SHORTEST]).collect();
        beginnings.dedup();
        #[expect(clippy::expect_used, reason = "showing secrets would be worse, and it takes gigabytes of them")]
        let beginnings = (!beginnings.is_empty()).then(|| {
            AhoCorasick::builder().match_kind(MatchKind::LeftmostFirst).build(beginnings).expect("too many secrets")
        });
        let longest = forms.iter().map(|form| form.bytes.len()).max().unwrap_or_default();
        Self { sorted: forms, beginnings, longest }
    }

    pub(super) fn forms(&self) -> &[Form] {
        &self.sorted
    }

    /// Each place in `input` where a form starts, in order, with the longest one there.
    pub(crate) fn matches<'a>(&'a self, input: &[u8]) -> impl Iterator<Item = (usize, &'a Form)> {
        self.candidates(input, 0).filter_map(|start| Some((start, self.longest_at(&input[start..])?)))
    }

    /// Where the longest end of `input` starts that more bytes could turn into a form.
    pub(crate) fn unfinished_from(&self, input: &[u8]) -> usize {
        let too_short_to_find = input.len().saturating_sub(SHORTEST - 1)..input.len();
        let mut starts = self.candidates(input, input.len().saturating_sub(self.longest)).chain(too_short_to_find);
        let is_unfinished = |end: &[u8]| {
            let next = self.sorted.get(self.sorted.partition_point(|form| *form.bytes <= *end));
            next.is_some_and(|form| form.bytes.starts_with(end))
        };
        starts.find(|&start| is_unfinished(&input[start..])).unwrap_or(input.len())
    }

    fn candidates(&self, input: &[u8], mut from: usize) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let start = self.beginnings.as_ref()?.find(Input::new(input).range(from..))?.start();
            from = start + 1;
            Some(start)
        })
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
