//! Calls, diffs and results as text for people. Nothing that a model or a tool wrote can steer the terminal through it.

use std::fmt::Write;

use anstyle::Style;
use serde_json::Value;
use toolbang_agent::{CallView, Output, Question, ToolCall};
use toolbang_tools::output::{abbreviate, failure_excerpt, printable};

use crate::terminal::{BOLD, DIM, GREEN, RED, YELLOW};

const LINE_CHARS: usize = 160;
const DIFF_LINES: usize = 60;
const RESULT_LINES: usize = 5;
const FAILURE_BYTES: usize = 800;

/// A call that is not asked about: one line, and the start of its diff.
pub(super) fn call(view: CallView<'_>) -> String {
    let arguments: Vec<_> = arguments(view).map(|(name, value)| format!("{name}={value}")).collect();
    let mut text = format!("{} {}\n", heading(view.call), printable(&abbreviate(&arguments.join(" "), LINE_CHARS)));
    text.push_str(&diff(view.diff.unwrap_or_default(), DIFF_LINES));
    text
}

/// A call that is asked about: every argument and the whole diff, with nothing left out.
pub(super) fn question(question: Question<'_>) -> String {
    let mut text = format!("{}\n", heading(question.view.call));
    for (name, value) in arguments(question.view) {
        let value = value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        // The bar keeps a value's later lines from passing for other arguments.
        let _ = writeln!(text, "  {}: {}", one_line(name), printable(&value).replace('\n', "\n  │ "));
    }
    text.push_str(&diff(question.view.diff.unwrap_or_default(), usize::MAX));
    if let Some(reason) = question.reason {
        let _ = writeln!(text, "  {YELLOW}{}{YELLOW:#}", printable(reason));
    }
    if let Some(scope) = question.always {
        let _ = writeln!(text, "  {DIM}Always covers {}.{DIM:#}", printable(scope));
    }
    text
}

/// How a call ended, with the first lines of what the model is told, or those that explain a failure.
pub(super) fn result(view: CallView<'_>, output: &Output) -> String {
    let (mark, style) = if output.success { ('✓', GREEN) } else { ('✗', RED) };
    let mut text = format!("  {style}{mark}{style:#} {}\n", one_line(&view.call.name));
    let present = |line: &str| (DIM, abbreviate(line, LINE_CHARS).into_owned());
    if !output.success {
        let (status, details) = output.text.split_once('\n').unwrap_or((&output.text, ""));
        text.push_str(&excerpt(&format!("{status}\n{}", failure_excerpt(details, FAILURE_BYTES)), usize::MAX, present));
    } else if view.diff.is_none() {
        text.push_str(&excerpt(&output.text, RESULT_LINES, present));
    }
    text
}

pub(super) fn one_line(text: &str) -> String {
    printable(text).replace(['\n', '\t'], " ")
}

fn heading(call: &ToolCall) -> String {
    format!("{BOLD}● {}{BOLD:#}", one_line(&call.name))
}

/// The arguments, less the texts that the diff shows better.
fn arguments(view: CallView<'_>) -> impl Iterator<Item = (&String, &Value)> {
    view.call.arguments.iter().filter(move |(name, _)| view.diff.is_none() || *name == "path")
}

fn diff(diff: &str, limit: usize) -> String {
    excerpt(diff, limit, |line| {
        let style = match line.chars().next() {
            Some('+') => GREEN,
            Some('-') => RED,
            _ => DIM,
        };
        (style, line.to_owned())
    })
}

fn excerpt(text: &str, limit: usize, present: impl Fn(&str) -> (Style, String)) -> String {
    let mut lines = text.lines();
    let mut shown = String::new();
    for (style, line) in lines.by_ref().take(limit).map(present) {
        let _ = writeln!(shown, "    {style}{}{style:#}", printable(&line));
    }
    if let more @ 1.. = lines.count() {
        let _ = writeln!(shown, "    {DIM}… {more} more lines{DIM:#}");
    }
    shown
}
