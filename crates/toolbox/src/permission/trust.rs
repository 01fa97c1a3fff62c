//! What the user has vouched for in this repository, by content. The record is kept outside the repository.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use toolbang_tools::{Origin, Script, Workspace, atomic, digest};

pub use super::content::{HelperSnapshot, ToolContent};
pub use super::copies::{Listing, TrustedCopies};
use crate::Tool;

const FORMAT_VERSION: u32 = 1;

/// Why trust cannot be read or recorded.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum TrustError {
    #[error("cannot use {path}: {cause}")]
    Io { path: PathBuf, cause: io::Error },
    #[error("{path} is damaged ({cause}); delete it and run `toolbang trust` again")]
    Damaged { path: PathBuf, cause: serde_json::Error },
    #[error("{path} has format {version}, which is newer than this toolbang; upgrade it")]
    Newer { path: PathBuf, version: u32 },
}

/// A tool, a server or a settings file, with a hash of its content at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Fingerprint {
    key: String,
    digest: String,
}

impl Fingerprint {
    /// A thing of some `kind` called `name`, from the `.agents` of `root` or of a tap.
    pub(crate) fn new(
        kind: &str,
        workspace: &Workspace,
        origin: &Origin,
        root: &Path,
        name: &str,
        digest: String,
    ) -> Self {
        Self { key: key(kind, workspace, origin, root, name), digest }
    }

    /// A script that has this `content`.
    pub fn of_script(workspace: &Workspace, script: &Script, content: &ToolContent) -> Self {
        Self { key: script_key(workspace, script), digest: content.digest() }
    }

    /// A tool as it was when it was found. It is an error if its files cannot be read, or its script has changed since.
    pub(crate) fn of_tool(workspace: &Workspace, tool: &Tool, helpers: &HelperSnapshot) -> io::Result<Self> {
        Ok(Self { key: tool_key(workspace, tool), digest: content_digest(tool, helpers)? })
    }

    /// The answer "always" to the question whether this may run.
    pub(crate) fn always(&self) -> Self {
        Self { key: format!("{ALWAYS}{}", self.key), digest: self.digest.clone() }
    }
}

const ALWAYS: &str = "always ";

/// Names are recorded with their folder inside the repository, as packages may each have their own `test`.
fn key(kind: &str, workspace: &Workspace, origin: &Origin, root: &Path, name: &str) -> String {
    format!("{kind} {origin} {}", root.strip_prefix(&workspace.top).unwrap_or(root).join(name).display())
}

fn script_key(workspace: &Workspace, script: &Script) -> String {
    key("tool", workspace, &script.folder.origin, script.root(), &script.name)
}

fn tool_key(workspace: &Workspace, tool: &Tool) -> String {
    match tool {
        Tool::Script(script) => script_key(workspace, script),
        Tool::Server(tool) => key("remote", workspace, &tool.server.origin, &workspace.top, &tool.name),
    }
}

/// The content of another server's tool is its definition together with its server's.
fn content_digest(tool: &Tool, helpers: &HelperSnapshot) -> io::Result<String> {
    Ok(match tool {
        Tool::Script(script) => helpers.content(script)?.digest(),
        Tool::Server(tool) => digest((tool.server.describe() + &serde_json::to_string(&tool.definition)?).as_bytes()),
    })
}

/// What the user has said about a tool as it is now.
pub(super) struct Approvals {
    pub(super) is_trusted: bool,
    pub(super) is_always_allowed: bool,
}

/// Whether something is trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum TrustState {
    /// Never trusted.
    New,
    /// Trusted once, with other content.
    Changed,
    /// Trusted as it is.
    Trusted,
}

/// One repository's record.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct TrustStore {
    version: u32,
    /// For people who look at the file.
    #[serde(default)]
    repository: String,
    #[serde(default)]
    digests: BTreeMap<String, String>,
}

impl TrustStore {
    /// The file that holds the record.
    pub fn path(workspace: &Workspace) -> PathBuf {
        workspace.state_dir().join("trust.json")
    }

    /// Reads the record. With none, nothing is trusted.
    pub fn load(workspace: &Workspace) -> Result<Self, TrustError> {
        let path = Self::path(workspace);
        let store: Self = match fs::read(&path) {
            Ok(bytes) => {
                serde_json::from_slice(&bytes).map_err(|cause| TrustError::Damaged { path: path.clone(), cause })?
            }
            Err(error) if error.kind() == io::ErrorKind::NotFound => return Ok(Self::default()),
            Err(cause) => return Err(TrustError::Io { path, cause }),
        };
        if store.version > FORMAT_VERSION { Err(TrustError::Newer { path, version: store.version }) } else { Ok(store) }
    }

    /// Changes the record. Other instances wait, so none loses another's change.
    pub fn update(workspace: &Workspace, change: impl FnOnce(&mut Self)) -> Result<(), TrustError> {
        Self::update_with_copies(workspace, &[], change)
    }

    /// The same, for a `change` that trusts these `contents`.
    pub fn update_with_copies(
        workspace: &Workspace,
        contents: &[&ToolContent],
        change: impl FnOnce(&mut Self),
    ) -> Result<(), TrustError> {
        let path = Self::path(workspace);
        let failed = |cause| TrustError::Io { path: path.clone(), cause };
        let _lock = atomic::lock(&path.with_extension("lock")).map_err(failed)?;
        let mut store = Self::load(workspace)?;
        change(&mut store);
        store.version = FORMAT_VERSION;
        store.repository = workspace.repository.display().to_string();
        let json = serde_json::to_vec_pretty(&store).map_err(|cause| failed(cause.into()))?;
        atomic::write_private(&path, &json).map_err(failed)?;
        // The change has been made, and without its copies a file is merely shown whole.
        let recorded = store.digests.values().map(String::as_str).collect();
        if let Err(error) = TrustedCopies::update(workspace, contents, &recorded) {
            tracing::warn!("cannot keep copies of what is trusted: {error}");
        }
        Ok(())
    }

    /// Whether the thing with this `fingerprint` is trusted, or was with other content.
    pub fn state(&self, fingerprint: &Fingerprint) -> TrustState {
        match self.recorded(fingerprint) {
            None => TrustState::New,
            Some(digest) if digest == fingerprint.digest => TrustState::Trusted,
            Some(_) => TrustState::Changed,
        }
    }

    /// The hash with which the thing that has this `fingerprint` now was last trusted.
    pub fn recorded(&self, fingerprint: &Fingerprint) -> Option<&str> {
        self.digests.get(&fingerprint.key).map(String::as_str)
    }

    /// Whether the thing with this `fingerprint` is trusted as it is.
    pub fn holds(&self, fingerprint: &Fingerprint) -> bool {
        self.state(fingerprint) == TrustState::Trusted
    }

    /// A script and its helper files are read only if something was ever recorded for it.
    pub(super) fn approvals(
        &self,
        workspace: &Workspace,
        tool: &Tool,
        helpers: &HelperSnapshot,
    ) -> io::Result<Approvals> {
        // A server lists tools only once it is trusted, and that covers them all.
        let mut approvals = Approvals { is_trusted: tool.script().is_none(), is_always_allowed: false };
        if self.digests.is_empty() {
            return Ok(approvals);
        }
        let key = tool_key(workspace, tool);
        let [trusted, always] = [&key, &format!("{ALWAYS}{key}")].map(|key| self.digests.get(key));
        if trusted.or(always).is_some() {
            let current = content_digest(tool, helpers)?;
            approvals.is_trusted |= trusted == Some(&current);
            approvals.is_always_allowed = always == Some(&current);
        }
        Ok(approvals)
    }

    /// Trusts the content that has this `fingerprint`, in place of any earlier content.
    pub fn grant(&mut self, fingerprint: &Fingerprint) {
        self.digests.insert(fingerprint.key.clone(), fingerprint.digest.clone());
    }

    /// Forgets all about the things called `name`, present or not, and a server's tools with it.
    /// Returns whether there was anything.
    pub fn revoke(&mut self, name: &str) -> bool {
        let before = self.digests.len();
        self.digests.retain(|key, _| {
            let recorded = key.rsplit([' ', '/']).next().unwrap_or_default();
            recorded != name && !recorded.strip_prefix(name).is_some_and(|rest| rest.starts_with("__"))
        });
        self.digests.len() < before
    }

    /// Forgets everything.
    pub fn revoke_all(&mut self) {
        self.digests.clear();
    }
}
