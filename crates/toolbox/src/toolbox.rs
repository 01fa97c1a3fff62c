//! Keeps the catalog current: the scripts, the policy and the servers are each read again only when they have changed.

use std::path::Path;
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use toolbang_search::Index;
use toolbang_tools::skills::Skills;
use toolbang_tools::{AgentsFolder, Diagnostic, Executor, Origin, ScriptFolders, Scripts, Secrets, Taps, Workspace};

use crate::latest::LatestCalls;
use crate::permission::ALLOW_VARIABLE;
use crate::servers::Server;
use crate::variables::FetchedSecrets;
use crate::{Catalog, Declaration, Journal, Policy, RESERVED_NAMES};

/// Every tool of a workspace, and the way to call it.
pub struct Toolbox {
    pub(crate) workspace: Arc<Workspace>,
    pub(crate) script_folders: Arc<ScriptFolders>,
    /// This is not handed out, so that nothing outside this crate can start a process without a permit.
    pub(crate) executor: Arc<Executor>,
    pub(crate) latest_calls: Arc<LatestCalls>,
    pub(crate) fetched: Arc<FetchedSecrets>,
    pub(crate) latest_index: Mutex<Option<Arc<Index>>>,
    /// If this toolbox is for a worktree that the agent has moved to, the one that it started with.
    pub(crate) start: Option<Arc<Self>>,
    calls_journal: OnceLock<Journal>,
    configuration: Mutex<Option<Arc<Configuration>>>,
    catalog: Mutex<Option<Arc<Catalog>>>,
}

/// What follows from trust and settings.
struct Configuration {
    taps: Vec<Arc<AgentsFolder>>,
    policy: Arc<Policy>,
    servers: Vec<Arc<Server>>,
    server_faults: Vec<Diagnostic>,
}

impl Toolbox {
    /// Reads nothing yet.
    pub fn new(workspace: Arc<Workspace>) -> Self {
        Self::withholding(workspace, Vec::new())
    }

    /// A toolbox whose children get the `withheld` variables only by declaring them.
    pub fn withholding(workspace: Arc<Workspace>, withheld: Vec<String>) -> Self {
        let executor = Arc::new(Executor::new(workspace.clone(), withheld, &[ALLOW_VARIABLE]));
        Self::with(workspace, executor, None)
    }

    /// A toolbox for another worktree. It shares with `start` what is masked, the limit on running scripts, and the
    /// servers that do not run in a checkout.
    pub(crate) fn beside(start: Arc<Self>, workspace: Arc<Workspace>) -> Self {
        start.executor.known_secrets().watch(&workspace);
        Self::with(workspace, start.executor.clone(), Some(start)).watching()
    }

    fn with(workspace: Arc<Workspace>, executor: Arc<Executor>, start: Option<Arc<Self>>) -> Self {
        Self {
            script_folders: Arc::new(ScriptFolders::new(workspace.clone(), &RESERVED_NAMES)),
            latest_calls: start.as_ref().map_or_default(|start| start.latest_calls.clone()),
            executor,
            fetched: start.as_ref().map_or_default(|start| start.fetched.clone()),
            start,
            workspace,
            latest_index: Mutex::default(),
            calls_journal: OnceLock::new(),
            configuration: Mutex::default(),
            catalog: Mutex::default(),
        }
    }

    /// For a process that will ask for the catalog again and again: large folders are watched, not scanned.
    #[must_use]
    pub fn watching(mut self) -> Self {
        self.script_folders = Arc::new(ScriptFolders::new(self.workspace.clone(), &RESERVED_NAMES).watching());
        self
    }

    /// Where we are.
    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.workspace
    }

    /// The values that must not reach a model.
    pub fn secrets(&self) -> Arc<Secrets> {
        self.executor.secrets()
    }

    /// Also masks the credentials in the `.env` files of `folder`.
    pub fn watch_for_secrets(&self, folder: &Path) {
        self.executor.known_secrets().watch_folder(folder);
    }

    /// Cleans, masks and cuts `text` as if the tool called `label` had printed it.
    pub fn shape(&self, label: &str, text: &str) -> String {
        self.executor.shape(label, text)
    }

    /// Where output that is too long for a reply is kept.
    pub fn log_folder(&self) -> &Path {
        self.executor.log_folder()
    }

    /// Trust and settings as they are now.
    pub fn policy(&self) -> Arc<Policy> {
        self.configuration().policy.clone()
    }

    /// The scripts of the catalog as they are now, for a caller that needs neither permissions nor other servers.
    pub fn scripts(&self) -> Arc<Scripts> {
        self.script_folders.scan()
    }

    /// The catalog as it is now, with the tools that other servers last listed. Starts none of them.
    pub fn catalog(&self) -> Arc<Catalog> {
        let scripts = self.scripts();
        let configuration = self.configuration_with(scripts.folders.iter().filter(|it| it.is_tap()).cloned().collect());
        let Configuration { policy, servers, server_faults, .. } = &*configuration;
        let mut latest = self.catalog.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(catalog) = latest.as_ref().filter(|catalog| catalog.is_current(&scripts, policy)) {
            return catalog.clone();
        }
        // One tool's secret must not come out through another's `env`.
        self.executor.known_secrets().declare(scripts.tools.iter().flat_map(|script| script.secret_names()));
        latest.insert(Arc::new(Catalog::new(scripts, policy.clone(), servers, server_faults.clone()))).clone()
    }

    /// The catalog that was last handed out. It is read from the disk only if there is none yet.
    pub fn latest_catalog(&self) -> Arc<Catalog> {
        let latest = self.catalog.lock().unwrap_or_else(PoisonError::into_inner).clone();
        latest.unwrap_or_else(|| self.catalog())
    }

    /// The catalog for a model. A server whose tools are not known is started, and awaited this once for `patience`;
    /// if it takes longer, its tools join a later listing.
    pub async fn explore(&self, patience: Duration) -> Arc<Catalog> {
        let catalog = self.catalog();
        let unexplored = catalog.servers.iter().filter(|(server, _)| server.is_unexplored());
        let starts = unexplored.map(|(server, tools)| (server.start(), tools.is_none()));
        let awaited: Vec<_> = starts.filter_map(|(start, is_unknown)| is_unknown.then_some(start)).collect();
        if awaited.is_empty() {
            return catalog;
        }
        let _ = tokio::time::timeout(patience, join_all(awaited)).await;
        self.catalog()
    }

    /// The catalog for a person: every trusted server is started, and awaited for `patience`.
    pub async fn connect_all(&self, patience: Duration) -> Arc<Catalog> {
        self.declare_all_secrets();
        let starts: Vec<_> = self.configuration().servers.iter().map(Server::start).collect();
        let _ = tokio::time::timeout(patience, join_all(starts)).await;
        self.catalog()
    }

    /// The skills of the project, then the user's, then those of the taps of `catalog`.
    pub fn skills(&self, catalog: &Catalog) -> Skills {
        let whole = catalog.scripts.folders.iter().filter(|folder| folder.is_taken_whole());
        let (mut folders, taps): (Vec<_>, Vec<_>) = whole
            .map(|folder| (folder.path.clone(), folder.origin.clone()))
            .partition(|(_, origin)| *origin == Origin::Local);
        let users = self.workspace.dirs.home.join(".agents");
        if !folders.iter().any(|(folder, _)| *folder == users) {
            folders.push((users, Origin::User));
        }
        Skills::discover(folders.into_iter().chain(taps))
    }

    /// Waits for running scripts, whose calls the caller has cancelled, and ends services and other servers.
    pub async fn shut_down(&self) {
        let configuration = self.configuration.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let servers = configuration.iter().flat_map(|configuration| &configuration.servers);
        tokio::join!(
            self.executor.idle(),
            self.latest_calls.stop_services(),
            join_all(servers.map(|server| server.stop()))
        );
    }

    /// Masks what any tool or server declares secret, for a caller that has needed no catalog. That takes reading every
    /// header, which is spared where no variable is set that one could declare.
    pub(crate) fn declare_all_secrets(&self) {
        let known = self.executor.known_secrets();
        if known.could_grow() {
            known.declare(self.scripts().tools.iter().flat_map(|script| script.secret_names()));
            self.configuration();
        }
    }

    /// The server that a name of the form `SERVER__tool` points to.
    pub(crate) fn server_of(&self, tool: &str) -> Option<Arc<Server>> {
        let (name, _) = tool.split_once("__")?;
        self.configuration().servers.iter().find(|server| server.declaration.name == name).cloned()
    }

    pub(crate) fn calls_journal(&self) -> &Journal {
        self.calls_journal.get_or_init(|| Journal::calls(&self.workspace))
    }

    /// Our server that can stand in for one that another worktree declares.
    fn server_to_share(&self, wanted: &Declaration) -> Option<Arc<Server>> {
        self.configuration().servers.iter().find(|server| server.declaration.can_stand_in_for(wanted)).cloned()
    }

    fn configuration(&self) -> Arc<Configuration> {
        self.configuration_with(Taps::read(&self.workspace).folders)
    }

    /// A server whose declaration is unchanged keeps running. One that is dropped ends with its last call.
    fn configuration_with(&self, taps: Vec<Arc<AgentsFolder>>) -> Arc<Configuration> {
        let mut latest = self.configuration.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = latest.as_ref().filter(|latest| latest.taps == taps && latest.policy.is_current()) {
            return current.clone();
        }
        let (script_folders, confinement) = (self.script_folders.clone(), self.executor.confinement().clone());
        let policy = Arc::new(Policy::load(&self.workspace, &taps, script_folders, confinement));
        let (declarations, server_faults) = Declaration::all(&self.workspace, &policy);
        let servers = declarations.into_iter().map(|declaration| {
            if declaration.trusted {
                declaration.declare_secrets(self.executor.known_secrets(), &self.workspace.environment);
            }
            let mut earlier = latest.iter().flat_map(|latest| &latest.servers);
            let shared = self.start.as_ref().and_then(|start| start.server_to_share(&declaration));
            let running = shared.or_else(|| earlier.find(|server| *server.declaration == declaration).cloned());
            running.unwrap_or_else(|| Arc::new(Server::new(declaration, self.workspace.clone(), self.executor.clone())))
        });
        let configuration = Configuration { servers: servers.collect(), taps, policy, server_faults };
        latest.insert(Arc::new(configuration)).clone()
    }
}
