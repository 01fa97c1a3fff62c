//! Prepares `shell`: the guard has its say, and each tool that the command calls needs what a direct call would.

use std::time::Duration;

use toolbang_guard::{Guard, Judgement, Rule, Verdict};
use toolbang_mcp::{Offer, Toolbox};
use toolbang_tools::Class;
use toolbang_tools::header::DEFAULT_TIMEOUT;

use super::{Action, Builtin, Given, Prepared};
use crate::permission::{Cover, Need, PassingGrant, Permissions};

const LONGEST_TIMEOUT: Duration = Duration::from_hours(1);

pub(super) async fn prepare(given: &Given, toolbox: &Toolbox, permissions: &Permissions) -> Result<Prepared, String> {
    let command = given.text("command").to_owned();
    let mut judgement = judge(&command, toolbox);
    // Destructive tools are asked about below, where `--allow` can name them.
    judgement.stops.retain(|stop| stop.rule != Rule::SideDoor || stop.tool.is_none());

    let mut needs =
        Vec::from_iter(Builtin::Shell.need(Class::Unmarked, PassingGrant::Command(command.clone()), toolbox));
    match judgement.verdict() {
        Verdict::Pass => {}
        Verdict::Deny(reason) => return Err(reason),
        Verdict::Ask(reason) => {
            needs.push(Need {
                tool: Builtin::Shell.name().to_owned(),
                cover: Cover::Nothing,
                reason: Some(reason),
                always: None,
            });
        }
    }

    // A name that only appears when the command runs is checked then, by `check_nested_call`.
    let mut called = Vec::new();
    for call in judgement.calls {
        let offer = match (call.tool, call.name) {
            (Some(tool), _) => Some(Offer::Script(tool)),
            (None, Some(name)) => toolbox.find(&name).await.ok(),
            (None, None) => None,
        };
        let Some(mut need) = offer.and_then(|offer| permissions.need_for(toolbox, offer)) else { continue };
        need.reason.get_or_insert_with(|| format!("It calls `{}`.", need.tool));
        called.push(need.tool.clone());
        needs.push(need);
    }

    let timeout = given.count("timeout").map_or(DEFAULT_TIMEOUT, Duration::from_secs).min(LONGEST_TIMEOUT);
    let variables = Vec::from_iter(permissions.for_shell(&called));
    Ok(Prepared { action: Action::Shell { command, timeout, variables }, needs, diff: None })
}

fn judge(command: &str, toolbox: &Toolbox) -> Judgement {
    let guard = Guard::new(toolbox.workspace());
    let judgement = guard.judge(command);
    guard.record(&judgement);
    judgement
}
