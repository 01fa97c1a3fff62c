use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Repo, assert_has, eventually, is_alive, repo};

pub(crate) fn declaration(mode: &str, extra: &str) -> String {
    format!(
        "[servers.fx]\ncommand = 'python3'\nargs = ['{}/tests/servers/fixture.py', '{mode}']\n{extra}\n",
        env!("CARGO_MANIFEST_DIR")
    )
}

fn with_server(mode: &str, extra: &str) -> Repo {
    let repo = repo!();
    repo.tool("local", &[], "echo here");
    repo.user_settings(&declaration(mode, extra));
    repo
}

fn starts(repo: &Repo) -> Vec<u32> {
    std::fs::read_to_string(repo.root.join("starts"))
        .unwrap_or_default()
        .lines()
        .map(|pid| pid.parse().unwrap())
        .collect()
}

fn listed(client: &mut McpClient, name: &str) -> Value {
    eventually("the tool is listed", || client.tools().into_iter().find(|tool| tool["name"] == name))
}

#[test]
fn tools_schemas_and_results_pass_through_in_both_eras() {
    for mode in ["plain", "modern"] {
        let repo = with_server(mode, "");
        let mut client = repo.serve();
        let echo = listed(&mut client, "fx__echo");
        assert_eq!(echo["inputSchema"]["properties"]["text"], json!({"type": "string", "minLength": 1}));
        assert_eq!(
            (&echo["inputSchema"]["additionalProperties"], &echo["annotations"]),
            (&json!(false), &json!({"readOnlyHint": true}))
        );
        let names = client.names();
        assert_eq!(names.len(), 10);
        assert!(names.iter().all(|name| name.len() <= 64 && !name.contains('.')));
        assert_eq!(client.call("fx__a_b", json!({})).success(), "a_b");
        assert_eq!(client.call(&names[1], json!({})).success(), "a.b");
        let text = "x".repeat(30_000);
        let result =
            client.request("tools/call", json!({"name": "fx__echo", "arguments": {"text": text}}))["result"].take();
        assert_eq!(result, json!({"content": [{"type": "text", "text": text}], "structuredContent": {"said": text}}));
        let end = client.call("tool_output", json!({"name": "fx__echo", "column": 29_998})).success();
        assert_eq!(end, "xxx\n[Lines 1-1 of 1.]");
    }
}

#[test]
fn a_repositorys_server_waits_for_trust_in_its_definition() {
    let repo = repo!();
    repo.write(".agents/toolbang.toml", declaration("plain", ""));
    let mut client = repo.serve();
    assert_eq!(client.names(), [""; 0]);
    assert_has(&client.call("fx__echo", json!({})).failure(), &["toolbang trust fx"]);
    assert_has(&repo.run(&["list"]).success(), &["toolbang trust fx"]);
    repo.run(&["check"]).success();
    assert_eq!(starts(&repo), [0_u32; 0]);

    repo.run(&["trust", "fx"]).success();
    repo.write(".agents/toolbang.toml", format!("# A comment changes nothing.\n{}", declaration("plain", "")));
    assert_eq!(client.call("fx__echo", json!({"text": "hi"})).success(), "hi");

    repo.write(".agents/toolbang.toml", declaration("plain", "env = { PYTHONPATH = 'mine' }"));
    assert_has(&client.call("fx__echo", json!({})).failure(), &["not trusted"]);
    assert_eq!(client.names(), [""; 0]);
    eventually("the old server is gone", || (!is_alive(starts(&repo)[0])).then_some(()));
}

#[test]
fn a_known_server_starts_on_its_first_call_and_stays() {
    let repo = with_server("plain", "");
    assert_has(&repo.run(&["list"]).success(), &["fx__echo(text?: string, times?: integer)  readonly  fx"]);
    let mut client = repo.serve();
    assert_eq!(client.names().len(), 10);
    client.call("local", json!({})).success();
    assert_eq!(starts(&repo).len(), 1);
    (0..3).for_each(|_| drop(client.call("fx__grow", json!({})).success()));
    assert_eq!(starts(&repo).len(), 2);
    client.notification("notifications/tools/list_changed");
    listed(&mut client, "fx__added");
}

#[test]
fn a_server_that_never_answers_holds_up_nothing_local() {
    let repo = with_server("mute", "");
    let mut client = repo.serve();
    let waiting = client.begin("fx__echo", json!({}));
    assert_eq!(client.call("local", json!({})).success(), "here");
    assert_eq!(client.names(), ["local"]);
    assert!(client.unclaimed.iter().all(|message| message["id"] != waiting));
    let pid = repo.pid_in("starts");
    client.close();
    eventually("the server is gone", || (!is_alive(pid)).then_some(()));
}

#[test]
fn a_crash_or_a_hang_is_a_tool_error_and_the_next_call_restarts() {
    let repo = with_server("plain", "timeout = '2s'");
    let mut client = repo.serve();
    assert_has(&client.call("fx__crash", json!({})).failure(), &["`fx`", "status 1", "out of cheese", "restarts"]);
    assert_has(&client.call("fx__hang", json!({})).failure(), &["did not answer within 2s"]);
    assert_eq!(client.call("fx__echo", json!({"text": "back"})).success(), "back");
    assert_eq!(starts(&repo).into_iter().map(is_alive).collect::<Vec<_>>(), [false, false, true]);
}

#[test]
fn a_long_error_keeps_what_explains_it_and_the_rest_can_be_read() {
    let repo = with_server("plain", "");
    let mut client = repo.serve();
    assert_eq!(client.call("fx__env", json!({"fails": "no such row"})).failure(), "no such row");
    let rows = "row was written\n".repeat(3_000);
    let text = client.call("fx__env", json!({"fails": format!("{rows}error: the disk is full\n{rows}")})).failure();
    assert!(text.len() <= 8_000, "{text}");
    assert_has(&text, &["error: the disk is full", "tool_output"]);
    assert_has(&client.call("tool_output", json!({"name": "fx__env", "pattern": "disk"})).success(), &["3001:"]);
}

#[test]
fn progress_and_cancellation_pass_through() {
    let repo = with_server("plain", "");
    let mut client = repo.serve();
    let id = client.send("tools/call", json!({"name": "fx__hang", "_meta": {"progressToken": "ours"}}));
    let progress = client.notification("notifications/progress");
    assert_eq!(
        (&progress["progressToken"], &progress["message"], progress["total"].as_f64()),
        (&json!("ours"), &json!("thinking"), Some(4.0))
    );
    client.notify("notifications/cancelled", &json!({"requestId": id}));
    eventually("the server hears of it", || repo.has("cancelled").then_some(()));
    client.call("fx__echo", json!({"text": "x"})).success();
    assert_eq!(starts(&repo).len(), 1);
}

#[test]
fn none_outlives_us_even_if_we_are_killed() {
    for is_killed in [false, true] {
        let repo = with_server("stubborn", "");
        let mut client = repo.serve();
        client.call("fx__echo", json!({"text": "x"})).success();
        if is_killed {
            client.process.kill().unwrap();
        }
        client.close();
        eventually("the server is gone", || (!is_alive(starts(&repo)[0])).then_some(()));
    }
}

#[test]
fn variables_are_filled_in_and_masked() {
    let mut repo = with_server("plain", "env = { KEY = '${FX_TOKEN}${SUFFIX:-!}' }");
    assert_has(&repo.serve().call("fx__env", json!({})).failure(), &["needs FX_TOKEN"]);
    repo.set("FX_TOKEN", "not-a-real-token");
    let result = repo.serve().request("tools/call", json!({"name": "fx__env"}))["result"].take();
    assert_eq!(
        (&result["content"][0]["text"], &result["structuredContent"]["said"]),
        (&json!("[masked:FX_TOKEN]!"), &json!("[masked:FX_TOKEN]!"))
    );
    assert_eq!(repo.run(&["call", "--raw", "fx__env"]).success(), "not-a-real-token!");
}

#[test]
fn call_types_its_flags_pipes_whole_and_asks_before_destruction() {
    let repo = with_server("plain", "");
    let piped = repo.shell("toolbang call local | toolbang call --stdin text fx__echo --times 50000").success();
    assert_eq!(piped, "here\n".repeat(50_000));
    assert_has(&repo.run(&["call", "fx__echo", "--help"]).success(), &["Repeats.", "--times"]);
    assert_has(&repo.run(&["call", "fx__wipe"]).failure(), &["--yes"]);
    assert_eq!(repo.run(&["call", "fx__crash"]).status, 1);
    assert!(!starts(&repo).into_iter().any(is_alive));
}

#[test]
fn a_faulty_declaration_costs_only_itself() {
    let repo = with_server(
        "plain",
        "type = 'stdio'\nenv = { PORT = 8080 }\n[servers.odd]\ncomand = 1\n[servers.bare]\nurl = 'localhost:9'\n[servers.both]\ncommand = 'x'\nurl = 'y'\n[servers.'a b']\ncommand = 'x'\n[servers.lost]\ncommand = 'nosuch'",
    );
    assert_has(
        &repo.run(&["list"]).success(),
        &["fx__echo", "either `command`", "rename it", "`comand`", "with http://", "`nosuch` was not found"],
    );
}

#[test]
fn a_credential_written_into_the_settings_is_masked() {
    let repo = with_server("plain", "env = { KEY = 'literal-secret-123', MY_API_KEY = 'literal-secret-123' }");
    assert_eq!(repo.serve().call("fx__env", json!({})).success(), "[masked:MY_API_KEY]");
}

#[test]
fn large_integers_reach_a_server_and_come_back_exactly() {
    let repo = with_server("modern", "");
    let digits = "[25000000000000000001, -340282366920938463463374607431768211457, 0.5]";
    let arguments: Value = serde_json::from_str(&format!(r#"{{"exact": {digits}}}"#)).unwrap();
    assert_eq!(repo.run(&["call", "--args", &arguments.to_string(), "fx__a_b"]).success(), digits);
    let response = repo.serve().request("tools/call", json!({"name": "fx__a_b", "arguments": arguments}));
    assert_eq!(response["result"]["structuredContent"], arguments, "{response}");
}
