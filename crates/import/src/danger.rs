//! Which tasks are marked `@destructive`: those that ask first, those that plainly deploy, release or publish, and
//! those that run one of these.

use toolbang_shell::{is_shipping_word, name_ships, ships};

use crate::calls::Call;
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
    /// Its task runner would stop to ask, for it or for a task that it needs.
    pub(crate) confirms: bool,
}

/// Judges each task, in order. A task is as dangerous as any that it runs.
pub(crate) fn judge(tasks: &[Task], calls: &[Vec<Call>], callers: &[Vec<usize>]) -> Vec<Danger> {
    let own = |(task, calls): (&Task, &Vec<Call>)| Danger {
        destructive: task.confirms
            || asks(&task.body)
            || ships(&task.name, &task.shell())
            || calls.iter().any(ships_elsewhere),
        confirms: task.confirms,
    };
    let mut dangers: Vec<Danger> = tasks.iter().zip(calls).map(own).collect();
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

/// Whether a call is of a shipping task, even one that cannot be looked up because it is in another package or folder.
fn ships_elsewhere(Call { name, .. }: &Call) -> bool {
    is_shipping_word(name) || (name.contains('*') && name_ships(name))
}
