//! A repository's existing tasks become tool scripts.
//!
//! [`survey`] reads manifests, task runners' files and script folders as text. It starts no process, so it needs no
//! task runner installed and runs none of the repository's code. It writes nothing either.

mod calls;
mod checksum;
mod danger;
mod description;
mod environment;
mod exposure;
mod imported;
mod naming;
mod prose;
mod purpose;
mod repository;
mod run_tags;
mod script;
mod selection;
mod sources;
mod task;
mod template;

use std::collections::HashMap;
use std::path::Path;

pub use imported::{Change, Edits, ImportedTool};
use purpose::Purpose;
use repository::Repository;
pub use repository::{ReadError, Unreadable};
use script::Draft;
use task::{Source, Task};
use toolbang_shell::packages::{Manager, node_manager};
use toolbang_tools::Workspace;

/// Where imported tools go, relative to the root.
pub const TOOLS_FOLDER: &str = ".agents/tools";

/// What a repository has to import, and what it has imported.
#[derive(Debug)]
pub struct Survey {
    /// The tasks, by file and in their file's order.
    pub candidates: Vec<Candidate>,
    /// The tools that earlier imports made.
    pub imported: Vec<ImportedTool>,
    /// The task files that could not be read.
    pub unreadable: Vec<Unreadable>,
    /// The task files of a kind, or in a place, that is not read.
    pub not_read: Vec<String>,
}

/// A task, and the tool that it would become. Its texts hold no control characters but the script's line ends.
#[derive(Debug, Clone)]
pub struct Candidate {
    /// The tool's name: valid, and distinct among the candidates.
    pub name: String,
    /// The task's own name.
    pub task: String,
    /// The file that defines the task, relative to the root.
    pub file: String,
    /// The tool's description.
    pub description: String,
    /// How much the task is worth a tool.
    pub priority: Priority,
    /// Whether the tool is marked `@destructive`.
    pub destructive: bool,
    /// Whether an earlier import already made a tool of it.
    pub imported: bool,
    /// The whole script.
    pub script: String,
}

/// How much a task is worth a tool, from most to least.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Priority {
    /// It tests, lints, checks types, formats, builds or starts the development server, or it is destructive.
    Suggested,
    /// Any other task.
    Ordinary,
    /// A script that serves other tasks or a one-off need. It is imported only by name.
    Helper,
}

/// Finds the tasks of the project at `root`, which is one of the workspace's roots.
///
/// No tool gets one of the `reserved_names`.
pub fn survey(workspace: &Workspace, root: &Path, reserved_names: &[&str]) -> Survey {
    let manager = node_manager(workspace.roots().skip_while(|folder| *folder != root));
    let mut repository = Repository::new(root);
    let tasks = sources::read_all(&mut repository, manager.unwrap_or(Manager::Npm));
    let (drafts, priorities) = examine(&tasks);

    let files = imported::tool_files(&repository);
    let positions = imported::tasks_of(&files, &drafts);
    let named = files
        .iter()
        .zip(&positions)
        .map(|(file, at)| (at.map_or_else(|| file.origin.clone(), |at| script::origin(&tasks[at])), file.name.clone()));
    let candidates = candidates(&drafts, &priorities, &named.collect(), reserved_names);
    let compare = |(file, at): (imported::ToolFile, Option<usize>)| {
        if let Some(at) = at {
            return file.compare(&drafts[at]);
        }
        // A broken file also hides the files that it includes.
        let path = file.origin.split(": ").next().unwrap_or_default();
        let is_hidden = !repository.unreadable.is_empty() && tasks.iter().all(|task| task.file != path);
        let may_exist = repository.has_file(path) && (is_hidden || path == file.origin);
        file.without_task(may_exist)
    };
    let imported = files.into_iter().zip(positions).map(compare).collect();
    Survey { candidates, imported, not_read: sources::unread_files(&repository), unreadable: repository.unreadable }
}

/// Works out, for each task, what its tool would say and how much it is worth one.
fn examine(tasks: &[Task]) -> (Vec<Draft<'_>>, Vec<Priority>) {
    let calls: Vec<_> = tasks.iter().map(calls::calls).collect();
    let callers = calls::callers(tasks, &calls);
    let purposes: Vec<_> = tasks.iter().map(Purpose::of).collect();
    let dangers = danger::judge(tasks, &calls, &callers);
    let run_tags = run_tags::judge(tasks, &purposes, &calls, &callers, &dangers);
    let helpers = selection::helpers(tasks, &callers);
    let has_tool = |at: usize| !tasks[at].private && !helpers[at];
    let everyday = selection::everyday(tasks, &purposes, |at| has_tool(at) && !dangers[at].destructive);
    let priority = |at: usize| match helpers[at] {
        true => Priority::Helper,
        false if dangers[at].destructive || everyday.contains(&at) => Priority::Suggested,
        false => Priority::Ordinary,
    };

    let scripts: HashMap<&str, &Task> =
        tasks.iter().filter(|task| task.source == Source::Script).map(|task| (task.name.as_str(), task)).collect();
    let steps = danger::steps(tasks, &calls, &callers, &dangers, has_tool);
    let drafts = steps.into_iter().zip(environment::reads(tasks, &callers)).enumerate().map(|(at, (steps, reads))| {
        let task = &tasks[at];
        let mut run = calls[at].iter().filter_map(|call| scripts.get(call.name.as_str()).copied());
        let script = run.next().filter(|_| run.next().is_none() && task.body.trim().lines().count() == 1);
        let description = description::describe(task, &purposes[at], &calls[at], script);
        Draft { task, description, danger: dangers[at], run_tags: run_tags[at], steps, reads }
    });
    (drafts.collect(), (0..tasks.len()).map(priority).collect())
}

/// `imported` gives the name that an earlier import left, by origin.
fn candidates(
    drafts: &[Draft<'_>],
    priorities: &[Priority],
    imported: &HashMap<String, String>,
    reserved_names: &[&str],
) -> Vec<Candidate> {
    let public: Vec<_> = drafts.iter().zip(priorities).filter(|(draft, _)| !draft.task.private).collect();
    let tasks: Vec<&Task> = public.iter().map(|(draft, _)| draft.task).collect();
    let names = naming::assign(&tasks, imported, reserved_names);
    let candidate = |((draft, &priority), name): ((&Draft<'_>, &Priority), String)| Candidate {
        name,
        task: prose::one_line(&draft.task.name),
        file: prose::one_line(&draft.task.file),
        description: draft.description.clone(),
        priority,
        destructive: draft.danger.destructive,
        imported: imported.contains_key(&script::origin(draft.task)),
        script: draft.script(),
    };
    public.into_iter().zip(names).map(candidate).collect()
}
