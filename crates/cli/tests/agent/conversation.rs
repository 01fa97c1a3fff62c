//! Saving, resuming and compacting.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use toolbang_testkit::{Repo, assert_has, eventually, is_alive, repo};

use crate::endpoint::{Endpoint, Step, call, say, status};
use crate::wire::{ModelReply, THOUGHT};
use crate::{events, go, script};

const FULL: &str = "This model's maximum context length is 4096 tokens.";

/// A run that is in the middle of a call, and the id of the tool's process.
fn mid_call(repo: &mut Repo) -> (Child, u32, Endpoint) {
    // The tool runs until it is killed or the test removes its repository.
    repo.tool("slow", &[], "echo $$ > pid; while [ -e pid ]; do sleep 0.1; done");
    let endpoint = script(repo, [call("slow", json!({}))]);
    let mut command = repo.command(&["run", "--allow", "slow", "first"]);
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    (child, repo.pid_in("pid"), endpoint)
}

#[test]
fn resume_works_after_a_kill_in_the_middle_of_a_call() {
    let mut repo = repo!();
    let (mut child, _, endpoint) = mid_call(&mut repo);
    assert_has(&repo.run(&["run", "--resume"]).failure(), &["open in another"]);
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(repo.run(&["run", "--resume"]).success(), "done\n");
    assert_eq!(endpoint.last().contents("user"), ["first"]);
    assert_has(&endpoint.told()[0], &["may have run"]);
}

#[test]
fn a_signal_ends_the_running_tool() {
    let mut repo = repo!();
    let (mut child, tool, _) = mid_call(&mut repo);
    kill_process(Pid::from_child(&child), Signal::TERM).unwrap();
    assert_eq!(child.wait().unwrap().code(), Some(143));
    eventually("the tool is gone", || (!is_alive(tool)).then_some(()));
}

#[test]
fn a_conversation_is_private_and_resumed_by_its_id() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, [Step::Reply(ModelReply { thinks: true, ..ModelReply::text("one") })]);
    assert_has(&go(&repo, &["--resume"]).failure(), &["no saved conversation"]);
    let id = events(&go(&repo, &["--format", "jsonl"]).success())[0]["session_id"].as_str().unwrap().to_owned();
    repo.run(&["run", "another"]).success();

    repo.run(&["run", "--resume", &id, "-m", "local:other", "again"]).success();
    assert_eq!(endpoint.last().contents("user"), ["go", "again"]);
    assert!(!endpoint.last().body.to_string().contains(THOUGHT), "reasoning goes back to its author alone");
    repo.run(&["run", "--resume", "and again"]).success();
    assert_eq!(endpoint.last().contents("user"), ["go", "again", "and again"]);

    let path = repo.shell(&format!("find ~ -name {id}.jsonl")).success();
    assert_eq!(std::fs::metadata(path.trim()).unwrap().permissions().mode() & 0o777, 0o600);
    assert_has(&go(&repo, &["--resume", "../trust"]).failure(), &["no conversation"]);
}

#[test]
fn a_conversation_in_format_version_1_resumes_whole() {
    let mut repo = repo!();
    let endpoint = Endpoint::start([]);
    repo.set("OPENROUTER_API_URL", &endpoint.url).set("OPENROUTER_API_KEY", "none");
    go(&repo, &["-m", "openrouter:a/b"]).success();
    let path = repo.shell("find ~ -path '*/conversations/*.jsonl'").success();
    std::fs::write(path.trim(), include_str!("conversation-v1.jsonl")).unwrap();

    repo.run(&["run", "--resume", "--", "again"]).success();
    let function = json!({"name": "shot", "arguments": r#"{"scale":0.5}"#});
    let expected = json!([
        {"role": "user", "content": "[Summary of the conversation so far]\nThe gist.\n\ngo"},
        {
            "role": "assistant",
            "content": "Let me look.",
            "tool_calls": [{"type": "function", "id": "c1", "function": function}],
            "reasoning_details": [{"type": "reasoning.text", "index": 0, "text": "hm", "signature": "signed"}],
        },
        {"role": "tool", "content": "taken", "tool_call_id": "c1"},
        {"role": "user", "content": [{"type": "image_url", "image_url": {"url": "data:image/png;base64,iVBORw0K"}}]},
        {"role": "assistant", "content": "A cat.", "reasoning_content": "whiskers"},
        {"role": "user", "content": "again"},
    ]);
    assert_eq!(endpoint.last().body["messages"].as_array().unwrap()[1..], expected.as_array().unwrap()[..]);
}

fn two_steps(repo: &Repo, extra_tokens: u64) -> [Step; 2] {
    repo.write("old", "early finding");
    repo.write("new", "late finding");
    let second = ModelReply { extra_tokens, ..ModelReply::default().call("view", r#"{"path": "new"}"#) };
    [call("view", json!({"path": "old"})), Step::Reply(second)]
}

fn assert_compacted(repo: &Repo, endpoint: &Endpoint) {
    let requests = endpoint.requests();
    let summing_up = requests.iter().find(|request| request.tools().is_empty()).unwrap();
    assert_has(summing_up.contents("user")[0], &["early finding"]);
    assert_eq!(endpoint.last().contents("user"), ["[Summary of the conversation so far]\nThe gist.\n\ngo"]);
    assert_eq!(endpoint.told(), ["late finding"]);

    go(repo, &["--resume"]).success();
    assert_eq!(endpoint.told(), ["late finding"]);
}

#[test]
fn reported_usage_triggers_compaction() {
    let mut repo = repo!();
    let steps = two_steps(&repo, 9_000).into_iter().chain([say("The gist.")]);
    let endpoint = script(&mut repo, steps);
    assert_eq!(go(&repo, &["--context-tokens", "10000"]).success(), "done\n");
    assert_compacted(&repo, &endpoint);
}

#[test]
fn the_providers_error_triggers_compaction() {
    let mut repo = repo!();
    let steps = two_steps(&repo, 0).into_iter().chain([status(400, FULL), say("The gist.")]);
    let endpoint = script(&mut repo, steps);
    assert_eq!(go(&repo, &[]).success(), "done\n");
    assert_compacted(&repo, &endpoint);
}

#[test]
fn a_result_that_alone_is_too_large_is_shortened() {
    let mut repo = repo!();
    repo.write("big", format!("FIRST {} LAST", "é ".repeat(5_000)));
    let endpoint = script(&mut repo, [call("view", json!({"path": "big"})), status(400, FULL), status(400, FULL)]);
    go(&repo, &["--context-tokens", "1000"]).success();
    assert!(endpoint.requests()[1].contents("tool")[0].len() > 15_000, "size alone triggers nothing");
    assert!(endpoint.told()[0].len() < 4_000);
    assert_has(&endpoint.told()[0], &["FIRST", "LAST"]);
}

#[test]
fn a_prompt_that_cannot_fit_is_an_error() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, vec![status(400, FULL); 3]);
    let outcome = go(&repo, &[]);
    assert_eq!((outcome.status, endpoint.requests().len()), (3, 1));
    assert_has(&outcome.stderr, &[FULL]);
}
