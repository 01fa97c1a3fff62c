//! Answering a client's hook: shell commands go to the guard, and calls of our tools to the toolbox.
//!
//! Whatever cannot be read gets no opinion, so a fault here never blocks a client.

mod call;
mod payload;
mod reply;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Map, Value, json};
use toolbang_guard::{Guard, Rewrite, Rule, Verdict};
use toolbang_toolbox::{Asks, Toolbox, UNASKED};
use toolbang_tools::{Environment, Workspace};

use self::payload::{Action, Dialect, Request};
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
    pub async fn answer(&self, payload: &str) -> Option<Value> {
        let Request { dialect, action, cwd } = Request::read(payload)?;
        let reply = match &action {
            Action::Shell { line, input } => {
                self.workspace(&cwd).map(|workspace| self.judge_command(&workspace, line, input.clone(), dialect))
            }
            Action::Tool(call) => self.judge_call(call, &cwd, dialect).await,
            Action::Start => return Some(json!({"unasked": unasked_tools(self.workspace(&cwd)?)})),
            Action::Other => None,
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

    fn judge_command(
        &self,
        workspace: &Arc<Workspace>,
        line: &str,
        input: Option<Map<String, Value>>,
        dialect: Dialect,
    ) -> Reply {
        let guard = Guard::new(workspace);
        let mut judgement = guard.judge(line);
        judgement.rewrite.take_if(|_| input.is_none());
        // Cursor's own hook sees the same command next. It can ask, but it cannot rewrite.
        if dialect == Dialect::CursorAsClaude && judgement.rewrite.is_none() && Client::Cursor.is_set_up(workspace) {
            return Reply::Silent;
        }
        guard.record(&judgement);
        match judgement.verdict() {
            Verdict::Pass => Reply::Silent,
            Verdict::Rewrite(Rewrite { line, note }) => {
                let mut input = input.unwrap_or_default();
                input.insert("command".to_owned(), line.into());
                Reply::Rewrite { input, note }
            }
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
}

const CANNOT_ASK: &str = "This needs the person's approval, which cannot be asked for here, so tell them.";

/// The names of our server's tools that may run unasked.
fn unasked_tools(workspace: Arc<Workspace>) -> Vec<String> {
    let catalog = Toolbox::new(workspace).catalog();
    let unasked = catalog.tools.iter().filter(|(_, permission)| permission.asks() == Asks::Never);
    unasked.map(|(tool, _)| tool.name()).chain(UNASKED).map(str::to_owned).collect()
}
