//! The tools that stand in for a large catalog: one to search it, and a runner for each permission class.
//!
//! Clients approve tools by name. With one runner a class, approving one never approves another.

use toolbang_tools::{Class, Header, header};

pub(super) const SEARCH: &str = "search_tools";

pub(super) const RUNNERS: [(&str, Class); 3] = [
    ("call_readonly_tool", Class::Readonly),
    ("call_tool", Class::Unmarked),
    ("call_destructive_tool", Class::Destructive),
];

pub(super) fn runner_for(class: Class) -> &'static str {
    RUNNERS.iter().find(|(_, runs)| *runs == class).map_or("", |(name, _)| name)
}

pub(super) fn search_header() -> Header {
    header::parse(
        "# @description Find this repository's tools by what they do. Returns the best matches with their parameters.
         # @param *query string What you want to do, in plain words
         # @param limit integer=5 How many tools to return, at most 50",
    )
    .header
}

pub(super) fn runner_header(class: Class) -> Header {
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
