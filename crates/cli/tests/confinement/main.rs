//! What a `@readonly` or `@writes` tool can and cannot do. All but a few of these need bubblewrap, or macOS.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod controls;
mod files;
mod machines;
mod processes;
mod sockets;

use serde_json::json;
use toolbang_testkit::{Repo, ToolResult, repo};

/// A committed project with sources, ignored build output and ignored data.
fn project() -> Repo {
    let repo = repo!();
    repo.write(".gitignore", "dist/\nnode_modules\ndata/\ntmp/\n.env\n");
    for file in ["src/a.txt", "docs/a.txt", "dist/a.txt", "data/a.txt", "packages/web/dist/a.txt"] {
        repo.write(file, "before\n");
    }
    repo.git(&["add", "--all"]);
    repo.git(&["commit", "--quiet", "--message=start"]);
    repo
}

/// Calls a tool with these `tags` and this `body` over MCP.
fn call(repo: &Repo, tags: &[&str], body: &str) -> ToolResult {
    repo.tool("t", tags, body);
    repo.serve().call("t", json!({}))
}

/// Those of the `commands` that succeed in a tool with these `tags`.
fn possible(repo: &Repo, tags: &[&str], commands: &[&str]) -> Vec<String> {
    let attempt =
        |command: &&str| format!("({command}) >/dev/null 2>&1 && echo {}\n", shlex::try_quote(command).unwrap());
    let body: String = commands.iter().map(attempt).collect();
    repo.tool("t", tags, &format!("{body}true"));
    repo.run(&["call", "t"]).success().lines().map(str::to_owned).collect()
}

/// Asserts that of all these commands, just the `allowed` ones succeed.
#[track_caller]
fn assert_allows(repo: &Repo, tags: &[&str], allowed: &[&str], refused: &[&str]) {
    assert_eq!(possible(repo, tags, &[refused, allowed].concat()), allowed);
}
