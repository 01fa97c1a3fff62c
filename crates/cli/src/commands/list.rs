//! `toolbang list`.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolbang_mcp::{Inventory, Offer, ServerState, Toolbox};
use toolbang_skills::Skills;
use toolbang_tools::output::summary;
use toolbang_tools::{Class, Problem, Skipped, Workspace};

use crate::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, printable};
use crate::{git_index, runtime};

/// How long other servers get to list their tools.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone(), Vec::new());
    let inventory = toolbox.inventory();
    let (inventory, notices) = if inventory.declarations().any(|server| server.trusted) {
        runtime::block_on(ask_servers(&toolbox))?
    } else {
        (inventory.clone(), inventory.notices())
    };
    let skills = toolbox.skills(&inventory);
    let mut skipped = inventory.snapshot.skipped.clone();
    skipped.extend(git_index::uncommitted_modes(workspace, &inventory.snapshot));
    let skipped_skills = skills.skipped().iter();
    skipped.extend(
        skipped_skills
            .map(|skill| Skipped { path: skill.path.clone(), problem: Problem::error(&skill.reason, &skill.fix) }),
    );
    if args.json {
        terminal::print_json(&as_json(&inventory, &skills, &skipped, &notices))?;
    } else {
        terminal::print(as_text(workspace, &inventory, &skills, &skipped, &notices)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn ask_servers(toolbox: &Toolbox) -> anyhow::Result<(Arc<Inventory>, Vec<String>)> {
    let inventory = toolbox.connect_all(PATIENCE).await;
    let troubles = inventory.sources().into_iter().filter_map(|source| match source.state {
        ServerState::Failed(reason) => Some(format!("The server `{}` failed: {reason}", source.name)),
        ServerState::Starting => Some(format!("The server `{}` did not answer within {PATIENCE:?}.", source.name)),
        _ => None,
    });
    let notices = inventory.notices().into_iter().chain(troubles).collect();
    toolbox.shut_down().await;
    Ok((inventory, notices))
}

/// A tool on two lines: its signature, class and origin, then what it does.
pub(crate) fn describe(offer: &Offer, class: Class) -> String {
    let header = offer.header();
    let (style, label) = match class {
        Class::Readonly => (GREEN, "readonly"),
        Class::Unmarked if header.readonly => (YELLOW, "asks (readonly once trusted)"),
        Class::Unmarked => (DIM, "asks"),
        Class::Destructive => (RED, "destructive"),
    };
    let (parameters, source, summary) = (header.signature(""), offer.source(), summary(&header.description, 100));
    let [name, parameters, source, summary] = [offer.name(), &parameters, &source, &summary].map(printable);
    format!("{BOLD}{name}{BOLD:#}{parameters}  {style}{label}{style:#}  {DIM}{source}{DIM:#}\n    {summary}\n")
}

fn as_text(
    workspace: &Workspace,
    inventory: &Inventory,
    skills: &Skills,
    skipped: &[Skipped],
    notices: &[String],
) -> Result<String, std::fmt::Error> {
    let mut text: String = inventory.offers.iter().map(|(offer, class)| describe(offer, *class)).collect();
    if inventory.offers.is_empty() {
        let folder = workspace.relative(&workspace.project_root().join(".agents/tools"));
        writeln!(
            text,
            "No tools in {} yet. Write one with `toolbang new NAME`, or run `toolbang import`.",
            folder.display()
        )?;
    }
    if !skills.is_empty() {
        writeln!(text, "\n{BOLD}Skills{BOLD:#}")?;
    }
    for skill in skills.iter() {
        let summary = summary(&skill.description, 100);
        let [name, origin, summary] = [&skill.name, &skill.origin, &summary].map(|text| printable(text));
        writeln!(text, "{BOLD}{name}{BOLD:#}  {DIM}{origin}{DIM:#}\n    {summary}")?;
    }
    if !skipped.is_empty() {
        writeln!(text, "\n{YELLOW}Skipped{YELLOW:#}")?;
    }
    for Skipped { path, problem } in skipped {
        let entry = format!("{}: {}\n    fix: {}", workspace.relative(path).display(), problem.message, problem.fix);
        writeln!(text, "{}", printable(&entry))?;
    }
    for notice in notices {
        writeln!(text, "\n{YELLOW}{}{YELLOW:#}", printable(notice))?;
    }
    Ok(text)
}

/// A tool as the JSON listings have it.
pub(crate) fn tool_json(offer: &Offer, class: Class) -> Value {
    let definition = offer.definition(class);
    let path = if let Offer::Script(tool) = offer { Some(tool.path.to_string_lossy()) } else { None };
    json!({
        "name": definition.name,
        "description": definition.description,
        "signature": offer.header().signature(offer.name()),
        "class": class,
        "origin": offer.source(),
        "path": path,
        "inputSchema": definition.input_schema,
    })
}

fn as_json(inventory: &Inventory, skills: &Skills, skipped: &[Skipped], notices: &[String]) -> Value {
    let tools = inventory.offers.iter().map(|(offer, class)| tool_json(offer, *class));
    let skills = skills.iter().map(|skill| {
        json!({"name": skill.name, "description": skill.description, "origin": skill.origin, "path": skill.path.to_string_lossy()})
    });
    let skipped = skipped.iter().map(
        |file| json!({"path": file.path.to_string_lossy(), "reason": file.problem.message, "fix": file.problem.fix}),
    );
    Value::from_iter([
        ("tools", tools.collect()),
        ("skills", skills.collect()),
        ("skipped", skipped.collect()),
        ("notices", Value::from(notices)),
    ])
}
