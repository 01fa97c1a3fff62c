//! The redirect rule: a raw command that a tool replaces becomes a call of that tool.
//!
//! Where that call is certain to do what the command meant, the command is rewritten. Otherwise it is denied, with a
//! call that works as written.

mod advice;
mod certainty;
mod reach;
mod words;

use std::path::PathBuf;
use std::sync::Arc;

use toolbang_shell::packages::Manager;
use toolbang_shell::{CommandLine, Invocation, Names, Place, Start};
use toolbang_toolbox::Tool;
use toolbang_tools::Script;

use self::words::Remaining;
use crate::projects::{Project, Projects};
use crate::{Pattern, Rule, Stop};

/// Programs that act on some other system, so that the folder they run in changes nothing.
const FOLDER_FREE: Names =
    Names("curl wget http https xh grpcurl kubectl oc helm aws gcloud az psql mysql mongosh redis-cli ssh scp rsync");

/// Where a project's own dependencies put their programs.
pub const PROJECT_BINS: [&str; 2] = ["node_modules/.bin", ".venv/bin"];

/// A command, and the tool that replaces it.
pub(crate) struct Redirect<'a> {
    invocation: &'a Invocation,
    /// The spelling of the command that the tool's pattern matches.
    pub(crate) spelling: Invocation,
    pattern: Pattern,
    pub(crate) tool: Arc<Script>,
    is_destructive: bool,
}

impl<'a> Redirect<'a> {
    /// The tool that replaces `invocation`. Of several, the one whose pattern says most.
    pub(crate) fn find(invocation: &'a Invocation, projects: &Projects) -> Option<Self> {
        let own = (invocation.place != Place::New).then(|| projects.at(invocation.place.folder()));
        let anywhere = FOLDER_FREE.has(invocation.program()).then(|| projects.home.clone());
        let spellings = invocation.spellings();
        own.into_iter().chain(anywhere).find_map(|project| {
            let matching = project.patterns().iter().rev().filter_map(|(pattern, tool)| {
                let spelling = spellings.iter().find(|spelling| pattern.matches(spelling))?.clone();
                let is_destructive = project.toolbox.policy().is_destructive(&Tool::Script(tool.clone()));
                // A needless denial costs a turn, and a missed one may ship.
                let is_meant = reach::reaches(tool, invocation) || is_destructive && reach::may_reach(tool, invocation);
                is_meant.then(|| Self {
                    invocation,
                    spelling,
                    pattern: pattern.clone(),
                    tool: tool.clone(),
                    is_destructive,
                })
            });
            let needed = matching.filter(|it| it.is_destructive || !reach::works_already(&it.tool, invocation));
            let mut needed: Vec<Self> = needed.collect();
            let tool = needed.iter().max_by_key(|it| it.pattern.detail())?.tool.clone();
            needed.retain(|it| Arc::ptr_eq(&it.tool, &tool));
            // Of that tool's patterns, one without a wildcard can make the rewrite certain.
            let best = needed.into_iter().max_by_key(|it| (it.pattern.is_literal(), it.pattern.detail()));
            best.filter(|_| would_start(invocation, &project))
        })
    }

    /// What the rule says about the command, which is one of `line`. `home` is where that line starts.
    pub(crate) fn stop(&self, line: &CommandLine, home: &Project) -> Stop {
        let (command, tool) = (self.spelling.label(), Some(self.tool.name.clone()));
        if self.invocation.raw {
            let reason =
                format!("This runs `{command}` raw, though the repository has the tool `{}` for it.", self.tool.name);
            return Stop { tool, ..Stop::ask(Rule::Redirect, reason) };
        }
        let remaining = Remaining::after(&self.pattern, &self.spelling, self.tool.header.imported.is_some());
        let reason = format!("This repository has a tool for `{command}`. {}", self.advice(&remaining, line, home));
        let edits = self.edits(&remaining, line, home).unwrap_or_default();
        Stop { rule: Rule::Redirect, denies: true, reason, tool, edits }
    }

    /// The folder in which the tool's words are read. An imported package script runs in its package.
    fn tool_folder(&self) -> PathBuf {
        reach::package_of(&self.tool).unwrap_or_else(|| self.tool.root().to_owned())
    }

    fn is_node_manager(&self) -> bool {
        Manager::is_for_node(self.invocation.program())
    }
}

/// `pnpm NAME` starts the program NAME only if the project has one. Otherwise it means a script of that name.
fn would_start(invocation: &Invocation, project: &Project) -> bool {
    let folder = invocation.place.folder().unwrap_or(&project.workspace().cwd);
    let is_installed =
        || folder.ancestors().any(|folder| folder.join(PROJECT_BINS[0]).join(invocation.program()).exists());
    let is_declared_step = || reach::is_run_by_a_script(invocation.program(), folder);
    invocation.start != Start::IfInstalled || is_installed() || is_declared_step()
}
