//! `[servers.NAME]` in a settings file.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use serde::{Deserialize, Serialize};
use toolbang_tools::header::DEFAULT_TIMEOUT;
use toolbang_tools::variables::sounds_secret;
use toolbang_tools::{Diagnostic, Environment, KnownSecrets, Origin, Problem, Workspace, digest, is_name_character};

use super::error::ConnectionError;
use crate::Policy;
use crate::settings::{self, Settings, SettingsFile};
use crate::trust::Fingerprint;

/// Leaves half of a tool's 64 characters for the tool.
const LONGEST_NAME: usize = 30;

/// A server's table as written. Trust is bound to its JSON form, so absent keys must stay out of that.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub(super) struct Table {
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) command: Option<String>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub(super) args: Vec<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty", deserialize_with = "values_as_text")]
    pub(super) env: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub(super) url: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    pub(super) headers: BTreeMap<String, String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    timeout: Option<serde_json::Value>,
    /// Comes along when an entry is copied from a client's config. `command` or `url` says the same.
    #[serde(rename = "type", skip_serializing)]
    kind: Option<String>,
}

impl Table {
    /// The environment variables that it refers to.
    fn variables(&self) -> impl Iterator<Item = &str> {
        let Self { command, args, env, url, headers, .. } = self;
        let texts = command.iter().chain(args).chain(env.values()).chain(url).chain(headers.values());
        texts.flat_map(|text| references(text)).map(|reference| reference.name)
    }
}

/// The environment variables that the servers of the project and of its taps refer to, whether trusted or not.
pub fn shared_server_variables(settings: &Settings) -> Vec<String> {
    let tables = settings.files.iter().filter(|file| file.is_shared).flat_map(|file| file.tables::<Table>("servers"));
    tables.flatten().flat_map(|(_, table)| table.variables().map(str::to_owned).collect::<Vec<_>>()).collect()
}

/// People write `PORT = 8080`.
fn values_as_text<'de, D: serde::Deserializer<'de>>(deserializer: D) -> Result<BTreeMap<String, String>, D::Error> {
    let values = BTreeMap::<String, serde_json::Value>::deserialize(deserializer)?;
    Ok(values
        .into_iter()
        .map(|(name, value)| (name, value.as_str().map_or_else(|| value.to_string(), str::to_owned)))
        .collect())
}

/// A server that some settings file declares.
#[derive(Clone, Debug, PartialEq)]
pub struct Declaration {
    /// The prefix of its tools.
    pub name: String,
    /// Whose settings declare it.
    pub origin: Origin,
    /// Whether it may be started or contacted.
    pub trusted: bool,
    /// What trusting it records.
    pub fingerprint: Fingerprint,
    /// How long a call may take.
    pub timeout: Duration,
    pub(super) root: PathBuf,
    pub(super) table: Table,
}

impl Declaration {
    /// Every declared server, and what is wrong with the declarations that were left out.
    pub(crate) fn all(workspace: &Workspace, policy: &Policy) -> (Vec<Self>, Vec<Diagnostic>) {
        let (mut declared, mut errors) = (Vec::<Self>::new(), Vec::new());
        for file in &policy.settings.files {
            for table in file.tables("servers") {
                match table.and_then(|(name, table)| Self::new(workspace, policy, file, name, table)) {
                    Ok(server) => match declared.iter_mut().find(|earlier| earlier.name == server.name) {
                        None => declared.push(server),
                        // A repository cannot take away the user's server just by naming one the same.
                        Some(earlier) if !earlier.trusted && server.origin == Origin::User => *earlier = server,
                        Some(_) => {}
                    },
                    Err(error) => errors.push(*error),
                }
            }
        }
        (declared, errors)
    }

    /// The table as JSON, with variables unexpanded.
    pub fn describe(&self) -> String {
        serde_json::to_string(&self.table).unwrap_or_default()
    }

    /// `stdio` or `http`.
    pub fn kind(&self) -> &'static str {
        if self.table.url.is_some() { "http" } else { "stdio" }
    }

    /// The folder that it runs in, if it is a program that the project or a tap declares. Each worktree has its own.
    pub(crate) fn checkout_folder(&self) -> Option<&Path> {
        (self.origin != Origin::User && self.table.url.is_none()).then_some(&self.root)
    }

    /// Whether this server can also serve the worktree that declares `other`.
    pub(crate) fn can_stand_in_for(&self, other: &Self) -> bool {
        self.checkout_folder().is_none() && *self == Self { root: self.root.clone(), ..other.clone() }
    }

    /// Declares the values that go where credentials go.
    pub(crate) fn declare_secrets(&self, known: &KnownSecrets, environment: &Environment) {
        let Table { args, env, headers, url, .. } = &self.table;
        let credentials = || env.iter().chain(headers).filter(|(name, _)| sounds_secret(name));
        let query = url.iter().filter_map(|url| Some(url.split_once('?')?.1));
        let texts = headers.values().chain(credentials().map(|(_, value)| value)).map(String::as_str).chain(query);
        known.declare(texts.flat_map(references).map(|reference| reference.name));
        for (name, value) in credentials().filter(|(_, value)| !value.contains("${")) {
            known.declare_value(name, value.trim_start_matches("Bearer ").trim_start_matches("Basic "));
        }
        let expanded = |text| expand(text, environment).unwrap_or_default();
        if let Some(url) = url {
            known.declare_address(&format!("servers.{}", self.name), &expanded(url));
        }
        env.iter().chain(headers).for_each(|(name, value)| known.consider(name, &expanded(value)));
        // Joined in this way, an option and its value read like a pair of a connection string.
        let options = args.array_windows().filter(|[option, _]| option.starts_with("--"));
        let options = options.map(|[option, value]| format!("{option}={}", expanded(value)));
        for argument in options.chain(args.iter().map(|argument| expanded(argument))) {
            known.consider("argument", &argument);
        }
    }

    fn new(
        workspace: &Workspace,
        policy: &Policy,
        file: &SettingsFile,
        name: String,
        table: Table,
    ) -> Result<Self, Box<Diagnostic>> {
        let fault = |fix: &str| {
            Box::new(Diagnostic::new(&file.path, Problem::error(format!("[servers.{name}] cannot be used"), fix)))
        };
        if !name.starts_with(|c: char| c.is_ascii_alphanumeric())
            || name.len() > LONGEST_NAME
            || !name.chars().all(is_name_character)
            || name.contains("__")
            || name.ends_with('_')
        {
            return Err(fault("rename it with up to 30 letters and digits, and `-` or single `_` between them"));
        }
        let is_stdio = table.command.is_some() && table.url.is_none() && table.headers.is_empty();
        let is_http = table.url.is_some() && table.command.is_none() && table.args.is_empty() && table.env.is_empty();
        if !is_stdio && !is_http {
            return Err(fault("give either `command` (with `args` and `env`) or `url` (with `headers`)"));
        }
        if table.kind.as_deref() == Some("sse") {
            return Err(fault("the old SSE transport is not supported; use the server's Streamable HTTP address"));
        }
        if table
            .url
            .as_ref()
            .is_some_and(|url| !["http://", "https://", "${"].iter().any(|start| url.starts_with(start)))
        {
            return Err(fault("start `url` with http:// or https://"));
        }
        let timeout = settings::timeout(table.timeout.as_ref(), DEFAULT_TIMEOUT).map_err(fault)?;
        // A tap's folder is named after its commit, and an update may change the code that the same command runs.
        let commit = matches!(file.origin, Origin::Tap(_)).then(|| file.path.ancestors().nth(2)?.file_name()).flatten();
        let content =
            format!("{}{}", serde_json::to_string(&table).unwrap_or_default(), commit.unwrap_or_default().display());
        let fingerprint =
            Fingerprint::new("server", workspace, &file.origin, &file.root, &name, digest(content.as_bytes()));
        let trusted = file.origin == Origin::User || policy.trust.holds(&fingerprint);
        let mut table = table;
        if let (Origin::Tap(_), Some(checkout)) = (&file.origin, file.path.ancestors().nth(2)) {
            for text in table.command.iter_mut().chain(&mut table.args).chain(table.env.values_mut()) {
                *text = text.replace("${TOOLBANG_TAP_DIR}", &checkout.to_string_lossy());
            }
        }
        Ok(Self { name, origin: file.origin.clone(), trusted, fingerprint, timeout, root: file.root.clone(), table })
    }
}

/// `${NAME}` or `${NAME:-default}`.
struct Reference<'a> {
    start: usize,
    end: usize,
    name: &'a str,
    default: Option<&'a str>,
}

fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    text.match_indices("${").filter_map(|(start, _)| {
        let (inside, _) = text[start + 2..].split_once('}')?;
        let (name, default) = inside.split_once(":-").map_or((inside, None), |(name, default)| (name, Some(default)));
        let is_plain = toolbang_tools::variables::is_name(name) && !inside.contains("${");
        is_plain.then_some(Reference { start, end: start + inside.len() + 3, name, default })
    })
}

/// `text` with its variables filled in. A value is never expanded in turn.
pub(super) fn expand(text: &str, environment: &Environment) -> Result<String, ConnectionError> {
    let (mut expanded, mut done) = (String::new(), 0);
    for Reference { start, end, name, default } in references(text) {
        let value = environment.text(name).or(default);
        expanded += &text[done..start];
        expanded += value.ok_or_else(|| ConnectionError::MissingVariable(name.to_owned()))?;
        done = end;
    }
    Ok(expanded + &text[done..])
}
