//! The `@replaces` pattern: which raw commands a tool stands in for.
//!
//! The first word is a program's base name. Each later word is a glob on the next operand; `...`
//! skips any number of operands; `-x` must be present and `!-x` absent. Where an unknown option
//! leaves open which words are operands, the pattern must match in every reading.

use std::collections::BTreeSet;

use toolbang_shell::{Argument, Arguments, Invocation, Word, program_name, takes_value};

/// Matching keeps one bit for each word, and one for the end.
const MAX_WORDS: usize = 32;

/// Why a `@replaces` pattern could never match as its author meant.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    /// There are no words.
    #[error("the pattern is empty; write the raw command, as in `@replaces npm test`")]
    Empty,
    /// A quote is left open.
    #[error("a quote is not closed")]
    OpenQuote,
    /// The first word is an option, a glob or an assignment.
    #[error("`{0}` is not a program's name; start with the program, as in `@replaces npm run test*`")]
    NoProgram(String),
    /// A pipe, a list or a redirection.
    #[error("`{0}` is shell syntax, and a pattern matches one command; give each command its own `@replaces`")]
    ShellSyntax(String),
    /// `!` before something other than an option.
    #[error("`{0}` negates an operand, but only an option can be required to be absent, as in `!--list`")]
    NegatedOperand(String),
    /// A word that is no valid glob.
    #[error("`{0}` is not a valid glob; use `*`, `?` and `[a-z]`, and write a plain `[` as `[[]`")]
    BadGlob(String),
    /// More words than any command needs.
    #[error("the pattern has more than {MAX_WORDS} words; keep those that tell the command apart")]
    TooLong,
}

#[derive(Clone, Debug, PartialEq, Eq)]
enum Part {
    Operand(String),
    Skip,
    Present(String),
    Absent(String),
}

/// A parsed `@replaces` pattern.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pattern {
    program: String,
    parts: Vec<Part>,
}

impl Pattern {
    /// Reads the text after `@replaces`.
    pub fn parse(text: &str) -> Result<Self, PatternError> {
        let words = shlex::split(text).ok_or(PatternError::OpenQuote)?;
        let (program, rest) = words.split_first().ok_or(PatternError::Empty)?;
        if words.len() > MAX_WORDS {
            return Err(PatternError::TooLong);
        }
        if program.starts_with(['-', '!']) || program.contains(['*', '?', '=', '`', ' ', ',']) || program == "..." {
            return Err(PatternError::NoProgram(program.clone()));
        }
        let parts = rest.iter().map(|word| match word.as_str() {
            "..." => Ok(Part::Skip),
            "|" | "||" | "&&" | ";" | "&" | ">" | ">>" | "<" => Err(PatternError::ShellSyntax(word.clone())),
            _ if glob::Pattern::new(word).is_err() => Err(PatternError::BadGlob(word.clone())),
            _ if word.starts_with("!-") => Ok(Part::Absent(word[1..].to_owned())),
            _ if word.starts_with('!') => Err(PatternError::NegatedOperand(word.clone())),
            _ if word.starts_with('-') && word != "-" => Ok(Part::Present(word.clone())),
            _ => Ok(Part::Operand(word.clone())),
        });
        let parts = parts.filter(|part| part != &Ok(Part::Present("--".to_owned()))).collect::<Result<_, _>>()?;
        Ok(Self { program: program_name(program).to_owned(), parts })
    }

    /// How much the pattern says: of two that match, the one that says more is the better fit.
    pub(crate) fn detail(&self) -> usize {
        self.parts
            .iter()
            .map(|part| if let Part::Operand(glob) = part { 1 + glob.replace('*', "").len() } else { 1 })
            .sum()
    }

    pub(crate) fn matches(&self, invocation: &Invocation) -> bool {
        if self.program != invocation.program() {
            return false;
        }
        let arguments = invocation.arguments();
        let wants_help = self
            .parts
            .iter()
            .any(|part| matches!(part, Part::Present(name) if name == "--help" || name == "--version"));
        (wants_help || !arguments.asks_for_help(&invocation.args))
            && (all_hold(&self.parts, &arguments) || all_hold(&self.with_option_values(), &arguments))
    }

    /// Whether it spells out one command, with no wildcard.
    pub(crate) fn is_literal(&self) -> bool {
        self.parts.iter().all(|part| match part {
            Part::Operand(word) | Part::Present(word) => !has_wildcard(word),
            Part::Absent(_) => true,
            Part::Skip => false,
        })
    }

    /// How many words it asks for after the program.
    pub(crate) fn word_count(&self) -> usize {
        self.wanted_words().count()
    }

    /// The words of a matching `invocation` that the pattern asks for, perhaps without those that a wildcard matched.
    pub(crate) fn words_taken<'w>(&self, invocation: &'w Invocation, with_wildcards: bool) -> Vec<&'w Word> {
        let mut taken: Vec<&Word> = Vec::new();
        for wanted in self.wanted_words().filter(|wanted| with_wildcards || !has_wildcard(wanted)) {
            let is_free = |word: &&Word| !taken.iter().any(|it| std::ptr::eq(*it, *word));
            let word = invocation.args.iter().filter(is_free).find(|word| glob(wanted, &word.text));
            taken.extend(word);
        }
        taken
    }

    fn wanted_words(&self) -> impl Iterator<Item = &str> {
        self.parts.iter().filter_map(|part| match part {
            Part::Operand(word) | Part::Present(word) => Some(word.as_str()),
            Part::Absent(_) | Part::Skip => None,
        })
    }

    /// The reading in which `pytest` is the value of `-m` in `python -m pytest`.
    fn with_option_values(&self) -> Vec<Part> {
        let mut parts = Vec::new();
        let mut subcommand = None;
        for part in &self.parts {
            match (parts.last_mut(), part) {
                (Some(Part::Present(option)), Part::Operand(value))
                    if !option.contains('=') && takes_value(&self.program, subcommand, option) != Some(false) =>
                {
                    *option = format!("{option}={value}");
                }
                (_, Part::Operand(operand)) => {
                    subcommand = subcommand.or(Some(operand));
                    parts.push(part.clone());
                }
                _ => parts.push(part.clone()),
            }
        }
        parts
    }
}

fn all_hold(parts: &[Part], arguments: &Arguments<'_>) -> bool {
    let options_hold = parts.iter().all(|part| match part {
        Part::Present(option) => has_option(arguments, option),
        Part::Absent(option) => !has_option(arguments, option),
        Part::Operand(_) | Part::Skip => true,
    });
    let operands: Vec<&Part> = parts.iter().filter(|part| matches!(part, Part::Operand(_) | Part::Skip)).collect();
    options_hold && operands_match(&operands, arguments)
}

/// `wanted` is `-x`, `-xyz`, `--name` or `--name=glob`.
fn has_option(arguments: &Arguments<'_>, wanted: &str) -> bool {
    if let Some((wanted, wanted_value)) = wanted.split_once('=') {
        return arguments.list.iter().enumerate().any(|(at, argument)| match (argument, arguments.list.get(at + 1)) {
            (Argument::Option { name, value: Some(value) }, _) => name == wanted && glob(wanted_value, &value.text),
            (Argument::Option { name, .. }, Some(Argument::Either(next))) => {
                name == wanted && glob(wanted_value, &next.text)
            }
            _ => false,
        });
    }
    let has_letter =
        |letter| arguments.options().any(|(name, _)| letters(name).is_some_and(|all| all.contains(letter)));
    arguments.options().any(|(name, _)| glob(wanted, name))
        || letters(wanted).is_some_and(|all| all.chars().all(has_letter))
}

/// The letters of `-x` or `-xyz`. A longer word is more likely one option with a single dash.
fn letters(option: &str) -> Option<&str> {
    option
        .strip_prefix('-')
        .filter(|all| (1..=4).contains(&all.len()) && all.bytes().all(|byte| byte.is_ascii_alphabetic()))
}

/// Runs the pattern as an automaton. Bit N of a state says that N parts can have been used up,
/// and there is one state for each reading of the arguments that differs in effect.
fn operands_match(parts: &[&Part], arguments: &Arguments<'_>) -> bool {
    let done = 1_u64 << parts.len();
    let past_skips = |mut state: u64| {
        for (at, part) in parts.iter().enumerate() {
            if **part == Part::Skip && state & (1 << at) != 0 {
                state |= 2 << at;
            }
        }
        if state & done == 0 { state } else { done }
    };
    let advance = |state: u64, word: &str| {
        let live = parts.iter().enumerate().filter(|(at, _)| state & (1 << at) != 0);
        past_skips(live.fold(state & done, |next, (at, part)| match part {
            Part::Operand(pattern) if glob(pattern, word) => next | 2 << at,
            Part::Skip => next | 1 << at,
            _ => next,
        }))
    };
    let mut readings = BTreeSet::from([past_skips(1)]);
    for argument in &arguments.list {
        readings = match argument {
            Argument::Operand(word) => readings.iter().map(|&state| advance(state, &word.text)).collect(),
            Argument::Either(word) => readings.iter().flat_map(|&state| [state, advance(state, &word.text)]).collect(),
            Argument::Option { .. } => continue,
        };
        if readings.contains(&0) || readings.len() > MAX_WORDS {
            return false;
        }
    }
    readings.iter().all(|&state| state == done)
}

fn has_wildcard(word: &str) -> bool {
    word.contains(['*', '?', '['])
}

/// `*` is any text, slashes included; `?` is one character; `[a-z]` is one of a set.
pub(crate) fn glob(pattern: &str, text: &str) -> bool {
    glob::Pattern::new(pattern).is_ok_and(|pattern| pattern.matches(text))
}
