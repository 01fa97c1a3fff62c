//! Every variable that a recipe may take from the environment, for a caller to whom one too many costs nothing.

use std::collections::HashSet;

use toolbang_tools::variables::is_name;

use super::{assigned_names, expanded_name};
use crate::command::program_name;
use crate::names::Names;
use crate::syntax::{Visit, parse, text_of, walk};

/// Programs for which `$NAME` in single quotes is their own syntax or plain text. Others may hand it to a shell.
const KEEP_DOLLARS: Names = Names("awk gawk echo grep jq perl printf sed yq");

/// The variables that shell code reads before it sets them. In code that does not parse, that is every `$NAME`.
pub fn possible_variables(code: &str) -> Vec<String> {
    if !code.contains('$') {
        return Vec::new();
    }
    let Some((tree, _)) = parse(code).filter(|(tree, _)| !tree.root_node().has_error()) else {
        return after_dollars(code).map(str::to_owned).collect();
    };
    let mut names = Vec::new();
    let mut assigned = HashSet::new();
    let mut programs = Vec::new();
    for visit in walk(&tree) {
        match visit {
            Visit::Enter(node) => match node.kind() {
                "command" => programs.push(node.child_by_field_name("name").map_or("", |name| text_of(name, code))),
                "for_statement" => assigned.extend(assigned_names(node, code)),
                "simple_expansion" | "expansion" => {
                    let name = expanded_name(node).map(|name| text_of(name, code));
                    names.extend(name.filter(|name| is_name(name) && !assigned.contains(name)));
                }
                "raw_string" if !programs.last().is_some_and(|program| KEEP_DOLLARS.has(program_name(program))) => {
                    names.extend(after_dollars(text_of(node, code)).filter(|name| !assigned.contains(name)));
                }
                _ => {}
            },
            Visit::Leave(node) => {
                assigned.extend(assigned_names(node, code));
                if node.kind() == "command" {
                    programs.pop();
                }
            }
        }
    }
    names.into_iter().map(str::to_owned).collect()
}

fn after_dollars(text: &str) -> impl Iterator<Item = &str> {
    let is_end = |next: char| !next.is_ascii_alphanumeric() && next != '_';
    let names = text.split('$').skip(1).filter_map(move |rest| rest.trim_start_matches('{').split(is_end).next());
    names.filter(|name| is_name(name))
}
