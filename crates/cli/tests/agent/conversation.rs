//! Saving, resuming and compacting.

use std::os::unix::fs::PermissionsExt;
use std::process::{Child, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use toolbang_testkit::{Repo, assert_has, eventually, is_alive, repo};

use crate::endpoint::{Endpoint, Step, call, say, status};
use crate::wire::{Said, THOUGHT};
use crate::{events, go, script};

const FULL: &str = "This model's maximum context length is 4096 tokens.";

/// A run that is in the middle of a call, and the id of the tool's process.
fn mid_call(repo: &mut Repo) -> (Child, u32, Endpoint) {
    repo.tool("slow", &[], "echo $$ > pid; exec sleep 60");
    let endpoint = script(repo, [call("slow", json!({}))]);
    let mut command = repo.command(&["run", "--allow", "slow", "first"]);
    let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::null()).spawn().unwrap();
    (child, repo.pid_in("pid"), endpoint)
}

fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.cast_signed()).unwrap(), signal).unwrap();
}

#[test]
fn resume_works_after_a_kill_in_the_middle_of_a_call() {
    let mut repo = repo!();
    let (mut child, tool, endpoint) = mid_call(&mut repo);
    assert_has(&repo.run(&["run", "--resume"]).failure(), &["open in another"]);
    child.kill().unwrap();
    child.wait().unwrap();

    assert_eq!(repo.run(&["run", "--resume"]).success(), "done\n");
    signal(tool, Signal::KILL);
    assert_eq!(endpoint.last().contents("user"), ["first"]);
    assert_has(&endpoint.told()[0], &["may have run"]);
}

#[test]
fn a_signal_ends_the_running_tool() {
    let mut repo = repo!();
    let (mut child, tool, _) = mid_call(&mut repo);
    signal(child.id(), Signal::TERM);
    assert_eq!(child.wait().unwrap().code(), Some(143));
    eventually("the tool is gone", || (!is_alive(tool)).then_some(()));
}

#[test]
fn a_conversation_is_private_and_resumed_by_its_id() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, [Step::Reply(Said { thinks: true, ..Said::text("one") })]);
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

fn two_steps(repo: &Repo, extra_tokens: u64) -> [Step; 2] {
    repo.write("old", "early finding");
    repo.write("new", "late finding");
    let second = Said { extra_tokens, ..Said::default().call("view", r#"{"path": "new"}"#) };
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
