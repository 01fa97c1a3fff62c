//! Talking to the person: output, messages on stderr, and questions.
//!
//! Styles are dropped where they are not wanted. Text that came from a file or a model goes through [`printable`].

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};

use anstyle::{AnsiColor, Style};
pub(crate) use toolbang_tools::output::printable;

pub(crate) const BOLD: Style = Style::new().bold();
pub(crate) const DIM: Style = Style::new().dimmed();
pub(crate) const GREEN: Style = AnsiColor::Green.on_default();
pub(crate) const YELLOW: Style = AnsiColor::Yellow.on_default();
pub(crate) const RED: Style = AnsiColor::Red.on_default();

/// Writes styled text to stdout in one piece.
///
/// If the reader has gone, as `head` does, the text is dropped. The command then still finishes its work, and its status
/// says how that went.
pub(crate) fn print(text: impl Display) -> io::Result<()> {
    unless_unread(try_print(text))
}

/// The same, for a command that stops when nobody reads its output.
pub(crate) fn try_print(text: impl Display) -> io::Result<()> {
    let text = text.to_string();
    let mut stdout = io::stdout().lock();
    if anstream::AutoStream::choice(&stdout) == anstream::ColorChoice::Never {
        stdout.write_all(anstream::adapter::strip_str(&text).to_string().as_bytes())?;
    } else {
        stdout.write_all(text.as_bytes())?;
    }
    stdout.flush()
}

/// Writes a value to stdout as JSON.
pub(crate) fn print_json(value: &impl serde::Serialize) -> io::Result<()> {
    let mut json = serde_json::to_vec_pretty(value)?;
    json.push(b'\n');
    unless_unread(io::stdout().lock().write_all(&json))
}

/// Says something on stderr that is not the command's output.
pub(crate) fn note(message: impl Display) {
    label("note", BOLD, message);
}

pub(crate) fn warning(message: impl Display) {
    label("warning", YELLOW.bold(), message);
}

pub(crate) fn error(message: impl Display) {
    label("error", RED.bold(), message);
}

/// Whether there is a person to ask.
pub(crate) fn is_interactive() -> bool {
    io::stdin().is_terminal() && io::stderr().is_terminal()
}

/// Asks for a line of text. The end of input is an empty answer.
pub(crate) fn ask(question: impl Display) -> io::Result<String> {
    write!(anstream::stderr(), "{BOLD}{}{BOLD:#} ", printable(&question.to_string()))?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(answer.trim().to_owned())
}

/// Asks a question whose answer is no unless it is yes.
pub(crate) fn confirm(question: impl Display) -> io::Result<bool> {
    Ok(matches!(ask(format_args!("{question} [y/N]"))?.to_lowercase().as_str(), "y" | "yes"))
}

/// `1 tool`, `2 tools`.
pub(crate) fn count(number: usize, noun: &str) -> String {
    format!("{number} {noun}{}", if number == 1 { "" } else { "s" })
}

fn unless_unread(written: io::Result<()>) -> io::Result<()> {
    written.or_else(|error| if error.kind() == io::ErrorKind::BrokenPipe { Ok(()) } else { Err(error) })
}

fn label(word: &str, style: Style, message: impl Display) {
    // With stderr gone, there is nobody left to tell.
    let _ = writeln!(anstream::stderr(), "{style}{word}:{style:#} {}", printable(&message.to_string()));
}
