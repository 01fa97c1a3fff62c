//! The usual commands of a uv, Poetry, Cargo or Go project that has no task for its tests or its linter.

use toolbang_shell::Names;

use super::pyproject::{self, Pyproject};
use crate::exposure::Exposure;
use crate::purpose::Role;
use crate::repository::Repository;
use crate::task::{Param, Preset, Source, Task};

/// A task's name, its command, and the word that the command gets when a call gives none.
type Row = (&'static str, &'static str, Option<&'static str>);

/// Each program is also the package that must be declared. The first row for a name wins.
const PYTHON: [Row; 8] = [
    ("test", "pytest", None),
    ("lint", "ruff check", None),
    ("lint", "flake8", None),
    ("typecheck", "mypy", Some(".")),
    ("typecheck", "pyright", None),
    ("typecheck", "ty check", None),
    ("format", "black", Some(".")),
    ("format", "ruff format", None),
];

/// Tasks that are not offered come back as private ones, so that a tool which was made from one still finds it.
pub(super) fn read(repository: &mut Repository<'_>, pyproject: &Pyproject, defined: &[Task]) -> Vec<Task> {
    let role = |task: &Task| match task.source {
        Source::Script => Role::named_exactly(task.short_name()),
        _ => Role::named(&task.name).map(|(role, _)| role),
    };
    let filled: Vec<Role> = defined.iter().filter(|task| !task.private).filter_map(role).collect();
    let has_own_tasks = filled.contains(&Role::Test) || filled.contains(&Role::Lint);
    let mut tasks = python(pyproject);
    tasks.extend(cargo(repository).into_iter().chain(go(repository)));
    for task in &mut tasks {
        task.private = has_own_tasks || role(task).is_some_and(|role| filled.contains(&role));
    }
    tasks
}

fn python(pyproject: &Pyproject) -> Vec<Task> {
    let declared = |(name, command, word): Row| {
        let package = Names(command).iter().next()?;
        // A word would override the files that mypy is configured with.
        let word = word.filter(|_| pyproject.document["tool"][package]["files"].is_null());
        Some(task(pyproject::FILE, pyproject.launcher(package)?, (name, command, word)))
    };
    let mut tasks: Vec<Task> = PYTHON.into_iter().filter_map(declared).collect();
    tasks.dedup_by(|later, first| later.name == first.name);
    tasks
}

fn cargo(repository: &mut Repository<'_>) -> Vec<Task> {
    const FILE: &str = "Cargo.toml";
    let Some(manifest) = repository.document(FILE) else { return Vec::new() };
    // At the top of a workspace that is also a package, Cargo takes only that package unless it is told otherwise.
    let all = (manifest["workspace"]["members"].is_array() && manifest["package"].is_object()).then_some("--workspace");
    let rows = [
        ("test", "cargo test", all),
        ("lint", "cargo clippy --all-targets", all),
        ("format", "cargo fmt", Some("--all")),
        ("build", "cargo build", all),
    ];
    rows.into_iter().map(|row| task(FILE, Vec::new(), row)).collect()
}

fn go(repository: &Repository<'_>) -> Vec<Task> {
    const FILE: &str = "go.mod";
    let has_linter = Names("yml yaml toml json").iter().any(|kind| repository.has_file(&format!(".golangci.{kind}")));
    let lint = if has_linter { "golangci-lint run" } else { "go vet" };
    let rows = [("test", "go test"), ("lint", lint), ("format", "go fmt"), ("build", "go build")];
    let rows = rows.into_iter().filter(|_| repository.has_file(FILE));
    rows.map(|(name, command)| task(FILE, Vec::new(), (name, command, Some("./...")))).collect()
}

fn task(file: &str, mut launcher: Vec<String>, (name, command, default_word): Row) -> Task {
    launcher.extend(command.split(' ').map(str::to_owned));
    let default = default_word.map(|word| Preset::Literal(word.to_owned()));
    Task {
        name: name.to_owned(),
        source: Source::Manifest,
        file: file.to_owned(),
        body: command.to_owned(),
        command: launcher,
        params: vec![Param { default, ..Param::extra_arguments(Exposure::None) }],
        default_word,
        ..Task::default()
    }
}
