//! Reads the rules and variables of a makefile and of those it includes, without evaluating anything.
//!
//! Both branches of a conditional are read, and a name that needs expansion is passed over.

use std::collections::{HashMap, HashSet};

use crate::prose::Comment;
use crate::repository::Repository;

#[derive(Default)]
pub(super) struct Makefile {
    /// In the order of their first mention.
    pub(super) targets: Vec<Target>,
    pub(super) phony: HashSet<String>,
    pub(super) recipes: Vec<String>,
    /// For a recipe, the variables without which it stops: `ifndef ENV`, then `$(error ...)`.
    pub(super) demands: HashMap<usize, Vec<String>>,
    pub(super) assignments: HashMap<String, Vec<Assignment>>,
    /// Every line that is neither a comment nor part of a recipe.
    pub(super) other_lines: Vec<String>,
    /// An included file could not be followed, and may define any variable.
    pub(super) is_partial: bool,
    /// It includes a file such as `.env`, whose values a default must not override.
    pub(super) has_settings: bool,
    positions: HashMap<String, usize>,
}

#[derive(Default)]
pub(super) struct Target {
    pub(super) name: String,
    /// The file of its first rule; empty if it has none.
    pub(super) file: String,
    /// From `## text`.
    pub(super) help: String,
    pub(super) comment: String,
    pub(super) prerequisites: Vec<String>,
    /// Positions in [`Makefile::recipes`].
    pub(super) recipes: Vec<usize>,
}

pub(super) struct Assignment {
    /// It is a `?=`, which invites another value.
    pub(super) is_default: bool,
    pub(super) is_conditional: bool,
    pub(super) value: String,
    pub(super) comment: String,
}

/// Where the reading of one file stands.
#[derive(Default)]
struct State {
    comment: Comment,
    recipe: Option<usize>,
    recipe_prefix: Option<char>,
    open_conditionals: usize,
    open_defines: usize,
    /// The variable that the line before found to be missing.
    missing: Option<String>,
    /// In the opening comment of a `define TEST_HELP`, which describes the rule below it.
    in_help_text: bool,
}

impl Makefile {
    pub(super) fn read(&mut self, repository: &mut Repository<'_>, file: &str) {
        let Some(text) = repository.read_once(file) else { return };
        let mut state = State::default();
        for line in text.replace("\\\n", " ").lines() {
            let directive = without_modifiers(line).split([' ', '\t', '(']).next().unwrap_or_default();
            let missing = std::mem::replace(&mut state.missing, tested_as_missing(line));
            if let (Some(name), Some(recipe)) = (missing, state.recipe)
                && line.starts_with('\t')
                && line.contains("$(error")
            {
                self.demands.entry(recipe).or_default().push(name);
            }
            if state.open_defines > 0 || directive == "define" {
                self.read_define(line, directive, &mut state);
            } else if let Some(recipe) = state.recipe
                && let Some(command) = line.strip_prefix(state.recipe_prefix.unwrap_or('\t'))
            {
                self.recipes[recipe].extend([command, "\n"]);
                state.comment.take();
            } else if directive.starts_with('#') {
                self.read_comment(line, &mut state);
            } else {
                let (code, remark) = line.find('#').map_or((line, ""), |at| line.split_at(at));
                self.other_lines.push(code.to_owned());
                match directive {
                    "" => drop(state.comment.take()),
                    "ifeq" | "ifneq" | "ifdef" | "ifndef" => state.open_conditionals += 1,
                    "else" => {}
                    "endif" => state.open_conditionals = state.open_conditionals.saturating_sub(1),
                    "include" | "-include" | "sinclude" => self.read_includes(repository, code),
                    _ => self.read_statement(without_modifiers(code), remark, file, &mut state),
                }
            }
        }
    }

    fn read_define(&mut self, line: &str, directive: &str, state: &mut State) {
        self.other_lines.push(line.to_owned());
        if directive == "define" {
            state.open_defines += 1;
            let name = without_modifiers(line).split_whitespace().nth(1).unwrap_or_default();
            self.assignments.entry(name.to_owned()).or_default();
            state.comment.take();
            state.in_help_text = name.contains("HELP");
        } else if directive == "endef" {
            state.open_defines -= 1;
        } else if state.in_help_text {
            state.in_help_text = line.starts_with("# ");
            if state.in_help_text {
                state.comment.push(line);
            }
        }
    }

    /// Takes `## name: text` as that target's help, wherever it stands.
    fn read_comment(&mut self, line: &str, state: &mut State) {
        let named = line.trim_start_matches(['#', ' ']).split_once(':');
        if let Some((name, help)) = named.filter(|(name, _)| line.starts_with("## ") && !name.trim().contains(' ')) {
            help.trim().clone_into(&mut self.target(name.trim()).help);
        }
        state.comment.push(line);
    }

    fn read_includes(&mut self, repository: &mut Repository<'_>, line: &str) {
        let line = line.replace("$(CURDIR)/", "").replace("$(wildcard ", "");
        for pattern in line.split_whitespace().skip(1) {
            let files = repository.glob(pattern.trim_end_matches(')'));
            // Files such as `.env` hold this machine's settings and secrets, which must not end up in a script.
            let (settings, files): (Vec<_>, Vec<_>) = files.into_iter().partition(|file| file.contains(".env"));
            self.has_settings |= !settings.is_empty() || pattern.contains(".env");
            self.is_partial |= files.is_empty() && !pattern.contains(".env");
            for file in files {
                self.read(repository, &file);
            }
        }
    }

    fn read_statement(&mut self, code: &str, remark: &str, file: &str, state: &mut State) {
        let Some(at) = find_outside_references(code, &[':', '=']) else { return };
        let (left, right) = code.split_at(at);
        let Some(value) = right.trim_start_matches(':').strip_prefix('=') else {
            return self.read_rule(left, right.trim_start_matches(':'), remark, file, state);
        };
        let name = left.trim_end_matches(['?', '+', '!']).trim();
        if name == ".RECIPEPREFIX" {
            state.recipe_prefix = value.trim().chars().next();
        }
        state.recipe = None;
        let above = state.comment.take();
        self.assignments.entry(name.to_owned()).or_default().push(Assignment {
            is_default: left.ends_with('?'),
            is_conditional: state.open_conditionals > 0,
            value: value.trim().to_owned(),
            comment: if remark.is_empty() { above } else { remark.trim_start_matches('#').trim().to_owned() },
        });
    }

    fn read_rule(&mut self, names: &str, rest: &str, remark: &str, file: &str, state: &mut State) {
        let help = remark.split_once("##").map(|(_, help)| help.trim_start_matches(['#', '@']).trim());
        let (prerequisites, command) = rest.split_once(';').unwrap_or((rest, ""));
        if names.trim() == ".PHONY" {
            // A comment above this line is about the rule below it.
            for name in prerequisites.split_whitespace() {
                self.phony.insert(name.to_owned());
                if let Some(help) = help {
                    help.clone_into(&mut self.target(name).help);
                }
            }
            state.recipe = None;
            return;
        }
        let variable = find_outside_references(prerequisites, &['=']).map(|at| &prerequisites[..at]);
        if let Some(variable) = variable {
            let name = without_modifiers(variable).trim_end_matches([':', '?', '+', ' ']);
            self.assignments.entry(name.to_owned()).or_default();
        }
        let recipe = self.recipes.len();
        self.recipes.push(if command.is_empty() { String::new() } else { format!("{command}\n") });
        state.recipe = Some(recipe);
        let above = state.comment.take();
        let comment = if remark.is_empty() { above.as_str() } else { remark.trim_start_matches('#').trim() };
        // A name inside `$(call a, b)` is no target.
        let names = names.split_whitespace().take_while(|name| !name.contains('(') || name.contains(')'));
        for name in names {
            let target = self.target(name);
            if let Some(help) = help {
                help.clone_into(&mut target.help);
            }
            if target.comment.is_empty() {
                comment.clone_into(&mut target.comment);
            }
            if variable.is_none() {
                if target.file.is_empty() {
                    file.clone_into(&mut target.file);
                }
                target.prerequisites.extend(prerequisites.split_whitespace().map(str::to_owned));
                target.recipes.push(recipe);
            }
        }
    }

    pub(super) fn find(&self, name: &str) -> Option<&Target> {
        self.positions.get(name).map(|&at| &self.targets[at])
    }

    fn target(&mut self, name: &str) -> &mut Target {
        let at = *self.positions.entry(name.to_owned()).or_insert(self.targets.len());
        if at == self.targets.len() {
            self.targets.push(Target { name: name.to_owned(), ..Target::default() });
        }
        &mut self.targets[at]
    }
}

/// The variable in `ifndef NAME` or `ifeq ($(NAME),)`.
fn tested_as_missing(line: &str) -> Option<String> {
    let words = line.trim_start().strip_prefix("if")?.split(|c: char| c.is_whitespace() || "(){}$,\"'".contains(c));
    match words.filter(|word| !matches!(*word, "" | "strip")).collect::<Vec<_>>()[..] {
        ["ndef" | "eq", name] => Some(name.to_owned()),
        _ => None,
    }
}

fn without_modifiers(line: &str) -> &str {
    let mut line = line.trim_start();
    while let Some(rest) = ["export ", "override ", "private "].iter().find_map(|word| line.strip_prefix(word))
        && !rest.trim_start().starts_with(':')
    {
        line = rest.trim_start();
    }
    line
}

fn find_outside_references(code: &str, wanted: &[char]) -> Option<usize> {
    let mut depth = 0_usize;
    code.find(|c| {
        match c {
            '(' | '{' => depth += 1,
            ')' | '}' => depth = depth.saturating_sub(1),
            _ => {}
        }
        depth == 0 && wanted.contains(&c)
    })
}
