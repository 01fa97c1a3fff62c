//! The tasks of mise: tables in its configuration, files of tasks, and scripts in its task folders.

mod usage;

use std::collections::HashSet;

use toml_edit::{Document, Item, TableLike};
use toolbang_shell::TaskRunner;

use super::scripts::{READ_BYTES, opening_comment};
use crate::environment::mentioned;
use crate::exposure::{Exposure, takes_appended_arguments};
use crate::prose::comment_above;
use crate::repository::{ReadError, Repository, join, without_extension};
use crate::task::{Param, Source, Task, words};
use crate::template::Template;

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let mut tasks = Vec::new();
    let mut includes: Vec<String> = Vec::new();
    for file in repository.task_files("", TaskRunner::Mise) {
        let Some(config) = parse(repository, &file) else { continue };
        tasks
            .extend(config.get("tasks").and_then(Item::as_table_like).map_or(Vec::new(), |t| table(t, &config, &file)));
        includes.extend(texts(config.get("task_config").and_then(|settings| settings.get("includes"))));
    }
    if includes.is_empty() {
        includes = TaskRunner::Mise.script_folders().iter().map(str::to_owned).collect();
    }
    for include in includes.iter().filter_map(|include| join("", include)) {
        for file in [repository.glob(&include), repository.glob(&format!("{include}/**/*"))].concat() {
            if file.rsplit('.').next() == Some("toml") {
                tasks.extend(parse(repository, &file).map_or(Vec::new(), |list| table(list.as_table(), &list, &file)));
            } else if repository.is_executable(&file) {
                tasks.extend(script(repository, &file, &include));
            }
        }
    }
    let mut seen = HashSet::new();
    tasks.retain(|task| seen.insert(task.name.clone()));
    tasks
}

fn parse(repository: &mut Repository<'_>, file: &str) -> Option<Document<String>> {
    let parsed = Document::parse(repository.read_once(file)?);
    parsed.map_or_else(|error| repository.reject(file, ReadError::toml(&error)), Some)
}

fn table(tasks: &dyn TableLike, document: &Document<String>, file: &str) -> Vec<Task> {
    let read = |(name, definition): (&str, &Item)| {
        let run = if definition.is_table_like() { definition.get("run") } else { Some(definition) };
        let commands = texts(run);
        let mut task = task(name, definition, file, commands.join("\n"));
        task.needs.extend(called(run).iter().filter_map(|call| task_in(call)));
        task.reads.extend(reads_in(document.get("env")));
        if task.description.is_empty() {
            let at = tasks.key(name).and_then(toml_edit::Key::span);
            task.description = at.map_or_default(|span| comment_above(document.raw(), span.start));
        }
        let last = commands.last().map_or("", |command| command.trim());
        let takes_arguments = last.starts_with("#!")
            || takes_appended_arguments(&Template::new(last, Some(TaskRunner::Mise)).shell)
            || definition.get("file").is_some();
        if task.params.is_empty() && takes_arguments {
            task.params.push(Param::extra_arguments(Exposure::None));
        }
        task
    };
    tasks.iter().map(read).collect()
}

fn script(repository: &Repository<'_>, file: &str, folder: &str) -> Option<Task> {
    let text = repository.start_of(file, READ_BYTES).ok()?;
    let tagged = |tag: &str| {
        let comments = text.lines().filter_map(|line| line.strip_prefix('#').or(line.strip_prefix("//")));
        let lines = comments.filter_map(|comment| {
            let (word, rest) = comment.trim_start().split_once(' ')?;
            (word.trim_matches(['[', ']']) == tag).then_some(rest)
        });
        lines.collect::<Vec<_>>()
    };
    let mut settings = toml_edit::Table::new();
    for line in [tagged("MISE"), tagged("mise")].concat() {
        settings.extend(line.parse::<toml_edit::DocumentMut>().iter().flat_map(|line| line.as_table().clone()));
    }
    let path = without_extension(file.strip_prefix(folder)?.strip_prefix('/')?);
    let name = path.trim_end_matches("/_default").replace('/', ":");
    let mut task = task(&name, &Item::Table(settings), file, text.clone());
    // A script is no template: its values arrive as variables and arguments.
    task.params = usage::parameters(&tagged("USAGE").join("\n"), "");
    task.separator = !task.params.is_empty();
    if task.params.is_empty() {
        task.params.push(Param::extra_arguments(Exposure::None));
    }
    if task.description.is_empty() {
        task.description = opening_comment(&text);
    }
    Some(task)
}

fn task(name: &str, definition: &Item, file: &str, body: String) -> Task {
    let text = |key: &str| definition.get(key).and_then(Item::as_str).unwrap_or_default();
    let needs =
        ["depends", "depends_post"].map(|key| [texts(definition.get(key)), called(definition.get(key))].concat());
    let aliases = texts(definition.get("alias"));
    let params = usage::parameters(text("usage"), &body);
    // The first `--` ends mise's own options, and the second the task's.
    Task {
        name: name.to_owned(),
        source: Source::TaskFile(TaskRunner::Mise),
        file: file.to_owned(),
        description: text("description").to_owned(),
        needs: needs.iter().flatten().filter_map(|call| task_in(call)).collect(),
        reads: reads_in(definition.get("env")),
        private: definition.get("hide").and_then(Item::as_bool) == Some(true) || name.contains('*'),
        confirms: definition.get("confirm").is_some(),
        command: words(["mise", "run", name, "--"]),
        yes: Some("--yes"),
        separator: !params.is_empty(),
        params,
        right_ways: aliases.iter().map(String::as_str).chain([name]).map(|name| format!("mise run {name}")).collect(),
        aliases,
        body,
        ..Task::default()
    }
}

/// What the `{ task = "a" }` and `{ tasks = ["a"] }` entries of a list call.
fn called(list: Option<&Item>) -> Vec<String> {
    let entries = (0..).map_while(|at: usize| list?.get(at));
    entries.flat_map(|entry| [texts(entry.get("task")), texts(entry.get("tasks"))].concat()).collect()
}

/// The task in `X=1 build --release`.
fn task_in(call: &str) -> Option<String> {
    call.split_whitespace().find(|word| !word.contains('=')).map(str::to_owned)
}

/// The variables that the values of an `env` table read.
fn reads_in(env: Option<&Item>) -> Vec<String> {
    let values = env.and_then(Item::as_table_like).into_iter().flat_map(TableLike::iter);
    values.filter_map(|(_, value)| value.as_str()).flat_map(|value| mentioned(value, TaskRunner::Mise)).collect()
}

/// A string, or the strings of an array.
fn texts(item: Option<&Item>) -> Vec<String> {
    let listed = item.and_then(Item::as_array).into_iter().flatten().filter_map(|value| value.as_str());
    item.and_then(Item::as_str).into_iter().chain(listed).map(str::to_owned).collect()
}
