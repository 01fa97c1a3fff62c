//! `head`, `tail` and `grep` with arguments that make them read their stdin and nothing else.

use toolbang_shell::Names;

/// The options of one program that name no file, in its GNU and its BSD form alike.
struct Options {
    /// The letters that take no value.
    switches: &'static str,
    /// The letters that take a number.
    counts: &'static str,
    long_switches: Names,
    long_counts: Names,
}

const HEAD_AND_TAIL: Options =
    Options { switches: "q", counts: "cn", long_switches: Names("quiet"), long_counts: Names("bytes lines") };

const GREP: Options = Options {
    switches: "EFGPachinoqsvwx",
    counts: "ABCm",
    long_switches: Names(
        "color color=always color=auto color=never count extended-regexp fixed-strings ignore-case invert-match \
         line-buffered line-number line-regexp only-matching perl-regexp quiet text word-regexp",
    ),
    long_counts: Names("after-context before-context context max-count"),
};

pub(super) fn reads_only_stdin(program: &str, args: &[&str]) -> bool {
    let (options, patterns) = match program {
        "head" | "tail" => (HEAD_AND_TAIL, 0),
        "grep" => (GREP, 1),
        _ => return false,
    };
    let (mut args, mut operands, mut has_pattern) = (args.iter().copied(), 0, false);
    while let Some(word) = args.next() {
        match word {
            "--" => operands += args.by_ref().count(),
            "-e" if patterns > 0 && args.next().is_some() => has_pattern = true,
            _ if word == "-" || !word.starts_with('-') => operands += 1,
            _ if options.has(word, &mut args) => {}
            _ => return false,
        }
    }
    // Every operand but the pattern is a file.
    operands + usize::from(has_pattern) == patterns
}

impl Options {
    /// Whether `option` is one of these. It takes its value from `following` if it has none attached.
    fn has<'a>(&self, option: &str, following: &mut impl Iterator<Item = &'a str>) -> bool {
        if let Some(long) = option.strip_prefix("--") {
            let is_count = |(name, value)| self.long_counts.has(name) && is_number(value);
            return self.long_switches.has(long) || long.split_once('=').is_some_and(is_count);
        }
        let rest = option[1..].trim_start_matches(|letter| self.switches.contains(letter));
        match rest.strip_prefix(|letter| self.counts.contains(letter)) {
            Some("") => following.next().is_some_and(is_number),
            Some(value) => is_number(value),
            None => rest.bytes().all(|byte| byte.is_ascii_digit()),
        }
    }
}

fn is_number(word: &str) -> bool {
    let digits = word.strip_prefix(['+', '-']).unwrap_or(word);
    !digits.is_empty() && digits.bytes().all(|byte| byte.is_ascii_digit())
}
