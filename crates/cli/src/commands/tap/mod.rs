//! `toolbang tap`.

mod due;
mod report;

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{anyhow, bail};
use serde_json::{Value, json};
use toolbang_taps::{Attendance, Cache, Fetched, Request, Update};
use toolbang_toolbox::Toolbox;
use toolbang_tools::lock::{Lock, Pin, Scope};
use toolbang_tools::{Origin, Workspace, nearest};

pub(crate) use self::due::{keep_synced, sync_due};
use crate::terminal::{self, BOLD, DIM, YELLOW, count, printable};

const UNATTENDED_LIMIT: Duration = Duration::from_mins(10);

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Work on your own taps, which apply in every repository
    #[arg(long, short, global = true)]
    global: bool,
    #[command(subcommand)]
    command: Option<Command>,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Fetch a tap and pin its commit
    Add {
        /// owner/repo on GitHub (optionally with @REF), a git URL, or a folder
        source: String,
        /// The branch, tag or commit to follow, if not the default branch
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
        /// Take only these tools
        #[arg(long, value_name = "TOOL", value_delimiter = ',')]
        only: Vec<String>,
        /// Take every tool again, after an earlier --only
        #[arg(long, conflicts_with = "only")]
        all: bool,
        /// What to call it, if not by its repository's name
        #[arg(long)]
        name: Option<String>,
    },
    /// Show the taps, their commits and their tools
    List {
        /// Print JSON
        #[arg(long)]
        json: bool,
    },
    /// Fetch the pinned commits that are missing
    Sync,
    /// Move pins to what their refs name now, and show what changed
    Update {
        /// The taps to move, if not all
        names: Vec<String>,
        /// Follow this branch, tag or commit from now on
        #[arg(long = "ref", value_name = "REF")]
        reference: Option<String>,
        /// Show the changes and move nothing
        #[arg(long)]
        dry_run: bool,
    },
    /// Stop using a tap
    Remove {
        /// The tap's name
        name: String,
    },
}

/// A pin, and the lock file that it is in.
#[derive(Clone)]
struct Tap {
    pin: Pin,
    scope: Scope,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let shown = || -> anyhow::Result<_> {
        Ok(taps(workspace, |is_global| is_global || !args.global)?
            .into_iter()
            .filter(|tap| tap.scope.is_global || !args.global))
    };
    let all_went_well = match args.command.as_ref().unwrap_or(&Command::List { json: false }) {
        Command::Add { source, reference, only, all, name } => {
            let only = (*all || !only.is_empty()).then_some(&only[..]);
            let request = Request { source, name: name.as_deref(), reference: reference.as_deref(), only };
            add(workspace, args.global, request).map(|()| true)?
        }
        Command::List { json } => list(workspace, &shown()?.collect::<Vec<_>>(), *json).map(|()| true)?,
        Command::Sync => {
            let pins: Vec<Pin> = shown()?.map(|tap| tap.pin).collect();
            let synced = sync(workspace, &pins);
            if synced {
                terminal::print(format_args!("{} in sync\n", count(pins.len(), "tap")))?;
            }
            synced
        }
        Command::Update { names, reference, dry_run } => {
            update(workspace, &chosen(workspace, names, args.global)?, reference.as_deref(), *dry_run)?
        }
        Command::Remove { name } => {
            for Tap { pin, scope } in chosen(workspace, std::slice::from_ref(name), args.global)? {
                toolbang_taps::remove(workspace, &scope, &pin)?;
                terminal::print(format_args!("Removed {}\n", pin.name))?;
            }
            true
        }
    };
    Ok(if all_went_well { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

fn add(workspace: &Arc<Workspace>, global: bool, request: Request<'_>) -> anyhow::Result<()> {
    let scope = if global { Scope::global(workspace) } else { Scope::project(workspace.project_root()) };
    let (pin, fetched) = toolbang_taps::add(&cache(workspace), &scope, request)?;
    warn_of_dropped_links(&fetched);
    let scripts = Toolbox::new(workspace.clone()).scripts();
    for skipped in scripts.skipped.iter().filter(|skipped| skipped.path.starts_with(&fetched.folder)) {
        let file = skipped.path.file_name().unwrap_or_default().display();
        terminal::warning(format_args!("the tap's {file} is skipped: {}", skipped.problem.message));
    }
    let own = scripts.tools.iter().filter(|tool| tool.folder.origin == Origin::Tap(pin.name.clone()));
    let names: Vec<&str> = own.map(|tool| tool.name.as_str()).collect();
    let tools =
        format!("{}{}{}", count(names.len(), "tool"), if names.is_empty() { "" } else { ": " }, names.join(", "));
    terminal::print(format_args!("Added {BOLD}{}{BOLD:#} from {} with {tools}\n", pin.name, place(&pin)))?;
    if !global && pin.source.starts_with('/') {
        terminal::note("the source is a folder on this machine; teammates need a URL");
    } else if !global {
        terminal::note(format_args!("commit {} to share it", workspace.relative(&scope.lock_path).display()));
    }
    Ok(())
}

fn list(workspace: &Workspace, taps: &[Tap], as_json: bool) -> anyhow::Result<()> {
    let tools = |pin: &Pin| {
        let mut names = toolbang_taps::tool_names(&pin.checkout(&workspace.dirs));
        names.retain(|name| pin.only.is_empty() || pin.only.contains(name));
        names
    };
    if as_json {
        let taps = taps.iter().map(|Tap { pin, scope }| {
            json!({
                "name": pin.name,
                "source": pin.source,
                "ref": pin.reference,
                "commit": pin.commit,
                "only": pin.only,
                "global": scope.is_global,
                "fetched": pin.is_fetched(&workspace.dirs),
                "tools": tools(pin),
            })
        });
        return Ok(terminal::print_json(&json!({"taps": taps.collect::<Value>()}))?);
    }
    let mut text = String::new();
    for Tap { pin, scope } in taps {
        let scope = if scope.is_global { "  global" } else { "" };
        writeln!(text, "{BOLD}{}{BOLD:#}  {}{DIM}{scope}{DIM:#}", pin.name, place(pin))?;
        match tools(pin) {
            _ if !pin.is_fetched(&workspace.dirs) => {
                writeln!(text, "    {YELLOW}not fetched: run `toolbang tap sync`{YELLOW:#}")
            }
            names if names.is_empty() => writeln!(text, "    no tools"),
            names => writeln!(text, "    {}", names.join(", ")),
        }?;
    }
    Ok(terminal::print(if taps.is_empty() { "No taps. Add one with `toolbang tap add owner/repo`.\n" } else { &text })?)
}

/// Fetches each pin that is missing, going on after a failure. Returns whether all are there.
fn sync(workspace: &Workspace, pins: &[Pin]) -> bool {
    let mut all_synced = true;
    for pin in pins.iter().filter(|pin| !pin.is_fetched(&workspace.dirs)) {
        match cache(workspace).sync(pin) {
            Ok(fetched) => {
                terminal::note(format_args!("fetched `{}` from {}", pin.name, place(pin)));
                warn_of_dropped_links(&fetched);
            }
            Err(error) => {
                terminal::error(format_args!("the tap `{}` is not synced: {error}", pin.name));
                all_synced = false;
            }
        }
    }
    all_synced
}

/// Moves each pin, going on after a failure. Returns whether none failed.
fn update(workspace: &Workspace, taps: &[Tap], reference: Option<&str>, dry_run: bool) -> anyhow::Result<bool> {
    if reference.is_some() && taps.len() != 1 {
        bail!("--ref moves one tap; name it");
    }
    if taps.is_empty() {
        terminal::note("there are no taps to update here; --global updates your own");
    }
    let mut all_updated = true;
    for Tap { pin, scope } in taps {
        match Update::find(&cache(workspace), pin, reference) {
            Ok(update) => {
                warn_of_dropped_links(&update.after);
                if !dry_run {
                    update.apply(workspace, scope)?;
                }
                terminal::print(report::describe(&update)?)?;
            }
            Err(error) => {
                terminal::error(format_args!("the tap `{}` is not updated: {error}", pin.name));
                all_updated = false;
            }
        }
    }
    Ok(all_updated)
}

/// Every tap, first the one that wins. A broken lock file is an error only if it `matters`, given whether it is global.
fn taps(workspace: &Workspace, matters: impl Fn(bool) -> bool) -> anyhow::Result<Vec<Tap>> {
    let mut taps = Vec::new();
    for scope in Scope::all(workspace) {
        let lock = match Lock::read(&scope.lock_path) {
            Err(_) if !matters(scope.is_global) => continue,
            lock => lock?,
        };
        taps.extend(lock.taps.into_iter().map(|pin| Tap { pin, scope: scope.clone() }));
    }
    Ok(taps)
}

/// The taps of these names, or all, among the user's own or among the project's.
fn chosen(workspace: &Workspace, names: &[String], global: bool) -> anyhow::Result<Vec<Tap>> {
    let (within, beyond): (Vec<_>, Vec<_>) =
        taps(workspace, |is_global| is_global == global)?.into_iter().partition(|tap| tap.scope.is_global == global);
    let find = |name: &String| {
        let is_meant = |tap: &&Tap| {
            tap.pin.name == *name || tap.pin.source == *name || tap.pin.source.ends_with(&format!("/{name}"))
        };
        within.iter().find(|tap| tap.pin.name == *name).or_else(|| within.iter().find(is_meant)).cloned().ok_or_else(
            || match nearest(name, within.iter().map(|tap| tap.pin.name.as_str())) {
                _ if beyond.iter().any(|tap| is_meant(&tap)) && global => {
                    anyhow!("`{name}` is the project's tap; leave out --global")
                }
                _ if beyond.iter().any(|tap| is_meant(&tap)) => {
                    anyhow!("`{name}` is one of your own taps; add --global")
                }
                Some(near) => anyhow!("there is no tap `{name}`; did you mean `{near}`?"),
                None => anyhow!("there is no tap `{name}`; `toolbang tap list` shows them"),
            },
        )
    };
    if names.is_empty() { Ok(within) } else { names.iter().map(find).collect() }
}

fn cache(workspace: &Workspace) -> Cache<'_> {
    let is_attended = terminal::is_interactive();
    Cache {
        workspace,
        attendance: if is_attended { Attendance::Attended } else { Attendance::Unattended(UNATTENDED_LIMIT) },
    }
}

fn warn_of_dropped_links(fetched: &Fetched) {
    for link in &fetched.dropped_links {
        terminal::warning(format_args!("{} is left out: it is a link that may lead out of the tap", link.display()));
    }
}

/// `https://github.com/acme/tools at v2 (5d1c0f6e0b)`.
fn place(pin: &Pin) -> String {
    let commit = short(&pin.commit);
    let version = pin.reference.as_ref().map_or_else(|| commit.to_owned(), |name| format!("{name} ({commit})"));
    printable(&format!("{} at {version}", pin.source)).into_owned()
}

fn short(commit: &str) -> &str {
    commit.get(..10).unwrap_or(commit)
}
