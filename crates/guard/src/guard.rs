//! The rules, applied to every command of a line.

use std::sync::Arc;

use toolbang_shell::{CommandLine, Invocation, RAW_VARIABLE};
use toolbang_tools::Workspace;

use crate::drift::{self, SeenCommand};
use crate::packages::wrong_manager;
use crate::projects::Projects;
use crate::redirect::Redirect;
use crate::rewrite::Edit;
use crate::{
    Approval, CalledTool, GuardSettings, Judgement, PhantomFinder, Rewrite, Rule, Stop, python_environment, side_door,
    test_runner,
};

/// Judges command lines that start in one folder.
///
/// It remembers the files that it has read, so make a new one when they may have changed. It
/// runs nothing, and writes only in [`record`](Self::record).
pub struct Guard {
    projects: Projects,
    settings: GuardSettings,
    phantoms: PhantomFinder,
}

impl Guard {
    /// Reads the settings. Tools, manifests and lock files wait until a command needs them.
    pub fn new(workspace: &Arc<Workspace>) -> Self {
        let projects = Projects::new(workspace.clone());
        let settings = GuardSettings::usable(&projects.home.toolbox.policy().settings);
        Self { phantoms: PhantomFinder::new(workspace, &settings), projects, settings }
    }

    /// Judges a command line as Bash would read it.
    pub fn judge(&self, line: &str) -> Judgement {
        let commands = self.read(line);
        let (mut judgement, stopped) = self.apply_rules(&commands);
        if let Some((rewrite, calls)) = self.rewrite(line, &stopped, &judgement.stops) {
            (judgement.rewrite, judgement.calls) = (Some(rewrite), calls);
        }
        let to_run = judgement.rewrite.as_ref().map(|rewrite| &*rewrite.line);
        let to_run = to_run.or(judgement.stops.is_empty().then_some(line)).filter(|_| !judgement.calls.is_empty());
        judgement.approval = to_run.and_then(|line| Approval::of(line, &self.projects.home.toolbox));
        judgement
    }

    fn read(&self, line: &str) -> CommandLine {
        let workspace = self.projects.home.workspace();
        CommandLine::read(line, &workspace.cwd, Some(&workspace.dirs.home))
    }

    /// The line with the edits of all `stops`, each of which is about one of the `stopped` commands, and what it calls.
    ///
    /// The new line is judged too, and must pass. So a rewrite gives the model nothing that it could not have typed.
    fn rewrite(&self, line: &str, stopped: &[&Invocation], stops: &[Stop]) -> Option<(Rewrite, Vec<CalledTool>)> {
        let corrections: Vec<(&Invocation, &[Edit])> =
            stopped.iter().copied().zip(stops.iter().map(|stop| &*stop.edits)).collect();
        let is_certain = |(invocation, edits): &(&Invocation, &[Edit])| !edits.is_empty() && !invocation.is_nested;
        if stops.is_empty() || !self.settings.rewrites() || !corrections.iter().all(is_certain) {
            return None;
        }
        let rewrite = Rewrite::new(line, &corrections)?;
        let (judged, _) = self.apply_rules(&self.read(&rewrite.line));
        (judged.complete && judged.stops.is_empty()).then_some((rewrite, judged.calls))
    }

    /// Also gives the command that each stop is about.
    fn apply_rules<'l>(&self, line: &'l CommandLine) -> (Judgement, Vec<&'l Invocation>) {
        let mut judgement = Judgement { complete: line.complete, ..Judgement::default() };
        let mut stopped = Vec::new();
        let mut is_held_back = false;
        // The tool that replaces a launcher, and so also what that one starts.
        let mut replacing: Option<String> = None;
        for invocation in &line.invocations {
            let own = side_door::inspect(invocation, &self.projects);
            // A tool that replaces its own script's name would otherwise be sent to itself.
            let redirect = Redirect::find(invocation, &self.projects)
                .filter(|_| own.call.is_none() && self.settings.applies(Rule::Redirect, invocation));
            let news = redirect.iter().filter(|it| replacing.as_ref() != Some(&it.tool.name));
            let mut stops: Vec<Stop> = news.map(|it| it.stop(line, &self.projects.home)).collect();
            replacing = redirect.as_ref().map(|it| it.tool.name.clone()).or(replacing);
            if replacing.is_none() {
                stops.extend(self.against_project(invocation, line));
            }
            stops.extend(self.phantoms(invocation));
            stops.extend(own.stops.into_iter().filter(|_| self.settings.applies(Rule::SideDoor, invocation)));
            // A command that a stopped launcher would have run never ran, so it must not be logged as a habit.
            if own.call.is_none() && !(is_held_back && stops.is_empty()) {
                let spelling = redirect.as_ref().map_or(invocation, |redirect| &redirect.spelling);
                judgement.seen.extend(SeenCommand::of(spelling, stops.first()));
            }
            replacing.take_if(|_| !invocation.wraps);
            is_held_back = invocation.wraps && !stops.is_empty();
            judgement.calls.extend(own.call);
            stopped.extend(stops.iter().map(|_| invocation));
            judgement.stops.extend(stops);
        }
        (judgement, stopped)
    }

    /// Notes a judgement in the log that `drift` reads: programs and subcommands, never arguments.
    pub fn record(&self, judgement: &Judgement) {
        if self.settings.keeps_log() {
            drift::record(self.projects.home.workspace(), judgement);
        }
    }

    /// The objection to a command that goes against how its project is installed, run or tested.
    fn against_project(&self, invocation: &Invocation, line: &CommandLine) -> Option<Stop> {
        let home = self.projects.home.workspace();
        let stop = wrong_manager(invocation, line, home)
            .or_else(|| python_environment::inspect(invocation, line, home))
            .or_else(|| test_runner::inspect(invocation, line, home));
        stop.filter(|stop| self.settings.applies(stop.rule, invocation))
    }

    fn phantoms(&self, invocation: &Invocation) -> Vec<Stop> {
        if !self.settings.applies(Rule::Phantom, invocation) {
            return Vec::new();
        }
        let reason = |phantom| format!("{phantom}. Anyone can register an invented or misspelt name.");
        self.phantoms
            .in_invocation(invocation)
            .into_iter()
            .map(|phantom| Stop::ask(Rule::Phantom, reason(phantom)))
            .collect()
    }
}

pub(crate) fn way_out(condition: &str) -> String {
    format!("If {condition}, prefix the command with {RAW_VARIABLE}=1 to put it to the person.")
}
