//! The `#!` line: which interpreter a script wants.

use crate::text;

/// A script's `#!` line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shebang {
    /// What follows `#!`.
    line: String,
}

impl Shebang {
    /// The `#!` line that a script starts with, after any blank lines and indentation.
    pub fn of(script: &str) -> Option<Self> {
        Self::parse(text::split_bom(script).1.trim_start().lines().next()?)
    }

    pub(crate) fn parse(line: &str) -> Option<Self> {
        let line = line.strip_prefix("#!")?.trim();
        (!line.is_empty()).then(|| Self { line: line.to_owned() })
    }

    /// The program and its arguments as written.
    pub(crate) fn words(&self) -> Vec<String> {
        shlex::split(&self.line).unwrap_or_else(|| self.line.split_whitespace().map(str::to_owned).collect())
    }

    /// Whether the line goes through `env`.
    pub(crate) fn uses_env(&self) -> bool {
        self.line.split_whitespace().next().is_some_and(|program| base_name(program) == "env")
    }

    /// Whether the line has variables for `env -S` to expand.
    pub fn has_variables(&self) -> bool {
        self.line.contains("${")
    }

    /// The interpreter as written, looking past `env` and its options.
    pub fn interpreter(&self) -> &str {
        let mut words = self.line.split_whitespace().skip(usize::from(self.uses_env()));
        while let Some(word) = words.next() {
            if matches!(word, "-u" | "-C" | "-P") {
                words.next();
            } else if !word.starts_with('-') && !word.contains('=') {
                return word;
            }
        }
        "env"
    }

    /// The interpreter and its arguments, without `env` and its options.
    pub fn command(&self) -> Vec<String> {
        self.words().into_iter().skip_while(|word| word != self.interpreter()).collect()
    }

    /// The interpreter's name without its folder.
    pub fn program(&self) -> &str {
        base_name(self.interpreter())
    }

    /// Whether the interpreter is a Bourne-style shell.
    pub fn is_shell(&self) -> bool {
        is_shell(self.program())
    }
}

/// Whether a program, given by its name or its path, is a Bourne-style shell.
pub fn is_shell(program: &str) -> bool {
    matches!(base_name(program), "sh" | "bash" | "zsh" | "dash" | "ksh" | "ash" | "mksh")
}

fn base_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}
