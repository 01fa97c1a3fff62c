//! Corrects commands in place. Every byte that no [`Edit`] covers stays as it was typed.

use std::ops::Range;

use toolbang_shell::{Invocation, Word};
use toolbang_tools::output::abbreviate;

/// The note repeats no more of a command than this.
const MAX_SHOWN_CHARS: usize = 200;

/// A command line with its wrong commands put right.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Rewrite {
    /// The whole line to run.
    pub line: String,
    /// One line that tells the model what ran.
    pub note: String,
}

impl Rewrite {
    /// Makes the edits of each command in `line`. `None` if they cannot all be made.
    pub(crate) fn new(line: &str, corrections: &[(&Invocation, &[Edit])]) -> Option<Self> {
        let ran = corrections.iter().map(|(invocation, edits)| {
            let words = [&invocation.path].into_iter().chain(&invocation.args).map(|word| &word.span);
            let spans = || words.clone().chain(edits.iter().map(|edit| &edit.span));
            let whole = spans().map(|span| span.start).min()?..spans().map(|span| span.end).max()?;
            let command = apply(line, whole, *edits)?.split_whitespace().collect::<Vec<_>>().join(" ");
            Some(format!("`{}`", abbreviate(&command, MAX_SHOWN_CHARS)))
        });
        let ran = ran.collect::<Option<Vec<_>>>()?.join(" and ");
        let line = apply(line, 0..line.len(), corrections.iter().flat_map(|(_, edits)| *edits))?;
        Some(Self { line, note: format!("toolbang corrected the command: {ran} ran, as this repository wants.") })
    }
}

/// Text to put in place of some bytes of a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub(crate) span: Range<usize>,
    /// Shell text, already quoted.
    pub(crate) text: String,
}

/// Edits that put `replacement` where the first of `words` is, and take the others out.
pub(crate) fn replace_words<'w>(words: impl Iterator<Item = &'w Word>, replacement: String) -> Vec<Edit> {
    let mut replacement = Some(replacement);
    words.map(|word| Edit { span: word.span.clone(), text: replacement.take().unwrap_or_default() }).collect()
}

/// The `part` of `line` with the `edits` made. `None` if two of them overlap, or one is not within that part.
fn apply<'e>(line: &str, part: Range<usize>, edits: impl IntoIterator<Item = &'e Edit>) -> Option<String> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut edited, mut done) = (String::new(), part.start);
    for Edit { span, text } in edits {
        let between = line.get(done..span.start)?;
        // A word that is taken out takes the spaces before it along.
        edited.extend([if text.is_empty() { between.trim_end_matches([' ', '\t']) } else { between }, text]);
        done = span.end;
    }
    Some(edited + line.get(done..part.end)?)
}
