//! Whether a call may run: the policy's decision, then `--allow`, then the person.
//!
//! A call has a list of [`Need`]s, which is empty if the policy lets it run. Those that nothing covers are put to the
//! person as one question, or refused if there is nobody to ask.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::Arc;

use toolbang_mcp::{Offer, Toolbox};
use toolbang_tools::process::Variable;
use toolbang_tools::{Class, Decision, Snapshot};

use crate::event::{Answer, CallView, Event, Frontend, Question};

const ALL: &str = "all";
const READONLY: &str = "readonly";
/// Tells a `toolbang call` inside a shell command what it may run.
const NESTED_VARIABLE: &str = "TOOLBANG_ALLOW";

/// One thing that a call needs permission for.
pub(crate) struct Need {
    /// The tool, as `--allow` names it.
    pub tool: String,
    pub cover: Cover,
    /// What the person should know, beyond the call itself.
    pub reason: Option<String>,
    /// What the answer "always" would record.
    pub always: Option<Grant>,
}

/// Which words of `--allow` meet a need.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Cover {
    /// The tool's name, `readonly` or `all`.
    Readonly,
    /// The tool's name or `all`.
    Ordinary,
    NameOnly,
    AllOnly,
    /// None: only a person can.
    Nothing,
}

pub(crate) enum Grant {
    /// Kept with the user's trust, for this content of the tool.
    Tool(Offer),
    /// Kept while we run.
    Passing(PassingGrant),
}

#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PassingGrant {
    Command(String),
    Viewing(PathBuf),
    Changes,
}

/// Why a call does not run.
pub(crate) enum Refusal {
    /// The model is told this, and goes on.
    Tell(String),
    /// The person has ended the turn.
    Stop,
}

impl Need {
    /// What the policy's view of a tool calls for, if anything.
    pub(crate) fn of(tool: &str, (class, decision): (Class, Decision), grant: Grant) -> Option<Self> {
        let is_destructive = class == Class::Destructive;
        (decision != Decision::Run).then(|| Self {
            tool: tool.to_owned(),
            cover: if is_destructive { Cover::NameOnly } else { Cover::Ordinary },
            reason: is_destructive.then(|| format!("`{tool}` is destructive.")),
            always: (decision == Decision::Ask).then_some(grant),
        })
    }

    fn flag_word(&self) -> Option<&str> {
        match self.cover {
            Cover::Nothing => None,
            Cover::AllOnly => Some(ALL),
            Cover::Readonly | Cover::Ordinary | Cover::NameOnly => Some(&self.tool),
        }
    }
}

impl Grant {
    fn scope(&self) -> String {
        match self {
            Self::Tool(offer) => format!("`{}` until it is changed", offer.name()),
            Self::Passing(PassingGrant::Command(_)) => "this exact command until you exit".to_owned(),
            Self::Passing(PassingGrant::Viewing(_)) => "reading this path until you exit".to_owned(),
            Self::Passing(PassingGrant::Changes) => "changes to the repository's files until you exit".to_owned(),
        }
    }
}

/// What the user has allowed for this run.
pub(crate) struct Permissions {
    allowed: Vec<String>,
    granted: BTreeSet<PassingGrant>,
    /// `--allow readonly` vouches for the scripts that were there, not for one that the model writes.
    at_start: Arc<Snapshot>,
}

impl Permissions {
    pub(crate) fn new(allowed: Vec<String>, toolbox: &Toolbox) -> Self {
        Self { allowed, granted: BTreeSet::new(), at_start: toolbox.inventory().snapshot.clone() }
    }

    /// What a call of a catalog tool needs.
    pub(crate) fn need_for(&self, toolbox: &Toolbox, offer: Offer) -> Option<Need> {
        let claims_readonly =
            matches!(&offer, Offer::Script(tool) if tool.header.readonly && self.at_start.tools.contains(tool));
        let name = offer.name().to_owned();
        let mut need = Need::of(&name, toolbox.decide(&offer), Grant::Tool(offer))?;
        if claims_readonly && need.always.is_some() {
            need.cover = Cover::Readonly;
        }
        Some(need)
    }

    /// Meets every need, asking if it must.
    pub(crate) async fn obtain(
        &mut self,
        mut needs: Vec<Need>,
        view: CallView<'_>,
        toolbox: &Toolbox,
        frontend: &impl Frontend,
    ) -> Result<(), Refusal> {
        let mut seen = BTreeSet::new();
        needs.retain(|need| !self.covers(need) && seen.insert((need.tool.clone(), need.reason.clone())));
        if needs.is_empty() {
            return Ok(());
        }
        let reasons: Vec<_> = needs.iter().filter_map(|need| need.reason.as_deref()).collect();
        let reason = (!reasons.is_empty()).then(|| reasons.join(" "));
        let scopes: Option<Vec<_>> = needs.iter().map(|need| need.always.as_ref().map(Grant::scope)).collect();
        let always = scopes.map(|scopes| scopes.join(", and "));
        match frontend.ask(Question { view, reason: reason.as_deref(), always: always.as_deref() }).await {
            None => Err(Refusal::Tell(unattended(&needs))),
            Some(Answer::Stop) => Err(Refusal::Stop),
            Some(Answer::No(why)) if why.is_empty() => Err(Refusal::Tell("The user declined this call.".to_owned())),
            Some(Answer::No(why)) => Err(Refusal::Tell(format!("The user declined this call, and said: {why}"))),
            Some(Answer::Always) if always.is_some() => {
                for grant in needs.into_iter().filter_map(|need| need.always) {
                    self.record(grant, toolbox, frontend);
                }
                Ok(())
            }
            Some(Answer::Yes | Answer::Always) => Ok(()),
        }
    }

    /// The variable that passes on to a shell command what `--allow` covers, and the `approved` tools.
    pub(crate) fn for_shell(&self, approved: &[String]) -> Option<Variable> {
        // The comma in front keeps an empty list from counting as not set.
        Variable::new(NESTED_VARIABLE, format!(",{}", [&self.allowed, approved].concat().join(",")))
    }

    fn covers(&self, need: &Need) -> bool {
        let has = |word: &str| self.allowed.iter().any(|allowed| allowed == word);
        // A destructive tool that is called `all` is still not covered by that word.
        let is_named = has(&need.tool) && ![ALL, READONLY].contains(&need.tool.as_str());
        let is_granted = matches!(&need.always, Some(Grant::Passing(grant)) if self.granted.contains(grant));
        is_granted
            || match need.cover {
                Cover::Readonly => is_named || has(READONLY) || has(ALL),
                Cover::Ordinary => is_named || has(ALL),
                Cover::NameOnly => is_named,
                Cover::AllOnly => has(ALL),
                Cover::Nothing => false,
            }
    }

    fn record(&mut self, grant: Grant, toolbox: &Toolbox, frontend: &impl Frontend) {
        match grant {
            Grant::Passing(grant) => drop(self.granted.insert(grant)),
            Grant::Tool(offer) => {
                if let Err(error) = toolbox.allow_always(&offer) {
                    frontend.report(Event::Notice(&format!("\"always\" was not recorded: {error}")));
                }
            }
        }
    }
}

fn unattended(needs: &[Need]) -> String {
    let reasons = needs.iter().filter_map(|need| need.reason.as_deref());
    let words: Option<BTreeSet<_>> = needs.iter().map(Need::flag_word).collect();
    let remedy = match words {
        Some(words) => format!("The user can allow it with `--allow {}`.", Vec::from_iter(words).join(",")),
        None => "No `--allow` covers it: use another tool, or leave it to the user.".to_owned(),
    };
    let sentences = ["Not run: it needs permission, and there is no terminal to ask at."].into_iter().chain(reasons);
    sentences.chain([remedy.as_str()]).collect::<Vec<_>>().join(" ")
}

/// The words among `allowed` that name no tool of the catalog and no built-in, which are probably slips.
pub fn unknown_allowances<'a>(allowed: &'a [String], toolbox: &Toolbox) -> Vec<&'a str> {
    let inventory = toolbox.inventory();
    let is_known = |word: &str| {
        // A server that has not been started yet has not said what it offers.
        let is_remote =
            word.split_once("__").is_some_and(|(server, _)| inventory.declarations().any(|it| it.name == server));
        [ALL, READONLY].contains(&word)
            || toolbang_tools::RESERVED_NAMES.contains(&word)
            || inventory.get(word).is_some()
            || is_remote
    };
    allowed.iter().map(String::as_str).filter(|word| !is_known(word)).collect()
}

/// Holds a `toolbang call` that the agent's shell started, however indirectly, to the permission of a direct call.
/// Anywhere else it allows everything. The error is for the model.
pub fn check_nested_call(toolbox: &Toolbox, offer: &Offer) -> Result<(), String> {
    let Some(allowed) = toolbox.workspace().environment.text(NESTED_VARIABLE) else { return Ok(()) };
    let permissions = Permissions::new(allowed.split(',').map(str::to_owned).collect(), toolbox);
    match permissions.need_for(toolbox, offer.clone()) {
        Some(need) if !permissions.covers(&need) => Err(format!(
            "`{0}` did not run: it needs permission. Call it as a tool, or write `toolbang call {0}` in the command \
             itself. Without a terminal, the user must pass `--allow {0}`.",
            need.tool
        )),
        _ => Ok(()),
    }
}
