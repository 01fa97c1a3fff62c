//! What `run` reads and prints without a terminal.

use std::process::Stdio;

use serde_json::json;
use toolbang_testkit::{assert_has, repo};

use crate::endpoint::{Step, call, say};
use crate::wire::ModelReply;
use crate::{events, go, script};

#[test]
fn mcp_lists_sources_and_skipped_files_with_no_model() {
    let repo = repo!();
    for name in ["test", "api", "deploy"] {
        repo.tool(name, &[], "true");
    }
    let block = "local: ✅ Running\n  Type: LocalTools\n  Configured tools: api, deploy, test\n";
    assert_eq!(repo.run_with(&["run"], "/mcp\n").success(), block);

    repo.write(".agents/tools/plain", "#!/bin/sh\n# @description Not executable.\n");
    repo.write(".agents/toolbang.toml", "[servers.docs]\ncommand = 'true'\n");
    let listing = repo.run_with(&["run"], "\u{feff}/MCP\r\n/tools\r\n/exit\r\n").success();
    assert_has(&listing, &[block, "docs: 🔒 Not trusted", "Skipped .agents/tools/plain", "chmod", "shell"]);
    assert_has(&repo.run_with(&["run"], "/mpc").failure(), &["no command /mpc"]);
}

#[test]
fn plain_prints_only_the_answer() {
    let mut repo = repo!();
    repo.tool("test", &[], "echo passed");
    script(&mut repo, [Step::Reply(ModelReply::text("Let me see.").call("test", "")), say("All good.")]);
    let outcome = go(&repo, &["--format", "plain", "--allow", "test"]);
    assert_has(&outcome.stderr, &["test", "passed"]);
    assert_eq!(outcome.success(), "All good.\n");
}

#[test]
fn the_model_and_the_screen_get_the_lines_that_explain_a_failed_command() {
    let mut repo = repo!();
    let passes = "seq -f 'ok %g - passes' 2000";
    let command = json!({"command": format!("{passes}; printf '%s: the total is off\\n' error; {passes}; exit 3")});
    script(&mut repo, [call("shell", command.clone()), say("Seen."), call("shell", command), say("Seen.")]);
    let screen = go(&repo, &["--format", "plain", "--allow", "shell"]).stderr;
    assert_has(&screen, &["exit status 3", "error: the total is off"]);
    assert!(screen.len() < 2_000, "{screen}");
    let events = events(&go(&repo, &["--format", "jsonl", "--allow", "shell"]).success());
    let told = events.iter().find(|event| event["type"] == "tool_result").unwrap()["content"].as_str().unwrap();
    assert!(told.len() <= 8_000 && told.contains("error: the total is off"), "{told}");
}

#[test]
fn jsonl_events_have_their_documented_shapes() {
    let mut repo = repo!();
    repo.tool("test", &["@param only string Which"], "printf passed");
    script(&mut repo, [call("test", json!({"only": "a"})), say("All good.")]);
    let events = events(&go(&repo, &["--format", "jsonl", "--allow", "test"]).success());
    let id = events[0]["session_id"].as_str().unwrap();
    let cost = |replies: u64| {
        json!({
            "type": "cost", "input_tokens": 40 * replies, "output_tokens": 5 * replies, "cache_read_tokens": 60 * replies,
            "cache_write_tokens": 0, "reasoning_tokens": 0, "session_tokens": 105 * replies, "session_id": id,
        })
    };
    let expected = [
        cost(1),
        json!({"type": "tool_use", "tool": "test", "tool_id": "id_1_0", "server": "local", "params": {"only": "a"}, "session_id": id}),
        json!({
            "type": "tool_result", "tool": "test", "tool_id": "id_1_0", "server": "local", "content": "passed",
            "success": true, "session_id": id,
        }),
        json!({"type": "assistant", "content": "All good.", "session_id": id}),
        cost(2),
    ];
    assert_eq!(events, expected);
}

#[test]
fn the_step_limit_has_its_own_status() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, vec![call("view", json!({"path": "."})); 5]);
    let outcome = go(&repo, &["--max-steps", "2"]);
    assert_eq!((outcome.status, outcome.stdout.as_str(), endpoint.requests().len()), (4, "", 2));
    assert_has(&outcome.stderr, &["--max-steps"]);
}

#[test]
fn piped_input_follows_the_prompt() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, []);
    repo.run_with(&["run", "/usr/bin/x", "fails:"], "the log\n").success();
    assert_eq!(endpoint.last().contents("user"), ["/usr/bin/x fails:\n\nthe log"]);
    assert_has(&repo.run(&["run"]).failure(), &["no prompt"]);
}

#[test]
fn a_silent_pipe_beside_a_prompt_does_not_hang_the_run() {
    let mut repo = repo!();
    script(&mut repo, []);
    let mut child = repo
        .command(&["run", "go"])
        .stdin(Stdio::piped())
        .stdout(Stdio::null())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let _held_open = child.stdin.take();
    let output = child.wait_with_output().unwrap();
    assert!(output.status.success());
    assert_has(&String::from_utf8_lossy(&output.stderr), &["--stdin"]);
}

#[test]
fn a_run_that_stops_for_a_closed_pipe_does_not_report_success() {
    let mut repo = repo!();
    repo.tool("t", &[], "true");
    for (format, steps, status) in
        [("jsonl", vec![call("t", json!({})), say("done")], 141), ("plain", vec![say("done")], 0)]
    {
        let _model = script(&mut repo, steps);
        let (reader, writer) = std::io::pipe().unwrap();
        drop(reader);
        let mut command = repo.command(&["run", "--allow", "all", "--format", format, "go"]);
        assert_eq!(command.stdin(std::process::Stdio::null()).stdout(writer).status().unwrap().code(), Some(status));
    }
}
