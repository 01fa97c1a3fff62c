//! The loop: ask the model, run what it calls, and ask again until it answers.

use std::time::Duration;

use toolbang_toolbox::{Allowances, Definition, Toolbox};
use toolbang_tools::CancellationToken;

use crate::conversation::Conversation;
use crate::dispatch::Dispatcher;
use crate::event::{Event, Frontend};
use crate::message::Message;
use crate::provider::{Client, Completion, ProviderError, Request};
use crate::settings::RunSettings;
use crate::{compaction, prompt};

/// How long a request waits for a server whose tools have never been seen.
const SERVER_PATIENCE: Duration = Duration::from_secs(5);
const NOT_RUN: &str = "Not run: the user interrupted the turn.";

/// Why a turn ended without an answer. The conversation can go on after any of these.
#[derive(Debug, thiserror::Error)]
pub enum TurnError {
    /// No reply could be had.
    #[error(transparent)]
    Provider(#[from] ProviderError),
    /// The model was still calling tools.
    #[error("no answer after {0} steps: raise --max-steps, or go on with --resume")]
    StepLimit(u32),
    /// The turn was cancelled.
    #[error("interrupted")]
    Interrupted,
}

/// Works on prompts with a workspace's tools.
pub struct Agent<'a, F> {
    toolbox: &'a Toolbox,
    frontend: &'a F,
    settings: RunSettings,
    dispatcher: Dispatcher<'a>,
}

impl<'a, F: Frontend> Agent<'a, F> {
    /// An agent that runs unasked what the policy does, and what the `allowances` cover.
    pub fn new(toolbox: &'a Toolbox, frontend: &'a F, settings: RunSettings, allowances: Allowances) -> Self {
        Self { toolbox, frontend, settings, dispatcher: Dispatcher::new(toolbox, allowances) }
    }

    /// The tools that the next request would offer.
    pub async fn offered(&self) -> Vec<Definition> {
        let catalog = self.toolbox.explore(SERVER_PATIENCE).await;
        self.dispatcher.offered(&catalog, !self.toolbox.skills(&catalog).is_empty())
    }

    /// Adds `prompt`, if there is one, and works until the model answers. To end it early, set `cancel` and go on
    /// awaiting it, so that running tools are stopped and their results kept.
    pub async fn turn(
        &mut self,
        conversation: &mut Conversation,
        client: &Client,
        prompt: Option<String>,
        cancel: &CancellationToken,
    ) -> Result<(), TurnError> {
        let secrets = self.toolbox.secrets();
        if let Some(name) = prompt.as_ref().and_then(|prompt| secrets.name_in(prompt.as_bytes())) {
            self.notice(&format!("the prompt holds the secret {name}, which the model gets as a mask"));
        }
        conversation.mask(secrets);
        if let Some(prompt) = prompt {
            conversation.push(Message::User(prompt));
        }
        let ended = self.work(conversation, client, cancel).await;
        conversation.answer_open_calls(NOT_RUN);
        if let Some(problem) = conversation.take_save_problem() {
            self.notice(&problem);
        }
        ended
    }

    async fn work(
        &mut self,
        conversation: &mut Conversation,
        client: &Client,
        cancel: &CancellationToken,
    ) -> Result<(), TurnError> {
        let toolbox = self.toolbox;
        let explore = || cancel.run_until_cancelled(toolbox.explore(SERVER_PATIENCE));
        let mut catalog = explore().await.ok_or(TurnError::Interrupted)?;
        let skills = self.toolbox.skills(&catalog);
        let system = prompt::system(toolbox, &catalog, &skills, |problem| self.notice(problem));

        for _ in 0..self.settings.steps() {
            let tools = self.dispatcher.offered(&catalog, !skills.is_empty());
            conversation.mask(toolbox.secrets());
            let completion = cancel.run_until_cancelled(self.next_reply(conversation, client, &system, &tools)).await;
            let Completion { reply, thinking, cut_short } = completion.ok_or(TurnError::Interrupted)??;
            let (text, calls) = (reply.text.clone(), reply.calls.clone());
            conversation.push(Message::Reply(reply));
            self.frontend.report(Event::Replied { thinking: &thinking, text: &text, is_answer: calls.is_empty() });
            if cut_short {
                self.notice("the reply was cut short by the limit on output tokens (--max-tokens)");
            } else if calls.is_empty() && text.trim().is_empty() {
                self.notice("the model's answer is empty");
            }
            self.frontend.report(Event::Spent(conversation.usage()));
            if calls.is_empty() {
                return Ok(());
            }
            self.toolbox.warm_up_search(&catalog);
            self.dispatcher.run_all(&calls, conversation, self.frontend, cancel).await;
            catalog = explore().await.ok_or(TurnError::Interrupted)?;
        }
        Err(TurnError::StepLimit(self.settings.steps()))
    }

    /// Gets a reply, first making room if the last one left little, and again whenever the provider says it is full.
    async fn next_reply(
        &self,
        conversation: &mut Conversation,
        client: &Client,
        system: &str,
        tools: &[Definition],
    ) -> Result<Completion, ProviderError> {
        self.frontend.report(Event::Requesting);
        if conversation.context_tokens().is_some_and(|tokens| tokens >= self.settings.compaction_tokens()) {
            self.summarise(conversation, client).await?;
        }
        loop {
            let request = Request { system, tools, messages: conversation.messages() };
            match client.complete(request, self.settings.reply_limits(), |event| self.frontend.report(event)).await {
                Err(error) if error.is_overflow() => {
                    if !self.summarise(conversation, client).await? && !self.shorten(conversation) {
                        return Err(error);
                    }
                }
                ended => return ended,
            }
        }
    }

    async fn summarise(&self, conversation: &mut Conversation, client: &Client) -> Result<bool, ProviderError> {
        let report = |event: Event<'_>| self.frontend.report(event);
        let compacted =
            compaction::summarise(conversation.messages(), client, self.settings.reply_limits(), report).await?;
        let Some(compacted) = compacted else { return Ok(false) };
        conversation.compact(compacted.messages, compacted.usage);
        self.notice("the conversation was compacted to fit the model's context");
        Ok(true)
    }

    fn shorten(&self, conversation: &mut Conversation) -> bool {
        let Some(shortened) = compaction::shorten(conversation.messages()) else { return false };
        conversation.compact(shortened.messages, shortened.usage);
        self.notice("the latest results were shortened to fit the model's context");
        true
    }

    fn notice(&self, text: &str) {
        self.frontend.report(Event::Notice(text));
    }
}
