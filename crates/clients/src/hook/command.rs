//! A call of the client's shell tool: the guard's judgement, as far as this client can follow it.

use toolbang_guard::{Approval, Guard, Rewrite, Rule, Verdict};
use toolbang_tools::Workspace;

use super::payload::{Dialect, Request, ShellCall};
use super::reply::Reply;
use super::{CANNOT_ASK, Hook, user_rules};
use crate::Client;

impl Hook<'_> {
    pub(super) fn judge_command(&self, call: &ShellCall, request: &Request) -> Option<Reply> {
        let dialect = request.dialect;
        let workspace = self.workspace(&call.workdir.iter().fold(request.cwd.clone(), |cwd, below| cwd.join(below)))?;
        let guard = Guard::new(&workspace);
        let mut judgement = guard.judge(&call.line);
        judgement.rewrite.take_if(|_| call.input.is_none());
        // Cursor's own hook sees the same command next. It can ask, but it cannot rewrite.
        if dialect == Dialect::CursorAsClaude && judgement.rewrite.is_none() && Client::Cursor.is_set_up(&workspace) {
            return None;
        }
        guard.record(&judgement);
        let is_allowed = judgement.approval.is_some_and(|approval| self.may_allow(approval, call, request, &workspace));
        Some(match judgement.verdict() {
            Verdict::Pass if is_allowed => Reply::Allow,
            Verdict::Pass => Reply::Silent,
            Verdict::Rewrite(Rewrite { line, note }) => {
                let mut input = call.input.clone().unwrap_or_default();
                input.insert("command".to_owned(), line.into());
                let is_allowed = is_allowed && !is_against_users_rules(call, dialect, &workspace);
                Reply::Rewrite { input, note, is_allowed }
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
        })
    }

    /// Whether the guard's `approval` of a line that runs in `workspace` holds for the call that carries the line.
    fn may_allow(&self, approval: Approval, call: &ShellCall, request: &Request, workspace: &Workspace) -> bool {
        let has_same_tools =
            || self.workspace(&request.cwd).is_some_and(|it| it.project_root() == workspace.project_root());
        // In Copilot CLI, "allow" outweighs the user's deny rules and plan mode, and we can see neither.
        !request.is_copilot_cli
            && request.dialect != Dialect::CursorAsClaude
            && !call.asks_for_more
            && (approval == Approval::Reads || !request.is_read_only)
            && (call.workdir.is_none() || has_same_tools())
    }
}

fn is_against_users_rules(call: &ShellCall, dialect: Dialect, workspace: &Workspace) -> bool {
    match dialect {
        Dialect::Claude => user_rules::may_cover(&user_rules::of_claude(workspace), &call.line),
        _ => user_rules::may_cover(&call.denied, &call.line),
    }
}
