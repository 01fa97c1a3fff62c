//! Whether a command that matches a tool's pattern means that tool's project, or another in the same repository.
//!
//! A hand-written pattern holds in every folder but a separate Node project. An imported tool runs one task of one
//! file, so it stands in only for a command that would read that file.

use std::path::{Path, PathBuf};

use toolbang_shell::packages::{Manager, PNPM_WORKSPACE, PackageJson, has_node_lock_file, node_manager};
use toolbang_shell::{Invocation, Names, Place, TaskRunner, possible_commands};
use toolbang_tools::{Script, text};

const OTHER_TEST_RUNNERS: Names = Names("jest vitest mocha ava");

/// Whether `invocation`, which matches a pattern of `tool`, is meant for that tool's project.
pub(super) fn reaches(tool: &Script, invocation: &Invocation) -> bool {
    let (root, program) = (tool.root(), invocation.program());
    let is_node = program == "node" || Manager::is_for_node(program);
    let Some((file, _)) = tool.header.imported_from() else {
        // Where the root is no Node project, the tool can only be meant for one below it.
        let mut below = invocation.place.folder().into_iter().flat_map(Path::ancestors).take_while(|at| *at != root);
        return !(is_node && below.any(has_node_lock_file) && node_manager([root]).is_some());
    };
    if is_node {
        return is_for_package(invocation, root, package_of(tool).as_deref().unwrap_or(root));
    }
    let task_file = root.join(file);
    let Some(task_runner) = TaskRunner::named(program) else { return !is_namesake(invocation, &task_file) };
    // Only Deno's tasks are imported from a workspace's members too.
    let home = task_file.parent().filter(|_| task_runner == TaskRunner::Deno).unwrap_or(root);
    let arguments = invocation.arguments();
    let chosen = arguments.options().find(|(name, _)| task_runner.file_options().has(name));
    match (chosen, invocation.place.folder()) {
        (Some((_, file)), _) => {
            let file = file.and_then(|file| invocation.place.resolve(Path::new(&file.text)));
            file.is_some_and(|file| file == task_file)
        }
        (None, Some(folder)) if task_runner.searches_upwards() => {
            nearest(folder, root, |folder| task_runner.has_tasks_in(folder)) == Some(home)
        }
        (None, folder) => folder == Some(root),
    }
}

/// Whether `invocation` runs where nobody can tell, and so may well mean `tool`, which is one of the top folder's.
pub(super) fn may_reach(tool: &Script, invocation: &Invocation) -> bool {
    invocation.place == Place::Unknown && package_of(tool).is_none_or(|package| package == tool.root())
}

/// Whether `invocation` runs another file that only has the name of the imported `script`.
fn is_namesake(invocation: &Invocation, script: &Path) -> bool {
    let file = invocation.path.literal().and_then(|path| invocation.place.resolve(Path::new(path)));
    let real_file = file.and_then(|file| file.canonicalize().ok()).filter(|file| file.is_file());
    script.ends_with(invocation.program())
        && real_file.is_some_and(|file| script.canonicalize().is_ok_and(|it| it != file))
}

/// The folder of the package whose script `tool` was imported from.
pub(super) fn package_of(tool: &Script) -> Option<PathBuf> {
    let (folder, _) = tool.header.imported.as_ref()?.split_once("package.json: ")?;
    Some(tool.root().join(folder).components().collect())
}

/// The manager that runs the package script which `tool` was imported from.
pub(super) fn manager_of(tool: &Script) -> Option<Manager> {
    node_manager(package_of(tool)?.ancestors().take_while(|folder| folder.starts_with(tool.root())))
}

/// Whether `invocation` does what the agent means without the imported `tool`, so that a redirect would gain nothing.
///
/// The patterns of such a tool were generated, perhaps before the project changed its manager. Those of any other tool
/// are a person's wish, and always hold.
pub(super) fn works_already(tool: &Script, invocation: &Invocation) -> bool {
    let Some(package) = package_of(tool) else { return false };
    let is_projects_own =
        invocation.program() == "node" || manager_of(tool).is_some_and(|it| it.program() == invocation.program());
    if invocation.label() != "bun test" {
        return is_projects_own;
    }
    // This is Bun's own test runner, and not the script called `test`.
    let is_buns_test = |file: &Path| text::read(file).is_ok_and(|test| test.contains("bun:test"));
    let mut files = invocation.args.iter().filter_map(|word| invocation.place.resolve(Path::new(word.literal()?)));
    let test_script = PackageJson::read(&package)["scripts"]["test"]
        .as_str()
        .map_or_default(|body| possible_commands(body, |_| true));
    files.any(|file| is_buns_test(&file))
        || test_script.iter().any(|command| command.label() == "bun test")
        || (is_projects_own && !test_script.iter().any(|command| OTHER_TEST_RUNNERS.has(command.program())))
}

/// Whether a script of the nearest package starts `program`, which shows that the package has it once installed.
pub(super) fn is_run_by_a_script(program: &str, folder: &Path) -> bool {
    let Some(package) = PackageJson::folder_around(folder) else { return false };
    let manifest = PackageJson::read(package);
    let mut scripts = manifest.scripts().map(|(_, body)| body);
    // A script of that name would run in the program's place.
    manifest["scripts"][program].is_null()
        && scripts.any(|body| body.contains(program) && !possible_commands(body, |it| it == program).is_empty())
}

/// Whether a package manager's command is for the package in `package`, and for no other.
fn is_for_package(invocation: &Invocation, root: &Path, package: &Path) -> bool {
    let (program, arguments) = (invocation.program(), invocation.arguments());
    let Some(folder) = invocation.place.folder() else {
        // With one package, a folder such as `$ROOT` can only mean that one.
        return !root.join(PNPM_WORKSPACE).exists() && PackageJson::read(root).workspaces().next().is_none();
    };
    if arguments.has_any(&["--recursive", "--workspaces", "--ws"]) || program == "pnpm" && arguments.has_any(&["-r"]) {
        return false;
    }
    let selects = |name: &str| {
        matches!(name, "--workspace" | "--filter" | "--filter-prod" | "-F") || (program, name) == ("npm", "-w")
    };
    let mut selectors = arguments.options().filter(|(name, _)| selects(name)).map(|(_, value)| value);
    match (selectors.next(), selectors.next()) {
        (None, _) if program == "pnpm" && arguments.has_any(&["-w", "--workspace-root"]) => package == root,
        (None, _) => nearest(folder, root, |folder| folder.join(PackageJson::FILE).exists()) == Some(package),
        (Some(Some(selector)), None) => {
            let path = invocation.place.resolve(Path::new(&selector.text));
            path.as_deref() == Some(package) || PackageJson::read(package).is_named(&selector.text)
        }
        _ => false,
    }
}

/// The first folder from `folder` upwards that `is_project` accepts, or else `root`.
fn nearest<'p>(folder: &'p Path, root: &Path, is_project: impl Fn(&Path) -> bool) -> Option<&'p Path> {
    folder.ancestors().find(|folder| *folder == root || is_project(folder))
}
