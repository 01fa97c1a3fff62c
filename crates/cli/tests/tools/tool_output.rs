//! `tool_output`, on calls that have finished.

use serde_json::{Value, json};
use toolbang_testkit::{McpClient, assert_has, repo};

fn read(client: &mut McpClient, mut query: Value) -> String {
    query["name"] = "t".into();
    client.call("tool_output", query).success()
}

/// The number after `label` in the last line.
fn number_after(page: &str, label: &str) -> Option<usize> {
    let rest = page.lines().last()?.split_once(label)?.1;
    rest.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

#[test]
fn both_are_listed_as_read_only_in_under_600_bytes() {
    let repo = repo!();
    repo.tool("a", &[], "true");
    for settings in ["", "[search]\nabove = 0"] {
        repo.user_settings(settings);
        let mut client = repo.serve();
        let both = ["stop_tool", "tool_output"].map(|name| client.tool(name));
        assert!(both.iter().all(|tool| tool["annotations"] == json!({"readOnlyHint": true})));
        assert!(json!(both).to_string().len() < 600, "{}", json!(both));
    }
}

#[test]
fn a_pattern_gives_numbered_lines_in_context_without_running_again() {
    let repo = repo!();
    repo.tool("t", &[], "echo x >> runs; seq -f 'row %.0f.' 100000; echo 'f(x) [ERROR] late' >&2; exit 3");
    let mut client = repo.serve();
    client.call("t", json!({})).failure();
    assert_eq!(
        read(&mut client, json!({"pattern": "row 54321."})),
        "Failed with exit status 3.\n54319-row 54319.\n54320-row 54320.\n54321:row 54321.\n54322-row 54322.\n\
         54323-row 54323.\n[Matches: 1 of 100001 lines.]"
    );
    for text in ["[ERROR]", "f(x)", "f(", "error", r"^f\(.*late$", r"nothing\|late"] {
        assert_has(&read(&mut client, json!({"pattern": text})), &["\n100001:f(x) [ERROR] late\n[Matches: 1 of"]);
    }
    assert_has(&read(&mut client, json!({"pattern": r"row (7|9|70)\."})), &["8-row 8.\n9:row 9.", "11.\n--\n68-"]);
    assert_has(&read(&mut client, json!({"pattern": "Error"})), &["None of the 100001 lines"]);
    assert_has(&read(&mut client, json!({"pattern": "row(?!x)"})), &["no valid regular expression"]);
    assert_eq!(repo.read("runs"), "x\n");
}

#[test]
fn pages_are_bounded_and_join_up_to_the_whole() {
    let repo = repo!();
    repo.tool("t", &[], "seq 4000; printf 'é%.0s' $(seq 25000); echo; seq 4002 5000");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    let (mut whole, mut query) = (String::new(), json!({"name": "t"}));
    loop {
        let page = client.call("tool_output", query).text;
        assert!(page.len() <= 20_000 && page.lines().count() <= 1_500);
        let (text, column) = (page.rsplit_once('\n').unwrap().0, number_after(&page, "column "));
        whole.extend([text, if column.is_some() { "" } else { "\n" }]);
        let Some(offset) = number_after(&page, "offset ") else { break };
        query = json!({"name": "t", "offset": offset, "column": column});
    }
    assert_eq!(whole, repo.run(&["call", "t"]).stdout);
    assert_eq!(read(&mut client, json!({"offset": -2})), "4999\n5000\n[Lines 4999-5000 of 5000.]");
    assert_eq!(read(&mut client, json!({"offset": 7, "limit": 1})), "7\n[Lines 7-7 of 5000. Go on with offset 8.]");
    assert_eq!(read(&mut client, json!({"offset": 5001})), "[There are 5000 lines.]");

    let (mut found, mut offset) = (0, Some(1));
    while offset.is_some() {
        let page = read(&mut client, json!({"pattern": "0$", "offset": offset}));
        assert!(page.len() <= 8_000);
        (found, offset) = (found + page.matches("0:").count(), number_after(&page, "offset "));
    }
    assert_eq!(found, 500);
}

#[test]
fn the_gaps_of_a_failure_add_up_to_its_line_numbers() {
    let repo = repo!();
    repo.tool("t", &[], "seq -f 'ok %.0f' 5000; (seq 3000; echo 'error: it broke'; seq 3000) >&2; exit 1");
    let mut client = repo.serve();
    let result = client.call("t", json!({})).failure();
    let before =
        result.lines().skip(2).take_while(|&line| line != "error: it broke").filter(|&line| line != "[stderr]");
    let offset = 1 + before.map(|line| number_after(line, "[... ").unwrap_or(1)).sum::<usize>();
    assert_has(&read(&mut client, json!({"offset": offset, "limit": 1})), &["error: it broke\n[Lines 8001-8001"]);
}

#[test]
fn a_very_long_line_is_shown_around_each_match() {
    let repo = repo!();
    repo.tool("t", &[], "seq -s , -f 'item%.0f' 100000");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    let page = read(&mut client, json!({"pattern": "item[39]0000,"}));
    assert_has(&page, &["1:[from column ", "item29999,item30000,item30001", "item90000,"]);
    assert!(page.len() < 1_200, "{page}");
}

#[test]
fn it_reads_the_latest_call_masked_whether_or_not_that_was_cut() {
    let mut repo = repo!();
    repo.set("API_TOKEN", "hunter2-hunter2");
    repo.tool("t", &["@quiet", "@param n integer N"], r#"seq -f "$API_TOKEN %.0f" "$OCTOMIND_PARAM_N""#);
    let mut client = repo.serve();
    assert_has(&client.call("tool_output", json!({"name": "t"})).failure(), &["call it first"]);
    for n in [50_000, 300, 2] {
        client.call("t", json!({"n": n})).success();
        assert_has(&read(&mut client, json!({"offset": 2})), &["[masked:API_TOKEN] 2\n", &format!("of {n}.")]);
        assert_has(&read(&mut client, json!({"pattern": "hunter"})), &["None of"]);
    }
    assert_has(&client.call("tool_output", json!({"name": "other"})).failure(), &["output of: t."]);
    let as_the_model_knows_it = json!({"name": "tool_output", "arguments": {"name": "mcp__toolbang__t"}});
    assert_has(&client.call("call_tool", as_the_model_knows_it).success(), &["Lines 1-2"]);
}

#[test]
fn an_earlier_success_is_not_taken_for_a_call_that_still_runs() {
    let repo = repo!();
    repo.tool("t", &[], "[ -e slow ] && echo $$ > pid && sleep 300; echo passed");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    repo.write("slow", "");
    client.begin("t", json!({}));
    repo.pid_in("pid");
    assert_has(&client.call("tool_output", json!({"name": "t"})).failure(), &["wait for its result"]);
}

#[test]
fn a_log_that_was_removed_is_an_error_that_says_so() {
    let repo = repo!();
    repo.tool("t", &[], "seq 100000");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    std::fs::remove_dir_all(repo.home.join(".local/share/toolbang/logs")).unwrap();
    assert_has(&client.call("tool_output", json!({"name": "t"})).failure(), &["no longer kept", "again"]);
}
