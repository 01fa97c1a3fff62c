//! A syntax tree becomes a flat list of commands and subshell borders.
//!
//! This is also where the grammar's known departures from Bash are put right.

use std::collections::{HashMap, HashSet};

use tree_sitter::{Node, Tree};

use super::input::InputTracker;
use super::{Visit, Word, children, field, is_subshell, parse, text_of, walk};

/// Subshells and substitutions within one another.
const MAX_NESTING: usize = 32;

/// A simple command.
#[derive(Debug, Default)]
pub(crate) struct Command {
    /// Leading assignments, then the program and its arguments. Redirections are left out.
    pub(crate) words: Vec<Word>,
    /// The here-document or here-string that it reads.
    pub(crate) input: Option<Word>,
    /// Whether a pipe, a file or a document is its stdin, or that of a command around it.
    pub(crate) is_fed: bool,
    /// Whether it follows `||`, and so runs only if something failed.
    pub(crate) is_fallback: bool,
    /// The function whose body holds it.
    function: Option<String>,
}

#[derive(Debug)]
pub(crate) enum Step {
    Run(Command),
    /// `NAME=value`, alone, exported or before a command.
    Assign(Word),
    EnterSubshell,
    LeaveSubshell,
}

/// What a piece of shell text would do.
#[derive(Debug, Default)]
pub(crate) struct Steps {
    pub(crate) list: Vec<Step>,
    /// False when some of the text could not be read, so that it may run more than `list`.
    pub(crate) complete: bool,
}

impl Steps {
    pub(crate) fn read(source: &str) -> Self {
        parse(source).and_then(|(tree, text)| Self::from_tree(&tree, &text)).unwrap_or_default()
    }

    pub(super) fn from_tree(tree: &Tree, source: &str) -> Option<Self> {
        let readable = readable_length(tree, source);
        let mut steps = Vec::new();
        let mut nesting = 0;
        let mut functions = Vec::new();
        let mut redirections = HashMap::new();
        let mut input = InputTracker::default();
        for visit in walk(tree) {
            let is_fed = input.follow(visit, source);
            match visit {
                Visit::Enter(node) if is_subshell(node) => {
                    nesting += 1;
                    if nesting > MAX_NESTING {
                        return None;
                    }
                    steps.push(Step::EnterSubshell);
                }
                Visit::Leave(node) if is_subshell(node) => {
                    nesting -= 1;
                    steps.push(Step::LeaveSubshell);
                }
                Visit::Enter(node) => match node.kind() {
                    "function_definition" => functions.push(node.child_by_field_name("name")),
                    "redirected_statement" => {
                        redirections.extend(last_command(node).map(|command| (command.id(), field(node, "redirect"))));
                    }
                    _ => {}
                },
                Visit::Leave(node) => match node.kind() {
                    "function_definition" => drop(functions.pop()),
                    "variable_assignment" => steps.push(Step::Assign(Word::read(node, source))),
                    "command" if node.end_byte() <= readable => {
                        let function = functions.last().copied().flatten().map(|name| text_of(name, source));
                        let trailing = redirections.remove(&node.id()).unwrap_or_default();
                        let is_fallback =
                            source.get(..node.start_byte()).is_some_and(|it| it.trim_end().ends_with("||"));
                        steps.extend(commands(node, &trailing, source).into_iter().map(|command| {
                            Step::Run(Command { function: function.map(str::to_owned), is_fed, is_fallback, ..command })
                        }));
                    }
                    _ => {}
                },
            }
        }
        Some(Self { list: steps, complete: !tree.root_node().has_error() })
    }

    /// Drops the bodies of functions that nothing names, and the calls of the others: a function
    /// that is named after a program is not that program.
    pub(crate) fn without_idle_functions(mut self) -> Self {
        let commands = || self.list.iter().filter_map(|step| if let Step::Run(run) = step { Some(run) } else { None });
        let defined: HashSet<String> = commands().filter_map(|command| command.function.clone()).collect();
        let called: HashSet<String> = commands()
            .flat_map(|command| command.words.iter().filter(|word| command.function.as_ref() != Some(&word.text)))
            .filter(|word| defined.contains(&word.text))
            .map(|word| word.text.clone())
            .collect();
        self.list.retain(|step| match step {
            Step::Run(command) => {
                command.function.as_ref().is_none_or(|name| called.contains(name))
                    && command.words.first().is_none_or(|program| !defined.contains(&program.text))
            }
            _ => true,
        });
        self
    }
}

/// How much of the source precedes the line of its first syntax error.
fn readable_length(tree: &Tree, source: &str) -> usize {
    if !tree.root_node().has_error() {
        return usize::MAX;
    }
    let error = walk(tree).find_map(|visit| match visit {
        Visit::Enter(node) if node.is_error() || node.is_missing() => Some(node.start_byte()),
        _ => None,
    });
    error.and_then(|error| source.get(..error.min(source.len()))?.rfind('\n')).unwrap_or(0)
}

/// The grammar hangs a redirection on a whole list or pipeline, where Bash gives it to the last command.
fn last_command(statement: Node<'_>) -> Option<Node<'_>> {
    redirected_part(statement).filter(|node| node.kind() == "command")
}

/// The command, subshell or loop that the redirections of a statement belong to.
pub(super) fn redirected_part(statement: Node<'_>) -> Option<Node<'_>> {
    let mut node = statement.child_by_field_name("body")?;
    while matches!(node.kind(), "list" | "pipeline" | "negated_command") {
        node = children(node).pop()?;
    }
    Some(node)
}

/// Usually one command. The grammar sometimes runs a line on into the next, and cuts a word at a
/// line continuation, so the text between words has the last say.
fn commands(node: Node<'_>, trailing: &[Node<'_>], source: &str) -> Vec<Command> {
    let mut done = Vec::new();
    let mut command = Command::default();
    let mut end = node.start_byte();
    for (piece, role) in children(node).iter().chain(trailing).flat_map(|child| pieces(*child)) {
        let text = text_of(piece, source);
        let start = piece.start_byte() + text.len() - text.trim_ascii_start().len();
        let gap = source.get(end..start).unwrap_or(" ").replace("\\\n", "");
        end = piece.end_byte();
        if role == Role::Document {
            command.input = Some(Word::new(text, piece.byte_range()));
            continue;
        }
        if gap.contains('\n') && !gap.contains("\\\r\n") {
            done.push(std::mem::take(&mut command));
        }
        let mut word = Word::read(piece, source);
        if start > piece.start_byte() {
            word = word.with_text(word.text.trim_ascii_start());
        }
        match (role, command.words.last_mut()) {
            (Role::Word, Some(last)) if joins(last, start, source) => last.extend(&word),
            (Role::Word, _) => command.words.push(word),
            (Role::Input, _) => command.input = Some(word),
            _ => {}
        }
    }
    done.push(command);
    done
}

/// Whether nothing but line continuations lies between a word and the text at `start`.
fn joins(word: &Word, start: usize, source: &str) -> bool {
    source.get(word.span.end..start).is_some_and(|gap| gap.split("\\\n").all(str::is_empty))
}

#[derive(Clone, Copy, PartialEq)]
enum Role {
    Word,
    Input,
    Document,
    Other,
}

/// The grammar counts the arguments that follow a redirection as part of it.
fn pieces(node: Node<'_>) -> Vec<(Node<'_>, Role)> {
    let all = |nodes: Vec<_>, role| nodes.into_iter().map(move |node| (node, role));
    match node.kind() {
        "file_redirect" => {
            let mut arguments = field(node, "destination");
            let closes = children(node).iter().any(|child| matches!(child.kind(), "<&-" | ">&-"));
            let target = (!closes && !arguments.is_empty()).then(|| arguments.remove(0));
            all(target.into_iter().collect(), Role::Other).chain(all(arguments, Role::Word)).collect()
        }
        "heredoc_redirect" => {
            let body = children(node).into_iter().filter(|child| child.kind() == "heredoc_body").collect();
            all(field(node, "argument"), Role::Word).chain(all(body, Role::Document)).collect()
        }
        "herestring_redirect" => all(children(node).pop().into_iter().collect(), Role::Input).collect(),
        "comment" | "subshell" => vec![(node, Role::Other)],
        _ => vec![(node, Role::Word)],
    }
}
