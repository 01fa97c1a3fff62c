//! `@rest`: a tool takes words, as a command does.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

fn project() -> Repo {
    let repo = repo!();
    let tags = ["@param watch boolean W", "@param only string O", "@rest args Files and", "options"];
    repo.tool(
        "t",
        &tags,
        r#"echo -n "${OCTOMIND_PARAM_WATCH-}${OCTOMIND_PARAM_ONLY-}"; for word; do echo -n "<$word>"; done"#,
    );
    repo
}

#[test]
fn the_array_arrives_as_the_scripts_arguments_too() {
    let repo = project();
    let mut client = repo.serve();
    let schema = json!({"type": "array", "items": {"type": "string"}, "description": "Files and options"});
    assert_eq!(client.tool("t")["inputSchema"]["properties"]["args"], schema);
    assert_eq!(client.call("t", json!({"args": ["a b", "", "$(x)", "*", 7]})).success(), "<a b><><$(x)><*><7>");
    for args in [json!(["a\0"]), json!(["a".repeat(200_000)]), json!(vec!["a".repeat(100_000); 100])] {
        assert_has(&client.call("t", json!({"args": args})).failure(), &["`args`", "too long for a command line"]);
    }
    repo.script(
        "t",
        "#!/usr/bin/env python3\n# @desc D.\n# @rest *args A\nimport sys\nprint(sys.argv[1:], sys.stdin.read())",
    );
    assert_eq!(client.call("t", json!({"args": ["-c"]})).success(), r#"['-c'] {"args":["-c"]}"#);
    assert_has(&client.call("t", json!({})).failure(), &["`args` is required"]);
    assert_eq!(repo.run(&["check", "--strict"]).status, 0);
}

#[test]
fn call_hands_on_the_words_that_are_not_its_parameters() {
    let repo = project();
    for (words, got) in [
        (&["a.ts", "-t", "foo"][..], "<a.ts><-t><foo>"),
        (&["--watch", "a.ts", "--only", "x", "--bail=1"], "truex<a.ts><--bail=1>"),
        (&["--only=x", "--", "--watch", "--", "[1]"], "x<--watch><--><[1]>"),
        (&["--", "--help"], "<--help>"),
        (&["a.ts", "-h", "--root", "/", "--yes"], "<a.ts><-h><--root></><--yes>"),
        (&["--args", "a", "b", "--args", r#"["c", "d"]"#], "<a><b><c><d>"),
        (&["--"], ""),
    ] {
        assert_eq!(repo.run(&[&["call", "t"], words].concat()).success(), got, "{words:?}");
    }
    assert_has(&repo.run(&["call", "t", "--help"]).success(), &["[ARGS]...", "Files and options", "--watch"]);
}

#[test]
fn words_without_a_place_are_refused() {
    let repo = repo!();
    repo.tool("t", &[], "touch ran");
    assert_has(&repo.run(&["call", "t", "--", "a"]).failure(), &["no `@rest`"]);
    repo.tool("t", &["@rest a A", "@rest b B"], "touch ran");
    assert_has(&repo.run(&["call", "t"]).failure(), &["only one `@rest`"]);
    assert!(!repo.has("ran"));
}

#[test]
fn both_streams_keep_their_order_in_one_pipe() {
    let repo = repo!();
    repo.tool("t", &[], "for n in $(seq 200); do echo $n >&$((n % 2 + 1)); done");
    assert_eq!(repo.shell("toolbang call t -- 2>&1").success(), repo.shell("seq 200").success());
}
