//! Answering a client's hook: shell commands go to the guard, and calls of our tools to the toolbox.
//!
//! Whatever cannot be read gets no opinion, so a fault here never blocks a client.

mod call;
mod command;
mod payload;
mod reply;
mod user_rules;

use std::path::Path;
use std::sync::Arc;

use serde_json::{Value, json};
use toolbang_toolbox::{Asks, Class, DESTRUCTIVE_RUNNER, OwedQuestion, Permission, Toolbox, UNASKED};
use toolbang_tools::{Environment, Workspace};

use self::payload::{Action, Dialect, Request};
use self::reply::Reply;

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
        let request = Request::read(payload)?;
        let reply = match &request.action {
            Action::Shell(call) => self.judge_command(call, &request),
            Action::Tool(call) => self.judge_call(call, &request).await,
            Action::Asking(tool) => {
                OwedQuestion::new(&*self.workspace(&request.cwd)?, request.dialect.asker()?, tool).clear();
                None
            }
            Action::Start => return Some(rules_for_opencode(self.workspace(&request.cwd)?, &request)),
            Action::Other => None,
        };
        reply.unwrap_or(Reply::Silent).render(request.dialect)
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
}

const CANNOT_ASK: &str = "This needs the person's approval, which cannot be asked for here, so tell them.";

/// The names of our server's tools by when they are asked about.
fn rules_for_opencode(workspace: Arc<Workspace>, request: &Request) -> Value {
    let catalog = Toolbox::new(workspace).catalog();
    let names = |wanted: fn(&Permission) -> bool| -> Vec<&str> {
        catalog.tools.iter().filter(|(_, permission)| wanted(permission)).map(|(tool, _)| tool.name()).collect()
    };
    let mut rules = json!({"unasked": ([names(|it| it.class() == Class::Readonly), UNASKED.into()].concat())});
    // The plugin that version 0.1.0 wrote allows all that it is given in plan mode too, so it gets no tool that writes.
    if request.reports_questions {
        rules["writers"] = names(|it| it.asks() == Asks::Never && it.class() != Class::Readonly).into();
        rules["asked"] = [names(|it| it.asks() == Asks::EveryTime), vec![DESTRUCTIVE_RUNNER]].concat().into();
    }
    rules
}
