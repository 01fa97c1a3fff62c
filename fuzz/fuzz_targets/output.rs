//! Any output gives a bounded reply without secrets or controls, however it is chunked.
#![no_main]

use std::collections::BTreeSet;
use std::path::Path;

use toolbang_tools::Secrets;
use toolbang_tools::output::{Capture, MAX_BYTES, MAX_LINES};
use toolbang_tools::process::{Ending, Stream};

const SECRETS: [(&str, &str); 3] = [("A_TOKEN", "abababab"), ("B_TOKEN", "ababababXY"), ("C_TOKEN", "XY\nsecret")];

fn shape(streams: [&[u8]; 2], chunk: usize) -> String {
    let secrets = Secrets::find(&SECRETS.into_iter().collect(), &BTreeSet::new());
    // No log can be made there, so nothing is written.
    let mut capture = Capture::new(&secrets, Path::new("/dev/null/logs"), "fuzz");
    for (stream, bytes) in [Stream::Stdout, Stream::Stderr].into_iter().zip(streams) {
        bytes.chunks(chunk).for_each(|chunk| capture.push(stream, chunk));
        assert!(capture.latest_line().is_none_or(|line| !line.contains(SECRETS[0].1)));
    }
    capture.finish(Ending::Exited(1)).text
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let [chunk, split, repeats, output @ ..] = bytes else { return };
    let (stdout, stderr) = output.split_at(output.len() * usize::from(*split) / 255);
    // Repeats carry a short input past the limits.
    let repeats = (1 + usize::from(*repeats).pow(2) / 8).min(60_000 / (output.len() + 1)).max(1);
    let streams = [&stdout.repeat(repeats)[..], &stderr.repeat(repeats)[..]];
    let text = shape(streams, usize::MAX);
    assert_eq!(text, shape(streams, 1 + usize::from(*chunk) * 3));
    assert!(text.len() <= MAX_BYTES && text.lines().count() <= MAX_LINES);
    assert!(!text.contains(|c: char| c.is_control() && c != '\n' && c != '\t'));
    assert!(SECRETS.iter().all(|(_, secret)| !text.contains(secret)));
});
