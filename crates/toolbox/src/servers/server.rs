//! One declared server over time: not started, running, failed, started again.

use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};
use std::time::Duration;

use rmcp::model::{CallToolResult, JsonObject};
use serde::Serialize;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;
use toolbang_tools::{CancellationToken, Executor, Observer, Progress, Workspace};

use super::cache::ListingCache;
use super::connection::{CallError, Connection};
use super::error::ConnectionError;
use super::{Declaration, ServerError, ServerTool};
use crate::mask_definitions;

/// A first `npx` or `uvx` has to download the server.
const LONGEST_START: Duration = Duration::from_secs(30);

/// How a source of tools is doing.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[serde(tag = "state", content = "reason", rename_all = "lowercase")]
pub enum ServerState {
    /// It waits for `toolbang trust`.
    Untrusted,
    /// It has not been needed yet.
    Idle,
    /// It has not answered yet.
    Starting,
    /// It answers.
    Running,
    /// It failed, and is tried again on the next call.
    Failed(String),
}

/// A server's tools. A new list is a new `Arc`.
pub(crate) type Listing = Arc<[Arc<ServerTool>]>;

pub(crate) struct Server {
    pub(crate) declaration: Arc<Declaration>,
    workspace: Arc<Workspace>,
    executor: Arc<Executor>,
    cache: ListingCache,
    /// Filled on first use, because the cached list may be long and most commands never look at it.
    known: OnceLock<Mutex<Known>>,
    /// Held while connecting, so that calls which arrive together share one start.
    session: tokio::sync::Mutex<Option<Session>>,
    stopping: CancellationToken,
}

struct Known {
    state: ServerState,
    tools: Option<Listing>,
}

struct Session {
    connection: Arc<Connection>,
    _follower: AbortOnDropHandle<()>,
}

impl Server {
    /// Starts nothing.
    pub(crate) fn new(declaration: Declaration, workspace: Arc<Workspace>, executor: Arc<Executor>) -> Self {
        let cache = ListingCache::new(&workspace, &declaration);
        Self {
            declaration: Arc::new(declaration),
            workspace,
            executor,
            cache,
            known: OnceLock::new(),
            session: None.into(),
            stopping: CancellationToken::new(),
        }
    }

    pub(crate) fn state(&self) -> ServerState {
        self.known().state.clone()
    }

    /// Its tools as last listed, in this process or an earlier one.
    pub(crate) fn tools(&self) -> Option<Listing> {
        self.known().tools.clone()
    }

    /// Whether it has to be asked for its tools.
    pub(crate) fn is_unexplored(&self) -> bool {
        self.state() == ServerState::Idle && (self.tools().is_none() || !self.cache.is_fresh())
    }

    /// Connects in the background. The outcome shows in [`state`](Self::state).
    pub(crate) fn start(self: &Arc<Self>) -> JoinHandle<()> {
        if self.state() == ServerState::Idle {
            self.known().state = ServerState::Starting;
        }
        let server = self.clone();
        tokio::spawn(async move { drop(server.connect().await) })
    }

    /// Makes sure that it is running.
    pub(crate) async fn ensure_running(self: &Arc<Self>) -> Result<(), ServerError> {
        self.connect().await.map(drop)
    }

    /// Calls the tool that the server knows as `tool`.
    pub(crate) async fn call(
        self: &Arc<Self>,
        tool: &str,
        arguments: JsonObject,
        observer: Observer<'_>,
    ) -> Result<CallToolResult, ServerError> {
        let connection = observer.cancel.run_until_cancelled(self.connect()).await.ok_or(ServerError::Cancelled)??;
        let masked = |progress: Progress| {
            let line = self.executor.secrets().mask(&progress.line);
            observer.progress.inspect(|report| report(Progress { line, ..progress }));
        };
        let observer = Observer { progress: Some(&masked), ..observer };
        let name = &self.declaration.name;
        match connection.call(tool, arguments, self.declaration.timeout, observer).await {
            Ok(result) => Ok(result),
            Err(CallError::Cancelled) => Err(ServerError::Cancelled),
            Err(CallError::Refused(reason)) => {
                Err(ServerError::Refused { server: name.clone(), reason: self.executor.clean(&reason) })
            }
            Err(CallError::Broken(reason)) => {
                connection.close().await;
                let mut session = self.session.lock().await;
                session.take_if(|session| Arc::ptr_eq(&session.connection, &connection));
                Err(ServerError::Broken { server: name.clone(), reason: self.fail(&reason) })
            }
        }
    }

    /// Ends it for good.
    pub(crate) async fn stop(&self) {
        self.stopping.cancel();
        if let Some(session) = self.session.lock().await.take() {
            session.connection.close().await;
        }
    }

    async fn connect(self: &Arc<Self>) -> Result<Arc<Connection>, ServerError> {
        let name = &self.declaration.name;
        if !self.declaration.trusted {
            return Err(ServerError::Untrusted(name.clone()));
        }
        let mut session = self.session.lock().await;
        if let Some(session) = &*session
            && session.connection.is_open().await
        {
            return Ok(session.connection.clone());
        }
        *session = None;
        let patience = LONGEST_START.min(self.declaration.timeout.max(LONGEST_START / 6));
        let opened =
            match self.stopping.run_until_cancelled(tokio::time::timeout(patience, Box::pin(self.open()))).await {
                Some(Ok(opened)) => opened,
                Some(Err(_)) => Err(ConnectionError::SlowStart(patience)),
                None => Err(ConnectionError::ShuttingDown),
            };
        match opened {
            Ok(opened) => Ok(session.insert(opened).connection.clone()),
            Err(reason) => Err(ServerError::Unavailable { server: name.clone(), reason: self.fail(&reason) }),
        }
    }

    async fn open(self: &Arc<Self>) -> Result<Session, ConnectionError> {
        let tools_changed = Arc::new(Notify::new());
        let connection =
            Arc::new(Connection::open(&self.declaration, &self.workspace, &self.executor, &tools_changed).await?);
        self.relist(&connection).await?;
        self.known().state = ServerState::Running;
        let follower = tokio::spawn(follow_changes(Arc::downgrade(self), connection.clone(), tools_changed));
        Ok(Session { connection, _follower: AbortOnDropHandle::new(follower) })
    }

    async fn relist(&self, connection: &Connection) -> Result<(), ConnectionError> {
        let mut definitions = connection.tools().await?;
        mask_definitions(&mut definitions, &self.executor.secrets());
        self.cache.write(&definitions);
        let tools: Listing = ServerTool::name_all(&self.declaration, definitions).into();
        let mut known = self.known();
        if known.tools.as_ref() != Some(&tools) {
            known.tools = Some(tools);
        }
        Ok(())
    }

    /// Records a failure, and returns its reason fit to be shown.
    fn fail(&self, reason: &ConnectionError) -> String {
        let reason = self.executor.shape(&self.declaration.name, &reason.to_string());
        self.known().state = ServerState::Failed(reason.clone());
        reason
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        let at_start = || {
            if !self.declaration.trusted {
                return Known { state: ServerState::Untrusted, tools: None };
            }
            let tools = self.cache.read().map(|mut definitions| {
                // The list may have been stored before a secret in it was known.
                mask_definitions(&mut definitions, &self.executor.secrets());
                ServerTool::name_all(&self.declaration, definitions).into()
            });
            Known { state: ServerState::Idle, tools }
        };
        self.known.get_or_init(|| Mutex::new(at_start())).lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn follow_changes(server: Weak<Server>, connection: Arc<Connection>, tools_changed: Arc<Notify>) {
    loop {
        tools_changed.notified().await;
        let Some(server) = server.upgrade() else { return };
        if let Err(reason) = server.relist(&connection).await {
            tracing::debug!("{}: {}", server.declaration.name, server.executor.secrets().mask(&reason.to_string()));
        }
    }
}
