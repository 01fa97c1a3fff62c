//! Which tasks are worth a tool: the handful to propose first, and the helper scripts that `--all` passes over.
//!
//! Every tool costs room in a model's context, and past a few dozen they all go behind search.

use toolbang_shell::{Names, is_shipping_word, name_words, shipping_steps};

use crate::purpose::{Purpose, Role};
use crate::task::{Source, Task};

/// The names that projects give the scripts which people run by hand, beside those of a [`Role`].
const ENTRY_POINTS: Names = Names("bootstrap check ci cibuild console migrate run seed server setup start update");

/// A role that the root has no task for is proposed from the workspace's packages only if this few have one.
const MAX_PACKAGES: usize = 2;

/// For each task, whether it is a script that serves other tasks or a maintainer's one-off need.
pub(crate) fn helpers(tasks: &[Task], callers: &[Vec<usize>]) -> Vec<bool> {
    let has_task_file =
        tasks.iter().any(|task| !task.private && !matches!(task.source, Source::Script | Source::Manifest));
    let is_helper = |(at, task): (usize, &Task)| {
        let mut others = callers[at].iter().filter(|&&caller| caller != at).map(|&caller| &tasks[caller]);
        if task.source != Source::Script {
            false
        } else if others.clone().any(|caller| caller.source != Source::Script && !caller.private) {
            true
        } else {
            !is_entry_point(task) && (has_task_file || others.next().is_some())
        }
    };
    tasks.iter().enumerate().map(is_helper).collect()
}

fn is_entry_point(script: &Task) -> bool {
    let words = name_words(script.short_name());
    Role::named_exactly(script.short_name()).is_some()
        || ENTRY_POINTS.has(script.short_name())
        || words.first().is_some_and(|word| is_shipping_word(word))
        || !shipping_steps(&script.body).is_empty()
}

/// The positions of the best task for each everyday role, among those that `is_offered` accepts.
pub(crate) fn everyday(tasks: &[Task], purposes: &[Purpose], is_offered: impl Fn(usize) -> bool) -> Vec<usize> {
    let best = |role: Role| {
        let fitting = (0..tasks.len()).filter(|&at| is_offered(at));
        let fitting = fitting.filter_map(|at| Some((purposes[at].fit(role)?, at)));
        let (in_root, in_packages): (Vec<_>, Vec<_>) = fitting.partition(|&(_, at)| tasks[at].folder.is_none());
        if let Some((_, at)) = in_root.into_iter().min() {
            return vec![at];
        }
        let closest = in_packages.iter().map(|&(fit, _)| fit).min();
        let found: Vec<usize> =
            in_packages.iter().filter(|(fit, _)| Some(*fit) == closest).map(|&(_, at)| at).collect();
        if found.len() <= MAX_PACKAGES { found } else { Vec::new() }
    };
    Role::EVERYDAY.into_iter().flat_map(best).collect()
}
