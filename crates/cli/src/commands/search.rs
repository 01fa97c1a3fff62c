//! `toolbang search`: ranks tools and skills together, and installs the model that ranks them by meaning.

use std::io::{IsTerminal, Write};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::{Arc, mpsc};
use std::time::Duration;

use anyhow::{Context, anyhow};
use serde_json::{Value, json};
use toolbang_search::{DEFAULT_HUB, Document, Error, Index, Installation, MODEL_REPOSITORY, Progress, Ranking};
use toolbang_toolbox::{Catalog, Permission, ServerState, Source, Tool, Toolbox, search_folder};
use toolbang_tools::Workspace;
use toolbang_tools::http::{self, with_causes};
use toolbang_tools::output::summary;
use toolbang_tools::skills::Skill;

use super::list;
use crate::runtime;
use crate::terminal::{self, BOLD, DIM, printable};

/// How long a server gets to list its tools, when they are not known from an earlier run.
const SERVER_PATIENCE: Duration = Duration::from_secs(10);
/// How long a search may take before the wait is explained.
const QUIET_WAIT: Duration = Duration::from_secs(1);
const BAR_WIDTH: u64 = 30;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// What you want to do, in plain words
    #[arg(required_unless_present = "download_model")]
    words: Vec<String>,
    /// How many matches to show
    #[arg(long, value_name = "N", default_value = "5")]
    limit: NonZero<usize>,
    /// Print JSON
    #[arg(long)]
    json: bool,
    /// Install the 23 MB model that ranks by meaning, from Hugging Face (or HF_ENDPOINT) or from a folder
    #[arg(long, value_name = "FOLDER", conflicts_with_all = ["words", "limit", "json"])]
    #[expect(clippy::option_option, clippy::doc_markdown, reason = "clap's form of an optional value, and its help")]
    download_model: Option<Option<PathBuf>>,
}

#[derive(Clone, Copy)]
enum Searchable<'a> {
    Tool(&'a Tool, &'a Permission),
    Skill(&'a Skill),
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    match &args.download_model {
        Some(source) => install_model(source.as_deref(), workspace)?,
        None => search(args, workspace)?,
    }
    Ok(ExitCode::SUCCESS)
}

fn search(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<()> {
    let toolbox = Toolbox::new(workspace.clone());
    let catalog = runtime::block_on(explore(&toolbox))?;
    let skills = toolbox.skills(&catalog);
    let tools = catalog.tools.iter().map(|(tool, permission)| Searchable::Tool(tool, permission));
    let entries: Vec<Searchable> = tools.chain(skills.iter().map(Searchable::Skill)).collect();

    let index = Index::new(entries.iter().map(|entry| entry.document()).collect(), search_folder(workspace));
    let Ranking { positions, model_error } = rank(&index, &args.words.join(" "), args.limit.get());
    if let Some(error) = model_error {
        terminal::warning(format_args!("searching by keywords alone: {error}"));
    }
    let found: Vec<Searchable> = positions.into_iter().map(|position| entries[position]).collect();
    if args.json {
        terminal::print_json(&as_json(&found))?;
    } else if !found.is_empty() {
        terminal::print(found.iter().map(|entry| entry.describe()).collect::<String>())?;
    } else if index.uses_model() || entries.is_empty() {
        terminal::note("nothing matches; `toolbang list` shows all there is");
    } else {
        terminal::note("nothing matches these words; after `toolbang search --download-model`, meaning counts too");
    }
    Ok(())
}

/// The catalog, after a warning about each part of it that is missing.
async fn explore(toolbox: &Toolbox) -> anyhow::Result<Arc<Catalog>> {
    let catalog = toolbox.explore(SERVER_PATIENCE).await;
    catalog.notices().into_iter().for_each(terminal::warning);
    for Source { name, state, tools, .. } in catalog.sources() {
        if tools.is_empty() && matches!(state, ServerState::Failed(_) | ServerState::Starting) {
            terminal::warning(format_args!("the server `{name}` gave no tools to search; `toolbang list` says why"));
        }
    }
    toolbox.shut_down().await;
    Ok(catalog)
}

fn rank(index: &Index, query: &str, limit: usize) -> Ranking {
    if !index.uses_model() || !std::io::stderr().is_terminal() {
        return index.search(query, limit);
    }
    std::thread::scope(|scope| {
        let (_searching, finished) = mpsc::channel::<()>();
        scope.spawn(move || {
            if finished.recv_timeout(QUIET_WAIT) == Err(mpsc::RecvTimeoutError::Timeout) {
                terminal::note("the model is reading new descriptions; later searches are quick");
            }
        });
        index.search(query, limit)
    })
}

impl Searchable<'_> {
    fn document(self) -> Document {
        match self {
            Self::Tool(tool, _) => tool.document(),
            Self::Skill(skill) => {
                Document { name: skill.name.clone(), description: skill.description.clone(), parameters: Vec::new() }
            }
        }
    }

    fn describe(self) -> String {
        match self {
            Self::Tool(tool, permission) => list::describe(tool, permission),
            Self::Skill(skill) => {
                let summary = summary(&skill.description, 100);
                let [name, origin, summary] = [&skill.name, &skill.origin, &summary].map(|text| printable(text));
                format!("{BOLD}{name}{BOLD:#}  skill  {DIM}{origin}{DIM:#}\n    {summary}\n")
            }
        }
    }
}

fn as_json(found: &[Searchable]) -> Value {
    let (mut tools, mut skills) = (Vec::new(), Vec::new());
    for entry in found {
        match *entry {
            Searchable::Tool(tool, permission) => tools.push(list::tool_json(tool, permission)),
            Searchable::Skill(Skill { name, description, origin, path, .. }) => skills.push(
                json!({"name": name, "description": description, "origin": origin, "path": path.to_string_lossy()}),
            ),
        }
    }
    json!({"tools": tools, "skills": skills})
}

fn install_model(source: Option<&Path>, workspace: &Workspace) -> anyhow::Result<()> {
    let folder = search_folder(workspace);
    let installation = match source {
        Some(source) => toolbang_search::copy_model(source, &folder)?,
        None => download(workspace, &folder)?,
    };
    let state = match installation {
        Installation::Written => "Installed",
        Installation::AlreadyIntact => "Already installed:",
    };
    let place = toolbang_search::model_folder(&folder);
    let report = format!("{state} {MODEL_REPOSITORY} in {}. Searches rank by meaning too.", place.display());
    Ok(terminal::print(format_args!("{}\n", printable(&report)))?)
}

fn download(workspace: &Workspace, folder: &Path) -> anyhow::Result<Installation> {
    let mirror = workspace.environment.text("HF_ENDPOINT").map(str::trim).filter(|mirror| !mirror.is_empty());
    let hub = mirror.unwrap_or(DEFAULT_HUB);
    let url = reqwest::Url::parse(hub).ok().filter(|url| matches!(url.scheme(), "http" | "https"));
    let client =
        http::client(&url.context("HF_ENDPOINT must be an address that starts with https:// or http://")?, true)?;
    let mut bar = ProgressBar::default();
    runtime::block_on(async {
        let downloaded = toolbang_search::download_model(&client, hub, folder, |progress| bar.draw(progress)).await;
        downloaded.map_err(|error| match error {
            Error::Download { .. } => anyhow!(
                "{}; try again, set HF_ENDPOINT to a mirror, or give --download-model a folder that holds the model",
                with_causes(&error)
            ),
            error => error.into(),
        })
    })
}

/// One line on stderr, if that is a terminal. Dropping it ends the line.
#[derive(Default)]
struct ProgressBar {
    drawn_percent: Option<u64>,
}

impl ProgressBar {
    fn draw(&mut self, Progress { done, total }: Progress) {
        let percent = 100 * done / total.max(1);
        if self.drawn_percent == Some(percent) || !std::io::stderr().is_terminal() {
            return;
        }
        self.drawn_percent = Some(percent);
        let bar: String = (0..BAR_WIDTH).map(|cell| if cell < percent * BAR_WIDTH / 100 { '#' } else { '-' }).collect();
        // The download is worth finishing without anyone watching.
        let _ = write!(std::io::stderr(), "\rDownloading [{bar}] {percent:3}% of {} MB", (total / 1_000_000).max(1));
    }
}

impl Drop for ProgressBar {
    fn drop(&mut self) {
        if self.drawn_percent.is_some() {
            let _ = writeln!(std::io::stderr());
        }
    }
}
