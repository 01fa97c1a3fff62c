//! The plain English in which programs report. No entry is one program's own.

/// What a word or a symbol tells of its line.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Meaning {
    Failure,
    /// It often describes a failure, and often does not.
    Trouble,
    Warning,
    /// A log level below a warning.
    Information,
    Success,
    /// What a summary counts, beside failures, warnings and successes.
    Unit,
}

/// A line that reports a failure nearly always holds one of these, so a fast search for them finds the lines worth reading.
pub(super) const FAILURE_STEMS: [&str; 25] = [
    "fail",
    "Fail",
    "FAIL",
    "error",
    "Error",
    "ERR",
    "fatal",
    "Fatal",
    "FATAL",
    "panic",
    "Panic",
    "PANIC",
    "xception",
    "EXCEPTION",
    "raceback",
    "ssertion",
    "not ok",
    " fault",
    "✕",
    "✖",
    "✗",
    "✘",
    "× ",
    "❌",
    "●",
];

pub(super) const LONGEST_STEM: usize = "EXCEPTION".len();

const LONGEST_WORD: usize = 12;

pub(super) fn meaning(word: &[u8]) -> Option<Meaning> {
    let mut lower = [0; LONGEST_WORD];
    let lower = lower.get_mut(..word.len())?;
    lower.iter_mut().zip(word).for_each(|(lower, byte)| *lower = byte | 0x20);
    Some(match &*lower {
        b"fail" | b"failed" | b"failing" | b"failure" | b"failures" | b"err" | b"error" | b"errors" | b"errored"
        | b"fatal" | b"panic" | b"panicked" | b"exception" | b"traceback" | b"assertion" | b"fault" => Meaning::Failure,
        b"abort" | b"aborted" | b"aborting" | b"actual" | b"assert" | b"cannot" | b"could" | b"couldn" | b"crash"
        | b"crashed" | b"denied" | b"expect" | b"expected" | b"fails" | b"got" | b"illegal" | b"incorrect"
        | b"invalid" | b"killed" | b"mismatch" | b"missing" | b"must" | b"not" | b"received" | b"refused"
        | b"timed" | b"timeout" | b"unable" | b"undefined" | b"unexpected" | b"unknown" | b"unresolved"
        | b"violation" | b"want" | b"wrong" => Meaning::Trouble,
        b"warn" | b"warning" | b"warnings" | b"deprecated" | b"deprecation" => Meaning::Warning,
        b"info" | b"debug" | b"trace" | b"notice" | b"note" => Meaning::Information,
        b"ok" | b"pass" | b"passed" | b"passing" | b"success" | b"succeeded" | b"skip" | b"skipped" => Meaning::Success,
        b"tests" | b"test" | b"examples" | b"specs" | b"assertions" | b"problem" | b"problems" | b"issue"
        | b"issues" | b"offenses" | b"total" => Meaning::Unit,
        _ => return None,
    })
}

/// The meaning of a type's name, such as `KeyError`.
pub(super) fn meaning_of_type(name: &[u8]) -> Option<Meaning> {
    let ends_with = |end: &str| name.ends_with(end.as_bytes());
    match name.last()? {
        b'r' | b'n' | b'e' if ends_with("Error") || ends_with("Exception") || ends_with("Failure") => {
            Some(Meaning::Failure)
        }
        b'g' if ends_with("Warning") => Some(Meaning::Warning),
        _ => None,
    }
}

/// The meaning of the symbol that `text` starts with.
pub(super) fn meaning_of_symbol(text: &[u8]) -> Option<Meaning> {
    let symbol = text[..text.len().min(3)].utf8_chunks().next()?.valid().chars().next()?;
    match symbol {
        '✕' | '✖' | '✗' | '✘' | '×' | '❌' | '●' => Some(Meaning::Failure),
        '⚠' => Some(Meaning::Warning),
        '✓' | '✔' | '√' | '✅' => Some(Meaning::Success),
        _ => None,
    }
}

/// Whether a folder's name says that it holds other people's code.
pub(super) fn is_library_folder(name: &[u8]) -> bool {
    matches!(name, b"node_modules" | b"site-packages" | b"vendor" | b"gems" | b"internal" | b"rustc" | b"usr")
}
