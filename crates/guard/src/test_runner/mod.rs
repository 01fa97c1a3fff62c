//! The test-runner rule: jest, vitest and mocha are denied in a package that plainly uses another runner.
//!
//! It never rewrites, because the runners differ in how they pick tests and in what their options mean.

mod runner;

use std::fmt::Write;
use std::path::{Path, PathBuf};

use toolbang_shell::packages::{Install, NodeWorkspace, PackageJson, Registry, node_manager};
use toolbang_shell::{Argument, CommandLine, Invocation, Names, Word, quote};
use toolbang_tools::Workspace;

use self::runner::TestRunner;
use crate::projects::workspace_at;
use crate::{Rule, Stop};

/// Options with which a runner is being set up or asked about, and runs no test.
const SETS_UP: Names = Names("init --init --version -v -V");

/// Options that only keep a runner from watching, which the suggested command never does.
const RUNS_ONCE: Names = Names("--run --ci --watchAll --no-watch --exit --forceExit");

/// No more words of a command are looked up as paths.
const MAX_PATHS: usize = 8;

pub(crate) fn inspect(invocation: &Invocation, line: &CommandLine, home: &Workspace) -> Option<Stop> {
    if !matches!(invocation.program(), "jest" | "vitest" | "mocha") || is_deliberate(invocation, line) {
        return None;
    }
    let typed = TestRunner::started_by(invocation)?;
    let workspace = workspace_at(home, invocation.place.folder()?);
    let folder = selected_folder(invocation, line, &workspace)?;
    let paths: Vec<PathBuf> =
        invocation.args.iter().take(MAX_PATHS).filter_map(|word| path_in(word, &folder)).collect();
    let places = if paths.is_empty() { std::slice::from_ref(&folder) } else { &paths };
    let packages: Vec<Package> = places.iter().map(|it| Package::around(it, &workspace.top)).collect::<Option<_>>()?;
    let package = packages.first()?;
    // At the top of a workspace, the command may be meant for any member.
    let nearest = PackageJson::folder_around(&folder);
    let members = NodeWorkspace::find(nearest.filter(|_| paths.is_empty())).map(|it| it.members());
    if packages.iter().any(|package| typed.is_used(&package.folder, &package.manifest))
        || members.iter().flatten().any(|member| typed.is_used(&member.folder, &member.manifest))
    {
        return None;
    }
    let manifest = workspace.relative(&package.folder.join(PackageJson::FILE));
    let fact =
        format!("The tests here run with {} ({}), not {}.", package.runner.name(), manifest.display(), typed.name());
    let advice = package.advice(invocation, typed, &folder, &workspace.top, &home.cwd);
    Some(Stop::correct(Rule::TestRunner, invocation, fact, &advice, Vec::new()))
}

/// Whether the line shows that it wants this very runner: it installs it, sets it up, or names a copy from elsewhere.
fn is_deliberate(invocation: &Invocation, line: &CommandLine) -> bool {
    let is_runner = |spec: &Word| Registry::Npm.name_in(&spec.text) == Some(invocation.program());
    let path = &invocation.path.text;
    invocation.args.iter().any(|word| SETS_UP.has(&word.text))
        || invocation.is_rehearsal()
        || path.contains('/') && !path.contains("node_modules/")
        || line.invocations.iter().filter_map(Install::read).any(|install| install.added().iter().any(is_runner))
}

/// The folder that the runner would start in. `None` if a package manager would start it in several, or an unknown one.
fn selected_folder(invocation: &Invocation, line: &CommandLine, workspace: &Workspace) -> Option<PathBuf> {
    for launcher in line.parents(invocation).filter(|parent| parent.is_launcher()) {
        // The runner's words have other meanings: to it, `-w` is a number of workers.
        let mut own = launcher.clone();
        own.args.truncate(launcher.args.len().saturating_sub(invocation.args.len() + 1));
        let arguments = own.arguments();
        let selects = Names("-w --workspace -F --filter -r --recursive --workspaces --ws --workspace-root");
        let mut selectors = arguments.options().filter(|(name, _)| selects.has(name));
        if let Some((_, selector)) = selectors.next() {
            let member = NodeWorkspace::find(workspace.roots())?.member(selector?.literal()?)?;
            return selectors.next().is_none().then_some(member.folder);
        }
    }
    Some(workspace.cwd.clone())
}

/// The file or folder that a word names, alone or as an option's value. Of a glob, the part that exists.
fn path_in(word: &Word, folder: &Path) -> Option<PathBuf> {
    let text = word.literal()?.rsplit('=').next()?;
    let mut existing = Path::new(text).ancestors().filter(|part| part.file_name().is_some());
    existing.find_map(|part| folder.join(part).canonicalize().ok())
}

/// A package that shows which runner it uses.
struct Package {
    folder: PathBuf,
    manifest: PackageJson,
    runner: TestRunner,
}

impl Package {
    /// The nearest such package from `path` up to the repository's `top`.
    fn around(path: &Path, top: &Path) -> Option<Self> {
        let folders = path.ancestors().take_while(|folder| folder.starts_with(top));
        folders.filter(|folder| folder.join(PackageJson::FILE).is_file()).find_map(|folder| {
            let manifest = PackageJson::read(folder);
            Some(Self { runner: TestRunner::of(folder, &manifest)?, folder: folder.to_owned(), manifest })
        })
    }

    /// The same tests with the package's runner. The paths in `invocation` start from `folder`, and its line in
    /// `start`.
    fn advice(&self, invocation: &Invocation, typed: TestRunner, folder: &Path, top: &Path, start: &Path) -> String {
        let manager = node_manager(self.folder.ancestors().take_while(|folder| folder.starts_with(top)));
        let mut command = self.runner.command(manager);
        // A runner finds its configuration only in its own package.
        let shell = invocation.typed_in.folder().unwrap_or(folder);
        if shell != self.folder {
            let way = self.folder.strip_prefix(shell).ok().filter(|_| shell == start).unwrap_or(&self.folder);
            command = format!("cd {} && {command}", quote(&way.to_string_lossy()));
        }
        let (mut options, mut files, mut left_out) = (Vec::new(), Vec::new(), Vec::new());
        for argument in invocation.arguments().list {
            match argument {
                Argument::Operand(word) if typed == TestRunner::Vitest && Names("run watch").has(&word.text) => {}
                Argument::Operand(word) | Argument::Either(word) => files.push(self.seen_from_here(word, folder)),
                Argument::Option { name, .. } if RUNS_ONCE.has(&name) => {}
                Argument::Option { name, value: None }
                    if typed.flags().has(&name) && self.runner.flags().has(&name) =>
                {
                    options.push(name);
                }
                Argument::Option { name, value } => {
                    let filter = self.runner.name_filters().iter().next().filter(|_| typed.name_filters().has(&name));
                    match filter.zip(value) {
                        Some((filter, value)) => options.push(format!("{filter} {}", value.typed())),
                        None => left_out.push(name.escape_debug().to_string()),
                    }
                }
            }
        }
        // In a member whose tests run from the workspace's top, only that member's tests were meant.
        if files.is_empty() && folder != self.folder && folder.join(PackageJson::FILE).is_file() {
            files.extend(folder.strip_prefix(&self.folder).map(|member| quote(&member.to_string_lossy()).into_owned()));
        }
        let mut advice = format!("Run `{}` instead", [vec![command], options, files].concat().join(" "));
        if !left_out.is_empty() {
            let _ = write!(advice, ", and carry over what `{}` is for", left_out.join("`, `"));
        }
        advice + "."
    }

    /// The word as it was typed, unless it is a path that is written differently from the package's folder.
    fn seen_from_here(&self, word: &Word, folder: &Path) -> String {
        let moved = path_in(word, folder).filter(|_| folder != self.folder).and_then(|_| {
            let path = folder.join(&word.text);
            let below = path.strip_prefix(&self.folder).ok()?.to_string_lossy();
            Some(if below.is_empty() { ".".to_owned() } else { quote(&below).into_owned() })
        });
        moved.unwrap_or_else(|| word.typed().into_owned())
    }
}
