//! `toolbang completions`. The shell calls back on every Tab, so what it offers is the repository's tools as they are.

use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use clap::builder::PossibleValuesParser;
use clap::{Arg, Args as _, Command, CommandFactory};
use clap_complete::env::{CompleteEnv, Shells};
use toolbang_toolbox::{Catalog, Toolbox};
use toolbang_tools::output::summary;
use toolbang_tools::{Environment, Workspace};

use super::call::{self, parameters};
use super::trust;
use crate::flags::Flags;
use crate::terminal::{self, printable};

const REQUEST_VARIABLE: &str = "TOOLBANG_COMPLETE";

#[derive(clap::Args)]
#[command(after_help = "Load it from your shell's start-up file:
  source <(toolbang completions bash)
  source <(toolbang completions zsh)
  toolbang completions fish | source")]
pub(crate) struct Args {
    #[arg(value_parser = ["bash", "zsh", "fish"])]
    shell: String,
}

pub(crate) fn run(args: &Args) -> anyhow::Result<ExitCode> {
    let mut script = Vec::new();
    let shells = Shells::builtins();
    let shell = shells.completer(&args.shell).context("that shell is not supported")?;
    shell.write_registration(REQUEST_VARIABLE, "toolbang", "toolbang", "toolbang", &mut script)?;
    terminal::print(String::from_utf8_lossy(&script))?;
    Ok(ExitCode::SUCCESS)
}

/// Whether a shell started us for a Tab.
pub(crate) fn is_requested(environment: &Environment) -> bool {
    environment.get(REQUEST_VARIABLE).is_some()
}

pub(crate) fn complete(environment: Environment) -> anyhow::Result<ExitCode> {
    let workspace = Arc::new(Workspace::discover(Path::new("."), environment)?);
    let catalog = Toolbox::new(workspace.clone()).catalog();
    let completer = CompleteEnv::with_factory(|| with_tools(&catalog)).var(REQUEST_VARIABLE);
    completer.try_complete(std::env::args_os(), Some(&workspace.cwd))?;
    Ok(ExitCode::SUCCESS)
}

/// Our own command line, with each tool as a subcommand of `call`.
fn with_tools(catalog: &Catalog) -> Command {
    let tools = catalog.tools.iter().map(|(tool, permission)| {
        let about = printable(&summary(&tool.header().description, 60)).into_owned();
        parameters::command(tool, permission).about(about)
    });
    let scripts = catalog.scripts.tools.iter().map(|tool| tool.name.clone());
    let trustable = PossibleValuesParser::new(scripts.chain(catalog.declarations().map(|server| server.name.clone())));
    Flags::command()
        // After a tool's name, `--root` would be that tool's.
        .mut_arg("root", |root| root.global(false))
        .mut_subcommand("trust", |trust| {
            trust::Args::augment_args(emptied(&trust)).mut_arg("names", |names| names.value_parser(trustable))
        })
        .mut_subcommand("call", |call| {
            let whole = call::Args::augment_args(emptied(&call));
            let own_flags: Vec<Arg> = whole.get_arguments().filter(|flag| !flag.is_positional()).cloned().collect();
            emptied(&call).args(own_flags).subcommands(tools).disable_help_subcommand(true)
        })
}

/// A subcommand without the flags that clap would add to it only once it is used, which is too late to change them.
fn emptied(command: &Command) -> Command {
    Command::new(command.get_name().to_owned()).about(command.get_about().cloned().unwrap_or_default())
}
