//! Everything that can be called at one moment, and what a model is shown of it.

use std::collections::BTreeSet;
use std::sync::{Arc, OnceLock};

use serde::{Deserialize, Serialize};
use toolbang_search::Index;
use toolbang_tools::confinement::Obstacle;
use toolbang_tools::{Diagnostic, Origin, Scripts};

use crate::builtin::{self, RUNNERS, SEARCH};
use crate::servers::{Listing, Server};
use crate::tool::define;
use crate::trust::HelperSnapshot;
use crate::{Class, Declaration, Definition, Permission, Policy, ServerState, Tool};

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

/// The whole catalog. While nothing changes, the [`Toolbox`](crate::Toolbox) hands out the same one.
pub struct Catalog {
    /// The scripts, and the files that were skipped.
    pub scripts: Arc<Scripts>,
    /// Trust and settings.
    pub policy: Arc<Policy>,
    /// Every tool with its permission, sorted by name.
    pub tools: Vec<(Tool, Permission)>,
    /// What is wrong with the `[search]` and `[servers]` settings.
    pub faults: Vec<Diagnostic>,
    pub(crate) servers: Vec<(Arc<Server>, Option<Listing>)>,
    pub(crate) index: OnceLock<Arc<Index>>,
    search_above: usize,
    pinned: Vec<String>,
    /// Whether some script could not be read to check its trust, which may pass without any file changing.
    has_unverified: bool,
    /// The helper files that the permissions rest on.
    helpers: HelperSnapshot,
}

impl Catalog {
    pub(crate) fn new(
        scripts: Arc<Scripts>,
        policy: Arc<Policy>,
        servers: &[Arc<Server>],
        mut faults: Vec<Diagnostic>,
    ) -> Self {
        let servers: Vec<_> = servers.iter().map(|server| (server.clone(), server.tools())).collect();
        let of_servers = servers.iter().flat_map(|(_, listing)| listing.iter().flat_map(|tools| tools.iter()));
        let all = scripts.tools.iter().cloned().map(Tool::Script).chain(of_servers.cloned().map(Tool::Server));
        let helpers = policy.helpers();
        let mut tools: Vec<_> = all.map(|tool| (tool.clone(), policy.permission_with(&tool, &helpers))).collect();
        // The sort is stable, so a script wins over a server's tool of the same name.
        tools.sort_by(|a, b| a.0.name().cmp(b.0.name()));
        tools.dedup_by(|a, b| a.0.name() == b.0.name());
        let has_unverified = tools.iter().any(|(_, permission)| *permission == Permission::Unverified);
        let sections = policy
            .settings
            .section::<SearchSettings>("search")
            .map_err(|fault| faults.push(*fault))
            .unwrap_or_default();
        let search_above = sections.iter().find_map(|section| section.value.above).unwrap_or(SEARCH_ABOVE);
        let pinned = sections.into_iter().flat_map(|section| section.value.pin).collect();
        Self {
            scripts,
            policy,
            tools,
            faults,
            servers,
            index: OnceLock::new(),
            search_above,
            pinned,
            has_unverified,
            helpers,
        }
    }

    /// Whether the catalog is large enough to be behind search.
    pub fn is_searched(&self) -> bool {
        self.tools.len() > self.search_above
    }

    /// The tool called `name`.
    pub fn get(&self, name: &str) -> Option<&(Tool, Permission)> {
        self.tools.binary_search_by(|(tool, _)| tool.name().cmp(name)).ok().map(|index| &self.tools[index])
    }

    /// What a model is shown, sorted by name: every tool, or else the pinned ones, `search_tools` and the runners.
    /// With any of them come `tool_output` and `stop_tool`.
    pub fn listed(&self) -> Vec<Definition> {
        let shown = self.tools.iter().filter(|(tool, _)| self.is_listed(tool));
        let mut listed: Vec<Definition> = shown.map(|(tool, permission)| tool.definition(permission.class())).collect();
        if self.is_searched() {
            let present: BTreeSet<Class> = self.tools.iter().map(|(_, permission)| permission.class()).collect();
            let runners = RUNNERS.into_iter().filter(|(_, class)| present.contains(class));
            listed.extend(runners.map(|(name, class)| define(name, &builtin::runner_header(class), class)));
            listed.push(define(SEARCH, &builtin::search_header(), Class::Readonly));
        }
        if !listed.is_empty() {
            listed.extend(builtin::follow_up_definitions());
            listed.sort_by(|a, b| a.name.cmp(&b.name));
        }
        listed
    }

    /// The runner through which a model must call the tool of this `name`, if that is behind search.
    pub fn runner_for_unlisted(&self, name: &str) -> Option<&'static str> {
        let (_, permission) = self.get(name).filter(|(tool, _)| !self.is_listed(tool))?;
        Some(builtin::runner_for(permission.class()))
    }

    fn is_listed(&self, tool: &Tool) -> bool {
        !self.is_searched() || tool.is_pinned() || self.pinned.iter().any(|name| name == tool.name())
    }

    /// The declared servers, trusted or not.
    pub fn declarations(&self) -> impl Iterator<Item = &Declaration> {
        self.servers.iter().map(|(server, _)| &*server.declaration)
    }

    /// The local folder, each tap and each server.
    pub fn sources(&self) -> Vec<Source> {
        let tools_of = |source: &str, is_script: bool| {
            let from_it = |tool: &&Tool| matches!(tool, Tool::Script(_)) == is_script && tool.source() == source;
            self.tools.iter().map(|(tool, _)| tool).filter(from_it).map(|tool| tool.name().to_owned()).collect()
        };
        let taps = self.scripts.folders.iter().filter(|folder| folder.is_tap()).map(|tap| (&tap.origin, "Tap"));
        let folders = [(&Origin::Local, "LocalTools")].into_iter().chain(taps).map(|(origin, kind)| {
            let name = origin.to_string();
            Source { tools: tools_of(&name, true), name, kind, state: ServerState::Running }
        });
        let servers = self.servers.iter().map(|(server, _)| {
            let name = &server.declaration.name;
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
        let missing_taps = self.scripts.missing_taps.iter().map(ToString::to_string);
        let faults = self.faults.iter().map(|fault| format!("Settings not used: {fault}"));
        missing_taps.chain(self.policy.notices()).chain(faults).chain(untrusted).collect()
    }

    /// Why the tools that ask to be confined cannot be, if there are such. This may start a sandbox to find out.
    pub fn obstacle(&self) -> Option<&Obstacle> {
        self.scripts
            .tools
            .iter()
            .any(|script| script.header.is_confined())
            .then(|| self.policy.confinement.obstacle())?
    }

    /// Whether making it again from these `scripts` and this `policy` would give the same.
    pub(crate) fn is_current(&self, scripts: &Arc<Scripts>, policy: &Arc<Policy>) -> bool {
        let address = |listing: &Option<Listing>| listing.as_ref().map(|tools| tools.as_ptr());
        Arc::ptr_eq(&self.scripts, scripts)
            && Arc::ptr_eq(&self.policy, policy)
            && !self.has_unverified
            && self.helpers.is_current()
            && self.servers.iter().all(|(server, listed)| address(&server.tools()) == address(listed))
    }
}
