//! Shell text becomes the simple commands that it holds, in the order they would run.
//!
//! The grammar is tree-sitter's for Bash. Nothing is expanded or run. Text that is too long or too
//! deep yields no command, and text with a syntax error yields only the lines before the error.

mod mend;
mod steps;
mod variables;
mod word;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use tree_sitter::{Node, ParseOptions, ParseState, Parser, Tree};

pub(crate) use steps::{Step, Steps};
pub use variables::{ScriptInputs, VariableRead, script_inputs, tool_inputs};
pub use word::Word;

/// Linux passes no longer argument to `sh -c`.
const MAX_BYTES: usize = 128 * 1024;

/// Recovery from syntax errors can take quadratic time; real scripts need a few milliseconds.
const PATIENCE: Duration = Duration::from_millis(500);

/// Rounds of mending and parsing again.
const MAX_MENDS: usize = 8;

/// The tree, and the text that it is of: the source, perhaps mended, with the same offsets.
fn parse(source: &str) -> Option<(Tree, String)> {
    if source.len() > MAX_BYTES {
        return None;
    }
    let mut parser = Parser::new();
    parser.set_language(&tree_sitter_bash::LANGUAGE.into()).ok()?;
    let started = Instant::now();
    let mut watch =
        |_: &ParseState| if started.elapsed() > PATIENCE { ControlFlow::Break(()) } else { ControlFlow::Continue(()) };
    let mut parse = |text: &str| {
        let mut read = |offset, _| text.as_bytes().get(offset..).unwrap_or_default();
        parser.parse_with_options(&mut read, None, Some(ParseOptions::new().progress_callback(&mut watch)))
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

fn children(node: Node<'_>) -> Vec<Node<'_>> {
    node.children(&mut node.walk()).collect()
}

fn field<'t>(node: Node<'t>, name: &str) -> Vec<Node<'t>> {
    node.children_by_field_name(name, &mut node.walk()).collect()
}

fn text_of<'s>(node: Node<'_>, source: &'s str) -> &'s str {
    source.get(node.start_byte()..node.end_byte().min(source.len())).unwrap_or_default()
}
