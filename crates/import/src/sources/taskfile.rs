//! The tasks of a Taskfile, with those of the local files that it includes.

use std::collections::{HashMap, HashSet};

use serde_json::Value;

use super::is_ambient;
use crate::exposure::{Exposure, Template, double_braces};
use crate::prose::comment_above;
use crate::repository::{Repository, folder_of, join};
use crate::task::{Param, Preset, Task, words};

const NAMES: [&str; 8] = [
    "Taskfile.yml",
    "taskfile.yml",
    "Taskfile.yaml",
    "taskfile.yaml",
    "Taskfile.dist.yml",
    "taskfile.dist.yml",
    "Taskfile.dist.yaml",
    "taskfile.dist.yaml",
];

/// A file may be included more than once, so a count ends loops and explosions alike.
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
    /// The entry under `includes` that named it.
    entry: Value,
    internal: bool,
}

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let files = load(repository);
    let mut variables = Variables::default();
    for included in &files {
        variables.scan(&included.document, "");
        variables.global.extend(keys(&included.document["vars"]).chain(keys(&included.document["env"])));
        variables.global.extend(keys(&included.entry["vars"]));
    }
    let mut tasks = Vec::new();
    for included in &files {
        let offsets = key_offsets(&included.text);
        for (name, definition) in included.document["tasks"].as_object().into_iter().flatten() {
            let mut task = task(name, definition, included, &variables);
            if task.description.is_empty() {
                task.description =
                    offsets.get(name.as_str()).map(|&at| comment_above(&included.text, at)).unwrap_or_default();
            }
            tasks.push(task);
        }
    }
    tasks
}

fn load(repository: &mut Repository<'_>) -> Vec<Included> {
    let mut files: Vec<Included> = Vec::new();
    let root = repository.first_of("", &NAMES);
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
            let path = path.map(|path| repository.first_of(&path, &NAMES).unwrap_or(path));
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
    let steps: Vec<&Value> = match definition {
        Value::Object(_) => items(&definition["cmds"]).chain(items(&definition["cmd"])).collect(),
        short_form => items(short_form).collect(),
    };
    let commands: Vec<&str> = steps.iter().filter_map(|step| step.as_str().or(step["cmd"].as_str())).collect();
    let dependencies = items(&definition["deps"]).filter_map(|entry| entry.as_str().or(entry["task"].as_str()));
    let needs = dependencies.chain(steps.iter().filter_map(|step| step["task"].as_str()));
    let qualified = |name: &str| name.strip_prefix(':').map_or(format!("{}{name}", included.prefix), str::to_owned);
    let is_excluded = items(&included.entry["excludes"]).any(|excluded| excluded == name);
    let summary = definition["summary"].as_str().and_then(|summary| summary.split("\n\n").next());
    let body = commands.join("\n");
    let name = qualified(name);
    Task {
        runner: "task",
        file: included.file.clone(),
        description: definition["desc"].as_str().or(summary).unwrap_or_default().to_owned(),
        needs: needs.map(qualified).collect(),
        private: included.internal || is_excluded || definition["internal"] == true || name.contains(['*', '=']),
        confirms: !definition["prompt"].is_null(),
        command: words(["task", &name]),
        yes: Some("--yes"),
        separator: true,
        params: parameters(definition, &body, variables),
        right_ways: vec![format!("task {name}")],
        body,
        name,
        ..Task::default()
    }
}

fn parameters(definition: &Value, body: &str, variables: &Variables<'_>) -> Vec<Param> {
    let mut seen = HashSet::new();
    let mut params = Vec::new();
    for required in items(&definition["requires"]["vars"]) {
        let Some(name) = required.as_str().or(required["name"].as_str()) else { continue };
        if seen.insert(name) && !is_ambient(name) {
            // YAML turns `yes` and `1.10` into values that no longer say what was written.
            let choices: Option<_> =
                items(&required["enum"]).map(|choice| choice.as_str().map(str::to_owned)).collect();
            let choices = choices.unwrap_or_default();
            let is_set = variables.global.contains(name) || !definition["vars"][name].is_null();
            params.push(Param { required: !is_set, choices, ..Param::variable(name, variables.exposure(name)) });
        }
    }
    let own_values = definition["vars"].as_object().into_iter().flatten().filter_map(|(_, value)| value.as_str());
    let expressions: Vec<&str> = own_values.chain([body]).flat_map(double_braces).map(|(_, code)| code).collect();
    for (name, code) in expressions.iter().flat_map(|code| names_in(code).map(move |name| (name, *code))) {
        let own = &definition["vars"][name];
        let is_open = own.is_null() || own.as_str().is_some_and(|text| is_own_default(name, text));
        let is_global = variables.global.contains(name) && !variables.defaults.contains_key(name);
        let is_special = SPECIAL.contains(&name) || ["TASK", "ROOT_", "CLI_"].iter().any(|s| name.starts_with(s));
        let is_setting = is_special || is_global || is_ambient(name) || variables.not_arguments.contains(name);
        if is_open && !is_setting && seen.insert(name) {
            let code = if own.is_null() { variables.defaults.get(name).unwrap_or(&code) } else { code };
            params.push(Param { default: default_in(code, name), ..Param::variable(name, variables.exposure(name)) });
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
            Value::String(text)
                if matches!(key, "desc" | "summary" | "prompt" | "msg" | "label") || is_own_default(key, text) => {}
            Value::String(text) => self.scan_text(text, matches!(key, "cmds" | "cmd")),
            _ => {}
        }
    }

    fn scan_text(&mut self, text: &'a str, is_command: bool) {
        let placeholders = double_braces(text);
        let template = Template::new(text, placeholders.iter().map(|(range, _)| range.clone()));
        for (range, code) in placeholders.iter().filter(|(_, code)| !code.starts_with("if ")) {
            for name in names_in(code) {
                let filter = code.strip_prefix('.').and_then(|code| code.strip_prefix(name)).map(str::trim);
                let is_plain = is_command && (filter == Some("") || default_in(code, name).is_some());
                let calls_quote =
                    matches!(filter, Some("| q" | "| shellQuote")) || *code == format!("shellQuote .{name}");
                let is_quoted = (is_command && calls_quote) || (is_plain && name == "CLI_ARGS");
                let exposure = match template.exposure(range) {
                    Exposure::Word if is_quoted => Exposure::Template,
                    exposure if is_plain && !is_quoted => exposure,
                    _ => Exposure::Word,
                };
                let known = self.exposures.entry(name).or_default();
                *known = exposure.max(*known);
                if is_plain && template.is_program(range) {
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

/// The items of a list, or a lone value as a list of one.
fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    match value {
        Value::Array(items) => items.iter(),
        Value::Null => [].iter(),
        lone => std::slice::from_ref(lone).iter(),
    }
}
