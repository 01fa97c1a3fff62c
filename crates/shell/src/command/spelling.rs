//! Task runners take one request in many spellings: `make ENV=prod build deploy` runs `make deploy`.

use super::{Arguments, Invocation, Leading, takes_value};
use crate::names::Names;
use crate::syntax::Word;

/// Nobody names this many tasks in one command. The limit bounds the cost of matching them.
const MAX_TASKS: usize = 16;

/// Words after which mise runs a command of its own rather than the task of that name.
const MISE_COMMANDS: Names = Names(
    "activate alias backends bin-paths bootstrap cache cfg completion config deactivate deps doctor dr e edit en env exec \
     fmt g gen generate help i implode install install-into latest link list lock ls ls-remote mcp outdated p plugins \
     prepare prune registry remove reshim rm search self-update set settings sh shell shell-alias sync t tasks test-tool \
     tool tool-alias tool-stub trust u uninstall unset unuse up upgrade use v version w watch where which x",
);

impl Invocation {
    /// The command as written, then the plain spelling of each task that it runs.
    ///
    /// The list is empty if a task runner is only asked to show what it would do.
    pub fn spellings(&self) -> Vec<Self> {
        let others = match self.program() {
            "make" | "gmake" => goals(self, Names("-n -q -t --dry-run --just-print --recon --question --touch")),
            "task" => goals(self, Names("-n -l -a --dry --summary --status --list --list-all")),
            "just" => recipe(&self.args),
            "mise" => mise_tasks(&self.args),
            "npm" | "pnpm" | "yarn" => Some(script(self).unwrap_or_default()),
            _ => Some(Vec::new()),
        };
        let Some(others) = others else { return Vec::new() };
        std::iter::once(self.clone()).chain(others.into_iter().map(|args| Self { args, ..self.clone() })).collect()
    }
}

fn shows_only<'a>(mut options: impl Iterator<Item = &'a str>, showing: Names) -> bool {
    options.any(|name| showing.has(name))
}

/// make and Task run every operand that is no assignment.
fn goals(invocation: &Invocation, showing: Names) -> Option<Vec<Vec<Word>>> {
    let (program, args) = (invocation.program(), &invocation.args);
    let own = args.split(|word| program == "task" && word.text == "--").next()?;
    let arguments = Arguments::read(program, own);
    if shows_only(arguments.options().map(|(name, _)| name), showing) {
        return None;
    }
    let goals = arguments.possible_operands().filter(|word| word.assignment().is_none());
    let first = |goal: &Word| {
        std::iter::once(goal).chain(args.iter().filter(|word| !std::ptr::eq(*word, goal))).cloned().collect()
    };
    Some(goals.take(MAX_TASKS).map(first).collect())
}

/// Only just's first recipe is certain: what follows may be its arguments.
fn recipe(mut args: &[Word]) -> Option<Vec<Vec<Word>>> {
    let showing = Names("-n -l -s --dry-run --list --show --summary --evaluate --dump --usage");
    let mut settings = Vec::new();
    loop {
        let leading = Leading::read(args, |name| name == "--set" || takes_value("just", None, name) == Some(true));
        if shows_only(leading.options.iter().map(|(name, _)| name.as_str()), showing) {
            return None;
        }
        // `--set` takes two values.
        let is_value = leading.options.last().is_some_and(|(name, _)| name == "--set");
        let is_setting = leading.rest.first().is_some_and(|word| is_value || word.text.contains('='));
        settings.extend_from_slice(&args[..args.len() - leading.rest.len() + usize::from(is_setting)]);
        if !is_setting {
            return Some(vec![[leading.rest, &settings].concat()]);
        }
        args = &leading.rest[1..];
    }
}

/// `mise NAME`, `mise r NAME` and `mise tasks run A ::: B` are all `mise run`.
fn mise_tasks(args: &[Word]) -> Option<Vec<Vec<Word>>> {
    let values = Names("-C -E -j -o -s -t --cd --env --jobs --output --shell --tool --timeout");
    let before = Leading::read(args, |name| values.has(name));
    let verbs: Vec<&str> = before.rest.iter().take(2).map(|word| word.text.as_str()).collect();
    let verb_count = match verbs[..] {
        ["run" | "r", ..] => 1,
        ["tasks" | "t", "run" | "r"] => 2,
        [name, ..] if !MISE_COMMANDS.has(name) => 0,
        _ => return Some(Vec::new()),
    };
    let after = Leading::read(&before.rest[verb_count..], |name| values.has(name));
    if [&before, &after].iter().any(|leading| leading.has_any(&["-n", "--dry-run", "-h", "--help"])) {
        return None;
    }
    let tasks = after.rest.split(|word| word.text == ":::").take(MAX_TASKS);
    Some(tasks.filter_map(|task| Some([&[task.first()?.with_text("run")], task].concat())).collect())
}

/// `npm t`, `npm test`, `npm run test` and `npm run-script test` are one command.
fn script(invocation: &Invocation) -> Option<Vec<Vec<Word>>> {
    let arguments = invocation.arguments();
    let mut operands = arguments.operands();
    let verb = operands.next()?;
    let (written, name) = match (invocation.program(), verb.text.as_str()) {
        (_, "run") | ("npm" | "pnpm", "run-script") => operands.next().map(|name| (name, name.text.as_str()))?,
        ("npm" | "pnpm", "t" | "tst") => (verb, "test"),
        (_, name @ ("test" | "start")) => (verb, name),
        _ => return None,
    };
    let rest = invocation.args.iter().filter(|word| !std::ptr::eq(*word, verb) && !std::ptr::eq(*word, written));
    let spelled =
        |words: &[&str]| words.iter().map(|text| verb.with_text(*text)).chain(rest.clone().cloned()).collect();
    let short = matches!(name, "test" | "start").then(|| spelled(&[name]));
    Some(short.into_iter().chain([spelled(&["run", name])]).collect())
}
