//! The redirect rule: a raw command that a tool replaces is sent to that tool.

use std::fmt::Write;
use std::sync::Arc;

use toolbang_shell::{Invocation, Names, Place, Start};
use toolbang_tools::{Script, Workspace};

use crate::projects::Projects;
use crate::reach::reaches;

/// Programs that act on some other system, so that the folder they run in changes nothing.
const FOLDER_FREE: Names =
    Names("curl wget http https xh grpcurl kubectl oc helm aws gcloud az psql mysql mongosh redis-cli ssh scp rsync");

/// Where a project's own dependencies put their programs.
pub const PROJECT_BINS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

/// A tool, and the spelling of a command that its pattern matches.
pub(crate) struct Replacement {
    pub(crate) tool: Arc<Script>,
    pub(crate) spelling: Invocation,
}

/// The tool that replaces an invocation. Of several, the one whose pattern says most.
pub(crate) fn replacement(invocation: &Invocation, projects: &Projects) -> Option<Replacement> {
    let own = (invocation.place != Place::New).then(|| projects.at(invocation.place.folder()));
    let anywhere = FOLDER_FREE.has(invocation.program()).then(|| projects.home.clone());
    let spellings = invocation.spellings();
    own.into_iter().chain(anywhere).find_map(|project| {
        let matching = project.patterns().iter().rev().filter_map(|(pattern, tool)| {
            let spelling = spellings.iter().find(|spelling| pattern.matches(spelling))?;
            reaches(tool, invocation).then_some((pattern, tool, spelling))
        });
        let (_, tool, spelling) = matching.max_by_key(|(pattern, ..)| pattern.detail())?;
        let folder = invocation.place.folder().unwrap_or(&project.workspace().cwd);
        let mut bins = folder.ancestors().map(|folder| folder.join(PROJECT_BINS[0]).join(invocation.program()));
        (invocation.start != Start::IfInstalled || bins.any(|program| program.exists()))
            .then(|| Replacement { tool: tool.clone(), spelling: spelling.clone() })
    })
}

/// What to do instead, for a model in `workspace`.
pub(crate) fn advice(tool: &Script, workspace: &Workspace) -> String {
    let mut call = format!("{} call", own_command(workspace));
    if !workspace.roots().any(|root| root == tool.root()) {
        let root = workspace.relative(tool.root());
        let _ = write!(call, " --root {}", shlex::try_quote(&root.to_string_lossy()).unwrap_or_default());
    }
    let _ = write!(call, " {}", tool.name);
    for param in tool.header.params.iter().filter(|param| param.required) {
        let _ = write!(call, " --{} {}", param.name, param.name.to_uppercase());
    }
    let consent = if tool.header.destructive { " (put `--yes` before its name; the person will be asked)" } else { "" };
    format!("Call the tool {} instead, or run `{call}`{consent}.", tool.signature())
}

/// How a shell in this workspace starts toolbang.
fn own_command(workspace: &Workspace) -> String {
    let mut pinned = workspace.roots().flat_map(|root| PROJECT_BINS.map(|bin| root.join(bin).join("toolbang")));
    pinned
        .find(|path| path.exists())
        .map_or_else(|| "toolbang".to_owned(), |path| workspace.relative(&path).display().to_string())
}
