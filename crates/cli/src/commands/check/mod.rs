//! `toolbang check`.

mod report;

use std::process::ExitCode;
use std::sync::Arc;

use toolbang_check::Mended;
use toolbang_toolbox::Toolbox;
use toolbang_tools::{Problem, Severity, Workspace};

use crate::terminal;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Mend the executable bit, CRLF line endings and a byte order mark
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone());
    if args.fix {
        toolbang_check::mend(&toolbox, |Mended { path, change }| {
            terminal::note(format_args!("{}: {change}", workspace.relative(path).display()));
        })?;
    }
    let catalog = toolbox.catalog();
    let files = toolbang_check::examine(&toolbox, &catalog);
    if args.json {
        report::print_json(workspace, &files)?;
    } else {
        report::print_text(workspace, &files, catalog.scripts.tools.len())?;
    }
    let fails = |problem: &Problem| args.strict || problem.severity == Severity::Error;
    Ok(if files.iter().flat_map(|file| &file.problems).any(fails) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}
