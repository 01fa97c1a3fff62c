//! Comments and help texts become one-line descriptions.

const MAX_CHARS: usize = 400;

/// One line without control characters, cut to a length that suits a listing.
pub(crate) fn one_line(text: &str) -> String {
    let words = text.split(|c: char| c.is_whitespace() || c.is_control()).filter(|word| !word.is_empty());
    shorten(&words.collect::<Vec<_>>().join(" "), MAX_CHARS)
}

pub(crate) fn shorten(text: &str, max_chars: usize) -> String {
    match text.char_indices().nth(max_chars) {
        Some((end, _)) => format!("{}...", text[..end].rsplit_once(' ').map_or(&text[..end], |(start, _)| start)),
        None => text.to_owned(),
    }
}

/// The comment lines that stand directly above something, as they are met.
#[derive(Default)]
pub(crate) struct Comment {
    lines: Vec<String>,
}

impl Comment {
    /// Adds a line, given with its `#`. A rule or banner heads a section, and so describes nothing below it.
    pub(crate) fn push(&mut self, line: &str) {
        let text = line.trim().trim_start_matches('#').trim();
        let is_banner = ["---", "===", "***", "###", "───", "═══"].iter().any(|rule| text.contains(rule))
            || line.trim().starts_with("##@")
            || (text.is_empty() && line.trim().len() > 2);
        if is_banner {
            self.lines.clear();
        } else if !is_directive(text) {
            self.lines.push(text.to_owned());
        }
    }

    /// The text so far, leaving the comment empty.
    pub(crate) fn take(&mut self) -> String {
        one_line(&std::mem::take(&mut self.lines).join(" "))
    }
}

/// Whether a comment's text is meant for a program or a maintainer.
pub(crate) fn is_directive(text: &str) -> bool {
    const STARTS: [&str; 16] = [
        "!",
        "FIXME",
        "TODO",
        "-*-",
        "@ts-",
        "coding:",
        "eslint",
        "frozen_string_literal",
        "mypy:",
        "noqa",
        "pylint:",
        "ruff:",
        "shellcheck ",
        "typed:",
        "vim:",
        "yaml-language-server",
    ];
    STARTS.iter().any(|start| text.starts_with(start))
}

/// The comment that stands directly above the line holding byte `at`.
pub(crate) fn comment_above(text: &str, at: usize) -> String {
    let before = text.get(..at).and_then(|before| before.rsplit_once('\n')).map_or("", |(before, _)| before);
    let lines: Vec<&str> = before.rsplit('\n').take_while(|line| line.trim_start().starts_with('#')).collect();
    let mut comment = Comment::default();
    lines.iter().rev().for_each(|line| comment.push(line));
    comment.take()
}
