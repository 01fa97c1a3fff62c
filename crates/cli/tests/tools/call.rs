use serde_json::json;
use toolbang_testkit::{Outcome, Repo, assert_has, repo};

fn echoing() -> Repo {
    let repo = repo!();
    let tags = [
        "@param dry_run bool Only look",
        "@param tag string[] Tags",
        "@param n int=1 Count",
        "@param text string",
        "@param to a|b Where",
        "@param yes bool",
    ];
    repo.tool("t", &tags, "cat");
    repo
}

#[test]
fn flags_after_the_name_are_the_tools() {
    let repo = echoing();
    let cases = [
        (
            &["t", "--dry-run", "--tag", "a", "--tag=b", "--n", "-3"][..],
            json!({"dry_run": true, "tag": ["a", "b"], "n": -3}),
        ),
        (
            &["t", "--dry_run", "false", "--yes", "--text", "--version"],
            json!({"dry_run": false, "n": 1, "text": "--version", "yes": true}),
        ),
        (&["t", "--tag", "[\"x\", \"y\"]", "--text=--n"], json!({"tag": ["x", "y"], "n": 1, "text": "--n"})),
        (&["--args", r#"{"n": 5, "to": "a"}"#, "t", "--to", "b"], json!({"n": 5, "to": "b"})),
    ];
    for (words, received) in cases {
        assert_eq!(repo.run(&[&["call"], words].concat()).json(), received);
    }
    assert_eq!(repo.run_with(&["call", "--stdin", "text", "t"], "two\nlines\n").json()["text"], "two\nlines\n");
}

#[test]
fn mistakes_say_what_to_type() {
    let repo = echoing();
    let cases = [
        (&["t", "--dri-run"][..], "did you mean `dry_run`"),
        (&["t", "--n", "x"], "must be an integer"),
        (&["t", "--text", "--dry-run"], "needs a value"),
        (&["t", "--n", "1", "--n", "2"], "twice"),
        (&["t", "loose"], "--PARAM VALUE"),
        (&["t", "--raw"], "before the tool's name"),
        (&["--args", "[]", "t"], "JSON object"),
        (&["tt"], "Did you mean `t`"),
    ];
    for (words, advice) in cases {
        let outcome = repo.run(&[&["call"], words].concat());
        assert_eq!((outcome.status, outcome.stdout.as_str()), (2, ""));
        assert_has(&outcome.stderr, &[advice]);
    }
    assert_has(&repo.run_with(&["call", "--stdin", "text", "t"], b"\xff").failure(), &["not UTF-8"]);
}

#[test]
fn help_is_made_from_the_header() {
    let help = echoing().run(&["call", "t", "--help"]).success();
    assert_has(
        &help,
        &["The t tool.", "toolbang call t", "--dry-run", "Only look", "[default: 1]", "a, b", "repeatable"],
    );
}

#[test]
fn both_streams_are_whole_and_the_status_is_passed_on() {
    let repo = repo!();
    repo.tool("t", &[], r"seq 200000; printf '\033[1mbold\r' >&2; exit 37");
    let outcome = repo.run(&["call", "t"]);
    assert_eq!(
        (outcome.status, outcome.stdout.lines().count(), outcome.stderr.as_str()),
        (37, 200_000, "\x1b[1mbold\r")
    );
    repo.tool("t", &[], "kill -TERM $$");
    assert_eq!(repo.run(&["call", "t"]).status, 143);
    repo.tool("t", &["@timeout 200ms"], "sleep 300");
    assert_eq!(repo.run(&["call", "t"]).status, 124);
}

#[test]
fn a_slow_reader_loses_nothing_and_one_that_leaves_stops_the_tool() {
    let repo = repo!();
    repo.tool("t", &[], "sleep 2 & seq 25000");
    assert_eq!(repo.shell("toolbang call t | (sleep .6; wc -l)").success().trim(), "25000");
    repo.tool("t", &[], "yes");
    assert_eq!(
        repo.shell("toolbang call t | head -1"),
        Outcome { status: 0, stdout: "y\n".into(), stderr: String::new() }
    );
}

#[test]
fn output_streams_before_the_tool_ends() {
    let repo = repo!();
    repo.tool("t", &[], "printf waiting; sleep 300");
    let mut terminal = repo.terminal(&["call", "t"]);
    terminal.expect("waiting");
    terminal.press("\x03");
    assert_eq!(terminal.wait(), 130);
}

#[test]
fn secrets_are_masked_with_a_note_unless_raw() {
    let mut repo = repo!();
    repo.set("DSN", "very-private").tool("t", &["@secret DSN"], "echo $DSN; printf very-pri");
    let masked = repo.run(&["call", "t"]);
    assert_eq!(masked.stdout, "[masked:DSN]\nvery-pri");
    assert_has(&masked.stderr, &["masked", "--raw"]);
    assert_eq!(
        repo.run(&["call", "--raw", "t"]),
        Outcome { status: 0, stdout: "very-private\nvery-pri".into(), stderr: String::new() }
    );
}

#[test]
fn a_destructive_tool_asks_at_a_terminal_and_otherwise_needs_yes() {
    let repo = repo!();
    repo.tool("wipe", &["@destructive", "@param what string=all"], "echo x >> ran");
    assert_has(&repo.run_with(&["call", "wipe"], "y\n").failure(), &["--yes"]);
    for (answer, status) in [("\r", 2), ("y\r", 0)] {
        assert!(!repo.has("ran"));
        let mut terminal = repo.terminal(&["call", "wipe"]);
        terminal.expect(r#"{"what":"all"}"#);
        terminal.press(answer);
        assert_eq!(terminal.wait(), status);
    }
    repo.run(&["call", "--yes", "wipe"]).success();
    assert_eq!(repo.read("ran"), "x\nx\n");
}
