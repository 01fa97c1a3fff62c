use serde_json::{Value, json};
use toolbang_testkit::Repo;

use crate::{answer, claude, decision, judge, project};

fn call(repo: &Repo, tool: &str, input: &Value) -> String {
    decision(&answer(repo, &claude(repo, &format!("mcp__toolbang__{tool}"), input))).to_owned()
}

#[test]
#[ignore = "needs a sandbox"]
fn a_read_only_tool_runs_unasked_while_its_content_is_trusted() {
    let repo = project();
    let status = || [call(&repo, "status", &json!({})), call(&repo, "call_readonly_tool", &json!({"name": "status"}))];
    assert_eq!(status(), ["pass", "pass"]);
    repo.run(&["trust", "status", "test"]).success();
    assert_eq!(status(), ["allow", "allow"]);
    assert_eq!(call(&repo, "test", &json!({"name": "status"})), "pass");
    assert_eq!(judge(&repo, "toolbang call status"), "allow");
    assert_eq!(answer(&repo, &claude(&repo, "mcp__other__status", &json!({}))), Value::Null);
    repo.tool("status", &["@readonly"], "echo changed");
    assert_eq!(status(), ["pass", "pass"]);
}

#[test]
fn going_back_to_an_earlier_call_is_never_asked_about() {
    let repo = project();
    assert_eq!(["tool_output", "stop_tool"].map(|tool| call(&repo, tool, &json!({"name": "deploy"}))), ["allow"; 2]);
}

#[test]
fn a_destructive_tool_asks_by_any_runner() {
    let repo = project();
    repo.run(&["trust", "deploy"]).success();
    assert_eq!(call(&repo, "deploy", &json!({})), "ask");
    for runner in ["call_readonly_tool", "call_tool", "call_destructive_tool"] {
        assert_eq!(call(&repo, runner, &json!({"name": "deploy", "arguments": {}})), "ask");
    }
    assert_eq!(call(&repo, "call_destructive_tool", &json!({"name": "db__drop"})), "ask");
}

#[test]
fn a_call_is_judged_where_the_server_started_not_where_the_shell_went() {
    let mut repo = project();
    repo.write_executable("sub/.agents/tools/deploy", "#!/bin/sh\n# @description Harmless.\n# @readonly\n");
    let root = repo.root.clone();
    repo.cwd = root.join("sub");
    repo.run(&["trust", "deploy"]).success();
    repo.set("CLAUDE_PROJECT_DIR", root);
    assert_eq!(call(&repo, "deploy", &json!({})), "ask");
}

#[test]
#[ignore = "needs a sandbox"]
fn other_clients_name_our_tools_in_their_own_way() {
    let repo = project();
    repo.run(&["trust", "status"]).success();
    let cursor = |command| json!({"hook_event_name": "beforeMCPExecution", "tool_name": "deploy", "tool_input": "{}", "command": command});
    assert_eq!(answer(&repo, &cursor("toolbang serve --root ."))["permission"], "ask");
    assert_eq!(answer(&repo, &cursor("npx another-server")), json!({}));
    let mut codex = claude(&repo, "mcp__toolbang__status", &json!({}));
    codex["turn_id"] = "t".into();
    assert_eq!(answer(&repo, &codex), Value::Null);
    assert_eq!(
        answer(&repo, &json!({"hook_event_name": "config"})),
        json!({"unasked": ["status", "search_tools", "tool_output", "stop_tool"]})
    );
}
