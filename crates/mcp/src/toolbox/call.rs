//! The way through a call: resolve the name, check the arguments, decide permission, run.

use std::sync::Arc;

use serde_json::{Map, Value};
use toolbang_tools::output::abbreviate;
use toolbang_tools::trust::{Subject, TrustError, TrustStore, digest};
use toolbang_tools::{
    Arguments, CallRecord, Class, Decision, Journal, LookupError, MAX_ARGUMENT_BYTES, Observer, Reply, Tool,
    afterwards, nearest,
};

use super::builtin::{self, RUNNERS, SEARCH};
use super::search::MAX_RESULTS;
use super::{Answer, Offer, Toolbox};
use crate::RemoteTool;
use crate::remote::Server;

/// A call that names a tool and fits it. Nothing has run yet.
#[derive(Debug)]
pub enum Call {
    /// Of a script.
    Script(Arc<Tool>, Arguments),
    /// Of another server's tool, which checks its own arguments.
    Remote(Arc<RemoteTool>, Map<String, Value>),
    /// Of `search_tools`.
    Search(Arguments),
}

impl Call {
    /// Checks `arguments` against `offer`. The error is for a model.
    pub fn new(offer: Offer, arguments: Map<String, Value>) -> Result<Self, String> {
        match offer {
            Offer::Script(tool) => {
                let arguments =
                    Arguments::check(&tool.name, &tool.header, arguments).map_err(|error| error.to_string())?;
                Ok(Self::Script(tool, arguments))
            }
            Offer::Remote(_) if serde_json::to_vec(&arguments).is_ok_and(|json| json.len() > MAX_ARGUMENT_BYTES) => {
                Err("The tool did not run: the arguments are larger than 16 MiB. Send less at once.".to_owned())
            }
            Offer::Remote(tool) => Ok(Self::Remote(tool, arguments)),
        }
    }

    /// The tool that will run, even if the call came through a runner.
    pub fn name(&self) -> &str {
        match self {
            Self::Script(tool, _) => &tool.name,
            Self::Remote(tool, _) => &tool.name,
            Self::Search(_) => SEARCH,
        }
    }

    /// The arguments exactly as the tool will get them.
    pub fn arguments(&self) -> &Map<String, Value> {
        match self {
            Self::Script(_, arguments) | Self::Search(arguments) => arguments.values(),
            Self::Remote(_, arguments) => arguments,
        }
    }

    /// The tool, unless it is `search_tools`.
    pub fn offer(&self) -> Option<Offer> {
        match self {
            Self::Script(tool, _) => Some(Offer::Script(tool.clone())),
            Self::Remote(tool, _) => Some(Offer::Remote(tool.clone())),
            Self::Search(_) => None,
        }
    }
}

impl Toolbox {
    /// The tool called `name`. A script costs one file read; another server's tool starts that server.
    /// The error is for a model.
    pub async fn find(&self, name: &str) -> Result<Offer, String> {
        let skipped = match self.catalog.find(name) {
            Ok(tool) => return Ok(Offer::Script(tool)),
            Err(error @ LookupError::Skipped(_)) => Some(error.to_string()),
            Err(LookupError::Unknown) => None,
        };
        if let Some(server) = name.split_once("__").and_then(|(server, _)| self.server(server)) {
            server.ensure_running().await?;
            if let Some(tool) = server.tools().iter().flat_map(|tools| tools.iter()).find(|tool| tool.name == name) {
                return Ok(Offer::Remote(tool.clone()));
            }
        }
        Err(skipped.unwrap_or_else(|| self.unknown(name)))
    }

    /// Turns a model's request into a [`Call`], looking through the runners. The error is for that model.
    pub async fn resolve(&self, name: &str, arguments: Map<String, Value>) -> Result<Call, String> {
        let check = |header, arguments| Arguments::check(name, &header, arguments).map_err(|error| error.to_string());
        if name == SEARCH {
            return check(builtin::search_header(), arguments).map(Call::Search);
        }
        let Some(&(_, runs)) = RUNNERS.iter().find(|(runner, _)| *runner == name) else {
            return self.prepare(self.find(name).await?, arguments);
        };
        let mut outer = check(builtin::runner_header(runs), arguments)?.into_values();
        let offer = self.find(outer.get("name").and_then(Value::as_str).unwrap_or_default()).await?;
        let class = offer.class(&self.policy());
        if class != runs {
            return Err(format!(
                "`{}` did not run: {name} is for another class of tool. Use {}.",
                offer.name(),
                builtin::runner_for(class)
            ));
        }
        let inner = outer.swap_remove("arguments").and_then(|inner| serde_json::from_value(inner).ok());
        self.prepare(offer, inner.unwrap_or_default())
    }

    /// What `offer` counts as, and whether to ask before calling it.
    pub fn decide(&self, offer: &Offer) -> (Class, Decision) {
        let policy = self.policy();
        let class = offer.class(&policy);
        let decision = match offer {
            Offer::Script(tool) => policy.decide(tool),
            Offer::Remote(tool) => {
                let was_always_allowed =
                    || self.subject(offer).is_some_and(|subject| policy.trust.holds(&subject.always()));
                policy.decide_for(&tool.name, class, || true, was_always_allowed)
            }
        };
        (class, decision)
    }

    /// Records the answer "always" for `offer` as it was when it was found. If it has changed since, nothing is recorded.
    pub fn allow_always(&self, offer: &Offer) -> Result<(), TrustError> {
        self.subject(offer)
            .map_or(Ok(()), |subject| TrustStore::update(&self.workspace, |trust| trust.grant(&subject.always())))
    }

    /// Runs a call. Permission is the caller's business.
    pub async fn run(&self, call: Call, observer: Observer<'_>) -> Answer {
        if let Call::Script(tool, _) = &call
            && !tool.is_current()
        {
            return Answer::Reply(Reply::failure(format!(
                "`{}` did not run, as its script has just changed. Call it again.",
                tool.name
            )));
        }
        self.run_at_once(call, observer).await
    }

    /// Runs a call that was resolved just now, with no question in between.
    pub(crate) async fn run_at_once(&self, call: Call, observer: Observer<'_>) -> Answer {
        let name = call.name().to_owned();
        let answer = match call {
            Call::Script(tool, arguments) => Answer::Reply(self.runner.call(&tool, arguments, observer).await),
            Call::Remote(tool, arguments) => {
                let result = match self.server(&tool.server) {
                    Some(server) => Box::pin(server.call(&tool.definition.name, arguments, observer)).await,
                    None => Err(self.unknown(&name)),
                };
                result.map_or_else(|reason| Answer::Reply(Reply::failure(reason)), Answer::Remote)
            }
            Call::Search(arguments) => {
                let values = arguments.values();
                let query = values.get("query").and_then(Value::as_str).unwrap_or_default().to_owned();
                let limit = values.get("limit").and_then(Value::as_u64).and_then(|limit| usize::try_from(limit).ok());
                let found =
                    observer.cancel.run_until_cancelled(self.search(query, limit.unwrap_or(1).clamp(1, MAX_RESULTS)));
                return found.await.map_or_else(|| Answer::Reply(Reply::failure("Cancelled.")), Answer::Found);
            }
        };
        if !observer.cancel.is_cancelled() {
            self.record(name, answer.failed());
        }
        answer
    }

    /// Notes a call for `toolbang drift`.
    pub fn record(&self, tool: String, failed: bool) {
        let journal = self.journal.get_or_init(|| Arc::new(Journal::calls(&self.workspace))).clone();
        afterwards(move || journal.append(&CallRecord { tool, failed }));
    }

    fn prepare(&self, offer: Offer, arguments: Map<String, Value>) -> Result<Call, String> {
        let name = offer.name().to_owned();
        Call::new(offer, arguments).inspect_err(|_| self.record(name, true))
    }

    fn server(&self, name: &str) -> Option<Arc<Server>> {
        self.configuration().servers.iter().find(|server| server.declaration.name == name).cloned()
    }

    /// A remote tool's content is its definition and its server's.
    fn subject(&self, offer: &Offer) -> Option<Subject> {
        match offer {
            Offer::Script(tool) => {
                let content = std::fs::read(&tool.path).ok().filter(|_| tool.is_current())?;
                Some(Subject::tool(&self.workspace, tool, &content))
            }
            Offer::Remote(tool) => {
                let server = self.server(&tool.server)?;
                let content =
                    format!("{}{}", server.declaration.describe(), serde_json::to_string(&tool.definition).ok()?);
                let (workspace, origin) = (&self.workspace, &server.declaration.origin);
                Some(Subject::new("remote", workspace, origin, &workspace.top, &tool.name, digest(content.as_bytes())))
            }
        }
    }

    fn unknown(&self, name: &str) -> String {
        let inventory = self.inventory();
        let names = || inventory.offers.iter().map(|(offer, _)| offer.name());
        let next_move = match nearest(name, names()) {
            Some(near) => format!("Did you mean `{near}`?"),
            None if inventory.offers.is_empty() => {
                "There are no tools here yet; `toolbang new NAME` makes one.".to_owned()
            }
            None if inventory.is_searched() => format!("Find one with {SEARCH}, or `toolbang search`."),
            None => format!("The tools are: {}.", abbreviate(&names().collect::<Vec<_>>().join(", "), 2000)),
        };
        let lines = [format!("There is no tool `{}`. {next_move}", abbreviate(name, 80))];
        lines.into_iter().chain(inventory.notices()).collect::<Vec<_>>().join("\n")
    }
}
