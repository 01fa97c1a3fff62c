//! Whether a command that matches a tool's pattern means that tool's project, or another in the same repository.
//!
//! A hand-written pattern holds in every folder but a separate Node project. An imported tool runs one task of one
//! file, so it stands in only for a command that would read that file.

use std::path::Path;

use serde_json::Value;
use toolbang_shell::packages::{has_node_lock_file, node_manager};
use toolbang_shell::{Invocation, Names};
use toolbang_tools::Script;
use toolbang_tools::text::read as read_text;

/// Starts the line of an imported tool that names the task's file.
pub const ORIGIN_PREFIX: &str = "# Imported from ";

const NODE: Names = Names("npm pnpm yarn bun node");

pub(crate) fn reaches(tool: &Script, invocation: &Invocation) -> bool {
    let (root, program) = (tool.root(), invocation.program());
    let script = read_text(&tool.path).unwrap_or_default();
    let Some(origin) = script.lines().find_map(|line| line.strip_prefix(ORIGIN_PREFIX)) else {
        // Where the root is no Node project, the tool can only be meant for one below it.
        let mut below = invocation.place.folder().into_iter().flat_map(Path::ancestors).take_while(|at| *at != root);
        return !(NODE.has(program) && below.any(has_node_lock_file) && node_manager([root].into_iter()).is_some());
    };
    let (files, choosers) = match program {
        _ if NODE.has(program) => {
            let package = origin.split_once("package.json: ").map_or("", |(folder, _)| folder);
            return is_for_package(invocation, root, &root.join(package));
        }
        "make" | "gmake" => ("", "-f --file --makefile"),
        "just" => ("justfile Justfile JUSTFILE .justfile", "-f -g --justfile --global-justfile"),
        "task" => (
            "Taskfile.yml Taskfile.yaml taskfile.yml taskfile.yaml Taskfile.dist.yml Taskfile.dist.yaml",
            "-t -g --taskfile --global",
        ),
        "mise" => ("mise.toml .mise.toml mise-tasks .mise-tasks .mise .config/mise .config/mise.toml", ""),
        _ => return true,
    };
    let arguments = invocation.arguments();
    let chosen = arguments.options().find(|(name, _)| Names(choosers).has(name));
    match (chosen, invocation.place.folder()) {
        (Some((_, file)), _) => {
            let file = file.and_then(|file| invocation.place.resolve(Path::new(&file.text)));
            file.is_some_and(|file| file == root.join(origin.split(": ").next().unwrap_or_default()))
        }
        // make alone does not look upwards.
        (None, folder) if files.is_empty() => folder == Some(root),
        (None, folder) => folder.and_then(|folder| nearest_with(Names(files), folder, root)) == Some(root),
    }
}

/// Whether a package manager's command is for the package in `package`, and for no other.
fn is_for_package(invocation: &Invocation, root: &Path, package: &Path) -> bool {
    let (program, arguments) = (invocation.program(), invocation.arguments());
    let Some(folder) = invocation.place.folder() else {
        // With one package, a folder such as `$(git rev-parse --show-toplevel)` can only mean that one.
        return !root.join("pnpm-workspace.yaml").exists() && manifest(root)["workspaces"].is_null();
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
        (None, _) => nearest_with(Names("package.json"), folder, root) == Some(package),
        (Some(Some(selector)), None) => {
            let path = invocation.place.resolve(Path::new(&selector.text));
            path.as_deref() == Some(package) || is_named(package, &selector.text)
        }
        _ => false,
    }
}

/// Whether a package has this name, with or without its scope.
fn is_named(package: &Path, wanted: &str) -> bool {
    manifest(package)["name"].as_str().is_some_and(|name| name == wanted || name.rsplit('/').next() == Some(wanted))
}

fn manifest(package: &Path) -> Value {
    let text = read_text(&package.join("package.json")).unwrap_or_default();
    serde_json::from_str(text.trim_start_matches('\u{feff}')).unwrap_or_default()
}

fn nearest_with<'p>(files: Names, folder: &'p Path, root: &Path) -> Option<&'p Path> {
    folder.ancestors().find(|folder| *folder == root || files.iter().any(|file| folder.join(file).exists()))
}
