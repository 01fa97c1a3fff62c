//! The side-door rule: the shell is no way round a question that a direct call would raise.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use toolbang_toolbox::{Asks, Tool};

use crate::projects::{Project, Projects};
use crate::{CalledTool, Rule, Stop};

use toolbang_shell::{Invocation, Leading, Word};

/// What an invocation does with toolbang or its tools.
#[derive(Default)]
pub(crate) struct OwnUse {
    pub(crate) call: Option<CalledTool>,
    pub(crate) stops: Vec<Stop>,
}

pub(crate) fn inspect(invocation: &Invocation, projects: &Projects) -> OwnUse {
    let found = if invocation.program() == "toolbang" {
        own_command(invocation, projects)
    } else {
        by_path(invocation, projects)
    };
    found.unwrap_or_default()
}

fn own_command(invocation: &Invocation, projects: &Projects) -> Option<OwnUse> {
    let takes_value = |name: &str| matches!(name, "--root" | "--args" | "--stdin");
    let global = Leading::read(&invocation.args, takes_value);
    let (subcommand, args) = global.rest.split_first()?;
    let own = Leading::read(args, takes_value);
    if own.has_any(&["--help", "-h"]) {
        return None;
    }
    let ask = |reason: &str| Stop::ask(Rule::SideDoor, reason.to_owned());
    let mut found = OwnUse::default();
    match subcommand.text.as_str() {
        "trust" if !own.has_any(&["--revoke", "--json"]) => {
            found.stops.push(ask("`toolbang trust` lets tools run unasked, which is for the person to decide."));
        }
        "run" if args.iter().any(|word| word.text == "--allow" || word.text.starts_with("--allow=")) => {
            found.stops.push(ask("`toolbang run --allow` starts an agent whose tools run unasked."));
        }
        "call" => {
            let root = [own.values(&["--root"]), global.values(&["--root"])].concat().first().copied();
            let folder = root.and_then(|root| invocation.place.resolve(Path::new(root.literal()?)));
            let project = projects.at(folder.as_deref().or(invocation.place.folder()));
            found = by_name(own.rest, &project).unwrap_or_default();
            // Only a destructive tool needs `--yes`. So the flag gives away one that we cannot see, or that its server
            // has marked since it last listed it.
            let is_unseen = |call: &CalledTool| {
                call.tool.as_ref().and_then(Tool::script).is_none()
                    && call.name.as_ref().is_none_or(|name| name.contains("__"))
            };
            if found.stops.is_empty() && own.has_any(&["--yes", "-y"]) && found.call.as_ref().is_some_and(is_unseen) {
                let tool = own.rest.first().map(|name| name.text.clone());
                found
                    .stops
                    .push(Stop { tool, ..ask("`toolbang call --yes` runs a destructive tool without its question.") });
            }
            if own.has_any(&["--raw"]) {
                found.stops.push(ask("`toolbang call --raw` prints a tool's output with its secrets unmasked."));
            }
        }
        _ => {}
    }
    Some(found)
}

/// `words` are the tool's name and its arguments.
fn by_name(words: &[Word], project: &Project) -> Option<OwnUse> {
    let (name, args) = words.split_first()?;
    let name = name.literal().map(str::to_owned);
    let tool = name.as_ref().and_then(|name| project.toolbox.look_up(name).ok()?);
    let has_own_help =
        || tool.as_ref().is_some_and(|tool| tool.header().params.iter().any(|param| param.name == "help"));
    let only_describes = matches!(args, [only] if only.text == "--help") && !has_own_help();
    (!only_describes).then(|| judge_call(CalledTool { name, tool }, project))
}

fn by_path(invocation: &Invocation, projects: &Projects) -> Option<OwnUse> {
    let called = |tool: Tool| CalledTool { name: Some(tool.name().to_owned()), tool: Some(tool) };
    let (folder, name) = invocation.path.text.rsplit_once('/')?;
    let file = invocation.path.literal().and_then(|path| invocation.place.resolve(Path::new(path)));
    let Some(file) = file.filter(|file| file.exists()) else {
        // As in `"$ROOT"/.agents/tools/deploy`.
        let tool = folder.ends_with(".agents/tools").then(|| projects.home.toolbox.look_up(name).ok()?)??;
        return Some(judge_call(called(tool), &projects.home));
    };
    // A tool may be a link to a script elsewhere, and running that script is running the tool.
    let real = fs::canonicalize(&file).ok()?;
    [projects.at(file.parent()), Rc::clone(&projects.home)].iter().find_map(|project| {
        let mut candidates = project.scripts().iter().filter(|it| real.ends_with(&it.name) || it.path.is_symlink());
        let script = candidates.find(|script| fs::canonicalize(&script.path).is_ok_and(|path| path == real))?;
        Some(judge_call(called(Tool::Script(script.clone())), project))
    })
}

/// A client may have a standing approval for its shell, so a tool that asks every time needs a question from us.
fn judge_call(call: CalledTool, project: &Project) -> OwnUse {
    let stop = call.name.as_ref().and_then(|name| {
        let permission = match &call.tool {
            Some(tool) => project.toolbox.policy().restriction(tool)?,
            None => project.toolbox.permission_of(name, None),
        };
        let reason = format!("This runs a tool, and {}", permission.sentence_about(name));
        (permission.asks() == Asks::EveryTime)
            .then(|| Stop { tool: Some(name.clone()), ..Stop::ask(Rule::SideDoor, reason) })
    });
    OwnUse { call: Some(call), stops: stop.into_iter().collect() }
}
