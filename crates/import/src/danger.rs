//! Which tasks are marked `@destructive`: those that ask first, those that plainly deploy, release or publish, and
//! those that run one of these.

use toolbang_shell::{SHIPPING_WORDS, name_ships, ships};

use crate::calls::invoked;
use crate::task::Task;

/// Whether the code itself asks a person to confirm.
fn asks(code: &str) -> bool {
    let code = code.to_lowercase();
    ["[y/n]", "(y/n)", "[yes/no]", "(yes/no)", "are you sure"].iter().any(|question| code.contains(question))
}

/// What was found about one task.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub(crate) struct Danger {
    pub(crate) destructive: bool,
    /// Its runner would stop to ask, for it or for a task that it needs.
    pub(crate) confirms: bool,
}

/// Judges each task, in order. A task is as dangerous as any that it runs.
pub(crate) fn judge(tasks: &[Task], callers: &[Vec<usize>]) -> Vec<Danger> {
    let own = |task: &Task| Danger {
        destructive: task.confirms || asks(&task.body) || ships(&task.name, &task.body) || ships_elsewhere(task),
        confirms: task.confirms,
    };
    let mut dangers: Vec<Danger> = tasks.iter().map(own).collect();
    let mut pending: Vec<usize> = (0..tasks.len()).filter(|&at| dangers[at].destructive).collect();
    while let Some(callee) = pending.pop() {
        for &caller in &callers[callee] {
            let raised = Danger { destructive: true, confirms: dangers[caller].confirms || dangers[callee].confirms };
            if std::mem::replace(&mut dangers[caller], raised) != raised {
                pending.push(caller);
            }
        }
    }
    dangers
}

/// Whether it runs shipping tasks that cannot be looked up: by a wildcard, or in other packages or folders.
fn ships_elsewhere(task: &Task) -> bool {
    let mut called = task.needs.iter().map(String::as_str).chain(invoked(task).into_iter().map(|(_, name)| name));
    called.any(|name| SHIPPING_WORDS.contains(&name) || (name.contains('*') && name_ships(name)))
}
