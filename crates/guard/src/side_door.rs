//! The side-door rule: the shell is no way round a question that a direct call would raise.

use std::fs;
use std::path::Path;
use std::rc::Rc;

use toolbang_tools::Class;

use crate::command::{Invocation, Leading};
use crate::shell::Word;
use crate::sites::{Site, Sites};
use crate::{Call, Rule, Stop};

/// What an invocation does with toolbang or its tools.
#[derive(Default)]
pub(crate) struct Entry {
    pub(crate) call: Option<Call>,
    pub(crate) stops: Vec<Stop>,
}

pub(crate) fn inspect(invocation: &Invocation, sites: &Sites) -> Entry {
    let entry =
        if invocation.program() == "toolbang" { own_command(invocation, sites) } else { by_path(invocation, sites) };
    entry.unwrap_or_default()
}

fn own_command(invocation: &Invocation, sites: &Sites) -> Option<Entry> {
    let takes_value = |name: &str| matches!(name, "--root" | "--args" | "--stdin");
    let global = Leading::read(&invocation.args, takes_value);
    let (subcommand, args) = global.rest.split_first()?;
    let own = Leading::read(args, takes_value);
    if own.has_any(&["--help", "-h"]) {
        return None;
    }
    let ask = |reason: &str| Stop::ask(Rule::SideDoor, reason.to_owned());
    let mut entry = Entry::default();
    match subcommand.text.as_str() {
        "trust" if !own.has_any(&["--revoke", "--json"]) => {
            entry.stops.push(ask("`toolbang trust` lets tools run unasked, which is for the person to decide."));
        }
        "run" if args.iter().any(|word| word.text == "--allow" || word.text.starts_with("--allow=")) => {
            entry.stops.push(ask("`toolbang run --allow` starts an agent whose tools run unasked."));
        }
        "call" => {
            let root = [own.values(&["--root"]), global.values(&["--root"])].concat().first().copied();
            let folder = root.and_then(|root| invocation.place.resolve(Path::new(root.literal()?)));
            let site = sites.at(folder.as_deref().or(invocation.place.folder()));
            entry = by_name(own.rest, &site).unwrap_or_default();
            // Only a destructive tool needs `--yes`, so it speaks for one that we cannot look up.
            let is_unseen =
                |call: &Call| call.tool.is_none() && call.name.as_ref().is_none_or(|name| name.contains("__"));
            if entry.stops.is_empty() && own.has_any(&["--yes", "-y"]) && entry.call.as_ref().is_some_and(is_unseen) {
                let tool = own.rest.first().map(|name| name.text.clone());
                entry
                    .stops
                    .push(Stop { tool, ..ask("`toolbang call --yes` runs a destructive tool without its question.") });
            }
            if own.has_any(&["--raw"]) {
                entry.stops.push(ask("`toolbang call --raw` prints a tool's output with its secrets unmasked."));
            }
        }
        _ => {}
    }
    Some(entry)
}

/// `words` are the tool's name and its arguments.
fn by_name(words: &[Word], site: &Site) -> Option<Entry> {
    let (name, args) = words.split_first()?;
    let name = name.literal().map(str::to_owned);
    let tool = name.as_ref().and_then(|name| site.catalog.find(name).ok());
    let has_own_help = tool.iter().flat_map(|tool| &tool.header.params).any(|param| param.name == "help");
    let only_describes = matches!(args, [only] if only.text == "--help") && !has_own_help;
    (!only_describes).then(|| entry(Call { name, tool }, site))
}

fn by_path(invocation: &Invocation, sites: &Sites) -> Option<Entry> {
    let (folder, name) = invocation.path.text.rsplit_once('/')?;
    let file = invocation.path.literal().and_then(|path| invocation.place.resolve(Path::new(path)));
    let Some(file) = file.filter(|file| file.exists()) else {
        // As in `"$ROOT"/.agents/tools/deploy`.
        let tool = sites.home.catalog.find(name).ok().filter(|_| folder.ends_with(".agents/tools"))?;
        return Some(entry(Call { name: Some(tool.name.clone()), tool: Some(tool) }, &sites.home));
    };
    // A tool may be a link to a script elsewhere, and that script is the same door.
    let real = fs::canonicalize(&file).ok()?;
    [sites.at(file.parent()), Rc::clone(&sites.home)].iter().find_map(|site| {
        let is_link = |path: &Path| path.is_symlink();
        let mut candidates = site.tools().iter().filter(|tool| real.ends_with(&tool.name) || is_link(&tool.path));
        let tool = candidates.find(|tool| fs::canonicalize(&tool.path).is_ok_and(|path| path == real))?;
        Some(entry(Call { name: Some(tool.name.clone()), tool: Some(tool.clone()) }, site))
    })
}

fn entry(call: Call, site: &Site) -> Entry {
    let class = match (&call.tool, &call.name) {
        (Some(tool), _) => site.policy().class(tool),
        (None, Some(name)) => site.policy().tighten(name, Class::Unmarked),
        (None, None) => Class::Unmarked,
    };
    let stop = call.name.as_ref().filter(|_| class == Class::Destructive).map(|name| Stop {
        tool: Some(name.clone()),
        ..Stop::ask(Rule::SideDoor, format!("This runs the destructive tool `{}`.", name.escape_debug()))
    });
    Entry { call: Some(call), stops: stop.into_iter().collect() }
}
