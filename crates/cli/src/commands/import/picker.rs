//! The numbered list of tasks, with the suggested ones first, and the question that picks from it.

use std::fmt::{self, Write};

use anyhow::Context;
use toolbang_import::{Candidate, Priority};
use toolbang_tools::output::abbreviate;

use super::named;
use crate::terminal::{self, BOLD, DIM, GREEN, RED, printable};

pub(super) fn listing(mut candidates: Vec<Candidate>) -> Result<String, fmt::Error> {
    candidates.sort_by_key(|task| task.priority);
    rows(&candidates)
}

/// Shows the suggested tasks, and the others only on request.
pub(super) fn pick(mut candidates: Vec<Candidate>) -> anyhow::Result<Vec<Candidate>> {
    candidates.sort_by_key(|task| task.priority);
    let suggested = up_to(&candidates, Priority::Suggested);
    let proposes = suggested.iter().any(|task| !task.imported);
    let shown = if proposes { suggested } else { &candidates };
    terminal::print(rows(shown)?)?;
    if shown.len() < candidates.len() {
        terminal::print(format_args!("{DIM}and {} more, which `list` shows{DIM:#}\n", candidates.len() - shown.len()))?;
    }
    let choices = if proposes { "`y` for the suggested, or numbers" } else { "numbers" };
    loop {
        let answer =
            terminal::ask(format_args!("\nImport which? Give {choices} (1 3-5), names or `all`; Enter for none:"))?;
        if answer == "list" {
            terminal::print(rows(&candidates)?)?;
            continue;
        }
        let words = answer.split([' ', ',']).filter(|word| !word.is_empty());
        match words.map(|word| picked_by(&candidates, word)).collect::<anyhow::Result<Vec<_>>>() {
            Ok(picked) => return Ok(picked.concat()),
            Err(error) => terminal::error(error),
        }
    }
}

fn up_to(sorted: &[Candidate], least: Priority) -> &[Candidate] {
    &sorted[..sorted.partition_point(|task| task.priority <= least)]
}

fn picked_by<'a>(sorted: &'a [Candidate], word: &str) -> anyhow::Result<&'a [Candidate]> {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    match (word.to_lowercase().as_str(), first.parse::<usize>(), last.parse::<usize>()) {
        ("all", ..) => Ok(up_to(sorted, Priority::Ordinary)),
        ("y" | "yes", ..) => Ok(up_to(sorted, Priority::Suggested)),
        (_, Ok(first), Ok(last)) => {
            let range = first.checked_sub(1).and_then(|first| sorted.get(first..last));
            range
                .filter(|range| !range.is_empty())
                .with_context(|| format!("the numbers run from 1 to {}", sorted.len()))
        }
        _ => named(sorted, word).map(std::slice::from_ref),
    }
}

fn rows(sorted: &[Candidate]) -> Result<String, fmt::Error> {
    let width = sorted.iter().map(|task| task.name.len()).max().unwrap_or(0);
    let mut text = String::new();
    let mut above = "";
    for (number, task) in (1..).zip(sorted) {
        let heading = heading(task);
        if std::mem::replace(&mut above, heading) != heading {
            writeln!(text, "{BOLD}{}{BOLD:#}", printable(heading))?;
        }
        let mark = match task {
            Candidate { imported: true, .. } => format!("{GREEN}imported{GREEN:#} "),
            Candidate { destructive: true, .. } => format!("{RED}destructive{RED:#} "),
            _ => String::new(),
        };
        let description = abbreviate(&task.description, 80);
        writeln!(text, "{DIM}{number:>4}{DIM:#}  {:width$}  {mark}{}", task.name, printable(&description))?;
    }
    Ok(text)
}

fn heading(task: &Candidate) -> &str {
    match task.priority {
        Priority::Suggested => "Suggested",
        Priority::Helper => "Helper scripts, imported only by name",
        Priority::Ordinary if task.file == task.task => task.file.split_inclusive('/').next().unwrap_or_default(),
        Priority::Ordinary => &task.file,
    }
}
