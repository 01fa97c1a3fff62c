//! Which task runs which: by a dependency or from its commands, under its name, an alias or a wildcard.

use std::collections::HashMap;

use toolbang_shell::commands;

use crate::task::Task;

/// For each task, the positions of the tasks that run it.
pub(crate) fn callers(tasks: &[Task]) -> Vec<Vec<usize>> {
    let mut index = HashMap::new();
    for (at, task) in tasks.iter().enumerate() {
        index.extend(task.aliases.iter().map(|alias| ((task.runner, &task.folder, alias.as_str()), at)));
    }
    index.extend(tasks.iter().enumerate().map(|(at, task)| ((task.runner, &task.folder, task.name.as_str()), at)));
    let mut callers = vec![Vec::new(); tasks.len()];
    for (caller, task) in tasks.iter().enumerate() {
        let declared = task.needs.iter().map(|name| (task.runner, name.as_str()));
        for (runner, name) in declared.chain(invoked(task)) {
            // Elsewhere a `*` is the shell's, and stands for files.
            let has_wildcard = name.contains('*') && !matches!(runner, "make" | "just" | "script");
            if let Some(&callee) = index.get(&(runner, &task.folder, name)) {
                callers[callee].push(caller);
            } else if has_wildcard && let Ok(pattern) = glob::Pattern::new(&name.replace("**", "*")) {
                let fitting =
                    index.iter().filter(|(key, _)| (key.0, key.1) == (runner, &task.folder) && pattern.matches(key.2));
                fitting.for_each(|(_, &callee)| callers[callee].push(caller));
            }
        }
    }
    callers
}

/// The runners and names of the tasks that a task's commands may call.
pub(crate) fn invoked(task: &Task) -> Vec<(&str, &str)> {
    let mut calls = Vec::new();
    for words in commands(&task.body).filter(|words| !words.iter().any(|word| word.starts_with("--dry"))) {
        let mut runners: &[&str] = &[];
        for word in words {
            match word.trim_matches(['"', '\'']) {
                "make" | "MAKE" => runners = &["make"],
                "just" => runners = &["just"],
                "task" => runners = &["task"],
                "mise" => runners = &["mise"],
                "npm" | "pnpm" | "yarn" | "bun" | "run-s" | "run-p" | "npm-run-all" | "turbo" | "nx" | "lerna" => {
                    runners = &["npm", "pnpm", "yarn", "bun"];
                }
                path if path.contains('/') => calls.push(("script", path.trim_start_matches("./"))),
                name => calls.extend(runners.iter().map(|runner| (*runner, name))),
            }
        }
    }
    calls
}
