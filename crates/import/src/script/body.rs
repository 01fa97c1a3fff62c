//! The part of a script that checks the values, builds the command line and runs it.

use toolbang_shell::quote;

use super::argument::Argument;
use crate::task::{Passing, Task};

/// The lines around a loop that puts each of a parameter's values into `$item`.
pub(super) struct Loop {
    pub(super) start: Vec<String>,
    pub(super) end: String,
}

/// Gives the loop for a parameter with several values, or none if they are to be handed on as `"$@"`.
type LoopOver = fn(&Argument<'_>) -> Option<Loop>;

/// `confirms` says that the task runner would stop to ask.
pub(super) fn lines(
    task: &Task,
    confirms: bool,
    keeps_input: bool,
    arguments: &[Argument<'_>],
    loop_over: LoopOver,
) -> Vec<String> {
    let mut lines = Vec::new();
    let mut command: Vec<String> = task.command.iter().map(|word| quote(word).into_owned()).collect();
    if let Some(yes) = task.yes.filter(|_| confirms) {
        lines.push(format!("# {yes}: the person has already been asked, as for any destructive tool."));
        command.insert(1, yes.to_owned());
    }
    lines.extend(task.default_word.map(|word| format!("[[ $# -gt 0 ]] || set -- {word}")));
    let mut body = Body { lines, run_by: task.run_by(), pattern: None, command: Some(command), loop_over };
    for argument in arguments.iter().filter(|argument| !argument.param.many) {
        let refusal = body.refusal(argument, &format!("${{{}:-}}", argument.variable()));
        body.lines.extend(refusal);
    }
    let (positional, options): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|argument| argument.param.passing == Passing::Positional);
    for argument in options {
        body.pass(argument, None);
    }
    if task.separator && !positional.is_empty() {
        body.append("--".to_owned());
    }
    for (at, argument) in positional.iter().enumerate() {
        let before = at.checked_sub(1).map(|before| positional[before]);
        if argument.param.is_set_apart {
            body.append("--".to_owned());
        }
        body.pass(argument, before.filter(|before| !before.is_always_set && !argument.param.is_set_apart));
    }
    body.finish(keeps_input)
}

struct Body<'a> {
    lines: Vec<String>,
    /// The program that would expand a value.
    run_by: &'a str,
    /// What the script's `unsafe` holds at this point.
    pattern: Option<&'static str>,
    /// The words of the command line, for as long as none depends on a condition.
    command: Option<Vec<String>>,
    loop_over: LoopOver,
}

impl Body<'_> {
    /// The lines that stop the script if `value` is unsafe. Sets up the pattern that they use.
    fn refusal(&mut self, argument: &Argument<'_>, value: &str) -> Vec<String> {
        let Some((pattern, in_words)) = argument.exposure.refusal() else { return Vec::new() };
        if self.pattern.replace(pattern) != Some(pattern) {
            self.lines.push(format!("unsafe={}", quote(pattern)));
        }
        vec![
            format!("if [[ {value} =~ $unsafe ]]; then"),
            format!("  echo '{} cannot contain {in_words}, which {} would expand' >&2", argument.name, self.run_by),
            "  exit 2".to_owned(),
            "fi".to_owned(),
        ]
    }

    /// Adds an argument. `before` is the positional that must be given whenever this one is.
    fn pass(&mut self, argument: &Argument<'_>, before: Option<&Argument<'_>>) {
        let variable = argument.variable();
        let needed = before.map(|before| {
            format!(": \"${{{}:?give {} as well as {}}}\"", before.variable(), before.name, argument.name)
        });
        if argument.param.many {
            self.pass_each(argument, needed);
        } else if !argument.is_always_set {
            self.pass_if_given(argument, needed);
        } else if argument.param.required || argument.default.is_some() {
            self.append(argument.words(&format!("${variable}")));
        } else {
            self.append(argument.words(&format!("${{{variable}:-}}")));
        }
    }

    /// `needed` is a command that fails unless the positional before this one is given.
    fn pass_each(&mut self, argument: &Argument<'_>, needed: Option<String>) {
        let Some(Loop { start, end }) = (self.loop_over)(argument) else {
            self.lines.extend(needed.map(|needed| format!("[[ $# -eq 0 ]] || {needed}")));
            return self.append(r#""$@""#.to_owned());
        };
        self.start_array();
        let refusal = self.refusal(argument, "$item");
        let steps = refusal.into_iter().chain(needed).chain([format!("command+=({})", argument.words("$item"))]);
        self.lines.extend(start.into_iter().chain(steps.map(|step| format!("  {step}"))).chain([end]));
    }

    fn pass_if_given(&mut self, argument: &Argument<'_>, needed: Option<String>) {
        self.start_array();
        let variable = argument.variable();
        let is_switch = matches!(argument.param.passing, Passing::Switch(_));
        let test = if is_switch { format!("${{{variable}:-}} == true") } else { format!("-n ${{{variable}:-}}") };
        let add = format!("command+=({})", argument.words(&format!("${variable}")));
        let steps: Vec<String> = needed.into_iter().chain([add]).collect();
        self.lines.push(format!("if [[ {test} ]]; then {}; fi", steps.join("; ")));
        let negated = |option| format!("if [[ ${{{variable}:-}} == false ]]; then command+=({}); fi", quote(option));
        self.lines.extend(argument.param.negation.as_deref().map(negated));
    }

    fn start_array(&mut self) {
        if let Some(words) = self.command.take() {
            self.lines.push(format!("command=({})", words.join(" ")));
        }
    }

    fn append(&mut self, words: String) {
        match &mut self.command {
            Some(command) => command.push(words),
            None => self.lines.push(format!("command+=({words})")),
        }
    }

    /// Standard input holds the call's JSON, which the task must not take for an answer or for data.
    fn finish(mut self, keeps_input: bool) -> Vec<String> {
        let command = self.command.map_or_else(|| "\"${command[@]}\"".to_owned(), |words| words.join(" "));
        self.lines.push(format!("exec {command}{}", if keeps_input { "" } else { " </dev/null" }));
        self.lines
    }
}
