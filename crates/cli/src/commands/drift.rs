//! `toolbang drift`.

use std::fmt::{self, Write};
use std::process::ExitCode;
use std::sync::Arc;

use toolbang_guard::Rule;
use toolbang_guard::drift::{Failing, Habit, Report, Stopped};
use toolbang_toolbox::Toolbox;
use toolbang_tools::Workspace;

use crate::terminal::{self, BOLD, DIM, count, printable};

/// The rest of a list is for `--json`.
const SHOWN: usize = 15;

#[derive(clap::Args)]
#[command(after_help = "The log is private to you. It holds programs and subcommands, never arguments.")]
pub(crate) struct Args {
    /// Print the whole report as JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let report = Report::read(workspace, &Toolbox::new(workspace.clone()).scripts().tools);
    if args.json {
        terminal::print_json(&report)?;
    } else if report.since.is_none() {
        terminal::print("Nothing is logged yet. `toolbang init` installs the guard, which keeps the log.\n")?;
    } else {
        terminal::print(render(&report)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

fn render(report: &Report) -> Result<String, fmt::Error> {
    let row = |Stopped { command, rule, tool, count }: &Stopped| {
        let why = match (rule, tool) {
            (Rule::Redirect, Some(tool)) => format!("redirected to {tool}"),
            (Rule::PackageManager, _) => "wrong package manager".to_owned(),
            (Rule::PythonEnvironment, _) => "outside the project's environment".to_owned(),
            (Rule::TestRunner, _) => "wrong test runner".to_owned(),
            (Rule::Phantom, _) => "unknown package".to_owned(),
            _ => "asked".to_owned(),
        };
        format!("{count:>5}  {command:<24} {why}")
    };
    let failing = report
        .failing
        .iter()
        .map(|Failing { tool, calls, failures }| format!("{failures:>5}  {tool:<24} of {}", count(*calls, "call")));
    let unused = report.unused.iter().map(|tool| format!("       {tool}"));
    let habits = report
        .habits
        .iter()
        .map(|Habit { command, count, suggestion }| format!("{count:>5}  {command:<24} {suggestion}"));
    let sections: [(&str, Vec<String>); 5] = [
        ("Rewritten by the guard", report.rewritten.iter().map(row).collect()),
        ("Stopped by the guard", report.stopped.iter().map(row).collect()),
        ("Tools that fail", failing.collect()),
        ("Tools never called", unused.collect()),
        ("Raw commands that agents keep running", habits.collect()),
    ];
    let mut text = String::new();
    for (title, rows) in sections.iter().filter(|(_, rows)| !rows.is_empty()) {
        writeln!(text, "{}{BOLD}{title}{BOLD:#}", if text.is_empty() { "" } else { "\n" })?;
        for row in rows.iter().take(SHOWN) {
            writeln!(text, "{}", printable(row))?;
        }
        if rows.len() > SHOWN {
            writeln!(text, "{DIM}       and {} more{DIM:#}", rows.len() - SHOWN)?;
        }
    }
    Ok(if text.is_empty() { "No drift so far.\n".to_owned() } else { text })
}
