//! A call of one of our server's tools: whether the person is asked, judged in the worktree where it will run.

use std::sync::Arc;

use toolbang_toolbox::{Asks, Class, Note, Notes, OwedQuestion, Refusal, Toolbox};
use toolbang_tools::Workspace;

use super::payload::{Dialect, Request, ToolCall};
use super::reply::Reply;
use super::{CANNOT_ASK, Hook};
use crate::config::gemini_reports_questions;

impl Hook<'_> {
    pub(super) async fn judge_call(&self, call: &ToolCall, request: &Request) -> Option<Reply> {
        let (cwd, dialect) = (self.cwd.join(&request.cwd), request.dialect);
        // Claude Code's shell wanders, but its server stays where it started.
        let started_in = self.environment.get("CLAUDE_PROJECT_DIR").filter(|_| dialect == Dialect::Claude);
        let started_in = started_in.map(|folder| self.cwd.join(folder));
        let start_is_gone = started_in.as_ref().is_some_and(|folder| !folder.is_dir());
        let start = self.workspace(started_in.as_ref().filter(|_| !start_is_gone).unwrap_or(&cwd))?;
        let toolbox = Arc::new(Toolbox::new(start.clone()));
        // Without an id that the call repeats, the server cannot be told, and runs the tool where it started.
        let Some(id) = call.id.as_deref().filter(|_| dialect == Dialect::Claude) else {
            return Some(self.judge_in(&toolbox, call, request).await);
        };
        // It may have been a worktree, and the folder above it may be the main checkout.
        if !cwd.is_dir() {
            return Some(Reply::Deny(Refusal::WorktreeGone(cwd).to_string()));
        }
        if !start_is_gone && !start.worktree_records.exists() {
            return Some(self.judge_in(&toolbox, call, request).await);
        }

        let notes = Notes::new(&start);
        let last_seen = || notes.read(&call.agent).and_then(|note| start.worktree_around(&note.worktree));
        let around = start.worktree_around(&cwd);
        let is_certain = around.is_some();
        let worktree = around.or_else(last_seen).unwrap_or_else(|| start.top.clone());
        let reply = match toolbox.in_worktree(&worktree) {
            Ok(toolbox) => self.judge_in(&toolbox, call, request).await,
            Err(refusal) => return Some(Reply::Deny(refusal.to_string())),
        };
        let note = Note { worktree, is_certain, is_approved: reply == Reply::Allow };
        Some(match notes.leave(&[id, &call.agent], &note) {
            Err(error) if note.worktree != start.top => Reply::Deny(format!(
                "The tool would run in another worktree than yours, because toolbang cannot write to {}: {error}. Run \
                 it with `toolbang call` in your shell.",
                start.state_dir().display()
            )),
            _ => reply,
        })
    }

    async fn judge_in(&self, toolbox: &Toolbox, call: &ToolCall, request: &Request) -> Reply {
        let (target, permission) = toolbox.foresee(&call.name, call.inner.as_deref()).await;
        toolbox.shut_down().await;
        let (dialect, reason) = (request.dialect, format!("The tool {}", permission.sentence_about(target)));
        match permission.asks() {
            Asks::Never if request.is_read_only && permission.class() != Class::Readonly => Reply::Silent,
            Asks::Never if dialect != Dialect::CursorAsClaude => Reply::Allow,
            Asks::EveryTime if self.can_ask(dialect) || request.reports_questions => {
                expect_question(toolbox.workspace(), call, request);
                Reply::Ask(reason)
            }
            // Unattended, Gemini CLI offers only the tools that a standing approval covers.
            Asks::EveryTime if dialect == Dialect::Gemini => {
                Reply::Deny(format!("{reason} {CANNOT_ASK} They can run it with `toolbang call`."))
            }
            // The client's own question stands.
            _ => Reply::Silent,
        }
    }
}

/// Has the server refuse `call` unless the client shows its question, if the client is set up to tell us that.
fn expect_question(workspace: &Workspace, call: &ToolCall, request: &Request) {
    let Some(asker) = request.dialect.asker() else { return };
    let owed = OwedQuestion::new(workspace, asker, &call.name);
    if request.reports_questions || gemini_reports_questions(&workspace.cwd) {
        // Without the record, the client's own question stands.
        let _ = owed.record();
    } else {
        owed.clear();
    }
}
