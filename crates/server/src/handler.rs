//! Answers MCP requests from the toolbox.

use std::fmt::Display;
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use rmcp::model::{
    CallToolRequestParams, CallToolResponse, ContentBlock, DiscoverResult, GetPromptRequestParams, GetPromptResponse,
    GetPromptResult, Implementation, InitializeRequestParams, ListPromptsResult, ListToolsResult,
    PaginatedRequestParams, ProgressNotificationParam, ProgressToken, Prompt, PromptMessage, Role, ServerCapabilities,
    ServerConfig, SubscriptionFilter,
};
use rmcp::service::{NotificationContext, RequestContext, SubscriptionContext};
use rmcp::{ErrorData, Peer, RoleServer, ServerHandler};
use tokio::sync::{Semaphore, mpsc};
use toolbang_toolbox::{Answer, Decision, FOLLOW_UPS, Worktrees};
use toolbang_tools::output::printable;
use toolbang_tools::process::Ending;
use toolbang_tools::{Observer, Progress, Reply};

use crate::changes::{Change, Changes};
use crate::client::Client;
use crate::question::{NoPermit, Questions};
use crate::session::Session;

/// Calls that are running or waiting to. More are refused at once.
const MAX_OPEN_CALLS: usize = 1024;

/// Up to this many definitions are cheap enough to keep in every request, rather than have the client defer them.
const PRELOAD_UP_TO: usize = 20;

pub(crate) struct Handler {
    session: Arc<Session>,
    questions: Questions,
    open_calls: Arc<Semaphore>,
}

impl Handler {
    pub(crate) fn new(worktrees: Arc<Worktrees>) -> Self {
        let open_calls = Arc::new(Semaphore::new(MAX_OPEN_CALLS));
        Self { session: Arc::new(Session::new(worktrees, None)), questions: Questions::default(), open_calls }
    }

    /// Over HTTP a session may last for one request, and so cannot know what its client was told. That client's own
    /// question stands.
    pub(crate) fn for_another_session(&self) -> Self {
        let session = Arc::new(Session::new(self.session.worktrees.clone(), Some(Client::Other)));
        Self { session, questions: Questions::default(), open_calls: self.open_calls.clone() }
    }

    async fn answer(
        &self,
        request: CallToolRequestParams,
        context: &RequestContext<RoleServer>,
        observer: Observer<'_>,
    ) -> CallToolResponse {
        let CallToolRequestParams { name, arguments, input_responses, request_state, .. } = request;
        let start = self.session.worktrees.start();
        let refusal = |reason: &dyn Display| Answer::Reply(Reply::failure(reason)).into_result(start).into();
        let Ok(_open) = self.open_calls.try_acquire() else {
            return refusal(&format_args!(
                "{MAX_OPEN_CALLS} calls are open already. Wait for some to finish, then call again."
            ));
        };
        // Every tool's secrets are masked, even for a client that calls without listing.
        start.latest_catalog();
        let place = match self.session.place(&context.meta) {
            Ok(place) => place,
            Err(reason) => return refusal(&reason),
        };
        let (toolbox, arguments) = (&place.toolbox, arguments.unwrap_or_default());
        let call = match observer.cancel.run_until_cancelled(toolbox.resolve(&name, arguments)).await {
            Some(Ok(call)) => call,
            Some(Err(reason)) => return refusal(&reason),
            None => return refusal(&Ending::Cancelled),
        };
        let folder = call.tool().and_then(|tool| place.folder_to_name(&tool));
        let cwd = &toolbox.workspace().cwd;
        let permit = match request_state {
            Some(token) => self.questions.resume(&token, &call, cwd, input_responses.as_ref()),
            None => match toolbox.decide(call, self.session.caller(&name, &place, context)) {
                Decision::Permit(permit) => Ok(permit),
                Decision::Question(question) => Box::pin(self.questions.ask(question, cwd, context)).await,
                Decision::Refusal(reason) => return refusal(&reason),
            },
        };
        let mut result = match permit {
            Ok(permit) => toolbox.run(permit, observer).await.into_result(toolbox),
            Err(NoPermit::Asking(question)) => return (*question).into(),
            Err(reason) => return refusal(&reason),
        };
        // It is a part of its own, so that output which is JSON stays JSON.
        let line = |folder: PathBuf| format!("\n[ran in {}]", printable(&folder.to_string_lossy()));
        result.content.extend(folder.map(line).map(ContentBlock::text));
        result.into()
    }
}

#[expect(clippy::unused_async_trait_impl, reason = "`async` lets these methods use `?` and read alike")]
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
        Ok(greeting.with_instructions(self.session.toolbox().instructions()))
    }

    async fn discover(&self, _: RequestContext<RoleServer>) -> Result<DiscoverResult, ErrorData> {
        let greeting = self.get_info().with_instructions(self.session.toolbox().instructions());
        Ok(DiscoverResult::from_server_info(self.supported_protocol_versions().into_owned(), greeting))
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        context: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let mut tools = self.session.list(&context).await;
        if tools.len() <= PRELOAD_UP_TO + FOLLOW_UPS.len() {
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
        let (context, cancel) = (&context, &context.ct);
        let result = if let Some(token) = context.meta.get_progress_token() {
            let (sender, news) = mpsc::channel(256);
            let call = Box::pin(async move {
                // A client too slow to take progress loses some of it.
                let report = |progress| drop(sender.try_send(progress));
                self.answer(request, context, Observer { cancel, progress: Some(&report) }).await
            });
            tokio::join!(call, forward_progress(news, token, &context.peer)).0
        } else {
            Box::pin(self.answer(request, context, Observer { cancel, progress: None })).await
        };
        Ok(result)
    }

    async fn list_prompts(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListPromptsResult, ErrorData> {
        let toolbox = self.session.toolbox();
        let skills = toolbox.skills(&toolbox.catalog());
        let secrets = toolbox.secrets();
        Ok(ListPromptsResult::with_all_items(
            skills.iter().map(|skill| Prompt::new(&skill.name, Some(secrets.mask(&skill.description)), None)).collect(),
        ))
    }

    async fn get_prompt(
        &self,
        request: GetPromptRequestParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetPromptResponse, ErrorData> {
        let toolbox = self.session.toolbox();
        let skills = toolbox.skills(&toolbox.catalog());
        let loaded = skills.get(&request.name).and_then(|skill| Ok((skill, skill.instructions()?)));
        let (skill, instructions) = loaded.map_err(|error| ErrorData::invalid_params(error.to_string(), None))?;
        let secrets = toolbox.secrets();
        Ok(GetPromptResult::new(vec![PromptMessage::new_text(Role::User, secrets.mask(&instructions))])
            .with_description(secrets.mask(&skill.description))
            .into())
    }

    async fn on_initialized(&self, NotificationContext { peer, .. }: NotificationContext<RoleServer>) {
        let mut changes = Changes::new(self.session.clone());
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
        let mut changes = Changes::new(self.session.clone());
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
