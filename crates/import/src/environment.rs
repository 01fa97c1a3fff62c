//! The environment variables that a task reads. Some clients pass on only those that a tool declares.
//!
//! Task bodies are templates rather than shell, so they are read as text. One name too many costs nothing, as none is
//! declared as required.

use std::collections::{BTreeSet, HashSet};

use toolbang_tools::variables::{is_ambient, is_name, read_through_accessors};

use crate::task::Task;

/// What comes just before a variable's name when just, Task or mise reads it.
const ACCESSORS: [&str; 7] = ["env(", "env_var(", "env_var_or_default(", "env \"", "{env.", " env.", "get_env(name="];

/// For each task, what it and the tasks that it runs read.
pub(crate) fn reads(tasks: &[Task], callers: &[Vec<usize>]) -> Vec<BTreeSet<String>> {
    let mut reads: Vec<BTreeSet<String>> = tasks.iter().map(own_reads).collect();
    let mut pending: Vec<usize> = (0..tasks.len()).filter(|&at| !reads[at].is_empty()).collect();
    while let Some(callee) = pending.pop() {
        let inherited = reads[callee].clone();
        for &caller in &callers[callee] {
            if !inherited.is_subset(&reads[caller]) {
                reads[caller].extend(inherited.iter().cloned());
                pending.push(caller);
            }
        }
    }
    reads
}

fn own_reads(task: &Task) -> BTreeSet<String> {
    let shebang = task.body.trim_start().lines().next().filter(|line| line.starts_with("#!"));
    let is_shell = shebang.map_or(task.command.first().is_none_or(|program| program != "python3"), |line| {
        line.split(['/', ' ']).any(|word| matches!(word, "sh" | "bash" | "zsh" | "dash"))
    });
    let mut names = task.reads.clone();
    names.extend(read_through_accessors(&task.body).into_iter().map(|span| task.body[span].to_owned()));
    if task.runner == "make" {
        // Only `$$` reaches the shell.
        let parts: Vec<String> = task.body.split("$$").map(|part| part.replace('$', "")).collect();
        names.extend(mentioned(&parts.join("$")));
    } else if is_shell {
        names.extend(mentioned(&task.body));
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

/// The variables that shell code or a template in it reads before it sets them.
pub(crate) fn mentioned(code: &str) -> Vec<String> {
    let mut names = Vec::new();
    let mut set = HashSet::new();
    for line in code.lines().filter(|line| !line.trim_start().starts_with('#')) {
        for command in line.split([';', '&', '|']) {
            let expanded = command.split('$').skip(1).map(|rest| leading_name(rest.trim_start_matches('{')));
            names.extend(expanded.filter(|name| !set.contains(name)).map(str::to_owned));
            let accessed = ACCESSORS.iter().flat_map(|accessor| command.split(accessor).skip(1));
            names.extend(accessed.map(|rest| leading_name(rest.trim_start_matches(['"', '\'', ' '])).to_owned()));
            let mut words = command.trim_start_matches([' ', '\t', '@']).split_whitespace().peekable();
            match words.next_if(|word| matches!(*word, "for" | "read" | "export" | "local" | "readonly")) {
                Some("for" | "read") => set.extend(words.take_while(|word| *word != "in")),
                _ => set.extend(words.map_while(|word| Some(word.split_once('=')?.0))),
            }
        }
    }
    names
}

fn leading_name(text: &str) -> &str {
    text.split(|c: char| !c.is_ascii_alphanumeric() && c != '_').next().unwrap_or_default()
}
