//! Shell text becomes the simple commands that it holds, in the order they would run.
//!
//! The grammar is tree-sitter's for Bash. Nothing is expanded or run. Text that is too long or too
//! deep yields no command, and text with a syntax error yields only the lines before the error.

mod input;
mod layout;
mod mend;
mod plain;
mod steps;
mod variables;
mod word;

use std::cell::Cell;
use std::ops::ControlFlow;

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub use layout::{Layout, open_command};
pub use plain::{Pipeline, plain_pipelines};
pub(crate) use steps::{Step, Steps};
pub use variables::{ScriptInputs, VariableRead, possible_variables, script_inputs, tool_inputs};
pub use word::Word;

/// Linux passes no longer argument to `sh -c`.
const MAX_BYTES: usize = 128 * 1024;

/// The work that one text may cost, in bytes given to the lexer and in their equivalent for the parser's steps.
///
/// Recovery from syntax errors can take quadratic time, so there must be a limit. A limit on time would let a busy
/// machine change the answer. Valid text of [`MAX_BYTES`] stays well below this one.
const MAX_WORK: usize = 16 << 20;

/// The lexer gets its text in pieces of this size, so that reading the same text again counts as work.
const PIECE_BYTES: usize = 256;

/// What the hundred steps between two of the parser's progress reports count for.
const WORK_PER_REPORT: usize = 1024;

/// A syntax error after a pipeline costs memory by the square of its length, within one step that cannot be stopped.
const MAX_PIPES: usize = 500;

/// How often a text is mended and parsed again.
const MAX_MENDS: usize = 8;

/// The tree and the text that was parsed. That is the source, perhaps mended, and has the same offsets.
fn parse(source: &str) -> Option<(Tree, String)> {
    if source.len() > MAX_BYTES || longest_pipeline(source) > MAX_PIPES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let work = Cell::new(0_usize);
    let has_spent_all = |more: usize| {
        work.set(work.get().saturating_add(more));
        work.get() > MAX_WORK
    };
    let mut watch = |state: &ParseState| {
        // A step of recovery may copy all that has been parsed so far.
        let recovery = if state.has_error() { state.current_byte_offset() } else { 0 };
        if has_spent_all(WORK_PER_REPORT + recovery) { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
    };
    let mut parse = |text: &str| {
        let mut read = |offset: usize, _| {
            let end = text.ceil_char_boundary(offset.saturating_add(PIECE_BYTES));
            text.as_bytes().get(offset..end).filter(|_| !has_spent_all(PIECE_BYTES)).unwrap_or_default()
        };
        let options = ParseOptions::new().progress_callback(&mut watch);
        parser.parse_with_options(&mut read, None, Some(options)).filter(|_| !has_spent_all(0))
    };
    // The grammar wants the last line ended, as a shell does not.
    let mut text = format!("{source}\n");
    let mut tree = parse(&text)?;
    for _ in 0..MAX_MENDS {
        let Some(mended) = mend::mend(&tree, &text) else { break };
        (tree, text) = (parse(&mended)?, mended);
    }
    text.truncate(source.len());
    Some((tree, text))
}

/// Roughly the most pipes in any one pipeline, told without parsing. The rows of a Markdown table do not add up.
fn longest_pipeline(source: &str) -> usize {
    let (mut longest, mut pipes, mut last) = (0, 0, b'\n');
    for byte in source.bytes().filter(|byte| !matches!(byte, b' ' | b'\t')) {
        match (last, byte) {
            (b'|' | b'\\', b'\n') => continue,
            (b'|', b'|') | (b'&', b'&') | (_, b';' | b'\n') => pipes = 0,
            (_, b'|') => pipes += 1,
            _ => {}
        }
        (longest, last) = (longest.max(pipes), byte);
    }
    longest
}

/// A point in a depth-first walk.
#[derive(Clone, Copy)]
enum Visit<'t> {
    Enter(Node<'t>),
    Leave(Node<'t>),
}

/// Walks without recursion: a long `a && b && ...` is as deep as it is long.
fn walk(tree: &Tree) -> impl Iterator<Item = Visit<'_>> {
    let mut cursor = tree.walk();
    std::iter::successors(Some(Visit::Enter(tree.root_node())), move |last| match *last {
        Visit::Enter(_) if cursor.goto_first_child() => Some(Visit::Enter(cursor.node())),
        Visit::Enter(node) => Some(Visit::Leave(node)),
        Visit::Leave(_) if cursor.goto_next_sibling() => Some(Visit::Enter(cursor.node())),
        Visit::Leave(_) => cursor.goto_parent().then(|| Visit::Leave(cursor.node())),
    })
}

fn is_subshell(node: Node<'_>) -> bool {
    matches!(node.kind(), "subshell" | "command_substitution" | "process_substitution")
}

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn text_of<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.start_byte()..node.end_byte().min(source.len())).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::parse;

    #[test]
    fn text_that_takes_quadratic_work_is_given_up() {
        for piece in ["a=(", "a |\n"] {
            assert!(parse(&piece.repeat(50)).is_some(), "{piece}");
            assert!(parse(&piece.repeat(10_000)).is_none(), "{piece}");
        }
    }
}
