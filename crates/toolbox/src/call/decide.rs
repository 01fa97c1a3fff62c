//! The second step: a tool's permission and the one who calls it give a permit, a question or a refusal.
//!
//! The fields of [`Permit`] and [`Question`] are private to this module and the next step. So the only ways to a permit
//! are [`Toolbox::decide`], and a yes to the question that it gave.

use std::time::Duration;

use super::{Call, Refusal, Work};
use crate::builtin::{self, UNASKED};
use crate::trust::{Fingerprint, TrustError, TrustStore};
use crate::{Allowances, Asker, Asks, Class, MarkedBy, Permission, Tool, Toolbox};

/// How long a hook waits for a server whose tools have never been listed.
const HOOK_PATIENCE: Duration = Duration::from_secs(5);

/// Who wants a call run.
#[derive(Clone, Copy, Debug)]
pub enum Caller<'a> {
    /// An MCP client. It has asked the person already, going by what we told it about the tool.
    Client {
        /// Whether we told it that the tool is read-only, so that it may not have asked.
        was_told_readonly: bool,
    },
    /// An MCP client that has skipped the question which our hook asked for.
    ClientThatSkipped(Asker),
    /// An MCP client that puts our own questions to the person.
    ClientThatRelays {
        /// Whether we told it that the tool needs no question from it.
        has_not_asked: bool,
        /// Whether its mode lets the agent write in the repository.
        may_write: bool,
    },
    /// An MCP client that has asked nobody, because our hook found the tool trusted.
    ClientOnTrust,
    /// `toolbang call`. Whoever may type a command could as well run the script, so only a destructive tool asks.
    CommandLine {
        /// Whether `--yes` has answered that question.
        said_yes: bool,
    },
    /// The model of our own agent.
    Model(&'a Allowances),
}

/// What to do about a call.
#[derive(Debug)]
#[must_use]
pub enum Decision {
    /// Run it.
    Permit(Permit),
    /// Ask the person first.
    Question(Question),
    /// It cannot run, whatever the person says.
    Refusal(Refusal),
}

/// The leave to run one call once.
#[derive(Debug)]
pub struct Permit {
    pub(super) call: Call,
}

/// A call that waits for the person's answer.
#[derive(Debug)]
pub struct Question {
    call: Call,
    permission: Permission,
}

impl Question {
    /// What would run.
    pub fn call(&self) -> &Call {
        &self.call
    }

    /// Why it is asked about.
    pub fn permission(&self) -> &Permission {
        &self.permission
    }

    /// The person has said yes.
    pub fn answered_yes(self) -> Permit {
        Permit { call: self.call }
    }
}

impl Toolbox {
    /// Decides whether `call` may run now.
    pub fn decide(&self, mut call: Call, caller: Caller<'_>) -> Decision {
        // Here the permission cannot change the outcome, and most calls over MCP are spared reading trust and settings.
        // One that a hook may have let through unasked is still checked when it starts.
        if matches!(caller, Caller::Client { was_told_readonly: false })
            && call.runner.is_none()
            && self.latest_catalog().get(call.name()).is_none_or(|(_, permission)| permission.asks() != Asks::Never)
        {
            return Decision::Permit(Permit { call });
        }
        if matches!(caller, Caller::CommandLine { .. })
            && Allowances::inherited(self).is_none()
            && call.tool().is_some_and(|tool| !self.policy().is_destructive(&tool))
        {
            return Decision::Permit(self.permit_on_command_line(call));
        }
        let permission = self.permission_for(&call);
        let name = || call.name().to_owned();
        if let Some(used) = call.runner.filter(|&class| class != permission.class()) {
            let (used, right) = (builtin::runner_for(used), builtin::runner_for(permission.class()));
            return Decision::Refusal(Refusal::WrongRunner { tool: name(), used, right });
        }
        let is_covered_by = |allowances: &Allowances| match call.tool() {
            Some(tool) => allowances.cover(&tool, &permission),
            None => allowances.cover_name(call.name(), &permission),
        };
        let must_ask = match caller {
            // Some clients list only once, and would go on running an edited script unasked.
            Caller::Client { was_told_readonly: true } if permission.class() != Class::Readonly => {
                return Decision::Refusal(Refusal::NoLongerReadonly(name()));
            }
            // The hook cannot see a server's `--root`, and the script may have been edited since it looked.
            Caller::ClientOnTrust if permission.asks() != Asks::Never => {
                let folder = self.workspace.cwd.clone();
                return Decision::Refusal(Refusal::NotTheOneApproved { tool: name(), folder });
            }
            Caller::ClientThatSkipped(asker) if permission.asks() == Asks::EveryTime => {
                return Decision::Refusal(match asker {
                    Asker::Gemini => Refusal::NotAskedByGemini(name()),
                    Asker::Opencode => Refusal::NotAskedByOpencode(name()),
                });
            }
            Caller::Client { .. } | Caller::ClientOnTrust | Caller::ClientThatSkipped(_) => false,
            Caller::ClientThatRelays { has_not_asked, may_write } => match permission.asks() {
                Asks::Never => has_not_asked && !may_write && permission.class() != Class::Readonly,
                Asks::UntilAlways => has_not_asked,
                Asks::EveryTime => true,
            },
            Caller::CommandLine { .. } if Allowances::inherited(self).is_some_and(|agents| !is_covered_by(&agents)) => {
                return Decision::Refusal(Refusal::NotAllowedInShell(name()));
            }
            Caller::CommandLine { said_yes } => permission.is_destructive() && !said_yes,
            Caller::Model(allowances) => !is_covered_by(allowances),
        };
        if let (Work::Script(script, _), Asks::Never) = (&mut call.work, permission.asks()) {
            *script = self.policy().while_unasked(script).into();
        }
        if must_ask { Decision::Question(Question { call, permission }) } else { Decision::Permit(Permit { call }) }
    }

    /// The tool that a client's call of `name` will run, and the permission that it will meet. This is for a hook,
    /// which speaks before the call is sent. If `name` is a runner, `inner` is the tool that it is to run.
    pub async fn foresee<'a>(&self, name: &'a str, inner: Option<&'a str>) -> (&'a str, Permission) {
        let runner = builtin::runner_class(name);
        let name = inner.filter(|_| runner.is_some()).unwrap_or(name);
        match runner {
            // If the tool is of another class, the call is refused anyway.
            Some(Class::Destructive) => return (name, Permission::Destructive(MarkedBy::Itself)),
            _ if UNASKED.contains(&name) => return (name, Permission::Readonly),
            _ => {}
        }
        let mut tool = self.look_up(name).ok().flatten();
        if tool.is_none() && self.server_of(name).is_some() {
            tool = tokio::time::timeout(HOOK_PATIENCE, self.find(name)).await.ok().and_then(Result::ok);
        }
        (name, self.permission_of(name, tool.as_ref()))
    }

    /// The permission of the tool called `name`. Where that `tool` could not be found, only settings speak of it.
    pub fn permission_of(&self, name: &str, tool: Option<&Tool>) -> Permission {
        let policy = self.policy();
        tool.map_or_else(|| policy.permission_by_name(name, Permission::Unmarked), |tool| policy.permission(tool))
    }

    /// Records the answer "always" for `tool` as it was when it was found. If it has changed since, nothing is recorded.
    pub fn allow_always(&self, tool: &Tool) -> Result<(), TrustError> {
        let Ok(fingerprint) = Fingerprint::of_tool(&self.workspace, tool, &self.policy().helpers()) else {
            return Ok(());
        };
        TrustStore::update(&self.workspace, |trust| trust.grant(&fingerprint.always()))
    }

    /// A `call` that asks nobody, and so is spared a trial of the sandbox.
    fn permit_on_command_line(&self, mut call: Call) -> Permit {
        // The guard may have approved the line, on the strength of trust.
        if let Work::Script(script, _) = &mut call.work
            && script.header.is_confined()
            && let policy = self.policy()
            && policy.is_trusted(&Tool::Script(script.clone()), &policy.helpers())
        {
            *script = policy.while_trusted(script).into();
        }
        Permit { call }
    }

    fn permission_for(&self, call: &Call) -> Permission {
        match call.work {
            Work::Search(_) | Work::Output(_) | Work::Stop(_) => Permission::Readonly,
            _ => self.permission_of(call.name(), call.tool().as_ref()),
        }
    }
}
