//! Finds imported tools whose task is gone or has changed.

use std::collections::{BTreeSet, HashMap};
use std::path::{Path, PathBuf};

use toolbang_import::{Change, Edits, ImportedTool, TOOLS_FOLDER};
use toolbang_toolbox::{Catalog, RESERVED_NAMES};
use toolbang_tools::{Problem, Workspace};

use crate::is_ours;

/// The problems of each imported tool, by its path. No task file is read unless a tool came from one.
pub(crate) fn examine(workspace: &Workspace, catalog: &Catalog) -> HashMap<PathBuf, Vec<Problem>> {
    let imported = catalog.scripts.tools.iter().filter(|tool| tool.header.imported.is_some());
    let roots: BTreeSet<&Path> =
        imported.filter(|tool| is_ours(workspace, &tool.path)).map(|tool| tool.root()).collect();
    let in_root = |root: &Path| {
        let folder = root.join(TOOLS_FOLDER);
        let tools = toolbang_import::survey(workspace, root, &RESERVED_NAMES).imported;
        tools.into_iter().map(move |tool| (folder.join(&tool.name), problems(&tool)))
    };
    roots.into_iter().flat_map(in_root).collect()
}

fn problems(tool: &ImportedTool) -> Vec<Problem> {
    let problem = |&change: &Change| {
        let message = format!("its task (`{}`) {change}", tool.origin);
        // An edited script may no longer need its task.
        let cannot_work = change == Change::Gone && tool.edits == Edits::None;
        if cannot_work { Problem::error(message, tool.advice()) } else { Problem::warning(message, tool.advice()) }
    };
    tool.changes.iter().map(problem).collect()
}

/// Points a problem at the line of the script that names its task.
pub(crate) fn placed(problem: Problem, text: &str) -> Problem {
    let start = text.find("@imported ").or_else(|| text.find("Imported from "));
    let line = |start: usize| Some(start..start + text[start..].lines().next()?.len());
    Problem { span: start.and_then(line), ..problem }
}
