//! Builds a [`Header`] from the top of a file.

use std::collections::HashSet;
use std::ops::Range;
use std::time::Duration;

use super::comments::{self, Line, TAGS, Tag};
use super::{DoubtfulTag, Fragment, Header, Param, Replaces, Variable, destructive, writes};
use crate::problem::line_at;
use crate::text::split_bom;
use crate::{Problem, Shebang, nearest};

const MAX_HEADER_BYTES: usize = 256 * 1024;
const LONGEST_TIMEOUT: Duration = Duration::from_hours(24 * 7);

/// The tags that people put at the end of another's line.
const SHORT_TAGS: [&str; 6] = ["@readonly", "@writes", "@network", "@quiet", "@service", "@pin"];

/// Tools that version 0.1.0 imported have this comment right below the header, in place of `@imported`.
const IMPORTED_COMMENT: &str = "# Imported from ";

/// All that was learnt from the top of a file.
#[derive(Debug, Default)]
pub struct Parsed {
    /// The header, as far as it could be read.
    pub header: Header,
    /// Faults that keep the file from being a tool.
    pub blockers: Vec<Problem>,
    /// Faults that it is a tool in spite of.
    pub remarks: Vec<Problem>,
    /// The first line of the description.
    pub description_span: Range<usize>,
    /// Where the header ends: the text's length if nothing in it ended the header.
    pub end: usize,
}

/// Reads the header at the top of `text`. The rest is only searched for a stray `@destructive`.
pub fn parse(text: &str) -> Parsed {
    let mut parser = Parser::default();
    let start = parser.read_shebang(text);
    parser.parsed.end = text.len();
    for (whole, line) in comments::classify(text, start) {
        match line {
            _ if whole.span().end > MAX_HEADER_BYTES && !matches!(line, Line::Blank | Line::Code) => {
                let fix = "shorten it, or end it with a blank line";
                parser.parsed.blockers.push(Problem::error("its comment header is longer than 256 KiB", fix));
                parser.parsed.end = whole.start;
                break;
            }
            Line::Blank | Line::Block if !parser.started => {}
            Line::Blank | Line::Block | Line::Code => {
                parser.parsed.end = whole.start;
                break;
            }
            Line::Aside => {}
            Line::Prose(prose) if destructive::resembles_tag(prose.text) => parser.open = Open::Nothing,
            Line::Prose(prose) => parser.continue_text(prose.text),
            Line::Tag { tag: Some(tag), word, value } => parser.read_tag(tag, word, value),
            Line::Tag { tag: None, word, .. } => parser.note_unknown(word),
        }
    }
    parser.finish(text)
}

/// Reads a time such as `90`, `90s`, `10m` or `1h 30m`, of at most 7 days.
pub fn parse_timeout(text: &str) -> Option<Duration> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let timeout = seconds.or_else(|| humantime::parse_duration(&text.to_lowercase()).ok())?;
    (!timeout.is_zero() && timeout <= LONGEST_TIMEOUT).then_some(timeout)
}

/// The text that a line without a tag adds to.
#[derive(Default)]
enum Open {
    #[default]
    Nothing,
    Description,
    Param,
}

#[derive(Default)]
struct Parser {
    parsed: Parsed,
    /// Whether one of our tags was seen. A licence block may hold others, such as `@license`.
    started: bool,
    open: Open,
    param_variables: HashSet<String>,
    /// Where a `@destructive` stands on the line of a tag without being that line's tag.
    misplaced_destructive: Option<Range<usize>>,
}

impl Parser {
    /// Returns where the lines after the `#!` line start.
    fn read_shebang(&mut self, text: &str) -> usize {
        let header = &mut self.parsed.header;
        let (bom, content) = split_bom(text);
        header.encoding.bom = !bom.is_empty();
        let from_shebang = content.trim_start();
        let line = from_shebang.split_inclusive('\n').next().unwrap_or_default();
        header.shebang = Shebang::parse(line);
        if header.shebang.is_none() {
            return bom.len();
        }
        header.encoding.late_shebang = from_shebang.len() < content.len();
        text.len() - from_shebang.len() + line.len()
    }

    fn read_tag(&mut self, tag: Tag, word: Fragment<'_>, value: Fragment<'_>) {
        self.started = true;
        self.open = Open::Nothing;
        let header = &mut self.parsed.header;
        match tag {
            Tag::Destructive if is_denial(value) => self.misplaced_destructive = Some(word.start..value.span().end),
            Tag::Readonly | Tag::Pin | Tag::Network | Tag::Quiet if is_denial(value) => {
                let problem =
                    Problem::error(format!("`{}` takes no value", word.text), "to turn it off, remove the line");
                self.parsed.remarks.push(problem.at(value.span()));
            }
            Tag::Network if value.text.trim_end_matches('.').contains(['.', ':']) && !value.text.starts_with('#') => {
                let message = "`@network` takes no list of hosts, so the tool has no network";
                let fix = "write the tag alone, which opens the network whole";
                self.parsed.remarks.push(Problem::error(message, fix).at(value.span()));
            }
            Tag::Readonly => header.readonly = true,
            Tag::Destructive => header.destructive = true,
            Tag::Pin => header.pinned = true,
            Tag::Network => header.network = true,
            Tag::Quiet => header.quiet = true,
            Tag::Service => header.service = Some(value.text.to_owned()),
            Tag::Description => {
                if header.description.is_empty() {
                    self.parsed.description_span = word.start..value.span().end;
                }
                self.open = Open::Description;
                self.continue_text(value.text);
            }
            _ if value.text.is_empty() => {
                let problem = Problem::error(format!("`{}` needs a value", word.text), "add one, or remove the line");
                self.parsed.remarks.push(problem.at(word.span()));
            }
            Tag::Param => {
                let param = Param::parse(value, &mut self.parsed.remarks);
                self.add_param(param, value);
            }
            Tag::Writes => match writes::parse(value) {
                Ok(paths) => header.writes.extend(paths),
                Err(problem) => self.parsed.blockers.push(problem),
            },
            Tag::Rest => self.read_rest(word, value),
            Tag::Timeout => self.read_timeout(value),
            Tag::Env | Tag::Secret => self.read_variables(value, tag == Tag::Secret),
            Tag::Replaces => header.replaces.push(Replaces { pattern: value.text.to_owned(), span: value.span() }),
            Tag::Imported => header.imported = Some(value.text.to_owned()),
            // Only `import` has a use for the value, and it needs the whole text to verify it.
            Tag::Checksum => {}
        }
        self.read_trailing_tags(tag, value);
        let header = &mut self.parsed.header;
        if header.readonly && header.destructive {
            header.readonly = false;
            let message = "a tool cannot be both `@readonly` and `@destructive`, so it counts as destructive";
            self.parsed.remarks.push(Problem::error(message, "remove one of the two").at(word.span()));
        } else if header.readonly && !header.writes.is_empty() {
            header.readonly = false;
            let message = "a tool cannot be both `@readonly` and `@writes`, so it counts as one that writes";
            self.parsed.remarks.push(Problem::error(message, "remove one of the two").at(word.span()));
        }
    }

    /// Each tag needs a line of its own, so one at the end of another's line is reported.
    fn read_trailing_tags(&mut self, tag: Tag, value: Fragment<'_>) {
        let is_prose = matches!(tag, Tag::Description | Tag::Param | Tag::Rest);
        let (mut word, mut rest) = value.split_word();
        while !word.text.is_empty() {
            let could_be_tag =
                word.text.starts_with('@') && (!is_prose || rest.text.is_empty() || rest.text.starts_with('@'));
            if could_be_tag && destructive::resembles_tag(word.text) {
                self.misplaced_destructive = Some(word.span());
            } else if could_be_tag && SHORT_TAGS.iter().any(|flag| flag.eq_ignore_ascii_case(word.text)) {
                let message = format!("`{}` is not at the start of its line", word.text);
                self.parsed.remarks.push(Problem::error(message, "give it a line of its own").at(word.span()));
            }
            (word, rest) = rest.split_word();
        }
    }

    /// Counts a doubtful `@destructive`, and says so.
    fn settle_destructive(&mut self, text: &str) {
        let Parsed { header, remarks, .. } = &mut self.parsed;
        let elsewhere = || (!header.destructive).then(|| destructive::find_attempt(text)).flatten();
        let Some(span) = self.misplaced_destructive.take().or_else(elsewhere) else { return };
        let written = &text[span.clone()];
        let message = format!("`{written}` is not a proper tag of the header, but the tool counts as destructive");
        let fix = "write `@destructive` on a line of its own, above any blank line or code; to turn it off, remove it";
        if !header.destructive {
            let line = line_at(text, span.start);
            header.doubtful_destructive = Some(Box::new(DoubtfulTag { written: written.to_owned(), line }));
        }
        (header.destructive, header.readonly) = (true, false);
        remarks.push(Problem::error(message, fix).at(span));
    }

    fn continue_text(&mut self, more: &str) {
        let header = &mut self.parsed.header;
        let (text, separator) = match (&self.open, header.params.last_mut()) {
            (Open::Description, _) => (&mut header.description, '\n'),
            (Open::Param, Some(param)) => (&mut param.description, ' '),
            _ => return,
        };
        if !text.is_empty() && !more.is_empty() {
            text.push(separator);
        }
        text.push_str(more);
    }

    fn read_rest(&mut self, tag: Fragment<'_>, value: Fragment<'_>) {
        if self.parsed.header.rest.is_some() {
            let problem = Problem::error("a tool has only one `@rest`", "make the other a `@param` of type `string[]`");
            return self.parsed.blockers.push(problem.at(tag.span()));
        }
        let param = Param::parse_rest(value);
        self.parsed.header.rest = param.as_ref().ok().map(|param| param.name.clone());
        self.add_param(param, value);
    }

    fn add_param(&mut self, param: Result<Param, Problem>, value: Fragment<'_>) {
        match param {
            Ok(param) if self.param_variables.insert(param.variable()) => {
                self.parsed.header.params.push(param);
                self.open = Open::Param;
            }
            Ok(param) => {
                let message = format!("two parameters would both arrive as {}", param.variable());
                let problem = Problem::error(message, format!("rename or remove `{}`", param.name));
                self.parsed.blockers.push(problem.at(value.split_word().0.span()));
            }
            Err(problem) => self.parsed.blockers.push(problem),
        }
    }

    fn read_timeout(&mut self, value: Fragment<'_>) {
        // A remark may follow the time.
        let (first, rest) = value.split_word();
        let two_words = &value.text[..rest.split_word().0.span().end - value.start];
        let timeout = [value.text, two_words, first.text].into_iter().find_map(parse_timeout);
        if let Some(timeout) = timeout {
            self.parsed.header.timeout = Some(timeout);
        } else {
            let message = format!("`{}` is not a timeout, so the default of 5 minutes applies", value.text);
            let fix = "write a time of at most 7 days, such as `90s`, `10m` or `2h`";
            self.parsed.remarks.push(Problem::error(message, fix).at(value.span()));
        }
    }

    /// Reads `NAME`, `NAME and what it is for`, or `NAME, OTHER`.
    fn read_variables(&mut self, value: Fragment<'_>, secret: bool) {
        let (mut word, mut rest) = value.split_word();
        while !word.text.is_empty() {
            let (required, name) = word.strip_star();
            for name in name.text.trim_start_matches('$').trim_end_matches(':').split_terminator(',') {
                if !crate::variables::is_name(name) {
                    let message = format!("`{}` is not the name of an environment variable", word.text);
                    let fix = "write the name alone, in letters, digits and `_`; values do not belong in the header";
                    self.parsed.blockers.push(Problem::error(message, fix).at(word.span()));
                    return;
                }
                self.parsed.header.variables.push(Variable { name: name.to_owned(), required, secret });
            }
            let next = rest.split_word().0.text;
            let is_name =
                next.starts_with(|c: char| c.is_ascii_uppercase() || c == '*') && !next.contains(char::is_lowercase);
            let is_list = word.text.ends_with(',') || next.contains('_') || !rest.text.contains(char::is_lowercase);
            if !(is_name && is_list) {
                return;
            }
            (word, rest) = rest.split_word();
        }
    }

    fn note_unknown(&mut self, word: Fragment<'_>) {
        self.open = Open::Nothing;
        if destructive::resembles_tag(word.text) {
            return;
        }
        let fix = match nearest(&word.text[1..], TAGS.iter().map(|&(name, _)| name)) {
            Some(near) => format!("did you mean `@{near}`?"),
            None if self.started => "remove it, or move it below the header".to_owned(),
            None => return,
        };
        let message = format!("unknown tag `{}` is ignored", word.text);
        self.parsed.remarks.push(Problem::warning(message, fix).at(word.span()));
    }

    fn finish(mut self, text: &str) -> Parsed {
        self.settle_destructive(text);
        // A large catalog holds thousands of headers, so spare room adds up.
        self.parsed.header.params.shrink_to_fit();
        let top = &text[..self.parsed.end];
        self.parsed.header.encoding.crlf = top.contains("\r\n");
        if self.parsed.header.imported.is_none() {
            let below = text[self.parsed.end..].trim_start().lines().next().unwrap_or_default();
            self.parsed.header.imported = below.strip_prefix(IMPORTED_COMMENT).map(|task| task.trim().to_owned());
        }
        if self.parsed.header.description.is_empty()
            && self.parsed.blockers.iter().all(|blocker| blocker.span.is_some())
        {
            self.parsed.blockers.insert(0, missing_description(text));
        }
        self.parsed
    }
}

fn is_denial(value: Fragment<'_>) -> bool {
    ["false", "no", "off", "0"]
        .iter()
        .any(|denial| value.text.trim_start_matches(['=', ' ']).eq_ignore_ascii_case(denial))
}

fn missing_description(text: &str) -> Problem {
    if text.contains("#\0!\0") {
        Problem::error("the file is saved as UTF-16", "save it as UTF-8")
    } else if text.contains('\r') && !text.trim_end().contains('\n') {
        Problem::error("its lines end in a bare CR", "save it with LF line endings")
    } else if let Some(start) = text.find("@desc") {
        let fix = "put it, with its text, in a `#`, `//` or `--` comment right below the `#!` line, before any code";
        Problem::error("no `@description` in the comment header; the one here does not count", fix)
            .at(start..start + "@desc".len())
    } else {
        let fix = "add a comment `@description What it does` right below the `#!` line";
        Problem::error("no `@description` in the comment header", fix)
    }
}
