//! `toolbang doctor`.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;

use toolbang_clients::{Client, Doctor, Finding, Level};
use toolbang_toolbox::Toolbox;
use toolbang_tools::Workspace;

use super::init;
use crate::terminal::{self, BOLD, GREEN, RED, YELLOW, printable};

#[derive(clap::Args)]
#[command(after_help = "Exits with 1 if anything does not work. Run it from the shell that you start the client in.")]
pub(crate) struct Args {
    /// Examine only this client; by default, every one that is set up
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',')]
    clients: Vec<Client>,
    /// Print the findings as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let catalog = Toolbox::new(workspace.clone()).catalog();
    let setup = init::setup(workspace, &catalog);
    let findings = Doctor { workspace, catalog: &catalog, setup: &setup }.examine(&args.clients);
    if args.json {
        terminal::print_json(&findings)?;
    } else {
        terminal::print(render(&findings)?)?;
    }
    let works = findings.iter().all(|finding| finding.level != Level::Error);
    Ok(if works { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn render(findings: &[Finding]) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    for group in findings.chunk_by(|one, next| one.client == next.client) {
        let title = group[0].client.map_or_else(|| "Project".to_owned(), |client| client.to_string());
        writeln!(text, "{BOLD}{title}{BOLD:#}")?;
        for Finding { level, message, fix, .. } in group {
            let (style, word) = match level {
                Level::Ok => (GREEN, "ok"),
                Level::Warning => (YELLOW, "warning"),
                Level::Error => (RED, "error"),
            };
            writeln!(text, "  {style}{word:<7}{style:#}  {}", printable(message))?;
            if let Some(fix) = fix {
                writeln!(text, "           fix: {}", printable(fix))?;
            }
        }
    }
    Ok(text)
}
