//! A repository's existing tasks become tool scripts.
//!
//! [`survey`] reads `package.json`, justfiles, Taskfiles, mise tasks, makefiles and script folders as text. It starts
//! no process, so it needs no task runner installed and runs none of the repository's code. It writes nothing either.

mod calls;
mod danger;
mod environment;
mod exposure;
mod naming;
mod prose;
mod repository;
mod script;
mod sources;
mod task;
mod template;

use std::collections::HashMap;
use std::path::Path;

pub use repository::{ReadError, Unreadable};
use repository::{Repository, name_of};
use toolbang_shell::packages::Manager;
use toolbang_tools::header;

const TOOLS_FOLDER: &str = ".agents/tools";

/// What a repository has to import.
#[derive(Debug)]
pub struct Survey {
    /// The tasks, by file and in their file's order.
    pub candidates: Vec<Candidate>,
    /// The task files that could not be read.
    pub unreadable: Vec<Unreadable>,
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
    /// Whether the tool is marked `@destructive`.
    pub destructive: bool,
    /// Whether an earlier import already made a tool of it.
    pub imported: bool,
    /// The whole script.
    pub script: String,
}

/// Finds the tasks of the repository at `root`.
///
/// `node_manager` runs its package scripts; without one, npm does. No tool gets one of the `reserved_names`.
pub fn survey(root: &Path, node_manager: Option<Manager>, reserved_names: &[&str]) -> Survey {
    let mut repository = Repository::new(root);
    let all = sources::read_all(&mut repository, node_manager.unwrap_or(Manager::Npm));
    let calls: Vec<_> = all.iter().map(calls::calls).collect();
    let callers = calls::callers(&all, &calls);
    let findings = danger::judge(&all, &calls, &callers).into_iter().zip(environment::reads(&all, &callers));
    let (tasks, findings): (Vec<_>, Vec<_>) = all.iter().zip(findings).filter(|(task, _)| !task.private).unzip();
    let imported = imported_tools(&repository);
    let names = naming::assign(&tasks, &imported, reserved_names);
    let candidates = tasks.into_iter().zip(findings).zip(names).map(|((task, (danger, reads)), name)| Candidate {
        name,
        task: prose::one_line(&task.name),
        file: prose::one_line(&task.file),
        description: script::description(task),
        destructive: danger.destructive,
        imported: imported.contains_key(&script::origin(task)),
        script: script::render(task, danger, &reads),
    });
    Survey { candidates: candidates.collect(), unreadable: repository.unreadable }
}

/// The names of the tools that came from an import, by their origin.
fn imported_tools(repository: &Repository<'_>) -> HashMap<String, String> {
    let files = repository.entries(TOOLS_FOLDER).into_iter().filter(|file| repository.has_file(file));
    let origin_and_name = |file: String| {
        let name = Some(name_of(&file)).filter(|name| !name.contains(|c: char| c == '.' || c.is_control()))?;
        let text = repository.start_of(&file, 16 * 1024).ok()?;
        Some((script::without_tags(&header::parse(&text).header.imported?), name.to_owned()))
    };
    files.filter_map(origin_and_name).collect()
}
