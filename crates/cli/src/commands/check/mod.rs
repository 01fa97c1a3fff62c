//! `toolbang check`.

mod fix;
mod report;
mod script;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::ExitCode;
use std::sync::Arc;

use toolbang_agent::RunSettings;
use toolbang_guard::{GuardSettings, Phantom, PhantomFinder, Rule, TextKind};
use toolbang_mcp::{Inventory, Toolbox};
use toolbang_skills::Skills;
use toolbang_tools::settings::SettingsError;
use toolbang_tools::{Problem, Severity, Skipped, Workspace};

use crate::git_index;

/// Larger files are data or bundles, and only their header is checked.
const MAX_TEXT_BYTES: u64 = 1 << 20;

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Mend the executable bit, CRLF line endings and a byte order mark
    #[arg(long)]
    fix: bool,
    /// Fail on warnings too
    #[arg(long)]
    strict: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

/// The problems of one file, with the text that their spans are in.
struct Findings {
    path: PathBuf,
    text: String,
    problems: Vec<Problem>,
}

impl Findings {
    fn open(path: &Path) -> Self {
        let mut bytes = Vec::new();
        if path.is_file() {
            // A file that cannot be read has a problem that says so already.
            let _ = fs::File::open(path).and_then(|file| {
                std::io::Read::read_to_end(&mut std::io::Read::take(file, MAX_TEXT_BYTES), &mut bytes)
            });
        }
        Self { path: path.to_owned(), text: String::from_utf8_lossy(&bytes).into_owned(), problems: Vec::new() }
    }

    fn of(path: &Path, problem: Problem) -> Self {
        Self { problems: vec![problem], ..Self::open(path) }
    }
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Toolbox::new(workspace.clone(), Vec::new());
    if args.fix {
        fix::mend(workspace, &toolbox)?;
    }
    let inventory = toolbox.inventory();
    let mut files = examine(workspace, &inventory, &toolbox.skills(&inventory));
    files.retain(|file| !file.problems.is_empty());
    if args.json {
        report::print_json(workspace, &files)?;
    } else {
        report::print_text(workspace, &files, &inventory)?;
    }
    let fails = |problem: &Problem| args.strict || problem.severity == Severity::Error;
    Ok(if files.iter().flat_map(|file| &file.problems).any(fails) { ExitCode::FAILURE } else { ExitCode::SUCCESS })
}

fn examine(workspace: &Arc<Workspace>, inventory: &Inventory, skills: &Skills) -> Vec<Findings> {
    let (settings, snapshot) = (&inventory.policy.settings, &inventory.snapshot);
    let guard = GuardSettings::load(settings);
    let finder =
        guard.as_ref().ok().filter(|guard| guard.has(Rule::Phantom)).map(|guard| PhantomFinder::new(workspace, guard));
    let phantoms = |text: &str, kind| {
        finder.iter().flat_map(|finder| finder.in_text(text, kind)).map(|found| phantom(&found)).collect::<Vec<_>>()
    };
    let is_ours = |path: &Path| path.starts_with(&workspace.top) && !path.starts_with(&workspace.dirs.cache);

    let mut files = Vec::new();
    let working = snapshot.tools.iter().map(|tool| (&tool.path, None));
    let skipped = snapshot.skipped.iter().map(|file| (&file.path, Some(&file.problem)));
    for (path, reason) in working.chain(skipped) {
        if is_ours(path) {
            let mut file = Findings::open(path);
            file.problems = script::examine(workspace, &file, reason, &phantoms);
            files.push(file);
        } else if let Some(reason) = reason {
            // A tap's files are not this repository's to mend.
            files.push(Findings::of(path, Problem { severity: Severity::Warning, ..reason.clone() }));
        }
    }
    let modes = git_index::uncommitted_modes(workspace, snapshot).into_iter();
    files.extend(modes.map(|Skipped { path, problem }| Findings::of(&path, problem)));
    files.sort_by(|a, b| a.path.cmp(&b.path));

    let faults = skills
        .skipped()
        .iter()
        .map(|problem| (problem, true))
        .chain(skills.warnings().iter().map(|problem| (problem, false)));
    files.extend(faults.map(|(problem, is_skipped)| skill_findings(problem, is_skipped && is_ours(&problem.path))));
    for (path, kind) in instruction_files(workspace) {
        let mut file = Findings::open(&path);
        file.problems = phantoms(&file.text, kind);
        files.push(file);
    }
    let sections = [guard.as_ref().err().cloned(), RunSettings::load(settings).err()];
    files.extend(
        settings.errors.iter().chain(&inventory.errors).chain(sections.iter().flatten()).map(settings_findings),
    );
    files
}

fn phantom(found: &Phantom) -> Problem {
    let fix = "correct the name, declare the package in the manifest, or list it in `packages` under [guard]";
    Problem::error(found.to_string(), fix).at(found.span.clone())
}

/// What agents read as instructions, and so may copy a command from.
fn instruction_files(workspace: &Workspace) -> Vec<(PathBuf, TextKind)> {
    let guides = workspace.roots().map(|root| root.join("AGENTS.md")).filter(|path| path.is_file());
    let skill_files = workspace.roots().flat_map(|root| {
        let walk =
            walkdir::WalkDir::new(root.join(".agents/skills")).max_depth(8).follow_links(true).sort_by_file_name();
        let inside = |entry: &walkdir::DirEntry| {
            !entry.path_is_symlink()
                || fs::canonicalize(entry.path()).is_ok_and(|target| target.starts_with(&workspace.top))
        };
        let entries = walk.into_iter().filter_entry(move |entry| entry.file_name() != "node_modules" && inside(entry));
        entries.flatten().filter(|entry| entry.file_type().is_file()).map(walkdir::DirEntry::into_path)
    });
    let with_kind = |path: PathBuf| match path
        .extension()
        .map(std::ffi::OsStr::to_ascii_lowercase)
        .as_ref()
        .and_then(|ending| ending.to_str())
    {
        Some("md" | "markdown" | "mdx" | "txt") => (path, TextKind::Markdown),
        Some("sh" | "bash" | "zsh") | None => (path, TextKind::Shell),
        Some(_) => (path, TextKind::Code),
    };
    guides.chain(skill_files).map(with_kind).collect()
}

fn skill_findings(fault: &toolbang_skills::Problem, is_error: bool) -> Findings {
    let mut file = Findings::open(&fault.path);
    let severity = if is_error { Severity::Error } else { Severity::Warning };
    let span = fault.line.and_then(|line| {
        let start: usize = file.text.split_inclusive('\n').take(line.saturating_sub(1)).map(str::len).sum();
        Some(start..start + file.text[start..].lines().next()?.len())
    });
    file.problems.push(Problem { severity, message: fault.reason.clone(), fix: fault.fix.clone(), span });
    file
}

fn settings_findings(error: &SettingsError) -> Findings {
    let problem = Problem::error(&error.message, "correct it; until then these settings are not used");
    Findings::of(&error.path, Problem { span: error.span.clone(), ..problem })
}
