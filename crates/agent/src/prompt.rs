//! The system prompt. It is short, and the same from one run to the next, so that providers can cache it.

use std::fmt::Write;
use std::io;
use std::path::Path;

use toolbang_toolbox::{Catalog, Toolbox};
use toolbang_tools::output::abbreviate;
use toolbang_tools::skills::Skills;
use toolbang_tools::{Header, Workspace, text};

use crate::builtin::{Place, Zone};

const ROLE: &str = "You are a coding agent working in the user's repository. Act by calling tools, then answer briefly. \
    Never guess a URL or a package name.";
const OWN_TOOLS: &str = "Whenever one of the repository's own tools fits, use it rather than `shell`. \
    Leave out every optional argument that the user did not give.";
const PIPES: &str = "In `shell`, `toolbang call A --param value | toolbang call --stdin PARAM B` moves data between \
    tools without it entering your context.";
const NOTES_FILE: &str = "AGENTS.md";
const MAX_NOTES_CHARS: usize = 32_000;
const MAX_REPLACED: usize = 3;
const MAX_SKILL_CHARS: usize = 1_024;

/// The prompt. `warn` hears of notes that are there but cannot be used.
pub(crate) fn system(toolbox: &Toolbox, catalog: &Catalog, skills: &Skills, warn: impl Fn(&str)) -> String {
    let (workspace, secrets) = (toolbox.workspace(), toolbox.secrets());
    let mut prompt = ROLE.to_owned();
    if !catalog.tools.is_empty() {
        let _ = write!(prompt, "\n{OWN_TOOLS} {PIPES}");
    }
    if catalog.is_searched() {
        let _ = write!(prompt, "\n{}", catalog.search_overview());
    }
    for notice in catalog.notices() {
        let _ = write!(prompt, "\n{notice}");
    }

    let mut offered = skills.iter().filter(|skill| !skill.manual).peekable();
    if offered.peek().is_some() {
        prompt.push_str("\n\nWhen one of these skills fits the task, first read it with `skill`:");
    }
    for skill in offered {
        let _ =
            write!(prompt, "\n- {}: {}", skill.name, abbreviate(&secrets.mask(&skill.description), MAX_SKILL_CHARS));
    }

    let roots: Vec<_> = workspace.roots().collect();
    for path in roots.iter().rev().map(|root| root.join(NOTES_FILE)).filter(|path| path.exists()) {
        let name = workspace.relative(&path);
        match notes(workspace, &path) {
            Ok(notes) => {
                // Half a secret would no longer be masked.
                let notes = secrets.mask(&notes);
                let shown = abbreviate(&notes, MAX_NOTES_CHARS);
                let rest = if shown == notes { "" } else { "\n[Cut here: `view` the file for the rest.]" };
                let _ = write!(prompt, "\n\n{}:\n{shown}{rest}", name.display());
            }
            Err(why) => warn(&format!("{} is not used: {why}", name.display())),
        }
    }
    secrets.mask(&prompt)
}

/// A script's description, with the raw commands that it replaces, so that the model need not be refused to learn of them.
pub(crate) fn tool_description(header: &Header) -> String {
    let replaced: Vec<_> = header.replaces.iter().take(MAX_REPLACED).map(|raw| raw.pattern.as_str()).collect();
    if replaced.is_empty() {
        return header.description.clone();
    }
    format!("{} Use it instead of: {}", header.description, replaced.join(", "))
}

fn notes(workspace: &Workspace, path: &Path) -> io::Result<String> {
    // A link could otherwise send any of the user's files to the provider.
    if path.is_symlink()
        && !Place::find(&workspace.top, &workspace.dirs.home, path).is_ok_and(|place| place.zone == Zone::Open)
    {
        return Err(io::Error::other("it is a link to an ignored file, or to one outside the repository"));
    }
    Ok(text::read(path)?.trim().to_owned())
}
