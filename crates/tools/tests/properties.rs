//! What holds for every header and every output.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::collections::BTreeSet;
use std::fmt::Write;

use base64::Engine;
use base64::engine::general_purpose::{STANDARD, URL_SAFE_NO_PAD};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use toolbang_tools::output::{Capture, MAX_BYTES, MAX_LINES};
use toolbang_tools::process::{Ending, Stream};
use toolbang_tools::{Dotenv, Reply, Secrets, Workspace, header};

fn seeded(cases: u32) -> ProptestConfig {
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default() }
}

/// Text made of the pieces that the parser cares about.
fn header_soup() -> impl Strategy<Value = String> {
    let pieces = "\n# @param |\n# @desc |\n// @env |\n-- @timeout |\n# @replaces |\n# |\n|\r\n| | |\t|*|=|\"|'|[]|[|{|é|\u{feff}|\u{3000}|\
                  a|x_1|string|int|list|#!|/*|*/|///|@|,|1e99|10m";
    let pieces: Vec<&str> = pieces.split('|').chain(["|"]).collect();
    vec(select(pieces), 0..40).prop_map(|pieces| pieces.concat())
}

const DOTENV_PIECES: [&str; 18] =
    ["\nA=", "\nexport B=", "\n", "\r", " ", "\"", "'", "`", "\\", "#", "$", "${", "$(", "}", ":-", ":?", "A", "é"];

const SECRETS: [&str; 3] = ["abababab", "ababababXY", "XYZ-secret"];

/// Output made of the pieces that shaping cares about.
fn output_soup() -> impl Strategy<Value = Vec<u8>> {
    let pieces = [
        "\n",
        "\r",
        "\x08",
        "\x1b",
        "\x1b[",
        "\x1b[31m",
        "\x1b]0;t\x07",
        "\x1b[2K",
        "ab",
        "abab",
        "XY",
        "Z-secret",
        "€",
        "\u{9b}",
        "plain text ",
    ];
    vec(select(pieces.to_vec()), 0..60).prop_map(|pieces| pieces.concat().into_bytes())
}

fn shape<'a>(chunks: impl IntoIterator<Item = (Stream, &'a [u8])>, ending: Ending) -> Reply {
    let environment = SECRETS.iter().enumerate().map(|(index, value)| (format!("TOKEN_{index}"), value)).collect();
    let (secrets, logs) = (Secrets::find(&environment, &BTreeSet::new()), tempfile::tempdir().unwrap());
    let mut capture = Capture::new(&secrets, logs.path(), "t");
    for (stream, chunk) in chunks {
        capture.push(stream, chunk);
        let line = capture.latest_line().unwrap_or_default();
        assert!(!SECRETS.iter().any(|secret| line.contains(secret)));
    }
    capture.finish(ending)
}

fn shape_stdout(output: &[u8], chunk: usize) -> String {
    shape(output.chunks(chunk).map(|chunk| (Stream::Stdout, chunk)), Ending::Exited(0)).text
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn any_text_parses_with_spans_inside_it(text in header_soup()) {
        let parsed = header::parse(&text);
        let problems = parsed.blockers.iter().chain(&parsed.remarks).filter_map(|problem| problem.span.clone());
        for span in problems.chain(header::stranded_tags(&text, parsed.end)).chain([parsed.description_span]) {
            prop_assert!(text.get(span).is_some());
        }
        for param in &parsed.header.params {
            prop_assert_eq!(&text[param.span.clone()], &param.name);
            prop_assert!(param.default.iter().all(|default| param.value_type.coerce(default.clone()).as_ref() == Ok(default)));
        }
    }

    #[test]
    fn a_header_reads_the_same_however_it_is_saved(
        params in vec((any::<bool>(), select(vec!["string", "INT=3", "a|b=b", "bool", "num[]", "str=\"a b\""]), "[a-zé ]{0,12}"), 0..5),
        marker in select(vec!["#", "//", "--", "##"]),
        gap in select(vec!["", " ", "\t", "  "]),
        line_end in select(vec!["\n", "\r\n", " \n"]),
        start in select(vec!["", "\u{feff}"]),
    ) {
        let mut clean = "# @description Does it.\n# Twice.\n".to_owned();
        for (index, (required, value_type, text)) in params.iter().enumerate() {
            writeln!(clean, "# @param {}p{index} {value_type} {text}", if *required { "*" } else { "" }).unwrap();
        }
        let saved = format!("{start}#!/bin/x\n\n{}", clean.replace("# ", &format!("{marker}{gap}")).replace("@param", "@Arg")).replace('\n', line_end);
        let (clean, saved) = (header::parse(&clean).header, header::parse(&saved).header);
        prop_assert_eq!(clean.params.len(), params.len());
        prop_assert_eq!((&saved.description, saved.input_schema()), (&clean.description, clean.input_schema()));
    }

    #[test]
    fn shaping_ignores_chunk_borders_and_leaves_no_secret_or_control(output in output_soup(), chunk in 1..9_usize) {
        let whole = shape_stdout(&output, usize::MAX);
        prop_assert_eq!(&shape_stdout(&output, chunk), &whole);
        prop_assert!(!whole.is_empty() && !whole.contains(|c: char| c.is_control() && c != '\n'));
        prop_assert!(!SECRETS.iter().any(|secret| whole.contains(secret)), "{}", whole);
    }

    #[test]
    fn plain_text_is_left_alone(text in "[c-z][c-z€ \t\n]{0,200}", chunk in 1..40_usize) {
        prop_assert_eq!(shape_stdout(text.as_bytes(), chunk), text);
    }
}

proptest! {
    #![proptest_config(seeded(100))]

    #[test]
    fn no_bad_line_of_a_dotenv_file_costs_an_earlier_variable(pieces in vec(select(DOTENV_PIECES.to_vec()), 0..30)) {
        let folder = tempfile::tempdir().unwrap();
        std::fs::write(folder.path().join(".env"), format!("FIRST='one'\n{}", pieces.concat())).unwrap();
        let workspace = Workspace::discover(folder.path(), [("HOME", folder.path())].into_iter().collect()).unwrap();
        let dotenv = Dotenv::read(&workspace, folder.path(), |_| None);
        prop_assert_eq!(dotenv.get("FIRST").ok(), Some(Some("one")));
    }

    #[test]
    fn masking_covers_exactly_the_bytes_of_secrets(values in vec("[ab]{8,12}", 1..30), text in "[ab]{0,60}") {
        let environment = values.iter().map(|value| ("T", value)).collect();
        let masked = Secrets::find(&environment, &BTreeSet::from(["T".to_owned()])).mask(&text);
        let is_secret = |at: usize| {
            (0..=at).any(|start| values.iter().any(|value| text[start..].starts_with(value) && at < start + value.len()))
        };
        let kept: String = text.char_indices().filter(|&(at, _)| !is_secret(at)).map(|(_, c)| c).collect();
        prop_assert_eq!(masked.replace("[masked:T]", ""), kept);
    }

    #[test]
    fn a_secret_is_found_anywhere_in_base64(before in vec(any::<u8>(), 0..7), value in "[!-~]{8,40}", after in vec(any::<u8>(), 0..4)) {
        let secrets = Secrets::find(&[("T", &value)].into_iter().collect(), &BTreeSet::from(["T".to_owned()]));
        for engine in [STANDARD, URL_SAFE_NO_PAD] {
            let masked = secrets.mask(&engine.encode([&before, value.as_bytes(), &after].concat()));
            prop_assert!(masked.replace("[masked:T]", "").len() <= (before.len() + after.len()) * 4 / 3 + 5, "{}", masked);
        }
    }

    #[test]
    fn a_success_is_bounded_and_keeps_both_ends_of_both_streams(
        streams in [(select(vec!["\n", "x\n", "€", "a longer line of €\n"]), 0..12_000_usize), (select(vec!["\n", "€", "some line\n"]), 0..12_000_usize)],
        chunk in 500..70_000_usize,
    ) {
        let [stdout, stderr] = [0, 1].map(|index| format!("<{index}{}{index}>", streams[index].0.repeat(streams[index].1)));
        let chunks = [(Stream::Stdout, &stdout), (Stream::Stderr, &stderr)].map(|(stream, text)| text.as_bytes().chunks(chunk).map(move |chunk| (stream, chunk)));
        let text = shape(chunks.into_iter().flatten(), Ending::Exited(0)).text;
        prop_assert!(text.len() <= MAX_BYTES && text.lines().count() <= MAX_LINES, "{} bytes, {} lines", text.len(), text.lines().count());
        prop_assert!(["<0", "0>\n[stderr]\n<1", "1>"].iter().all(|part| text.contains(part)));
        prop_assert!(!text.contains('\u{fffd}'), "a character was cut");
    }
}
