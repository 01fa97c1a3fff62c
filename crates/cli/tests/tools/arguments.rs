use serde_json::{Value, json};
use toolbang_testkit::{assert_has, repo};

const TYPED: [&str; 8] = [
    "@param s string",
    "@param i integer",
    "@param n number",
    "@param b boolean",
    "@param ids integer[]",
    "@param any array",
    "@param o object",
    "@param c 1|two",
];

#[test]
fn they_arrive_on_stdin_and_in_the_environment_with_defaults() {
    let mut repo = repo!();
    repo.set("OCTOMIND_PARAM_STALE", "x").set("OCTOMIND_TOOL_NAME", "outer").set("MINE", "kept");
    let tags = ["@param *a.b-c string", "@param tags array", "@param n int=2"];
    repo.tool("t", &tags, "cat; echo; env | grep -E '^(OCTOMIND|MINE)' | LC_ALL=C sort");
    let text = repo.serve().call("t", json!({"tags": [1, "b"], "a.b-c": "$(touch ran); 'x'"})).success();
    let expected = format!(
        "{{\"a.b-c\":\"$(touch ran); 'x'\",\"tags\":[1,\"b\"],\"n\":2}}\nMINE=kept\nOCTOMIND_PARAM_A_B_C=$(touch ran); 'x'\n\
         OCTOMIND_PARAM_N=2\nOCTOMIND_PARAM_TAGS=[1,\"b\"]\nOCTOMIND_TOOL_NAME=t\nOCTOMIND_WORKDIR={}",
        repo.root.display()
    );
    assert_eq!(text, expected);
    assert!(!repo.has("ran"));
}

#[test]
fn coerced_where_nothing_is_lost() {
    let repo = repo!();
    repo.tool("t", &TYPED, "cat");
    let mut client = repo.serve();
    let cases = [
        (json!({"n": 51.248_178_375_505_404, "c": 1.0}), json!({"n": 51.248_178_375_505_404, "c": "1"})),
        (json!({"s": "007", "i": "42", "n": "4.5", "b": "False"}), json!({"s": "007", "i": 42, "n": 4.5, "b": false})),
        (
            json!({"s": "[1]", "ids": "[1, \"2\"]", "o": "{\"k\": 1}"}),
            json!({"s": "[1]", "ids": [1, 2], "o": {"k": 1}}),
        ),
        (
            json!({"s": 7, "i": 3.0, "c": 1, "any": [1, "1", null]}),
            json!({"s": "7", "i": 3, "c": "1", "any": [1, "1", null]}),
        ),
        (json!({"s": "", "i": "", "c": "", "ids": "", "b": null}), json!({"s": ""})),
    ];
    for (given, received) in cases {
        assert_eq!(serde_json::from_str::<Value>(&client.call("t", given).success()).unwrap(), received);
    }
    let lossy = [
        json!({"i": "4.5"}),
        json!({"i": "1.0000000000000000001"}),
        json!({"i": 2.5e19}),
        json!({"s": 1.5}),
        json!({"b": 1}),
        json!({"ids": "1,2"}),
        json!({"o": []}),
    ];
    for given in lossy {
        assert_has(&client.call("t", given).failure(), &["must be"]);
    }
}

#[test]
fn every_problem_is_named_with_the_signature_and_nothing_starts() {
    let repo = repo!();
    repo.tool(
        "t",
        &["@param *target a|b", "@param *name string", "@param dry_run bool", "@param ids int[]"],
        "touch ran",
    );
    let text = repo.serve().call("t", json!({"target": "c", "name": null, "dryrun": true, "ids": [1, "x"]})).failure();
    let expected = "The tool did not run:\n- `target` must be one of the strings a, b, not \"c\"\n- `name` is required\n\
                    - `ids` at index 1 must be an integer, not \"x\"\n- `dryrun` is not a parameter; did you mean `dry_run`?\n\
                    Call it again as: t(target: a|b, name: string, dry_run?: boolean, ids?: integer[])";
    assert_eq!(text, expected);
    assert!(!repo.has("ran"));
}

#[test]
fn what_the_environment_cannot_hold_travels_on_stdin_alone() {
    let repo = repo!();
    repo.tool("stdin", &["@param body string", "@param body_kind string"], "wc -c; echo $OCTOMIND_PARAM_BODY_KIND");
    repo.tool("variable", &["@param body string"], "touch ran; echo $OCTOMIND_PARAM_BODY");
    let mut client = repo.serve();
    for body in ["x".repeat(300_000), "a\0b".to_owned()] {
        let arguments = json!({"body": body, "body_kind": "k"});
        assert_eq!(client.call("stdin", arguments.clone()).success(), format!("{}\nk", arguments.to_string().len()));
        assert_has(
            &client.call("variable", json!({"body": body})).failure(),
            &["`body`", "OCTOMIND_PARAM_BODY", "stdin"],
        );
    }
    assert!(!repo.has("ran"));
}

#[test]
fn many_values_that_each_fit_do_not_break_the_start() {
    let repo = repo!();
    let tags: Vec<String> = (0..30).map(|index| format!("@param p{index} string")).collect();
    repo.tool("t", &tags.iter().map(String::as_str).collect::<Vec<_>>(), "wc -c");
    let arguments: Value = (0..30).map(|index| (format!("p{index}"), "x".repeat(100_000))).collect();
    assert_eq!(repo.serve().call("t", arguments.clone()).success(), arguments.to_string().len().to_string());
}

#[test]
fn more_than_16_mib_is_refused() {
    let repo = repo!();
    repo.tool("t", &["@param body string"], "touch ran");
    let body = "x".repeat((16 << 20) + 1);
    assert_has(&repo.serve().call("t", json!({"body": body})).failure(), &["16 MiB"]);
    assert_has(&repo.run_with(&["call", "--stdin", "body", "t"], &body).failure(), &["16 MiB"]);
    assert!(!repo.has("ran"));
}

#[test]
fn gemini_clis_empty_variables_count_as_unset() {
    let mut repo = repo!();
    repo.set("PORT", "").tool("t", &[], "echo \"[${PORT-8000}]\"");
    assert_eq!(repo.serve().call("t", json!({})).success(), "[]");
    assert_eq!(repo.set("GEMINI_CLI", "1").serve().call("t", json!({})).success(), "[8000]");
}

#[test]
fn numbers_keep_every_digit() {
    let repo = repo!();
    repo.tool("t", &TYPED, r#"cat; echo " $OCTOMIND_PARAM_I""#);
    let exact = r#"{"i":99999999999999999999,"n":1.000000000000000001,"o":{"wei":[-25000000000000000001,0.10]}}"#;
    let as_text = json!({"i": "99999999999999999999", "n": "1.000000000000000001", "o": r#"{"wei":[-25000000000000000001,0.10]}"#});
    for given in [serde_json::from_str(exact).unwrap(), as_text] {
        for got in
            [repo.run(&["call", "--args", &given.to_string(), "t"]).success(), repo.serve().call("t", given).success()]
        {
            assert_has(
                &got,
                &[
                    ":99999999999999999999",
                    ":1.000000000000000001",
                    "[-25000000000000000001,0.10]",
                    " 99999999999999999999",
                ],
            );
        }
    }
}

#[test]
fn a_default_in_curly_quotes_arrives_whole() {
    let repo = repo!();
    repo.tool("t", &["@param a string=“two words” A", "@param b string=‘it is’ B"], "cat");
    assert_eq!(repo.run(&["call", "t"]).json(), json!({"a": "two words", "b": "it is"}));
    repo.tool("t", &["@param a string=“two words A"], "cat");
    assert_has(&repo.run(&["call", "t"]).failure(), &["never closed"]);
}
