//! The environment variables that a task reads. Some clients pass on only those that a tool declares.
//!
//! One name too many costs nothing, because none is declared as required.

use std::collections::BTreeSet;

use toolbang_shell::{TaskRunner, possible_variables};
use toolbang_tools::Shebang;
use toolbang_tools::variables::{is_ambient, is_name, read_through_accessors};

use crate::calls::inherit;
use crate::task::Task;
use crate::template::Template;

/// What comes just before a variable's name when just, Task or mise reads it.
const ACCESSORS: [&str; 7] = ["env(", "env_var(", "env_var_or_default(", "env \"", "{env.", " env.", "get_env(name="];

/// A task takes on no more names from those that it runs once it has this many. Real tasks read far fewer.
const MAX_INHERITED: usize = 64;

/// For each task, what it and the tasks that it runs read.
pub(crate) fn reads(tasks: &[Task], callers: &[Vec<usize>]) -> Vec<BTreeSet<String>> {
    let mut reads: Vec<BTreeSet<String>> = tasks.iter().map(own_reads).collect();
    inherit(&mut reads, callers, MAX_INHERITED, |_| true);
    reads
}

fn own_reads(task: &Task) -> BTreeSet<String> {
    let is_python = task.command.first().is_some_and(|program| program == "python3");
    let mut names = task.reads.clone();
    names.extend(read_through_accessors(&task.body).into_iter().map(|span| task.body[span].to_owned()));
    if Shebang::of(&task.body).map_or(!is_python, |shebang| shebang.is_shell()) {
        names.extend(possible_variables(&task.shell()));
    }
    if task.templated_by().is_some_and(|task_runner| task_runner != TaskRunner::Make) {
        names.extend(read_by_templates(&task.body));
    }
    let is_outside = |name: &String| {
        is_name(name)
            && !name.contains(char::is_lowercase)
            && name.len() > 1
            && !is_ambient(name)
            && !["MISE_TASK", "MISE_PROJECT", "MISE_CONFIG_ROOT", "INIT_CWD"]
                .iter()
                .any(|start| name.starts_with(start))
            && !task.params.iter().any(|param| param.name == *name)
    };
    names.into_iter().filter(is_outside).collect()
}

/// The variables that a value in a task file reads, through the shell or through a template.
pub(crate) fn mentioned(value: &str, task_runner: TaskRunner) -> Vec<String> {
    let mut names = possible_variables(&Template::new(value, Some(task_runner)).shell);
    names.extend(read_by_templates(value));
    names
}

fn read_by_templates(text: &str) -> impl Iterator<Item = String> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let accessed = lines.flat_map(|line| ACCESSORS.iter().flat_map(move |accessor| line.split(accessor).skip(1)));
    accessed.map(|rest| leading_name(rest.trim_start_matches(['"', '\'', ' '])).to_owned())
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}
