//! The project files that set up clients, each as a pure function from old text to new.
//!
//! None approves a tool by name, as that would outlive an edit of its script.

mod hooks;
mod servers;

use std::path::{Path, PathBuf};

use toolbang_tools::text::split_bom;

pub(crate) use hooks::gemini_reports_questions;
pub(crate) use servers::Server;

use crate::Setup;
use crate::edit::json::Json;
use crate::edit::toml::Toml;
use crate::edit::{EditError, block};

/// Our server's name in every client, and so the prefix of its tools.
pub(crate) const SERVER: &str = "toolbang";

const PLUGIN: &str = include_str!("opencode-plugin.js");

/// A file that `init` edits.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "`path` says it")]
pub enum ConfigFile {
    ClaudeServers,
    ClaudeSettings,
    CodexConfig,
    CodexHooks,
    GeminiSettings,
    OpencodeConfig,
    OpencodePlugin,
    CursorServers,
    CursorHooks,
    VsCodeServers,
    VsCodeHooks,
    ZedSettings,
    AgentsMd,
}

impl ConfigFile {
    /// Where it is in the project at `root`.
    pub fn path(self, root: &Path) -> PathBuf {
        root.join(match self {
            Self::ClaudeServers => ".mcp.json",
            Self::ClaudeSettings => ".claude/settings.json",
            Self::CodexConfig => ".codex/config.toml",
            Self::CodexHooks => ".codex/hooks.json",
            Self::GeminiSettings => ".gemini/settings.json",
            Self::OpencodeConfig if root.join("opencode.jsonc").exists() => "opencode.jsonc",
            Self::OpencodeConfig => "opencode.json",
            Self::OpencodePlugin => ".opencode/plugins/toolbang.js",
            Self::CursorServers => ".cursor/mcp.json",
            Self::CursorHooks => ".cursor/hooks.json",
            Self::VsCodeServers => ".vscode/mcp.json",
            Self::VsCodeHooks => ".github/hooks/toolbang.json",
            Self::ZedSettings => ".zed/settings.json",
            Self::AgentsMd => "AGENTS.md",
        })
    }

    /// `text` with our part in it and up to date. Empty text stands for no file.
    pub fn with(self, text: &str, setup: &Setup) -> Result<String, EditError> {
        after_mark(text, |text| match self {
            Self::AgentsMd => block::put(text, &instructions(setup)),
            Self::OpencodePlugin => {
                let command = serde_json::Value::from(setup.install.hook()).to_string();
                let plugin = PLUGIN.replacen("\"toolbang guard\"", &command, 1);
                own_plugin(text).map(|()| if text.replace("\r\n", "\n") == plugin { text.to_owned() } else { plugin })
            }
            Self::CodexConfig => edit_toml(text, |toml| servers::add_to_codex(toml, setup)),
            _ => edit_json(text, |json| servers::add(self, json, setup).and_then(|()| hooks::add(self, json, setup))),
        })
    }

    /// `text` without our part, which is empty if nothing else was in it.
    pub fn without(self, text: &str) -> Result<String, EditError> {
        after_mark(text, |text| match self {
            Self::AgentsMd => block::remove(text),
            Self::OpencodePlugin => Ok(own_plugin(text).map_or_else(|_| text.to_owned(), |()| String::new())),
            Self::CodexConfig => edit_toml(text, |toml| {
                toml.remove(servers::CODEX_SERVERS, SERVER);
                Ok(())
            }),
            _ => edit_json(text, |json| {
                servers::remove(self, json);
                hooks::remove(self, json);
                Ok(())
            }),
        })
    }

    /// The file as data; null for one that is none.
    pub(crate) fn data(self, text: &str) -> serde_json::Value {
        let (_, text) = split_bom(text);
        let data = if self == Self::CodexConfig {
            Toml::parse(text).map(|toml| toml.data())
        } else {
            Json::parse(text).map(|json| json.data())
        };
        data.unwrap_or_default()
    }
}

/// Edits what follows any byte order mark.
fn after_mark(text: &str, edit: impl FnOnce(&str) -> Result<String, EditError>) -> Result<String, EditError> {
    let (bom, rest) = split_bom(text);
    let edited = edit(rest)?;
    Ok(if edited.is_empty() && !rest.is_empty() { edited } else { [bom, &edited].concat() })
}

fn edit_json(text: &str, edit: impl FnOnce(&Json) -> Result<(), EditError>) -> Result<String, EditError> {
    let json = Json::parse(text)?;
    // As text, because the order of keys can matter.
    let before = json.data().to_string();
    edit(&json)?;
    let after = json.data().to_string();
    Ok(if after == before { text.to_owned() } else { json.into_text() })
}

fn edit_toml(text: &str, edit: impl FnOnce(&mut Toml) -> Result<(), EditError>) -> Result<String, EditError> {
    let mut toml = Toml::parse(text)?;
    let before = toml.data();
    edit(&mut toml)?;
    Ok(if toml.data() == before { text.to_owned() } else { toml.into_text() })
}

fn own_plugin(text: &str) -> Result<(), EditError> {
    (text.is_empty() || text.lines().next() == PLUGIN.lines().next()).then_some(()).ok_or(EditError::Foreign)
}

/// It names no tool, so that it does not go stale.
fn instructions(setup: &Setup) -> String {
    let toolbang = setup.install.typed();
    format!(
        "## Repository tools\n\n\
         The scripts in `.agents/tools/` are how things are done here. Use one instead of a raw command whenever one fits.\n\
         They are the tools of the `{SERVER}` MCP server. From a shell, `{toolbang} list` shows them and\n\
         `{toolbang} call NAME --param value` runs one."
    )
}
