//! What a shell script takes from outside: environment variables and positional arguments.

use std::collections::HashSet;
use std::ops::Range;

use toolbang_tools::Header;
use toolbang_tools::variables::{is_name, read_through_accessors};
use tree_sitter::Node;

use super::{Visit, children, field, parse, text_of, walk};
use crate::names::Names;

/// Variables that the shell sets itself, beside those that start with `BASH`.
const SHELLS_OWN: Names = Names(
    "_ COLUMNS EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOSTNAME HOSTTYPE IFS LINENO LINES \
    MACHTYPE MAPFILE OLDPWD OPTARG OPTIND OSTYPE PIPESTATUS PPID PS1 PS2 PS4 PWD RANDOM REPLY SECONDS SHELLOPTS SHLVL \
    SRANDOM UID ZSH_VERSION",
);

/// A read of a variable that the script never sets.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct VariableRead {
    /// The variable's name.
    pub name: String,
    /// The bytes of the name in the script.
    pub span: Range<usize>,
    /// Whether the script allows for its absence here, as in `${NAME:-default}`.
    pub optional: bool,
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
    let read = |span: Range<usize>| VariableRead { name: script[span.clone()].to_owned(), span, optional: false };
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
    for visit in walk(&tree) {
        match visit {
            Visit::Enter(node) => match node.kind() {
                "function_definition" => functions += 1,
                "variable_assignment" => assignments.push(assigned_names(node, script).pop()),
                "simple_expansion" | "expansion" => {
                    let Some(name_node) = expanded_name(node) else { continue };
                    let name = text_of(name_node, script);
                    if is_name(name) {
                        if assignments.last() == Some(&Some(name)) && !assigned.contains(name) && is_optional(node) {
                            inherited.insert(name_node.start_byte());
                        }
                        let (name, span) = (name.to_owned(), name_node.byte_range());
                        inputs.variables.push(VariableRead { name, span, optional: is_optional(node) });
                    } else if is_argument(name) && functions == 0 && !arguments_replaced {
                        inputs.arguments.push(node.byte_range());
                    }
                }
                _ => {}
            },
            Visit::Leave(node) => {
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
        let is_shells_own = read.name.starts_with("BASH") || SHELLS_OWN.has(&read.name);
        !is_shells_own && (inherited.contains(&read.span.start) || !assigned.contains(read.name.as_str()))
    });
    inputs
}

fn is_argument(name: &str) -> bool {
    matches!(name, "@" | "*") || name.starts_with(|first| matches!(first, '1'..='9'))
}

fn is_optional(expansion: Node<'_>) -> bool {
    field(expansion, "operator").iter().any(|operator| matches!(operator.kind(), "-" | ":-" | "=" | ":=" | "+" | ":+"))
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
