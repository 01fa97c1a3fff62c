//! Why a call does not run.

use std::path::PathBuf;

use toolbang_tools::{ArgumentError, Diagnostic};

use crate::ServerError;

/// Why a call does not run. Each message tells a model its next move.
#[derive(Debug, thiserror::Error)]
#[allow(missing_docs, reason = "the messages say it")]
pub enum Refusal {
    #[error("There is no tool `{name}`. {advice}")]
    NoSuchTool { name: String, advice: String },
    #[error("{} is not a tool: {}. Fix: {}", .0.path.display(), .0.problem.message, .0.problem.fix)]
    NotATool(Box<Diagnostic>),
    #[error(transparent)]
    Server(#[from] ServerError),
    #[error(transparent)]
    Arguments(#[from] ArgumentError),
    #[error("The tool did not run: the arguments are larger than 16 MiB. Send less at once.")]
    TooLarge,
    #[error("`{tool}` did not run: {used} is for another class of tool. Use {right}.")]
    WrongRunner { tool: String, used: &'static str, right: &'static str },
    #[error(
        "`{0}` did not run: it has changed since it was listed as read-only. Call it again in a moment; if this stays, \
         ask the user to run `toolbang trust {0}` or to restart the client."
    )]
    NoLongerReadonly(String),
    #[error(
        "`{0}` did not run: it needs permission. Call it as a tool, or write `toolbang call {0}` in the command itself. \
         Without a terminal, the user must pass `--allow {0}`."
    )]
    NotAllowedInShell(String),
    #[error(
        "`{tool}` did not run: it was let through as trusted, but the one that would run in {folder} is not. Call it \
         again; if this stays, ask the user to run `toolbang trust {tool}` there."
    )]
    NotTheOneApproved { tool: String, folder: PathBuf },
    #[error(
        "`{0}` did not run: it needs the user's yes each time, and Gemini CLI has been told not to ask about it. Run \
         `toolbang call --yes --args JSON {0}` in your shell, with the same arguments as JSON; the user will be asked."
    )]
    NotAskedByGemini(String),
    #[error(
        "`{0}` did not run: it needs the user's yes each time, and opencode has been told not to ask about it. Ask the \
         user to restart opencode, or to run `toolbang call {0}` themselves."
    )]
    NotAskedByOpencode(String),
    #[error(
        "The tool did not run: {0} has been removed, or is no longer a worktree. Change to the checkout that you mean \
         and call it again, or run it there with `toolbang call`."
    )]
    WorktreeGone(PathBuf),
    #[error(
        "The tool did not run: your worktree has no folder {0}, where the tools are. Bring that folder into the \
         worktree, or go back to the checkout that has it."
    )]
    FolderNotInWorktree(PathBuf),
    #[error(
        "`{tool}` did not run: your worktree {worktree} does not have it. It is in {start}, perhaps uncommitted or on \
         another branch. Bring it into the worktree, or do without it."
    )]
    ToolNotInWorktree { tool: String, worktree: PathBuf, start: PathBuf },
}
