//! `search_tools`: keeps an index of the current catalog, and words its results for a model.

use std::path::PathBuf;
use std::sync::{Arc, PoisonError};

use serde::Serialize;
use serde_json::Value;
use toolbang_search::{Index, Ranking};
use toolbang_tools::Workspace;
use toolbang_tools::output::MAX_BYTES;

use crate::builtin::runner_for;
use crate::{Catalog, Definition, Permission, Tool, Toolbox};

pub(crate) const MAX_RESULTS: usize = 50;

/// Where the embedding model and its vectors are kept.
pub fn search_folder(workspace: &Workspace) -> PathBuf {
    workspace.dirs.cache.join("search")
}

/// What a search found, best first.
#[derive(Debug)]
pub struct Found {
    /// The tools, with their permissions.
    pub tools: Vec<(Tool, Permission)>,
    /// Why the installed model was not used, in which case keywords alone decided.
    pub model_error: Option<toolbang_search::Error>,
}

impl Found {
    /// The JSON that a model gets. The worst matches are left off if it would be too long, as cut JSON is of no use.
    pub fn to_json(&self) -> String {
        #[derive(Serialize)]
        struct Match {
            #[serde(flatten)]
            definition: Definition,
            runner: &'static str,
        }
        let hint = match &self.model_error {
            Some(error) => Some(format!("Only keywords were matched. Tell the user that {error}.")),
            None => self.tools.is_empty().then(|| "Nothing matches. Try other words.".to_owned()),
        };
        let ending = hint.map_or_else(|| "]}".to_owned(), |hint| format!(r#"],"hint":{}}}"#, Value::from(hint)));
        let mut json = r#"{"tools":["#.to_owned();
        for (rank, (tool, permission)) in self.tools.iter().enumerate() {
            let class = permission.class();
            let entry = Match { definition: tool.definition(class), runner: runner_for(class) };
            let entry = serde_json::to_string(&entry).unwrap_or_default();
            if rank > 0 && json.len() + 1 + entry.len() + ending.len() > MAX_BYTES {
                break;
            }
            json = json + if rank > 0 { "," } else { "" } + &entry;
        }
        json + &ending
    }
}

impl Toolbox {
    /// Starts computing vectors on another thread, if the catalog is behind search and there is a model.
    pub fn warm_up_search(&self, catalog: &Catalog) {
        if catalog.is_searched()
            && catalog.index.get().is_none()
            && toolbang_search::model_folder(&search_folder(&self.workspace)).exists()
        {
            let index = self.index(catalog);
            // The runtime would wait for one of its own threads at exit. A search reports any error.
            drop(std::thread::Builder::new().spawn(move || index.prepare()));
        }
    }

    /// The best `limit` tools for `query`. With a model, this waits for the vectors.
    pub async fn search(&self, query: String, limit: usize) -> Found {
        let catalog = self.catalog();
        let index = self.index(&catalog);
        let Ranking { positions, model_error } = if index.uses_model() {
            // It fails only when the runtime is shutting down, and then nobody reads the answer.
            tokio::task::spawn_blocking(move || index.search(&query, limit)).await.unwrap_or_default()
        } else {
            index.search(&query, limit)
        };
        let tools = positions.into_iter().filter_map(|position| catalog.tools.get(position).cloned());
        Found { tools: tools.collect(), model_error }
    }

    /// Each index is made from the one before, so that the model is loaded once.
    fn index(&self, catalog: &Catalog) -> Arc<Index> {
        let build = || {
            let documents = catalog.tools.iter().map(|(tool, _)| tool.document()).collect();
            let mut latest = self.latest_index.lock().unwrap_or_else(PoisonError::into_inner);
            let index = match &*latest {
                Some(latest) => latest.with_documents(documents),
                None => Index::new(documents, search_folder(&self.workspace)),
            };
            latest.insert(Arc::new(index)).clone()
        };
        catalog.index.get_or_init(build).clone()
    }
}
