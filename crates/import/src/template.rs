//! A recipe becomes the shell text that its task runner would hand to the shell.
//!
//! The values of `$(NAME)` and `{{name}}` are not known, so each becomes a shell expansion of the same name in lower
//! case. The shell reader then sees an unknown word there, and can still tell that `$(KUBECTL)` is `kubectl`.

use std::collections::HashMap;
use std::ops::Range;

use toolbang_shell::{Names, TaskRunner};

/// A recipe as shell text.
pub(crate) struct Template {
    pub(crate) shell: String,
    /// Whether make works on some of the text first, whatever quotes are around it, as in `'$(shell ls $(DIR))'`.
    pub(crate) calls_functions: bool,
    /// Where each placeholder is in `shell`, by its offset in the recipe.
    placeholders: HashMap<usize, Range<usize>>,
}

impl Template {
    /// Without a task runner, the recipe is shell text already.
    pub(crate) fn new(recipe: &str, task_runner: Option<TaskRunner>) -> Self {
        let mut template = Self { shell: String::new(), calls_functions: false, placeholders: HashMap::new() };
        match task_runner {
            None => template.shell.push_str(recipe),
            Some(TaskRunner::Make) => template.read_make(recipe),
            Some(task_runner) => template.read_braces(recipe, task_runner),
        }
        template
    }

    pub(crate) fn has_placeholders(&self) -> bool {
        !self.placeholders.is_empty()
    }

    /// Where the placeholder that starts at `offset` of the recipe is in the shell text.
    pub(crate) fn placeholder(&self, offset: usize) -> Option<Range<usize>> {
        self.placeholders.get(&offset).cloned()
    }

    fn push_placeholder(&mut self, offset: usize, expression: &str) {
        let start = self.shell.len();
        let name = expression.chars().map(|c| if c.is_ascii_alphanumeric() { c.to_ascii_lowercase() } else { '_' });
        self.shell.extend("${_".chars().chain(name).chain("}".chars()));
        self.placeholders.insert(offset, start..self.shell.len());
    }

    /// A call of one of make's functions becomes a substitution, because its arguments may be commands.
    fn read_make(&mut self, recipe: &str) {
        // For each bracket that is open within a call of a function, whether it opened such a call.
        let mut open: Vec<bool> = Vec::new();
        let mut at = marks_length(recipe);
        while let Some(next) = recipe[at..].chars().next() {
            let rest = &recipe[at..];
            let mut length = next.len_utf8();
            if rest.starts_with("$$") {
                self.shell.push('$');
                length = 2;
            } else if let Some(inside) = rest.strip_prefix("$(").or(rest.strip_prefix("${")) {
                let end = inside.find([' ', '\t', '\n', '$', '(', ')', '{', '}']).unwrap_or(inside.len());
                if inside[end..].starts_with([')', '}']) {
                    self.push_placeholder(at, &inside[..end]);
                    length = end + 3;
                } else {
                    self.shell.push_str("$(");
                    open.push(true);
                    self.calls_functions = true;
                    length = if inside.starts_with("shell ") { "$(shell ".len() } else { 2 };
                }
            } else if next == '$' && rest[1..].starts_with(['@', '<', '^', '?', '*', '+', '%', '|']) {
                self.push_placeholder(at, "file");
                length = 2;
            } else {
                self.shell.push(match (next, open.last()) {
                    (',', Some(true)) => ' ',
                    (')' | '}', Some(true)) => ')',
                    _ => next,
                });
                match next {
                    '(' | '{' if !open.is_empty() => open.push(false),
                    ')' | '}' => drop(open.pop()),
                    '\n' => length += marks_length(&rest[1..]),
                    _ => {}
                }
            }
            at += length;
        }
    }

    fn read_braces(&mut self, recipe: &str, task_runner: TaskRunner) {
        let is_just = task_runner == TaskRunner::Just;
        let first_line = recipe.lines().find(|line| !line.trim().is_empty()).unwrap_or_default();
        let indent = &first_line[..if is_just { first_line.len() - first_line.trim_start().len() } else { 0 }];
        let has_marks = is_just && !first_line.trim_start().starts_with("#!");
        let mut placeholders = double_braces(recipe).into_iter().peekable();
        let mut at = 0;
        while let Some(next) = recipe[at..].chars().next() {
            if let Some((range, expression)) = placeholders.next_if(|(range, _)| range.start == at) {
                // Both branches of a condition stay, so that all that may run is seen.
                let keyword = expression.split(' ').next().unwrap_or_default();
                if task_runner == TaskRunner::Task && Names("if else end range with /*").has(keyword) {
                    self.shell.push(' ');
                } else {
                    self.push_placeholder(at, expression);
                }
                at = range.end;
                continue;
            }
            let starts_line = at == 0 || recipe[..at].ends_with('\n');
            let margin = match &recipe[at..] {
                rest if starts_line && has_marks && !recipe[..at].ends_with("\\\n") => marks_length(rest),
                rest if starts_line && !has_marks && rest.starts_with(indent) => indent.len(),
                _ => 0,
            };
            if margin == 0 {
                self.shell.push(next);
            }
            at += if margin == 0 { next.len_utf8() } else { margin };
        }
    }
}

/// The length of the indentation and of the `@`, `-` and `+` that tell make or just how to run a line.
fn marks_length(line: &str) -> usize {
    line.len() - line.trim_start_matches([' ', '\t', '@', '-', '+']).len()
}

/// Every `{{ ... }}` in the text, with the expression inside it.
pub(crate) fn double_braces(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..].find("{{").map(|at| from + at) {
        if text[start..].starts_with("{{{{") {
            from = start + 4;
            continue;
        }
        let Some(end) = text[start..].find("}}").map(|at| start + at + 2) else { break };
        found.push((start..end, text[start + 2..end - 2].trim_matches([' ', '\t', '\n', '-'])));
        from = end;
    }
    found
}
