//! Answers MCP requests from the toolbox. The client does the asking.

use std::collections::HashSet;
use std::fmt::Display;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, DiscoverResult, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, InitializeRequestParams, JsonObject, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, Prompt, PromptMessage, Role, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, mpsc};
use toolbang_toolbox::{Answer, Caller, Decision, Definition, Toolbox};
use toolbang_tools::process::Ending;
use toolbang_tools::{Observer, Progress, Reply};

use crate::changes::{Change, Changes};

/// Calls that are running or waiting to. More are refused at once.
const MAX_OPEN_CALLS: usize = 1024;

/// How long the first listing waits for a server that has never been seen. Some clients list only once.
const EXPLORATION: Duration = Duration::from_millis(900);

/// Up to this many definitions are cheap enough to keep in every request, rather than have the client defer them.
const PRELOAD_UP_TO: usize = 20;

pub(crate) struct Handler {
    toolbox: Arc<Toolbox>,
    open_calls: Arc<Semaphore>,
    /// The tools that the last listing gave `readOnlyHint`, which the client may now run unasked.
    listed_as_readonly: Mutex<HashSet<String>>,
}

impl Handler {
    pub(crate) fn new(toolbox: Arc<Toolbox>) -> Self {
        Self { toolbox, open_calls: Arc::new(Semaphore::new(MAX_OPEN_CALLS)), listed_as_readonly: Mutex::default() }
    }

    pub(crate) fn for_another_session(&self) -> Self {
        Self {
            toolbox: self.toolbox.clone(),
            open_calls: self.open_calls.clone(),
            listed_as_readonly: Mutex::default(),
        }
    }

    async fn answer(&self, name: &str, arguments: JsonObject, observer: Observer<'_>) -> Answer {
        let refusal = |reason: &dyn Display| Answer::Reply(Reply::failure(reason));
        let Ok(_open) = self.open_calls.try_acquire() else {
            return refusal(&format_args!(
                "{MAX_OPEN_CALLS} calls are open already. Wait for some to finish, then call again."
            ));
        };
        // Every tool's secrets are masked, even for a client that calls without listing.
        self.toolbox.latest_catalog();
        let call = match observer.cancel.run_until_cancelled(self.toolbox.resolve(name, arguments)).await {
            Some(Ok(call)) => call,
            Some(Err(reason)) => return refusal(&reason),
            None => return refusal(&Ending::Cancelled),
        };
        let was_told_readonly = self.listed_as_readonly.lock().unwrap_or_else(PoisonError::into_inner).contains(name);
        match self.toolbox.decide(call, Caller::Client { was_told_readonly }) {
            Decision::Permit(permit) => self.toolbox.run(permit, observer).await,
            Decision::Refusal(reason) => refusal(&reason),
            Decision::Question(_) => {
                refusal(&"It needs the user's approval, which cannot be asked for here. Tell them.")
            }
        }
    }
}

impl ServerHandler for Handler {
    /// Over HTTP, rmcp asks for this on every call, so the instructions are added only where they are sent.
    fn get_info(&self) -> ServerConfig {
        let capabilities = ServerCapabilities::builder()
            .enable_prompts()
            .enable_prompts_list_changed()
            .enable_tools()
            .enable_tool_list_changed();
        ServerConfig::new(capabilities.build())
            .with_server_info(Implementation::new("toolbang", env!("CARGO_PKG_VERSION")))
    }

    async fn initialize(
        &self,
        request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<ServerConfig, ErrorData> {
        let greeting = self.negotiate_initialize(&request)?;
        context.peer.set_peer_info(request);
        Ok(greeting.with_instructions(self.toolbox.catalog().instructions()))
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let greeting = self.get_info().with_instructions(self.toolbox.catalog().instructions());
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), greeting))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.toolbox.explore(EXPLORATION).await.listed();
        let is_readonly =
            |tool: &&Definition| tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
        *self.listed_as_readonly.lock().unwrap_or_else(PoisonError::into_inner) =
            tools.iter().filter(is_readonly).map(|tool| tool.name.to_string()).collect();
        if tools.len() <= PRELOAD_UP_TO {
            for tool in &mut tools {
                tool.meta.get_or_insert_default().0.insert("anthropic/alwaysLoad".to_owned(), true.into());
            }
        }
        Ok(ListToolsResult::with_all_items(tools))
    }

    async fn call_tool(
        &self,
        request: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let (name, arguments, cancel) = (&request.name, request.arguments.unwrap_or_default(), &context.ct);
        let answer = if let Some(token) = context.meta.get_progress_token() {
            let (sender, news) = mpsc::channel(256);
            let call = Box::pin(async move {
                // A client too slow to take progress loses some of it.
                let report = |progress| drop(sender.try_send(progress));
                self.answer(name, arguments, Observer { cancel, progress: Some(&report) }).await
            });
            tokio::join!(call, forward_progress(news, token, &context.peer)).0
        } else {
            Box::pin(self.answer(name, arguments, Observer { cancel, progress: None })).await
        };
        Ok(answer.into_result(&self.toolbox).into())
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let skills = self.toolbox.skills(&self.toolbox.catalog());
        Ok(ListPromptsResult::with_all_items(
            skills.iter().map(|skill| Prompt::new(&skill.name, Some(&skill.description), None)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let skills = self.toolbox.skills(&self.toolbox.catalog());
        let loaded = skills.get(&request.name).and_then(|skill| Ok((skill, skill.instructions()?)));
        let (skill, instructions) = loaded.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, instructions)])
            .with_description(&skill.description)
            .into())
    }

    async fn on_initialized(&self, NotificationContext { peer, .. }: NotificationContext<RoleServer>) {
        let mut changes = Changes::new(self.toolbox.clone());
        tokio::spawn(async move {
            let announce = async {
                loop {
                    let _ = match changes.next().await {
                        Change::Tools => peer.notify_tool_list_changed().await,
                        Change::Prompts => peer.notify_prompt_list_changed().await,
                    };
                }
            };
            tokio::select! {
                () = announce => {}
                () = session_end(&peer) => {}
            }
        });
    }

    fn accepted_subscription_filter(&self, requested: &SubscriptionFilter) -> Option<SubscriptionFilter> {
        // rmcp narrows it to our capabilities.
        Some(requested.clone())
    }

    async fn listen(&self, context: SubscriptionContext) -> Result<(), ErrorData> {
        let mut changes = Changes::new(self.toolbox.clone());
        loop {
            // Sending fails for a kind that the client did not ask for.
            let _ = tokio::select! {
                () = context.cancelled() => return Ok(()),
                change = changes.next() => match change {
                    Change::Tools => context.sink().notify_tool_list_changed().await,
                    Change::Prompts => context.sink().notify_prompt_list_changed().await,
                },
            };
        }
    }
}

async fn forward_progress(mut news: mpsc::Receiver<Progress>, token: ProgressToken, peer: &Peer<RoleServer>) {
    let mut count = 0.0;
    while let Some(Progress { line, done, total }) = news.recv().await {
        count += 1.0;
        let mut notification = ProgressNotificationParam::new(token.clone(), done.unwrap_or(count));
        notification.total = total;
        notification.message = Some(line).filter(|line| !line.is_empty());
        if peer.notify_progress(notification).await.is_err() {
            return;
        }
    }
}

/// Over HTTP, sessions come and go while we stay.
async fn session_end(peer: &Peer<RoleServer>) {
    while !peer.is_transport_closed() {
        tokio::time::sleep(Duration::from_secs(5)).await;
    }
}
