//! `search_tools`.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use serde::Serialize;
use toolbang_search::Index;
use toolbang_tools::output::MAX_BYTES;
use toolbang_tools::{Class, Workspace};

use super::builtin::runner_for;
use super::{Inventory, Offer, Toolbox};
use crate::Definition;

pub(super) const MAX_RESULTS: usize = 50;

/// Where the embedding model and its vectors are kept.
pub fn search_folder(workspace: &Workspace) -> PathBuf {
    workspace.dirs.cache.join("search")
}

/// What a search found, best first.
#[derive(Debug)]
pub struct Found {
    /// The tools, with their classes.
    pub tools: Vec<(Offer, Class)>,
}

impl Found {
    /// The JSON that a model gets. The worst matches are left off if it would be too long, as cut JSON is of no use.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Entry {
            #[serde(flatten)]
            definition: Definition,
            runner: &'static str,
        }
        if self.tools.is_empty() {
            return r#"{"tools":[],"hint":"Nothing matches. Try other words."}"#.to_owned();
        }
        let mut json = r#"{"tools":["#.to_owned();
        for (rank, (offer, class)) in self.tools.iter().enumerate() {
            let entry = Entry { definition: offer.definition(*class), runner: runner_for(*class) };
            let entry = serde_json::to_string(&entry).unwrap_or_default();
            if rank > 0 && json.len() + entry.len() + 3 > MAX_BYTES {
                break;
            }
            json = json + if rank > 0 { "," } else { "" } + &entry;
        }
        json + "]}"
    }
}

impl Toolbox {
    /// Starts computing vectors on another thread, if the catalog is behind search and there is a model.
    pub fn warm_up_search(&self, inventory: &Inventory) {
        if inventory.is_searched()
            && inventory.index.get().is_none()
            && toolbang_search::model_folder(&search_folder(&self.workspace)).exists()
        {
            let index = self.index(inventory);
            // Not one of the runtime's threads, which it would wait for on exit. A search reports any error.
            drop(std::thread::Builder::new().spawn(move || index.prepare()));
        }
    }

    pub(super) async fn search(&self, query: String, limit: usize) -> Found {
        let inventory = self.inventory();
        let index = self.index(&inventory);
        let ranking = if index.uses_model() {
            tokio::task::spawn_blocking(move || index.search(&query, limit)).await.ok()
        } else {
            Some(index.search(&query, limit))
        };
        let positions = ranking.into_iter().flat_map(|ranking| {
            ranking.model_error.inspect(|error| tracing::warn!("searching by keywords alone: {error}"));
            ranking.positions
        });
        Found { tools: positions.filter_map(|position| inventory.offers.get(position).cloned()).collect() }
    }

    /// Each index is made from the one before, so that the model is loaded once.
    fn index(&self, inventory: &Inventory) -> Arc<Index> {
        let build = || {
            let documents = inventory.offers.iter().map(|(offer, _)| offer.document()).collect();
            let mut latest = self.latest_index.lock().unwrap_or_else(PoisonError::into_inner);
            let index = match &*latest {
                Some(latest) => latest.with_documents(documents),
                None => Index::new(documents, search_folder(&self.workspace)),
            };
            latest.insert(Arc::new(index)).clone()
        };
        inventory.index.get_or_init(build).clone()
    }
}
