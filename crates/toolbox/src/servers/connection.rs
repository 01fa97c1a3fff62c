//! One live session with another server.

use std::collections::HashMap;
use std::error::Error;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use reqwest::header::{HeaderName, HeaderValue};
use rmcp::model::{
    CallToolRequest, CallToolRequestParams, CallToolResult, ClientCapabilities, ClientConfig, Implementation,
    JsonObject, PaginatedRequestParams, ProgressNotificationParam, ProtocolVersion, ServerResult, SubscriptionFilter,
};
use rmcp::service::{
    ClientInitializeError, ClientLifecycleMode, ClientServiceExt, NotificationContext, PeerRequestOptions,
    RunningService,
};
use rmcp::transport::async_rw::AsyncRwTransport;
use rmcp::transport::streamable_http_client::{StreamableHttpClientTransportConfig, StreamableHttpError};
use rmcp::transport::{DynamicTransportError, StreamableHttpClientTransport};
use rmcp::{ClientHandler, RoleClient, ServiceError};
use tokio::io::AsyncReadExt;
use tokio::net::unix::pipe::Receiver;
use tokio::sync::{Notify, broadcast};
use tokio_util::task::AbortOnDropHandle;
use toolbang_tools::http::{self, with_causes};
use toolbang_tools::process::{Command, Daemon, Ending, Variable};
use toolbang_tools::{Executor, Observer, Progress, Workspace};

use super::declaration::{Declaration, expand};
use super::error::ConnectionError;
use crate::Definition;

const MAX_MESSAGE_BYTES: usize = 64 << 20;
const MAX_PAGES: usize = 10_000;
const STDERR_TAIL_BYTES: usize = 1500;

/// How long a server that may be hung gets to take a last message.
const PARTING: Duration = Duration::from_millis(500);

/// Why a call has no result.
pub(super) enum CallError {
    /// The server is fine, and said no.
    Refused(String),
    /// The server is gone or hung.
    Broken(ConnectionError),
    Cancelled,
}

pub(super) struct Connection {
    service: RunningService<RoleClient, Listener>,
    process: tokio::sync::Mutex<Option<Process>>,
}

struct Process {
    daemon: Daemon,
    stderr: Arc<Mutex<Vec<u8>>>,
    reader: AbortOnDropHandle<()>,
}

/// Takes the server's notifications.
struct Listener {
    progress: broadcast::Sender<ProgressNotificationParam>,
    tools_changed: Arc<Notify>,
}

impl Connection {
    /// Starts or contacts the server. Most know `initialize`, and some hang or exit on anything else, so that goes first.
    pub(super) async fn open(
        declaration: &Declaration,
        workspace: &Workspace,
        executor: &Executor,
        tools_changed: &Arc<Notify>,
    ) -> Result<Self, ConnectionError> {
        let attempt = |mode| Self::attempt(declaration, workspace, executor, tools_changed, mode);
        match attempt(ClientLifecycleMode::Initialize).await {
            Err(reason @ ConnectionError::Handshake(_)) => {
                let modern = ClientLifecycleMode::Discover { preferred_versions: vec![ProtocolVersion::V_2026_07_28] };
                let connection = attempt(modern).await.map_err(|_| reason)?;
                connection.subscribe();
                Ok(connection)
            }
            opened => opened,
        }
    }

    async fn attempt(
        declaration: &Declaration,
        workspace: &Workspace,
        executor: &Executor,
        tools_changed: &Arc<Notify>,
        mode: ClientLifecycleMode,
    ) -> Result<Self, ConnectionError> {
        let listener = Listener { progress: broadcast::channel(256).0, tools_changed: tools_changed.clone() };
        let (opened, process) = if let Some(url) = &declaration.table.url {
            let transport = http_transport(url, declaration, workspace)?;
            (listener.serve_with_lifecycle(transport, mode).await, None)
        } else {
            let command = command(declaration, workspace)?;
            let started = Daemon::start(&command, executor.spawner()).await;
            let (daemon, stdin, [stdout, stderr]) = started.map_err(ConnectionError::Start)?;
            let process = Process::new(daemon, stderr);
            let transport = AsyncRwTransport::new_client(stdout, stdin).with_max_line_length(MAX_MESSAGE_BYTES);
            (listener.serve_with_lifecycle(transport, mode).await, Some(process))
        };
        match (opened, process) {
            (Ok(service), process) => Ok(Self { service, process: process.into() }),
            (Err(error @ ClientInitializeError::JsonRpcError(_)), _) | (Err(error), None) => {
                Err(ConnectionError::Handshake(explain(&error)))
            }
            (Err(_), Some(process)) => Err(process.stop().await),
        }
    }

    /// In the newer era, list changes come only on request.
    fn subscribe(&self) {
        let (peer, tools_changed) = (self.service.peer().clone(), self.service.service().tools_changed.clone());
        tokio::spawn(async move {
            let mut filter = SubscriptionFilter::default();
            filter.tools_list_changed = Some(true);
            let Ok(mut subscription) = peer.listen(filter).await else { return };
            while let Ok(Some(_)) = subscription.next().await {
                tools_changed.notify_one();
            }
        });
    }

    pub(super) async fn is_open(&self) -> bool {
        let has_exited = |process: &mut Process| process.daemon.has_exited();
        !self.service.is_transport_closed() && !self.process.lock().await.as_mut().is_some_and(has_exited)
    }

    /// Every page of the server's list.
    pub(super) async fn tools(&self) -> Result<Vec<Definition>, ConnectionError> {
        if self.service.peer_info().is_some_and(|info| info.capabilities.tools.is_none()) {
            return Ok(Vec::new());
        }
        let (mut tools, mut cursor) = (Vec::new(), None);
        for _ in 0..MAX_PAGES {
            let page = self.service.list_tools(Some(PaginatedRequestParams::default().with_cursor(cursor))).await;
            let page = page.map_err(|error| ConnectionError::NoList(explain(&error)))?;
            tools.extend(page.tools);
            // Some servers end with an empty cursor.
            cursor = page.next_cursor.filter(|cursor| !cursor.is_empty());
            if cursor.is_none() {
                return Ok(tools);
            }
        }
        Err(ConnectionError::EndlessList(MAX_PAGES))
    }

    pub(super) async fn call(
        &self,
        tool: &str,
        arguments: JsonObject,
        timeout: Duration,
        observer: Observer<'_>,
    ) -> Result<CallToolResult, CallError> {
        let mut news = self.service.service().progress.subscribe();
        let request = CallToolRequest::new(CallToolRequestParams::new(tool.to_owned()).with_arguments(arguments));
        let sent = self.service.send_cancellable_request(request.into(), PeerRequestOptions::no_options()).await;
        let mut handle = sent.map_err(|error| CallError::Broken(ConnectionError::Transport(explain(&error))))?;
        let mut deadline = std::pin::pin!(tokio::time::sleep(timeout));
        let failure = loop {
            tokio::select! {
                biased;
                () = observer.cancel.cancelled() => break CallError::Cancelled,
                () = &mut deadline => break CallError::Broken(ConnectionError::SlowCall(timeout)),
                progress = news.recv() => {
                    let ours = progress.ok().filter(|progress| progress.progress_token == handle.progress_token);
                    if let (Some(news), Some(report)) = (ours, observer.progress) {
                        let line = news.message.unwrap_or_default();
                        report(Progress { line, done: Some(news.progress), total: news.total });
                    }
                }
                response = &mut handle.rx => return match response.unwrap_or(Err(ServiceError::TransportClosed)) {
                    Ok(ServerResult::CallToolResult(result)) => Ok(result),
                    Ok(_) => Err(CallError::Refused("it answered with something other than a tool result".to_owned())),
                    Err(ServiceError::McpError(error)) => Err(CallError::Refused(error.message.into_owned())),
                    Err(error) => {
                        let fate = self.close().await;
                        Err(CallError::Broken(fate.unwrap_or_else(|| ConnectionError::Transport(explain(&error)))))
                    }
                },
            }
        };
        let _ = tokio::time::timeout(PARTING, handle.cancel(None)).await;
        Err(failure)
    }

    /// Ends the session. If there was a process, says what became of it.
    pub(super) async fn close(&self) -> Option<ConnectionError> {
        self.service.cancellation_token().cancel();
        // The lock is held throughout, so that a second caller also waits until the process is gone.
        let mut process = self.process.lock().await;
        Some(process.take()?.stop().await)
    }
}

impl Process {
    fn new(daemon: Daemon, mut pipe: Receiver) -> Self {
        let stderr = Arc::new(Mutex::new(Vec::new()));
        let tail = stderr.clone();
        let reader = AbortOnDropHandle::new(tokio::spawn(async move {
            let mut chunk = vec![0; 8192];
            while let Ok(length @ 1..) = pipe.read(&mut chunk).await {
                let mut tail = tail.lock().unwrap_or_else(PoisonError::into_inner);
                tail.extend_from_slice(&chunk[..length]);
                // Whole lines go, as half a secret would no longer be masked.
                if let Some(excess) = tail.len().checked_sub(STDERR_TAIL_BYTES) {
                    let border = tail[excess..]
                        .iter()
                        .position(|&byte| byte == b'\n')
                        .map_or(tail.len(), |index| excess + index);
                    tail.drain(..border);
                }
            }
        }));
        Self { daemon, stderr, reader }
    }

    async fn stop(self) -> ConnectionError {
        let fate = match self.daemon.stop().await {
            Some(Ending::Exited(status)) => format!("it exited with status {status}"),
            Some(Ending::Signalled(signal)) => format!("it was killed by signal {signal}"),
            _ => "it stopped speaking MCP".to_owned(),
        };
        let _ = tokio::time::timeout(PARTING / 10, self.reader).await;
        let stderr = self.stderr.lock().unwrap_or_else(PoisonError::into_inner);
        ConnectionError::Ended(match String::from_utf8_lossy(&stderr).trim() {
            "" => fate,
            last_words => format!("{fate}, after writing:\n{last_words}"),
        })
    }
}

impl ClientHandler for Listener {
    fn get_info(&self) -> ClientConfig {
        ClientConfig::new(ClientCapabilities::default(), Implementation::new("toolbang", env!("CARGO_PKG_VERSION")))
    }

    async fn on_progress(&self, progress: ProgressNotificationParam, _: NotificationContext<RoleClient>) {
        // It fails when no call is running.
        let _ = self.progress.send(progress);
    }

    async fn on_tool_list_changed(&self, _: NotificationContext<RoleClient>) {
        self.tools_changed.notify_one();
    }
}

fn command(declaration: &Declaration, workspace: &Workspace) -> Result<Command, ConnectionError> {
    let (table, environment, cwd) = (&declaration.table, &workspace.environment, declaration.root.clone());
    let name = expand(table.command.as_deref().unwrap_or_default(), environment)?;
    let program = environment.find_program(&name, &cwd).ok_or_else(|| ConnectionError::CommandNotFound {
        command: name.clone(),
        search_path: environment.search_path().display().to_string(),
    })?;
    let mut argv = vec![program.into()];
    for argument in &table.args {
        argv.push(expand(argument, environment)?.into());
    }
    let mut variables: Vec<Variable> = Variable::new("PWD", &cwd).into_iter().collect();
    for (name, value) in &table.env {
        variables.push(
            Variable::new(name, expand(value, environment)?)
                .ok_or_else(|| ConnectionError::NulInVariable(name.clone()))?,
        );
    }
    Ok(Command { argv, cwd, variables })
}

fn http_transport(
    url: &str,
    declaration: &Declaration,
    workspace: &Workspace,
) -> Result<StreamableHttpClientTransport<reqwest::Client>, ConnectionError> {
    let address = reqwest::Url::parse(&expand(url, &workspace.environment)?)
        .map_err(|error| ConnectionError::BadUrl(error.to_string()))?;
    let mut headers = HashMap::new();
    for (name, value) in &declaration.table.headers {
        let header = HeaderName::try_from(name)
            .ok()
            .zip(HeaderValue::try_from(expand(value, &workspace.environment)?.trim()).ok());
        let (name, mut value) = header.ok_or_else(|| ConnectionError::BadHeader(name.clone()))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    let client = http::client(&address, false)?;
    let config = StreamableHttpClientTransportConfig::with_uri(address.as_str()).custom_headers(headers);
    Ok(StreamableHttpClientTransport::with_client(
        client,
        config.max_sse_event_size(MAX_MESSAGE_BYTES).max_json_response_size(MAX_MESSAGE_BYTES),
    ))
}

/// Leaves out the Rust type names that rmcp puts before a transport's error, and adds the fix.
fn explain(error: &(dyn Error + 'static)) -> String {
    let mut causes = std::iter::successors(Some(error), |&error| error.source());
    let transport = match error.downcast_ref() {
        Some(ClientInitializeError::TransportError { error, .. }) => Some(error),
        _ => causes.find_map(|cause| cause.downcast_ref::<DynamicTransportError>()),
    };
    let Some(transport) = transport else {
        return with_causes(error);
    };
    let (cause, fix) = match transport.error.downcast_ref::<StreamableHttpError<reqwest::Error>>() {
        Some(StreamableHttpError::Client(cause)) => (without_path(cause), "check its `url`, and that it is running"),
        Some(other) => (other.to_string(), "check its `url` and the credentials in its `headers`"),
        None => (transport.error.to_string(), "check its `command`"),
    };
    format!("{cause} ({fix})")
}

/// The error with only the scheme, host and port of its address, as any other part may be a credential.
fn without_path(error: &reqwest::Error) -> String {
    let text = with_causes(error);
    error.url().map_or_else(|| text.clone(), |url| text.replace(url.as_str(), &url.origin().ascii_serialization()))
}
