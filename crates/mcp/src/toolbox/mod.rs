//! The one catalog of scripts, taps and other servers, kept current.

mod answer;
mod builtin;
mod call;
mod instructions;
mod inventory;
mod offer;
mod search;

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use futures::future::join_all;
use toolbang_search::Index;
use toolbang_skills::Skills;
use toolbang_tools::settings::SettingsError;
use toolbang_tools::{Catalog, Journal, Layer, Policy, Runner, Workspace};

pub use self::answer::Answer;
pub use self::call::Call;
pub use self::inventory::{Inventory, Source, skill_folders};
pub use self::offer::Offer;
pub use self::search::{Found, search_folder};
use crate::Declaration;
use crate::remote::Server;

/// Every tool of a workspace, and the way to call it.
pub struct Toolbox {
    workspace: Arc<Workspace>,
    catalog: Catalog,
    runner: Arc<Runner>,
    journal: OnceLock<Arc<Journal>>,
    configuration: Mutex<Option<Arc<Configuration>>>,
    inventory: Mutex<Option<Arc<Inventory>>>,
    latest_index: Mutex<Option<Arc<Index>>>,
}

/// What follows from trust and settings.
struct Configuration {
    taps: Vec<Arc<Layer>>,
    policy: Arc<Policy>,
    servers: Vec<Arc<Server>>,
    errors: Vec<SettingsError>,
}

impl Toolbox {
    /// Reads nothing yet. Children get the `withheld` variables only by declaring them.
    pub fn new(workspace: Arc<Workspace>, withheld: Vec<String>) -> Self {
        Self {
            catalog: Catalog::new(workspace.clone()),
            runner: Arc::new(Runner::new(workspace.clone(), withheld)),
            workspace,
            journal: OnceLock::new(),
            configuration: Mutex::default(),
            inventory: Mutex::default(),
            latest_index: Mutex::default(),
        }
    }

    /// For a process that will ask for the catalog again and again: large folders are watched, not scanned.
    #[must_use]
    pub fn watching(mut self) -> Self {
        self.catalog = self.catalog.watching();
        self
    }

    /// Where we are.
    pub fn workspace(&self) -> &Arc<Workspace> {
        &self.workspace
    }

    /// What starts the processes.
    pub fn runner(&self) -> &Runner {
        &self.runner
    }

    /// Trust and settings as they are now.
    pub fn policy(&self) -> Arc<Policy> {
        self.configuration().policy.clone()
    }

    /// The catalog as it is now, with the tools that other servers last listed. Starts none of them.
    pub fn inventory(&self) -> Arc<Inventory> {
        let snapshot = self.catalog.snapshot();
        let taps = snapshot.layers.iter().filter(|layer| layer.is_tap()).cloned().collect();
        let configuration = self.configuration_with(taps);
        let mut latest = self.inventory.lock().unwrap_or_else(PoisonError::into_inner);
        let is_current = |inventory: &&Arc<Inventory>| {
            Arc::ptr_eq(&inventory.snapshot, &snapshot)
                && Arc::ptr_eq(&inventory.policy, &configuration.policy)
                && inventory.has_current_listings()
        };
        if let Some(inventory) = latest.as_ref().filter(is_current) {
            return inventory.clone();
        }
        // One tool's secret must not come out through another's `env`.
        self.runner.declare_secrets(snapshot.tools.iter().flat_map(|tool| tool.secret_names()));
        let Configuration { policy, servers, errors, .. } = &*configuration;
        latest.insert(Arc::new(Inventory::new(snapshot, policy.clone(), servers.clone(), errors.clone()))).clone()
    }

    /// The catalog for a model. A server whose tools are not known is started, and awaited this once for `patience`;
    /// if it takes longer, its tools join a later listing.
    pub async fn explore(&self, patience: Duration) -> Arc<Inventory> {
        let inventory = self.inventory();
        let unexplored = inventory.servers.iter().filter(|(server, _)| server.is_unexplored());
        let starts = unexplored.map(|(server, tools)| (server.start(), tools.is_none()));
        let awaited: Vec<_> = starts.filter_map(|(start, is_unknown)| is_unknown.then_some(start)).collect();
        if awaited.is_empty() {
            return inventory;
        }
        let _ = tokio::time::timeout(patience, join_all(awaited)).await;
        self.inventory()
    }

    /// The catalog for a person: every trusted server is started, and awaited for `patience`.
    pub async fn connect_all(&self, patience: Duration) -> Arc<Inventory> {
        let starts: Vec<_> = self.configuration().servers.iter().map(Server::start).collect();
        let _ = tokio::time::timeout(patience, join_all(starts)).await;
        self.inventory()
    }

    /// The skills of the project, the user and the taps of `inventory`.
    pub fn skills(&self, inventory: &Inventory) -> Skills {
        Skills::discover(skill_folders(&self.workspace, &inventory.snapshot))
    }

    /// Waits for running scripts, whose calls the caller has cancelled, and ends the other servers.
    pub async fn shut_down(&self) {
        let configuration = self.configuration.lock().unwrap_or_else(PoisonError::into_inner).clone();
        let servers = configuration.iter().flat_map(|configuration| &configuration.servers);
        tokio::join!(self.runner.idle(), join_all(servers.map(|server| server.stop())));
        // What was left for afterwards takes two turns.
        tokio::task::yield_now().await;
        tokio::task::yield_now().await;
    }

    /// The inventory that was last handed out, without looking at the disk.
    pub(crate) fn latest_inventory(&self) -> Arc<Inventory> {
        let latest = self.inventory.lock().unwrap_or_else(PoisonError::into_inner).clone();
        latest.unwrap_or_else(|| self.inventory())
    }

    fn configuration(&self) -> Arc<Configuration> {
        self.configuration_with(Layer::taps(&self.workspace).0)
    }

    /// A server whose declaration is unchanged keeps running. One that is dropped ends with its last call.
    fn configuration_with(&self, taps: Vec<Arc<Layer>>) -> Arc<Configuration> {
        let mut latest = self.configuration.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(current) = latest.as_ref().filter(|latest| latest.taps == taps && latest.policy.is_current()) {
            return current.clone();
        }
        let policy = Arc::new(Policy::with_taps(&self.workspace, &taps));
        let (declarations, errors) = Declaration::all(&self.workspace, &policy);
        let servers = declarations.into_iter().map(|declaration| {
            if declaration.trusted {
                declaration.declare_secrets(&self.runner);
            }
            let running =
                latest.iter().flat_map(|latest| &latest.servers).find(|server| server.declaration == declaration);
            running
                .cloned()
                .unwrap_or_else(|| Arc::new(Server::new(declaration, self.workspace.clone(), self.runner.clone())))
        });
        let configuration = Configuration { servers: servers.collect(), taps, policy, errors };
        latest.insert(Arc::new(configuration)).clone()
    }
}
