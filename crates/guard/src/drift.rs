//! The drift log, and the report made from it.
//!
//! The log holds a command's program and its subcommands or script's name, never its arguments.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbang_shell::{Invocation, Names, Start, is_group, program_name};
use toolbang_toolbox::{CallRecord, Journal, name_problem};
use toolbang_tools::{Script, Workspace};

use crate::{Judgement, Rule, Stop, Verdict};

const JOURNAL: &str = "drift";

/// No more commands of one line are logged, so that a long script cannot flood the log.
const MAX_PER_LINE: usize = 16;

/// A raw command is a habit from this many runs.
const HABIT_FROM: usize = 3;

/// Looking around and shell plumbing, which no tool would replace.
const EVERYDAY: Names = Names(
    "[ alias awk basename bash break cat cd chmod cmp column comm command continue cp cut date df diff dirname du echo \
     egrep env exit false fd file find grep head hexdump id jq kill less ln ls lsof mkdir mktemp mv nl node od paste \
     perl pgrep popd printenv printf ps pushd pwd python read readlink realpath return rg rm rmdir sed seq set sh shift \
     sleep sort stat tail tee test toolbang touch tr trap tree true type uname uniq wait wc which whoami xxd",
);
const EVERYDAY_GIT: Names = Names(
    "add blame branch checkout commit config diff grep log ls-files remote restore rev-parse show stash status switch",
);

/// One command that the guard saw.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct SeenCommand {
    command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<Rule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
}

impl SeenCommand {
    pub(crate) fn of(invocation: &Invocation, stop: Option<&Stop>) -> Option<Self> {
        let command = if stop.is_some() { invocation.label() } else { raw_command(invocation)? };
        let is_plain =
            command.len() <= 64 && command.chars().all(|next| next.is_ascii_alphanumeric() || " ._-+:/".contains(next));
        (is_plain && command.contains(char::is_alphabetic)).then(|| Self {
            command,
            rule: stop.map(|stop| stop.rule),
            tool: stop.and_then(|stop| stop.tool.clone()),
        })
    }
}

/// The command as a tool would have to spell it, if a tool might be made for it.
fn raw_command(invocation: &Invocation) -> Option<String> {
    let label = invocation.label();
    let is_everyday =
        EVERYDAY.has(&label) || label.strip_prefix("git ").is_some_and(|subcommand| EVERYDAY_GIT.has(subcommand));
    let folder = invocation.path.text.rsplit_once('/').map(|(folder, _)| folder);
    match (&invocation.start, folder) {
        _ if is_everyday || invocation.wraps => None,
        // The name of an interpreter's script is an argument.
        (Start::Interpreted | Start::IfInstalled, _) => None,
        (Start::Launched(launcher), _) => Some(format!("{launcher} {label}")),
        (Start::Direct, Some(folder)) if !folder.is_empty() && !folder.starts_with('/') => {
            Some(format!("{folder}/{label}"))
        }
        (Start::Direct, _) => Some(label),
    }
}

pub(crate) fn record(workspace: &Workspace, judgement: &Judgement) {
    // The rest of a denied line never ran.
    let ran = !matches!(judgement.verdict(), Verdict::Deny(_));
    let mut commands: Vec<&SeenCommand> = Vec::new();
    for command in judgement.seen.iter().filter(|command| ran || command.rule.is_some()) {
        if commands.len() < MAX_PER_LINE && !commands.contains(&command) {
            commands.push(command);
        }
    }
    let journal = LazyCell::new(|| Journal::new(workspace, JOURNAL));
    for command in commands {
        journal.append(command);
    }
}

/// A command that a rule stopped.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Stopped {
    /// Its program and subcommand.
    pub command: String,
    /// The rule.
    pub rule: Rule,
    /// The tool that it was sent to.
    pub tool: Option<String>,
    /// How often.
    pub count: usize,
}

/// A tool that has failed.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Failing {
    /// Its name.
    pub tool: String,
    /// How often it was called.
    pub calls: usize,
    /// How many of those failed.
    pub failures: usize,
}

/// A raw command that agents keep running.
#[derive(Debug, PartialEq, Eq, Serialize)]
pub struct Habit {
    /// Its program and subcommand.
    pub command: String,
    /// How often it ran.
    pub count: usize,
    /// The `toolbang new` line that would cover it.
    pub suggestion: String,
}

/// What the logs say about a repository. Each list has its most frequent first.
#[derive(Debug, Default, PartialEq, Eq, Serialize)]
pub struct Report {
    /// The time of the oldest record, in seconds since the epoch; `None` when nothing is logged.
    pub since: Option<u64>,
    /// What the guard stopped.
    pub stopped: Vec<Stopped>,
    /// The tools that have failed.
    pub failing: Vec<Failing>,
    /// The tools that were never called.
    pub unused: Vec<String>,
    /// The raw commands that no tool covers.
    pub habits: Vec<Habit>,
}

impl Report {
    /// Reads the repository's logs, given its `tools` of today.
    pub fn read(workspace: &Workspace, tools: &[Arc<Script>]) -> Self {
        let commands = Journal::new(workspace, JOURNAL).read::<SeenCommand>();
        let calls = Journal::calls(workspace).read::<CallRecord>();
        let since = commands.iter().map(|(time, _)| *time).chain(calls.iter().map(|(time, _)| *time)).min();
        let mut report = Self { since, ..Self::default() };
        let seen = most_frequent_first(commands.into_iter().map(|(_, seen)| (seen.command, seen.rule, seen.tool)));
        let mut taken: Vec<String> = tools.iter().map(|tool| tool.name.clone()).collect();
        for ((command, rule, tool), count) in seen {
            match rule {
                Some(rule) => report.stopped.push(Stopped { command, rule, tool, count }),
                None if count >= HABIT_FROM && !is_group(&command) && !is_replaced(&command, tools) => {
                    let name = free_name(&command, &taken);
                    report.habits.push(Habit {
                        suggestion: format!("toolbang new {name} -- {command}"),
                        command,
                        count,
                    });
                    taken.push(name);
                }
                None => {}
            }
        }
        let called: BTreeMap<_, _> =
            most_frequent_first(calls.iter().map(|(_, call)| &call.tool)).into_iter().collect();
        let failed = most_frequent_first(calls.iter().filter(|(_, call)| call.failed).map(|(_, call)| &call.tool));
        report.failing = failed
            .into_iter()
            .map(|(tool, failures)| Failing { tool: tool.clone(), calls: called[tool], failures })
            .collect();
        report.unused =
            tools.iter().map(|tool| &tool.name).filter(|name| !called.contains_key(name)).cloned().collect();
        report
    }
}

fn most_frequent_first<K: Ord>(keys: impl Iterator<Item = K>) -> Vec<(K, usize)> {
    let mut counts = BTreeMap::new();
    for key in keys {
        *counts.entry(key).or_insert(0) += 1;
    }
    let mut counts: Vec<_> = counts.into_iter().collect();
    counts.sort_by_key(|&(_, count)| Reverse(count));
    counts
}

/// Whether a tool has since been written for the whole of the command.
fn is_replaced(command: &str, tools: &[Arc<Script>]) -> bool {
    let mut patterns = tools.iter().flat_map(|tool| &tool.header.replaces).map(|replaces| replaces.pattern.as_str());
    let words = |text: &'_ str| text.split(' ').map(|word| program_name(word).to_owned()).collect::<Vec<_>>();
    let command = words(command);
    patterns.any(|pattern| command.windows(words(pattern).len()).any(|part| part == words(pattern)))
}

fn free_name(command: &str, taken: &[String]) -> String {
    let words = command.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let base = words.collect::<Vec<_>>().join("-");
    let numbered = (2..=taken.len() + 2).map(|number| format!("{base}-{number}"));
    let mut names = std::iter::once(base.clone()).chain(numbered);
    names.find(|name| name_problem(name).is_none() && !taken.contains(name)).unwrap_or_else(|| "NAME".to_owned())
}
