//! Phantom packages in files: scripts, and the Markdown that instructs agents.
//!
//! Only what is plainly a command counts. In prose, "use npx to run it" names no package.

use std::ops::Range;

use pulldown_cmark::{CodeBlockKind, Event, Parser, Tag, TagEnd};
use toolbang_shell::{CommandLine, Names};
use toolbang_tools::is_shell;

use super::{Phantom, PhantomFinder};

/// The words that a fetching or adding command can start with.
const STARTERS: Names = Names("npx pnpx bunx uvx pipx npm pnpm yarn bun uv pip pip3 poetry cargo");

/// Names that documents use to mean "your package here".
const PLACEHOLDERS: Names = Names(
    "package package-name packagename pkg name command cmd tool tool-name foo bar my-package my-tool some-package",
);

/// How a text holds its commands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TextKind {
    /// A shell script.
    Shell,
    /// Code blocks and code spans; in prose, only a name with a hyphen or a scope.
    Markdown,
    /// A program in another language, with commands in its string literals.
    Code,
}

impl PhantomFinder {
    /// The phantom packages in a text, in order, each with the bytes of its name.
    pub fn in_text(&self, text: &str, kind: TextKind) -> Vec<Phantom> {
        let mut found = match kind {
            TextKind::Shell => self.in_shell(text, 0),
            TextKind::Markdown => self.in_markdown(text),
            TextKind::Code => self.in_literals(text, 0),
        };
        found.retain(|phantom| !PLACEHOLDERS.has(&phantom.name) && phantom.name.contains(char::is_lowercase));
        for phantom in &mut found {
            // The span came from a copy with parts blanked, where it could fall inside a character of the original.
            phantom.span = text.floor_char_boundary(phantom.span.start)..text.floor_char_boundary(phantom.span.end);
            if let Some(at) = text.get(phantom.span.clone()).and_then(|written| written.find(&phantom.name)) {
                phantom.span = phantom.span.start + at..phantom.span.start + at + phantom.name.len();
            }
        }
        found.sort_by_key(|phantom| phantom.span.start);
        found.dedup_by_key(|phantom| phantom.span.start);
        found
    }

    /// `text` lies at `offset` in the file. If it does not parse whole, each line is tried alone.
    fn in_shell(&self, text: &str, offset: usize) -> Vec<Phantom> {
        if starters(text).next().is_none() {
            return Vec::new();
        }
        let line = CommandLine::read_all(text, &self.workspace.cwd);
        let mut found: Vec<Phantom> =
            line.invocations.iter().flat_map(|invocation| self.in_invocation(invocation)).collect();
        for phantom in &mut found {
            // The parser sees a line break after the text, and a word of a broken line may take it in.
            phantom.span = text.floor_char_boundary(phantom.span.start)..text.floor_char_boundary(phantom.span.end);
            phantom.span = phantom.span.start + offset..phantom.span.end + offset;
        }
        if !line.complete && text.trim_end().contains('\n') {
            found.extend(lines(text).flat_map(|(at, line)| self.in_shell(line, offset + at)));
        }
        found
    }

    fn in_markdown(&self, text: &str) -> Vec<Phantom> {
        let mut found = Vec::new();
        let mut block: Option<(bool, Option<Range<usize>>)> = None;
        for (event, range) in Parser::new(text).into_offset_iter() {
            match (event, &mut block) {
                (Event::Start(Tag::CodeBlock(kind)), _) => block = Some((is_shell_block(&kind), None)),
                (Event::Text(_), Some((_, body))) => {
                    *body = Some(body.as_ref().map_or(range.start, |so_far| so_far.start)..range.end);
                }
                (Event::End(TagEnd::CodeBlock), _) => match block.take() {
                    Some((true, Some(body))) => {
                        found.extend(self.in_shell(&without_prompts(&text[body.clone()]), body.start));
                    }
                    Some((false, Some(body))) => found.extend(self.in_literals(&text[body.clone()], body.start)),
                    _ => {}
                },
                (Event::Code(_), _) => {
                    let code = text[range.clone()].replace(['`', '\r', '\n'], " ");
                    found.extend(self.in_shell(&without_prompts(&code), range.start));
                }
                (Event::Text(_), None) => found.extend(self.in_prose(&text[range.clone()], range.start)),
                _ => {}
            }
        }
        found
    }

    fn in_prose(&self, text: &str, offset: usize) -> Vec<Phantom> {
        let phrases = starters(text).flat_map(|at| {
            let is_command_char = |next: char| next.is_ascii_alphanumeric() || " @/-_.=".contains(next);
            let phrase = leading(&text[at..], is_command_char).split(". ").next().unwrap_or_default();
            self.in_shell(phrase.trim_end_matches('.'), offset + at)
        });
        phrases.filter(|phantom| phantom.runs && phantom.name.contains(['-', '@'])).collect()
    }

    /// Finds `"npx name"` and `["npx", "name"]`.
    fn in_literals(&self, text: &str, offset: usize) -> Vec<Phantom> {
        let quoted = starters(text).filter_map(|at| {
            let quote = text[..at].chars().next_back().filter(|before| matches!(before, '"' | '\'' | '`'))?;
            let mut pieces = leading(&text[at..], |next| next != '\n').split(quote);
            let mut command = pieces.next()?.to_owned();
            let is_list = !command.contains(' ');
            while let (true, Some(gap), Some(item)) = (is_list, pieces.next(), pieces.next()) {
                if !gap.chars().all(|next| matches!(next, ',' | ' ' | '[')) {
                    break;
                }
                command.extend(std::iter::repeat_n(' ', gap.len() + 2).chain(item.chars()));
            }
            Some(self.in_shell(&command, offset + at))
        });
        quoted.flatten().collect()
    }
}

/// The start of `text` that `keep` accepts, up to the length of any real command.
fn leading(text: &str, keep: impl Fn(char) -> bool) -> &str {
    let end = text.char_indices().find(|&(at, next)| at > 300 || !keep(next));
    &text[..end.map_or(text.len(), |(at, _)| at)]
}

/// The offsets of the words that could start a command of interest.
pub(super) fn starters(text: &str) -> impl Iterator<Item = usize> {
    let words = text.split(|next: char| !next.is_ascii_alphanumeric());
    words.filter(|word| word.len() > 1 && STARTERS.has(word)).map(|word| word.as_ptr().addr() - text.as_ptr().addr())
}

fn lines(text: &str) -> impl Iterator<Item = (usize, &str)> {
    text.lines().map(|line| (line.as_ptr().addr() - text.as_ptr().addr(), line))
}

fn is_shell_block(block: &CodeBlockKind<'_>) -> bool {
    let CodeBlockKind::Fenced(info) = block else { return true };
    let language = info.split([' ', ',', '{']).next().unwrap_or_default().to_ascii_lowercase();
    language.is_empty()
        || is_shell(&language)
        || Names("fish shell console terminal shell-session shellscript text txt").has(&language)
}

/// Blanks a leading `$ ` or `> ` and any carriage return, keeping every offset.
fn without_prompts(code: &str) -> String {
    let blanked = code.split_inclusive('\n').map(|line| {
        let prompt = line.len() - line.trim_start_matches([' ', '\t', '>']).len();
        let prompt = prompt + usize::from(line[prompt..].starts_with("$ "));
        " ".repeat(prompt) + &line[prompt..].replace("\\\r\n", " \\\n").replace('\r', " ")
    });
    blanked.collect()
}
