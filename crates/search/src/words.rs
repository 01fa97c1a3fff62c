//! Splits text into the terms that it is indexed under.
//!
//! Documents and queries go through the same steps, so case, accents and the style of an identifier never decide a
//! match. No language is detected: English words are stemmed, and scripts without spaces are cut into character pairs.

use std::borrow::Cow;

use rust_stemmers::{Algorithm, Stemmer};
use unicode_normalization::UnicodeNormalization;
use unicode_normalization::char::is_combining_mark;

/// A longer word is a hash or encoded data, and its start is enough to find it by.
const MAX_WORD_CHARS: usize = 64;

/// Drops accents and vowel points, and turns ligatures and full-width forms into plain letters.
pub(crate) fn normalize(text: &str) -> Cow<'_, str> {
    if text.is_ascii() {
        return Cow::Borrowed(text);
    }
    let is_optional_mark =
        |c: &char| matches!(c, '\u{300}'..='\u{36f}' | '\u{5b0}'..='\u{5bd}' | '\u{64b}'..='\u{655}');
    text.nfkd().filter(|c| !is_optional_mark(c)).nfc().collect()
}

/// The unbroken runs of letters and digits in a text.
pub(crate) fn alphanumeric_runs(text: &str) -> impl Iterator<Item = &str> {
    text.split(|c: char| !(c.is_alphanumeric() || (!c.is_ascii() && is_combining_mark(c))))
        .filter(|run| !run.is_empty())
}

/// The words of a run: `parseHTTPHeader` has three.
pub(crate) fn words(mut run: &str) -> impl Iterator<Item = &str> {
    std::iter::from_fn(move || {
        let (word, rest) = run.split_at(first_word_len(run));
        run = rest;
        (!word.is_empty()).then_some(word)
    })
}

fn first_word_len(run: &str) -> usize {
    let ends_before = |&((_, before), (at, c)): &((usize, char), (usize, char))| {
        // A plural acronym such as `URLs` is one word, not `UR` and `Ls`.
        let starts_word = || {
            let rest = &run[at + c.len_utf8()..];
            rest.starts_with(char::is_lowercase) && rest != "s"
        };
        is_unspaced(before) != is_unspaced(c) || (c.is_uppercase() && (before.is_lowercase() || starts_word()))
    };
    run.char_indices().zip(run.char_indices().skip(1)).find(ends_before).map_or(run.len(), |(_, (at, _))| at)
}

/// Whether `c` is of a script that puts no space between words, or (Hangul) none before particles.
pub(crate) fn is_unspaced(c: char) -> bool {
    matches!(c,
        '\u{e00}'..='\u{109f}' // Thai, Lao, Tibetan, Myanmar
        | '\u{1780}'..='\u{17ff}' // Khmer
        | '\u{1950}'..='\u{1aaf}' // Tai scripts, Buginese
        | '\u{1b00}'..='\u{1b7f}' // Balinese
        | '\u{3005}'..='\u{a4cf}' // Kana, Bopomofo, Han, Yi
        | '\u{a980}'..='\u{a9df}' // Javanese
        | '\u{ac00}'..='\u{d7af}' // Hangul
        | '\u{20000}'..='\u{3ffff}' // rarer Han
    )
}

/// The terms that a run is indexed and looked up under.
pub(crate) fn terms(run: &str) -> Vec<String> {
    let mut terms = Vec::new();
    for word in words(run).filter(|word| !is_stop_word(word)) {
        if word.starts_with(is_unspaced) {
            let chars: Vec<char> = word.chars().collect();
            // A Chinese character is a word by itself, where a Thai letter is not.
            terms.extend(chars.iter().filter(|&&c| c >= '\u{3400}' || chars.len() == 1).map(char::to_string));
            terms.extend(chars.windows(2).map(String::from_iter));
        } else {
            terms.push(stem(word));
        }
    }
    // The whole run is a term too, so that `github` finds `GitHub`.
    if first_word_len(run) < run.len() && !run.contains(is_unspaced) {
        terms.push(stem(run));
    }
    terms
}

fn stem(word: &str) -> String {
    let word: String = word.to_lowercase().chars().take(MAX_WORD_CHARS).collect();
    Stemmer::create(Algorithm::English).stem(&word).into_owned()
}

/// Whether an English word says nothing about a task. Words such as `up`, `off` and `all` tell tools apart and stay.
#[rustfmt::skip]
fn is_stop_word(word: &str) -> bool {
    matches!(
        word.to_ascii_lowercase().as_str(),
        "a" | "about" | "also" | "am" | "an" | "and" | "any" | "are" | "as" | "at" | "be" | "been" | "being" | "both"
        | "but" | "by" | "can" | "could" | "d" | "did" | "do" | "does" | "for" | "from" | "had" | "has" | "have"
        | "he" | "her" | "here" | "his" | "how" | "i" | "if" | "in" | "into" | "is" | "it" | "its" | "just" | "ll"
        | "m" | "may" | "me" | "might" | "my" | "of" | "on" | "or" | "our" | "please" | "re" | "s" | "she" | "should"
        | "so" | "some" | "such" | "t" | "than" | "that" | "the" | "their" | "them" | "then" | "there" | "these"
        | "they" | "this" | "those" | "to" | "us" | "ve" | "very" | "was" | "we" | "were" | "what" | "when" | "where"
        | "which" | "while" | "who" | "why" | "will" | "with" | "would" | "you" | "your"
    )
}
