//! Gives every task a valid tool name that no other has, in any letter case.

use std::collections::{HashMap, HashSet};

use toolbang_tools::digest;

use crate::script::origin;
use crate::task::Task;

/// Clients put their own prefix before a name, and `check` warns above this.
const MAX_CHARS: usize = 40;

/// One name for each task, in order. `imported` gives the name that an earlier import left, by origin.
pub(crate) fn assign(tasks: &[&Task], imported: &HashMap<String, String>, reserved: &[&str]) -> Vec<String> {
    let mut taken: HashSet<String> = imported.values().map(|name| name.to_lowercase()).collect();
    taken.extend(reserved.iter().map(|&name| name.to_owned()));
    let mut names: Vec<Option<String>> = tasks.iter().map(|task| imported.get(&origin(task)).cloned()).collect();
    // `lint-fix` keeps its name even when `lint:fix` comes first.
    for (name, task) in names.iter_mut().zip(tasks).filter(|(name, _)| name.is_none()) {
        if valid(&full_name(task), '-') == task.name && taken.insert(task.name.to_lowercase()) {
            *name = Some(task.name.clone());
        }
    }
    let choose = |(name, task): (Option<String>, &&Task)| {
        name.or_else(|| {
            let full = full_name(task);
            let readable = [valid(&full, '-'), valid(&format!("{}-{full}", task.run_by()), '-'), valid(&full, '_')];
            let hashed = (0..).map(|attempt| with_hash(&valid(&full, '-'), &format!("{}{attempt}", origin(task))));
            readable.into_iter().chain(hashed).find(|name| taken.insert(name.to_lowercase()))
        })
    };
    names.into_iter().zip(tasks).filter_map(choose).collect()
}

fn full_name(task: &Task) -> String {
    let own = task.short_name();
    task.package.as_ref().map_or_else(|| own.to_owned(), |package| format!("{package}:{own}"))
}

/// The name with `separator` for each run of characters that a tool's name cannot have.
fn valid(name: &str, separator: char) -> String {
    let parts = name.split(|c: char| !c.is_ascii_alphanumeric() && !"-_".contains(c)).filter(|part| !part.is_empty());
    let joined = parts.collect::<Vec<_>>().join(&separator.to_string());
    let joined = joined.trim_start_matches('-');
    if joined.is_empty() || joined.len() > MAX_CHARS { with_hash(joined, name) } else { joined.to_owned() }
}

fn with_hash(name: &str, identity: &str) -> String {
    let start = if name.is_empty() { "task" } else { &name[..name.len().min(MAX_CHARS - 7)] };
    format!("{}-{}", start.trim_end_matches('-'), &digest(identity.as_bytes())[..6])
}
