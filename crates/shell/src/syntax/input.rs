//! Which commands are given something to read on stdin.

use std::collections::HashSet;

use tree_sitter::Node;

use super::steps::redirected_part;
use super::{Visit, children, text_of};

/// Follows a walk, and knows whether it is inside something whose stdin is fed.
#[derive(Default)]
pub(super) struct InputTracker {
    /// The ids of the nodes that are fed.
    fed: HashSet<usize>,
    /// How many of those the walk is inside.
    depth: usize,
}

impl InputTracker {
    /// Takes in the next visit, and says whether its node is fed.
    pub(super) fn follow(&mut self, visit: Visit<'_>, source: &str) -> bool {
        match visit {
            Visit::Enter(node) => {
                self.note_fed_by(node, source);
                self.depth += usize::from(self.fed.contains(&node.id()));
                self.depth > 0
            }
            Visit::Leave(node) => {
                let is_fed = self.depth > 0;
                self.depth -= usize::from(self.fed.remove(&node.id()));
                is_fed
            }
        }
    }

    fn note_fed_by(&mut self, node: Node<'_>, source: &str) {
        let has_input = || children(node).into_iter().any(|child| feeds_stdin(child, source));
        match node.kind() {
            "pipeline" => {
                let parts = children(node);
                let after_pipes = parts.windows(2).filter(|pair| matches!(pair[0].kind(), "|" | "|&"));
                self.fed.extend(after_pipes.map(|pair| pair[1].id()));
            }
            "redirected_statement" if has_input() => self.fed.extend(redirected_part(node).map(|part| part.id())),
            "command" | "function_definition" if has_input() => drop(self.fed.insert(node.id())),
            "process_substitution" if text_of(node, source).starts_with('>') => drop(self.fed.insert(node.id())),
            _ => {}
        }
    }
}

/// `</dev/null` gives nothing to read.
fn feeds_stdin(node: Node<'_>, source: &str) -> bool {
    let source_file = || text_of(node, source).trim_start_matches('0').strip_prefix('<').map(str::trim_start);
    match node.kind() {
        "heredoc_redirect" | "herestring_redirect" => true,
        "file_redirect" => source_file().is_some_and(|file| !file.starts_with("/dev/null")),
        _ => false,
    }
}
