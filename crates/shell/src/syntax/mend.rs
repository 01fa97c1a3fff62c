//! Valid Bash that the grammar misreads, rewritten to the same length so that it reads right.

use std::ops::Range;

use tree_sitter::{Node, Tree};

use super::{Visit, Word, text_of, walk};

/// The source with one misread construct taken out, if it has any.
pub(super) fn mend(tree: &Tree, source: &str) -> Option<String> {
    let has_error = tree.root_node().has_error();
    if !has_error && !source.contains('`') {
        return None;
    }
    let mut bytes = source.as_bytes().to_vec();
    for node in walk(tree).filter_map(|visit| if let Visit::Enter(node) = visit { Some(node) } else { None }) {
        match node.kind() {
            // In `a` `b`, the middle is taken for an empty substitution.
            "``" if node.byte_range().len() > 2 && is_within_backticks(node, source) => {
                bytes.get_mut(node.start_byte() + 1..node.end_byte() - 1)?.fill(b'_');
            }
            // A here-document may not be followed by `;`, `&` or another one. What comes after it is
            // unreliable until it has gone.
            "<<" | "<<-" if has_error => {
                if let Some(parts) = here_document(node, source) {
                    for part in parts {
                        bytes.get_mut(part)?.iter_mut().filter(|byte| **byte != b'\n').for_each(|byte| *byte = b' ');
                    }
                    break;
                }
            }
            _ => {}
        }
    }
    String::from_utf8(bytes).ok().filter(|mended| mended != source)
}

fn is_within_backticks(node: Node<'_>, source: &str) -> bool {
    let line = source.get(..node.start_byte()).and_then(|before| before.rsplit('\n').next()).unwrap_or_default();
    line.matches('`').count() % 2 == 1
}

/// The bytes of the operator with its delimiter, and those of the body with its last line.
fn here_document(operator: Node<'_>, source: &str) -> Option<[Range<usize>; 2]> {
    let rest = source.get(operator.end_byte()..)?;
    let written = rest.trim_start_matches(' ');
    let length = written.find(|next: char| next.is_whitespace() || ";&|<>()".contains(next))?;
    let delimiter = Word::unquote(&written[..length]);
    if !delimiter.starts_with(|first: char| first.is_alphabetic() || first == '_') {
        return None;
    }
    let head_end = source.len() - written.len() + length;
    let body_start = head_end + source[head_end..].find('\n')? + 1;
    let indent: &[char] = if text_of(operator, source).ends_with('-') { &['\t'] } else { &[] };
    let mut body_end = body_start;
    source[body_start..].split_inclusive('\n').find(|line| {
        body_end += line.len();
        line.trim_start_matches(indent).trim_end_matches(['\r', '\n']) == delimiter
    })?;
    Some([operator.start_byte()..head_end, body_start..body_end])
}
