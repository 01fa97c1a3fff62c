//! What holds for the reply to every failure and every quiet success.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

use std::path::Path;

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use toolbang_tools::Secrets;
use toolbang_tools::output::{Capture, MAX_FAILURE_BYTES, MAX_QUIET_BYTES};
use toolbang_tools::process::{Ending, Stream};

const STATUS: &str = "Failed with exit status 1.";
const NOTE: &str = "[toolbang: This tool may write only in the repository.]\n";

/// Runs of pieces that ranking and cutting care about. One text in ten is too long to be remembered whole.
fn output() -> impl Strategy<Value = String> {
    let pieces = "\n|x\n|ok 1 - passes\n|src/a.rs:3:1: error: no such €\n|  expected 1, got 2\n|warning: unused\n|\
                  3 failed, 9 passed\n|FAIL €\n    at a.js:1\n\n|€|error |[web] a line\n|   \n";
    let repeats = prop_oneof![20 => 1..4_usize, 8 => 1..300_usize, 1 => 5_000..30_000_usize];
    vec((select(pieces.split('|').collect::<Vec<_>>()), repeats), 0..14)
        .prop_map(|runs| runs.into_iter().map(|(piece, repeats)| piece.repeat(repeats)).collect())
}

fn reply(streams: [&[u8]; 2], chunk: usize, status: i32) -> String {
    let secrets = Secrets::default();
    // No log can be made there, so no reply holds a random file name.
    let mut capture = Capture::new(&secrets, Path::new("/dev/null/logs"), "t").quiet(true);
    for (stream, bytes) in [Stream::Stdout, Stream::Stderr].into_iter().zip(streams) {
        bytes.chunks(chunk).for_each(|chunk| capture.push(stream, chunk));
    }
    capture.finish(Ending::Exited(status)).text
}

/// Walks through `input` as `excerpt` says to, which must end at the end of both.
fn assert_accounts_for(mut excerpt: &str, mut input: &str) {
    while let Some((shown, rest)) = excerpt.split_once("[... ") {
        input = input.strip_prefix(shown).expect("what is shown comes next in the input");
        let (size, rest) = rest.split_once(" cut]").unwrap();
        let (count, unit) = size.split_once(' ').unwrap();
        let count: usize = count.parse().unwrap();
        assert!(count > 0);
        let skipped = if unit.starts_with("line") {
            assert_eq!(input.split_inclusive('\n').take(count).count(), count);
            input.split_inclusive('\n').take(count).map(str::len).sum()
        } else {
            count
        };
        let ends_line = skipped == input.len() || input[..skipped].ends_with('\n');
        input = &input[skipped..];
        // After a mark that ends a line comes a line break of our own.
        excerpt = rest.strip_prefix('\n').filter(|_| ends_line).unwrap_or(rest);
    }
    assert_eq!(excerpt.trim_end_matches('\n'), input.trim_end_matches('\n'));
}

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 60, rng_seed: RngSeed::Fixed(7), failure_persistence: None, ..ProptestConfig::default()
    })]

    #[test]
    fn a_reply_is_bounded_and_accounts_for_all_output(stdout in output(), stderr in output(), status in 0..2) {
        let (stdout, stderr) = (format!("out\n{stdout}"), format!("err\n{stderr}"));
        let text = reply([stdout.as_bytes(), stderr.as_bytes()], usize::MAX, status);
        let (limit, first_line) = if status == 0 { (MAX_QUIET_BYTES, String::new()) } else { (MAX_FAILURE_BYTES, format!("{STATUS}\n")) };
        prop_assert!(text.len() <= limit && text.starts_with(&first_line), "{} bytes", text.len());

        let whole = format!("{first_line}{stdout}{}[stderr]\n{stderr}", if stdout.ends_with('\n') { "" } else { "\n" });
        if whole.len() <= limit && whole.lines().count() < 2_000 {
            prop_assert_eq!(text, whole);
        } else if text != whole {
            let [_, notice, body] = text.splitn(3, '\n').collect::<Vec<_>>().try_into().unwrap();
            prop_assert!(notice.contains("tool_output"));
            let (shown_stdout, shown_stderr) = body.split_once("[stderr]\n").unwrap();
            assert_accounts_for(shown_stdout, &stdout);
            assert_accounts_for(shown_stderr, &stderr);
        }
    }

    #[test]
    fn a_failure_keeps_our_note_however_it_is_chunked(stdout in output(), stderr in output(), chunk in 7..70_000_usize) {
        let stderr = stderr + NOTE;
        let text = reply([stdout.as_bytes(), stderr.as_bytes()], chunk, 1);
        prop_assert!(text.ends_with(NOTE));
        prop_assert_eq!(text, reply([stdout.as_bytes(), stderr.as_bytes()], usize::MAX, 1));
    }
}

#[test]
fn our_note_follows_binary_output() {
    for bytes in [100, 30_000, 200_000] {
        let stderr = [&b"\0\0\x01\xff".repeat(bytes / 4)[..], b"\n", NOTE.as_bytes()].concat();
        let text = reply([b"", &stderr], 4_096, 1);
        assert!(text.contains("binary output") && text.ends_with(NOTE), "{text}");
    }
}

#[test]
fn bytes_that_grow_when_decoded_stay_within_the_limit() {
    let text = reply([&b"error: caf\xe9 au lait, tr\xe8s chaud\n".repeat(230), b""], 4_096, 1);
    assert!(text.len() <= MAX_FAILURE_BYTES && text.contains("error: caf\u{fffd} au lait"), "{}", text.len());
}
