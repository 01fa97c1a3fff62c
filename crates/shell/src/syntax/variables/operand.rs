//! Whether a variable is expanded where a command expects ordinary words, so that JSON in it would be misread.

use std::collections::HashSet;

use toolbang_tools::is_shell;
use tree_sitter::Node;

use super::has_operator;
use crate::command::program_name;
use crate::names::Names;
use crate::syntax::{Word, field};

/// Programs that read JSON, pass text on unchanged, or run a script that may do either.
const TAKE_JSON: Names =
    Names(": [ echo printf jq jaq gojq yq jo python node deno tsx ts-node ruby perl php lua toolbang");

/// The endings of scripts, which may read JSON as their interpreters may.
const SCRIPT_ENDINGS: Names = Names("bash cjs js mjs php pl py rb sh ts");

/// Each read looks at the words before it, so longer commands are passed over to keep the cost linear.
const MAX_WORDS: u32 = 100;

/// Whether `expansion` is, with its value unchanged, a whole argument of a command or a whole item of a list.
///
/// `functions` are the script's own, which may well read JSON.
pub(super) fn is_operand(expansion: Node<'_>, ancestors: &[Node<'_>], script: &str, functions: &HashSet<&str>) -> bool {
    if !field(expansion, "operator").is_empty() && !has_operator(expansion, "- :- = := ? :?") {
        return false;
    }
    let (word, parent) = match *ancestors {
        [.., parent, string] if string.kind() == "string" => {
            if Word::read(string, script).text.chars().count() > 1 {
                return false;
            }
            (string, parent)
        }
        [.., parent] => (expansion, parent),
        [] => return false,
    };
    match parent.kind() {
        "for_statement" | "array" => true,
        "command" if parent.child_count() <= MAX_WORDS => {
            let before = field(parent, "name").into_iter().chain(field(parent, "argument"));
            let before = before.take_while(|node| *node != word).map(|node| Word::read(node, script).text);
            let before: Vec<String> = before.collect();
            // The program may stand behind a wrapper, as in `uv run python x.py`.
            let takes_json = |word: &String| reads_json(word) || functions.contains(word.as_str());
            let is_test = before.first().is_some_and(|program| program == "test");
            !is_test && !before.iter().any(takes_json) && !ends_in_json_option(&before)
        }
        _ => false,
    }
}

fn reads_json(word: &str) -> bool {
    let program = program_name(word);
    let is_script = program.rsplit_once('.').is_some_and(|(_, ending)| SCRIPT_ENDINGS.has(ending));
    is_script || is_shell(program) || TAKE_JSON.has(program)
}

fn ends_in_json_option(words: &[String]) -> bool {
    let is_curl = words.iter().any(|word| program_name(word) == "curl");
    words.last().filter(|last| last.starts_with('-')).is_some_and(|option| {
        ["json", "data", "body", "payload"].iter().any(|sign| option.contains(sign))
            || is_curl && !option.starts_with("--") && option.ends_with('d')
    })
}
