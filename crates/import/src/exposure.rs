//! What a task runner does with a value, and so which values a script must refuse.
//!
//! just, make and Task paste values into shell code. The judgement errs towards refusing: a value is let through
//! only where it is plain that it stays text.

use std::collections::BTreeMap;
use std::ops::Range;

use toolbang_shell::{Layout, Names, TaskRunner, Word, open_command, program_name, runs_its_arguments};
use toolbang_tools::is_shell;

use crate::template::Template;

/// How far a value is exposed to expansion. From `Template` on, each level refuses all that the one before does.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Exposure {
    /// It arrives as it is.
    #[default]
    None,
    /// Deno quotes it, but leaves a backslash free to undo the quotes.
    Escaped,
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
            Self::Escaped => Some((r"[\`]|^~", "backslashes, backticks or a leading ~")),
            Self::Template => Some(("[{][{]", "a template")),
            Self::DoubleQuoted => Some((r#"[[:cntrl:]"`\$]|[{][{]"#, "double quotes, backslashes or substitutions")),
            Self::SingleQuoted => Some((r#"[[:cntrl:]"'`\$]|[{][{]"#, "quotes, backslashes or substitutions")),
            Self::Words => Some((r#"[][[:cntrl:]"'`\$;&|<>(){}*?~#!]"#, "quotes or shell symbols")),
            Self::Word => Some((r#"[][[:cntrl:] "'`\$;&|<>(){}*?~#!]"#, "spaces, quotes or shell symbols")),
        }
    }
}

/// Words that show a command to read some of its arguments as code.
const EVALUATORS: Names = Names("eval ssh watch xargs");

/// Options whose value is usually code.
const CODE_OPTIONS: Names = Names("-c -lc -ec -e -x");

/// A recipe, read to tell how each of its placeholders is exposed.
pub(crate) struct Recipe {
    template: Template,
    /// This is `None` if the recipe is not shell that can be read.
    layout: Option<Layout>,
    /// The command and the position in it of each word, by the word's offset in the shell text.
    words: BTreeMap<usize, (usize, usize)>,
    /// Whether quoted text may be read as code again, so that quotes are no protection.
    evaluates_text: bool,
}

impl Recipe {
    pub(crate) fn new(code: &str, task_runner: TaskRunner) -> Self {
        let template = Template::new(code, Some(task_runner));
        let layout = template.has_placeholders().then(|| Layout::read(&template.shell)).flatten();
        let commands = layout.iter().flat_map(|layout| layout.commands.iter().enumerate());
        let words = commands.flat_map(|(command, words)| {
            words.iter().enumerate().map(move |(position, word)| (word.span.start, (command, position)))
        });
        let evaluates_text = template.calls_functions
            || layout
                .as_ref()
                .is_none_or(|layout| layout.passes_text_on || layout.commands.iter().any(|words| evaluates(words)));
        Self { words: words.collect(), template, layout, evaluates_text }
    }

    /// How the placeholder at this place of the recipe is exposed.
    pub(crate) fn exposure(&self, placeholder: &Range<usize>) -> Exposure {
        let Some(placeholder) = self.template.placeholder(placeholder.start) else { return Exposure::Word };
        let Some(layout) = &self.layout else { return self.exposure_in_other_language(placeholder.start) };
        let Some(quoted) = layout.quoted_at(placeholder.start) else { return Exposure::Word };
        let (before, start) =
            self.word_at(placeholder.start).map_or((&[][..], quoted.start), |(before, word)| (before, word.span.start));
        let attached = self.template.shell.get(start..quoted.start).unwrap_or_default();
        let is_code = CODE_OPTIONS.has(attached) || before.last().is_some_and(|option| CODE_OPTIONS.has(&option.text));
        let is_whole_argument = quoted.len() == placeholder.len() + 2 && !is_code;
        let takes_prose = before.first().is_some_and(|program| Names("echo printf git").has(&program.text));
        if self.evaluates_text || !(is_whole_argument || takes_prose) {
            Exposure::Words
        } else if self.template.shell[quoted.start..].starts_with('"') {
            Exposure::DoubleQuoted
        } else {
            Exposure::SingleQuoted
        }
    }

    /// Every symbol is refused there. Spaces are let through only after a quote that was opened on the same line.
    fn exposure_in_other_language(&self, offset: usize) -> Exposure {
        let shell = &self.template.shell;
        let nearby = &shell[shell.ceil_char_boundary(offset.saturating_sub(1024))..offset];
        let line = nearby.rsplit('\n').next().unwrap_or_default();
        let is_quoted = ['"', '\''].iter().any(|&quote| line.matches(quote).count() % 2 == 1);
        if is_quoted { Exposure::Words } else { Exposure::Word }
    }

    /// Whether the placeholder names the program to run. Such a value is a setting, not an argument.
    pub(crate) fn is_program(&self, placeholder: &Range<usize>) -> bool {
        let Some(Range { start, .. }) = self.template.placeholder(placeholder.start) else { return false };
        let Some((before, word)) = self.word_at(start) else {
            return self.layout.is_none() && (start == 0 || self.template.shell[..start].ends_with('\n'));
        };
        matches!(&self.template.shell[word.span.start..start], "" | "\"")
            && before.iter().all(|word| word.text == "sudo" || word.assignment().is_some())
    }

    /// The word of a command that holds this offset of the shell text, and the words before it.
    fn word_at(&self, offset: usize) -> Option<(&[Word], &Word)> {
        let (_, &(command, position)) = self.words.range(..=offset).next_back()?;
        let words = &self.layout.as_ref()?.commands[command];
        words[position].span.contains(&offset).then(|| (&words[..position], &words[position]))
    }
}

/// Whether a command may run some of its arguments or its input as code.
fn evaluates(words: &[Word]) -> bool {
    let has_evaluator = words.iter().any(|word| EVALUATORS.has(program_name(word.text.trim_start_matches('-'))));
    has_evaluator || starts_shell_without_script(words)
}

/// Whether a command starts a shell that takes its code from an option or from its input.
fn starts_shell_without_script(words: &[Word]) -> bool {
    let mut positions = (0..words.len()).filter(|&at| is_shell(&words[at].text));
    positions.any(|at| {
        let mut options = words[at + 1..].iter().take_while(|word| word.is_option());
        words[at + 1..].iter().all(Word::is_option) || options.any(|option| option.text.contains(['c', 's', 'o']))
    })
}

/// Whether words appended to this command line reach a program as its arguments, rather than being run or lost.
pub(crate) fn takes_appended_arguments(line: &str) -> bool {
    let Some(command) = open_command(line) else { return false };
    let words: Vec<&str> = command.iter().map(|word| word.text.as_str()).collect();
    let is_kept = match words[..] {
        // make runs them as targets, and the others ignore them.
        ["make" | "exit" | "true" | "false" | ":", ..] => true,
        // These take options for themselves, and Task runs the other words as tasks.
        ["npm" | "task" | "turbo", ..] => !words.contains(&"--"),
        _ => false,
    };
    let runs_code = |pair: &[&str]| is_shell(pair[0]) && pair[1].starts_with('-') && pair[1].ends_with('c');
    !is_kept && !words.windows(2).any(runs_code) && !words.iter().any(|word| runs_its_arguments(word))
}

/// How the words of a call are exposed in a line that takes them at `placeholder`, or else at its end.
///
/// The task runner quotes each word, which holds only outside other quotes. There is no answer if it has no use for them.
pub(crate) fn of_words(line: &str, placeholder: &str) -> Option<Exposure> {
    let is_argument = |(at, _)| line[..at].ends_with(' ') && takes_appended_arguments(&line[..at]);
    if line.contains(placeholder) {
        Some(if line.match_indices(placeholder).all(is_argument) { Exposure::None } else { Exposure::Word })
    } else {
        takes_appended_arguments(line).then_some(Exposure::None)
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::template::double_braces;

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
            (r#"bash -euc "{{x}}""#, Exposure::Words),
            (r#"echo "{{x}}" | sudo sh"#, Exposure::Words),
            (r#"bash build.sh "{{x}}""#, Exposure::DoubleQuoted),
            (r#"echo "a; {{x}}" # it's {{y}}"#, Exposure::DoubleQuoted),
            ("#!/usr/bin/env python3\nfor a in b: print('{{x}}')", Exposure::Words),
            (r#"python -c"{{x}}""#, Exposure::Words),
            (r#"ssh host echo "{{x}}""#, Exposure::Words),
            (r#"echo "$(cat {{x}})""#, Exposure::Words),
            ("cat <<E\n'{{x}}'\nE", Exposure::Words),
        ] {
            let (placeholder, _) = double_braces(code).remove(0);
            assert_eq!(Recipe::new(code, TaskRunner::Just).exposure(&placeholder), expected, "{code}");
        }
    }

    #[test]
    fn quotes_do_not_protect_a_value_from_a_function_of_make() {
        for (code, expected) in [("echo 'a $(X)'", Exposure::SingleQuoted), ("echo '$(shell a $(X))'", Exposure::Words)]
        {
            let start = code.find("$(X)").expect("a placeholder");
            assert_eq!(Recipe::new(code, TaskRunner::Make).exposure(&(start..start + 4)), expected, "{code}");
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
