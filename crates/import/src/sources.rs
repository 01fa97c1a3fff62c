//! One reader for each kind of task file. None of them starts a process.

mod just;
mod make;
mod mise;
mod package;
mod scripts;
mod taskfile;

use toolbang_tools::variables::sounds_secret;

use crate::repository::Repository;
use crate::task::Task;

/// How many of the tasks that one runs are searched for its parameters: far above real use, and a bound on the cost.
const MAX_CALLEES: usize = 200;

/// Every task of the repository. Where names clash, the earlier task keeps the plain one.
pub(crate) fn read_all(repository: &mut Repository<'_>, node_manager: Option<&'static str>) -> Vec<Task> {
    let readers = [just::read, taskfile::read, mise::read, make::read, scripts::read];
    let mut tasks = package::read(repository, node_manager);
    tasks.extend(readers.into_iter().flat_map(|read| read(repository)));
    for task in &mut tasks {
        // A runner would read such a name as an option, and by custom the rest are private.
        task.private |= task.name.starts_with(['-', '_', '.']) || task.name.trim().is_empty();
        task.private |= task.command.iter().chain(&task.folder).any(|word| word.contains(char::is_control));
    }
    tasks
}

/// Whether a variable is one that the system or a secret store sets, and so no parameter.
fn is_ambient(variable: &str) -> bool {
    const NAMES: [&str; 16] = [
        "CC", "CI", "CURDIR", "CXX", "EDITOR", "GOBIN", "GOPATH", "HOME", "OS", "PATH", "PWD", "RM", "SHELL", "TERM",
        "TMPDIR", "USER",
    ];
    NAMES.contains(&variable) || is_provided(variable)
}

/// Whether a variable is one that a secret store or a service puts in the environment.
fn is_provided(variable: &str) -> bool {
    const WORDS: [&str; 9] = ["CREDENTIALS", "GITHUB", "KEY", "LD", "PASS", "PASSWORD", "SECRET", "TOKEN", "XDG"];
    sounds_secret(variable) || variable.split('_').any(|word| WORDS.contains(&word.to_uppercase().as_str()))
}
