//! `toolbang list`.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use serde_json::{Value, json};
use toolbang_toolbox::{Asks, Catalog, Permission, ServerState, Tool, Toolbox};
use toolbang_tools::output::summary;
use toolbang_tools::skills::Skills;
use toolbang_tools::{Diagnostic, Workspace};

use crate::runtime;
use crate::terminal::{self, BOLD, DIM, GREEN, RED, YELLOW, printable};

/// How long other servers get to list their tools.
const PATIENCE: Duration = Duration::from_secs(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone());
    let catalog = toolbox.catalog();
    let (catalog, mut notices) = if catalog.declarations().any(|server| server.trusted) {
        runtime::block_on(ask_servers(&toolbox))?
    } else {
        (catalog.clone(), catalog.notices())
    };
    notices.extend(catalog.obstacle().map(|it| format!("{}. To mend that, {}.", it.consequence(), it.fix())));
    let skills = toolbox.skills(&catalog);
    let mut skipped = catalog.scripts.skipped.clone();
    skipped.extend(toolbang_check::uncommitted_modes(workspace, &catalog.scripts));
    skipped.extend_from_slice(skills.skipped());
    if args.json {
        terminal::print_json(&as_json(&catalog, &skills, &skipped, &notices))?;
    } else {
        terminal::print(as_text(workspace, &catalog, &skills, &skipped, &notices)?)?;
    }
    Ok(ExitCode::SUCCESS)
}

async fn ask_servers(toolbox: &Toolbox) -> anyhow::Result<(Arc<Catalog>, Vec<String>)> {
    let catalog = toolbox.connect_all(PATIENCE).await;
    let troubles = catalog.sources().into_iter().filter_map(|source| match source.state {
        ServerState::Failed(reason) => Some(format!("The server `{}` failed: {reason}", source.name)),
        ServerState::Starting => Some(format!("The server `{}` did not answer within {PATIENCE:?}.", source.name)),
        _ => None,
    });
    let notices = catalog.notices().into_iter().chain(troubles).collect();
    toolbox.shut_down().await;
    Ok((catalog, notices))
}

/// A tool on two lines: its signature, permission and origin, then what it does.
pub(crate) fn describe(tool: &Tool, permission: &Permission) -> String {
    let header = tool.header();
    let style = match permission.asks() {
        Asks::Never => GREEN,
        _ if permission.is_destructive() => RED,
        _ if *permission == Permission::Unmarked => DIM,
        Asks::UntilAlways | Asks::EveryTime => YELLOW,
    };
    let label = printable(&permission.to_string()).into_owned();
    let (parameters, source, summary) = (header.signature(""), tool.source(), summary(&header.description, 100));
    let [name, parameters, source, summary] = [tool.name(), &parameters, &source, &summary].map(printable);
    format!("{BOLD}{name}{BOLD:#}{parameters}  {style}{label}{style:#}  {DIM}{source}{DIM:#}\n    {summary}\n")
}

fn as_text(
    workspace: &Workspace,
    catalog: &Catalog,
    skills: &Skills,
    skipped: &[Diagnostic],
    notices: &[String],
) -> Result<String, std::fmt::Error> {
    let mut text: String = catalog.tools.iter().map(|(tool, permission)| describe(tool, permission)).collect();
    if catalog.tools.is_empty() {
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
    for Diagnostic { path, problem, .. } in skipped {
        let entry = format!("{}: {}\n    fix: {}", workspace.relative(path).display(), problem.message, problem.fix);
        writeln!(text, "{}", printable(&entry))?;
    }
    for notice in notices {
        writeln!(text, "\n{YELLOW}{}{YELLOW:#}", printable(notice))?;
    }
    Ok(text)
}

/// A tool as the JSON listings have it.
pub(crate) fn tool_json(tool: &Tool, permission: &Permission) -> Value {
    let definition = tool.definition(permission.class());
    let path = tool.script().map(|script| script.path.to_string_lossy());
    json!({
        "name": definition.name,
        "description": definition.description,
        "signature": tool.header().signature(tool.name()),
        "class": permission.class(),
        "asks": permission.asks(),
        "permission": permission.to_string(),
        "origin": tool.source(),
        "path": path,
        "inputSchema": definition.input_schema,
    })
}

fn as_json(catalog: &Catalog, skills: &Skills, skipped: &[Diagnostic], notices: &[String]) -> Value {
    let tools = catalog.tools.iter().map(|(tool, permission)| tool_json(tool, permission));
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
