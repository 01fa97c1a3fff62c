//! What a runner does with a value, and so which values a script must refuse.
//!
//! just, make and Task paste values into shell code. The judgement errs towards refusing: a value is let through
//! only where it is plain that it stays text.

use std::ops::Range;

/// How far a value is exposed to expansion. Each level refuses all that the one before it does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// It arrives as it is.
    #[default]
    None,
    /// It is quoted for the shell, but read as a template first.
    Template,
    /// It is pasted between double quotes.
    DoubleQuoted,
    /// It is pasted between single quotes.
    SingleQuoted,
    /// It is pasted into code where spaces do no harm.
    Words,
    /// It is pasted into code.
    Word,
}

impl Exposure {
    /// An extended regular expression that matches the values to refuse, and those values in words.
    pub(crate) fn refusal(self) -> Option<(&'static str, &'static str)> {
        match self {
            Self::None => None,
            Self::Template => Some(("[{][{]", "a template")),
            Self::DoubleQuoted => Some((r#"[[:cntrl:]"`\$]|[{][{]"#, "double quotes, backslashes or substitutions")),
            Self::SingleQuoted => Some((r#"[[:cntrl:]"'`\$]|[{][{]"#, "quotes, backslashes or substitutions")),
            Self::Words => Some((r#"[][[:cntrl:]"'`\$;&|<>(){}*?~#!]"#, "quotes or shell symbols")),
            Self::Word => Some((r#"[][[:cntrl:] "'`\$;&|<>(){}*?~#!]"#, "spaces, quotes or shell symbols")),
        }
    }
}

/// Shell code with placeholders in it, which tells how each of them is quoted.
pub(crate) struct Template<'a> {
    code: &'a str,
    /// The quoted stretches, quotes included, in order.
    quoted: Vec<Range<usize>>,
    /// Quotes cannot be relied on: they are unbalanced, or the code has a here-document or runs text as code.
    opaque: bool,
}

impl<'a> Template<'a> {
    /// `placeholders` are in order. The runner removes them, so the quotes inside them do not count.
    pub(crate) fn new(code: &'a str, placeholders: impl IntoIterator<Item = Range<usize>>) -> Self {
        let mut shell = code.as_bytes().to_vec();
        for placeholder in placeholders {
            shell[placeholder].fill(b'_');
        }
        let shell = String::from_utf8_lossy(&shell);
        let (quoted, balanced) = quoted_stretches(&shell);
        let mut words = shell.split(|c: char| !c.is_alphanumeric());
        let opaque = !balanced
            || ["<<", "`", "$(", "| sh", "| bash", "xargs"].iter().any(|sign| shell.contains(sign))
            || words.any(|word| matches!(word, "eval" | "ssh" | "watch"));
        Self { code, quoted, opaque }
    }

    pub(crate) fn exposure(&self, placeholder: &Range<usize>) -> Exposure {
        let candidate = self.quoted.get(self.quoted.partition_point(|quoted| quoted.end <= placeholder.start));
        let Some(quoted) = candidate.filter(|quoted| quoted.start < placeholder.start) else {
            return Exposure::Word;
        };
        let command = last_command(&self.code[..quoted.start]);
        let is_code = matches!(command.split_whitespace().next_back(), Some("-c" | "-lc" | "-ec" | "-e" | "-x"));
        let is_whole_argument = quoted.len() == placeholder.len() + 2 && !is_code;
        let takes_prose = matches!(command.split_whitespace().next(), Some("echo" | "printf" | "git"));
        if self.opaque || !(is_whole_argument || takes_prose) {
            Exposure::Words
        } else if self.code[quoted.start..].starts_with('"') {
            Exposure::DoubleQuoted
        } else {
            Exposure::SingleQuoted
        }
    }

    /// Whether the placeholder names the program to run. Such a value is a setting, not an argument.
    pub(crate) fn is_program(&self, placeholder: &Range<usize>) -> bool {
        let before = &self.code[..placeholder.start];
        let command = last_command(before);
        let command = command.rsplit_once("$$(").map_or(command, |(_, inner)| inner).trim_start_matches('"');
        let starts_word = command.is_empty() || command.ends_with([' ', '\t']);
        starts_word && command.split_whitespace().all(|word| word.contains('=') || word == "sudo")
    }
}

/// The start of the simple command that `code` ends in, looking back no further than any real one is long.
pub(crate) fn last_command(code: &str) -> &str {
    let code = &code[code.ceil_char_boundary(code.len().saturating_sub(1024))..];
    let is_continued = |at: usize| code[..at].ends_with('\\');
    let start = code.rmatch_indices(['\n', ';', '&', '|']).find(|&(at, _)| !is_continued(at)).map_or(0, |m| m.0 + 1);
    code[start..].trim_start_matches([' ', '\t', '@', '-', '+'])
}

fn quoted_stretches(shell: &str) -> (Vec<Range<usize>>, bool) {
    let mut stretches = Vec::new();
    let mut open: Option<(usize, u8)> = None;
    let mut bytes = shell.bytes().enumerate();
    while let Some((at, byte)) = bytes.next() {
        match (open, byte) {
            (None | Some((_, b'"')), b'\\') => drop(bytes.next()),
            (None, b'#') if at == 0 || shell[..at].ends_with([' ', '\t', '\n', '@']) => {
                bytes.find(|&(_, byte)| byte == b'\n');
            }
            (None, b'"' | b'\'') => open = Some((at, byte)),
            (Some((start, quote)), _) if byte == quote => {
                stretches.push(start..at + 1);
                open = None;
            }
            _ => {}
        }
    }
    (stretches, open.is_none())
}

/// Every `{{ ... }}` in the text, with the expression inside it.
pub(crate) fn double_braces(text: &str) -> Vec<(Range<usize>, &str)> {
    let mut found = Vec::new();
    let mut from = 0;
    while let Some(start) = text[from..].find("{{").map(|at| from + at) {
        if text[start..].starts_with("{{{{") {
            from = start + 4;
            continue;
        }
        let Some(end) = text[start..].find("}}").map(|at| start + at + 2) else { break };
        found.push((start..end, text[start + 2..end - 2].trim_matches([' ', '\t', '\n', '-'])));
        from = end;
    }
    found
}

/// Whether words appended to this command line reach a program as its arguments, rather than being run or lost.
pub(crate) fn takes_appended_arguments(line: &str) -> bool {
    const RUN_THEIR_ARGUMENTS: [&str; 12] = [
        "concurrently",
        "conc",
        "cross-env-shell",
        "eval",
        "nodemon",
        "npm-run-all",
        "npm-run-all2",
        "run-p",
        "run-s",
        "ssh",
        "start-server-and-test",
        "wireit",
    ];
    let line = line.trim_end();
    let (quoted, balanced) = quoted_stretches(line);
    let mut unquoted = line.as_bytes().to_vec();
    for stretch in quoted {
        unquoted[stretch].fill(b'_');
    }
    let unquoted = String::from_utf8_lossy(&unquoted).replace(">&", ">");
    let words: Vec<&str> = last_command(&unquoted).split_whitespace().skip_while(|word| word.contains('=')).collect();
    let is_syntax = |word: &str| matches!(word, "done" | "fi" | "esac" | "}" | "exit" | "true" | "false" | ":");
    // These take options for themselves, and make and Task run the other words as tasks.
    let keeps_them = matches!(words[..], ["make", ..])
        || matches!(words[..], ["npm" | "task" | "turbo", ..]) && !words.contains(&"--");
    balanced
        && !keeps_them
        && words.first().is_some_and(|program| !is_syntax(program))
        && !unquoted.ends_with([')', '\\'])
        && !words.windows(2).any(|pair| matches!(pair, ["sh" | "bash" | "zsh", "-c"]))
        && !words.iter().any(|word| word.starts_with('#') || RUN_THEIR_ARGUMENTS.contains(word))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_placeholder_is_judged_by_the_code_around_it() {
        for (code, expected) in [
            ("pytest {{x}}", Exposure::Word),
            (r#"pytest -k "{{x}}""#, Exposure::DoubleQuoted),
            ("# it's fine\n@echo \"Hi, {{x}}\"", Exposure::DoubleQuoted),
            ("git commit -m 'fix: {{x}}'", Exposure::SingleQuoted),
            (r#"echo \"{{x}}\""#, Exposure::Word),
            (r#"echo "a" {{x}} "b""#, Exposure::Word),
            (r#"bash -c "run {{x}}""#, Exposure::Words),
            (r#"ssh host echo "{{x}}""#, Exposure::Words),
            (r#"echo "$(cat {{x}})""#, Exposure::Words),
            ("cat <<E\n'{{x}}'\nE", Exposure::Words),
        ] {
            let (placeholder, _) = double_braces(code).remove(0);
            assert_eq!(Template::new(code, [placeholder.clone()]).exposure(&placeholder), expected, "{code}");
        }
    }

    #[test]
    fn arguments_are_appended_only_where_they_stay_arguments() {
        for line in ["vitest run", "tsc && CI=1 jest 2>&1", "node -e 'a(); b()'"] {
            assert!(takes_appended_arguments(line), "{line}");
        }
        for line in ["", "a;", "a &", "X=1", "a || true", "(cd a && b)", "a # b", "run-p a b", "sh -c 'a'"] {
            assert!(!takes_appended_arguments(line), "{line}");
        }
    }
}
