//! Replaces secrets in a stream. The result does not depend on how input is chunked.
//!
//! Only bytes that could still become a secret are held back, so a live stream stays live. Secrets that overlap
//! share one mask: none leaves its tail showing.

use crate::Secrets;

/// Masks one stream.
#[derive(Clone, Debug)]
pub struct Masker<'a> {
    secrets: &'a Secrets,
    /// The end of the input so far, which is the start of some secret.
    held: Vec<u8>,
    /// How many of the held bytes a mask already stands for.
    covered: usize,
    first_masked: Option<&'a str>,
}

impl<'a> Masker<'a> {
    /// A masker at the start of a stream.
    pub fn new(secrets: &'a Secrets) -> Self {
        Self { secrets, held: Vec::new(), covered: 0, first_masked: None }
    }

    /// Appends to `out` as much of the stream as is safe to show.
    pub fn push(&mut self, input: &[u8], out: &mut Vec<u8>) {
        let mut joined = std::mem::take(&mut self.held);
        let input = if joined.is_empty() {
            input
        } else {
            joined.extend_from_slice(input);
            &joined
        };
        self.emit(input, self.undecided_from(input), out);
    }

    /// Appends what was held back.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        let held = std::mem::take(&mut self.held);
        self.emit(&held, held.len(), out);
    }

    /// The name of the first secret that was found.
    pub fn first_masked(&self) -> Option<&'a str> {
        self.first_masked
    }

    /// Where the longest end of `input` starts that is an unfinished secret.
    fn undecided_from(&self, input: &[u8]) -> usize {
        let starts = self.secrets.values.iter().filter_map(|secret| {
            let value = secret.finder.needle();
            let earliest = input.len().saturating_sub(value.len() - 1);
            let candidates = memchr::memchr_iter(value[0], &input[earliest..]);
            candidates.map(|offset| earliest + offset).find(|&start| value.starts_with(&input[start..]))
        });
        starts.min().unwrap_or(input.len())
    }

    /// Writes out `input[..decided]` and holds the rest.
    fn emit(&mut self, input: &[u8], decided: usize, out: &mut Vec<u8>) {
        let mut matches = Vec::new();
        for secret in &self.secrets.values {
            let mut from = 0;
            while let Some(start) = secret.finder.find(&input[from..]).map(|offset| from + offset) {
                if start >= decided {
                    break;
                }
                matches.push((start..start + secret.finder.needle().len(), secret));
                from = start + 1;
            }
        }
        matches.sort_by_key(|(span, _)| (span.start, std::cmp::Reverse(span.end)));
        let mut written = self.covered;
        for (span, secret) in matches {
            if span.start >= written {
                out.extend_from_slice(&input[written..span.start]);
                secret.write_mask(out);
                self.first_masked.get_or_insert(&secret.name);
            }
            written = written.max(span.end);
        }
        out.extend_from_slice(&input[written.min(decided)..decided]);
        self.covered = written.saturating_sub(decided);
        self.held.extend_from_slice(&input[decided..]);
    }
}
