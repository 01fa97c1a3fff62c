//! The tasks of Poe the Poet, in `pyproject.toml` or `poe_tasks.*`, and in the files that those include.

use std::collections::HashSet;

use serde_json::Value;
use toolbang_shell::TaskRunner;

use super::pyproject::{self, Pyproject};
use super::{items, strings};
use crate::exposure::{Exposure, takes_appended_arguments};
use crate::repository::{Repository, folder_of, join};
use crate::task::{Param, Passing, Preset, Source, Task, words};

pub(super) fn read(repository: &mut Repository<'_>, pyproject: &Pyproject) -> Vec<Task> {
    let is_in_pyproject = pyproject.document["tool"]["poe"].is_object();
    let mut files = repository.task_files("", TaskRunner::Poe).into_iter();
    let mut pending: Vec<String> = files.find(|file| is_in_pyproject || file != pyproject::FILE).into_iter().collect();
    let launcher = pyproject.launcher("poethepoet").unwrap_or_default();
    let (mut seen, mut names) = (HashSet::new(), HashSet::new());
    let mut tasks = Vec::new();
    while let Some(file) = pending.pop() {
        let Some(document) = seen.insert(file.clone()).then(|| repository.document(&file)).flatten() else { continue };
        let config = document.pointer("/tool/poe").unwrap_or(&document);
        let includes = items(&config["include"]).filter_map(|entry| entry.as_str().or(entry["path"].as_str()));
        pending.extend(includes.rev().filter_map(|path| join(folder_of(&file), path)));
        let groups = config["groups"].as_object().into_iter().flatten().map(|(_, group)| group);
        let definitions = [config].into_iter().chain(groups).filter_map(|table| table["tasks"].as_object()).flatten();
        for (name, definition) in definitions.filter(|(name, _)| names.insert((*name).clone())) {
            let mut task = Task {
                name: name.clone(),
                source: Source::TaskFile(TaskRunner::Poe),
                file: file.clone(),
                description: definition["help"].as_str().unwrap_or_default().to_owned(),
                command: [launcher.clone(), words(["poe", name])].concat(),
                params: parameters(definition, config),
                right_ways: vec![format!("poe {name}")],
                ..Task::default()
            };
            add_steps(&mut task, definition, default_kind(config, "default_task_type", "cmd"), config);
            tasks.push(task);
        }
    }
    tasks
}

fn default_kind<'a>(table: &'a Value, setting: &str, otherwise: &'a str) -> &'a str {
    table[setting].as_str().unwrap_or(otherwise)
}

/// Collects what a definition runs. `kind` is what a bare string stands for at this place.
fn add_steps(task: &mut Task, definition: &Value, kind: &str, config: &Value) {
    let first_word = |call: &str| call.split_whitespace().next().map(str::to_owned);
    let item_kind =
        default_kind(definition, "default_item_type", default_kind(config, "default_array_item_task_type", "ref"));
    match (definition, kind) {
        (Value::String(call), "ref") => task.needs.extend(first_word(call)),
        (Value::String(line), "cmd") => task.body.extend([&one_command(line), "\n"]),
        (Value::String(code), _) => task.body.extend([code, "\n"]),
        (Value::Array(steps), _) => steps.iter().for_each(|step| add_steps(task, step, item_kind, config)),
        (Value::Object(table), _) => {
            for (key, value) in table {
                match key.as_str() {
                    "cmd" | "shell" | "script" | "expr" | "ref" => add_steps(task, value, key, config),
                    "sequence" | "parallel" | "switch" | "control" => {
                        let kind = if key == "control" { "cmd" } else { item_kind };
                        items(value).for_each(|step| add_steps(task, step, kind, config));
                    }
                    "deps" => task.needs.extend(strings(value).filter_map(first_word)),
                    "uses" => {
                        let calls = value.as_object().into_iter().flatten().filter_map(|(_, call)| call.as_str());
                        task.needs.extend(calls.filter_map(first_word));
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

/// A `cmd` is one command, however many lines it has.
fn one_command(text: &str) -> String {
    let lines = text.lines().filter_map(|line| line.split(" #").next()).map(|line| line.trim().trim_end_matches('\\'));
    lines.filter(|line| !line.is_empty() && !line.starts_with('#')).collect::<Vec<_>>().join(" ")
}

/// poe hands values over as arguments and environment variables, so none is exposed.
fn parameters(definition: &Value, config: &Value) -> Vec<Param> {
    let mut params: Vec<Param> = match &definition["args"] {
        Value::Object(table) => table.iter().map(|(name, settings)| parameter(name, settings)).collect(),
        list => items(list).filter_map(|arg| Some(parameter(arg.as_str().or(arg["name"].as_str())?, arg))).collect(),
    };
    let bare = definition.as_str().filter(|_| default_kind(config, "default_task_type", "cmd") == "cmd");
    let takes_words =
        bare.or(definition["cmd"].as_str()).is_some_and(|line| takes_appended_arguments(&one_command(line)))
            || (params.is_empty() && (definition["ref"].is_string() || definition["script"].is_string()));
    if takes_words && !params.iter().any(|param| param.many && param.passing == Passing::Positional) {
        params.push(Param { is_set_apart: !params.is_empty(), ..Param::extra_arguments(Exposure::None) });
    }
    params
}

fn parameter(name: &str, settings: &Value) -> Param {
    let option = strings(&settings["options"]).max_by_key(|option| option.len());
    let option = option.map_or_else(|| format!("--{}", name.trim_start_matches('_')), str::to_owned);
    let is_given = |key: &str| !matches!(settings[key], Value::Null | Value::Bool(false));
    let passing = if is_given("positional") {
        Passing::Positional
    } else if settings["type"] == "boolean" {
        Passing::Switch(option)
    } else {
        Passing::option(&option)
    };
    let default = match &settings["default"] {
        Value::Null => None,
        Value::String(text) if text.contains('$') => Some(Preset::Computed(text.clone())),
        Value::String(text) => Some(Preset::Literal(text.clone())),
        other => Some(Preset::Computed(other.to_string())),
    };
    Param {
        name: name.to_owned(),
        help: settings["help"].as_str().unwrap_or_default().to_owned(),
        required: is_given("required"),
        many: is_given("multiple"),
        choices: strings(&settings["choices"]).map(str::to_owned).collect(),
        default,
        passing,
        ..Param::default()
    }
}
