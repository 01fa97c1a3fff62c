//! One declared server over time: not started, running, failed, started again.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};
use std::time::Duration;

use rmcp::model::{CallToolResult, JsonObject};
use serde::Serialize;
use tokio::sync::Notify;
use tokio::task::JoinHandle;
use tokio_util::task::AbortOnDropHandle;
use toolbang_tools::process::Ending;
use toolbang_tools::{CancellationToken, Observer, Progress, Runner, Workspace};

use super::connection::{CallError, Connection};
use super::memory::Memory;
use super::{Declaration, RemoteTool};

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
pub(crate) type Listing = Arc<[Arc<RemoteTool>]>;

pub(crate) struct Server {
    pub(crate) declaration: Declaration,
    workspace: Arc<Workspace>,
    runner: Arc<Runner>,
    memory: Memory,
    known: Mutex<Known>,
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
    pub(crate) fn new(declaration: Declaration, workspace: Arc<Workspace>, runner: Arc<Runner>) -> Self {
        let memory = Memory::new(&workspace, &declaration);
        let known = if declaration.trusted {
            Known {
                state: ServerState::Idle,
                tools: memory.recall().map(|tools| RemoteTool::name_all(&declaration.name, tools).into()),
            }
        } else {
            Known { state: ServerState::Untrusted, tools: None }
        };
        Self {
            declaration,
            workspace,
            runner,
            memory,
            known: Mutex::new(known),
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
        self.state() == ServerState::Idle && (self.tools().is_none() || !self.memory.is_fresh())
    }

    /// Connects in the background. The outcome shows in [`state`](Self::state).
    pub(crate) fn start(self: &Arc<Self>) -> JoinHandle<()> {
        if self.state() == ServerState::Idle {
            self.known().state = ServerState::Starting;
        }
        let server = self.clone();
        tokio::spawn(async move { drop(server.connect().await) })
    }

    /// Makes sure that it is running. The error is for a model.
    pub(crate) async fn ensure_running(self: &Arc<Self>) -> Result<(), String> {
        self.connect().await.map(drop)
    }

    /// Calls the tool that the server knows as `tool`. The error is for a model.
    pub(crate) async fn call(
        self: &Arc<Self>,
        tool: &str,
        arguments: JsonObject,
        observer: Observer<'_>,
    ) -> Result<CallToolResult, String> {
        let cancelled = || Ending::Cancelled.to_string();
        let connection = observer.cancel.run_until_cancelled(self.connect()).await.ok_or_else(cancelled)??;
        let masked = |progress: Progress| {
            let line = self.runner.secrets().mask(&progress.line);
            observer.progress.inspect(|report| report(Progress { line, ..progress }));
        };
        let observer = Observer { progress: Some(&masked), ..observer };
        let name = &self.declaration.name;
        match connection.call(tool, arguments, self.declaration.timeout, observer).await {
            Ok(result) => Ok(result),
            Err(CallError::Cancelled) => Err(cancelled()),
            Err(CallError::Refused(reason)) => {
                Err(self.runner.shape(name, &format!("The server `{name}` refused the call: {reason}")))
            }
            Err(CallError::Broken(reason)) => {
                connection.close().await;
                let mut session = self.session.lock().await;
                session.take_if(|session| Arc::ptr_eq(&session.connection, &connection));
                let reason = self.fail(&reason);
                Err(format!(
                    "The server `{name}` failed during the call, which may or may not have had its effect: {reason}\nIt restarts on the next call."
                ))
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

    async fn connect(self: &Arc<Self>) -> Result<Arc<Connection>, String> {
        let name = &self.declaration.name;
        if !self.declaration.trusted {
            return Err(format!("The server `{name}` is not trusted. Ask the user to run `toolbang trust {name}`."));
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
                Some(Err(_)) => Err(format!("it did not answer within {patience:?} of its start")),
                None => Err("it is shutting down".to_owned()),
            };
        match opened {
            Ok(opened) => Ok(session.insert(opened).connection.clone()),
            Err(reason) => Err(format!(
                "The server `{name}` is not available: {}\nIt is tried again on the next call; if that fails too, tell the user.",
                self.fail(&reason)
            )),
        }
    }

    async fn open(self: &Arc<Self>) -> Result<Session, String> {
        let tools_changed = Arc::new(Notify::new());
        let connection =
            Arc::new(Connection::open(&self.declaration, &self.workspace, &self.runner, &tools_changed).await?);
        self.relist(&connection).await?;
        self.known().state = ServerState::Running;
        let follower = tokio::spawn(follow_changes(Arc::downgrade(self), connection.clone(), tools_changed));
        Ok(Session { connection, _follower: AbortOnDropHandle::new(follower) })
    }

    async fn relist(&self, connection: &Connection) -> Result<(), String> {
        let definitions = connection.tools().await?;
        self.memory.keep(&definitions);
        let tools: Listing = RemoteTool::name_all(&self.declaration.name, definitions).into();
        let mut known = self.known();
        if known.tools.as_ref() != Some(&tools) {
            known.tools = Some(tools);
        }
        Ok(())
    }

    /// Records a failure, and returns its reason fit to be shown.
    fn fail(&self, reason: &str) -> String {
        let reason = self.runner.shape(&self.declaration.name, reason);
        self.known().state = ServerState::Failed(reason.clone());
        reason
    }

    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

async fn follow_changes(server: Weak<Server>, connection: Arc<Connection>, tools_changed: Arc<Notify>) {
    loop {
        tools_changed.notified().await;
        let Some(server) = server.upgrade() else { return };
        if let Err(reason) = server.relist(&connection).await {
            tracing::debug!("{}: {reason}", server.declaration.name);
        }
    }
}
