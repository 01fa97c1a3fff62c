//! What a server listed when it last ran.

use std::fs;
use std::path::PathBuf;
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolbang_tools::{Workspace, atomic, digest};

use super::Declaration;
use crate::Definition;

const FORMAT_VERSION: u32 = 1;

/// An older list is still shown, while the server is asked for a new one.
const FRESH_FOR: Duration = Duration::from_hours(24);

#[derive(Serialize, Deserialize)]
struct Stored<T> {
    version: u32,
    tools: T,
}

/// The file for one declaration in one folder. Losing it costs a start of the server.
#[derive(Debug)]
pub(super) struct ListingCache(PathBuf);

impl ListingCache {
    pub(super) fn new(workspace: &Workspace, declaration: &Declaration) -> Self {
        let key = digest(format!("{}\n{}", declaration.root.display(), declaration.describe()).as_bytes());
        Self(workspace.dirs.cache.join("servers").join(format!("{}-{}.json", declaration.name, &key[..32])))
    }

    pub(super) fn read(&self) -> Option<Vec<Definition>> {
        let stored: Stored<_> = serde_json::from_slice(&fs::read(&self.0).ok()?).ok()?;
        (stored.version == FORMAT_VERSION).then_some(stored.tools)
    }

    pub(super) fn is_fresh(&self) -> bool {
        let modified = fs::metadata(&self.0).and_then(|metadata| metadata.modified());
        modified.is_ok_and(|time| time.elapsed().is_ok_and(|age| age < FRESH_FOR))
    }

    pub(super) fn write(&self, tools: &[Definition]) {
        let json = serde_json::to_vec(&Stored { version: FORMAT_VERSION, tools }).unwrap_or_default();
        let is_known = self.is_fresh() && fs::read(&self.0).is_ok_and(|stored| stored == json);
        if !is_known && let Err(error) = atomic::write_private(&self.0, &json) {
            tracing::debug!("cannot write {}: {error}", self.0.display());
        }
    }
}
