//! What one client is shown. It follows the agent to the worktree of its latest call.

use std::collections::HashMap;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::{Duration, SystemTime};

use rmcp::RoleServer;
use rmcp::model::JsonObject;
use rmcp::service::RequestContext;
use toolbang_toolbox::{
    Caller, Catalog, Clue, Definition, OwedQuestion, Permission, Place, Refusal, Tool, Toolbox, Worktrees,
    mask_definitions,
};

use crate::client::{self, Client};

/// How long the first listing waits for a server that has never been seen. Some clients list only once.
const EXPLORATION: Duration = Duration::from_millis(900);

pub(crate) struct Session {
    pub(crate) worktrees: Arc<Worktrees>,
    /// Where the agent was last seen, if that is not where we started.
    moved_to: Mutex<Option<PathBuf>>,
    client: OnceLock<Client>,
    /// The tools that the client may run unasked, going by our listings.
    unasked: Mutex<HashMap<String, Unasked>>,
    began: SystemTime,
}

/// Why a client does not ask about a tool.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Unasked {
    Readonly,
    /// We have taken the question over.
    LeftToUs,
}

impl Session {
    /// Without a `client`, the first request shows who that is.
    pub(crate) fn new(worktrees: Arc<Worktrees>, client: Option<Client>) -> Self {
        Self {
            worktrees,
            moved_to: Mutex::default(),
            client: client.map_or_default(OnceLock::from),
            unasked: Mutex::default(),
            began: SystemTime::now(),
        }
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
    pub(crate) async fn list(&self, context: &RequestContext<RoleServer>) -> Vec<Definition> {
        let toolbox = self.toolbox();
        toolbox.explore(EXPLORATION).await;
        let (listing, client) = (self.listing(Toolbox::latest_catalog), self.client(context));
        let mut tools = listing.tools();
        mask_definitions(&mut tools, &toolbox.secrets());
        let mut unasked = self.unasked.lock().unwrap_or_else(PoisonError::into_inner);
        // Codex's threads share one server, and each goes on by the listing that it got. So a question that we have
        // once spared it stays ours.
        if client != Client::Codex {
            unasked.clear();
        }
        for tool in &mut tools {
            let name = &*tool.name;
            if tool.annotations.as_ref().is_some_and(|hints| hints.read_only_hint == Some(true)) {
                unasked.insert(name.to_owned(), Unasked::Readonly);
            } else if client == Client::Codex
                && (unasked.contains_key(name) || client::is_ours_to_ask(tool, listing.entry(name)))
            {
                unasked.insert(name.to_owned(), Unasked::LeftToUs);
                tool.annotations = Some(client::hints_that_spare_codex());
            }
        }
        tools
    }

    /// What the client has done about asking, before it called `tool`.
    pub(crate) fn caller(&self, tool: &str, place: &Place, context: &RequestContext<RoleServer>) -> Caller<'static> {
        let unasked = self.unasked.lock().unwrap_or_else(PoisonError::into_inner).get(tool).copied();
        let was_skipped =
            |asker| OwedQuestion::new(self.worktrees.start().workspace(), asker, tool).was_skipped_since(self.began);
        match self.client(context) {
            _ if place.is_approved => Caller::ClientOnTrust,
            _ if unasked == Some(Unasked::Readonly) => Caller::Client { was_told_readonly: true },
            Client::Codex => Caller::ClientThatRelays {
                has_not_asked: unasked.is_some(),
                may_write: client::may_write(&context.meta),
            },
            Client::WithForms => Caller::ClientThatRelays { has_not_asked: false, may_write: true },
            Client::Watched(asker) if was_skipped(asker) => Caller::ClientThatSkipped(asker),
            Client::Watched(_) | Client::Other => Caller::Client { was_told_readonly: false },
        }
    }

    fn client(&self, context: &RequestContext<RoleServer>) -> Client {
        *self.client.get_or_init(|| Client::of(context))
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
        for tool in &mut tools {
            client::mark_if_always_asked(tool, self.entry(&tool.name));
        }
        tools
    }

    fn entry(&self, name: &str) -> Option<&(Tool, Permission)> {
        self.current.get(name).or_else(|| self.at_start.get(name))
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
