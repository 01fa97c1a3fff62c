//! One word of a command, with its quoting removed.

use std::borrow::Cow;
use std::ops::Range;

use toolbang_tools::variables::is_name;
use tree_sitter::Node;

/// Stands for text that is known only when the command runs, such as `$NAME`.
const UNKNOWN: char = char::REPLACEMENT_CHARACTER;

/// A word as the program would get it, as far as that can be told without running anything.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Word {
    /// Each expansion is one character that equals no literal text, though a glob's `*` covers it.
    pub text: String,
    /// Where the word is in the source, quotes included.
    pub span: Range<usize>,
    /// The name of the last variable, if the word is made of expansions alone.
    pub(crate) variable: Option<Box<str>>,
    /// The word as it was written, if it comes straight from the source.
    written: Option<Box<str>>,
}

impl Word {
    pub(crate) fn new(text: impl Into<String>, span: Range<usize>) -> Self {
        Self { text: text.into(), span, variable: None, written: None }
    }

    pub(super) fn read(node: Node<'_>, source: &str) -> Self {
        let mut expansions = Vec::new();
        find_expansions(node, &mut expansions);
        let mut unquoter = Unquoter::default();
        let mut at = node.start_byte();
        for expansion in &expansions {
            unquoter.feed(source.get(at..expansion.start).unwrap_or_default());
            unquoter.text.push(UNKNOWN);
            at = expansion.end;
        }
        let end = node.end_byte().min(source.len());
        unquoter.feed(source.get(at..end).unwrap_or_default());
        let last = expansions.pop().filter(|_| unquoter.text.chars().all(|next| next == UNKNOWN));
        let variable = last.and_then(|last| variable_in(source.get(last)?));
        let written = source.get(node.start_byte()..end).map(Box::from);
        Self { text: unquoter.text, span: node.start_byte()..end, variable, written }
    }

    /// Shell text for the word, with the quotes and variables that it was typed with.
    pub fn typed(&self) -> Cow<'_, str> {
        self.written.as_deref().map_or_else(|| crate::quote(&self.text), Cow::Borrowed)
    }

    /// Adds the part of the word that follows a line continuation.
    pub(super) fn extend(&mut self, rest: &Self) {
        self.written = Some([self.typed(), rest.typed()].concat().into());
        self.text.push_str(&rest.text);
        self.span.end = rest.span.end;
    }

    /// Text that holds no expansion, without its quotes.
    pub(super) fn unquote(written: &str) -> String {
        let mut unquoter = Unquoter::default();
        unquoter.feed(written);
        unquoter.text
    }

    /// Other text from the same place in the source.
    pub(crate) fn with_text(&self, text: impl Into<String>) -> Self {
        Self::new(text, self.span.clone())
    }

    /// The program that the word most likely names: `$DOCKER_COMPOSE` is `docker-compose`.
    ///
    /// An expansion in front of a name is dropped. Makefiles write `$(Q)git` to choose whether the line is shown.
    pub(crate) fn as_program(&self) -> Self {
        let text = match (&self.variable, self.text.trim_start_matches(UNKNOWN)) {
            (Some(name), "") => name.trim_matches('_').to_ascii_lowercase().replace('_', "-"),
            (_, "") => self.text.clone(),
            (_, rest) => rest.to_owned(),
        };
        Self { text, ..self.clone() }
    }

    /// The text, if none of it depends on an expansion.
    pub fn literal(&self) -> Option<&str> {
        (!self.text.contains(UNKNOWN)).then_some(&self.text)
    }

    /// Whether it starts with a dash, and is more than that.
    pub fn is_option(&self) -> bool {
        self.text.len() > 1 && self.text.starts_with('-')
    }

    /// The name and value of a `NAME=value` word.
    pub fn assignment(&self) -> Option<(&str, &str)> {
        let (name, value) = self.text.split_once('=')?;
        is_name(name).then_some((name, value))
    }
}

/// The name in `$NAME`, `${NAME}` or `${NAME:-default}`.
fn variable_in(written: &str) -> Option<Box<str>> {
    let rest = written.trim_start().strip_prefix('$')?.trim_start_matches('{');
    rest.split(|next: char| !next.is_ascii_alphanumeric() && next != '_')
        .next()
        .filter(|name| is_name(name))
        .map(Box::from)
}

fn find_expansions(node: Node<'_>, found: &mut Vec<Range<usize>>) {
    match node.kind() {
        "command_name" | "concatenation" | "string" | "translated_string" | "variable_assignment" => {
            for child in super::children(node) {
                find_expansions(child, found);
            }
        }
        "simple_expansion"
        | "expansion"
        | "command_substitution"
        | "process_substitution"
        | "arithmetic_expansion"
        | "array" => found.push(node.byte_range()),
        _ => {}
    }
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Quote {
    #[default]
    None,
    Single,
    Double,
    AnsiC,
}

/// Removes quotes from the pieces of a word that lie between its expansions.
#[derive(Default)]
struct Unquoter {
    text: String,
    quote: Quote,
}

impl Unquoter {
    fn feed(&mut self, piece: &str) {
        let mut chars = piece.chars().peekable();
        while let Some(next) = chars.next() {
            match (self.quote, next) {
                (Quote::None, '\'') => self.quote = Quote::Single,
                (Quote::None, '"') => self.quote = Quote::Double,
                (Quote::None, '$') if chars.next_if_eq(&'\'').is_some() => self.quote = Quote::AnsiC,
                (Quote::Single | Quote::AnsiC, '\'') | (Quote::Double, '"') => self.quote = Quote::None,
                (Quote::None | Quote::Double | Quote::AnsiC, '\\') => self.escape(chars.next().unwrap_or('\\')),
                _ => self.text.push(next),
            }
        }
    }

    fn escape(&mut self, escaped: char) {
        match (self.quote, escaped) {
            (Quote::AnsiC, 'n') => self.text.push('\n'),
            (Quote::AnsiC, 't') => self.text.push('\t'),
            (Quote::AnsiC, '\\' | '\'' | '"') | (Quote::Double, '$' | '`' | '"' | '\\') => self.text.push(escaped),
            (Quote::AnsiC, _) => self.text.push(UNKNOWN),
            (_, '\n') => {}
            (Quote::Double, _) => self.text.extend(['\\', escaped]),
            _ => self.text.push(escaped),
        }
    }
}
