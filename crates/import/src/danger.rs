//! Which tasks are marked `@destructive`: those that ask first, those that plainly deploy, release or publish, and
//! those that run one of these.

use std::collections::BTreeSet;

use toolbang_shell::{
    Invocation, Names, ShippingStep, is_plain, is_shipping_word, name_ships, name_words, possible_commands,
    program_name, shipping_steps,
};

use crate::calls::{Call, inherit};
use crate::repository::name_of;
use crate::task::{Source, Task};

/// A tool takes on no more patterns from the tasks that it runs once it has this many.
const MAX_INHERITED_STEPS: usize = 8;

/// The shell reader looks into what a shell is given to run, but not into what these are.
const INTERPRETERS: Names = Names("bun deno node perl php python ruby ts-node tsx");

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
            || name_ships(&task.name)
            || !shipping_steps(&task.shell()).is_empty()
            || calls.iter().any(ships_elsewhere)
            || (task.source != Source::Script && calls.iter().any(is_of_shipping_script)),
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

/// Whether a call is of a script such as `tools/publish.mjs`, which is not read and so has only its name to go by.
fn is_of_shipping_script(Call { source, name }: &Call) -> bool {
    let starts_so = || name_words(name_of(name)).first().is_some_and(|word| is_shipping_word(word));
    *source == Source::Script && script_pattern(name).is_some() && starts_so()
}

/// For each task, the patterns for the commands that make it destructive. Typed raw, they would go round its question.
///
/// A task that gets no tool, as `has_tool` tells by position, leaves its steps to the tasks that run it.
pub(crate) fn steps(
    tasks: &[Task],
    calls: &[Vec<Call>],
    callers: &[Vec<usize>],
    dangers: &[Danger],
    has_tool: impl Fn(usize) -> bool,
) -> Vec<BTreeSet<String>> {
    let own = |at: usize| {
        let task = &tasks[at];
        let mut patterns: BTreeSet<_> =
            shipping_steps(&task.shell()).iter().filter_map(ShippingStep::pattern).collect();
        if task.source == Source::Script {
            patterns.extend(interpreter_patterns(&task.command.join(" ")));
            patterns.extend(script_pattern(&task.file).filter(|_| !has_tool(at)));
        } else {
            patterns.extend(interpreter_patterns(&task.shell()));
            let scripts = calls[at].iter().filter(|call| call.source == Source::Script);
            patterns.extend(scripts.filter_map(|script| script_pattern(&script.name)));
        }
        patterns
    };
    let mut steps: Vec<BTreeSet<String>> =
        (0..tasks.len()).map(|at| if dangers[at].destructive { own(at) } else { BTreeSet::new() }).collect();
    inherit(&mut steps, callers, MAX_INHERITED_STEPS, |at| !has_tool(at));
    steps
}

/// A pattern knows a program by its base name, so that must be one which only a shipping script would have.
fn script_pattern(path: &str) -> Option<String> {
    let name = name_of(path);
    let (_, extension) = name.rsplit_once('.')?;
    let is_script = Names("bash cjs js mjs mts php pl py rb sh ts").has(extension);
    let is_program_name = is_plain(name) && !name.starts_with('-') && !name.contains(['=', ',', '@']);
    (is_script && is_program_name && name_ships(name)).then(|| format!("{name} !--dry*"))
}

/// The patterns for commands such as `node scripts/release.js`, in which the script is only an operand.
fn interpreter_patterns(code: &str) -> Vec<String> {
    let pattern = |command: &Invocation| {
        let arguments = command.arguments();
        let mut operands = arguments.operands().map(|word| word.text.as_str()).peekable();
        let verb = operands.next_if_eq(&"run").map_or("", |_| "run ");
        let path = operands.next().filter(|path| is_plain(path) && script_pattern(path).is_some())?;
        let syntax_check = if command.program() == "node" { " !--check" } else { "" };
        Some(format!("{} {verb}*{} !--dry*{syntax_check}", command.program(), path.trim_start_matches("./")))
    };
    let is_interpreter = |path: &str| INTERPRETERS.has(program_name(path));
    let commands = possible_commands(code, is_interpreter);
    commands.iter().filter(|command| is_interpreter(&command.path.text)).filter_map(pattern).collect()
}
