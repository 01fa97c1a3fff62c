//! `toolbang search` and the ranking behind `search_tools`, through the binary.

#![expect(clippy::unwrap_used, reason = "a test's helpers fail as the test does")]

mod command;
mod download;
mod meaning;

use std::path::PathBuf;

use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Repo, repo};

const TOOLS: [(&str, &str); 6] = [
    ("deploy", "Ship the current build to production."),
    ("lint", "Check source code for style mistakes."),
    ("migrate", "Apply pending database migrations."),
    ("notify", "Send a chat message to the team."),
    ("thumbnail", "Resize an image."),
    ("weather", "Get the forecast for a city."),
];

fn stocked() -> Repo {
    let repo = repo!();
    for (name, description) in TOOLS {
        write_tool(&repo, name, description);
    }
    repo
}

fn write_tool(repo: &Repo, name: &str, description: &str) {
    repo.script(name, format!("#!/bin/sh\n# @description {description}\n"));
}

fn names(list: &Value) -> Vec<String> {
    list.as_array().unwrap().iter().map(|entry| entry["name"].as_str().unwrap().to_owned()).collect()
}

/// The tools that the command finds, without a complaint.
#[track_caller]
fn found(repo: &Repo, query: &str) -> Vec<String> {
    let outcome = repo.run(&["search", "--json", query]);
    assert_eq!((outcome.status, outcome.stderr.as_str()), (0, ""));
    names(&outcome.json()["tools"])
}

fn found_over_mcp(client: &mut McpClient, query: &str) -> Vec<String> {
    let text = client.call("search_tools", json!({"query": query})).success();
    names(&serde_json::from_str::<Value>(&text).unwrap()["tools"])
}

fn search_folder(repo: &Repo) -> PathBuf {
    repo.home.join(".cache/toolbang/search")
}
