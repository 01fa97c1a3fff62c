//! Asks the person about what neither the policy nor `--allow` lets run.
//!
//! One call can need several approvals: a shell line needs its own, and one for each tool that it calls. They are put
//! to the person as one question, or refused together if there is nobody to ask.

use std::collections::BTreeSet;
use std::path::PathBuf;

use toolbang_toolbox::{Asks, Permission, Tool, Toolbox};

use crate::event::{Answer, CallView, Event, Frontend, Question};

/// One thing that the person has to say yes to.
pub(crate) struct Approval {
    /// The word of `--allow` that would have spared the question, if any does.
    pub allow_word: Option<String>,
    /// What the person should know, beyond the call itself.
    pub reason: Option<String>,
    /// What the answer "always" would cover, if it is on offer.
    pub always: Option<Always>,
}

/// What the answer "always" covers.
pub(crate) enum Always {
    /// This content of a tool. It is kept with the user's trust.
    Tool(Tool),
    /// Something that is forgotten when we exit.
    UntilExit(UntilExit),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum UntilExit {
    Command(String),
    Viewing(PathBuf),
    Changes,
}

/// Why a call that was asked about does not run. The messages are for the model.
#[derive(Debug, thiserror::Error)]
pub(crate) enum NotApproved {
    #[error("Not run: it needs permission, and there is no terminal to ask at. {0}")]
    NobodyToAsk(String),
    #[error("The user declined this call.")]
    Declined,
    #[error("The user declined this call, and said: {0}")]
    DeclinedBecause(String),
    #[error("The user ended the turn.")]
    TurnEnded,
}

impl Approval {
    /// For a call of the tool called `name`, which has this `permission`.
    pub(crate) fn new(name: &str, permission: &Permission, always: Option<Always>) -> Self {
        let asks_every_time = permission.asks() == Asks::EveryTime;
        Self {
            allow_word: Some(name.to_owned()),
            reason: asks_every_time.then(|| permission.sentence_about(name)),
            always: always.filter(|_| !asks_every_time),
        }
    }
}

impl Always {
    fn scope(&self) -> String {
        match self {
            Self::Tool(tool) => format!("`{}` until it is changed", tool.name()),
            Self::UntilExit(UntilExit::Command(_)) => "this exact command until you exit".to_owned(),
            Self::UntilExit(UntilExit::Viewing(_)) => "reading this path until you exit".to_owned(),
            Self::UntilExit(UntilExit::Changes) => "changes to the repository's files until you exit".to_owned(),
        }
    }
}

/// Asks, and remembers the answers that last until we exit.
#[derive(Default)]
pub(crate) struct Approver {
    until_exit: BTreeSet<UntilExit>,
}

impl Approver {
    /// Gets a yes to all of `approvals` for the call in `view`.
    pub(crate) async fn obtain(
        &mut self,
        mut approvals: Vec<Approval>,
        view: CallView<'_>,
        toolbox: &Toolbox,
        frontend: &impl Frontend,
    ) -> Result<(), NotApproved> {
        let mut seen = BTreeSet::new();
        approvals.retain(|approval| {
            let was_given = matches!(&approval.always, Some(Always::UntilExit(it)) if self.until_exit.contains(it));
            !was_given && seen.insert((approval.allow_word.clone(), approval.reason.clone()))
        });
        if approvals.is_empty() {
            return Ok(());
        }
        let reasons: Vec<_> = approvals.iter().filter_map(|approval| approval.reason.as_deref()).collect();
        let reason = (!reasons.is_empty()).then(|| reasons.join(" "));
        let scopes: Option<Vec<_>> =
            approvals.iter().map(|approval| approval.always.as_ref().map(Always::scope)).collect();
        let always = scopes.map(|scopes| scopes.join(", and "));
        match frontend.ask(Question { view, reason: reason.as_deref(), always: always.as_deref() }).await {
            None => Err(NotApproved::NobodyToAsk(
                reason.into_iter().chain([remedy(&approvals)]).collect::<Vec<_>>().join(" "),
            )),
            Some(Answer::Stop) => Err(NotApproved::TurnEnded),
            Some(Answer::No(why)) if why.is_empty() => Err(NotApproved::Declined),
            Some(Answer::No(why)) => Err(NotApproved::DeclinedBecause(why)),
            Some(Answer::Always) if always.is_some() => {
                for always in approvals.into_iter().filter_map(|approval| approval.always) {
                    self.remember(always, toolbox, frontend);
                }
                Ok(())
            }
            Some(Answer::Yes | Answer::Always) => Ok(()),
        }
    }

    fn remember(&mut self, always: Always, toolbox: &Toolbox, frontend: &impl Frontend) {
        match always {
            Always::UntilExit(what) => drop(self.until_exit.insert(what)),
            Always::Tool(tool) => {
                if let Err(error) = toolbox.allow_always(&tool) {
                    frontend.report(Event::Notice(&format!("\"always\" was not recorded: {error}")));
                }
            }
        }
    }
}

fn remedy(approvals: &[Approval]) -> String {
    let words: Option<BTreeSet<_>> = approvals.iter().map(|approval| approval.allow_word.as_deref()).collect();
    match words {
        Some(words) => format!("The user can allow it with `--allow {}`.", Vec::from_iter(words).join(",")),
        None => "No `--allow` covers it: use another tool, or leave it to the user.".to_owned(),
    }
}
