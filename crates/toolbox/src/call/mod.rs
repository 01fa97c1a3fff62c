//! The way through a call, one file a step: resolve, decide, run.

mod decide;
mod follow_up;
mod long_error;
mod refusal;
mod resolve;
mod run;

use std::sync::Arc;
use std::time::Duration;

use serde_json::{Map, Value};
use toolbang_tools::{Arguments, Script};

pub use self::decide::{Caller, Decision, Permit, Question};
pub use self::refusal::Refusal;
pub use self::run::{StreamOptions, Streamed};
use crate::builtin::{OUTPUT, SEARCH, SHELL, STOP};
use crate::{Allowances, Class, ServerTool, Tool};

/// A call that names a tool and fits it. Nothing has been decided or run yet.
#[derive(Debug)]
pub struct Call {
    work: Work,
    /// The class of the runner that it came through, which is all that the client has approved.
    runner: Option<Class>,
}

#[derive(Debug)]
enum Work {
    Script(Arc<Script>, Arguments),
    /// The server checks the arguments itself.
    Server(Arc<ServerTool>, Map<String, Value>),
    Search(Arguments),
    Output(Arguments),
    Stop(Arguments),
    Shell {
        line: String,
        timeout: Duration,
        allowed: String,
    },
}

impl Call {
    /// A command line for the agent's shell. It may call the tools that `allowances` cover, and those in `approved`.
    pub fn shell(line: String, timeout: Duration, allowances: &Allowances, approved: &[String]) -> Self {
        Self::from(Work::Shell { line, timeout, allowed: allowances.passed_on(approved) })
    }

    /// The tool that will run, even if the call came through a runner.
    pub fn name(&self) -> &str {
        match &self.work {
            Work::Script(script, _) => &script.name,
            Work::Server(tool, _) => &tool.name,
            Work::Search(_) => SEARCH,
            Work::Output(_) => OUTPUT,
            Work::Stop(_) => STOP,
            Work::Shell { .. } => SHELL,
        }
    }

    /// The arguments exactly as the tool will get them, with defaults filled in. A command line has none.
    pub fn arguments(&self) -> Option<&Map<String, Value>> {
        match &self.work {
            Work::Script(_, arguments) | Work::Search(arguments) | Work::Output(arguments) | Work::Stop(arguments) => {
                Some(arguments.values())
            }
            Work::Server(_, arguments) => Some(arguments),
            Work::Shell { .. } => None,
        }
    }

    /// The tool of the catalog that will run, unless it is a built-in one.
    pub fn tool(&self) -> Option<Tool> {
        match &self.work {
            Work::Script(script, _) => Some(Tool::Script(script.clone())),
            Work::Server(tool, _) => Some(Tool::Server(tool.clone())),
            Work::Search(_) | Work::Output(_) | Work::Stop(_) | Work::Shell { .. } => None,
        }
    }

    /// Whether it claims to change nothing, so that it may run beside other such calls.
    pub fn only_reads(&self) -> bool {
        matches!(self.work, Work::Search(_)) || self.tool().is_some_and(|tool| tool.claim() == Class::Readonly)
    }

    fn from(work: Work) -> Self {
        Self { work, runner: None }
    }
}
