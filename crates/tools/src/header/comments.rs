//! Tells the lines of a script's top apart: tags, prose, and what only looks like prose.

use std::ops::Range;

use super::Fragment;

/// A tag that we know.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Tag {
    Description,
    Param,
    Rest,
    Readonly,
    Writes,
    Network,
    Quiet,
    Service,
    Destructive,
    Timeout,
    Env,
    Secret,
    Replaces,
    Pin,
    Imported,
    Checksum,
}

pub(super) const TAGS: [(&str, Tag); 18] = [
    ("description", Tag::Description),
    ("desc", Tag::Description),
    ("param", Tag::Param),
    ("arg", Tag::Param),
    ("rest", Tag::Rest),
    ("readonly", Tag::Readonly),
    ("writes", Tag::Writes),
    ("network", Tag::Network),
    ("quiet", Tag::Quiet),
    ("service", Tag::Service),
    ("destructive", Tag::Destructive),
    ("timeout", Tag::Timeout),
    ("env", Tag::Env),
    ("secret", Tag::Secret),
    ("replaces", Tag::Replaces),
    ("pin", Tag::Pin),
    ("imported", Tag::Imported),
    ("checksum", Tag::Checksum),
];

/// How comments that speak to linters and editors begin.
const DIRECTIVES: &str = "-*-|@ts-|SPDX-|biome-ignore|coding:|coding=|deno-lint-ignore|eslint-disable|eslint-enable|\
    eslint-env|flake8:|fmt:|frozen_string_literal:|isort:|luacheck:|mypy:|noqa|prettier-ignore|pylint:|pyright:|\
    rubocop:|ruff:|shellcheck disable=|shellcheck enable=|shellcheck shell=|shellcheck source|type: ignore|vim:";

/// What one line is.
#[derive(Clone, Copy, Debug)]
pub(super) enum Line<'a> {
    Blank,
    Code,
    /// A comment that says nothing to a model: empty, a ruler, a directive, inline metadata.
    Aside,
    /// Part of a `/* */` comment.
    Block,
    Prose(Fragment<'a>),
    Tag {
        tag: Option<Tag>,
        word: Fragment<'a>,
        value: Fragment<'a>,
    },
}

/// Every line from byte `start` on, with what it is.
pub(super) fn classify(text: &str, start: usize) -> impl Iterator<Item = (Fragment<'_>, Line<'_>)> {
    let mut reader = Reader::default();
    let mut offset = start;
    text[start..].split_inclusive('\n').map(move |text| {
        let whole = Fragment { text, start: offset };
        offset += text.len();
        (whole, reader.read(whole.trim()))
    })
}

/// Our tags in comments after byte `header_end`, where they have no effect.
pub fn stranded_tags(text: &str, header_end: usize) -> Vec<Range<usize>> {
    let mut seen_code = false;
    classify(text, header_end)
        .filter_map(|(_, line)| {
            seen_code |= matches!(line, Line::Code);
            match line {
                // Below code, these are how shdoc, YARD and LuaDoc describe a function.
                Line::Tag { tag: Some(Tag::Param | Tag::Description), value, .. }
                    if seen_code && !super::param::is_typed(value) =>
                {
                    None
                }
                // This one counts wherever it stands, and the parser reports it.
                Line::Tag { tag: Some(Tag::Destructive), .. } => None,
                Line::Tag { tag: Some(_), word, .. } => Some(word.span()),
                _ => None,
            }
        })
        .collect()
}

#[derive(Default)]
struct Reader {
    in_block_comment: bool,
    in_metadata: bool,
    /// The comment character that the tags use.
    marker: Option<char>,
}

impl Reader {
    fn read<'a>(&mut self, line: Fragment<'a>) -> Line<'a> {
        if self.in_block_comment || (line.text.starts_with("/*") && !line.text.ends_with([')', ';'])) {
            self.in_block_comment = !line.text.contains("*/");
            return Line::Block;
        }
        let marker = match line.text.as_bytes() {
            [] => return Line::Blank,
            [b'#', ..] => '#',
            [b'/', b'/', ..] => '/',
            [b'-', b'-', ..] => '-',
            _ => return Line::Code,
        };
        let after_marker = line.text.trim_start_matches(marker);
        let body = line.keep(after_marker).trim();
        if let Some(tag) = tag_line(body) {
            self.marker = Some(marker);
            self.in_metadata = false;
            return tag;
        }
        // `#include` or `#[derive]` under a `//` header.
        if self.marker.is_some_and(|used| used != marker) && after_marker.starts_with(|c: char| !c.is_whitespace()) {
            return Line::Code;
        }
        if body.text.starts_with("///") {
            self.in_metadata = body.text != "///";
            return Line::Aside;
        }
        let is_ruler = body.text.chars().all(|c| "-=#*~_/+─━═ ".contains(c));
        if self.in_metadata || is_ruler || is_directive(body.text) { Line::Aside } else { Line::Prose(body) }
    }
}

fn is_directive(comment: &str) -> bool {
    DIRECTIVES.split('|').any(|directive| comment.starts_with(directive))
}

fn tag_line(comment: Fragment<'_>) -> Option<Line<'_>> {
    let (word, value) = comment.split_word();
    let name = word.text.strip_prefix('@')?.trim_end_matches(':');
    let tag = TAGS.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|&(_, tag)| tag);
    // `@scope/package` and `@someone,` begin prose.
    let is_word = !name.is_empty() && name.chars().all(|c| c.is_ascii_alphanumeric() || c == '-' || c == '_');
    (tag.is_some() || (is_word && !is_directive(word.text))).then_some(Line::Tag { tag, word, value })
}
