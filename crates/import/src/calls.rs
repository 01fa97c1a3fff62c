//! Which task runs which: by a dependency or from its commands, under its name, an alias or a wildcard.

use std::collections::{BTreeSet, HashMap, VecDeque};

use toolbang_shell::{Names, TaskRunner, possible_commands, program_name};

use crate::task::{Source, Task};

/// Programs that run the scripts of a `package.json`.
const RUN_PACKAGE_SCRIPTS: Names = Names("npm pnpm yarn bun run-s run-p npm-run-all npm-run-all2 turbo nx lerna");

/// A task as another names it. The name may hold a wildcard, and may be no task's at all.
pub(crate) struct Call {
    pub(crate) source: Source,
    pub(crate) name: String,
}

/// The tasks that a task may run: those that it depends on, and those that its commands name.
pub(crate) fn calls(task: &Task) -> Vec<Call> {
    let mut calls: Vec<Call> = task.needs.iter().map(|name| Call { source: task.source, name: name.clone() }).collect();
    let is_wanted = |path: &str| path.contains('/') || source_run_by(program_name(path)).is_some();
    for command in possible_commands(&task.shell(), is_wanted).iter().filter(|command| !command.is_rehearsal()) {
        if let Some(source) = source_run_by(command.program()) {
            let arguments = command.arguments();
            let scripts = arguments.options().filter(|(name, _)| *name == "--run").filter_map(|(_, script)| script);
            let names = arguments.possible_operands().filter(|_| command.program() != "node").chain(scripts);
            calls.extend(names.map(|name| Call { source, name: name.text.clone() }));
        }
        // A script's path may start with `./`, or with a variable that holds the root.
        let path = command.path.text.trim_start_matches(|first: char| !first.is_alphanumeric());
        calls.extend(path.contains('/').then(|| Call { source: Source::Script, name: path.to_owned() }));
    }
    calls
}

fn source_run_by(program: &str) -> Option<Source> {
    match program {
        // These come from `{{just_executable()}}` and `{{.TASK_EXE}}`.
        "just-executable" => Some(Source::TaskFile(TaskRunner::Just)),
        "task-exe" => Some(Source::TaskFile(TaskRunner::Task)),
        _ if program == "node" || RUN_PACKAGE_SCRIPTS.has(program) => Some(Source::Package),
        _ => TaskRunner::named(program).map(Source::TaskFile),
    }
}

/// For each task, the positions of the tasks that run it. `calls` has what [`calls`] found for each.
pub(crate) fn callers(tasks: &[Task], calls: &[Vec<Call>]) -> Vec<Vec<usize>> {
    let mut index = HashMap::new();
    for (at, task) in tasks.iter().enumerate() {
        index.extend(task.aliases.iter().map(|alias| ((task.source, &task.folder, alias.as_str()), at)));
    }
    index.extend(tasks.iter().enumerate().map(|(at, task)| ((task.source, &task.folder, task.name.as_str()), at)));
    let mut callers = vec![Vec::new(); tasks.len()];
    for (caller, (task, calls)) in tasks.iter().zip(calls).enumerate() {
        for &Call { source, ref name } in calls {
            // For make, just and scripts, a `*` is the shell's and stands for files.
            let takes_wildcards = matches!(
                source,
                Source::Package | Source::TaskFile(TaskRunner::Task | TaskRunner::Mise | TaskRunner::Deno)
            );
            if let Some(&callee) = index.get(&(source, &task.folder, name.as_str())) {
                callers[callee].push(caller);
            } else if takes_wildcards
                && name.contains('*')
                && let Ok(pattern) = glob::Pattern::new(&name.replace("**", "*"))
            {
                let fitting =
                    index.iter().filter(|(key, _)| (key.0, key.1) == (source, &task.folder) && pattern.matches(key.2));
                fitting.for_each(|(_, &callee)| callers[callee].push(caller));
            }
        }
    }
    callers
}

/// The positions of each script of a workspace's package and of a task at the root that may run it, as `turbo test`
/// and `pnpm -r test` do.
pub(crate) fn callers_across_packages(tasks: &[Task], calls: &[Vec<Call>]) -> Vec<(usize, usize)> {
    let mut in_packages: HashMap<&str, Vec<usize>> = HashMap::new();
    for (at, task) in tasks.iter().enumerate().filter(|(_, task)| task.package.is_some()) {
        in_packages.entry(&task.name).or_default().push(at);
    }
    let mut pairs = Vec::new();
    for (caller, calls) in calls.iter().enumerate().filter(|&(at, _)| tasks[at].package.is_none()) {
        let scripts = calls.iter().filter(|call| call.source == Source::Package);
        pairs.extend(scripts.filter_map(|call| in_packages.get(call.name.as_str())).flatten().map(|&at| (at, caller)));
    }
    pairs
}

/// Adds each task's set to those of the tasks that run it, and so on upwards, if `hands_on` accepts its position.
///
/// A set stops growing at `limit`, which keeps a long chain of tasks from costing the square of its length.
pub(crate) fn inherit<T: Clone + Ord>(
    sets: &mut [BTreeSet<T>],
    callers: &[Vec<usize>],
    limit: usize,
    hands_on: impl Fn(usize) -> bool,
) {
    // Only what is new to a task travels on, so the nearest tasks fill a set first.
    let own = |(at, set): (usize, &BTreeSet<T>)| (at, set.iter().take(limit).cloned().collect::<Vec<_>>());
    let mut pending: VecDeque<_> = sets.iter().enumerate().map(own).collect();
    while let Some((callee, items)) = pending.pop_front() {
        for &caller in callers[callee].iter().filter(|_| hands_on(callee)) {
            let set = &mut sets[caller];
            let added: Vec<_> =
                items.iter().filter(|&item| set.len() < limit && set.insert(item.clone())).cloned().collect();
            pending.extend((!added.is_empty()).then_some((caller, added)));
        }
    }
}
