//! `toolbang init`.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, ensure};
use serde_json::json;
use similar::TextDiff;
use toolbang_clients::{Change, Client, ConfigFile, Install, Planned, Setup, ignored_by_git};
use toolbang_toolbox::{Catalog, Toolbox};
use toolbang_tools::{Workspace, atomic};

use super::{import, tap, trust};
use crate::terminal::{self, BOLD, DIM, printable};

/// It has no project file, so its entry is printed.
const DESKTOP: &str = "claude-desktop";

#[derive(clap::Args)]
#[command(
    after_help = "Commit the files that it writes. Run it again when a tool needs a new variable or a longer timeout."
)]
pub(crate) struct Args {
    /// claude, codex, gemini, opencode, cursor, vscode, zed or claude-desktop; by default, those that are detected
    #[arg(long = "client", value_name = "NAME", value_delimiter = ',', value_parser = target)]
    targets: Vec<Target>,
    /// Every client
    #[arg(long, conflicts_with = "targets")]
    all: bool,
    /// Show the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Take out what init put in
    #[arg(long)]
    remove: bool,
}

#[derive(Clone, Copy, PartialEq)]
enum Target {
    Project(Client),
    Desktop,
}

fn target(name: &str) -> Result<Target, String> {
    if name.eq_ignore_ascii_case(DESKTOP) {
        return Ok(Target::Desktop);
    }
    name.parse().map(Target::Project).map_err(|error| format!("{error} or {DESKTOP}"))
}

/// What the client files of this project should say.
pub(super) fn setup(workspace: &Workspace, catalog: &Catalog) -> Setup {
    Setup::new(catalog, Install::detect(workspace, std::env::current_exe().ok().as_deref()))
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let clients = clients(args, workspace);
    let wants_desktop = args.targets.is_empty() || args.targets.contains(&Target::Desktop);
    ensure!(
        workspace.project_root() != workspace.dirs.home,
        "this is your home folder, where these files are your clients' own settings; run `toolbang init` in a project"
    );
    let toolbox = Toolbox::new(workspace.clone());
    let is_setting_up = !args.remove && !args.dry_run;
    if is_setting_up {
        tap::sync_due(workspace);
    }
    if is_setting_up && toolbox.scripts().tools.is_empty() {
        import::offer(workspace, true)?;
    }
    let setup = (!args.remove).then(|| setup(workspace, &toolbox.catalog()));
    let plan = edit_files(args, &clients, setup.as_ref(), workspace);

    let mut text = String::new();
    for planned in &plan {
        let path = workspace.relative(&planned.path).display().to_string();
        match &planned.change {
            Err(error) => terminal::error(format_args!("{path} is left untouched: {error}")),
            Ok(change) if args.dry_run => text += &diff(&path, change),
            Ok(change) if planned.is_due() || !args.remove => {
                writeln!(text, "{:>9} {}", outcome(change), printable(&path))?;
            }
            Ok(_) => {}
        }
    }
    if text.is_empty() && plan.iter().all(|planned| !planned.is_due()) && !plan.is_empty() {
        text += "Nothing to change.\n";
    }
    if is_setting_up {
        let ignored = ignored_by_git(workspace, plan.iter().map(|planned| planned.file));
        for path in &ignored {
            terminal::warning(format_args!(
                "git ignores {}; to share it, change the ignore rule or use `git add --force`",
                path.display()
            ));
        }
        // The scripts that `trust` shows would push the next steps off the screen, so at a terminal those follow it.
        if terminal::is_interactive() {
            terminal::print(std::mem::take(&mut text))?;
            trust::offer(&toolbox, true)?;
        }
        text += &next_steps(&clients, &plan, !ignored.is_empty())?;
        if wants_desktop {
            text += &desktop_entry(workspace)?;
        }
        if clients.is_empty() && args.targets.is_empty() {
            terminal::warning("no client was detected; name one with --client, or use --all");
        }
    }
    terminal::print(text)?;
    if is_setting_up && !terminal::is_interactive() {
        trust::offer(&toolbox, false)?;
    }
    Ok(if plan.iter().all(|planned| planned.change.is_ok()) { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn clients(args: &Args, workspace: &Workspace) -> Vec<Client> {
    let is_chosen = |client: &Client| match &args.targets[..] {
        [] => args.all || args.remove || client.is_detected(workspace),
        named => named.contains(&Target::Project(*client)),
    };
    Client::ALL.into_iter().filter(is_chosen).collect()
}

/// Plans each file's change and, unless this is a dry run, makes it. Without `setup`, our part is taken out.
fn edit_files(args: &Args, clients: &[Client], setup: Option<&Setup>, workspace: &Workspace) -> Vec<Planned> {
    let mut files: Vec<ConfigFile> = clients.iter().flat_map(|client| client.files()).copied().collect();
    let serves_others = || Client::ALL.iter().any(|other| !clients.contains(other) && other.is_set_up(workspace));
    if args.targets != [Target::Desktop] && !(args.remove && serves_others()) {
        files.push(ConfigFile::AgentsMd);
    }
    // A home that cannot be written is no reason not to set up the project.
    let _one_at_a_time = (!args.dry_run).then(|| atomic::lock(&workspace.state_dir().join("init.lock")));
    let edit = |file| {
        let mut planned = Planned::new(workspace, file, setup);
        if !args.dry_run {
            planned.apply(workspace);
        }
        planned
    };
    files.into_iter().map(edit).collect()
}

fn outcome(Change { before, after }: &Change) -> &'static str {
    match (before.is_empty(), after.is_empty()) {
        _ if before == after => "unchanged",
        (true, _) => "created",
        (_, true) => "deleted",
        _ => "updated",
    }
}

fn diff(path: &str, Change { before, after }: &Change) -> String {
    let name = |side: &str, text: &str| if text.is_empty() { "/dev/null".to_owned() } else { format!("{side}/{path}") };
    let lines = TextDiff::from_lines(before, after);
    printable(&lines.unified_diff().header(&name("a", before), &name("b", after)).to_string()).into()
}

fn next_steps(clients: &[Client], plan: &[Planned], some_are_ignored: bool) -> Result<String, std::fmt::Error> {
    let mut text = String::new();
    let has_changed =
        |client: &&Client| plan.iter().any(|planned| planned.is_due() && client.files().contains(&planned.file));
    for client in clients.iter().filter(has_changed) {
        writeln!(text, "  {client:<12} {}", client.trust_step())?;
    }
    if !text.is_empty() {
        let which = if some_are_ignored { "the files that git does not ignore" } else { "these files" };
        text = format!(
            "\n{BOLD}Commit {which}. Then, once on each machine:{BOLD:#}\n{text}\
             `toolbang trust` lets confined tools run unasked, and `toolbang doctor` checks it all.\n"
        );
    }
    Ok(text)
}

/// Absolute paths, as it starts servers in no particular folder and with a bare PATH.
fn desktop_entry(workspace: &Workspace) -> anyhow::Result<String> {
    let executable = std::env::current_exe().context("cannot tell where toolbang is installed")?;
    let (command, root) = (executable.to_string_lossy(), workspace.project_root().to_string_lossy());
    let entry = json!({"toolbang": {"command": command, "args": ["serve", "--root", root]}});
    let entry = json!({"mcpServers": entry}).to_string();
    Ok(format!(
        "\n{DIM}For Claude Desktop, merge this into claude_desktop_config.json:{DIM:#}\n{}\n",
        printable(&entry)
    ))
}
