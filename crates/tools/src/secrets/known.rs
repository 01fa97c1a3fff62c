//! All that has been learnt about secrets since we started. Nothing is forgotten: a value that was replaced in its file
//! may still be valid, and a running tool may still print it.

use std::collections::BTreeSet;
use std::path::Path;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::files::DotenvFiles;
use super::guess::credentials_in_address;
use super::{Pairs, SHORTEST, Secrets};
use crate::variables::is_ambient;
use crate::{Script, Workspace, dotenv};

/// Where secrets are declared, and where everything that masks gets them from.
pub struct KnownSecrets {
    workspace: Arc<Workspace>,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    /// The names of variables that are secret whatever they hold.
    declared: BTreeSet<String>,
    /// Names and values from outside the environment, which are judged as if they were in it.
    variables: Pairs,
    /// Names and values that are secret for certain.
    values: Pairs,
    files: DotenvFiles,
    /// What follows from the above, until that changes.
    secrets: Option<Arc<Secrets>>,
}

impl KnownSecrets {
    /// Reads nothing yet.
    pub(crate) fn new(workspace: Arc<Workspace>) -> Self {
        let known = Self { workspace, state: Mutex::default() };
        known.watch(&known.workspace);
        known
    }

    /// The values to mask, with the `.env` files as they are now. While nothing changes, it is the same `Arc`.
    pub fn current(&self) -> Arc<Secrets> {
        let state = &mut *self.state();
        self.read_files(state);
        let State { declared, variables, values, secrets, .. } = state;
        let find = || Arc::new(Secrets::find_with(&self.workspace.environment, declared, variables, values));
        secrets.get_or_insert_with(find).clone()
    }

    /// Masks the variables of these `names`, wherever they are set.
    pub fn declare<'a>(&self, names: impl IntoIterator<Item = &'a str>) {
        let mut state = self.state();
        for name in names {
            if !state.declared.contains(name) {
                state.declared.insert(name.to_owned());
                state.secrets = None;
            }
        }
    }

    /// Masks what a `script` that is about to run declares, and what it may load from `.env` files.
    pub fn prepare_for(&self, script: &Script) {
        self.declare(script.secret_names());
        if script.mentions_dotenv {
            self.watch_below(script.root());
        }
    }

    /// Masks `value` as `name`.
    pub fn declare_value(&self, name: &str, value: &str) {
        let mut state = self.state();
        if state.values.insert((name.to_owned(), value.to_owned())) {
            state.secrets = None;
        }
    }

    /// Masks the password, the keys and the generated parts of an `address` as `name`.
    pub fn declare_address(&self, name: &str, address: &str) {
        credentials_in_address(address).for_each(|credential| self.declare_value(name, credential));
    }

    /// Masks as much of `value` as would be masked if the environment had it under this `name`.
    pub fn consider(&self, name: &str, value: &str) {
        self.state().consider(name.to_owned(), value.to_owned());
    }

    /// Masks the credentials in the `.env` files of a `workspace`, and in those of its main checkout.
    pub fn watch(&self, workspace: &Workspace) {
        let files = &mut self.state().files;
        for root in workspace.roots() {
            files.watch(root);
            workspace.in_main_checkout(root).inspect(|twin| files.watch(twin));
        }
    }

    /// Masks the credentials in the `.env` files of `folder`.
    pub fn watch_folder(&self, folder: &Path) {
        self.state().files.watch(folder);
    }

    /// The same for the folders below `root`. Finding them takes too long to do for every call.
    pub(crate) fn watch_below(&self, root: &Path) {
        self.state().files.search_below(root);
    }

    /// Whether any variable is set that would be masked only if some tool declared it.
    pub fn could_grow(&self) -> bool {
        let (secrets, state) = (self.current(), self.state());
        let others = state.variables.iter().map(|(name, value)| (name.as_ref(), value.as_ref()));
        self.workspace.environment.iter().chain(others).any(|(name, value)| {
            value.len() >= SHORTEST && !is_ambient(&name.to_string_lossy()) && !secrets.is_one(value.as_encoded_bytes())
        })
    }

    fn read_files(&self, state: &mut State) {
        let environment = |name: &str| self.workspace.environment.text(name).map(str::to_owned);
        for text in state.files.read_changed() {
            for (name, value) in dotenv::all_readings(&text, environment) {
                state.consider(name, value);
            }
        }
    }

    fn state(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl State {
    fn consider(&mut self, name: String, value: String) {
        if value.len() >= SHORTEST && self.variables.insert((name, value)) {
            self.secrets = None;
        }
    }
}

/// Shows nothing, as nearly all of it is secret.
impl std::fmt::Debug for KnownSecrets {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        formatter.debug_struct("KnownSecrets").finish_non_exhaustive()
    }
}
