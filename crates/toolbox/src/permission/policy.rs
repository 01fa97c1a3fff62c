//! Weighs a tool's own claim against the user's trust and settings. This is the only place that does.

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

use toolbang_tools::confinement::Confinement;
use toolbang_tools::{AgentsFolder, Diagnostic, Script, ScriptFolders, Stamp, Workspace};

use super::rules::Rules;
use super::trust::{Approvals, HelperSnapshot, TrustError, TrustStore};
use super::{Asks, Class, MarkedBy, Permission};
use crate::settings::Settings;
use crate::{SecretCommands, Tool};

/// The user's trust and the settings, as they were when loaded.
#[derive(Debug)]
pub struct Policy {
    workspace: Arc<Workspace>,
    script_folders: Arc<ScriptFolders>,
    /// What keeps tools to their headers.
    pub confinement: Arc<Confinement>,
    /// What the user has vouched for.
    pub trust: TrustStore,
    /// The settings files.
    pub settings: Settings,
    /// Their `[secrets]`.
    pub secret_commands: SecretCommands,
    /// Why the record of trust cannot be read. While it cannot, nothing is trusted.
    pub trust_error: Option<TrustError>,
    /// What is wrong with whole settings files, or with their `[permissions]` or `[secrets]`.
    pub faults: Vec<Diagnostic>,
    rules: Rules,
    /// Each file that this was read from, or would be if it existed.
    sources: Vec<(PathBuf, Option<Stamp>)>,
}

impl Policy {
    /// Reads trust, and the settings of the project, the user and the `taps`.
    pub(crate) fn load(
        workspace: &Arc<Workspace>,
        taps: &[Arc<AgentsFolder>],
        script_folders: Arc<ScriptFolders>,
        confinement: Arc<Confinement>,
    ) -> Self {
        // The stamps come first, so that an edit made while we read is noticed next time.
        let stamped = |path: PathBuf| (path.clone(), Stamp::of(&path));
        let sources = Settings::paths(workspace, taps).chain([TrustStore::path(workspace)]).map(stamped).collect();
        let (trust, trust_error) = match TrustStore::load(workspace) {
            Ok(trust) => (trust, None),
            Err(error) => (TrustStore::default(), Some(error)),
        };
        let settings = Settings::load(workspace, &trust, taps);
        let (rules, mut faults) = Rules::merge(&settings);
        faults.extend(settings.broken.iter().map(|broken| broken.fault.clone()));
        let secret_commands = SecretCommands::load(&settings, &mut faults);
        Self {
            workspace: workspace.clone(),
            script_folders,
            confinement,
            trust,
            settings,
            secret_commands,
            trust_error,
            faults,
            rules,
            sources,
        }
    }

    /// Whether loading again would give the same. After a read error it may not, though no file has changed.
    pub(crate) fn is_current(&self) -> bool {
        !matches!(self.trust_error, Some(TrustError::Io { .. }))
            && !self.settings.broken.iter().any(|broken| broken.is_unreadable)
            && self.sources.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    /// What the user should know about files that cannot be used.
    pub fn notices(&self) -> impl Iterator<Item = String> {
        let faults = self.faults.iter().map(|fault| format!("Settings not used: {fault}"));
        self.trust_error.iter().map(ToString::to_string).chain(faults)
    }

    /// A fresh look at the helper files. Nothing is read until a tool needs it.
    pub fn helpers(&self) -> HelperSnapshot {
        HelperSnapshot::new(self.script_folders.clone())
    }

    /// Whether `tool` runs unasked.
    pub fn permission(&self, tool: &Tool) -> Permission {
        self.permission_with(tool, &self.helpers())
    }

    /// The same for one of many tools, which share one look at the `helpers`.
    pub(crate) fn permission_with(&self, tool: &Tool, helpers: &HelperSnapshot) -> Permission {
        self.weigh(tool, || self.trust.approvals(&self.workspace, tool, helpers))
    }

    /// What that would become if the user trusted the tool as it is now.
    pub fn permission_once_trusted(&self, tool: &Tool, helpers: &HelperSnapshot) -> Permission {
        self.weigh(tool, || Ok(Approvals { is_trusted: true, ..self.trust.approvals(&self.workspace, tool, helpers)? }))
    }

    /// A `script` that runs unasked, made to start only if it still does then. A call may wait long for its turn.
    pub(crate) fn while_unasked(self: Arc<Self>, script: &Arc<Script>) -> Script {
        self.while_true(script, |policy, tool, helpers| policy.permission_with(tool, helpers).asks() == Asks::Never)
    }

    /// The same for a `script` that has been let through, or gets a secret, because it is trusted.
    pub(crate) fn while_trusted(self: Arc<Self>, script: &Arc<Script>) -> Script {
        self.while_true(script, Self::is_trusted)
    }

    /// Whether the user trusts `tool` as it is now. The answer "always" is not trust.
    pub(crate) fn is_trusted(&self, tool: &Tool, helpers: &HelperSnapshot) -> bool {
        self.trust.approvals(&self.workspace, tool, helpers).is_ok_and(|approvals| approvals.is_trusted)
    }

    fn while_true(self: Arc<Self>, script: &Arc<Script>, holds: fn(&Self, &Tool, &HelperSnapshot) -> bool) -> Script {
        let (tool, folder) = (Tool::Script(script.clone()), script.folder.clone());
        script.on_condition(move || {
            let helpers = self.helpers();
            holds(&self, &tool, &helpers)
                && helpers.helpers(&folder).and_then(|helpers| helpers.remove_bytecode()).is_ok()
        })
    }

    /// The same for a tool that is not in the catalog, such as a built-in one. Settings can only tighten `own`.
    pub fn permission_by_name(&self, name: &str, own: Permission) -> Permission {
        self.rules.restriction(name).unwrap_or(own)
    }

    /// The permission of a `tool` that asks every time. No trust can change that, so this reads no file.
    pub fn restriction(&self, tool: &Tool) -> Option<Permission> {
        if tool.claim() != Class::Destructive {
            return self.rules.restriction(tool.name());
        }
        let doubtful = tool.script().and_then(|script| script.header.doubtful_destructive.clone());
        Some(Permission::Destructive(doubtful.map_or(MarkedBy::Itself, MarkedBy::DoubtfulTag)))
    }

    /// Whether `tool` is destructive, by its own word or by settings.
    pub fn is_destructive(&self, tool: &Tool) -> bool {
        self.restriction(tool).is_some_and(|permission| permission.is_destructive())
    }

    /// Looking up `approvals` may read the script, so that waits until it matters.
    fn weigh(&self, tool: &Tool, approvals: impl FnOnce() -> io::Result<Approvals>) -> Permission {
        if let Some(restriction) = self.restriction(tool) {
            return restriction;
        }
        let Ok(Approvals { is_trusted, is_always_allowed }) = approvals() else { return Permission::Unverified };
        let is_confined = tool.script().is_some_and(|script| script.header.is_confined());
        // The first look for an obstacle starts a sandbox, so it too waits until it matters.
        let keeps_its_word = is_trusted && (!is_confined || self.confinement.obstacle().is_none());
        match (tool.claim() == Class::Readonly, self.rules.allows(tool.name())) {
            (true, _) if keeps_its_word => Permission::Readonly,
            _ if is_confined && keeps_its_word => Permission::Confined,
            (_, true) if is_trusted => Permission::AllowedBySettings,
            _ if is_always_allowed => Permission::AnsweredAlways,
            _ if is_confined && is_trusted => Permission::CannotBeConfined,
            (true, _) => Permission::UntrustedReadonly,
            _ if is_confined => Permission::UntrustedConfined,
            (_, true) => Permission::UntrustedAllowed,
            _ => Permission::Unmarked,
        }
    }
}
