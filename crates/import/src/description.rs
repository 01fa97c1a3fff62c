//! A tool's description: the task's own words, or else what it is for, with its commands as a detail.

use toolbang_shell::{Names, name_words};

use crate::calls::Call;
use crate::prose::{one_line, shorten};
use crate::purpose::{Purpose, Role, Step, is_verb};
use crate::task::{Source, Task};

/// A task that does more than this is summed up by its first few activities.
const MAX_ACTIVITIES: usize = 5;

/// `script` is the one script that the task runs, if it runs just one.
pub(crate) fn describe(task: &Task, purpose: &Purpose, calls: &[Call], script: Option<&Task>) -> String {
    if own_words(task).is_some() {
        return literal(task);
    }
    let by_script = || script.and_then(own_words).map(|words| shorten(words.trim_end_matches('.'), 160));
    let sentence = by_role(purpose)
        .or_else(|| by_activities(task, purpose, calls))
        .or_else(by_script)
        .or_else(|| by_name(task, purpose));
    let Some(sentence) = sentence else { return literal(task) };
    let mut letters = sentence.chars();
    let sentence: String = letters.next().into_iter().flat_map(char::to_uppercase).chain(letters).collect();
    let detail = if task.source == Source::Manifest { String::new() } else { detail(task) };
    one_line(&format!("{sentence}{}. Runs `{}`{detail}", place(task), command(task)))
}

/// The task's own words, or else its command.
pub(crate) fn literal(task: &Task) -> String {
    let place = place(task);
    one_line(&match own_words(task) {
        Some(own) if place.is_empty() => own,
        Some(own) => format!("{own} (runs{place})"),
        None => format!("Run `{}`{place}{}", command(task), detail(task)),
    })
}

/// A line that starts with "usage" says how to call the task, and not what for.
fn own_words(task: &Task) -> Option<String> {
    Some(one_line(&task.description)).filter(|own| !own.is_empty() && !own.to_lowercase().starts_with("usage"))
}

fn place(task: &Task) -> String {
    task.folder.as_ref().map_or_default(|folder| format!(" in {folder}"))
}

fn command(task: &Task) -> String {
    task.command.iter().map(String::as_str).filter(|word| *word != "--").collect::<Vec<_>>().join(" ")
}

/// What follows the command: the usage line, the first steps, or the tasks that it needs.
fn detail(task: &Task) -> String {
    let usage = one_line(&task.description);
    let steps = task.body.lines().map(|line| line.trim().trim_start_matches('@'));
    let steps = steps.filter(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("$(info"));
    let detail = match (&steps.take(8).collect::<Vec<_>>()[..], &task.needs[..]) {
        _ if !usage.is_empty() => format!(". {usage}"),
        _ if task.body.trim_start().starts_with("#!") || task.name == task.file => String::new(),
        ([], []) => String::new(),
        ([], needs) => format!(": {}", needs.join(", ")),
        (steps, _) => format!(": {}", steps.join("; ")),
    };
    shorten(&one_line(&detail), 120)
}

/// "run the end-to-end tests with playwright (headed)", for `test:e2e:headed`.
fn by_role(purpose: &Purpose) -> Option<String> {
    const KINDS_OF_TEST: Names = Names("acceptance component e2e integration smoke unit");
    let role = purpose.role?;
    let steps: Vec<&Step> = purpose.steps.iter().filter(|step| step.role == role).collect();
    let only_checks =
        purpose.is_qualified_by("check") || !steps.is_empty() && steps.iter().all(|step| step.only_checks);
    let fixes = purpose.is_qualified_by("fix") || steps.iter().any(|step| step.fixes);
    let kind = purpose.qualifiers.iter().find(|word| role == Role::Test && KINDS_OF_TEST.has(word));
    let is_for_docs = matches!(role, Role::Build | Role::Dev) && purpose.is_qualified_by("doc docs");
    let mut sentence = match kind {
        Some(kind) => format!("run the {} tests", if kind == "e2e" { "end-to-end" } else { kind }),
        None if role == Role::Build && is_for_docs => "build the documentation".to_owned(),
        None if role == Role::Dev && is_for_docs => "serve the documentation".to_owned(),
        None => activity(role, only_checks, fixes).to_owned(),
    };
    sentence += &with_programs(&steps);
    let mut said = vec!["run", "check", "fix"];
    said.extend(
        steps.iter().map(|step| step.program.as_str()).chain(["doc", "docs"].into_iter().filter(|_| is_for_docs)),
    );
    if role == Role::Test && purpose.is_qualified_by("cov cover coverage") {
        sentence += " and measure coverage";
        said.extend(["cov", "cover", "coverage"]);
    }
    if purpose.is_qualified_by("watch") || steps.iter().any(|step| step.watches) {
        sentence += " whenever a file changes";
        said.push("watch");
    }
    let others = purpose.qualifiers.iter().filter(|word| Some(*word) != kind && !said.contains(&word.as_str()));
    let others = others.map(String::as_str).collect::<Vec<_>>().join(" ");
    Some(if others.is_empty() { sentence } else { format!("{sentence} ({others})") })
}

/// "check the types, lint the code and run the tests", from the tasks and the programs that it runs.
fn by_activities(task: &Task, purpose: &Purpose, calls: &[Call]) -> Option<String> {
    // A script, or a task named like `generate-schema`, builds or formats only on the way to something else.
    let has_own_aim = matches!(&purpose.qualifiers[..], [first, _, ..] if is_verb(first));
    if task.name == task.file || has_own_aim {
        return None;
    }
    let names = calls.iter().filter(|call| call.source != Source::Script).map(|call| call.name.as_str());
    let called: Vec<Role> = names.filter_map(Role::named_exactly).collect();
    let own = purpose.steps.iter().map(|step| activity(step.role, step.only_checks, step.fixes));
    let mut activities: Vec<&str> = Vec::new();
    for activity in called.iter().map(|&role| activity(role, false, false)).chain(own) {
        if !activities.contains(&activity) && activities.len() < MAX_ACTIVITIES {
            activities.push(activity);
        }
    }
    match activities[..] {
        [] => None,
        // One known step among several says little of the whole.
        [_] if called.contains(&Role::Build) || task.body.trim().lines().count() > 1 => None,
        [only] => Some(format!("{only}{}", with_programs(&purpose.steps.iter().collect::<Vec<_>>()))),
        _ => Some(listed(&activities)),
    }
}

/// "update contributors" for `update-contributors`, and "generate api" for `api:generate`.
fn by_name(task: &Task, purpose: &Purpose) -> Option<String> {
    if let Some(role) = purpose.vague_role() {
        return Some(activity(role, false, false).to_owned());
    }
    let mut words = name_words(task.short_name());
    if !is_verb(words.first()?) {
        words.rotate_right(1);
    }
    (words.len() > 1 && is_verb(&words[0])).then(|| words.join(" "))
}

fn activity(role: Role, only_checks: bool, fixes: bool) -> &'static str {
    match role {
        Role::Test => "run the tests",
        Role::Lint if fixes => "fix lint problems",
        Role::Lint => "lint the code",
        Role::TypeCheck => "check the types",
        Role::Format if only_checks => "check the formatting",
        Role::Format => "format the code",
        Role::Build => "build the project",
        Role::Dev => "start the development server or watcher",
        Role::Other(activity) => activity,
    }
}

fn with_programs(steps: &[&Step]) -> String {
    let mut programs: Vec<&str> = steps.iter().map(|step| step.program.as_str()).collect();
    programs.sort_unstable();
    programs.dedup();
    if programs.is_empty() { String::new() } else { format!(" with {}", listed(&programs)) }
}

fn listed(items: &[&str]) -> String {
    match items {
        [first @ .., last] if !first.is_empty() => format!("{} and {last}", first.join(", ")),
        _ => items.concat(),
    }
}
