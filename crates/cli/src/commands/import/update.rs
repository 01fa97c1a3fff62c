//! `toolbang import --update`.

use std::fmt::Write;

use anyhow::{Context, bail};
use toolbang_import::{Change, Edits, ImportedTool, TOOLS_FOLDER};
use toolbang_tools::{Workspace, atomic};

use crate::terminal::{self, BOLD, printable};

/// Refreshes the tools with these `names`, or all if there are none.
pub(super) fn run(
    workspace: &Workspace,
    tools: &[ImportedTool],
    names: &[String],
    dry_run: bool,
) -> anyhow::Result<()> {
    if let Some(name) = names.iter().find(|name| tools.iter().all(|tool| tool.name != **name)) {
        bail!("there is no imported tool `{name}`; `toolbang list` shows the tools");
    }
    // The report comes last, so that a reader who stops early cannot stop the update.
    let mut report = String::new();
    let mut is_current = true;
    for tool in tools.iter().filter(|tool| names.is_empty() || names.contains(&tool.name)) {
        let path = workspace.project_root().join(TOOLS_FOLDER).join(&tool.name);
        let shown = workspace.relative(&path);
        let shown = shown.display();
        let is_gone = tool.changes.contains(&Change::Gone);
        is_current &= !is_gone && tool.fresh_script.is_none();
        match (&tool.fresh_script, tool.edits) {
            _ if is_gone => terminal::warning(format_args!("the task of {shown} is gone; {}", tool.advice())),
            (None, _) => {}
            (Some(script), edits) if dry_run && (edits == Edits::None || !names.is_empty()) => {
                writeln!(report, "{BOLD}{shown}{BOLD:#}\n{}", printable(script))?;
            }
            (Some(_), Edits::None) if path.is_symlink() => {
                terminal::note(format_args!("{shown} is kept, as it is a link; update it where the script is"));
            }
            (Some(script), Edits::None) => {
                atomic::write(&path, script.as_bytes()).with_context(|| format!("cannot write {shown}"))?;
                writeln!(report, "Updated {shown}{}", changes(tool))?;
            }
            (Some(_), edits) => {
                let why =
                    if edits == Edits::Edited { "was edited" } else { "has no checksum and may have been edited" };
                terminal::note(format_args!("{shown} is kept, as it {why}{}; {}", changes(tool), tool.advice()));
            }
        }
    }
    if is_current {
        terminal::note("there is nothing to update");
    }
    Ok(terminal::print(report)?)
}

fn changes(tool: &ImportedTool) -> String {
    let said = |change: &Change| match (change, tool.edits) {
        (Change::NowDestructive, Edits::None) => "is now destructive".to_owned(),
        _ => change.to_string(),
    };
    let changes: Vec<String> = tool.changes.iter().map(said).collect();
    if changes.is_empty() { String::new() } else { format!(" (its task {})", changes.join(" and ")) }
}
