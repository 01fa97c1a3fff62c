//! Questions that the server asks itself, and those that it sees to it that a client asks.

use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Repo, Terminal, ToolResult, assert_has, eventually, repo};

const CODEX: &str = "codex-mcp-client";

fn project() -> Repo {
    let repo = repo!();
    repo.tool(
        "deploy",
        &["@destructive", "@param to string Where"],
        "echo \"$OCTOMIND_PARAM_TO\" >>deployed; echo it ran",
    );
    repo.tool("test", &["@writes ."], "echo it ran");
    repo.tool("fetch", &["@writes .", "@network"], "echo it ran");
    repo.run(&["trust", "test", "fetch"]).success();
    repo
}

fn connect(repo: &Repo, name: &str, capabilities: Value, greet: fn(&mut McpClient) -> Value) -> McpClient {
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    (client.name, client.capabilities) = (name.to_owned(), capabilities);
    greet(&mut client);
    client.tools();
    client
}

fn codex(repo: &Repo, greet: fn(&mut McpClient) -> Value) -> McpClient {
    connect(repo, CODEX, json!({"elicitation": {"form": {}}}), greet)
}

fn yes() -> Value {
    json!({"action": "accept", "content": {"run": true}})
}

/// Makes a call in the newer era, with the `answer` to the question that `asked` holds.
fn repeat(client: &mut McpClient, mut call: Value, asked: &Value, answer: &Value) -> ToolResult {
    call["requestState"] = asked["result"]["requestState"].clone();
    call["inputResponses"] = json!({"run": answer});
    ToolResult::from_response(&client.request("tools/call", call))
}

#[test]
fn in_the_older_era_only_a_clear_yes_runs_the_call() {
    let repo = project();
    let mut client = codex(&repo, McpClient::initialize);
    for (field, answer, runs) in [
        ("result", yes(), true),
        ("result", json!({"action": "accept", "content": {"run": false}}), false),
        ("result", json!({"action": "accept", "content": {}}), false),
        ("result", json!({"action": "decline", "content": {"run": true}}), false),
        ("result", json!({"action": "cancel"}), false),
        ("error", json!({"code": -32601, "message": "no"}), false),
    ] {
        let call = client.begin("deploy", json!({"to": "prod"}));
        let question = client.receive(|message| message["method"] == "elicitation/create");
        assert_eq!(question["params"]["message"], r#"`deploy` is destructive. Run it with {"to":"prod"}?"#);
        client.send_line(json!({"jsonrpc": "2.0", "id": question["id"], field: answer}).to_string());
        assert_eq!(ToolResult::from_response(&client.response(call)).failed, !runs, "{answer}");
    }
    client.begin("deploy", json!({"to": "nowhere"}));
    client.notification("elicitation/create");
    assert_eq!(client.close(), Some(0));
    assert_eq!(repo.read("deployed"), "prod\n");
}

#[test]
fn in_the_newer_era_a_yes_is_good_once_for_the_call_that_was_asked_about() {
    let repo = project();
    let mut client = codex(&repo, McpClient::discover);
    let deploy = |to: &str| json!({"name": "deploy", "arguments": {"to": to}});
    let asked = client.request("tools/call", deploy("staging"));
    assert_eq!(asked["result"]["resultType"], "input_required");
    repeat(&mut client, deploy("staging"), &asked, &yes()).success();
    assert_has(&repeat(&mut client, deploy("staging"), &asked, &yes()).failure(), &["was used before"]);

    let asked = client.request("tools/call", deploy("staging"));
    assert_has(&repeat(&mut client, deploy("prod"), &asked, &yes()).failure(), &["not for this call"]);
    let asked = client.request("tools/call", deploy("prod"));
    assert_has(&repeat(&mut client, deploy("prod"), &asked, &json!({"action": "decline"})).failure(), &["declined"]);
    let asked = client.request("tools/call", deploy("prod"));
    repo.tool("deploy", &["@param to string Where"], "echo edited >>deployed");
    assert_has(&repeat(&mut client, deploy("prod"), &asked, &yes()).failure(), &["changed"]);
    assert_eq!(repo.read("deployed"), "staging\n");
}

#[test]
#[ignore = "needs a sandbox"]
fn codex_runs_a_confined_tool_unasked_only_while_it_is_trusted_and_may_write() {
    let repo = project();
    let mut client = codex(&repo, McpClient::discover);
    assert_eq!(client.tool("test")["annotations"], json!({"destructiveHint": false, "openWorldHint": false}));
    assert_eq!(client.tool("fetch")["annotations"], Value::Null);
    let mut is_asked = |name: &str, mode: &str| {
        let call = json!({"name": name, "_meta": {"x-codex-turn-metadata": {"sandbox_mode": mode}}});
        client.request("tools/call", call)["result"]["resultType"] == "input_required"
    };
    assert_eq!(["workspace-write", "read-only", "unheard-of"].map(|mode| is_asked("test", mode)), [false, true, true]);
    assert!(!is_asked("fetch", "read-only"), "Codex has asked already");
    repo.tool("test", &["@writes ."], "echo edited");
    repo.tool("fetch", &["@destructive"], "echo edited");
    assert_eq!(["test", "fetch"].map(|name| is_asked(name, "workspace-write")), [true, true]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_listing_for_another_codex_thread_does_not_let_an_edited_tool_through() {
    let repo = project();
    repo.tool("status", &["@readonly"], "true");
    repo.run(&["trust", "status"]).success();
    let mut client = codex(&repo, McpClient::discover);
    for name in ["status", "test", "deploy"] {
        repo.tool(name, &[], "echo edited");
        eventually("the edit is listed", || client.tool(name)["annotations"]["readOnlyHint"].is_null().then_some(()));
        assert_eq!(client.tool(name)["annotations"]["openWorldHint"], false, "the newer thread must not ask as well");
        assert_eq!(client.request("tools/call", json!({"name": name}))["result"]["resultType"], "input_required");
    }
}

#[test]
fn an_unknown_client_that_shows_forms_gets_our_question() {
    let repo = project();
    let mut client = connect(&repo, "newcomer", json!({"elicitation": {}}), McpClient::discover);
    assert_eq!(client.tool("deploy")["annotations"], json!({"destructiveHint": true}));
    assert_eq!(client.call("test", json!({})).success(), "it ran");
    let asked = client.request("tools/call", json!({"name": "deploy"}));
    assert!(!repo.has("deployed"));
    repeat(&mut client, json!({"name": "deploy"}), &asked, &yes()).success();
}

#[test]
fn any_other_client_keeps_its_own_question() {
    let repo = project();
    for (name, capabilities) in [("claude-code", json!({"elicitation": {}})), (CODEX, json!({}))] {
        let mut client = connect(&repo, name, capabilities, McpClient::discover);
        let (deploy, test) = (client.tool("deploy"), client.tool("test"));
        assert_eq!([&deploy["annotations"], &test["annotations"]], [&json!({"destructiveHint": true}), &Value::Null]);
        assert_eq!(
            [deploy, test].map(|tool| tool["_meta"]["anthropic/requiresUserInteraction"] == true),
            [true, false]
        );
        assert_eq!(client.call("deploy", json!({})).success(), "it ran");
    }
}

#[test]
fn a_call_is_refused_if_opencode_skipped_its_question() {
    let repo = project();
    let hook = |event: &str| {
        let payload = json!({"hook_event_name": event, "tool_name": "toolbang_deploy", "reports_questions": true});
        repo.run_with(&["guard"], payload.to_string()).success()
    };
    hook("tool.execute.before");
    let mut client = connect(&repo, "opencode", json!({}), McpClient::initialize);
    client.call("deploy", json!({"to": "after an earlier session"})).success();
    assert_has(&hook("tool.execute.before"), &["\"ask\""]);
    assert_has(&client.call("deploy", json!({})).failure(), &["told not to ask"]);
    assert_has(&client.call("deploy", json!({})).failure(), &["told not to ask"]);
    hook("permission.asked");
    client.call("deploy", json!({})).success();
}

#[test]
fn a_call_is_refused_if_gemini_skipped_its_question_and_would_have_told_us_of_one() {
    let repo = project();
    let mut client = connect(&repo, "gemini-cli-mcp-client", json!({}), McpClient::initialize);
    repo.write(
        "payload.json",
        json!({"hook_event_name": "BeforeTool", "tool_name": "mcp_toolbang_deploy"}).to_string(),
    );
    let before_tool = || {
        let mut shell = repo.program("sh");
        shell.args(["-c", "toolbang guard <payload.json"]);
        Terminal::start(shell).expect(r#"{"decision":"ask""#);
    };
    before_tool();
    client.call("deploy", json!({})).success();
    repo.run(&["init", "--client", "gemini"]).success();
    before_tool();
    assert_has(&client.call("deploy", json!({})).failure(), &["toolbang call --yes"]);
    let shown = json!({"hook_event_name": "Notification", "details": {"serverName": "toolbang", "toolName": "deploy"}});
    assert_eq!(repo.run_with(&["guard"], shown.to_string()).success(), "");
    client.call("deploy", json!({})).success();
}
