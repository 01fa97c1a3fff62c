//! Which reads would end a script under `set -u` if their variable were unset.
//!
//! The script is followed from top to bottom. Where it is unclear whether a test protects a read, it does.

use std::collections::HashMap;

use toolbang_tools::Shebang;
use tree_sitter::Node;

use super::{command_words, has_operator};
use crate::syntax::{children, is_subshell, text_of};

/// What is known at one point of a walk through a script.
pub(super) struct Nounset<'s> {
    script: &'s str,
    is_on: bool,
    /// Whether it was on outside each subshell that is open.
    outer: Vec<bool>,
    /// For each variable, the offset up to which the script has made sure that it is set.
    safe_until: HashMap<&'s str, usize>,
}

impl<'s> Nounset<'s> {
    pub(super) fn new(script: &'s str) -> Self {
        let command = Shebang::of(script).map_or_default(|shebang| shebang.command());
        let is_on = switched_by(command.iter().skip(1).map(String::as_str)).unwrap_or(false);
        Self { script, is_on, outer: Vec::new(), safe_until: HashMap::new() }
    }

    pub(super) fn enter(&mut self, node: Node<'_>, ancestors: &[Node<'_>]) {
        if is_subshell(node) {
            self.outer.push(self.is_on);
        }
        // `[[ -v NAME ]]` tests a variable without expanding it.
        let words = match node.kind() {
            "unary_expression" => children(node).into_iter().map(|child| text_of(child, self.script)).collect(),
            "command" => command_words(node, self.script),
            _ => Vec::new(),
        };
        if let ["-v", name] | ["test", "-v", name] = words[..] {
            let until = self.reach_of_test(&[ancestors, &[node]].concat()).unwrap_or(usize::MAX);
            self.make_safe(name.trim_matches(['"', '\'']), until);
        }
    }

    pub(super) fn leave(&mut self, node: Node<'_>) {
        if is_subshell(node) {
            self.is_on = self.outer.pop().unwrap_or(self.is_on);
        } else if node.kind() == "command"
            && let ["set", options @ ..] = &command_words(node, self.script)[..]
        {
            self.is_on = switched_by(options.iter().copied()).unwrap_or(self.is_on);
        }
    }

    /// Takes in an expansion of `name`, and says whether it would end the script if that were unset.
    pub(super) fn read(&mut self, name: &'s str, expansion: Node<'_>, ancestors: &[Node<'_>]) -> bool {
        if has_operator(expansion, "= := ? :?") {
            self.make_safe(name, usize::MAX);
        } else if has_operator(expansion, "- :- + :+") {
            // In `${NAME:+--name "$NAME"}`, the inner read happens only if the variable is set.
            let own = if has_operator(expansion, "+ :+") { expansion.end_byte() } else { 0 };
            self.make_safe(name, self.reach_of_test(ancestors).unwrap_or(own));
        } else {
            return self.is_on && self.safe_until.get(name).is_none_or(|&until| until <= expansion.start_byte());
        }
        false
    }

    fn make_safe(&mut self, name: &'s str, until: usize) {
        let known = self.safe_until.entry(name).or_default();
        *known = until.max(*known);
    }

    /// The offset up to which the innermost test among `ancestors` protects its variable, if there is a test.
    ///
    /// A test for a value protects only the commands that depend on it. Any other may end the script when the
    /// variable is unset, and so protects all that follows.
    fn reach_of_test(&self, ancestors: &[Node<'_>]) -> Option<usize> {
        let is_statement = |node: &Node<'_>| matches!(node.kind(), "test_command" | "command" | "case_statement");
        let at = ancestors.iter().rposition(is_statement)?;
        let (test, written) = (ancestors[at], text_of(ancestors[at], self.script));
        match test.kind() {
            "case_statement" => return Some(usize::MAX),
            "command" if !written.starts_with("test ") => return None,
            _ if written.contains('!') || written.contains("-z ") || written.contains("\"\"") => {
                return Some(usize::MAX);
            }
            _ => {}
        }
        let has_child = |node: Node<'_>, kind: &str| children(node).iter().any(|child| child.kind() == kind);
        let mut reach = usize::MAX;
        for &outer in ancestors[..at].iter().rev() {
            match outer.kind() {
                "list" if has_child(outer, "&&") => reach = outer.end_byte(),
                "if_statement" if !has_child(outer, "else_clause") && is_condition(test, outer) => {
                    return Some(outer.end_byte());
                }
                "list" | "negated_command" | "if_statement" | "elif_clause" | "while_statement" => {
                    return Some(usize::MAX);
                }
                _ => break,
            }
        }
        Some(reach)
    }
}

fn is_condition(test: Node<'_>, statement: Node<'_>) -> bool {
    children(statement).iter().any(|child| child.kind() == "then" && child.start_byte() >= test.end_byte())
}

/// Whether these options of `set` or of a shell turn `nounset` on or off, if they do either.
fn switched_by<'w>(mut options: impl Iterator<Item = &'w str>) -> Option<bool> {
    let mut state = None;
    while let Some(option) = options.next().filter(|option| option.starts_with(['-', '+']) && *option != "--") {
        let is_short = !option.starts_with("--");
        let is_named = is_short && option.contains('o') && options.next() == Some("nounset");
        if is_named || is_short && option.contains('u') {
            state = Some(option.starts_with('-'));
        }
    }
    state
}
