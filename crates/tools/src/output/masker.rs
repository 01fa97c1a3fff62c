//! Replaces secrets in a stream. The result does not depend on how input is chunked.
//!
//! Only bytes that could still become a secret are held back, so a live stream stays live. Secrets that overlap
//! share one mask: none leaves its tail showing.

use crate::Secrets;
use crate::secrets::write_mask;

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
        self.emit(input, self.secrets.search.unfinished_from(input), out);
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

    /// Writes out `input[..decided]` and holds the rest.
    fn emit(&mut self, input: &[u8], decided: usize, out: &mut Vec<u8>) {
        let mut written = self.covered;
        for (start, form) in self.secrets.search.matches(input).take_while(|&(start, _)| start < decided) {
            if start >= written {
                out.extend_from_slice(&input[written..start]);
                write_mask(&form.name, out);
                self.first_masked.get_or_insert(&form.name);
            }
            written = written.max(start + form.bytes.len());
        }
        out.extend_from_slice(&input[written.min(decided)..decided]);
        self.covered = written.saturating_sub(decided);
        self.held.extend_from_slice(&input[decided..]);
    }
}
