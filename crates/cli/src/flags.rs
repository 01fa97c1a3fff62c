//! The command line. Each command's own flags are in its module.

use std::path::PathBuf;

use clap::{Parser, Subcommand};

use crate::commands::{
    call, check, completions, doctor, drift, guard, import, init, list, new, run, search, serve, tap, trust,
};

/// Scripts in .agents/tools/ become typed tools for every coding agent
#[derive(Parser)]
#[command(name = "toolbang", version)]
pub(crate) struct Flags {
    /// Work as if started in this folder
    #[arg(long, global = true, value_name = "DIR")]
    pub(crate) root: Option<PathBuf>,
    #[command(subcommand)]
    pub(crate) command: Command,
}

// Agents start `serve` and `guard` all day, so only the flags of the command that is run are built.
#[derive(Subcommand)]
#[command(defer = true)]
pub(crate) enum Command {
    /// Write a new tool
    New(new::Args),
    /// Turn the repository's existing tasks into tools
    Import(import::Args),
    /// Show the tools and skills, and why any file was skipped
    List(list::Args),
    /// Run a tool
    Call(call::Args),
    /// Find mistakes in tools, skills and settings
    Check(check::Args),
    /// Find tools and skills by what they do
    Search(search::Args),
    /// Vouch for tools, servers and settings as they are now
    Trust(trust::Args),
    /// Set up coding agents and editors to use the tools
    Init(init::Args),
    /// Find out why an agent does not see the tools or the guard
    Doctor(doctor::Args),
    /// Offer the tools over MCP
    Serve(serve::Args),
    /// Judge a command for an agent's hook
    Guard(guard::Args),
    /// Show what agents keep doing without a tool
    Drift(drift::Args),
    /// Work with the tools and any model, in toolbang's own agent
    Run(run::Args),
    /// Share tools, skills and servers through git repositories
    Tap(tap::Args),
    /// Print the script that completes commands, tools and parameters in a shell
    Completions(completions::Args),
    /// Write the manual pages into a folder
    Man {
        /// Such as ~/.local/share/man/man1
        folder: PathBuf,
    },
}
