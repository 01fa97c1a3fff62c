//! Prints what `check` found, as rustc would or as JSON.

use std::io;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};
use toolbang_mcp::Inventory;
use toolbang_tools::{Problem, Severity, Workspace};

use super::Findings;
use crate::terminal::{self, count, printable};

/// A problem's place in its file.
struct Place<'a> {
    line_number: usize,
    line: &'a str,
    /// The bytes at fault within `line`.
    span: Range<usize>,
}

impl<'a> Place<'a> {
    fn find(text: &'a str, problem: &Problem) -> Option<Self> {
        let span = problem.span.as_ref()?;
        let before = text.get(..span.start)?;
        let start = before.rfind('\n').map_or(0, |newline| newline + 1);
        let line = text[start..].lines().next().unwrap_or_default();
        let within = |offset: usize| line.floor_char_boundary(offset.saturating_sub(start));
        Some(Self { line_number: before.matches('\n').count() + 1, line, span: within(span.start)..within(span.end) })
    }
}

pub(super) fn print_text(workspace: &Workspace, files: &[Findings], inventory: &Inventory) -> io::Result<()> {
    let renderer = Renderer::styled();
    let mut text = String::new();
    let (mut errors, mut warnings) = (0, 0);
    for file in files {
        let path = workspace.relative(&file.path);
        let path = printable(&path.to_string_lossy()).into_owned();
        for problem in &file.problems {
            let (level, counter) = if problem.severity == Severity::Error {
                (Level::ERROR, &mut errors)
            } else {
                (Level::WARNING, &mut warnings)
            };
            *counter += 1;
            let title = level.primary_title(printable(&problem.message));
            let group = if let Some(Place { line_number, line, span }) = Place::find(&file.text, problem) {
                let [before, at_fault] = [0..span.start, span].map(|part| printable(&line[part]).len());
                let snippet = Snippet::source(printable(line)).line_start(line_number).path(&path);
                title.element(snippet.annotation(AnnotationKind::Primary.span(before..before + at_fault)))
            } else {
                title.element(Origin::path(&path))
            };
            text += &renderer.render(&[group.element(Level::HELP.message(printable(&problem.fix)))]);
            text += "\n\n";
        }
    }
    inventory.snapshot.notices.iter().for_each(terminal::note);
    let tools = count(inventory.snapshot.tools.len(), "tool");
    if errors + warnings == 0 {
        terminal::print(format_args!("{tools}, no problems.\n"))
    } else {
        terminal::print(format_args!("{text}{tools}, {}, {}.\n", count(errors, "error"), count(warnings, "warning")))
    }
}

pub(super) fn print_json(workspace: &Workspace, files: &[Findings]) -> io::Result<()> {
    let problems = files.iter().flat_map(|file| {
        file.problems.iter().map(|problem| {
            let place = Place::find(&file.text, problem);
            json!({
                "path": workspace.relative(&file.path).to_string_lossy(),
                "line": place.as_ref().map(|place| place.line_number),
                "column": place.map(|place| place.line[..place.span.start].chars().count() + 1),
                "severity": problem.severity,
                "message": problem.message,
                "fix": problem.fix,
            })
        })
    });
    terminal::print_json(&json!({"problems": problems.collect::<Value>()}))
}
