//! The names that no script can take, the tools that go back to an earlier call, and those that stand in for a large
//! catalog: one to search it, and a runner for each permission class.
//!
//! Clients approve tools by name. With one runner a class, approving one never approves another.

use toolbang_tools::{Header, Problem, header};

use crate::tool::define;
use crate::{Class, Definition};

/// The tool that searches a large catalog.
pub(crate) const SEARCH: &str = "search_tools";
/// The tool that runs a command line for our own agent.
pub const SHELL: &str = "shell";
/// The runner of destructive tools.
pub const DESTRUCTIVE_RUNNER: &str = "call_destructive_tool";
pub(crate) const OUTPUT: &str = "tool_output";
pub(crate) const STOP: &str = "stop_tool";

/// The tools that go back to an earlier call. They are listed beside any other.
pub const FOLLOW_UPS: [&str; 2] = [OUTPUT, STOP];

/// The built-in tools that need no question. All that `stop_tool` can end is what an earlier call has started.
pub const UNASKED: [&str; 3] = [SEARCH, OUTPUT, STOP];

pub(crate) const RUNNERS: [(&str, Class); 3] =
    [("call_readonly_tool", Class::Readonly), ("call_tool", Class::Unmarked), (DESTRUCTIVE_RUNNER, Class::Destructive)];

/// The names of built-in tools. They are kept free in every interface, so that a tool which works in one works in all.
pub const RESERVED_NAMES: [&str; 11] =
    [SHELL, "view", "edit", "write", "skill", SEARCH, OUTPUT, STOP, RUNNERS[0].0, RUNNERS[1].0, RUNNERS[2].0];

/// Why `name` cannot be a tool's name.
pub fn name_problem(name: &str) -> Option<Problem> {
    toolbang_tools::name_problem(name, &RESERVED_NAMES)
}

pub(crate) fn runner_for(class: Class) -> &'static str {
    RUNNERS.iter().find(|(_, runs)| *runs == class).map_or("", |(name, _)| name)
}

/// The class of tool that `name` runs, if it is a runner.
pub(crate) fn runner_class(name: &str) -> Option<Class> {
    RUNNERS.iter().find(|(runner, _)| *runner == name).map(|&(_, class)| class)
}

pub(crate) fn search_header() -> Header {
    header::parse(
        "# @description Find this repository's tools by what they do. Returns the best matches with their parameters.
         # @param *query string What you want to do, in plain words
         # @param limit integer=5 How many tools to return, at most 50",
    )
    .header
}

/// Every request to a model carries these two, so they are kept under 600 bytes together.
pub fn follow_up_definitions() -> [Definition; 2] {
    let mut output = output_header();
    // It is seldom needed, and the page that needs it names it.
    output.params.retain(|param| param.name != "column");
    [define(STOP, &stop_header(), Class::Readonly), define(OUTPUT, &output, Class::Readonly)]
}

pub(crate) fn output_header() -> Header {
    header::parse(
        "# @description Grep or page a tool's latest output.
         # @param *name string
         # @param pattern string
         # @param offset integer
         # @param limit integer
         # @param column integer",
    )
    .header
}

pub(crate) fn stop_header() -> Header {
    header::parse(
        "# @description Stop a service.
         # @param *name string",
    )
    .header
}

pub(crate) fn runner_header(class: Class) -> Header {
    let runner = runner_for(class);
    let kind = match class {
        Class::Readonly => "a read-only tool",
        Class::Unmarked => "a tool",
        Class::Destructive => "a destructive tool",
    };
    header::parse(&format!(
        "# @description Run {kind} that {SEARCH} found with \"runner\": \"{runner}\".
         # @param *name string The tool's name
         # @param arguments object Its arguments, as its inputSchema describes them"
    ))
    .header
}
