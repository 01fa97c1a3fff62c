//! A program's arguments, sorted into options, their values and operands.

use super::options::{self, takes_value};
use crate::syntax::Word;

/// One argument, or an option with its value.
#[derive(Debug)]
pub enum Argument<'w> {
    /// `-x` or `--name`. Each letter of `-xyz` is one, where the program is known to read it so.
    Option {
        /// With its dashes.
        name: String,
        /// Attached to it, or the next word.
        value: Option<Word>,
    },
    /// A word that is no option and no option's value.
    Operand(&'w Word),
    /// It follows an option that no table knows, so it may be that option's value or an operand.
    Either(&'w Word),
}

/// The arguments of one invocation.
#[derive(Debug)]
pub struct Arguments<'w> {
    program: &'w str,
    /// In the order written.
    pub list: Vec<Argument<'w>>,
}

impl<'w> Arguments<'w> {
    pub(crate) fn read(program: &'w str, words: &'w [Word]) -> Self {
        let mut list = Vec::new();
        let mut subcommand = None;
        let mut words = words.iter().peekable();
        while let Some(word) = words.next() {
            if word.text == "--" {
                list.extend(words.by_ref().map(Argument::Operand));
            } else if word.is_option() {
                let takes_value = |name: &str| takes_value(program, subcommand, name);
                let mut options = split(word, options::bundles_letters(program), takes_value);
                let mut either = None;
                if let Some((name, value @ None)) = options.last_mut() {
                    match takes_value(name) {
                        Some(true) => *value = words.next().cloned(),
                        // npm reads a truth value after any flag.
                        Some(false) if program == "npm" => {
                            *value = words.next_if(|next| matches!(next.text.as_str(), "true" | "false")).cloned();
                        }
                        Some(false) => {}
                        None => either = words.next_if(|next| !next.is_option()),
                    }
                }
                list.extend(options.into_iter().map(|(name, value)| Argument::Option { name, value }));
                list.extend(either.map(Argument::Either));
            } else if !(program == "cargo" && subcommand.is_none() && word.text.starts_with('+')) {
                subcommand = subcommand.or(Some(word.text.as_str()));
                list.push(Argument::Operand(word));
            }
        }
        Self { program, list }
    }

    /// The words that are certainly operands.
    pub fn operands(&self) -> impl Iterator<Item = &'w Word> {
        self.list.iter().filter_map(|argument| if let Argument::Operand(word) = argument { Some(*word) } else { None })
    }

    /// The words that are operands in some reading.
    pub fn possible_operands(&self) -> impl DoubleEndedIterator<Item = &'w Word> {
        self.list.iter().filter_map(|argument| match argument {
            Argument::Operand(word) | Argument::Either(word) => Some(*word),
            Argument::Option { .. } => None,
        })
    }

    /// Each option with its value.
    pub fn options(&self) -> impl Iterator<Item = (&str, Option<&Word>)> {
        self.list.iter().filter_map(|argument| match argument {
            Argument::Option { name, value } => Some((name.as_str(), value.as_ref())),
            _ => None,
        })
    }

    /// Whether one of these options is given.
    pub fn has_any(&self, names: &[&str]) -> bool {
        self.options().any(|(name, _)| names.contains(&name))
    }

    /// Whether the program would only describe itself.
    pub fn asks_for_help(&self, words: &[Word]) -> bool {
        let own = words.split(|word| word.text == "--").next().unwrap_or_default();
        self.has_any(&["--help", "-help"])
            || own.last().is_some_and(|last| last.text == "-h")
            || matches!(words, [only] if matches!(only.text.as_str(), "--version" | "-version" | "-V"))
    }

    /// The folder that an option such as `git -C` moves the program to.
    pub(super) fn folder(&self) -> Option<Word> {
        let (names, anywhere) = options::folder_options(self.program)?;
        let mut leading =
            self.list.iter().take_while(|argument| anywhere || matches!(argument, Argument::Option { .. }));
        leading.find_map(|argument| match argument {
            Argument::Option { name, value } if names.has(name) => value.clone(),
            _ => None,
        })
    }
}

/// The options in one word, each with the value that is attached to it.
fn split(word: &Word, bundles: bool, takes_value: impl Fn(&str) -> Option<bool>) -> Vec<(String, Option<Word>)> {
    let text = &word.text;
    if text.starts_with("--") || !bundles || takes_value(text) == Some(true) {
        return match text.split_once('=') {
            Some((name, value)) => vec![(name.to_owned(), Some(word.with_text(value)))],
            None => vec![(text.clone(), None)],
        };
    }
    let mut options = Vec::new();
    for (at, letter) in text.char_indices().skip(1) {
        let name = format!("-{letter}");
        let rest = &text[at + letter.len_utf8()..];
        if !rest.is_empty() && (rest.starts_with('=') || takes_value(&name) == Some(true)) {
            options.push((name, Some(word.with_text(rest.strip_prefix('=').unwrap_or(rest)))));
            break;
        }
        options.push((name, None));
    }
    options
}

/// The options before the first operand, and the words from that operand on.
pub struct Leading<'w> {
    pub(crate) options: Vec<(String, Option<Word>)>,
    /// The first operand and all that follows it.
    pub rest: &'w [Word],
}

impl<'w> Leading<'w> {
    /// Reads options up to the first operand or `--`.
    pub fn read(mut words: &'w [Word], takes_value: impl Fn(&str) -> bool) -> Self {
        let mut options = Vec::new();
        while let Some(word) = words.first().filter(|word| word.is_option()) {
            words = &words[1..];
            if word.text == "--" {
                break;
            }
            options.extend(split(word, true, |name| Some(takes_value(name))));
            if let Some((name, value @ None)) = options.last_mut()
                && takes_value(name)
            {
                *value = words.split_off_first().cloned();
            }
        }
        Self { options, rest: words }
    }

    /// Whether one of these options is given.
    pub fn has_any(&self, names: &[&str]) -> bool {
        self.options.iter().any(|(name, _)| names.contains(&name.as_str()))
    }

    /// The values that these options are given.
    pub fn values(&self, names: &[&str]) -> Vec<&Word> {
        let chosen = self.options.iter().filter(|(name, _)| names.contains(&name.as_str()));
        chosen.filter_map(|(_, value)| value.as_ref()).collect()
    }
}
