//! The targets of a makefile that are commands rather than files, and the variables that their recipes invite.

mod syntax;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use self::syntax::{Makefile, Target};
use super::is_ambient;
use crate::exposure::{Exposure, Template};
use crate::repository::Repository;
use crate::task::{Param, Preset, Task, words};

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let mut makefile = Makefile::default();
    if let Some(file) = repository.first_of("", &["GNUmakefile", "makefile", "Makefile"]) {
        makefile.read(repository, &file);
    }
    let uses = Uses::of(&makefile);
    let task = |target: &Target| {
        let body: String = target.recipes.iter().map(|&at| makefile.recipes[at].as_str()).collect();
        let description = if target.help.is_empty() { &target.comment } else { &target.help };
        let mut seen = HashSet::new();
        let variables = references(&body).into_iter().map(|(_, name)| name).filter(|name| seen.insert(*name));
        Task {
            name: target.name.clone(),
            runner: "make",
            file: target.file.clone(),
            description: description.strip_prefix(&format!("{}:", target.name)).unwrap_or(description).to_owned(),
            needs: target.prerequisites.clone(),
            private: !is_command(target, &body, &makefile),
            command: words(["make", &target.name]),
            params: variables.filter_map(|name| parameter(name, &makefile, &uses)).collect(),
            right_ways: vec![format!("make {}", target.name)],
            body,
            ..Task::default()
        }
    };
    makefile.targets.iter().filter(|target| !target.file.is_empty()).map(task).collect()
}

fn is_command(target: &Target, body: &str, makefile: &Makefile) -> bool {
    let name = target.name.as_str();
    let does_nothing = body.trim().is_empty() && target.prerequisites.is_empty();
    if name.contains(['%', '$', '\\', '(', ')', '&', '=', '*']) || does_nothing {
        return false;
    }
    let makes_a_file = name.contains(['.', '/'])
        || name.eq_ignore_ascii_case("makefile")
        || body.contains("$@")
        || body.contains(&format!("-o {name} "))
        || (body.is_empty() && target.prerequisites.iter().any(|needed| needed.rsplit('.').next() == Some("o")));
    makefile.phony.contains(name) || !target.help.is_empty() || !makes_a_file
}

/// How each variable is used anywhere in the makefile: one set on the command line reaches every recipe.
#[derive(Default)]
struct Uses<'a> {
    exposures: HashMap<&'a str, Exposure>,
    programs: HashSet<&'a str>,
    /// Bound by `$(foreach)`.
    loop_variables: HashSet<&'a str>,
}

impl<'a> Uses<'a> {
    fn of(makefile: &'a Makefile) -> Self {
        let mut uses = Self::default();
        // A makefile that was not read may use any variable in any way.
        let enters_others = |line: &str| {
            (line.contains("MAKE") || line.contains("make ")) && [" -C", " -f", "cd "].iter().any(|s| line.contains(s))
        };
        let is_whole = !makefile.is_partial && !makefile.recipes.iter().any(|recipe| recipe.lines().any(enters_others));
        let least = if is_whole { Exposure::None } else { Exposure::Words };
        for recipe in &makefile.recipes {
            let found = references(recipe);
            let template = Template::new(recipe, found.iter().map(|(range, _)| range.clone()));
            for (range, name) in found {
                let exposure = uses.exposures.entry(name).or_insert(least);
                *exposure = template.exposure(&range).max(*exposure);
                if template.is_program(&range) {
                    uses.programs.insert(name);
                }
            }
            let loops = recipe.split("(foreach ").skip(1);
            uses.loop_variables.extend(loops.filter_map(|rest| Some(rest.split_once(',')?.0.trim())));
        }
        for line in makefile.other_lines.iter().filter(|line| !line.trim_start().starts_with("if")) {
            uses.exposures.extend(references(line).into_iter().map(|(_, name)| (name, Exposure::Word)));
        }
        uses
    }
}

/// A variable is a parameter if it is set with `?=`, or not at all.
fn parameter(name: &str, makefile: &Makefile, uses: &Uses<'_>) -> Option<Param> {
    let is_toolchain = ["MAKE", "MFLAGS", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LD"].iter().any(|s| name.starts_with(s));
    if is_toolchain || is_ambient(name) || uses.programs.contains(name) || uses.loop_variables.contains(name) {
        return None;
    }
    let mut param = Param::variable(name, uses.exposures.get(name).copied().unwrap_or(Exposure::Word));
    match makefile.assignments.get(name).map(Vec::as_slice) {
        None if !makefile.is_partial => {}
        // What an unread file may define is left alone, unless it is named as a makefile's own arguments are.
        None if name.ends_with("ARGS") || !name.contains(char::is_uppercase) => {}
        Some([only]) if only.is_default => {
            let value = only.value.clone();
            let is_fixed =
                !(only.is_conditional || makefile.is_partial || makefile.has_settings || value.contains('$'));
            param.default = Some(if is_fixed { Preset::Literal(value) } else { Preset::Computed(value) });
            if !only.comment.is_empty() {
                param.help.clone_from(&only.comment);
            }
        }
        _ => return None,
    }
    Some(param)
}

/// Every plain `$(NAME)` and `${NAME}`.
fn references(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    let mut dollars = text.match_indices('$').map(|(at, _)| at);
    while let Some(start) = dollars.next() {
        let rest = &text[start + 1..];
        if rest.starts_with('$') {
            dollars.next();
        } else if let Some(inside) = rest.strip_prefix(['(', '{']) {
            let length = inside.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(inside.len());
            if inside.starts_with(|c: char| c.is_ascii_alphabetic()) && inside[length..].starts_with([')', '}', ':']) {
                found.push((start..start + length + 3, &inside[..length]));
            }
        }
    }
    found
}
