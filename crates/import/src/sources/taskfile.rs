//! The tasks of a Taskfile, with those of the local files that it includes.

use std::collections::{HashMap, HashSet};

use serde_json::Value;
use toolbang_shell::TaskRunner;

use super::{MAX_CALLEES, is_provided, is_setting, items};
use crate::environment::mentioned;
use crate::exposure::{Exposure, Recipe};
use crate::prose::comment_above;
use crate::repository::{Repository, folder_of, join};
use crate::task::{Param, Passing, Preset, Source, Task, words};
use crate::template::double_braces;

/// A file may be included more than once, so only a limit on their number keeps includes from multiplying.
const MAX_FILES: usize = 500;

/// Variables that Task sets, beside those that start with `TASK`, `ROOT_` or `CLI_`.
const SPECIAL: [&str; 7] = ["ALIAS", "CHECKSUM", "EXIT_CODE", "ITEM", "MATCH", "TIMESTAMP", "USER_WORKING_DIR"];

/// One Taskfile, as one include sees it.
struct Included {
    file: String,
    text: String,
    document: Value,
    /// What starts the names of its tasks: nothing, or `docs:`.
    prefix: String,
    /// The item under `includes` that named it.
    entry: Value,
    internal: bool,
}

impl Included {
    /// The full name of a task that this file mentions.
    fn qualified(&self, name: &str) -> String {
        name.strip_prefix(':').map_or(format!("{}{name}", self.prefix), str::to_owned)
    }
}

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let files = load(repository);
    let mut variables = Variables::default();
    for included in &files {
        variables.scan(&included.document, "");
        variables.global.extend(keys(&included.document["vars"]).chain(keys(&included.document["env"])));
        variables.global.extend(keys(&included.entry["vars"]));
    }
    let mut definitions = HashMap::new();
    for included in &files {
        for (name, definition) in included.document["tasks"].as_object().into_iter().flatten() {
            let names = aliases(definition).chain([name.as_str()]);
            definitions.extend(names.map(|name| (included.qualified(name), (definition, included))));
        }
    }
    let mut tasks = Vec::new();
    for included in &files {
        let shared_reads = [reads(&included.document["vars"]), reads(&included.document["env"])].concat();
        let offsets = key_offsets(&included.text);
        for (name, definition) in included.document["tasks"].as_object().into_iter().flatten() {
            let mut task = task(name, definition, included, &variables);
            task.reads.extend_from_slice(&shared_reads);
            for param in required_by_callees(definition, included, &definitions, &variables) {
                match task.params.iter_mut().find(|own| own.name == param.name) {
                    Some(own) => own.required |= param.required,
                    None => task.params.push(param),
                }
            }
            if task.description.is_empty() {
                task.description = offsets.get(name.as_str()).map_or_default(|&at| comment_above(&included.text, at));
            }
            tasks.push(task);
        }
    }
    tasks
}

fn load(repository: &mut Repository<'_>) -> Vec<Included> {
    let mut files: Vec<Included> = Vec::new();
    let root = repository.task_file("", TaskRunner::Task);
    let mut pending: Vec<_> = root.map(|file| (vec![file], String::new(), Value::Null, false)).into_iter().collect();
    while let Some((chain, prefix, entry, internal)) = pending.pop().filter(|_| files.len() < MAX_FILES) {
        let Some((file, text)) = chain.last().and_then(|file| Some((file.clone(), repository.read(file)?))) else {
            continue;
        };
        let Some(document) = repository.parse_yaml(&file, &text) else { continue };
        for (namespace, entry) in document["includes"].as_object().into_iter().flatten().rev() {
            let path = entry.as_str().or(entry["taskfile"].as_str()).and_then(|path| {
                match path.strip_prefix("{{.ROOT_DIR}}/") {
                    Some(path) => join("", path),
                    None => join(folder_of(&file), path.trim_start_matches("{{.TASKFILE_DIR}}/")),
                }
            });
            let path = path.map(|path| repository.task_file(&path, TaskRunner::Task).unwrap_or(path));
            let Some(path) = path.filter(|path| !chain.contains(path)) else { continue };
            let prefix = if entry["flatten"] == true { prefix.clone() } else { format!("{prefix}{namespace}:") };
            pending.push((
                [&chain[..], &[path]].concat(),
                prefix,
                entry.clone(),
                internal || entry["internal"] == true,
            ));
        }
        files.push(Included { file, text, document, prefix, entry, internal });
    }
    files
}

/// Where each key below `tasks:` first stands alone on a line.
fn key_offsets(text: &str) -> HashMap<&str, usize> {
    let mut offsets = HashMap::new();
    let mut at = text.find("\ntasks:").map_or(0, |at| at + 1);
    let mut margin = None;
    for line in text[at..].split_inclusive('\n') {
        let key = line.trim().split(": ").next().unwrap_or_default().trim_end_matches(':');
        let indent = line.len() - line.trim_start().len();
        if indent > 0 && !key.is_empty() && !key.starts_with('#') && *margin.get_or_insert(indent) == indent {
            offsets.entry(key.trim_matches(['"', '\''])).or_insert(at);
        }
        at += line.len();
    }
    offsets
}

fn task(name: &str, definition: &Value, included: &Included, variables: &Variables<'_>) -> Task {
    let commands: Vec<&str> = steps(definition).filter_map(|step| step.as_str().or(step["cmd"].as_str())).collect();
    let is_excluded = items(&included.entry["excludes"]).any(|excluded| excluded == name);
    let summary = definition["summary"].as_str().and_then(|summary| summary.split("\n\n").next());
    let body = commands.join("\n");
    let name = included.qualified(name);
    let aliases: Vec<String> = aliases(definition).map(|alias| included.qualified(alias)).collect();
    let required = requirements(definition).map(|(name, _)| name);
    Task {
        source: Source::TaskFile(TaskRunner::Task),
        file: included.file.clone(),
        description: definition["desc"].as_str().or(summary).unwrap_or_default().to_owned(),
        needs: calls(definition).map(|(name, _)| included.qualified(name)).collect(),
        reads: reads(definition)
            .into_iter()
            .chain(required.filter(|name| is_provided(name)).map(str::to_owned))
            .collect(),
        private: included.internal || is_excluded || definition["internal"] == true || name.contains(['*', '=']),
        confirms: !definition["prompt"].is_null(),
        command: words(["task", &name]),
        yes: Some("--yes"),
        separator: true,
        params: parameters(definition, &body, variables),
        right_ways: aliases.iter().chain([&name]).map(|name| format!("task {name}")).collect(),
        aliases,
        body,
        name,
        ..Task::default()
    }
}

/// A task's commands and calls, deferred ones too.
fn steps(definition: &Value) -> impl Iterator<Item = &Value> {
    let (list, lone) =
        if definition.is_object() { (&definition["cmds"], &definition["cmd"]) } else { (definition, &Value::Null) };
    items(list).chain(items(lone)).map(|step| step.get("defer").unwrap_or(step))
}

/// The tasks that a task calls, each with the variables that it is given.
fn calls(definition: &Value) -> impl Iterator<Item = (&str, &Value)> {
    let entries = items(&definition["deps"]).chain(steps(definition).filter(|step| step.is_object()));
    entries.filter_map(|entry| Some((entry.as_str().or(entry["task"].as_str())?, &entry["vars"])))
}

fn aliases(definition: &Value) -> impl Iterator<Item = &str> {
    items(&definition["aliases"]).filter_map(Value::as_str)
}

/// The environment variables that the texts in a value read. Task takes a variable from there if it has no other.
fn reads(value: &Value) -> Vec<String> {
    match value {
        Value::Array(items) => items.iter().flat_map(reads).collect(),
        Value::Object(entries) => {
            entries.iter().filter(|(key, _)| !is_prose(key)).flat_map(|(_, entry)| reads(entry)).collect()
        }
        Value::String(text) => {
            let names = double_braces(text).into_iter().flat_map(|(_, code)| names_in(code));
            names.filter(|name| is_provided(name)).map(str::to_owned).chain(mentioned(text, TaskRunner::Task)).collect()
        }
        _ => Vec::new(),
    }
}

fn is_prose(key: &str) -> bool {
    matches!(key, "desc" | "summary" | "prompt" | "msg" | "label")
}

/// Each variable under `requires`, with its entry.
fn requirements(definition: &Value) -> impl Iterator<Item = (&str, &Value)> {
    items(&definition["requires"]["vars"]).filter_map(|entry| Some((entry.as_str().or(entry["name"].as_str())?, entry)))
}

fn required_parameter(name: &str, entry: &Value, definition: &Value, variables: &Variables<'_>) -> Option<Param> {
    // YAML turns `yes` and `1.10` into values that no longer say what was written.
    let choices: Option<_> = items(&entry["enum"]).map(|choice| choice.as_str().map(str::to_owned)).collect();
    let required = !variables.global.contains(name) && definition["vars"][name].is_null();
    let param =
        Param { required, choices: choices.unwrap_or_default(), ..Param::variable(name, variables.exposure(name)) };
    (!is_setting(name)).then_some(param)
}

/// What the tasks that a task runs require, and no call gives them.
fn required_by_callees(
    definition: &Value,
    included: &Included,
    definitions: &HashMap<String, (&Value, &Included)>,
    variables: &Variables<'_>,
) -> Vec<Param> {
    let mut params = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![(definition, included)];
    while let Some((caller, included)) = pending.pop().filter(|_| seen.len() < MAX_CALLEES) {
        for (name, given) in calls(caller) {
            let Some((name, &(callee, file))) = definitions.get_key_value(&included.qualified(name)) else { continue };
            let open = requirements(callee).filter(|(name, _)| given[*name].is_null());
            params.extend(open.filter_map(|(name, entry)| required_parameter(name, entry, callee, variables)));
            pending.extend(seen.insert(name).then_some((callee, file)));
        }
    }
    params
}

fn parameters(definition: &Value, body: &str, variables: &Variables<'_>) -> Vec<Param> {
    let mut seen = HashSet::new();
    let required = requirements(definition).filter(|(name, _)| seen.insert(*name));
    let mut params: Vec<Param> =
        required.filter_map(|(name, entry)| required_parameter(name, entry, definition, variables)).collect();
    let own_values = definition["vars"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    let expressions: Vec<&str> = own_values.chain([body]).flat_map(double_braces).map(|(_, code)| code).collect();
    for (name, code) in expressions.iter().flat_map(|code| names_in(code).map(move |name| (name, *code))) {
        let own = &definition["vars"][name];
        let is_open = own.is_null() || own.as_str().is_some_and(|text| is_own_default(name, text));
        let is_global = variables.global.contains(name) && !variables.defaults.contains_key(name);
        let is_special = SPECIAL.contains(&name) || ["TASK", "ROOT_", "CLI_"].iter().any(|s| name.starts_with(s));
        let is_fixed = is_special || is_global || is_setting(name) || variables.not_arguments.contains(name);
        if is_open && !is_fixed && seen.insert(name) {
            let code = if own.is_null() { variables.defaults.get(name).unwrap_or(&code) } else { code };
            let mut param =
                Param { default: default_in(code, name), ..Param::variable(name, variables.exposure(name)) };
            // To `if`, any text is true, `false` included.
            if param.default.is_none() && !variables.exposures.contains_key(name) && !variables.compared.contains(name)
            {
                param.passing = Passing::Switch(format!("{name}=true"));
            }
            params.push(param);
        }
    }
    if expressions.iter().any(|code| names_in(code).any(|name| name == "CLI_ARGS")) {
        params.push(Param::extra_arguments(variables.exposure("CLI_ARGS")));
    }
    params
}

/// How each variable is used anywhere: one set on the command line reaches every task.
#[derive(Default)]
struct Variables<'a> {
    exposures: HashMap<&'a str, Exposure>,
    global: HashSet<&'a str>,
    /// The expression of each top-level `X: '{{.X | default "a"}}'`.
    defaults: HashMap<&'a str, &'a str>,
    /// Those that a condition compares with something.
    compared: HashSet<&'a str>,
    /// Those that name a program or are bound by a loop.
    not_arguments: HashSet<&'a str>,
}

impl<'a> Variables<'a> {
    fn exposure(&self, name: &str) -> Exposure {
        self.exposures.get(name).copied().unwrap_or(Exposure::Word)
    }

    /// Looks at every text in a value that stands under `key`.
    fn scan(&mut self, value: &'a Value, key: &'a str) {
        match value {
            Value::Array(items) => items.iter().for_each(|item| self.scan(item, key)),
            Value::Object(entries) => {
                for (name, text) in value["vars"].as_object().filter(|_| key.is_empty()).into_iter().flatten() {
                    let own = text.as_str().filter(|text| is_own_default(name, text));
                    self.defaults.extend(own.and_then(|text| Some((name.as_str(), double_braces(text).pop()?.1))));
                }
                for (name, entry) in entries {
                    let is_short_task = key == "tasks" && !entry.is_object();
                    self.scan(entry, if is_short_task { "cmds" } else { name });
                }
            }
            Value::String(name) if key == "as" => drop(self.not_arguments.insert(name)),
            Value::String(text) if is_prose(key) || is_own_default(key, text) => {}
            Value::String(text) => self.scan_text(text, matches!(key, "cmds" | "cmd" | "defer")),
            _ => {}
        }
    }

    fn scan_text(&mut self, text: &'a str, is_command: bool) {
        let placeholders = double_braces(text);
        let recipe = Recipe::new(text, TaskRunner::Task);
        for (range, code) in &placeholders {
            if let Some(condition) = code.trim_start_matches("else ").strip_prefix("if ") {
                let is_truth = |word: &str| word.starts_with('.') || matches!(word, "" | "not" | "and" | "or");
                if !condition.split([' ', '(', ')']).all(is_truth) {
                    self.compared.extend(names_in(condition));
                }
                continue;
            }
            for name in names_in(code) {
                let filter = code.strip_prefix('.').and_then(|code| code.strip_prefix(name)).map(str::trim);
                let is_bare = is_command && (filter == Some("") || default_in(code, name).is_some());
                let calls_quote =
                    matches!(filter, Some("| q" | "| shellQuote")) || *code == format!("shellQuote .{name}");
                let is_quoted = (is_command && calls_quote) || (is_bare && name == "CLI_ARGS");
                let exposure = match recipe.exposure(range) {
                    Exposure::Word if is_quoted => Exposure::Template,
                    exposure if is_bare && !is_quoted => exposure,
                    _ => Exposure::Word,
                };
                let known = self.exposures.entry(name).or_default();
                *known = exposure.max(*known);
                if is_bare && recipe.is_program(range) {
                    self.not_arguments.insert(name);
                }
            }
        }
    }
}

/// Whether the text is `{{.NAME | default ...}}` and nothing else.
fn is_own_default(name: &str, text: &str) -> bool {
    matches!(&double_braces(text)[..], [(range, code)] if range.len() == text.len() && default_in(code, name).is_some())
}

/// The default in `.NAME | default VALUE` or `default VALUE .NAME`.
fn default_in(code: &str, name: &str) -> Option<Preset> {
    let piped =
        || code.strip_prefix('.')?.strip_prefix(name)?.trim().strip_prefix('|')?.trim().strip_prefix("default ");
    let called = || code.strip_prefix("default ")?.strip_suffix(name)?.strip_suffix(" .");
    let value = piped().or_else(called).filter(|value| !value.contains('|'))?.trim();
    Some(match serde_json::from_str(value) {
        Ok(Value::String(text)) => Preset::Literal(text),
        Ok(Value::Number(_) | Value::Bool(_)) => Preset::Literal(value.to_owned()),
        _ => Preset::Computed(value.to_owned()),
    })
}

/// The variables that a template expression mentions as `.NAME`.
fn names_in(code: &str) -> impl Iterator<Item = &str> {
    let outside_strings = code.split('"').step_by(2);
    let words = outside_strings.flat_map(|part| part.split(|c: char| !c.is_ascii_alphanumeric() && !"._".contains(c)));
    words.filter_map(|word| word.strip_prefix('.')?.split('.').next()).filter(|name| !name.is_empty())
}

fn keys(value: &Value) -> impl Iterator<Item = &str> {
    value.as_object().into_iter().flat_map(|map| map.keys().map(String::as_str))
}
