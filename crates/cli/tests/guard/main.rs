//! `toolbang guard` and `toolbang drift`, driven as clients drive them.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod approval;
mod calls;
mod dialects;
mod drift;

use serde_json::{Value, json};
use toolbang_testkit::{Repo, repo};

fn project() -> Repo {
    let repo = repo!();
    repo.tool("test", &["@param filter string Which tests", "@replaces npm test"], "true");
    repo.tool("deploy", &["@destructive"], "true");
    repo.tool("status", &["@readonly"], "true");
    repo
}

/// The guard's answer, or null for silence.
#[track_caller]
fn answer(repo: &Repo, payload: &Value) -> Value {
    let outcome = repo.run_with(&["guard"], payload.to_string());
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    if outcome.stdout.is_empty() { Value::Null } else { outcome.json() }
}

/// A payload as Claude Code sends it.
fn claude(repo: &Repo, tool: &str, input: &Value) -> Value {
    json!({"hook_event_name": "PreToolUse", "prompt_id": "p", "cwd": repo.cwd, "tool_name": tool, "tool_input": input})
}

/// The decision in an answer to Claude Code, or `pass`.
fn decision(answer: &Value) -> &str {
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("pass")
}

fn judge(repo: &Repo, command: &str) -> String {
    decision(&answer(repo, &claude(repo, "Bash", &json!({"command": command})))).to_owned()
}
