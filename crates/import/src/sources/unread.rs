//! The task files that no source reads. They are named, so that nobody takes the listing for the whole.

use toolbang_shell::{Names, TaskRunner};

use crate::prose::one_line;
use crate::repository::{Repository, join};

/// Enough of a file to find the table that holds its tasks.
const READ_BYTES: u64 = 256 * 1024;

/// Files of other task runners, and a text without which such a file holds no tasks.
const OTHER_KINDS: [(&str, &str); 10] = [
    (
        "Earthfile Gruntfile.js Makefile.toml Rakefile build.gradle build.gradle.kts dodo.py gulpfile.js magefile.go \
         maskfile.md moon.yml noxfile.py package-scripts.js tox.ini tox.toml .vscode/tasks.json",
        "",
    ),
    ("tasks.py", "invoke"),
    ("Pipfile", "[scripts]"),
    ("pixi.toml", "tasks"),
    ("hatch.toml", "scripts"),
    ("project.json", "\"targets\""),
    ("pyproject.toml", "[tool.hatch.envs"),
    ("pyproject.toml", "[tool.taskipy"),
    ("pyproject.toml", "[tool.pixi.tasks"),
    ("pyproject.toml", "[tool.rye.scripts"),
];

/// Manifests that are read at the root, with the text that shows tasks in one elsewhere.
const MANIFESTS: [(&str, &str); 4] = [
    ("package.json composer.json", "\"scripts\""),
    ("deno.json deno.jsonc", "\"tasks\""),
    ("pyproject.toml", "[tool.poe"),
    ("pyproject.toml", "[tool.pdm.scripts"),
];

/// Those of other kinds at the root, then those in its folders that nothing includes. Call it once all is read.
pub(crate) fn files(repository: &Repository<'_>) -> Vec<String> {
    let has = |file: &str, text: &str| {
        repository.has_file(file) && repository.start_of(file, READ_BYTES).is_ok_and(|start| start.contains(text))
    };
    let mut found = Vec::new();
    for (names, text) in OTHER_KINDS {
        let shown =
            |file: &str| text.strip_prefix("[tool.").map_or(file.to_owned(), |table| format!("{file} (tool.{table})"));
        found.extend(Names(names).iter().filter(|file| has(file, text)).map(shown));
    }
    for folder in repository.glob("*").iter().filter(|folder| !repository.has_file(folder)) {
        let task_runners = [TaskRunner::Make, TaskRunner::Just, TaskRunner::Task];
        let task_files = task_runners.into_iter().filter_map(|task_runner| repository.task_file(folder, task_runner));
        let manifests = MANIFESTS.into_iter().flat_map(|(names, text)| {
            Names(names).iter().filter_map(|name| join(folder, name)).filter(move |file| has(file, text))
        });
        found.extend(task_files.chain(manifests).filter(|file| !repository.was_read(file)).map(|file| one_line(&file)));
    }
    found.dedup();
    found
}
