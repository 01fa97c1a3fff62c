//! One reader for each kind of task file. None of them starts a process.

mod composer;
mod deno;
mod implied;
mod just;
mod make;
mod mise;
mod package;
mod pdm;
mod poe;
mod pyproject;
mod scripts;
mod taskfile;
mod unread;

use serde_json::Value;
use toolbang_shell::Names;
use toolbang_shell::packages::Manager;
use toolbang_tools::variables::{is_set_by_system, sounds_secret};

use self::pyproject::Pyproject;
pub(crate) use self::unread::files as unread_files;
use crate::repository::Repository;
use crate::task::Task;

/// How many of the tasks that a task runs are searched for its parameters. Real tasks run far fewer.
const MAX_CALLEES: usize = 200;

/// How many optional parameters a task takes on from those that it runs. More would only bury its own.
const MAX_INHERITED_PARAMS: usize = 16;

/// Every task of the repository. Where names clash, the earlier task keeps the plain one.
pub(crate) fn read_all(repository: &mut Repository<'_>, node_manager: Manager) -> Vec<Task> {
    let pyproject = Pyproject::read(repository);
    let mut tasks = package::read(repository, node_manager);
    let readers = [just::read, taskfile::read, mise::read, make::read, deno::read, composer::read];
    tasks.extend(readers.into_iter().flat_map(|read| read(repository)));
    tasks.extend(poe::read(repository, &pyproject));
    // `@imported` could not tell two tasks of one name in `pyproject.toml` apart.
    let in_poe = |task: &Task| pyproject.document["tool"]["poe"]["tasks"].get(&task.name).is_some();
    tasks.extend(pdm::read(&pyproject).into_iter().map(|task| Task { private: task.private || in_poe(&task), ..task }));
    tasks.extend(scripts::read(repository));
    for task in &mut tasks {
        // A task runner would read such a name as an option, and by custom the rest are private.
        task.private |= task.name.starts_with(['-', '_', '.']) || task.name.trim().is_empty();
        task.private |= task.command.iter().chain(&task.folder).any(|word| word.contains(char::is_control));
    }
    let implied = implied::read(repository, &pyproject, &tasks);
    tasks.extend(implied);
    tasks
}

/// Whether the system, a toolchain or a secret store sets a variable, so that it is no parameter.
fn is_setting(variable: &str) -> bool {
    // A task may well take a language or a time zone.
    is_set_by_system(variable) && !matches!(variable, "LANG" | "TZ")
        || Names("CC CURDIR CXX GOBIN GOPATH OS RM").has(variable)
        || is_provided(variable)
}

/// Whether a variable is one that a secret store or a service puts in the environment.
fn is_provided(variable: &str) -> bool {
    const WORDS: [&str; 9] = ["CREDENTIALS", "GITHUB", "KEY", "LD", "PASS", "PASSWORD", "SECRET", "TOKEN", "XDG"];
    sounds_secret(variable) || variable.split('_').any(|word| WORDS.contains(&word.to_uppercase().as_str()))
}

/// The items of a list, or a lone value as a list of one.
fn items(value: &Value) -> std::slice::Iter<'_, Value> {
    match value {
        Value::Array(items) => items.iter(),
        Value::Null => [].iter(),
        lone => std::slice::from_ref(lone).iter(),
    }
}

/// The strings of a list, or a lone string.
fn strings(value: &Value) -> impl Iterator<Item = &str> {
    items(value).filter_map(Value::as_str)
}
