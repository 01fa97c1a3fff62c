//! Finds mistakes in a workspace's tools, skills, instructions and settings, and [`mend`]s how scripts were saved.
//!
//! Nothing here runs a repository's code, and nothing prints.

mod confinement;
mod fix;
mod git_index;
mod imports;
mod inputs;
mod instructions;
mod script;

use std::path::{Path, PathBuf};

use toolbang_agent::RunSettings;
use toolbang_guard::{GuardSettings, PhantomFinder, Rule, TextKind};
use toolbang_toolbox::{Catalog, Toolbox};
use toolbang_tools::{Diagnostic, MissingTap, Problem, Severity, Workspace, text};

pub use self::fix::{MendError, Mended, mend};
pub use self::git_index::uncommitted_modes;

/// The problems of one file, with the text that their spans are in.
#[derive(Debug)]
pub struct CheckedFile {
    /// The file.
    pub path: PathBuf,
    /// Its first mebibyte. Larger files are data or bundles, and the rest is not checked.
    pub text: String,
    /// What is wrong with it.
    pub problems: Vec<Problem>,
}

impl CheckedFile {
    fn open(path: &Path) -> Self {
        // A file that cannot be read has a problem that says so already.
        let bytes = text::read_start(path, text::MAX_FILE_BYTES).unwrap_or_default();
        Self { path: path.to_owned(), text: String::from_utf8_lossy(&bytes).into_owned(), problems: Vec::new() }
    }
}

impl From<Diagnostic> for CheckedFile {
    fn from(Diagnostic { path, line, mut problem }: Diagnostic) -> Self {
        let file = Self::open(&path);
        let whole_line = |number: usize| {
            let start: usize = file.text.split_inclusive('\n').take(number.saturating_sub(1)).map(str::len).sum();
            Some(start..start + file.text[start..].lines().next()?.len())
        };
        problem.span = problem.span.or_else(|| whole_line(line?));
        Self { problems: vec![problem], ..file }
    }
}

/// Every file that has a problem.
pub fn examine(toolbox: &Toolbox, catalog: &Catalog) -> Vec<CheckedFile> {
    let (workspace, settings) = (toolbox.workspace(), &catalog.policy.settings);
    let guard = GuardSettings::load(settings);
    let with_rule = guard.as_ref().ok().filter(|guard| guard.has(Rule::Phantom));
    let phantoms = Phantoms(with_rule.map(|guard| PhantomFinder::new(workspace, guard)));

    let mut files = examine_scripts(workspace, catalog, &phantoms);
    let skills = toolbox.skills(catalog);
    files.extend(skills.skipped().iter().chain(skills.warnings()).map(|fault| weighed(workspace, fault).into()));
    files.extend(instructions::files(workspace).map(|(path, kind)| {
        let file = CheckedFile::open(&path);
        CheckedFile { problems: phantoms.in_text(&file.text, kind), ..file }
    }));
    let sections = [guard.err(), RunSettings::load(settings).err()].into_iter().flatten().map(|fault| *fault);
    let missing_taps = catalog.scripts.missing_taps.iter().map(MissingTap::diagnostic);
    let faults = catalog.policy.faults.iter().chain(&catalog.faults).cloned().chain(sections).chain(missing_taps);
    files.extend(faults.map(CheckedFile::from));
    files.retain(|file| !file.problems.is_empty());
    files
}

fn examine_scripts(workspace: &Workspace, catalog: &Catalog, phantoms: &Phantoms) -> Vec<CheckedFile> {
    let working = catalog.scripts.tools.iter().map(|script| (&script.path, None));
    let skipped = catalog.scripts.skipped.iter().map(|reason| (&reason.path, Some(reason)));
    let mut outdated = imports::examine(workspace, catalog);
    let mut files: Vec<CheckedFile> = Vec::new();
    for (path, reason) in working.chain(skipped) {
        if !is_ours(workspace, path) {
            files.extend(reason.map(|reason| weighed(workspace, reason).into()));
            continue;
        }
        let file = CheckedFile::open(path);
        let mut problems = script::examine(workspace, catalog, &file, reason.map(|reason| &reason.problem), phantoms);
        let of_task = outdated.remove(path).unwrap_or_default();
        problems.extend(of_task.into_iter().map(|problem| imports::placed(problem, &file.text)));
        files.push(CheckedFile { problems, ..file });
    }
    files.extend(uncommitted_modes(workspace, &catalog.scripts).into_iter().map(CheckedFile::from));
    files.sort_by(|a, b| a.path.cmp(&b.path));
    files
}

/// Whether the file is this repository's to mend, unlike a tap's or the user's.
fn is_ours(workspace: &Workspace, path: &Path) -> bool {
    path.starts_with(&workspace.top) && !path.starts_with(&workspace.dirs.cache)
}

/// A fault in somebody else's file must not fail this repository's check.
fn weighed(workspace: &Workspace, fault: &Diagnostic) -> Diagnostic {
    let mut fault = fault.clone();
    if !is_ours(workspace, &fault.path) {
        fault.problem.severity = Severity::Warning;
    }
    fault
}

/// Finds packages that nothing vouches for, unless settings have turned that rule off.
struct Phantoms(Option<PhantomFinder>);

impl Phantoms {
    fn in_text(&self, text: &str, kind: TextKind) -> Vec<Problem> {
        let fix = "correct the name, declare the package in the manifest, or list it in `packages` under [guard]";
        let found = self.0.iter().flat_map(|finder| finder.in_text(text, kind));
        found.map(|phantom| Problem::error(phantom.to_string(), fix).at(phantom.span)).collect()
    }
}
