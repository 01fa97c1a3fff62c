//! `toolbang import`.

mod picker;
mod update;

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use serde_json::{Value, json};
use toolbang_import::{Candidate, Priority, Survey, TOOLS_FOLDER};
use toolbang_toolbox::{RESERVED_NAMES, Toolbox, name_problem};
use toolbang_tools::{Workspace, atomic, nearest};

use crate::terminal::{self, BOLD, RED, count, printable};

#[derive(clap::Args)]
#[command(after_help = "It reads package.json, justfiles, Taskfiles, mise tasks, Makefiles, poe and PDM tasks, \
    deno.json, composer.json, bin/ and scripts/, and runs none of them. With no name it lists the tasks, and a terminal \
    lets you pick.")]
#[expect(clippy::struct_excessive_bools, reason = "each is a flag")]
pub(crate) struct Args {
    /// The tasks to import, by their own names or those of their tools
    names: Vec<String>,
    /// Import the tasks that test, lint, check types, format, build or start the dev server, and the destructive ones
    #[arg(long, conflicts_with_all = ["names", "all", "json"])]
    suggested: bool,
    /// Import every task but helper scripts
    #[arg(long, conflicts_with = "names")]
    all: bool,
    /// Refresh the imported tools that nobody has edited, or those named
    #[arg(long, conflicts_with_all = ["suggested", "all", "rename", "json"])]
    update: bool,
    /// Give the one task named another tool name
    #[arg(long = "as", value_name = "NAME", requires = "names")]
    rename: Option<String>,
    /// Print the scripts and write nothing
    #[arg(long)]
    dry_run: bool,
    /// List the tasks and their scripts as JSON, and write nothing
    #[arg(long, conflicts_with = "all")]
    json: bool,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone());
    let before = toolbox.scripts();
    let status = import_or_list(args, workspace)?;
    if toolbox.scripts().tools != before.tools {
        super::trust::offer(&toolbox, false)?;
    }
    Ok(status)
}

fn import_or_list(args: &Args, workspace: &Workspace) -> anyhow::Result<ExitCode> {
    let Survey { candidates, imported, unreadable, not_read } = survey(workspace);
    for file in &unreadable {
        terminal::warning(format_args!("{} was passed over: {}", file.file, file.reason));
    }
    if args.update {
        update::run(workspace, &imported, &args.names, args.dry_run)?;
        return Ok(if unreadable.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE });
    }
    if args.names.is_empty() && !args.json {
        name_unread(&not_read);
    }
    let mut chosen = args.names.iter().map(|name| named(&candidates, name).cloned()).collect::<Result<Vec<_>, _>>()?;
    if let Some(name) = &args.rename {
        let [only] = &mut chosen[..] else { bail!("--as gives one name, so name one task") };
        if let Some(problem) = name_problem(name) {
            bail!("cannot use --as {name}: {}", problem.message);
        }
        *only = Candidate { name: name.clone(), imported: false, ..only.clone() };
    }
    if chosen.is_empty() {
        chosen = candidates;
    }

    if args.json {
        let unreadable: Value =
            unreadable.iter().map(|file| json!({"file": file.file, "reason": file.reason.to_string()})).collect();
        let tasks: Value = chosen.iter().map(as_json).collect();
        terminal::print_json(&json!({"tasks": tasks, "unreadable": unreadable, "not_read": not_read}))?;
    } else if chosen.is_empty() {
        let root = workspace.project_root().display();
        terminal::note(format_args!("found no tasks in {root}; `toolbang new NAME` writes a tool from scratch"));
    } else if !args.names.is_empty() {
        if let Some(blocked) = chosen.iter().find(|task| !task.imported && is_taken(workspace, task)) {
            bail!("{}", taken_message(blocked));
        }
        import(workspace, &chosen, args.dry_run)?;
    } else if args.suggested || args.all || args.dry_run {
        let least = if args.suggested { Priority::Suggested } else { Priority::Ordinary };
        let (taken, left): (Vec<_>, Vec<_>) = chosen.into_iter().partition(|task| task.priority <= least);
        import(workspace, &taken, args.dry_run)?;
        let left = left.iter().filter(|task| !task.imported).count();
        if left > 0 {
            let left = count(left, if args.suggested { "other task" } else { "helper script" });
            terminal::note(format_args!("passed over {left}; see `toolbang import`, and import any by name"));
        }
    } else if terminal::is_interactive() {
        import(workspace, &picker::pick(chosen)?, false)?;
    } else {
        let advice = advice(&chosen);
        terminal::print(picker::listing(chosen)?)?;
        terminal::note(advice);
    }
    let is_incomplete = !unreadable.is_empty() && (args.all || args.suggested);
    Ok(if is_incomplete { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

/// For a repository with no tools: lets the person pick from its tasks if `may_ask`, or else says how to get some.
pub(crate) fn offer(workspace: &Workspace, may_ask: bool) -> anyhow::Result<()> {
    let Survey { candidates, not_read, .. } = survey(workspace);
    name_unread(&not_read);
    if candidates.is_empty() {
        terminal::note("there are no tools yet; `toolbang new NAME` writes one");
    } else if may_ask && terminal::is_interactive() {
        let tasks = count(candidates.len(), "task");
        terminal::note(format_args!("there are no tools yet, but the repository has {tasks} to make them from"));
        import(workspace, &picker::pick(candidates)?, false)?;
    } else {
        terminal::note(format_args!("there are no tools yet; {}", advice(&candidates)));
    }
    Ok(())
}

fn survey(workspace: &Workspace) -> Survey {
    toolbang_import::survey(workspace, workspace.project_root(), &RESERVED_NAMES)
}

fn name_unread(files: &[String]) {
    if !files.is_empty() {
        let files = abridged(files.iter().map(String::as_str));
        terminal::note(format_args!("tasks in {files} are not read; `toolbang new NAME -- COMMAND` wraps one"));
    }
}

/// The commands to go on with, for someone who cannot be asked.
fn advice(candidates: &[Candidate]) -> String {
    let suggested = candidates.iter().filter(|task| task.priority == Priority::Suggested && !task.imported);
    match abridged(suggested.map(|task| task.name.as_str())).as_str() {
        "" => "import some tasks with `toolbang import NAME...`, or all with `toolbang import --all`".to_owned(),
        names => {
            format!("`toolbang import --suggested` makes tools of {names}; `toolbang import NAME...` takes any task")
        }
    }
}

/// The first dozen names, and how many more there are.
fn abridged<'a>(mut names: impl Iterator<Item = &'a str>) -> String {
    let first = names.by_ref().take(12).collect::<Vec<_>>().join(", ");
    match names.count() {
        0 => first,
        more => format!("{first} and {more} more"),
    }
}

/// The task whose tool would have this name, or else the first that has it as its own.
fn named<'a>(candidates: &'a [Candidate], name: &str) -> anyhow::Result<&'a Candidate> {
    let by_task = || candidates.iter().find(|task| task.task == name.trim_start_matches("./"));
    candidates.iter().find(|task| task.name == name).or_else(by_task).ok_or_else(|| {
        match nearest(name, candidates.iter().map(|task| task.name.as_str())) {
            Some(near) => anyhow!("there is no task `{name}`; did you mean `{near}`?"),
            None => anyhow!("there is no task `{name}`; `toolbang import` lists them"),
        }
    })
}

fn import(workspace: &Workspace, chosen: &[Candidate], dry_run: bool) -> anyhow::Result<()> {
    // The report comes last, so that a reader who stops early cannot stop the import.
    let mut report = String::new();
    for task in chosen {
        let path = tool_path(workspace, task);
        let shown = workspace.relative(&path);
        let shown = shown.display();
        if task.imported {
            terminal::note(format_args!("`{}` is already imported, as {shown}", task.task));
        } else if is_taken(workspace, task) {
            terminal::note(taken_message(task));
        } else if dry_run {
            writeln!(report, "{BOLD}{shown}{BOLD:#}\n{}", printable(&task.script))?;
        } else {
            match atomic::create_executable(&path, task.script.as_bytes()) {
                Err(error) if error.kind() == ErrorKind::AlreadyExists && is_taken(workspace, task) => {
                    terminal::note(taken_message(task));
                }
                written => {
                    written.with_context(|| format!("cannot write {shown}"))?;
                    let mark = if task.destructive { format!("  {RED}destructive{RED:#}") } else { String::new() };
                    writeln!(report, "Created {shown}{mark}")?;
                }
            }
        }
    }
    Ok(terminal::print(report)?)
}

fn tool_path(workspace: &Workspace, task: &Candidate) -> PathBuf {
    workspace.project_root().join(TOOLS_FOLDER).join(&task.name)
}

fn is_taken(workspace: &Workspace, task: &Candidate) -> bool {
    tool_path(workspace, task).symlink_metadata().is_ok()
}

fn taken_message(task: &Candidate) -> String {
    format!("a tool `{0}` exists and is kept; to import this task too, run `toolbang import {0} --as NAME`", task.name)
}

fn as_json(task: &Candidate) -> Value {
    json!({
        "name": task.name,
        "task": task.task,
        "file": task.file,
        "description": task.description,
        "destructive": task.destructive,
        "suggested": task.priority == Priority::Suggested,
        "helper": task.priority == Priority::Helper,
        "imported": task.imported,
        "script": task.script,
    })
}
