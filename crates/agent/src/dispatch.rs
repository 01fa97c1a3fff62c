//! The calls of one reply are checked, permitted and run, and each gets its result.
//!
//! Calls run side by side, except that `shell`, `edit`, `write` and destructive tools run alone, in the model's order.
//! No question is asked while something runs.

use std::borrow::Cow;
use std::collections::VecDeque;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use toolbang_mcp::{Answer, Call, Definition, Inventory, Offer, Toolbox};
use toolbang_tools::output::abbreviate;
use toolbang_tools::{CancellationToken, Class, Observer, Progress, Reply};

use crate::builtin::{Action, Builtin};
use crate::conversation::Conversation;
use crate::event::{CallView, Event, Frontend};
use crate::message::{CallResult, Message, Output, ToolCall};
use crate::permission::{Need, Permissions, Refusal};
use crate::prompt;

const BUILTIN_SOURCE: &str = "builtin";
/// How many of the tools that searches found stay on offer.
const MAX_FOUND: usize = 40;

pub(crate) struct Dispatcher<'a> {
    toolbox: &'a Toolbox,
    permissions: Permissions,
    /// The names of the tools that searches found, oldest first.
    found: VecDeque<String>,
}

/// A call, and what running it will mean.
struct Job<'a> {
    call: &'a ToolCall,
    source: String,
    diff: Option<String>,
    work: Work,
    runs_alone: bool,
}

enum Work {
    Builtin(Action),
    Catalog(Call),
}

impl<'a> Job<'a> {
    /// The call as it will run, which is what the person approves: past any runner, and with defaults filled in.
    fn exact_call(&self) -> Cow<'a, ToolCall> {
        let Work::Catalog(resolved) = &self.work else { return Cow::Borrowed(self.call) };
        let (name, arguments) = (resolved.name().to_owned(), resolved.arguments().clone());
        Cow::Owned(ToolCall { id: self.call.id.clone(), name, arguments, ..ToolCall::default() })
    }
}

impl Work {
    fn refused(reason: String) -> Self {
        Self::Builtin(Action::Tell(Reply::failure(reason)))
    }
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(toolbox: &'a Toolbox, allowed: Vec<String>) -> Self {
        Self { toolbox, permissions: Permissions::new(allowed, toolbox), found: VecDeque::new() }
    }

    /// What the model is offered: the catalog's listing, the built-ins, then what searches found.
    pub(crate) fn offered(&self, inventory: &Inventory, has_skills: bool) -> Vec<Definition> {
        let mut offered = inventory.listed();
        let builtins = Builtin::ALL.into_iter().filter(|&builtin| has_skills || builtin != Builtin::Skill);
        offered.extend(builtins.map(Builtin::definition));
        for (offer, class) in self.found.iter().filter_map(|name| inventory.get(name)) {
            if !offered.iter().any(|tool| tool.name == offer.name()) {
                offered.push(offer.definition(*class));
            }
        }
        for tool in &mut offered {
            if let Some((Offer::Script(script), _)) = inventory.get(&tool.name) {
                tool.description = Some(prompt::tool_description(&script.header).into());
            }
        }
        offered
    }

    /// Adds the results of `calls` to the conversation. Once `cancel` is set, which an answer can do, no more start.
    pub(crate) async fn run_all(
        &mut self,
        calls: &[ToolCall],
        conversation: &mut Conversation,
        frontend: &impl Frontend,
        cancel: &CancellationToken,
    ) {
        let mut batch = Vec::new();
        for call in calls {
            let Some((mut job, needs)) = cancel.run_until_cancelled(self.prepare(call)).await else { return };
            if job.runs_alone {
                self.run_batch(std::mem::take(&mut batch), conversation, frontend, cancel).await;
            }
            let exact = job.exact_call();
            let view = CallView { call: &exact, source: &job.source, diff: job.diff.as_deref() };
            let permitted = self.permissions.obtain(needs, view, self.toolbox, frontend);
            match cancel.run_until_cancelled(permitted).await {
                Some(Ok(())) => {}
                Some(Err(Refusal::Tell(reason))) => (job.work, job.diff) = (Work::refused(reason), None),
                Some(Err(Refusal::Stop)) | None => return cancel.cancel(),
            }
            let runs_alone = job.runs_alone;
            batch.push(job);
            if runs_alone {
                self.run_batch(std::mem::take(&mut batch), conversation, frontend, cancel).await;
            }
        }
        self.run_batch(batch, conversation, frontend, cancel).await;
    }

    async fn prepare<'c>(&self, call: &'c ToolCall) -> (Job<'c>, Vec<Need>) {
        let job = |work, source: &str| Job { call, source: source.to_owned(), diff: None, work, runs_alone: false };
        let refuse = |reason| {
            let source = self.toolbox.inventory().get(&call.name).map(|(offer, _)| offer.source());
            (job(Work::refused(reason), source.as_deref().unwrap_or(BUILTIN_SOURCE)), Vec::new())
        };
        if let Some(text) = &call.malformed {
            let text = abbreviate(text, 200);
            return refuse(format!(
                "The tool did not run: its arguments must be one whole JSON object, not: {text}\nCall it again."
            ));
        }
        if let Some(builtin) = Builtin::named(&call.name) {
            return match builtin.prepare(call.arguments.clone(), self.toolbox, &self.permissions).await {
                Ok(prepared) => {
                    let job = job(Work::Builtin(prepared.action), BUILTIN_SOURCE);
                    (Job { diff: prepared.diff, runs_alone: builtin.runs_alone(), ..job }, prepared.needs)
                }
                Err(reason) => refuse(reason),
            };
        }
        let resolved = self.toolbox.resolve(&call.name, call.arguments.clone()).await;
        match resolved.map(|resolved| (resolved.offer(), resolved)) {
            Ok((Some(offer), resolved)) => {
                let runs_alone = offer.class(&self.toolbox.policy()) == Class::Destructive;
                let job = Job { runs_alone, ..job(Work::Catalog(resolved), &offer.source()) };
                (job, Vec::from_iter(self.permissions.need_for(self.toolbox, offer)))
            }
            Ok((None, search)) => (job(Work::Catalog(search), BUILTIN_SOURCE), Vec::new()),
            Err(reason) => refuse(reason),
        }
    }

    async fn run_batch(
        &mut self,
        batch: Vec<Job<'_>>,
        conversation: &mut Conversation,
        frontend: &impl Frontend,
        cancel: &CancellationToken,
    ) {
        if cancel.is_cancelled() {
            return;
        }
        let toolbox = self.toolbox;
        let mut running: FuturesOrdered<_> = batch.into_iter().map(|job| run(job, toolbox, frontend, cancel)).collect();
        while let Some((result, found)) = running.next().await {
            conversation.push(Message::Result(result));
            for name in found {
                if !self.found.contains(&name) {
                    self.found.push_back(name);
                }
            }
            self.found.drain(..self.found.len().saturating_sub(MAX_FOUND));
        }
    }
}

/// Gives the result, and the names of the tools that the call found.
async fn run(
    job: Job<'_>,
    toolbox: &Toolbox,
    frontend: &impl Frontend,
    cancel: &CancellationToken,
) -> (CallResult, Vec<String>) {
    let Job { call, source, diff, work, .. } = job;
    let view = CallView { call, source: &source, diff: diff.as_deref() };
    frontend.report(Event::Called(view));
    let progress = |news: Progress| frontend.report(Event::Progress { id: &call.id, line: &news.line });
    let observer = Observer { cancel, progress: Some(&progress) };
    let mut found = Vec::new();
    let reply = match work {
        Work::Builtin(action) => action.run(toolbox, observer).await,
        Work::Catalog(resolved) => {
            let answer = toolbox.run(resolved, observer).await;
            if let Answer::Found(matches) = &answer {
                found.extend(matches.tools.iter().map(|(offer, _)| offer.name().to_owned()));
            }
            answer.into_reply(toolbox.runner())
        }
    };
    let output = Output::from(reply);
    frontend.report(Event::Finished(view, &output));
    (CallResult { id: call.id.clone(), output }, found)
}
