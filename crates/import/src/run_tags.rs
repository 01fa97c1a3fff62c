//! Which tasks are marked `@writes .`, `@quiet` or `@service`.
//!
//! A wrong tag breaks a task and a missing one only leaves it as it was, so a task in doubt gets none.

mod reach;
mod service;

use std::collections::BTreeSet;
use std::path::Path;

use toolbang_shell::{CommandLine, Names, name_words};

use crate::calls::{Call, callers_across_packages, inherit};
use crate::danger::Danger;
use crate::purpose::{Purpose, Role};
use crate::task::Task;

/// The words in a name which say that the task checks or formats, if what it runs agrees.
const CHECK_WORDS: Names = Names("check checks ci fix style validate verify");

/// The words in a name which say that the output of a success is what the task is for.
const REPORT_WORDS: Names =
    Names("analyse analyze bench benchmark cov cover coverage debug list profile report size stats verbose");

/// More facts than this say nothing new of a task.
const MAX_FACTS: usize = 64;

/// How a task's tool runs.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct RunTags {
    /// It is confined to the repository.
    writes: bool,
    quiet: bool,
    /// It keeps running, and is ready once it prints this. The text is empty if none is certain.
    pub(crate) service: Option<&'static str>,
    starts_astro: bool,
}

impl RunTags {
    /// The lines for the header.
    pub(crate) fn lines(self) -> impl Iterator<Item = String> {
        let service = self.service.map(|text| format!("# @service {text}").trim_end().to_owned());
        let flags = [(self.writes, "# @writes ."), (self.quiet, "# @quiet")];
        flags.into_iter().filter(|&(is_set, _)| is_set).map(|(_, line)| line.to_owned()).chain(service)
    }

    /// The lines that the script must start with for the tags to hold.
    pub(crate) fn preparation(self) -> impl Iterator<Item = String> {
        let lines = [
            "# Astro leaves the foreground when an agent starts it, unless these say that it has already.",
            "export ASTRO_DEV_BACKGROUND=1 ASTRO_PREVIEW_BACKGROUND=1",
        ];
        lines.into_iter().filter(move |_| self.service.is_some() && self.starts_astro).map(str::to_owned)
    }
}

/// What holds for a task if it holds for one that it runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Fact {
    /// It needs something that a confined tool lacks.
    ReachesOut,
    /// It tests, lints, checks types or builds.
    Checks,
    Formats,
    /// It starts a server or a watcher with this ready text.
    Serves(&'static str),
    StartsAstro,
}

/// The tags of each task, in order.
pub(crate) fn judge(
    tasks: &[Task],
    purposes: &[Purpose],
    calls: &[Vec<Call>],
    callers: &[Vec<usize>],
    dangers: &[Danger],
) -> Vec<RunTags> {
    let lines: Vec<_> = tasks.iter().map(|task| CommandLine::read_all(&task.shell(), Path::new("/"))).collect();
    let mut facts: Vec<_> = (0..tasks.len()).map(|at| own_facts(&tasks[at], &purposes[at], &lines[at])).collect();
    inherit(&mut facts, callers, MAX_FACTS, |_| true);
    // Which of a workspace's packages a task runs is a guess, which is good enough only to keep it unconfined.
    let reaching: Vec<bool> = facts.iter().map(|facts| facts.contains(&Fact::ReachesOut)).collect();
    for (callee, caller) in callers_across_packages(tasks, calls) {
        facts[caller].extend(reaching[callee].then_some(Fact::ReachesOut));
    }
    inherit(&mut facts, callers, MAX_FACTS, |_| true);

    let tags = |at: usize| {
        let (task, purpose, facts) = (&tasks[at], &purposes[at], &facts[at]);
        let texts: Vec<_> =
            facts.iter().filter_map(|fact| if let Fact::Serves(text) = fact { Some(*text) } else { None }).collect();
        let service = service::of(task, purpose, &lines[at], &texts);
        let role = checking_role(task, purpose, facts).filter(|_| service.is_none() && !dangers[at].destructive);
        let reports = name_words(task.short_name()).iter().any(|word| REPORT_WORDS.has(word));
        RunTags {
            writes: role.is_some() && texts.is_empty() && !facts.contains(&Fact::ReachesOut),
            quiet: role.is_some_and(|role| role != Role::Format) && !reports,
            service,
            starts_astro: facts.contains(&Fact::StartsAstro),
        }
    };
    (0..tasks.len()).map(tags).collect()
}

fn own_facts(task: &Task, purpose: &Purpose, line: &CommandLine) -> BTreeSet<Fact> {
    let by_role =
        purpose.role.into_iter().chain(purpose.steps.iter().map(|step| step.role)).filter_map(|role| match role {
            Role::Test | Role::Lint | Role::TypeCheck | Role::Build => Some(Fact::Checks),
            Role::Format => Some(Fact::Formats),
            Role::Dev | Role::Other(_) => None,
        });
    let serves = line.invocations.iter().filter_map(service::ready_text).map(Fact::Serves);
    let astro = line.invocations.iter().any(|command| command.program() == "astro").then_some(Fact::StartsAstro);
    by_role.chain(serves).chain(astro).chain(reach::reaches_out(task, line).then_some(Fact::ReachesOut)).collect()
}

/// The task's role, if that is to test, lint, check types, format or build.
fn checking_role(task: &Task, purpose: &Purpose, facts: &BTreeSet<Fact>) -> Option<Role> {
    let name = name_words(task.short_name());
    match purpose.role {
        Some(Role::Other(_)) if name.iter().any(|word| Names("cov cover coverage e2e").has(word)) => Some(Role::Test),
        Some(Role::Dev | Role::Other(_)) => None,
        Some(role) => Some(role),
        None => {
            // A task may be named after its program or subcommand, as `mypy` and `clippy` are.
            let says_so = |word: &String| CHECK_WORDS.has(word) || purpose.steps.iter().any(|step| step.is_named(word));
            name.first().filter(|&first| says_so(first))?;
            let roles = [(Fact::Checks, Role::Lint), (Fact::Formats, Role::Format)];
            roles.into_iter().find(|(fact, _)| facts.contains(fact)).map(|(_, role)| role)
        }
    }
}
