//! `toolbang import`.

use std::fmt::Write;
use std::io::ErrorKind;
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, anyhow, bail};
use serde_json::{Value, json};
use toolbang_import::{Candidate, Survey};
use toolbang_toolbox::{RESERVED_NAMES, name_problem};
use toolbang_tools::output::abbreviate;
use toolbang_tools::{Workspace, atomic, nearest};

use crate::terminal::{self, BOLD, DIM, GREEN, RED, count, printable};

#[derive(clap::Args)]
#[command(
    after_help = "It reads package.json, justfiles, Taskfiles, mise tasks, Makefiles, bin/ and scripts/, and runs \
    none of them. With no name it lists the tasks, and a terminal lets you pick."
)]
pub(crate) struct Args {
    /// The tasks to import, by their own names or those of their tools
    names: Vec<String>,
    /// Import every task
    #[arg(long, conflicts_with = "names")]
    all: bool,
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
    let Survey { candidates, unreadable } = survey(workspace);
    for file in &unreadable {
        terminal::warning(format_args!("{} was passed over: {}", file.file, file.reason));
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
        terminal::print_json(
            &json!({"tasks": chosen.iter().map(as_json).collect::<Value>(), "unreadable": unreadable}),
        )?;
    } else if chosen.is_empty() {
        let root = workspace.project_root().display();
        terminal::note(format_args!("found no tasks in {root}; `toolbang new NAME` writes a tool from scratch"));
    } else if !args.names.is_empty() {
        if let Some(blocked) = chosen.iter().find(|task| !task.imported && is_taken(workspace, task)) {
            bail!("{}", taken_message(blocked));
        }
        import(workspace, &chosen, args.dry_run)?;
    } else if args.all || args.dry_run {
        import(workspace, &chosen, args.dry_run)?;
    } else if terminal::is_interactive() {
        import(workspace, &pick(&chosen)?, false)?;
    } else {
        terminal::print(listing(&chosen)?)?;
        terminal::note("import some with `toolbang import NAME...`, or all with `toolbang import --all`");
    }
    Ok(if unreadable.is_empty() || !args.all { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// For a repository with no tools: lets the person pick from its tasks if `may_ask`, or else says how to get some.
pub(crate) fn offer(workspace: &Workspace, may_ask: bool) -> anyhow::Result<()> {
    let candidates = survey(workspace).candidates;
    let tasks = count(candidates.len(), "task");
    if candidates.is_empty() {
        terminal::note("there are no tools yet; `toolbang new NAME` writes one");
    } else if may_ask && terminal::is_interactive() {
        terminal::note(format_args!("there are no tools yet, but the repository has {tasks} to make them from"));
        import(workspace, &pick(&candidates)?, false)?;
    } else {
        terminal::note(format_args!(
            "there are no tools yet; `toolbang import --all` makes them from the repository's {tasks}"
        ));
    }
    Ok(())
}

fn survey(workspace: &Workspace) -> Survey {
    let root = workspace.project_root();
    let manager = toolbang_shell::packages::node_manager(workspace.roots().skip_while(|folder| *folder != root));
    toolbang_import::survey(root, manager, &RESERVED_NAMES)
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

fn pick(candidates: &[Candidate]) -> anyhow::Result<Vec<Candidate>> {
    terminal::print(listing(candidates)?)?;
    loop {
        let answer = terminal::ask("\nImport which? Give numbers (1 3-5), names or `all`; Enter for none:")?;
        let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
        match words.map(|word| picked_by(candidates, word)).collect::<anyhow::Result<Vec<_>>>() {
            Ok(picked) => return Ok(picked.concat()),
            Err(error) => terminal::error(error),
        }
    }
}

fn picked_by<'a>(candidates: &'a [Candidate], word: &str) -> anyhow::Result<&'a [Candidate]> {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    match (first.parse::<usize>(), last.parse::<usize>()) {
        _ if word.eq_ignore_ascii_case("all") => Ok(candidates),
        (Ok(first), Ok(last)) => {
            let range = first.checked_sub(1).and_then(|first| candidates.get(first..last));
            range
                .filter(|range| !range.is_empty())
                .with_context(|| format!("the numbers run from 1 to {}", candidates.len()))
        }
        _ => named(candidates, word).map(std::slice::from_ref),
    }
}

fn listing(candidates: &[Candidate]) -> Result<String, std::fmt::Error> {
    let width = candidates.iter().map(|task| task.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    let mut file = "";
    for (number, task) in (1..).zip(candidates) {
        if task.file != file && task.file != task.task {
            writeln!(text, "{BOLD}{}{BOLD:#}", printable(&task.file))?;
        } else if task.file == task.task && folder_of(file) != folder_of(&task.file) {
            writeln!(text, "{BOLD}{}/{BOLD:#}", printable(folder_of(&task.file)))?;
        }
        file = &task.file;
        let mark = match task {
            Candidate { imported: true, .. } => format!("{GREEN}imported{GREEN:#} "),
            Candidate { destructive: true, .. } => format!("{RED}destructive{RED:#} "),
            _ => String::new(),
        };
        let description = abbreviate(&task.description, 80);
        writeln!(text, "{DIM}{number:>4}{DIM:#}  {:width$}  {mark}{}", task.name, printable(&description))?;
    }
    Ok(text)
}

fn folder_of(file: &str) -> &str {
    file.rsplit_once('/').map_or("", |(folder, _)| folder)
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
    workspace.project_root().join(".agents/tools").join(&task.name)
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
        "imported": task.imported,
        "script": task.script,
    })
}
