//! What the user has vouched for in this repository, by content. The record is kept outside the repository.

use std::collections::BTreeMap;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::{fs, io};

use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use crate::{Origin, Tool, Workspace, atomic};

const FORMAT_VERSION: u32 = 1;

/// The SHA-256 of `bytes` in hexadecimal.
pub fn digest(bytes: &[u8]) -> String {
    Sha256::digest(bytes).iter().fold(String::with_capacity(64), |mut hex, byte| {
        let _ = write!(hex, "{byte:02x}");
        hex
    })
}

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

/// Something that can be trusted, with its content at one moment.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Subject {
    key: String,
    digest: String,
}

impl Subject {
    /// A thing of some `kind` called `name`, from the `.agents` of `root` or of a tap.
    pub fn new(kind: &str, workspace: &Workspace, origin: &Origin, root: &Path, name: &str, digest: String) -> Self {
        Self { key: key(kind, workspace, origin, root, name), digest }
    }

    /// A script with this `content`. Trusting it makes its `@readonly` count.
    pub fn tool(workspace: &Workspace, tool: &Tool, content: &[u8]) -> Self {
        Self { key: tool_key(workspace, tool), digest: digest(content) }
    }

    /// The answer "always" to the question whether this may run.
    #[must_use]
    pub fn always(&self) -> Self {
        Self { key: format!("{ALWAYS}{}", self.key), digest: self.digest.clone() }
    }
}

const ALWAYS: &str = "always ";

/// Names are recorded with their folder inside the repository, as packages may each have their own `test`.
fn key(kind: &str, workspace: &Workspace, origin: &Origin, root: &Path, name: &str) -> String {
    format!("{kind} {origin} {}", root.strip_prefix(&workspace.top).unwrap_or(root).join(name).display())
}

fn tool_key(workspace: &Workspace, tool: &Tool) -> String {
    key("tool", workspace, &tool.layer.origin, tool.root(), &tool.name)
}

/// How a [`Subject`] stands with the user.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Standing {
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
        let path = Self::path(workspace);
        let failed = |cause| TrustError::Io { path: path.clone(), cause };
        let _lock = atomic::lock(&path.with_extension("lock")).map_err(failed)?;
        let mut store = Self::load(workspace)?;
        change(&mut store);
        store.version = FORMAT_VERSION;
        store.repository = workspace.repository.display().to_string();
        let json = serde_json::to_vec_pretty(&store).map_err(|cause| failed(cause.into()))?;
        atomic::write_private(&path, &json).map_err(failed)
    }

    /// How `subject` stands.
    pub fn standing(&self, subject: &Subject) -> Standing {
        match self.digests.get(&subject.key) {
            None => Standing::New,
            Some(digest) if *digest == subject.digest => Standing::Trusted,
            Some(_) => Standing::Changed,
        }
    }

    /// Whether `subject` is trusted as it is.
    pub fn holds(&self, subject: &Subject) -> bool {
        self.standing(subject) == Standing::Trusted
    }

    /// Whether the script is trusted as it is now. Its content is read only if it ever was.
    pub fn trusts(&self, workspace: &Workspace, tool: &Tool) -> bool {
        self.matches_file(workspace, tool, "")
    }

    /// Whether the user answered "always" for the script as it is now.
    pub fn always_allows(&self, workspace: &Workspace, tool: &Tool) -> bool {
        self.matches_file(workspace, tool, ALWAYS)
    }

    /// Trusts `subject`, in place of any earlier content.
    pub fn grant(&mut self, subject: &Subject) {
        self.digests.insert(subject.key.clone(), subject.digest.clone());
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

    fn matches_file(&self, workspace: &Workspace, tool: &Tool, prefix: &str) -> bool {
        if self.digests.is_empty() {
            return false;
        }
        let recorded = self.digests.get(&format!("{prefix}{}", tool_key(workspace, tool)));
        // The stamp ties the hashed content to the header that the caller acts on.
        recorded.is_some_and(|recorded| {
            fs::read(&tool.path).is_ok_and(|content| digest(&content) == *recorded) && tool.is_current()
        })
    }
}
