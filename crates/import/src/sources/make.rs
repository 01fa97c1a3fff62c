//! The targets of a makefile that are commands rather than files, and the variables that their recipes invite.

mod syntax;

use std::collections::{HashMap, HashSet};
use std::ops::Range;

use toolbang_shell::TaskRunner;

use self::syntax::{Makefile, Target};
use super::{MAX_CALLEES, MAX_INHERITED_PARAMS, is_provided, is_setting};
use crate::exposure::{Exposure, Recipe};
use crate::repository::Repository;
use crate::task::{Param, Preset, Source, Task, words};

pub(super) fn read(repository: &mut Repository<'_>) -> Vec<Task> {
    let mut makefile = Makefile::default();
    if let Some(file) = repository.task_file("", TaskRunner::Make) {
        makefile.read(repository, &file);
    }
    let uses = Uses::of(&makefile);
    let mut settable: HashSet<&str> = uses.by_recipe.iter().flatten().copied().collect();
    settable.retain(|name| parameter(name, &makefile, &uses).is_some());
    let task = |target: &Target| {
        let body: String = target.recipes.iter().map(|&at| makefile.recipes[at].as_str()).collect();
        let description = if target.help.is_empty() { &target.comment } else { &target.help };
        let recipes = recipes_run_by(target, &makefile);
        let demanded: Vec<&str> =
            recipes.iter().filter_map(|at| makefile.demands.get(at)).flatten().map(String::as_str).collect();
        let (own, inherited) = recipes.split_at(target.recipes.len());
        let mentioned = |at: &usize| uses.by_recipe[*at].iter().copied();
        let mut seen = HashSet::new();
        let mut variables: Vec<&str> = own.iter().flat_map(mentioned).filter(|name| seen.insert(*name)).collect();
        let mut room = 0..MAX_INHERITED_PARAMS;
        let fits = |name: &&str| !settable.contains(name) || room.next().is_some() || demanded.contains(name);
        let inherited = inherited.iter().flat_map(mentioned).chain(demanded.iter().copied());
        variables.extend(inherited.filter(|name| seen.insert(*name)).filter(fits));
        let declare = |name: &&str| {
            let param = parameter(name, &makefile, &uses)?;
            let may_be_set = param.default.is_some() || makefile.has_settings || makefile.is_partial;
            Some(Param { required: demanded.contains(name) && !may_be_set, ..param })
        };
        Task {
            name: target.name.clone(),
            source: Source::TaskFile(TaskRunner::Make),
            file: target.file.clone(),
            description: description.strip_prefix(&format!("{}:", target.name)).unwrap_or(description).to_owned(),
            needs: target.prerequisites.clone(),
            private: !is_command(target, &body, &makefile),
            command: words(["make", &target.name]),
            params: variables.iter().filter_map(declare).collect(),
            reads: reads(&variables, &makefile),
            right_ways: vec![format!("make {}", target.name)],
            body,
            ..Task::default()
        }
    };
    makefile.targets.iter().filter(|target| !target.file.is_empty()).map(task).collect()
}

/// The recipes of a target, then those of its prerequisites and theirs.
fn recipes_run_by(target: &Target, makefile: &Makefile) -> Vec<usize> {
    let mut targets = vec![target];
    let mut seen = HashSet::from([&target.name]);
    for at in 0..MAX_CALLEES {
        let Some(&needing) = targets.get(at) else { break };
        let new = needing.prerequisites.iter().take(MAX_CALLEES).filter(|name| seen.insert(*name));
        targets.extend(new.filter_map(|name| makefile.find(name)));
    }
    targets.iter().flat_map(|target| &target.recipes).copied().collect()
}

/// What make takes from the environment for these variables: secrets, and whatever their values leave undefined.
fn reads<'a>(variables: &[&'a str], makefile: &'a Makefile) -> Vec<String> {
    let mut pending = variables.to_vec();
    let mut seen: HashSet<&str> = variables.iter().copied().collect();
    let direct = seen.clone();
    let mut names = Vec::new();
    while let Some(name) = pending.pop().filter(|_| seen.len() < variables.len() + MAX_CALLEES) {
        let assignments = makefile.assignments.get(name).map_or(&[][..], Vec::as_slice);
        let is_left_open =
            assignments.is_empty() && !makefile.is_partial && !direct.contains(name) && !is_built_in(name);
        if is_left_open
            || is_provided(name)
                && assignments.iter().all(|assignment| assignment.is_default || assignment.is_conditional)
        {
            names.push(name.to_owned());
        }
        for assignment in assignments {
            pending.extend(
                references(&assignment.value).into_iter().map(|(_, name)| name).filter(|name| seen.insert(*name)),
            );
        }
    }
    names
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
    /// The variables that each of [`Makefile::recipes`] mentions.
    by_recipe: Vec<Vec<&'a str>>,
    exposures: HashMap<&'a str, Exposure>,
    programs: HashSet<&'a str>,
    /// The variables that `$(foreach)` binds.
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
            let code = Recipe::new(recipe, TaskRunner::Make);
            let references = references(recipe);
            uses.by_recipe.push(references.iter().map(|&(_, name)| name).collect());
            for (range, name) in references {
                let exposure = uses.exposures.entry(name).or_insert(least);
                *exposure = code.exposure(&range).max(*exposure);
                if code.is_program(&range) {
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

/// Whether make, the toolchain or the system gives a variable its meaning.
fn is_built_in(name: &str) -> bool {
    is_setting(name) || ["MAKE", "MFLAGS", "CFLAGS", "CPPFLAGS", "CXXFLAGS", "LD"].iter().any(|s| name.starts_with(s))
}

/// A variable is a parameter if it is set with `?=`, or not at all.
fn parameter(name: &str, makefile: &Makefile, uses: &Uses<'_>) -> Option<Param> {
    if is_built_in(name) || uses.programs.contains(name) || uses.loop_variables.contains(name) {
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
