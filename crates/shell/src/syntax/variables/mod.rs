//! What a shell script takes from outside: environment variables and positional arguments.

mod nounset;
mod operand;
mod possible;

use std::collections::HashSet;
use std::ops::Range;

use toolbang_tools::Header;
use toolbang_tools::variables::{is_name, is_set_by_shell, read_through_accessors};
use tree_sitter::Node;

use super::{Visit, children, field, parse, text_of, walk};
use crate::names::Names;
use nounset::Nounset;
pub use possible::possible_variables;

/// A read of a variable that the script never sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableRead {
    /// The variable's name.
    pub name: String,
    /// The bytes of the name in the script.
    pub span: Range<usize>,
    /// Whether the script allows for its absence here, as in `${NAME:-default}`.
    pub optional: bool,
    /// Whether the script would end here if the variable were unset: `set -u` is on, the read has no default, and no
    /// test or `${NAME:=default}` before or around it has made sure of the variable.
    pub fails_if_unset: bool,
    /// Whether the value becomes a command's arguments or a loop's items as it is, as in `ls "$NAME"` and
    /// `for path in $NAME`. It does not if the command may read JSON, as `jq`, `echo`, an interpreter or `curl -d` may.
    pub is_operand: bool,
}

/// What a script takes from outside, in source order.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScriptInputs {
    /// Every read of a variable that must come from the environment.
    pub variables: Vec<VariableRead>,
    /// Every `$1`, `$@` or `$*` outside a function, before any `set --`.
    pub arguments: Vec<Range<usize>>,
}

/// Finds what a tool's script takes from outside, in any language.
///
/// Only a shell script is parsed. In others, a variable is found by the usual ways of reading one.
pub fn tool_inputs(header: &Header, script: &str) -> ScriptInputs {
    if header.is_shell() {
        return script_inputs(script);
    }
    let read = |span: Range<usize>| VariableRead {
        name: script[span.clone()].to_owned(),
        span,
        optional: false,
        fails_if_unset: false,
        is_operand: false,
    };
    ScriptInputs { variables: read_through_accessors(script).into_iter().map(read).collect(), arguments: Vec::new() }
}

/// Finds what a shell script takes from outside. A script that does not parse takes nothing.
pub fn script_inputs(script: &str) -> ScriptInputs {
    let Some((tree, _)) = parse(script).filter(|(tree, _)| !tree.root_node().has_error()) else {
        return ScriptInputs::default();
    };
    let mut inputs = ScriptInputs::default();
    let mut assigned = HashSet::new();
    let mut assignments = Vec::new();
    // `NAME=${NAME:-x}` assigns the variable, yet still reads it from the environment.
    let mut inherited = HashSet::new();
    let mut functions = 0_usize;
    let mut arguments_replaced = false;
    let mut function_names = HashSet::new();
    let mut nounset = Nounset::new(script);
    let mut ancestors = Vec::new();
    for visit in walk(&tree) {
        match visit {
            Visit::Enter(node) => {
                nounset.enter(node, nearest(&ancestors));
                match node.kind() {
                    "function_definition" => {
                        functions += 1;
                        function_names.extend(node.child_by_field_name("name").map(|name| text_of(name, script)));
                    }
                    "variable_assignment" => assignments.push(assigned_names(node, script).pop()),
                    "simple_expansion" | "expansion" if let Some(name_node) = expanded_name(node) => {
                        let name = text_of(name_node, script);
                        if is_name(name) {
                            if assignments.last() == Some(&Some(name)) && !assigned.contains(name) && is_optional(node)
                            {
                                inherited.insert(name_node.start_byte());
                            }
                            inputs.variables.push(VariableRead {
                                name: name.to_owned(),
                                span: name_node.byte_range(),
                                optional: is_optional(node),
                                fails_if_unset: nounset.read(name, node, nearest(&ancestors)),
                                is_operand: operand::is_operand(node, &ancestors, script, &function_names),
                            });
                        } else if is_argument(name) && functions == 0 && !arguments_replaced {
                            inputs.arguments.push(node.byte_range());
                        }
                    }
                    _ => {}
                }
                ancestors.push(node);
            }
            Visit::Leave(node) => {
                ancestors.pop();
                nounset.leave(node);
                assigned.extend(assigned_names(node, script));
                match node.kind() {
                    "function_definition" => functions -= 1,
                    "variable_assignment" => drop(assignments.pop()),
                    "command" => arguments_replaced |= replaces_arguments(node, script),
                    _ => {}
                }
            }
        }
    }
    inputs.variables.retain(|read| {
        !is_set_by_shell(&read.name) && (inherited.contains(&read.span.start) || !assigned.contains(read.name.as_str()))
    });
    inputs
}

/// The innermost ancestors. A long `a && b && ...` is as deep as it is long, and looking through it all is quadratic.
fn nearest<'a, 't>(ancestors: &'a [Node<'t>]) -> &'a [Node<'t>] {
    &ancestors[ancestors.len().saturating_sub(32)..]
}

fn is_argument(name: &str) -> bool {
    matches!(name, "@" | "*") || name.starts_with(|first| matches!(first, '1'..='9'))
}

fn is_optional(expansion: Node<'_>) -> bool {
    has_operator(expansion, "- :- = := + :+")
}

fn has_operator(expansion: Node<'_>, operators: &'static str) -> bool {
    field(expansion, "operator").iter().any(|operator| Names(operators).has(operator.kind()))
}

/// The name in a node that is a variable or an element of one.
fn variable(node: Node<'_>) -> Option<Node<'_>> {
    match node.kind() {
        "variable_name" | "special_variable_name" => Some(node),
        "subscript" => node.child_by_field_name("name"),
        _ => None,
    }
}

fn expanded_name(expansion: Node<'_>) -> Option<Node<'_>> {
    variable(expansion.named_child(0)?)
}

fn assigned_names<'s>(node: Node<'_>, script: &'s str) -> Vec<&'s str> {
    let targets = match node.kind() {
        "variable_assignment" => field(node, "name"),
        "for_statement" => field(node, "variable"),
        "postfix_expression" => children(node),
        "binary_expression" if field(node, "operator").iter().any(|operator| operator.kind() == "=") => {
            field(node, "left")
        }
        // A bare `export NAME` passes on what came from outside.
        "declaration_command" if !text_of(node, script).starts_with("export") => children(node),
        "command" => return names_set_by_builtin(&command_words(node, script)),
        _ => return Vec::new(),
    };
    targets.into_iter().filter_map(variable).map(|name| text_of(name, script)).collect()
}

fn command_words<'s>(command: Node<'_>, script: &'s str) -> Vec<&'s str> {
    field(command, "name").into_iter().chain(field(command, "argument")).map(|word| text_of(word, script)).collect()
}

fn names_set_by_builtin<'s>(words: &[&'s str]) -> Vec<&'s str> {
    match words {
        ["read" | "mapfile" | "readarray", names @ ..] => names.to_vec(),
        ["getopts", _, name, ..] | ["printf", "-v", name, ..] => vec![name],
        ["let", sums @ ..] => {
            sums.iter().filter_map(|sum| sum.trim_matches(['"', '\'']).split(['=', '+']).next()).collect()
        }
        _ => Vec::new(),
    }
}

fn replaces_arguments(command: Node<'_>, script: &str) -> bool {
    match command_words(command, script)[..] {
        ["set", first, ref rest @ ..] => first == "--" || rest.contains(&"--") || !first.starts_with(['-', '+']),
        ["eval", text, ..] => text.trim_start_matches(['"', '\'']).starts_with("set"),
        _ => false,
    }
}
