//! Corrects commands in place. Every byte that no [`Edit`] covers stays as it was typed.

use std::ops::Range;

/// Text to put in place of some bytes of a command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Edit {
    pub(crate) span: Range<usize>,
    /// Shell text, already quoted.
    pub(crate) text: String,
}

/// `line` with the `edits` made. `None` if two of them overlap, or one is not within the line.
pub(crate) fn apply<'e>(line: &str, edits: impl IntoIterator<Item = &'e Edit>) -> Option<String> {
    let mut edits: Vec<&Edit> = edits.into_iter().collect();
    edits.sort_by_key(|edit| (edit.span.start, edit.span.end));
    let (mut edited, mut done) = (String::new(), 0);
    for Edit { span, text } in edits {
        edited.extend([line.get(done..span.start)?, text]);
        done = span.end;
    }
    Some(edited + line.get(done..)?)
}
