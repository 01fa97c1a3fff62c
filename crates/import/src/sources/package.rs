//! The scripts of `package.json`, at the root and in its workspaces.

use serde_json::Value;
use toolbang_shell::open_command;
use toolbang_shell::packages::{Manager, PNPM_WORKSPACE, PackageJson};

use crate::exposure::{Exposure, takes_appended_arguments};
use crate::repository::{Glob, ReadError, Repository, folder_of, join, name_of};
use crate::task::{Param, Source, Task, words};

/// Scripts that a package manager or an editor runs by itself.
const LIFECYCLE: [&str; 12] = [
    "dependencies",
    "heroku-postbuild",
    "install",
    "postpack",
    "prepack",
    "prepare",
    "prepublish",
    "prepublishOnly",
    "pnpm:devPreinstall",
    "uninstall",
    "version",
    "vscode:prepublish",
];

/// Words after which pnpm, Yarn or Bun runs a command of its own rather than the script of that name.
const OWN_COMMANDS: &str = "add audit bin cache check ci config create dedupe deploy dlx docs env exec fetch help import \
    info init licenses link list login ls outdated pack patch prune publish rebuild remove root run server setup store \
    tag unlink up update upgrade why workspace workspaces";

pub(super) fn read(repository: &mut Repository<'_>, manager: Manager) -> Vec<Task> {
    let root = manifest(repository, PackageJson::FILE).unwrap_or_default();
    let manager = manager.program();
    let mut tasks = scripts(&root, PackageJson::FILE, manager);
    for file in members(repository, &root) {
        let Some(member) = manifest(repository, &file) else { continue };
        let folder = folder_of(&file);
        let package = member.name().map_or(name_of(folder), name_of);
        tasks.extend(scripts(&member, &file, manager).into_iter().map(|task| Task {
            package: Some(package.to_owned()),
            folder: Some(folder.to_owned()),
            ..task
        }));
    }
    for task in &mut tasks {
        for other in Manager::NODE.map(Manager::program) {
            let ways = if other == manager { &mut task.right_ways } else { &mut task.wrong_ways };
            ways.extend(ways_to_run(other, &task.name));
        }
        task.right_ways.push(format!("node --run {}", task.name));
        // `bun test` is Bun's own test runner. In a Bun project it works, whatever the script runs.
        if task.name == "test" && manager != "bun" && !task.body.contains("bun test") {
            task.wrong_ways.push("bun test".to_owned());
        }
    }
    tasks
}

fn manifest(repository: &mut Repository<'_>, file: &str) -> Option<PackageJson> {
    let text = repository.read_once(file)?;
    text.parse().map_or_else(|error| repository.reject(file, ReadError::Json(error)), Some)
}

/// The manifests of the workspace's packages.
fn members(repository: &mut Repository<'_>, root: &PackageJson) -> Vec<String> {
    let pnpm = repository.read(PNPM_WORKSPACE).and_then(|text| repository.parse_yaml(PNPM_WORKSPACE, &text));
    let pnpm = pnpm.unwrap_or_default();
    let listed = pnpm["packages"].as_array().into_iter().flatten().filter_map(Value::as_str);
    let patterns: Vec<&str> = listed.chain(root.workspaces()).collect();
    let in_folders = |pattern: &str| join(pattern, PackageJson::FILE);
    let excluded: Vec<Glob> =
        patterns.iter().filter_map(|p| Some(Glob::new(&in_folders(p.strip_prefix('!')?)?))).collect();
    let included =
        patterns.iter().filter(|pattern| !pattern.starts_with('!')).filter_map(|pattern| in_folders(pattern));
    included.flat_map(|pattern| repository.glob(&pattern)).filter(|f| !excluded.iter().any(|e| e.matches(f))).collect()
}

fn scripts(manifest: &PackageJson, file: &str, manager: &'static str) -> Vec<Task> {
    let Some(scripts) = manifest["scripts"].as_object() else { return Vec::new() };
    let is_hook = |name: &str| {
        let target = name.strip_prefix("pre").or(name.strip_prefix("post"));
        target.is_some_and(|t| scripts.contains_key(t) || LIFECYCLE.contains(&t) || matches!(t, "publish" | "commit"))
    };
    let task = |(name, body): (&String, &Value)| {
        let body = body.as_str()?;
        let is_note = name.starts_with(['/', '#', '?', '=']) || !name.contains(char::is_alphanumeric);
        let is_placeholder = body.trim().is_empty() || body.contains("Error: no test specified");
        let notes = [
            &manifest["scripts-info"][name],
            &manifest["scriptsComments"][name],
            &manifest["ntl"]["descriptions"][name],
            &manifest["scripts"][format!("?{name}")],
            &manifest["scripts"][format!("//{name}")],
            &manifest["scripts"][format!("// {name}")],
        ];
        // An inner npm hands arguments on only after a `--` of its own, which npm and pnpm deliver as it is.
        let inner = npm_script(body).and_then(|inner| scripts.get(&inner)?.as_str());
        let relays = matches!(manager, "npm" | "pnpm") && inner.is_some_and(takes_appended_arguments);
        let arguments = (relays || takes_appended_arguments(body)).then(|| Param::extra_arguments(Exposure::None));
        Some(Task {
            name: name.clone(),
            source: Source::Package,
            file: file.to_owned(),
            description: notes.into_iter().find_map(Value::as_str).unwrap_or_default().to_owned(),
            body: body.to_owned(),
            needs: vec![format!("pre{name}"), format!("post{name}")],
            private: is_note || is_placeholder || is_hook(name) || LIFECYCLE.contains(&name.as_str()),
            // Yarn 1 takes `--version` for itself unless `--` comes first, and only there do later ones drop it.
            command: if manager == "yarn" {
                words([manager, "run", "--", name])
            } else if relays && manager == "npm" {
                words([manager, "run", name, "--"])
            } else {
                words([manager, "run", name])
            },
            separator: relays || matches!(manager, "npm" | "bun"),
            params: arguments.into_iter().collect(),
            ..Task::default()
        })
    };
    scripts.iter().filter_map(task).collect()
}

/// The script that a command line ends by running through npm, with no arguments.
fn npm_script(line: &str) -> Option<String> {
    let command = open_command(line)?;
    let words = command.iter().map(|word| word.text.as_str());
    match words.filter(|word| !matches!(*word, "-s" | "--silent")).collect::<Vec<_>>()[..] {
        ["npm", "run" | "run-script", name] | ["npm", name @ ("test" | "start")] => Some(name.to_owned()),
        _ => None,
    }
}

/// The commands by which `manager` runs a script.
pub(super) fn ways_to_run(manager: &str, script: &str) -> Vec<String> {
    let has_short_form = match manager {
        "npm" => matches!(script, "test" | "start" | "stop" | "restart"),
        "bun" => false,
        _ => !OWN_COMMANDS.split_whitespace().any(|command| command == script),
    };
    let short = has_short_form.then(|| format!("{manager} {script}"));
    short.into_iter().chain([format!("{manager} run {script}")]).collect()
}
