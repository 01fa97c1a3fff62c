//! What can be wrong with one script, beyond what its header's parser reports.

use std::ops::Range;

use toolbang_guard::{Pattern, TextKind};
use toolbang_toolbox::Catalog;
use toolbang_tools::header::{self, Param, Parsed, Scalar, ValueType};
use toolbang_tools::{Header, Problem, Severity, Workspace, interpreter_problem, saving_problem};

use crate::{CheckedFile, Phantoms, confinement, inputs};

/// Clients put their own prefix before a name, and some drop a tool above 60 characters.
const COMFORTABLE_NAME: usize = 40;
/// Some providers reject more.
const LONGEST_DESCRIPTION: usize = 1024;

/// Every problem of a file in a tools folder, given the `reason` that it was skipped for, if it was.
pub(crate) fn examine(
    workspace: &Workspace,
    catalog: &Catalog,
    file: &CheckedFile,
    reason: Option<&Problem>,
    phantoms: &Phantoms,
) -> Vec<Problem> {
    let (text, name) = (&file.text, file.path.file_name().unwrap_or_default().to_string_lossy());
    let mut problems: Vec<Problem> = reason.cloned().into_iter().collect();
    if text.is_empty() || text.contains('\0') && reason.is_some() {
        return problems;
    }
    let Parsed { header, blockers, remarks, description_span, end } = header::parse(text);
    problems.extend(blockers.into_iter().filter(|blocker| Some(blocker) != reason).chain(remarks));
    problems.extend(encoding(&header, text));
    // Another machine may well have the interpreter, so this one's lack of it must not fail a shared check.
    let root = file.path.ancestors().nth(3).unwrap_or(&workspace.top);
    let no_interpreter = interpreter_problem(&header, root, &workspace.environment);
    problems
        .extend(no_interpreter.map(|problem| Problem { severity: Severity::Warning, ..problem.at(first_line(text)) }));
    if name.len() > COMFORTABLE_NAME && reason.is_none() {
        problems.push(Problem::warning(
            "some clients drop a tool whose name has more than 40 characters",
            "give it a shorter name",
        ));
    }
    if header.description.chars().count() > LONGEST_DESCRIPTION {
        let problem = Problem::warning(
            "some providers reject a description of more than 1,024 characters",
            "shorten it; long instructions belong in a skill",
        );
        problems.push(problem.at(description_span.clone()));
    }
    let counts_as_destructive =
        catalog.get(&name).map_or(header.destructive, |(_, permission)| permission.is_destructive());
    if !counts_as_destructive && toolbang_shell::ships(&name, text) {
        let problem = Problem::warning(
            "this looks like a deploy or a release, but is not marked",
            "add `@destructive`, so that it asks every time",
        );
        problems.push(problem.at(description_span));
    }
    problems.extend(header::stranded_tags(text, end).into_iter().map(|span| {
        let message = format!("`{}` is below the end of the header, where it has no effect", &text[span.clone()]);
        Problem::error(message, "move it up; a blank line or code ends the header").at(span)
    }));
    problems.extend(header.replaces.iter().filter_map(|replaces| {
        let error = Pattern::parse(&replaces.pattern).err()?;
        Some(Problem::error("the guard cannot use this pattern", error.to_string()).at(replaces.span.clone()))
    }));
    problems.extend(header.params.iter().filter_map(prose_that_could_be_typed));
    problems.extend(confinement::examine(&header, text, root, &workspace.top));
    problems.extend(inputs::examine(&header, text));
    problems.extend(phantoms.in_text(text, if header.is_shell() { TextKind::Shell } else { TextKind::Code }));
    problems.sort_by_key(|problem| problem.span.as_ref().map(|span| span.start));
    problems
}

fn first_line(text: &str) -> Range<usize> {
    0..text.lines().next().unwrap_or_default().len()
}

fn encoding(header: &Header, text: &str) -> Vec<Problem> {
    const FIX: &str = "run `toolbang check --fix`";
    let cannot_run = saving_problem(header);
    let candidates = [
        (
            header.encoding.crlf && !header.is_shell(),
            Problem::warning("with CRLF line endings, only toolbang can start this script", FIX),
        ),
        (
            header.encoding.bom && (cannot_run.is_none() || header.is_shell()),
            Problem::warning("with a byte order mark (BOM), only toolbang can start this script", FIX),
        ),
        (
            header.encoding.late_shebang,
            Problem::warning("the `#!` is not at the very start of the file", "remove what is before it"),
        ),
        (
            header.shebang.is_none(),
            Problem::warning(
                "there is no `#!` line, so `sh` runs it",
                "start it with a line such as `#!/usr/bin/env bash`",
            ),
        ),
    ];
    let warnings = candidates.into_iter().filter_map(|(applies, problem)| applies.then_some(problem));
    let mut problems: Vec<Problem> = cannot_run.into_iter().chain(warnings).map(|it| it.at(first_line(text))).collect();
    if let Some(start) = text.find("\r\n").filter(|_| header.is_shell() && !header.encoding.crlf) {
        let line = text[..start].rfind('\n').map_or(0, |newline| newline + 1)..start;
        problems.push(
            Problem::warning("this line ends in CRLF, which a shell takes as part of its last word", FIX).at(line),
        );
    }
    problems
}

/// Choices and defaults are never inferred from prose, so they are suggested.
fn prose_that_could_be_typed(param: &Param) -> Option<Problem> {
    let ValueType::One(scalar) = &param.value_type else { return None };
    let tidy = |word: &str| word.trim_matches(|c: char| !c.is_alphanumeric() && c != '-').to_owned();
    let is_choices = |word: &String| {
        word.contains('|')
            && word
                .split('|')
                .all(|choice| !choice.is_empty() && choice.chars().all(|c| c.is_alphanumeric() || "-_.".contains(c)))
    };
    let words: Vec<String> = param.description.replace(" | ", "|").split_whitespace().map(tidy).collect();
    let choices = words.iter().find(|word| *scalar == Scalar::String && is_choices(word));
    let stated = ["default: ", "(default ", "defaults to ", "default is "].iter().find_map(|lead| {
        let start = param.description.to_ascii_lowercase().find(lead)? + lead.len();
        let clause = param.description[start..].split([')', ',', ';']).next()?;
        Some(tidy(clause)).filter(|value| !value.is_empty() && !value.contains(' '))
    });
    let default = stated.filter(|value| {
        param.default.is_none() && !param.required && param.value_type.coerce(value.as_str().into()).is_ok()
    });
    let (what, typed) = match (choices, default) {
        (Some(choices), Some(default)) => ("choices and default", format!("{choices}={default}")),
        (Some(choices), None) => ("choices", choices.clone()),
        (None, Some(default)) => ("default", format!("{scalar}={default}")),
        (None, None) => return None,
    };
    let message = format!("only the prose of `{}` gives its {what}, so nothing enforces that", param.name);
    Some(Problem::warning(message, format!("write its type as `{typed}`")).at(param.span.clone()))
}
