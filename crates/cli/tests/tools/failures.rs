//! What a model is told of a long failure, and of a `@quiet` success.

use std::fmt::Write;

use serde_json::json;
use toolbang_testkit::{ToolResult, assert_has, repo};

fn replay(tags: &[&str], output: &str, status: u8) -> ToolResult {
    let repo = repo!();
    repo.write("output", output);
    repo.tool("t", tags, &format!("cat output; exit {status}"));
    repo.serve().call("t", json!({}))
}

fn failure_of(output: &str) -> String {
    let text = replay(&[], output, 1).failure();
    assert!(text.len() <= 8_000 && text.starts_with("Failed with exit status 1.\n"), "{text}");
    assert_has(text.lines().nth(1).unwrap(), &["tool_output"]);
    text
}

fn numbered(count: usize, line: &str) -> String {
    (1..=count).map(|number| line.replace('#', &number.to_string())).collect()
}

/// Passing tests whose names and logs sound like failures.
fn passes(count: usize) -> String {
    numbered(count, "  ✓ reports an error when job # fails\n[ERROR] job # failed, retrying\ntest failed_job_# ... ok\n")
}

const FAILURE: &str = "  ✗ rounds the total\n      wanted 2010\n      but it was 1995\n      in cart_spec.xy:32\n";

#[test]
fn one_failure_is_found_wherever_it_stands() {
    for (before, after) in [(0, 300), (150, 150), (300, 0), (15_000, 15_000)] {
        let text = failure_of(&format!("{}{FAILURE}{}1 failed, 600 passed\ndone\n", passes(before), passes(after)));
        assert_has(&text, &[FAILURE, "1 failed, 600 passed\n", " lines cut]"]);
        assert!(text.matches('✓').count() < 10, "{text}");
    }
}

#[test]
fn of_many_failures_the_first_come_in_full_and_an_odd_one_is_kept() {
    let alike = "FAIL case_#\n  CheckError: expected # to be 0\n    at check (cases.xy:#)\n\n";
    let odd = "FAIL lookup\n  KeyError: no such currency\n    at rate (rates.xy:7)\n\n";
    let text = failure_of(&format!("{}{odd}{}601 failed\n", numbered(300, alike), numbered(300, alike)));
    assert_has(&text, &[&numbered(3, alike), odd.trim_end(), "601 failed"]);
}

#[test]
fn an_error_among_warnings_keeps_the_heading_that_names_its_file() {
    let warnings = numbered(40, "  #:1  warning  'error' is never used\n");
    let files = numbered(10, &format!("src/file#.xy\n{warnings}\n"));
    let text = failure_of(&format!("{files}src/cart.xy\n{warnings}  50:2  error  'totl' is unknown\n\n{files}"));
    assert_has(&text, &["src/cart.xy\n", "  50:2  error  'totl' is unknown\n"]);
}

#[test]
fn a_gap_is_shown_if_its_mark_would_be_longer() {
    let text = failure_of(&format!("\n{FAILURE}\n{FAILURE}{}done\n\n", passes(200)));
    assert!(text.contains(&format!("]\n\n{FAILURE}\n{FAILURE}")) && !text.contains(" 1 line cut]\n  ✗"), "{text}");
    assert!(text.trim_end().ends_with("done"), "{text}");
}

#[test]
fn timestamps_go_if_most_lines_have_one_and_otherwise_stay() {
    let plain = format!("{}{FAILURE}{}", passes(100), passes(100));
    let stamped = plain.lines().fold(String::new(), |mut text, line| {
        writeln!(text, "2027-01-04T17:35:13.4281234Z {line}").unwrap();
        text
    });
    assert_has(&failure_of(&stamped), &[FAILURE]);
    let dates = "error: the dates differ\n2027-01-04 17:35:13 was wanted\n";
    assert_has(&failure_of(&format!("{}{dates}", passes(200))), &[dates]);
}

#[test]
fn a_very_long_line_loses_its_middle_and_one_that_fits_does_not() {
    let text = failure_of(&format!("error: [{}] is not empty\n", "€, ".repeat(400_000)));
    assert_has(&text, &["error: [€, €, ", " bytes cut]", "€, €, ] is not empty"]);
    let values = format!("error: expected [{}]\n", numbered(400, "#, "));
    assert_has(&failure_of(&format!("{}{values}{}", passes(200), passes(200))), &[&values]);
}

#[test]
fn only_a_quiet_success_is_cut_to_its_verdict() {
    let output = format!("{}600 passed, 0 failed\n{}", passes(100), numbered(50, "file#.xy | 100% covered\n"));
    assert_eq!(replay(&[], &output, 0).success(), output.trim());
    let text = replay(&["@quiet"], &output, 0).success();
    assert!(text.len() <= 1_000 && text.starts_with("Succeeded") && !text.contains("ERROR"), "{text}");
    assert_has(&text, &["600 passed, 0 failed\n", "file50.xy", "tool_output"]);
    assert_eq!(replay(&["@quiet"], "3 passed\n", 0).success(), "3 passed");
    assert_has(&replay(&["@quiet"], &format!("{}{output}", FAILURE.repeat(20)), 1).failure(), &[&FAILURE.repeat(3)]);
}

#[test]
fn call_passes_on_everything() {
    let repo = repo!();
    repo.tool("t", &["@quiet"], "seq 20000");
    assert_eq!(repo.run(&["call", "t"]).success().lines().count(), 20_000);
}
