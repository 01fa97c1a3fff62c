//! Whether a tool may run unasked: the one policy of `run`, `serve` and `guard`.

use std::path::PathBuf;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use wildmatch::WildMatch;

use crate::catalog::Stamp;
use crate::settings::{Settings, read_text};
use crate::trust::TrustStore;
use crate::{Layer, Origin, Tool, Workspace};

/// What a tool counts as, after trust and settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Class {
    /// Marked `@readonly`, and trusted.
    Readonly,
    /// Unmarked, or marked `@readonly` but not trusted.
    Unmarked,
    /// Marked `@destructive` by its header or by settings.
    Destructive,
}

/// What to do about a call.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Decision {
    /// Run it.
    Run,
    /// Ask; "always" is a possible answer.
    Ask,
    /// Ask, whatever was answered before.
    AskEveryTime,
}

/// `[permissions]`: lists of tool names, in which `*` matches anything.
#[derive(Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Permissions {
    /// Run unasked once trusted. This loosens, so it counts only in a trusted file.
    allow: Vec<String>,
    /// Never run unasked.
    ask: Vec<String>,
    /// Count as `@destructive`.
    destructive: Vec<String>,
}

/// The user's trust and the settings, as they were when loaded.
#[derive(Debug)]
pub struct Policy {
    workspace: Arc<Workspace>,
    /// What the user has vouched for.
    pub trust: TrustStore,
    /// The settings files.
    pub settings: Settings,
    /// What could not be read. While the project's or the user's permissions cannot, nothing runs unasked.
    pub notices: Vec<String>,
    permissions: Permissions,
    sources: Vec<(PathBuf, Option<Stamp>)>,
}

impl Policy {
    /// Reads trust and settings.
    pub fn load(workspace: &Arc<Workspace>) -> Self {
        Self::with_taps(workspace, &[])
    }

    /// Also reads the settings of the taps among `layers`.
    pub fn with_taps(workspace: &Arc<Workspace>, layers: &[Arc<Layer>]) -> Self {
        let paths =
            Settings::places(workspace, layers).into_iter().map(|(path, ..)| path).chain([TrustStore::path(workspace)]);
        let sources = paths.map(|path| (Stamp::of(&path), path)).map(|(stamp, path)| (path, stamp)).collect();
        let mut notices = Vec::new();
        let trust = TrustStore::load(workspace).map_err(|error| notices.push(error.to_string())).unwrap_or_default();
        let mut settings = Settings::with_taps(workspace, &trust, layers);
        let permissions = Permissions::merge(&mut settings, workspace);
        notices.extend(settings.errors.iter().map(|error| format!("Settings not used: {error}")));
        Self { workspace: workspace.clone(), trust, settings, notices, permissions, sources }
    }

    /// Whether the files that this was read from are unchanged.
    pub fn is_current(&self) -> bool {
        self.sources.iter().all(|(path, stamp)| Stamp::of(path) == *stamp)
    }

    /// What a script counts as.
    pub fn class(&self, tool: &Tool) -> Class {
        let claimed = match &tool.header {
            header if header.destructive => Class::Destructive,
            header if header.readonly && self.trust.trusts(&self.workspace, tool) => Class::Readonly,
            _ => Class::Unmarked,
        };
        self.tighten(&tool.name, claimed)
    }

    /// What to do about a call of a script.
    pub fn decide(&self, tool: &Tool) -> Decision {
        let (trust, workspace) = (&self.trust, &self.workspace);
        self.decide_for(
            &tool.name,
            self.class(tool),
            || trust.trusts(workspace, tool),
            || trust.always_allows(workspace, tool),
        )
    }

    /// What the tool called `name` counts as, given its own trusted claim.
    pub fn tighten(&self, name: &str, claimed: Class) -> Class {
        if matches_any(&self.permissions.destructive, name) {
            Class::Destructive
        } else if matches_any(&self.permissions.ask, name) {
            claimed.max(Class::Unmarked)
        } else {
            claimed
        }
    }

    /// What to do about a call of any tool of this `class`, such as one of another server.
    pub fn decide_for(
        &self,
        name: &str,
        class: Class,
        is_trusted: impl Fn() -> bool,
        was_always_allowed: impl Fn() -> bool,
    ) -> Decision {
        match class {
            Class::Readonly => Decision::Run,
            Class::Destructive => Decision::AskEveryTime,
            Class::Unmarked if matches_any(&self.permissions.ask, name) => Decision::AskEveryTime,
            Class::Unmarked if was_always_allowed() => Decision::Run,
            Class::Unmarked if matches_any(&self.permissions.allow, name) && is_trusted() => Decision::Run,
            Class::Unmarked => Decision::Ask,
        }
    }
}

impl Permissions {
    /// What a broken file would have tightened is not known, so it counts as having tightened everything.
    fn merge(settings: &mut Settings, workspace: &Workspace) -> Self {
        let mut merged = Self::default();
        for file in settings.files.iter().filter(|file| !matches!(file.origin, Origin::Tap(_))) {
            match file.section::<Self>("permissions") {
                Some(Ok(Self { allow, ask, destructive })) => {
                    merged.allow.extend(allow.into_iter().filter(|_| file.trusted));
                    merged.ask.extend(ask);
                    merged.destructive.extend(destructive);
                }
                Some(Err(error)) => settings.errors.push(error),
                None => {}
            }
        }
        for broken in settings.errors.iter().filter(|error| !error.path.starts_with(&workspace.dirs.cache)) {
            let may_mark_tools = read_text(&broken.path).map_or(true, |text| text.to_lowercase().contains("destr"));
            if may_mark_tools { &mut merged.destructive } else { &mut merged.ask }.push("*".to_owned());
        }
        merged
    }
}

/// Case does not count, as on macOS `Deploy` finds the file `deploy`.
fn matches_any(patterns: &[String], name: &str) -> bool {
    patterns.iter().any(|pattern| WildMatch::new_case_insensitive(pattern).matches(name))
}
