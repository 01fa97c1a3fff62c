//! Where the quotes and the commands of shell text are, for a caller that pastes values into it.

use std::ops::Range;

use super::{Step, Steps, Visit, Word, parse, walk};

/// How a shell divides some text. Wrappers and `sh -c` are not looked into.
#[derive(Debug)]
pub struct Layout {
    /// The words of each simple command, from its program on.
    pub commands: Vec<Vec<Word>>,
    /// The outermost strings, with their quotes, and the bodies of here-documents, in order.
    pub quoted: Vec<Range<usize>>,
    /// Whether there is a substitution, a here-document or a here-string, any of which may turn text into code.
    pub passes_text_on: bool,
}

impl Layout {
    /// Reads shell text, unless it has a syntax error or is too large.
    pub fn read(source: &str) -> Option<Self> {
        let (tree, text) = parse(source).filter(|(tree, _)| !tree.root_node().has_error())?;
        let commands = Steps::from_tree(&tree, &text)?.list.into_iter().filter_map(|step| match step {
            Step::Run(command) => {
                Some(command.words.into_iter().skip_while(|word| word.assignment().is_some()).collect())
            }
            _ => None,
        });
        let mut layout = Self { commands: commands.collect(), quoted: Vec::new(), passes_text_on: false };
        for visit in walk(&tree) {
            let Visit::Enter(node) = visit else { continue };
            let is_outermost = layout.quoted.last().is_none_or(|last| last.end <= node.start_byte());
            match node.kind() {
                "string" | "raw_string" | "heredoc_body" if is_outermost => layout.quoted.push(node.byte_range()),
                "command_substitution" | "arithmetic_expansion" | "heredoc_redirect" | "herestring_redirect" => {
                    layout.passes_text_on = true;
                }
                _ => {}
            }
        }
        Some(layout)
    }

    /// The quoted stretch that holds the byte at `offset`.
    pub fn quoted_at(&self, offset: usize) -> Option<&Range<usize>> {
        self.quoted.get(self.quoted.partition_point(|quoted| quoted.end <= offset)).filter(|at| at.start <= offset)
    }
}

/// The command that would get the words that are appended to `line`, as a package manager appends a script's arguments.
///
/// There is none if they would start a command of their own, fall into a comment or break the syntax.
pub fn open_command(line: &str) -> Option<Vec<Word>> {
    const APPENDED: &str = "appended";
    let line = format!("{} {APPENDED}", line.trim_end());
    Layout::read(&line)?.commands.into_iter().find_map(|mut words| {
        words.pop().filter(|last| last.span.end == line.len() && last.text == APPENDED)?;
        (!words.is_empty()).then_some(words)
    })
}
