//! Answering a client's hook: shell commands go to the guard, and calls of our tools to the policy.
//!
//! Whatever cannot be read gets no opinion, so a fault here never blocks a client.

mod payload;
mod reply;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use toolbang_guard::{Guard, Rule, Verdict};
use toolbang_tools::{Catalog, Class, Decision, Environment, Policy, Workspace};

use self::payload::{Dialect, Question, Subject};
use self::reply::Reply;
use crate::Client;

/// The process that a client started as its hook.
pub struct Hook<'a> {
    /// Its working directory.
    pub cwd: &'a Path,
    /// Its variables.
    pub environment: Environment,
    /// Whether a person is at a terminal. Asked only when it matters.
    pub has_terminal: &'a dyn Fn() -> bool,
}

impl Hook<'_> {
    /// The JSON to print in answer to `payload`, if any.
    pub fn answer(&self, payload: &[u8]) -> Option<Value> {
        let Question { dialect, subject, cwd } = Question::read(payload)?;
        let reply = match &subject {
            Subject::Shell(line) => self.workspace(&cwd).map(|workspace| self.judge_command(&workspace, line, dialect)),
            Subject::Tool { name, inner } => {
                // Claude Code's shell wanders, but its server stays where it started.
                let started_in = self.environment.get("CLAUDE_PROJECT_DIR").filter(|_| dialect == Dialect::Claude);
                let workspace = self.workspace(started_in.map_or(&cwd, Path::new));
                workspace.map(|workspace| self.judge_call(&workspace, name, inner.as_deref(), dialect))
            }
            Subject::Start => return Some(json!({"unasked": unasked_tools(&self.workspace(&cwd)?)})),
            Subject::Other => None,
        };
        reply.unwrap_or(Reply::Silent).render(dialect)
    }

    /// The workspace of `folder`, or of the nearest above it that is still there.
    fn workspace(&self, folder: &Path) -> Option<Arc<Workspace>> {
        let folder = self.cwd.join(folder);
        let start = folder.ancestors().find(|folder| folder.is_dir())?;
        Workspace::discover(start, self.environment.clone()).ok().map(Arc::new)
    }

    fn can_ask(&self, dialect: Dialect) -> bool {
        match dialect {
            Dialect::Claude | Dialect::Cursor | Dialect::Copilot => true,
            // With nobody there, it would wait for an answer for ever.
            Dialect::Gemini => (self.has_terminal)(),
            Dialect::Codex | Dialect::Opencode | Dialect::CursorAsClaude => false,
        }
    }

    fn judge_command(&self, workspace: &Arc<Workspace>, line: &str, dialect: Dialect) -> Reply {
        // Cursor's own hook sees the same command, and can ask.
        if dialect == Dialect::CursorAsClaude && Client::Cursor.is_set_up(workspace) {
            return Reply::Silent;
        }
        let guard = Guard::new(workspace);
        let judgement = guard.judge(line);
        guard.record(&judgement);
        match judgement.verdict() {
            Verdict::Pass => Reply::Silent,
            Verdict::Deny(reason) => Reply::Deny(reason),
            Verdict::Ask(reason) if self.can_ask(dialect) => Reply::Ask(reason),
            Verdict::Ask(reason) => {
                let alternative = match judgement.stops.first().map(|stop| (stop.rule, stop.tool.is_some())) {
                    Some((Rule::Phantom, _)) => {
                        ", or add the package to `packages` under [guard] in toolbang's settings"
                    }
                    Some((Rule::SideDoor, true)) => ", or approve a direct call of the MCP tool",
                    _ => "",
                };
                Reply::Deny(format!("{reason} {CANNOT_ASK} They can run the command themselves{alternative}."))
            }
        }
    }

    fn judge_call(&self, workspace: &Arc<Workspace>, name: &str, inner: Option<&str>, dialect: Dialect) -> Reply {
        let is_runner = matches!(name, "call_readonly_tool" | "call_tool" | "call_destructive_tool");
        let target = inner.filter(|_| is_runner).unwrap_or(name);
        let policy = Policy::load(workspace);
        let decision = match (name, Catalog::new(workspace.clone()).find(target)) {
            ("search_tools", _) => Decision::Run,
            ("call_destructive_tool", _) => Decision::AskEveryTime,
            (_, Ok(tool)) => policy.decide(&tool),
            // Another server's tool: only settings are known here.
            (_, Err(_)) => policy.decide_for(target, policy.tighten(target, Class::Unmarked), || false, || false),
        };
        let reason = format!("The tool `{}` is destructive, or set to ask every time.", target.escape_debug());
        match decision {
            Decision::Run if dialect != Dialect::CursorAsClaude => Reply::Allow,
            Decision::AskEveryTime if self.can_ask(dialect) => Reply::Ask(reason),
            // Unattended, Gemini CLI offers only the tools that a standing approval covers.
            Decision::AskEveryTime if dialect == Dialect::Gemini => {
                Reply::Deny(format!("{reason} {CANNOT_ASK} They can run it with `toolbang call`."))
            }
            // The client's own question stands.
            _ => Reply::Silent,
        }
    }
}

const CANNOT_ASK: &str = "This needs the person's approval, which cannot be asked for here, so tell them.";

/// The names of our server's tools that may run unasked.
fn unasked_tools(workspace: &Arc<Workspace>) -> Vec<String> {
    let policy = Policy::load(workspace);
    let snapshot = Catalog::new(workspace.clone()).snapshot();
    let trusted =
        snapshot.tools.iter().filter(|tool| policy.decide(tool) == Decision::Run).map(|tool| tool.name.clone());
    trusted.chain(["search_tools".to_owned()]).collect()
}
