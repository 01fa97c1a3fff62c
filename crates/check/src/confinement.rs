//! Finds where a tool's `@readonly`, `@writes` and `@network` do not fit what it does, or one another.

use std::ops::Range;
use std::path::Path;

use toolbang_shell::{Resource, ResourceUse, resources_used};
use toolbang_tools::confinement::{Closed, declared_path};
use toolbang_tools::{Header, Problem};

/// The problems of a script that runs in `root`, in the repository whose top is `top`.
pub(crate) fn examine(header: &Header, text: &str, root: &Path, top: &Path) -> Vec<Problem> {
    let at_tag = |problem: Problem, tag: &str, part: &str| Problem { span: find_tag(text, tag, part), ..problem };
    let mut problems = Vec::new();
    if header.is_confined() {
        problems.extend(resources_used(text).into_iter().filter_map(|found| out_of_reach(header, found)));
    } else if header.network {
        let problem = Problem::warning(
            "`@network` means nothing here: a tool that is not confined has the network anyway",
            "remove it, or confine the tool with `@readonly` or `@writes`",
        );
        problems.push(at_tag(problem, "@network", ""));
    }
    problems
        .extend(header.writes.iter().filter_map(|path| Some(at_tag(unwritable(path, root, top)?, "@writes", path))));
    if header.quiet && header.service.is_some() {
        let message = "`@quiet` does not go with `@service`, whose answer is how it started and not a verdict";
        problems.push(at_tag(Problem::warning(message, "remove `@quiet`"), "@quiet", ""));
    }
    problems
}

fn out_of_reach(header: &Header, ResourceUse { resource, user, span }: ResourceUse) -> Option<Problem> {
    let unconfine =
        format!("remove `{}`, so that the tool asks", if header.readonly { "@readonly" } else { "@writes" });
    let no_network = format!("`{user}` needs the network, which this confined tool does not have");
    let problem = match resource {
        Resource::Network | Resource::Registry if header.has_network() => return None,
        Resource::Network => Problem::warning(no_network, "add `@network`"),
        Resource::Registry => Problem::warning(
            no_network,
            "install packages before the tool is called, or add `@network` if it runs no code that an agent can edit",
        ),
        Resource::Daemon => Problem::warning(
            format!("`{user}` needs a daemon's socket, which a confined tool never reaches"),
            unconfine,
        ),
        Resource::Processes => Problem::warning(
            format!("`{user}` looks at this machine's processes, and a confined tool sees only its own"),
            unconfine,
        ),
    };
    Some(problem.at(span))
}

/// Why `@writes` cannot open `path`, if it cannot.
fn unwritable(path: &str, root: &Path, top: &Path) -> Option<Problem> {
    Some(match declared_path(path, root, top).err()? {
        Closed::Outside => Problem::error(
            format!("`{path}` leads out of the repository, so `@writes` cannot open it"),
            "paths are relative to the folder that holds `.agents`, and `.` alone is the whole repository",
        ),
        Closed::Control => Problem::error(
            format!("`{path}` stays read-only whatever `@writes` says, as git, toolbang or an agent obeys it"),
            "take it off the list; a tool that must change it goes without `@writes`, and asks",
        ),
    })
}

/// From `tag` to the end of its line. Of several such lines, the one that has `part` is taken.
fn find_tag(text: &str, tag: &str, part: &str) -> Option<Range<usize>> {
    let lower = text.to_ascii_lowercase();
    let starts_line = |&start: &usize| text[..start].trim_end_matches([' ', '\t']).ends_with(['#', '/', '-']);
    let lines = lower.match_indices(tag).map(|(start, _)| start).filter(starts_line);
    let mut spans = lines.filter_map(|start| Some(start..start + text[start..].lines().next()?.len()));
    spans.clone().find(|span| text[span.clone()].contains(part)).or_else(|| spans.next())
}
