//! Prints what `check` found, as rustc would or as JSON.

use std::io;
use std::ops::Range;

use annotate_snippets::{AnnotationKind, Level, Origin, Renderer, Snippet};
use serde_json::{Value, json};
use toolbang_check::CheckedFile;
use toolbang_tools::{Problem, Severity, Workspace};

use crate::terminal::{self, count, printable};

/// Of a longer line, only this much on either side of the fault is shown.
const CONTEXT_BYTES: usize = 200;

/// A problem's place in its file.
struct Place<'a> {
    line_number: usize,
    /// Counted in characters, from 1.
    column: usize,
    /// The line, or the part of it around the fault.
    excerpt: &'a str,
    /// The bytes at fault within `excerpt`.
    span: Range<usize>,
}

/// Finds places in a text. Problems come in the text's order, so going on from the last place keeps this linear.
struct Cursor<'a> {
    text: &'a str,
    offset: usize,
    line_number: usize,
    column: usize,
}

impl<'a> Cursor<'a> {
    fn new(text: &'a str) -> Self {
        Self { text, offset: 0, line_number: 1, column: 1 }
    }

    fn place_of(&mut self, problem: &Problem) -> Option<Place<'a>> {
        let (text, span) = (self.text, problem.span.clone()?);
        if span.start < self.offset {
            *self = Self::new(text);
        }
        for passed in text.get(self.offset..span.start)?.chars() {
            (self.line_number, self.column) =
                if passed == '\n' { (self.line_number + 1, 1) } else { (self.line_number, self.column + 1) };
        }
        self.offset = span.start;
        let before =
            text[text.floor_char_boundary(span.start.saturating_sub(CONTEXT_BYTES))..span.start].rsplit('\n').next()?;
        let from_fault =
            text[span.start..text.floor_char_boundary(span.end + CONTEXT_BYTES)].lines().next().unwrap_or_default();
        Some(Place {
            line_number: self.line_number,
            column: self.column,
            excerpt: &text[span.start - before.len()..span.start + from_fault.len()],
            span: before.len()..before.len() + from_fault.floor_char_boundary(span.len()),
        })
    }
}

pub(super) fn print_text(workspace: &Workspace, files: &[CheckedFile], tools: usize) -> io::Result<()> {
    let renderer = Renderer::styled();
    let mut text = String::new();
    let (mut errors, mut warnings) = (0, 0);
    for file in files {
        let path = workspace.relative(&file.path);
        let path = printable(&path.to_string_lossy()).into_owned();
        let mut cursor = Cursor::new(&file.text);
        for problem in &file.problems {
            let (level, counter) = if problem.severity == Severity::Error {
                (Level::ERROR, &mut errors)
            } else {
                (Level::WARNING, &mut warnings)
            };
            *counter += 1;
            let title = level.primary_title(printable(&problem.message));
            let group = if let Some(Place { line_number, excerpt, span, .. }) = cursor.place_of(problem) {
                let [before, at_fault] = [0..span.start, span].map(|part| printable(&excerpt[part]).len());
                let snippet = Snippet::source(printable(excerpt)).line_start(line_number).path(&path);
                title.element(snippet.annotation(AnnotationKind::Primary.span(before..before + at_fault)))
            } else {
                title.element(Origin::path(&path))
            };
            text += &renderer.render(&[group.element(Level::HELP.message(printable(&problem.fix)))]);
            text += "\n\n";
        }
    }
    let tools = count(tools, "tool");
    if errors + warnings == 0 {
        terminal::print(format_args!("{tools}, no problems.\n"))
    } else {
        terminal::print(format_args!("{text}{tools}, {}, {}.\n", count(errors, "error"), count(warnings, "warning")))
    }
}

pub(super) fn print_json(workspace: &Workspace, files: &[CheckedFile]) -> io::Result<()> {
    let problems = files.iter().flat_map(|file| {
        let mut cursor = Cursor::new(&file.text);
        file.problems.iter().map(move |problem| {
            let place = cursor.place_of(problem);
            json!({
                "path": workspace.relative(&file.path).to_string_lossy(),
                "line": place.as_ref().map(|place| place.line_number),
                "column": place.map(|place| place.column),
                "severity": problem.severity,
                "message": problem.message,
                "fix": problem.fix,
            })
        })
    });
    terminal::print_json(&json!({"problems": problems.collect::<Value>()}))
}
