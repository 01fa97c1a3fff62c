//! Writes the bash script that stands for a task.
//!
//! The script needs nothing but bash and the task's task runner. Every value is one quoted word of the task runner's
//! command line, and is refused first if the task runner would expand it.

use std::collections::{BTreeSet, HashSet};

use toolbang_shell::{is_plain, quote};
use toolbang_tools::variables::sounds_secret;

use crate::danger::Danger;
use crate::exposure::Exposure;
use crate::prose::{one_line, shorten};
use crate::task::{Param, Passing, Preset, Task};

/// The value of `@imported`. A later import recognises the tool by it, and the guard finds the tool's project.
pub(crate) fn origin(task: &Task) -> String {
    let origin = if task.name == task.file { task.file.clone() } else { format!("{}: {}", task.file, task.name) };
    without_tags(&one_line(&origin))
}

/// Escapes each word that the header's parser could take for a misplaced tag.
pub(crate) fn without_tags(origin: &str) -> String {
    origin.replace(" @", r" \@")
}

pub(crate) fn description(task: &Task) -> String {
    let own = one_line(&task.description);
    let place = task.folder.as_ref().map(|folder| format!(" in {folder}")).unwrap_or_default();
    let is_usage = own.to_lowercase().starts_with("usage");
    if !own.is_empty() && !is_usage {
        return one_line(&if place.is_empty() { own } else { format!("{own} (runs{place})") });
    }
    let command: Vec<&str> = task.command.iter().map(String::as_str).filter(|word| *word != "--").collect();
    let steps = task.body.lines().map(|line| line.trim().trim_start_matches('@'));
    let steps: Vec<&str> = steps
        .filter(|line| !line.is_empty() && !line.starts_with('#') && !line.starts_with("$(info"))
        .take(8)
        .collect();
    let what = match (&steps[..], &task.needs[..]) {
        _ if is_usage => format!(". {own}"),
        _ if task.body.trim_start().starts_with("#!") || task.name == task.file => String::new(),
        ([], []) => String::new(),
        ([], needs) => format!(": {}", needs.join(", ")),
        (steps, _) => format!(": {}", steps.join("; ")),
    };
    one_line(&format!("Run `{}`{place}{}", command.join(" "), shorten(&one_line(&what), 120)))
}

pub(crate) fn render(task: &Task, danger: Danger, reads: &BTreeSet<String>) -> String {
    let arguments = Argument::all(&task.params);
    let mut lines = vec!["#!/usr/bin/env bash".to_owned(), format!("# @description {}", description(task))];
    lines.extend(arguments.iter().map(Argument::tag));
    lines.extend(reads.iter().map(|name| format!("# @{} {name}", if sounds_secret(name) { "secret" } else { "env" })));
    lines.extend(danger.destructive.then(|| "# @destructive".to_owned()));
    // The proper command would be a way round the question that a destructive tool asks.
    let replaced = task.wrong_ways.iter().chain(task.right_ways.iter().filter(|_| danger.destructive));
    let is_pattern = |way: &&String| is_plain(&task.name) && is_plain_phrase(way);
    lines.extend(replaced.filter(is_pattern).map(|way| format!("# @replaces {way}")));
    lines.extend([format!("# @imported {}", origin(task)), String::new(), "set -euo pipefail".to_owned()]);
    lines.extend(task.folder.iter().map(|folder| format!("cd {}", quoted(&format!("./{folder}")))));

    let mut command: Vec<String> = task.command.iter().map(|word| quoted(word)).collect();
    if let Some(yes) = task.yes.filter(|_| danger.confirms) {
        lines.push(format!("# {yes}: the person has already been asked, as for any destructive tool."));
        command.insert(1, yes.to_owned());
    }
    let mut body = Body { lines, run_by: task.run_by().to_owned(), pattern: None, command: Some(command) };
    let (positional, options): (Vec<_>, Vec<_>) =
        arguments.iter().partition(|a| a.param.passing == Passing::Positional);
    arguments.iter().filter(|argument| !argument.param.many).for_each(|argument| body.refuse_parameter(argument));
    for argument in options {
        body.pass(argument, None);
    }
    if task.separator && !positional.is_empty() {
        body.append("--".to_owned());
    }
    for (at, argument) in positional.iter().enumerate() {
        body.pass(argument, at.checked_sub(1).map(|before| positional[before]).filter(|before| !before.is_always_set));
    }
    body.finish()
}

/// A parameter as the header declares it.
struct Argument<'a> {
    param: &'a Param,
    name: String,
    kind: String,
    /// The default that the header gives.
    default: Option<&'a str>,
    exposure: Exposure,
    /// The task runner gets it on every call.
    is_always_set: bool,
}

impl<'a> Argument<'a> {
    fn all(params: &'a [Param]) -> Vec<Self> {
        let mut variables = HashSet::new();
        let mut follows_gap = false;
        let declare = |param: &'a Param| {
            let valid = |c: char| if c.is_ascii_alphanumeric() || c == '-' { c } else { '_' };
            let mut name: String = param.name.chars().map(valid).take(56).collect();
            while name.is_empty() || !variables.insert(variable_of(&name)) {
                name.push('2');
            }
            let is_positional = param.passing == Passing::Positional;
            let argument = Self::new(param, name, is_positional && follows_gap);
            follows_gap |= is_positional && !argument.is_always_set;
            argument
        };
        params.iter().map(declare).collect()
    }

    /// After a positional that may be left out, no default can be filled in: it would take that one's place.
    fn new(param: &'a Param, name: String, follows_gap: bool) -> Self {
        let literal = match &param.default {
            Some(Preset::Literal(text)) => Some(text.as_str()),
            _ => None,
        };
        let is_several_words = !param.many && literal.is_some_and(|text| text.contains(' '));
        let exposure = if is_several_words { param.exposure.min(Exposure::Words) } else { param.exposure };
        let is_switch = matches!(param.passing, Passing::Switch(_));
        let can_fill_in = !param.many && !follows_gap && !is_switch;
        let has_choices = param.choices.len() > 1
            && param.choices.iter().all(|choice| is_plain(choice))
            && literal.is_none_or(|text| param.choices.iter().any(|choice| choice == text));
        let kind = match literal {
            _ if is_switch => "boolean".to_owned(),
            _ if param.many => "string[]".to_owned(),
            _ if has_choices => param.choices.join("|"),
            Some("true" | "false") => "boolean".to_owned(),
            Some(text) if is_count(&name, text) => "integer".to_owned(),
            _ => "string".to_owned(),
        };
        let default = literal.filter(|text| is_plain_phrase(text)).filter(|_| can_fill_in);
        let is_empty_positional = can_fill_in && literal == Some("") && param.passing == Passing::Positional;
        Self {
            is_always_set: !is_switch && (param.required || default.is_some() || is_empty_positional),
            exposure: if kind.starts_with("string") { exposure } else { Exposure::None },
            param,
            name,
            kind,
            default,
        }
    }

    fn tag(&self) -> String {
        let star = if self.param.required { "*" } else { "" };
        let default = match self.default {
            Some(text) if text.contains(' ') => format!("=\"{text}\""),
            Some(text) => format!("={text}"),
            None => String::new(),
        };
        let mut help = one_line(&self.param.help);
        if help.is_empty() {
            help = format!("The task's `{}`", self.name);
        }
        if let Some(Preset::Literal(text) | Preset::Computed(text)) = &self.param.default
            && self.default.is_none()
            && !text.is_empty()
            && self.kind != "boolean"
        {
            help = format!("{help}; if left out, `{}`", shorten(&one_line(text), 80));
        }
        format!("# @param {star}{} {}{default} {help}", self.name, self.kind)
    }

    fn variable(&self) -> String {
        variable_of(&self.name)
    }

    /// The words that hand `value`, a bash expansion, to the task runner.
    fn words(&self, value: &str) -> String {
        match &self.param.passing {
            Passing::Positional => format!("\"{value}\""),
            Passing::Joined(prefix) => format!("{}\"{value}\"", quoted(prefix)),
            Passing::After(option) => format!("{} \"{value}\"", quoted(option)),
            Passing::Switch(option) => quoted(option),
        }
    }
}

/// The part of a script that checks the values and builds the command line.
struct Body {
    lines: Vec<String>,
    /// The program that would expand a value.
    run_by: String,
    /// What the script's `unsafe` holds at this point.
    pattern: Option<&'static str>,
    /// The words of the command line, for as long as none depends on a condition.
    command: Option<Vec<String>>,
}

impl Body {
    fn refuse_parameter(&mut self, argument: &Argument<'_>) {
        let refusal = self.refusal(argument, &format!("${{{}:-}}", argument.variable()));
        self.lines.extend(refusal);
    }

    /// The lines that stop the script if `value` is unsafe. Sets up the pattern that they use.
    fn refusal(&mut self, argument: &Argument<'_>, value: &str) -> Vec<String> {
        let Some((pattern, in_words)) = argument.exposure.refusal() else { return Vec::new() };
        if self.pattern.replace(pattern) != Some(pattern) {
            self.lines.push(format!("unsafe={}", quoted(pattern)));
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
        if argument.is_always_set && !argument.param.many {
            let may_be_unset = !argument.param.required && argument.default.is_none();
            return self.append(argument.words(&if may_be_unset {
                format!("${{{variable}:-}}")
            } else {
                format!("${variable}")
            }));
        }
        if let Some(words) = self.command.take() {
            self.lines.push(format!("command=({})", words.join(" ")));
        }
        let needed = before.map(|before| {
            format!(": \"${{{}:?give {} as well as {}}}\"", before.variable(), before.name, argument.name)
        });
        if argument.param.many {
            let refusal = self.refusal(argument, "$item");
            self.lines.extend([
                "# Take the JSON array apart at its quotes, with escaped ones out of the way.".to_owned(),
                format!(r#"json=${{{variable}:-}} json=${{json//"\\\\"/'\x5c'}} json=${{json//'\"'/'\x22'}}"#),
                r#"while read -rd '"' _ && IFS= read -rd '"' item; do"#.to_owned(),
                r#"  printf -v item %b "$item""#.to_owned(),
            ]);
            let steps = refusal.into_iter().chain(needed).chain([format!("command+=({})", argument.words("$item"))]);
            self.lines.extend(steps.map(|step| format!("  {step}")).chain([r#"done <<<"$json""#.to_owned()]));
        } else {
            let is_switch = matches!(argument.param.passing, Passing::Switch(_));
            let test = if is_switch { format!("${{{variable}:-}} == true") } else { format!("-n ${{{variable}:-}}") };
            let add = format!("command+=({})", argument.words(&format!("${variable}")));
            let steps: Vec<String> = needed.into_iter().chain([add]).collect();
            self.lines.push(format!("if [[ {test} ]]; then {}; fi", steps.join("; ")));
            let negated =
                |option| format!("if [[ ${{{variable}:-}} == false ]]; then command+=({}); fi", quoted(option));
            self.lines.extend(argument.param.negation.as_deref().map(negated));
        }
    }

    fn append(&mut self, words: String) {
        match &mut self.command {
            Some(command) => command.push(words),
            None => self.lines.push(format!("command+=({words})")),
        }
    }

    /// Standard input holds the call's JSON, which the task must not take for an answer or for data.
    fn finish(mut self) -> String {
        let command = self.command.map_or_else(|| "\"${command[@]}\"".to_owned(), |words| words.join(" "));
        self.lines.push(format!("exec {command} </dev/null\n"));
        self.lines.join("\n")
    }
}

fn variable_of(name: &str) -> String {
    format!("OCTOMIND_PARAM_{}", name.to_ascii_uppercase().replace('-', "_"))
}

/// Whether a default shows its parameter to be a whole number. `version="1"` may as well become `1.2`.
fn is_count(name: &str, default: &str) -> bool {
    let name = name.to_lowercase();
    default.parse::<i64>().is_ok_and(|number| number.to_string() == default)
        && !["ver", "tag", "rev", "ref", "name", "node", "python"]
            .iter()
            .any(|word| name.contains(word) && name != "verbose")
}

/// Whether a text is plain words with spaces between them.
fn is_plain_phrase(text: &str) -> bool {
    !text.is_empty() && text.split(' ').all(|word| word.is_empty() || is_plain(word))
}

fn quoted(word: &str) -> String {
    quote(word).into_owned()
}
