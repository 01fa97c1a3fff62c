//! The packages that a repository fetches and runs itself, in its workflows, scripts and task files.
//!
//! Tools, skills and `AGENTS.md` do not count: `check` looks for phantoms in those, so they would vouch for themselves.

use std::fs;
use std::path::{Path, PathBuf};

use toolbang_shell::packages::{PackageJson, PyProject};
use toolbang_shell::{CommandLine, Fetch, Names, TaskRunner};
use toolbang_tools::text;

use super::text::starters;

const FILES: Names = Names(
    ".gitlab-ci.yml .circleci/config.yml azure-pipelines.yml bitbucket-pipelines.yml .pre-commit-config.yaml \
     lefthook.yml lefthook.yaml .lefthook.yml deno.json tox.ini",
);

/// Every file directly in one of these counts.
const FOLDERS: Names = Names(".github/workflows .github/scripts .forgejo/workflows .buildkite .husky scripts");

const TASK_RUNNERS: [TaskRunner; 4] = [TaskRunner::Make, TaskRunner::Just, TaskRunner::Task, TaskRunner::Mise];

/// These limits bound the time that a repository with many scripts can cost.
const MAX_FILES_IN_FOLDER: usize = 100;
const MAX_FILE_BYTES: u64 = 128 << 10;

/// The lines of such files in `folder` that may start a launcher.
pub(super) fn launcher_lines(folder: &Path) -> Vec<String> {
    let task_files = TASK_RUNNERS.iter().flat_map(|runner| runner.files_in(folder));
    let named =
        FILES.iter().chain([PyProject::FILE]).map(str::to_owned).chain(task_files).map(|name| folder.join(name));
    let task_folders = TASK_RUNNERS.iter().flat_map(|runner| runner.script_folders().iter());
    let listed = FOLDERS.iter().chain(task_folders).flat_map(|name| files_in(&folder.join(name)));
    let files = named.chain(listed).filter_map(|file| text::read_within(&file, MAX_FILE_BYTES).ok());
    let scripts: Vec<String> = PackageJson::read(folder).scripts().map(|(_, body)| body.to_owned()).collect();
    let lines = |text: String| -> Vec<String> {
        let joined = text.replace("\\\n", " ");
        let code = joined.lines().map(str::trim).filter(|line| !line.starts_with(['#', '/']));
        let launchers = ["npx", "dlx", "bunx", "uvx", " exec", " x ", " run ", " create "];
        code.filter(|line| launchers.iter().any(|word| line.contains(word))).map(str::to_owned).collect()
    };
    files.chain(scripts).flat_map(lines).collect()
}

/// What a line of any of those formats fetches. The command is taken to run from its first word to the next quote.
pub(super) fn fetches_in(line: &str) -> Vec<Fetch> {
    let code = line.split(" #").next().unwrap_or(line);
    let commands = starters(code).flat_map(|at| {
        let rest = &code[at..];
        [rest, rest.split(['"', '\'', ')', '`', '{']).next().unwrap_or(rest)]
    });
    let invocations = commands.flat_map(|command| CommandLine::read_all(command, Path::new("/")).invocations);
    invocations.flat_map(|invocation| invocation.fetches).collect()
}

fn files_in(folder: &Path) -> Vec<PathBuf> {
    let mut files: Vec<PathBuf> = fs::read_dir(folder).into_iter().flatten().flatten().map(|it| it.path()).collect();
    files.retain(|file| file.extension().is_none_or(|ending| ending != "md"));
    files.sort();
    files.truncate(MAX_FILES_IN_FOLDER);
    files
}
