//! The drift log, and the report made from it.
//!
//! The log holds a command's program and its subcommands or script's name, never its arguments.

use std::cell::LazyCell;
use std::cmp::Reverse;
use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use toolbang_shell::packages::Install;
use toolbang_shell::{CommandLine, Invocation, Names, Start, is_group, program_name};
use toolbang_toolbox::{CallRecord, Journal, name_problem};
use toolbang_tools::{Script, Shebang, Workspace, text};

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

/// What starts a task or a program of the project. A start comes before any shorter one that it begins with.
const STARTS: [&str; 23] = [
    "npm run",
    "npm exec",
    "npm",
    "npx",
    "pnpm run",
    "pnpm exec",
    "pnpm",
    "yarn run",
    "yarn exec",
    "yarn",
    "bun run",
    "bunx",
    "bun",
    "node --run",
    "uv run",
    "uvx",
    "poetry run",
    "python -m",
    "python3 -m",
    "make",
    "just",
    "task",
    "mise run",
];

/// One command that the guard saw.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(crate) struct SeenCommand {
    command: String,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    rule: Option<Rule>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    tool: Option<String>,
    /// Whether the right command ran in its place.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    rewritten: bool,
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
            rewritten: false,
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
        _ if is_everyday || invocation.wraps || Install::read(invocation).is_some() => None,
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
        let rewritten = command.rule.is_some() && judgement.rewrite.is_some();
        journal.append(&SeenCommand { rewritten, ..command.clone() });
    }
}

/// A command that a rule stopped or rewrote.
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
    /// What the guard put right in place.
    pub rewritten: Vec<Stopped>,
    /// What the guard denied or asked about.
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
        let mut raw = Vec::new();
        for (seen, count) in most_frequent_first(commands.into_iter().map(|(_, seen)| seen)) {
            let SeenCommand { command, rule, tool, rewritten } = seen;
            let list = if rewritten { &mut report.rewritten } else { &mut report.stopped };
            match rule {
                Some(rule) => list.push(Stopped { command, rule, tool, count }),
                None => raw.push((command, count)),
            }
        }
        report.habits = habits(raw, tools);
        let starts = calls.iter().filter(|(_, call)| !call.follows_start);
        let called: BTreeMap<_, _> = most_frequent_first(starts.map(|(_, call)| &call.tool)).into_iter().collect();
        let failed = most_frequent_first(calls.iter().filter(|(_, call)| call.failed).map(|(_, call)| &call.tool));
        report.failing = failed
            .into_iter()
            .map(|(tool, failures)| {
                // The log may have dropped a call's start and kept its end.
                let calls = called.get(tool).map_or(failures, |&calls| calls.max(failures));
                Failing { tool: tool.clone(), calls, failures }
            })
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

/// The words of a command without the manager, launcher or task runner that starts it: `pnpm run lint` is `lint`.
fn task_of(command: &str) -> &str {
    let mut rests = STARTS.iter().filter_map(|start| command.strip_prefix(start)?.strip_prefix(' '));
    rests.next().map_or(command, task_of)
}

/// Whether a tool does the command's job: it replaces it, was imported from it, is named after it, or ends in it.
fn has_tool(command: &str, tools: &[Arc<Script>]) -> bool {
    let words = |text: &'_ str| text.split(' ').map(|word| program_name(word).to_owned()).collect::<Vec<_>>();
    let (task, command) = (task_of(command), words(command));
    tools.iter().any(|tool| {
        let mut patterns = tool.header.replaces.iter().map(|replaces| words(&replaces.pattern));
        patterns.any(|pattern| command.windows(pattern.len()).any(|part| part == pattern))
            || tool.name == name_for(task)
            || tool.header.imported_from().is_some_and(|(_, imported)| imported == Some(task))
            || last_command(tool).is_some_and(|last| task_of(&last) == task)
    })
}

/// What a shell script comes down to. Its earlier commands only prepare that one.
fn last_command(tool: &Script) -> Option<String> {
    let content = tool.content().ok().filter(|_| tool.header.shebang.as_ref().is_some_and(Shebang::is_shell))?;
    let script = CommandLine::read_all(&text::decode(&content), tool.root());
    script.invocations.iter().rev().find_map(raw_command)
}

fn name_for(command: &str) -> String {
    let words = command.split(|next: char| !next.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    words.collect::<Vec<_>>().join("-")
}

/// The raw commands, most frequent first, that are worth a new tool. The spellings of one task count together.
fn habits(commands: Vec<(String, usize)>, tools: &[Arc<Script>]) -> Vec<Habit> {
    let mut tasks: Vec<(String, usize)> = Vec::new();
    for (command, count) in commands.into_iter().filter(|(command, _)| !is_group(command)) {
        match tasks.iter_mut().find(|(known, _)| name_for(task_of(known)) == name_for(task_of(&command))) {
            Some((_, total)) => *total += count,
            None => tasks.push((command, count)),
        }
    }
    tasks.retain(|(command, count)| *count >= HABIT_FROM && !has_tool(command, tools));
    tasks.sort_by_key(|&(_, count)| Reverse(count));
    let habit = |(command, count): (String, usize)| {
        let is_free = |name: &String| name_problem(name).is_none() && !tools.iter().any(|tool| tool.name == *name);
        let name = [task_of(&command), &command].map(name_for).into_iter().find(is_free);
        Habit { suggestion: format!("toolbang new {} -- {command}", name.as_deref().unwrap_or("NAME")), command, count }
    };
    tasks.into_iter().map(habit).collect()
}
