//! A client's hook payload becomes what it is about to do, and the dialect to answer it in.

use std::path::PathBuf;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::value::RawValue;
use serde_json::{Map, Value};
use toolbang_shell::Names;
use toolbang_toolbox::Asker;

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

impl Dialect {
    /// The client, if it is one that says when it shows a question.
    pub(super) fn asker(self) -> Option<Asker> {
        match self {
            Self::Gemini => Some(Asker::Gemini),
            Self::Opencode => Some(Asker::Opencode),
            _ => None,
        }
    }
}

/// What the client is about to do.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Action {
    Shell(ShellCall),
    Tool(ToolCall),
    /// The client is showing the person a question about the tool of our server that has this name.
    Asking(String),
    /// opencode is starting, and wants to know what may run unasked.
    Start,
    Other,
}

/// A call of the client's own shell tool.
#[derive(Debug, Default, PartialEq, Eq)]
pub(super) struct ShellCall {
    pub(super) line: String,
    /// Where it runs, if the call names a folder; relative to where the agent is.
    pub(super) workdir: Option<PathBuf>,
    /// The tool's whole input, if the client lets a hook replace the line in it.
    pub(super) input: Option<Map<String, Value>>,
    /// Whether the input asks for more than to run the line, such as leaving the client's sandbox.
    pub(super) asks_for_more: bool,
    /// The patterns of commands that the user denies, if the client tells us.
    pub(super) denied: Vec<String>,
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
    /// Where the agent is; relative to where the hook runs.
    pub(super) cwd: PathBuf,
    /// Whether the client is in a mode in which its agent is to change nothing.
    pub(super) is_read_only: bool,
    /// Whether it is Copilot CLI, in its own dialect or in Claude Code's.
    pub(super) is_copilot_cli: bool,
    /// Whether it is an opencode plugin that tells us when a question is shown.
    pub(super) reports_questions: bool,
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
    timestamp: Option<IgnoredAny>,
    tool_use_id: Value,
    session_id: Value,
    agent_id: Value,
    /// Our opencode plugin says this. The one that version 0.1.0 wrote would ignore a rewrite, and run the raw command.
    can_rewrite: bool,
    /// Our opencode plugin says this too, since after version 0.1.0.
    reports_questions: bool,
    denied: Vec<String>,
    permission_mode: Value,
    /// What Gemini CLI is asking about.
    details: Value,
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

/// The fields of a shell tool's input that give the line no further rights. Any other may, unless it is off.
const HARMLESS_FIELDS: Names = Names(
    "cmd command description dir_path directory explanation goal initial_wait isBackground mode run_in_background \
     timeout workdir",
);

impl Request {
    pub(super) fn read(payload: &str) -> Option<Self> {
        let payload: Payload<'_> = serde_json::from_str(payload).ok()?;
        let event = payload.hook_event_name.as_deref().or(payload.camel_event_name.as_deref());
        let dialect = match event {
            None | Some("preToolUse") if payload.camel_tool_name.is_some() => Dialect::Copilot,
            Some("PreToolUse") if payload.turn_id.is_some() => Dialect::Codex,
            Some("PreToolUse") => Dialect::Claude,
            Some("BeforeTool" | "Notification") => Dialect::Gemini,
            Some("tool.execute.before" | "config" | "permission.asked") => Dialect::Opencode,
            Some("beforeShellExecution" | "beforeMCPExecution") => Dialect::Cursor,
            None if payload.workspace_roots.is_some() => Dialect::Cursor,
            Some("preToolUse") => Dialect::CursorAsClaude,
            _ => return None,
        };
        let folders = payload.cwd.iter().chain(payload.workspace_roots.iter().flatten());
        let cwd = folders.into_iter().find(|folder| !folder.as_os_str().is_empty()).cloned().unwrap_or_default();
        let action = match payload.tool_name.as_deref().or(payload.camel_tool_name.as_deref()) {
            _ if event == Some("config") => Action::Start,
            _ if matches!(event, Some("Notification" | "permission.asked")) => {
                payload.tool_asked_about().map_or(Action::Other, |name| Action::Asking(name.to_owned()))
            }
            None => payload
                .command
                .clone()
                .map_or(Action::Other, |line| Action::Shell(ShellCall { line, ..ShellCall::default() })),
            Some(tool)
                if event != Some("beforeMCPExecution") && SHELL_TOOLS.contains(&tool.to_ascii_lowercase().as_str()) =>
            {
                payload.shell_call(dialect).map_or(Action::Other, Action::Shell)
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
        let is_read_only = payload.permission_mode == "plan";
        // Claude Code sends no time, and VS Code has another name for its shell.
        let is_copilot_cli = dialect == Dialect::Copilot
            || (dialect == Dialect::Claude
                && payload.timestamp.is_some()
                && payload.tool_name.as_deref() == Some("Bash"));
        Some(Self { dialect, action, cwd, is_read_only, is_copilot_cli, reports_questions: payload.reports_questions })
    }
}

impl Payload<'_> {
    /// Some clients send the input as JSON text inside a string.
    fn input<T: for<'de> Deserialize<'de>>(&self) -> Option<T> {
        let raw = self.tool_input.or(self.camel_tool_input)?.get();
        serde_json::from_str(serde_json::from_str::<String>(raw).as_deref().unwrap_or(raw)).ok()
    }

    fn shell_call(&self, dialect: Dialect) -> Option<ShellCall> {
        let (ShellInput { command, workdir }, input) = self.input().zip(self.input::<Map<String, Value>>())?;
        let is_off = |value: &Value| matches!(value, Value::Null | Value::Bool(false));
        let asks_for_more = input.iter().any(|(field, value)| !HARMLESS_FIELDS.has(field) && !is_off(value));
        let can_rewrite = match dialect {
            Dialect::Claude | Dialect::Codex | Dialect::Gemini | Dialect::CursorAsClaude => true,
            Dialect::Opencode => self.can_rewrite,
            Dialect::Cursor | Dialect::Copilot => false,
        };
        // A command that is given as separate words has no line to correct.
        let input = Some(input).filter(|input| can_rewrite && input.get("command").is_some_and(Value::is_string));
        Some(ShellCall { line: command?.into_line()?, workdir, input, asks_for_more, denied: self.denied.clone() })
    }

    fn tool_asked_about(&self) -> Option<&str> {
        match &self.tool_name {
            Some(tool) => self.own_tool(Dialect::Opencode, tool),
            None => self.details["toolName"].as_str().filter(|_| self.details["serverName"] == SERVER),
        }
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
