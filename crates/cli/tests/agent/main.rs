//! `toolbang run`, driven as a user would, with only the model scripted.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod builtins;
mod catalog;
mod conversation;
mod decisions;
mod dialects;
mod endpoint;
mod output;
mod permission;
mod providers;
mod secrets;
mod services;
mod terminal;
mod wire;

use serde_json::Value;
use toolbang_testkit::{Outcome, Repo};

use crate::endpoint::{Endpoint, Step};

/// Makes a model that takes `steps` the one that `repo` uses.
fn script(repo: &mut Repo, steps: impl IntoIterator<Item = Step>) -> Endpoint {
    let endpoint = Endpoint::start(steps);
    repo.set("LOCAL_API_URL", &endpoint.url).set("TOOLBANG_MODEL", "local:scripted");
    endpoint
}

/// Runs the agent on the prompt "go".
fn go(repo: &Repo, flags: &[&str]) -> Outcome {
    repo.run_with(&[&["run"], flags].concat(), "go")
}

/// What a model that takes `steps` is told about its calls.
fn told(repo: &mut Repo, flags: &[&str], steps: impl IntoIterator<Item = Step>) -> Vec<String> {
    let endpoint = script(repo, steps);
    go(repo, flags).success();
    endpoint.told()
}

fn events(stdout: &str) -> Vec<Value> {
    stdout.lines().map(|line| serde_json::from_str(line).unwrap()).collect()
}
