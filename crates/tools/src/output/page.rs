//! A bounded part of a [`Transcript`]: a range of its lines, or those that match a pattern.
//!
//! A page that ends before the output does says where the next one starts.

use std::collections::VecDeque;
use std::io;
use std::ops::ControlFlow::{self, Break, Continue};

use regex::{Regex, RegexBuilder};

use super::transcript::Line;
use super::{MAX_BYTES, MAX_LINES, Reply, Transcript, abbreviate};
use crate::Secrets;

/// These leave room for the status and the last line.
const RANGE_BYTES: usize = MAX_BYTES - 1_000;
const RANGE_LINES: usize = MAX_LINES - 20;
const MATCHES_BYTES: usize = 7_000;

/// How many lines are shown before and after a match, and how many characters of each.
const CONTEXT_LINES: usize = 2;
const CONTEXT_WIDTH: usize = 200;

/// Of a longer line, only the bytes around each match are shown.
const LONGEST_WHOLE_MATCH: usize = 1_000;
const AROUND_MATCH: usize = 200;

/// Which part to read.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Query {
    /// Text to look for. If no line holds it, it is read as a regular expression.
    pub pattern: Option<String>,
    /// The first line, counted from 1, or from the end if it is negative.
    pub offset: Option<i64>,
    /// The first byte in that line, counted from 1.
    pub column: Option<usize>,
    /// The most lines, or the most matches.
    pub limit: Option<usize>,
}

/// A line's number, and how many of its bytes come before.
#[derive(Clone, Copy)]
struct Position(usize, usize);

struct Page {
    text: String,
    start: Position,
    /// How many more lines or matches may be shown.
    allowed: usize,
    /// Where the next page starts, once this one is full.
    next: Option<Position>,
}

impl Transcript {
    /// The part that `query` asks for.
    pub fn read(mut self, query: &Query, secrets: &Secrets) -> Reply {
        self.mask(secrets);
        match self.page(query) {
            // More may have become secret since a log was written.
            Ok(page) => Reply::success(secrets.mask(format!("{}\n{page}", self.status).trim_start_matches('\n'))),
            Err(error) => Reply::failure(format_args!("That output is no longer kept ({error}). Call the tool again.")),
        }
    }

    fn page(&self, query: &Query) -> io::Result<String> {
        let readings = query.pattern.as_deref().map_or_default(readings);
        let (mut last, mut counts) = (self.lines_before, vec![0_usize; readings.len()]);
        self.walk(|line| {
            last = line.number;
            readings
                .iter()
                .zip(&mut counts)
                .for_each(|(regex, count)| *count += usize::from(regex.is_match(line.text)));
            Continue(())
        })?;
        let mut page = Page::new(query, self.lines_before + 1, last);
        let first = page.start.0;
        let summary = match (&query.pattern, readings.iter().zip(counts).find(|&(_, count)| count > 0)) {
            (_, Some((regex, count))) => {
                let mut matches = Matches { regex, earlier: VecDeque::new(), last_shown: 0, context_until: 0 };
                self.walk(|line| matches.add(&line, &mut page))?;
                format!("Matches: {count} of {last} lines.")
            }
            (Some(pattern), None) if Regex::new(pattern).is_err() => {
                format!("None of the {last} lines holds this text, and it is no valid regular expression.")
            }
            (Some(_), None) => format!("None of the {last} lines matches."),
            (None, None) if first > last => format!("There are {last} lines."),
            (None, None) => {
                self.walk(|line| page.add_to_range(&line))?;
                let end = page.next.map_or(last, |Position(number, column)| number - usize::from(column == 0));
                format!("Lines {first}-{end} of {last}.")
            }
        };
        let next = match page.next {
            None => String::new(),
            Some(Position(number, 0)) => format!(" Go on with offset {number}."),
            Some(Position(number, column)) => format!(" Go on with offset {number} and column {}.", column + 1),
        };
        Ok(format!("{}[{summary}{}{next}]", page.text, self.losses()))
    }
}

/// What a pattern may mean, the likelier first. `[ERROR]` and `f(x)` are valid expressions, but are meant as text.
fn readings(pattern: &str) -> Vec<Regex> {
    let ignores_case = !pattern.contains(char::is_uppercase);
    // The last is for a model that writes `a\|b`, as for grep.
    let mut sources = vec![regex::escape(pattern), pattern.to_owned(), pattern.replace(r"\|", "|")];
    sources.dedup();
    sources.iter().filter_map(|source| RegexBuilder::new(source).case_insensitive(ignores_case).build().ok()).collect()
}

impl Page {
    /// An empty page of the lines from `first` to `last`.
    fn new(query: &Query, first: usize, last: usize) -> Self {
        let offset = query.offset.unwrap_or_default();
        let distance = usize::try_from(offset.unsigned_abs()).unwrap_or(usize::MAX);
        let number = if offset < 0 { (last + 1).saturating_sub(distance) } else { distance };
        let start = Position(number.max(first), query.column.unwrap_or_default().saturating_sub(1));
        Self { text: String::new(), start, allowed: query.limit.unwrap_or(RANGE_LINES).min(RANGE_LINES), next: None }
    }

    /// Where the page starts in `line`, unless it starts after it.
    fn start_in(&self, line: &Line<'_>) -> Option<usize> {
        let Position(number, column) = self.start;
        (line.number >= number).then(|| if line.number == number { line.text.floor_char_boundary(column) } else { 0 })
    }

    fn add_to_range(&mut self, line: &Line<'_>) -> ControlFlow<()> {
        let Some(start) = self.start_in(line) else { return Continue(()) };
        if self.text.is_empty() && line.text.len() - start >= RANGE_BYTES {
            let end = line.text.floor_char_boundary(start + RANGE_BYTES - 1);
            (self.text, self.next) = (format!("{}\n", &line.text[start..end]), Some(Position(line.number, end)));
            return Break(());
        }
        self.add(&[&line.text[start..], "\n"], Position(line.number, start), RANGE_BYTES)
    }

    /// Adds a line or a match, or else ends the page before its `position`.
    fn add(&mut self, parts: &[&str], position: Position, room: usize) -> ControlFlow<()> {
        if self.allowed == 0 || self.text.len() + parts.iter().map(|part| part.len()).sum::<usize>() > room {
            self.next = Some(position);
            return Break(());
        }
        self.allowed -= 1;
        self.text.extend(parts.iter().copied());
        Continue(())
    }
}

/// Writes matches as `grep -n` does: `12:` before a match, `11-` before its context, and `--` for a gap.
struct Matches<'a> {
    regex: &'a Regex,
    /// The latest lines that were not shown, as they would be.
    earlier: VecDeque<String>,
    last_shown: usize,
    context_until: usize,
}

impl Matches<'_> {
    fn add(&mut self, line: &Line<'_>, page: &mut Page) -> ControlFlow<()> {
        let Line { number, text } = *line;
        let Some(from) = page.start_in(line).filter(|&start| self.regex.is_match_at(text, start)) else {
            self.add_context(line, page);
            return Continue(());
        };
        let is_apart = self.last_shown > 0 && number - self.earlier.len() > self.last_shown + 1;
        let mut lead = if is_apart { "--\n".to_owned() } else { String::new() };
        lead.extend(self.earlier.drain(..));
        (self.last_shown, self.context_until) = (number, number + CONTEXT_LINES);
        if text.len() <= LONGEST_WHOLE_MATCH {
            return page.add(&[&lead, &format!("{number}:{text}\n")], Position(number, 0), MATCHES_BYTES);
        }
        let mut shown_until = from;
        for found in self.regex.find_iter(text) {
            if found.start() < from || (found.end() <= shown_until && shown_until > from) {
                continue;
            }
            let start = text.floor_char_boundary(found.start().saturating_sub(AROUND_MATCH));
            let end = text.floor_char_boundary(found.end().min(start + LONGEST_WHOLE_MATCH) + AROUND_MATCH);
            let shown = format!("{number}:[from column {}] {}\n", start + 1, &text[start..end]);
            page.add(&[&std::mem::take(&mut lead), &shown], Position(number, found.start()), MATCHES_BYTES)?;
            shown_until = end;
        }
        Continue(())
    }

    fn add_context(&mut self, &Line { number, text }: &Line<'_>, page: &mut Page) {
        let is_after_match = number <= self.context_until && page.text.len() < MATCHES_BYTES;
        let shown = format!("{number}-{}\n", abbreviate(text, CONTEXT_WIDTH));
        if is_after_match {
            page.text.push_str(&shown);
            self.last_shown = number;
        } else {
            self.earlier.push_back(shown);
            self.earlier.drain(..self.earlier.len().saturating_sub(CONTEXT_LINES));
        }
    }
}
