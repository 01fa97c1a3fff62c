//! The coding agents and editors that `init` can set up.

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use toolbang_tools::Workspace;

use crate::ConfigFile;

/// A program that talks to a model and can use our server.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[allow(missing_docs, reason = "the names say it")]
pub enum Client {
    Claude,
    Codex,
    Gemini,
    Opencode,
    Cursor,
    VsCode,
    Zed,
}

/// A name that is no client's.
#[derive(Debug, thiserror::Error)]
#[error("use one of {}", Client::ALL.map(Client::id).join(", "))]
pub struct UnknownClient;

impl Client {
    /// Every client.
    pub const ALL: [Self; 7] =
        [Self::Claude, Self::Codex, Self::Gemini, Self::Opencode, Self::Cursor, Self::VsCode, Self::Zed];

    /// Its name on the command line.
    pub fn id(self) -> &'static str {
        match self {
            Self::Claude => "claude",
            Self::Codex => "codex",
            Self::Gemini => "gemini",
            Self::Opencode => "opencode",
            Self::Cursor => "cursor",
            Self::VsCode => "vscode",
            Self::Zed => "zed",
        }
    }

    /// The files that set it up. The first names the server.
    pub fn files(self) -> &'static [ConfigFile] {
        match self {
            Self::Claude => &[ConfigFile::ClaudeServers, ConfigFile::ClaudeSettings],
            Self::Codex => &[ConfigFile::CodexConfig, ConfigFile::CodexHooks],
            Self::Gemini => &[ConfigFile::GeminiSettings],
            Self::Opencode => &[ConfigFile::OpencodeConfig, ConfigFile::OpencodePlugin],
            Self::Cursor => &[ConfigFile::CursorServers, ConfigFile::CursorHooks],
            Self::VsCode => &[ConfigFile::VsCodeServers, ConfigFile::VsCodeHooks],
            Self::Zed => &[ConfigFile::ZedSettings],
        }
    }

    /// Whether the project has its files, or this user has it installed.
    pub fn is_detected(self, workspace: &Workspace) -> bool {
        let (programs, in_project, in_home): (&[&str], &[&str], &[&str]) = match self {
            Self::Claude => (&["claude"], &[".claude", ".mcp.json", "CLAUDE.md"], &[".claude"]),
            Self::Codex => (&["codex"], &[".codex"], &[".codex"]),
            Self::Gemini => (&["gemini"], &[".gemini", "GEMINI.md"], &[".gemini"]),
            Self::Opencode => (&["opencode"], &[".opencode", "opencode.json", "opencode.jsonc"], &[".config/opencode"]),
            Self::Cursor => (&["cursor", "cursor-agent"], &[".cursor", ".cursorrules"], &[".cursor"]),
            Self::VsCode => (&["code"], &[".vscode", ".github/copilot-instructions.md"], &[".vscode"]),
            Self::Zed => (&["zed", "zeditor"], &[".zed"], &[".config/zed"]),
        };
        let root = workspace.project_root();
        in_project.iter().any(|path| root.join(path).exists())
            || in_home.iter().any(|path| workspace.dirs.home.join(path).is_dir())
            || programs.iter().any(|program| workspace.environment.find_program(program, root).is_some())
    }

    /// What the person does once in the client, which no committed file can do for them.
    pub fn trust_step(self) -> &'static str {
        match self {
            Self::Claude | Self::Gemini => "start it in this folder, not below, and trust the folder",
            Self::Codex => "trust the project, then approve the hook under /hooks",
            Self::Opencode => "restart it",
            Self::Cursor => "turn the toolbang server on in its MCP settings",
            Self::VsCode => "trust the workspace and start the toolbang server",
            Self::Zed => "trust the project (Zed has no hook, so no guard)",
        }
    }
}

impl fmt::Display for Client {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Claude => "Claude Code",
            Self::Codex => "Codex",
            Self::Gemini => "Gemini CLI",
            Self::Opencode => "opencode",
            Self::Cursor => "Cursor",
            Self::VsCode => "VS Code",
            Self::Zed => "Zed",
        })
    }
}

impl FromStr for Client {
    type Err = UnknownClient;

    /// Takes the id or the product's name, in any case and spacing.
    fn from_str(name: &str) -> Result<Self, UnknownClient> {
        let plain = |name: &str| name.to_ascii_lowercase().replace([' ', '-', '_'], "");
        let is_named = |client: &Self| [client.id().to_owned(), plain(&client.to_string())].contains(&plain(name));
        Self::ALL.into_iter().find(is_named).ok_or(UnknownClient)
    }
}
