//! Any output gives a bounded reply without secrets or controls, however it is chunked.
#![no_main]

use std::collections::BTreeSet;
use std::path::Path;

use toolbang_tools::Secrets;
use toolbang_tools::output::{Capture, MAX_BYTES, MAX_FAILURE_BYTES, MAX_LINES, MAX_QUIET_BYTES};
use toolbang_tools::process::{Ending, Stream};

const SECRETS: [(&str, &str); 3] = [("A_TOKEN", "abababab"), ("B_TOKEN", "ababababXY"), ("C_TOKEN", "XY\nsecret")];

fn shape(streams: [&[u8]; 2], chunk: usize, status: i32, is_quiet: bool) -> String {
    let secrets = Secrets::find(&SECRETS.into_iter().collect(), &BTreeSet::new());
    // No log can be made there, so nothing is written.
    let mut capture = Capture::new(&secrets, Path::new("/dev/null/logs"), "fuzz").quiet(is_quiet);
    for (stream, bytes) in [Stream::Stdout, Stream::Stderr].into_iter().zip(streams) {
        bytes.chunks(chunk).for_each(|chunk| capture.push(stream, chunk));
        assert!(capture.latest_line().is_none_or(|line| !line.contains(SECRETS[0].1)));
    }
    capture.finish(Ending::Exited(status)).text
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [kind, chunk, split, repeats, output @ ..] = bytes else { return };
    let (stdout, stderr) = output.split_at(output.len() * usize::from(*split) / 255);
    let kinds = [(0, false, MAX_BYTES), (0, true, MAX_QUIET_BYTES), (1, false, MAX_FAILURE_BYTES)];
    let (status, is_quiet, limit) = kinds[usize::from(*kind) % kinds.len()];
    // Repeats carry a short input past the limits, and now and then past what is remembered whole. Long binary output
    // is known by the chunks that have come, so only text goes that far.
    let is_text = output.iter().all(|&byte| byte == b'\n' || (b' '..=b'~').contains(&byte));
    let most_bytes = if *kind >= 240 && is_text { 900_000 } else { 60_000 };
    let repeats = (1 + usize::from(*repeats).pow(2) / 8).min(most_bytes / (output.len() + 1)).max(1);
    let streams = [&stdout.repeat(repeats)[..], &stderr.repeat(repeats)[..]];
    let text = shape(streams, usize::MAX, status, is_quiet);
    assert_eq!(text, shape(streams, 1 + usize::from(*chunk) * 3, status, is_quiet));
    assert!(text.len() <= limit && text.lines().count() <= if status == 0 { MAX_LINES } else { 2_000 });
    assert!(status == 0 || text.starts_with("Failed"));
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    assert!(SECRETS.iter().all(|(_, secret)| !text.contains(secret)));
});
