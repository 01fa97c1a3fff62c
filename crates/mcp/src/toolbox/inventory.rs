//! Everything that can be called at one moment, and what a model is shown of it.

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use toolbang_search::Index;
use toolbang_tools::settings::SettingsError;
use toolbang_tools::{Class, Origin, Policy, Snapshot, Workspace};

use super::builtin::{self, RUNNERS, SEARCH};
use super::offer::{Offer, define};
use crate::remote::{Listing, Server};
use crate::{Declaration, Definition, ServerState};

/// Models choose badly among more tools than this.
const SEARCH_ABOVE: usize = 40;

/// `[search]`.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct SearchSettings {
    above: Option<usize>,
    /// For the tools of taps and other servers, whose headers are not the user's to edit.
    #[serde(default)]
    pin: Vec<String>,
}

/// Where some of the tools come from.
#[derive(Debug, Serialize)]
pub struct Source {
    /// `local`, `tap:NAME`, or a server's name.
    pub name: String,
    /// `LocalTools`, `Tap`, `stdio` or `http`.
    pub kind: &'static str,
    /// How it is doing.
    #[serde(flatten)]
    pub state: ServerState,
    /// The names of its tools, sorted.
    pub tools: Vec<String>,
}

/// The whole catalog. While nothing changes, the [`Toolbox`](super::Toolbox) hands out the same one.
pub struct Inventory {
    /// The scripts, and the files that were skipped.
    pub snapshot: Arc<Snapshot>,
    /// Trust and settings.
    pub policy: Arc<Policy>,
    /// Every tool with its class, sorted by name.
    pub offers: Vec<(Offer, Class)>,
    /// What is wrong with the `[search]` and `[servers]` settings.
    pub errors: Vec<SettingsError>,
    pub(super) servers: Vec<(Arc<Server>, Option<Listing>)>,
    pub(super) index: OnceLock<Arc<Index>>,
    search_above: usize,
    pinned: Vec<String>,
}

impl Inventory {
    pub(super) fn new(
        snapshot: Arc<Snapshot>,
        policy: Arc<Policy>,
        servers: Vec<Arc<Server>>,
        mut errors: Vec<SettingsError>,
    ) -> Self {
        let servers: Vec<_> =
            servers.into_iter().map(|server| (server.tools(), server)).map(|(tools, server)| (server, tools)).collect();
        let scripts = snapshot.tools.iter().cloned().map(Offer::Script);
        let remote = servers
            .iter()
            .flat_map(|(_, tools)| tools.iter().flat_map(|tools| tools.iter()))
            .cloned()
            .map(Offer::Remote);
        let mut offers: Vec<_> = scripts
            .chain(remote)
            .map(|offer| (offer.class(&policy), offer))
            .map(|(class, offer)| (offer, class))
            .collect();
        // The sort is stable, so a script wins over a server's tool of the same name.
        offers.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        offers.dedup_by(|a, b| a.0.name() == b.0.name());
        let sections =
            policy.settings.section::<SearchSettings>("search").map_err(|error| errors.push(error)).unwrap_or_default();
        let search_above = sections.iter().find_map(|section| section.value.above).unwrap_or(SEARCH_ABOVE);
        let pinned = sections.into_iter().flat_map(|section| section.value.pin).collect();
        Self { snapshot, policy, offers, errors, servers, index: OnceLock::new(), search_above, pinned }
    }

    /// Whether the catalog is large enough to be behind search.
    pub fn is_searched(&self) -> bool {
        self.offers.len() > self.search_above
    }

    /// The tool called `name`.
    pub fn get(&self, name: &str) -> Option<&(Offer, Class)> {
        self.offers.binary_search_by(|(offer, _)| offer.name().cmp(name)).ok().map(|index| &self.offers[index])
    }

    /// What a model is shown, sorted by name: every tool, or else the pinned ones, `search_tools` and the runners.
    pub fn listed(&self) -> Vec<Definition> {
        let is_shown = |offer: &Offer| {
            !self.is_searched() || offer.is_pinned() || self.pinned.iter().any(|name| name == offer.name())
        };
        let shown = self.offers.iter().filter(|(offer, _)| is_shown(offer));
        let mut listed: Vec<Definition> = shown.map(|(offer, class)| offer.definition(*class)).collect();
        if self.is_searched() {
            let present: BTreeSet<Class> = self.offers.iter().map(|&(_, class)| class).collect();
            let runners = RUNNERS.into_iter().filter(|(_, class)| present.contains(class));
            listed.extend(runners.map(|(name, class)| define(name, &builtin::runner_header(class), class)));
            listed.push(define(SEARCH, &builtin::search_header(), Class::Readonly));
            listed.sort_by(|a, b| a.name.cmp(&b.name));
        }
        listed
    }

    /// The declared servers, trusted or not.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.servers.iter().map(|(server, _)| &server.declaration)
    }

    /// The local folder, each tap and each server.
    pub fn sources(&self) -> Vec<Source> {
        let tools_of = |source: &str, is_script: bool| {
            let from_it = |offer: &&Offer| matches!(offer, Offer::Script(_)) == is_script && offer.source() == source;
            self.offers.iter().map(|(offer, _)| offer).filter(from_it).map(|offer| offer.name().to_owned()).collect()
        };
        let taps = self.snapshot.layers.iter().filter(|layer| layer.is_tap()).map(|layer| (&layer.origin, "Tap"));
        let folders = [(&Origin::Local, "LocalTools")].into_iter().chain(taps).map(|(origin, kind)| {
            let name = origin.to_string();
            Source { tools: tools_of(&name, true), name, kind, state: ServerState::Running }
        });
        let servers = self.servers.iter().map(|(server, _)| {
            let Declaration { name, .. } = &server.declaration;
            Source {
                name: name.clone(),
                kind: server.declaration.kind(),
                state: server.state(),
                tools: tools_of(name, false),
            }
        });
        folders.chain(servers).collect()
    }

    /// What the user should know: taps that are due, settings that cannot be read, servers that wait for trust.
    pub fn notices(&self) -> Vec<String> {
        let untrusted = self.declarations().filter(|server| !server.trusted);
        let untrusted = untrusted.map(|Declaration { name, .. }| {
            format!("The server `{name}` is not used until the user runs `toolbang trust {name}`.")
        });
        let errors = self.errors.iter().map(|error| format!("Settings not used: {error}"));
        self.snapshot.notices.iter().chain(&self.policy.notices).cloned().chain(errors).chain(untrusted).collect()
    }

    /// Whether the servers still list what they did.
    pub(super) fn has_current_listings(&self) -> bool {
        let address = |listing: &Option<Listing>| listing.as_ref().map(|tools| tools.as_ptr());
        self.servers.iter().all(|(server, listed)| address(&server.tools()) == address(listed))
    }
}

/// The `.agents` folders to take skills from, with their origins: the project's, the user's, then those of taps.
pub fn skill_folders(workspace: &Workspace, snapshot: &Snapshot) -> Vec<(PathBuf, Origin)> {
    let whole = snapshot.layers.iter().filter(|layer| layer.only.is_empty());
    let (mut folders, taps): (Vec<_>, Vec<_>) = whole
        .map(|layer| (layer.agents.clone(), layer.origin.clone()))
        .partition(|(_, origin)| *origin == Origin::Local);
    let users = workspace.dirs.home.join(".agents");
    if !folders.iter().any(|(folder, _)| *folder == users) {
        folders.push((users, Origin::User));
    }
    folders.extend(taps);
    folders
}
