//! One module a command, each with its `Args` and its `run`.

pub(crate) mod call;
pub(crate) mod check;
pub(crate) mod completions;
pub(crate) mod doctor;
pub(crate) mod drift;
pub(crate) mod guard;
pub(crate) mod import;
pub(crate) mod init;
pub(crate) mod list;
pub(crate) mod new;
pub(crate) mod run;
pub(crate) mod search;
pub(crate) mod serve;
pub(crate) mod tap;
pub(crate) mod trust;

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use clap::CommandFactory;
use toolbang_tools::{Environment, Workspace};

use crate::flags::{Command, Flags};

pub(crate) fn dispatch(Flags { root, command }: Flags, environment: Environment) -> anyhow::Result<ExitCode> {
    let workspace =
        |environment| Workspace::discover(root.as_deref().unwrap_or(Path::new(".")), environment).map(Arc::new);
    let synced = |environment| workspace(environment).inspect(|workspace| tap::sync_due(workspace));
    match command {
        Command::New(args) => new::run(&args, &*workspace(environment)?),
        Command::Import(args) => import::run(&args, &workspace(environment)?),
        Command::List(args) => list::run(&args, &synced(environment)?),
        Command::Call(args) => call::run(&args, &workspace(environment)?),
        Command::Check(args) => check::run(&args, &synced(environment)?),
        Command::Search(args) => search::run(&args, &synced(environment)?),
        Command::Trust(args) => trust::run(&args, &synced(environment)?),
        Command::Init(args) => init::run(&args, &workspace(environment)?),
        Command::Doctor(args) => doctor::run(&args, &synced(environment)?),
        Command::Serve(args) => serve::run(&args, &workspace(environment)?),
        // The hook's payload says where the agent is.
        Command::Guard(args) => Ok(guard::run(&args, root.as_deref(), environment)),
        Command::Drift(args) => drift::run(&args, &workspace(environment)?),
        Command::Run(args) => run::run(&args, &synced(environment)?),
        Command::Tap(args) => tap::run(&args, &workspace(environment)?),
        Command::Completions(args) => completions::run(&args),
        Command::Man { folder } => {
            let written =
                std::fs::create_dir_all(&folder).and_then(|()| clap_mangen::generate_to(Flags::command(), &folder));
            written.with_context(|| format!("cannot write the manual into {}", folder.display()))?;
            Ok(ExitCode::SUCCESS)
        }
    }
}
