//! The words of a command that a pattern does not account for, which the tool has to be given.

use toolbang_shell::packages::Manager;
use toolbang_shell::{Invocation, Names, TaskRunner, Word, takes_value};

use crate::Pattern;

/// Options of Node's package managers that change only how much they say themselves.
const QUIET: Names = Names("-s --silent -q --quiet");

/// Options that say which package is meant.
const PACKAGE_CHOICE: Names =
    Names("-w --workspace --workspaces --ws --workspace-root -r --recursive -F --filter -C --dir --prefix --cwd");

/// What is left of a command once the pattern has taken its own words.
pub(super) struct Remaining<'w> {
    /// The words to pass on, in the order typed.
    pub(super) words: Vec<&'w Word>,
    /// Whether each of them would mean to the tool what it meant in the command.
    pub(super) is_exact: bool,
    /// The program's own options, such as `git -C src`, which would mean something else among the tool's words.
    pub(super) unplaced: Vec<&'w Word>,
    /// Whether the package manager was told to print nothing of its own.
    pub(super) is_quiet: bool,
}

impl<'w> Remaining<'w> {
    pub(super) fn after(pattern: &Pattern, spelling: &'w Invocation, is_imported: bool) -> Self {
        let program = spelling.program();
        let runs_tasks = TaskRunner::named(program).is_some() || Manager::is_for_node(program);
        // What a wildcard matches is an argument such as an address, unless it names the task or its script.
        let taken = pattern.words_taken(spelling, runs_tasks || is_imported);
        // Up to the pattern's last operand, options belong to the program itself, as in `git -c a=b tag`.
        let task_end = taken.iter().filter(|word| !word.is_option()).map(|word| word.span.end).max().unwrap_or(0);
        let mut words: Vec<&Word> =
            spelling.args.iter().filter(|word| !taken.iter().any(|it| std::ptr::eq(*it, *word))).collect();
        words.sort_by_key(|word| word.span.start);

        let mut is_exact = pattern.is_literal() && taken.len() == pattern.word_count();
        let (mut unplaced, mut is_quiet) = (Vec::new(), false);
        let dashes = words.iter().position(|word| word.text == "--");
        match program {
            "npm" | "pnpm" | "yarn" | "bun" => {
                // npm keeps every option before `--` for itself. The others hand on all that follows the script.
                let own_end = if program == "npm" {
                    dashes.unwrap_or(words.len())
                } else {
                    words.partition_point(|word| word.span.start < task_end)
                };
                let mut passed = words.split_off(own_end);
                is_quiet = !take_options(&mut words, QUIET, program).is_empty();
                let choice = take_options(&mut words, PACKAGE_CHOICE, program);
                // For an imported tool, it has been checked already that they choose the tool's own package.
                unplaced = if is_imported { Vec::new() } else { choice };
                is_exact &= !words.iter().any(|word| word.is_option());
                if passed.first().is_some_and(|word| word.text == "--") {
                    passed.remove(0);
                }
                words.extend(passed);
            }
            // Their other operands are further tasks, and their options are their own.
            "make" | "gmake" | "task" => {
                let own = &words[..dashes.unwrap_or(words.len())];
                is_exact &= own.iter().all(|word| word.assignment().is_some());
                if let Some(dashes) = dashes {
                    words.remove(dashes);
                }
            }
            // Their options mean the same on either side of the subcommand.
            "kubectl" | "oc" | "helm" | "aws" | "gcloud" => {}
            _ => unplaced = words.extract_if(.., |word| word.span.start < task_end).collect(),
        }
        is_exact &= unplaced.is_empty() && words.iter().all(|word| word.span.start >= task_end);
        Self { words, is_exact, unplaced, is_quiet }
    }
}

/// Moves these `options` of `program` out of `words`, with their values.
fn take_options<'w>(words: &mut Vec<&'w Word>, options: Names, program: &str) -> Vec<&'w Word> {
    let mut value_follows = false;
    let is_taken = |word: &mut &Word| {
        let is_value = std::mem::take(&mut value_follows);
        let is_option = !is_value && options.has(word.text.split('=').next().unwrap_or_default());
        value_follows = is_option && takes_value(program, None, &word.text) == Some(true);
        is_value || is_option
    };
    words.extract_if(.., is_taken).collect()
}
