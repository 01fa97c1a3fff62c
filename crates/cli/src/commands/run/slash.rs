//! The slash commands: which there are, and the text of those that only report.

use std::fmt::Write;

use toolbang_agent::Conversation;
use toolbang_toolbox::{Catalog, Definition, ServerState, Source};
use toolbang_tools::output::summary;
use toolbang_tools::{Diagnostic, Workspace, nearest};

use super::render::one_line;
use crate::commands::list;
use crate::terminal::{BOLD, DIM, YELLOW};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Command {
    Mcp,
    Tools,
    Model,
    Skill,
    Usage,
    Clear,
    Help,
    Exit,
}

const COMMANDS: [(&str, Command, &str, &str); 8] = [
    ("/mcp", Command::Mcp, "", "Show every tool source, and each skipped file with its reason"),
    ("/tools", Command::Tools, "", "Show the tools that the model is offered"),
    ("/model", Command::Model, "[PROVIDER:MODEL]", "Show or change the model"),
    ("/skill", Command::Skill, "[NAME [TASK]]", "List the skills, or have the model follow one"),
    ("/usage", Command::Usage, "", "Show the tokens used"),
    ("/clear", Command::Clear, "", "Start a new conversation"),
    ("/help", Command::Help, "", "Show this list"),
    ("/exit", Command::Exit, "", "Leave, as Ctrl-D does"),
];

/// The command that `line` starts with, and the rest. `None` for a prompt, such as one that starts with a path.
pub(super) fn parse(line: &str) -> Option<Result<(Command, &str), String>> {
    let (word, rest) = line.split_once(char::is_whitespace).unwrap_or((line, ""));
    if let Some((_, command, ..)) = COMMANDS.iter().find(|(name, ..)| name.eq_ignore_ascii_case(word)) {
        return Some(Ok((*command, rest.trim())));
    }
    let is_meant_as_one = rest.is_empty() && word.strip_prefix('/')?.chars().all(char::is_alphabetic);
    is_meant_as_one.then(|| {
        let near = nearest(word, COMMANDS.map(|(name, ..)| name)).unwrap_or("/help");
        Err(format!("there is no command {word}: try {near}"))
    })
}

pub(super) fn help() -> String {
    let mut text = String::new();
    for (name, _, arguments, purpose) in COMMANDS {
        let _ = writeln!(text, "{BOLD}{name:<6}{BOLD:#} {arguments:<17} {purpose}");
    }
    text + "Ctrl-C ends the turn and keeps the conversation.\n"
}

pub(super) fn sources(workspace: &Workspace, catalog: &Catalog) -> String {
    let mut text = String::new();
    for Source { name, kind, state, tools } in catalog.sources() {
        let state = match state {
            ServerState::Running => "✅ Running".to_owned(),
            ServerState::Idle => "💤 Not started".to_owned(),
            ServerState::Starting => "⏳ Starting".to_owned(),
            ServerState::Untrusted => format!("🔒 Not trusted: run `toolbang trust {name}`"),
            ServerState::Failed(reason) => format!("❌ Failed: {reason}"),
        };
        let tools = if tools.is_empty() { "none".to_owned() } else { tools.join(", ") };
        let [name, state, tools] = [name, state, tools].map(|text| one_line(&text));
        let _ = writeln!(text, "{name}: {state}\n  Type: {kind}\n  Configured tools: {tools}");
    }
    let uncommitted = toolbang_check::uncommitted_modes(workspace, &catalog.scripts);
    for Diagnostic { path, problem, .. } in catalog.scripts.skipped.iter().chain(&uncommitted) {
        let entry = format!("{}: {} (fix: {})", workspace.relative(path).display(), problem.message, problem.fix);
        let _ = writeln!(text, "{YELLOW}Skipped{YELLOW:#} {}", one_line(&entry));
    }
    text
}

pub(super) fn tools(offered: &[Definition], catalog: &Catalog) -> String {
    let describe = |tool: &Definition| {
        if let Some((tool, permission)) = catalog.get(&tool.name) {
            return list::describe(tool, permission);
        }
        let purpose = summary(tool.description.as_deref().unwrap_or_default(), 100);
        format!("{BOLD}{}{BOLD:#}  {DIM}builtin{DIM:#}\n    {purpose}\n", tool.name)
    };
    offered.iter().map(describe).collect()
}

pub(super) fn usage(conversation: &Conversation) -> String {
    let usage = conversation.usage();
    let rows = [
        ("Input", usage.input),
        ("Read from cache", usage.cache_read),
        ("Written to cache", usage.cache_write),
        ("Output", usage.output),
        ("  of it reasoning", usage.reasoning),
        ("Total tokens", usage.total()),
    ];
    let mut text = format!("Conversation {}\n", conversation.id());
    for (label, tokens) in
        rows.into_iter().chain(conversation.context_tokens().map(|tokens| ("In context now", tokens)))
    {
        let _ = writeln!(text, "{label:<18}{tokens:>10}");
    }
    text
}
