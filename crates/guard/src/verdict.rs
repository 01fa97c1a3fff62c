//! What the guard makes of a command line.

use serde::{Deserialize, Serialize};
use toolbang_shell::Invocation;
use toolbang_toolbox::Tool;

use crate::Approval;
use crate::drift::SeenCommand;
use crate::guard::way_out;
use crate::rewrite::{Edit, Rewrite};

/// One of the guard's rules, named as in settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(rename_all = "kebab-case")]
pub enum Rule {
    /// A tool replaces the command.
    Redirect,
    /// It installs with the wrong package manager.
    PackageManager,
    /// It runs a program of a uv or Poetry project outside that project's environment.
    PythonEnvironment,
    /// It runs tests with a runner that the package does not use.
    TestRunner,
    /// It runs or adds a package that nothing vouches for.
    Phantom,
    /// It does through the shell what would otherwise need the person's yes.
    SideDoor,
}

/// The answer to a command line. `Pass` leaves the decision to the client, unless the line has an [`Approval`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Verdict {
    /// No objection.
    Pass,
    /// The person should decide, for this reason.
    Ask(String),
    /// Another line runs in its place. The client decides on that one as if the model had typed it.
    Rewrite(Rewrite),
    /// It must not run. The reason tells the model its next move.
    Deny(String),
}

/// One objection to one command of the line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Stop {
    /// The rule that objects.
    pub rule: Rule,
    /// Whether it denies, as opposed to asking.
    pub denies: bool,
    /// Why.
    pub reason: String,
    /// The tool that it redirects to, or the one that the line would run and that asks every time.
    pub tool: Option<String>,
    /// What turns the command into the right one, where that is certain. Otherwise it is empty.
    pub(crate) edits: Vec<Edit>,
}

impl Stop {
    pub(crate) fn ask(rule: Rule, reason: String) -> Self {
        Self { rule, denies: false, reason, tool: None, edits: Vec::new() }
    }

    /// Denies a command that goes against a `fact` about its project, or asks if it is marked as raw.
    pub(crate) fn correct(rule: Rule, invocation: &Invocation, fact: String, advice: &str, edits: Vec<Edit>) -> Self {
        if invocation.raw {
            return Self::ask(rule, fact);
        }
        let reason = format!("{fact} {advice} {}", way_out("that cannot do the job"));
        Self { rule, denies: true, reason, tool: None, edits }
    }
}

/// A tool that the command line would run, by `toolbang call` or by its path.
#[derive(Clone, Debug)]
pub struct CalledTool {
    /// The tool's name, or `None` when an expansion gives it.
    pub name: Option<String>,
    /// The tool, if it is known without starting a server.
    pub tool: Option<Tool>,
}

/// Everything that the guard found in a command line.
#[derive(Clone, Debug, Default)]
pub struct Judgement {
    /// The objections, in the order of the commands.
    pub stops: Vec<Stop>,
    /// The line with every denied command put right, where all of those are certain. A caller that cannot rewrite
    /// takes this out, and then gets the denial.
    pub rewrite: Option<Rewrite>,
    /// The tools that it would run, after any rewrite and whatever the settings say.
    pub calls: Vec<CalledTool>,
    /// Whether the line needs no question, after any rewrite.
    pub approval: Option<Approval>,
    /// False when part of the line was too long, too deep or not valid shell, and so went unjudged.
    pub complete: bool,
    pub(crate) seen: Vec<SeenCommand>,
}

impl Judgement {
    /// More reasons than this only crowd a model's context.
    const MAX_REASONS: usize = 4;

    /// The one answer: any denial outweighs every question.
    pub fn verdict(&self) -> Verdict {
        if let Some(rewrite) = &self.rewrite {
            return Verdict::Rewrite(rewrite.clone());
        }
        let denies = self.stops.iter().any(|stop| stop.denies);
        let mut reasons: Vec<&str> = Vec::new();
        let mut weighty = self.stops.iter().filter(|stop| stop.denies == denies);
        for stop in weighty.by_ref() {
            if !reasons.contains(&stop.reason.as_str()) {
                reasons.push(&stop.reason);
            }
            if reasons.len() == Self::MAX_REASONS {
                break;
            }
        }
        if weighty.any(|stop| !reasons.contains(&stop.reason.as_str())) {
            reasons.push("The command has more like these.");
        }
        match (denies, reasons.join("\n")) {
            (true, reason) => Verdict::Deny(reason),
            (false, reason) if reason.is_empty() => Verdict::Pass,
            (false, reason) => Verdict::Ask(reason),
        }
    }
}
