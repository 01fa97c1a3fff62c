//! What one client is shown. It follows the agent to the worktree of its latest call.

use std::collections::HashSet;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rmcp::model::JsonObject;
use toolbang_toolbox::{Catalog, Clue, Definition, Place, Refusal, Toolbox, Worktrees, mask_definitions};

/// How long the first listing waits for a server that has never been seen. Some clients list only once.
const EXPLORATION: Duration = Duration::from_millis(900);

pub(crate) struct Session {
    pub(crate) worktrees: Arc<Worktrees>,
    /// Where the agent was last seen, if that is not where we started.
    moved_to: Mutex<Option<PathBuf>>,
    /// The tools that the last listing gave `readOnlyHint`, which the client may now run unasked.
    listed_as_readonly: Mutex<HashSet<String>>,
}

impl Session {
    pub(crate) fn new(worktrees: Arc<Worktrees>) -> Self {
        Self { worktrees, moved_to: Mutex::default(), listed_as_readonly: Mutex::default() }
    }

    /// Where the call that came with this `meta` belongs.
    pub(crate) fn place(&self, meta: &JsonObject) -> Result<Place, Refusal> {
        let place = self.worktrees.place(&clue(meta))?;
        let has_moved = !Arc::ptr_eq(&place.toolbox, self.worktrees.start());
        *self.moved_to.lock().unwrap_or_else(PoisonError::into_inner) =
            has_moved.then(|| place.toolbox.workspace().cwd.clone());
        Ok(place)
    }

    /// The toolbox of the worktree where the agent was last seen.
    pub(crate) fn toolbox(&self) -> Arc<Toolbox> {
        let moved_to = self.moved_to.lock().unwrap_or_else(PoisonError::into_inner);
        let kept = moved_to.as_deref().and_then(|folder| self.worktrees.kept_for(folder));
        kept.unwrap_or_else(|| self.worktrees.start().clone())
    }

    /// The listing, with the catalog that `read` gives for each toolbox. It starts no server.
    pub(crate) fn listing(&self, read: impl Fn(&Toolbox) -> Arc<Catalog>) -> Listing {
        self.worktrees.refresh();
        let (current, start) = (self.toolbox(), self.worktrees.start());
        let at_start = read(start);
        Listing { current: if Arc::ptr_eq(&current, start) { at_start.clone() } else { read(&current) }, at_start }
    }

    /// The tools for the client, which is taken to go by them from now on.
    pub(crate) async fn list(&self) -> Vec<Definition> {
        let toolbox = self.toolbox();
        toolbox.explore(EXPLORATION).await;
        let mut tools = self.listing(Toolbox::latest_catalog).tools();
        mask_definitions(&mut tools, &toolbox.secrets());
        let is_readonly =
            |tool: &&Definition| tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true));
        *self.listed_as_readonly.lock().unwrap_or_else(PoisonError::into_inner) =
            tools.iter().filter(is_readonly).map(|tool| tool.name.to_string()).collect();
        tools
    }

    pub(crate) fn was_told_readonly(&self, tool: &str) -> bool {
        self.listed_as_readonly.lock().unwrap_or_else(PoisonError::into_inner).contains(tool)
    }
}

/// The catalogs that a listing is made from. They are the same one until the agent moves.
pub(crate) struct Listing {
    pub(crate) current: Arc<Catalog>,
    at_start: Arc<Catalog>,
}

impl Listing {
    /// The tools of the agent's worktree, and those of the starting folder that it lacks.
    ///
    /// Only a call shows where the agent is. If a worktree without tools emptied the list, no call could ever show that
    /// the agent has come back, and a subagent would take tools away from its parent.
    pub(crate) fn tools(&self) -> Vec<Definition> {
        let mut tools = self.current.listed();
        if !Arc::ptr_eq(&self.current, &self.at_start) {
            tools.extend(self.at_start.listed());
            // The sort is stable, so the worktree's definition is the one that stays.
            tools.sort_by(|a, b| a.name.cmp(&b.name));
            tools.dedup_by(|a, b| a.name == b.name);
        }
        tools
    }

    pub(crate) fn shows_the_same_as(&self, other: &Self) -> bool {
        let is_unchanged = Arc::ptr_eq(&self.current, &other.current) && Arc::ptr_eq(&self.at_start, &other.at_start);
        is_unchanged || self.tools() == other.tools()
    }
}

/// Claude Code repeats the id that its hook saw, and Codex names the folder of its session.
fn clue(meta: &JsonObject) -> Clue<'_> {
    if let Some(id) = meta.get("claudecode/toolUseId").and_then(|id| id.as_str()) {
        return Clue::CallId(id);
    }
    let folders = meta.get("x-codex-turn-metadata").and_then(|turn| turn.get("workspaces")?.as_object());
    folders.map_or(Clue::None, |folders| Clue::SessionFolders(folders.keys().map(Path::new).collect()))
}
