//! The tasks of `deno.json`, at the root and in its workspace.

use serde_json::Value;
use toolbang_shell::TaskRunner;
use toolbang_shell::packages::{Manager, PackageJson};

use super::package::ways_to_run;
use super::strings;
use crate::exposure::{Exposure, takes_appended_arguments};
use crate::repository::{Repository, name_of};
use crate::task::{Param, Source, Task, words};

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let Some((file, root)) = manifest(repository, "") else { return Vec::new() };
    let mut all = tasks(&file, &root);
    if !repository.has_file(PackageJson::FILE) {
        for task in &mut all {
            task.wrong_ways = Manager::NODE.iter().flat_map(|other| ways_to_run(other.program(), &task.name)).collect();
        }
    }
    let patterns = strings(&root["workspace"]).chain(strings(&root["workspace"]["members"]));
    let folders: Vec<String> = patterns.flat_map(|pattern| repository.glob(pattern)).collect();
    for folder in folders.iter().filter(|folder| !folder.is_empty()) {
        let Some((file, member)) = manifest(repository, folder) else { continue };
        let package = name_of(member["name"].as_str().unwrap_or(folder));
        let placed = |task| Task { package: Some(package.to_owned()), folder: Some(folder.clone()), ..task };
        all.extend(tasks(&file, &member).into_iter().map(placed));
    }
    all
}

fn manifest(repository: &mut Repository<'_>, folder: &str) -> Option<(String, Value)> {
    let file = repository.task_file(folder, TaskRunner::Deno)?;
    repository.document(&file).map(|document| (file, document))
}

fn tasks(file: &str, manifest: &Value) -> Vec<Task> {
    let task = |(name, definition): (&String, &Value)| {
        let body = definition.as_str().or(definition["command"].as_str()).unwrap_or_default();
        let arguments = takes_appended_arguments(body).then(|| Param::extra_arguments(Exposure::Escaped));
        Task {
            name: name.clone(),
            source: Source::TaskFile(TaskRunner::Deno),
            file: file.to_owned(),
            description: definition["description"].as_str().unwrap_or_default().to_owned(),
            body: body.to_owned(),
            needs: strings(&definition["dependencies"]).map(str::to_owned).collect(),
            // Deno would take such a name for a wildcard.
            private: name.contains('*'),
            command: words(["deno", "task", name]),
            right_ways: vec![format!("deno task {name}"), format!("deno run {name}")],
            params: arguments.into_iter().collect(),
            ..Task::default()
        }
    };
    manifest["tasks"].as_object().into_iter().flatten().map(task).collect()
}
