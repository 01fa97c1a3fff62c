//! The calls of one reply are checked, approved and run, and each gets its result.
//!
//! A call must see what earlier calls of the same reply have changed. So neighbours run side by side only if they are of
//! one [`Kind`], and any other call waits until they have finished. No question is asked while something
//! runs.

use std::collections::VecDeque;

use futures::StreamExt;
use futures::stream::FuturesOrdered;
use toolbang_toolbox::{
    Allowances, Answer, Caller, Catalog, Definition, FOLLOW_UPS, Tool, Toolbox, follow_up_definitions, mask_definitions,
};
use toolbang_tools::output::abbreviate;
use toolbang_tools::{CancellationToken, Observer, Progress, Reply};

use crate::approval::{Always, Approval, Approver, NotApproved};
use crate::builtin::Builtin;
use crate::conversation::Conversation;
use crate::event::{CallView, Event, Frontend};
use crate::message::{CallResult, Message, Output, ToolCall};
use crate::prompt;
use crate::work::{PrepareError, Prepared, Work};

const BUILTIN_SOURCE: &str = "builtin";
/// How many of the tools that searches found stay on offer.
const MAX_FOUND: usize = 40;

pub(crate) struct Dispatcher<'a> {
    toolbox: &'a Toolbox,
    allowances: Allowances,
    approver: Approver,
    /// The names of the tools that searches found, oldest first.
    found: VecDeque<String>,
}

/// A model's call, and what it has come to.
struct Job<'a> {
    call: &'a ToolCall,
    /// The call as it will run, which is what the person approves: past any runner or rewrite, and with defaults filled in.
    exact: Option<ToolCall>,
    source: String,
    kind: Kind,
    prepared: Prepared,
}

/// Which other calls a call may run beside.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    /// It claims to change nothing.
    Reads,
    /// It is a tool that may change things. A model puts several in one reply to save time.
    MayWrite,
    /// It runs alone: `shell`, `edit`, `write`, a tool that is destructive, and one that goes back to another call.
    Alone,
}

impl<'a> Dispatcher<'a> {
    pub(crate) fn new(toolbox: &'a Toolbox, allowances: Allowances) -> Self {
        Self { toolbox, allowances, approver: Approver::default(), found: VecDeque::new() }
    }

    /// What the model is offered: the catalog's listing, the built-ins, then what searches found.
    pub(crate) fn offered(&self, catalog: &Catalog, has_skills: bool) -> Vec<Definition> {
        let mut offered = catalog.listed();
        if offered.is_empty() {
            // `shell` has output to read even where there are no tools.
            offered.extend(follow_up_definitions());
        }
        let builtins = Builtin::ALL.into_iter().filter(|&builtin| has_skills || builtin != Builtin::Skill);
        offered.extend(builtins.map(Builtin::definition));
        for (found, permission) in self.found.iter().filter_map(|name| catalog.get(name)) {
            if !offered.iter().any(|tool| tool.name == found.name()) {
                offered.push(found.definition(permission.class()));
            }
        }
        for tool in &mut offered {
            if let Some((Tool::Script(script), _)) = catalog.get(&tool.name) {
                tool.description = Some(prompt::tool_description(&script.header).into());
            }
        }
        mask_definitions(&mut offered, &self.toolbox.secrets());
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
        let mut batch: Vec<Job<'_>> = Vec::new();
        for call in calls {
            // Preparing a built-in call looks at files already.
            if Builtin::named(&call.name).is_some() && batch.iter().any(|job| job.kind != Kind::Reads) {
                self.run_batch(std::mem::take(&mut batch), conversation, frontend, cancel).await;
            }
            let Some(mut job) = cancel.run_until_cancelled(self.prepare(call)).await else { return };
            if batch.iter().any(|earlier| earlier.kind != job.kind) {
                self.run_batch(std::mem::take(&mut batch), conversation, frontend, cancel).await;
            }
            let approvals = std::mem::take(&mut job.prepared.approvals);
            let (call, diff) = (job.exact.as_ref().unwrap_or(call), job.prepared.diff.as_deref());
            let approved =
                self.approver.obtain(approvals, CallView { call, source: &job.source, diff }, self.toolbox, frontend);
            match cancel.run_until_cancelled(approved).await {
                Some(Ok(())) => {}
                Some(Err(NotApproved::TurnEnded)) | None => return cancel.cancel(),
                Some(Err(reason)) => job.prepared = Prepared::unasked(Work::Tell(Reply::failure(reason))),
            }
            let kind = job.kind;
            batch.push(job);
            if kind == Kind::Alone {
                self.run_batch(std::mem::take(&mut batch), conversation, frontend, cancel).await;
            }
        }
        self.run_batch(batch, conversation, frontend, cancel).await;
    }

    async fn prepare<'c>(&self, call: &'c ToolCall) -> Job<'c> {
        let builtin = Builtin::named(&call.name);
        let job = |prepared, kind| Job { call, exact: None, source: BUILTIN_SOURCE.to_owned(), kind, prepared };
        let prepared = match (&call.malformed, builtin) {
            (Some(text), _) => Err(PrepareError::Malformed(abbreviate(text, 200).into_owned())),
            (None, Some(builtin)) => {
                let prepared = builtin.prepare(call.arguments.clone(), self.toolbox, &self.allowances).await;
                prepared.map(|prepared| Job {
                    exact: prepared.rewrite.as_ref().map(|rewrite| with_command(call, &rewrite.line)),
                    ..job(prepared, if builtin.only_reads() { Kind::Reads } else { Kind::Alone })
                })
            }
            (None, None) => self.prepare_from_catalog(call).await,
        };
        prepared.unwrap_or_else(|reason| {
            let refused = job(Prepared::unasked(Work::Tell(Reply::failure(reason))), Kind::Reads);
            match self.toolbox.look_up(&call.name) {
                Ok(Some(tool)) => Job { source: tool.source(), ..refused },
                _ => refused,
            }
        })
    }

    async fn prepare_from_catalog<'c>(&self, call: &'c ToolCall) -> Result<Job<'c>, PrepareError> {
        let resolved = self.toolbox.resolve(&call.name, call.arguments.clone()).await?;
        let (name, arguments) = (resolved.name().to_owned(), resolved.arguments().cloned().unwrap_or_default());
        let exact = Some(ToolCall { id: call.id.clone(), name, arguments, ..ToolCall::default() });
        let tool = resolved.tool();
        let kind = match &tool {
            Some(tool) if self.toolbox.policy().is_destructive(tool) => Kind::Alone,
            None if FOLLOW_UPS.contains(&resolved.name()) => Kind::Alone,
            _ if resolved.only_reads() => Kind::Reads,
            _ => Kind::MayWrite,
        };
        let source = tool.as_ref().map_or_else(|| BUILTIN_SOURCE.to_owned(), Tool::source);
        let decision = self.toolbox.decide(resolved, Caller::Model(&self.allowances));
        let prepared = Prepared::decided(decision, |question| {
            Approval::new(question.call().name(), question.permission(), tool.map(Always::Tool))
        })?;
        Ok(Job { call, exact, source, kind, prepared })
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

fn with_command(call: &ToolCall, line: &str) -> ToolCall {
    let mut call = call.clone();
    call.arguments.insert("command".to_owned(), line.into());
    call
}

/// Runs a job that has been approved. Gives the result, and the names of the tools that the call found.
async fn run(
    job: Job<'_>,
    toolbox: &Toolbox,
    frontend: &impl Frontend,
    cancel: &CancellationToken,
) -> (CallResult, Vec<String>) {
    let Job { call, source, prepared: Prepared { work, diff, rewrite, .. }, .. } = job;
    let view = CallView { call, source: &source, diff: diff.as_deref() };
    frontend.report(Event::Called(view));
    let progress = |news: Progress| frontend.report(Event::Progress { id: &call.id, line: &news.line });
    let observer = Observer { cancel, progress: Some(&progress) };
    let answer = match work {
        Work::Permitted(permit) => toolbox.run(permit, observer).await,
        Work::Asked(question) => toolbox.run(question.answered_yes(), observer).await,
        Work::File(action) => Answer::Reply(action.run(toolbox)),
        Work::Tell(reply) => Answer::Reply(reply),
    };
    let found = match &answer {
        Answer::Found(matches) => matches.tools.iter().map(|(tool, _)| tool.name().to_owned()).collect(),
        _ => Vec::new(),
    };
    let mut reply = answer.into_reply(toolbox);
    if let Some(rewrite) = rewrite {
        reply.text = format!("{}\n{}", rewrite.note, reply.text);
    }
    let output = Output::from(reply);
    frontend.report(Event::Finished(view, &output));
    (CallResult { id: call.id.clone(), output }, found)
}
