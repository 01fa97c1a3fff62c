//! Prepares `shell`: the guard has its say, and each tool that the command calls needs what a direct call would.

use std::time::Duration;

use toolbang_guard::{CalledTool, Guard, Judgement, Rule, Verdict};
use toolbang_toolbox::{Allowances, Asks, Call, Caller, SHELL, Tool, Toolbox};
use toolbang_tools::header::DEFAULT_TIMEOUT;

use super::Given;
use crate::approval::{Always, Approval, UntilExit};
use crate::work::{PrepareError, Prepared};

const LONGEST_TIMEOUT: Duration = Duration::from_hours(1);

pub(super) async fn prepare(
    given: &Given,
    toolbox: &Toolbox,
    allowances: &Allowances,
) -> Result<Prepared, PrepareError> {
    let mut judgement = judge(given.text("command"), toolbox);
    let rewrite = judgement.rewrite.clone();
    let line = rewrite.as_ref().map_or(given.text("command"), |rewrite| &rewrite.line).to_owned();
    // The tools that the line calls are asked about below, where `--allow` can name them.
    judgement.stops.retain(|stop| stop.rule != Rule::SideDoor || stop.tool.is_none());
    let mut approvals = match judgement.verdict() {
        Verdict::Pass | Verdict::Rewrite(_) => Vec::new(),
        Verdict::Ask(reason) => vec![Approval { allow_word: None, reason: Some(reason), always: None }],
        Verdict::Deny(reason) => return Err(PrepareError::DeniedByGuard(reason)),
    };

    // A name that only appears when the line runs is decided on then, by `toolbang call` itself.
    let mut called = Vec::new();
    for CalledTool { name, tool } in judgement.calls {
        let tool = match (tool, name) {
            (Some(script @ Tool::Script(_)), _) => script,
            (_, Some(name)) if let Ok(tool) = toolbox.find(&name).await => tool,
            _ => continue,
        };
        let permission = toolbox.policy().permission(&tool);
        if !allowances.cover(&tool, &permission) {
            let name = tool.name().to_owned();
            let mut approval = Approval::new(&name, &permission, Some(Always::Tool(tool)));
            approval.reason.get_or_insert_with(|| format!("It calls `{name}`."));
            approvals.push(approval);
            called.push(name);
        }
    }

    let timeout = given.count("timeout").map_or(DEFAULT_TIMEOUT, Duration::from_secs).min(LONGEST_TIMEOUT);
    let decision = toolbox.decide(Call::shell(line.clone(), timeout, allowances, &called), Caller::Model(allowances));
    let mut prepared = Prepared::decided(decision, |question| {
        Approval::new(question.call().name(), question.permission(), Some(Always::UntilExit(UntilExit::Command(line))))
    })?;
    if judgement.approval.is_some() && toolbox.permission_of(SHELL, None).asks() != Asks::EveryTime {
        prepared.approvals.clear();
    }
    prepared.approvals.extend(approvals);
    Ok(Prepared { rewrite, ..prepared })
}

fn judge(command: &str, toolbox: &Toolbox) -> Judgement {
    let guard = Guard::new(toolbox.workspace());
    let judgement = guard.judge(command);
    guard.record(&judgement);
    judgement
}
