//! A client's hook payload becomes what it is about to do, and the dialect to answer it in.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};

use crate::config::SERVER;

/// How a client wants its answer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Dialect {
    /// Claude Code, and VS Code after it.
    Claude,
    Codex,
    Gemini,
    /// Our own plugin.
    Opencode,
    Cursor,
    /// Cursor running a hook from Claude Code's settings, beside any of its own.
    CursorAsClaude,
    Copilot,
}

/// What the client is about to do.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Action {
    Shell {
        line: String,
        /// The shell tool's whole input, if the client lets a hook replace the line in it.
        input: Option<Map<String, Value>>,
    },
    Tool(ToolCall),
    /// opencode is starting, and wants to know what may run unasked.
    Start,
    Other,
}

/// A call of one of our server's tools.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct ToolCall {
    pub(super) name: String,
    /// For a runner, the tool that it is to run.
    pub(super) inner: Option<String>,
    /// What the client calls this one call.
    pub(super) id: Option<String>,
    /// Tells the agent or subagent that makes it from all others.
    pub(super) agent: String,
}

#[derive(Debug)]
pub(super) struct Request {
    pub(super) dialect: Dialect,
    pub(super) action: Action,
    /// Where a shell command runs; relative to where the hook does.
    pub(super) cwd: PathBuf,
}

/// The fields of every dialect. Only those that we use are parsed, whatever else a payload carries.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Payload<'p> {
    hook_event_name: Option<String>,
    #[serde(rename = "hookEventName")]
    camel_event_name: Option<String>,
    tool_name: Option<String>,
    #[serde(rename = "toolName")]
    camel_tool_name: Option<String>,
    #[serde(borrow)]
    tool_input: Option<&'p RawValue>,
    #[serde(borrow, rename = "toolArgs")]
    camel_tool_input: Option<&'p RawValue>,
    cwd: Option<PathBuf>,
    workspace_roots: Option<Vec<PathBuf>>,
    command: Option<String>,
    mcp_context: Option<McpContext>,
    turn_id: Option<IgnoredAny>,
    tool_use_id: Value,
    session_id: Value,
    agent_id: Value,
    /// Our opencode plugin says this. The one that version 0.1.0 wrote would ignore a rewrite, and run the raw command.
    can_rewrite: bool,
}

#[derive(Deserialize)]
struct McpContext {
    server_name: String,
    tool_name: String,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ShellInput {
    #[serde(alias = "cmd")]
    command: Option<Command>,
    #[serde(alias = "dir_path", alias = "directory")]
    workdir: Option<PathBuf>,
}

#[derive(Deserialize)]
#[serde(untagged)]
enum Command {
    Line(String),
    Words(Vec<String>),
}

#[derive(Deserialize)]
struct RunnerInput {
    name: String,
}

const SHELL_TOOLS: [&str; 7] =
    ["bash", "shell", "exec_command", "run_shell_command", "run_in_terminal", "runinterminal", "runterminalcommand"];

impl Request {
    pub(super) fn read(payload: &str) -> Option<Self> {
        let payload: Payload<'_> = serde_json::from_str(payload).ok()?;
        let event = payload.hook_event_name.as_deref().or(payload.camel_event_name.as_deref());
        let dialect = match event {
            None | Some("preToolUse") if payload.camel_tool_name.is_some() => Dialect::Copilot,
            Some("PreToolUse") if payload.turn_id.is_some() => Dialect::Codex,
            Some("PreToolUse") => Dialect::Claude,
            Some("BeforeTool") => Dialect::Gemini,
            Some("tool.execute.before" | "config") => Dialect::Opencode,
            Some("beforeShellExecution" | "beforeMCPExecution") => Dialect::Cursor,
            None if payload.workspace_roots.is_some() => Dialect::Cursor,
            Some("preToolUse") => Dialect::CursorAsClaude,
            _ => return None,
        };
        let folders = payload.cwd.iter().chain(payload.workspace_roots.iter().flatten());
        let mut cwd = folders.into_iter().find(|folder| !folder.as_os_str().is_empty()).cloned().unwrap_or_default();
        let action = match payload.tool_name.as_deref().or(payload.camel_tool_name.as_deref()) {
            _ if event == Some("config") => Action::Start,
            None => payload.command.clone().map_or(Action::Other, |line| Action::Shell { line, input: None }),
            Some(tool)
                if event != Some("beforeMCPExecution") && SHELL_TOOLS.contains(&tool.to_ascii_lowercase().as_str()) =>
            {
                let input: ShellInput = payload.input().unwrap_or_default();
                cwd.extend(input.workdir);
                let line = input.command.and_then(Command::into_line);
                line.map_or(Action::Other, |line| Action::Shell { line, input: payload.replaceable_input(dialect) })
            }
            Some(tool) => payload.own_tool(dialect, tool).map_or(Action::Other, |name| {
                Action::Tool(ToolCall {
                    name: name.to_owned(),
                    inner: payload.input::<RunnerInput>().map(|input| input.name),
                    id: payload.tool_use_id.as_str().map(str::to_owned),
                    agent: format!("agent {} {}", payload.session_id, payload.agent_id),
                })
            }),
        };
        Some(Self { dialect, action, cwd })
    }
}

impl Payload<'_> {
    /// Some clients send the input as JSON text inside a string.
    fn input<T: for<'de> Deserialize<'de>>(&self) -> Option<T> {
        let raw = self.tool_input.or(self.camel_tool_input)?.get();
        serde_json::from_str(serde_json::from_str::<String>(raw).as_deref().unwrap_or(raw)).ok()
    }

    /// A command that is given as separate words has no line to correct.
    fn replaceable_input(&self, dialect: Dialect) -> Option<Map<String, Value>> {
        let can_rewrite = match dialect {
            Dialect::Claude | Dialect::Codex | Dialect::Gemini | Dialect::CursorAsClaude => true,
            Dialect::Opencode => self.can_rewrite,
            Dialect::Cursor | Dialect::Copilot => false,
        };
        self.input().filter(|input: &Map<_, _>| can_rewrite && input.get("command").is_some_and(Value::is_string))
    }

    /// Our name for `tool`, if it is our server's.
    fn own_tool<'s>(&'s self, dialect: Dialect, tool: &'s str) -> Option<&'s str> {
        if let Some(context) = &self.mcp_context {
            return (context.server_name == SERVER).then_some(&context.tool_name);
        }
        match dialect {
            Dialect::Cursor => {
                let mut words = self.command.as_deref()?.split_whitespace();
                words.any(|word| word.rsplit('/').next() == Some(SERVER)).then_some(tool)
            }
            Dialect::Opencode => tool.strip_prefix("toolbang_"),
            Dialect::Copilot => tool.strip_prefix("toolbang-"),
            _ => tool.strip_prefix("mcp__toolbang__").or(tool.strip_prefix("mcp_toolbang_")),
        }
    }
}

impl Command {
    fn into_line(self) -> Option<String> {
        match self {
            Self::Line(line) => Some(line),
            Self::Words(words) => shlex::try_join(words.iter().map(String::as_str)).ok(),
        }
    }
}
