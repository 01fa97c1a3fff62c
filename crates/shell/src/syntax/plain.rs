//! Lines so plain that every shell runs exactly the words that are written.
//!
//! An approval rests on this, so it does not use the grammar, which recovers from errors and differs from Bash in
//! corners. It knows words, quotes, `|`, `&&`, `||`, `;`, line breaks and `2>&1`, and gives up on anything else.

use crate::quote::is_plain_char;

/// The words of each command of one pipeline, without their quotes.
pub type Pipeline = Vec<Vec<String>>;

const BLANKS: [char; 2] = [' ', '\t'];

/// What may follow a word.
const WORD_ENDS: [char; 6] = [' ', '\t', '\n', ';', '|', '&'];

/// The pipelines of `line`. `None` if it has an expansion, a glob, a redirection, a comment or any other syntax.
///
/// An assignment or a keyword comes back as a command's first word, so the caller must know each program.
pub fn plain_pipelines(line: &str) -> Option<Vec<Pipeline>> {
    let (mut pipelines, mut pipeline) = (Vec::new(), Vec::new());
    let mut rest = line.trim_matches([' ', '\t', '\n']);
    loop {
        pipeline.push(command(&mut rest)?);
        let operator = ["&&", "||", "|", ";", "\n", ""].into_iter().find(|operator| rest.starts_with(operator))?;
        if operator != "|" {
            pipelines.push(std::mem::take(&mut pipeline));
        }
        rest = rest[operator.len()..].trim_start_matches([' ', '\t', '\n']);
        if matches!(operator, "" | ";") && rest.is_empty() {
            return Some(pipelines);
        }
    }
}

/// Takes one command from the start of `rest`.
fn command(rest: &mut &str) -> Option<Vec<String>> {
    let mut words = Vec::new();
    while !ends_word(rest) {
        match rest.strip_prefix("2>&1").filter(|after| ends_word(after)) {
            Some(after) => *rest = after,
            None => words.push(word(rest)?),
        }
        *rest = rest.trim_start_matches(BLANKS);
    }
    (!words.is_empty()).then_some(words)
}

/// Takes one word from the start of `rest`.
fn word(rest: &mut &str) -> Option<String> {
    let mut word = String::new();
    while !ends_word(rest) {
        let (text, after) = match rest.strip_prefix(['\'', '"']) {
            Some(inside) => inside.split_once(&rest[..1]).filter(|(text, _)| stays_text(text, &rest[..1]))?,
            // zsh replaces `=name` with the path of that program.
            None if word.is_empty() && rest.starts_with('=') => return None,
            None => Some(rest.split_at(rest.find(|next| !is_plain_char(next)).unwrap_or(rest.len())))
                .filter(|(text, _)| !text.is_empty())?,
        };
        word.push_str(text);
        *rest = after;
    }
    Some(word)
}

fn ends_word(rest: &str) -> bool {
    rest.is_empty() || rest.starts_with(WORD_ENDS)
}

/// Whether every shell leaves `text` as it is between two of this `quote`. In fish, a backslash escapes in both kinds.
fn stays_text(text: &str, quote: &str) -> bool {
    let expands = quote == "\"" && text.contains(['$', '`', '!']);
    !expands && !text.ends_with('\\') && !text.contains(r"\\") && !text.contains(char::is_control)
}
