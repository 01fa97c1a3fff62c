//! `toolbang init` and `toolbang doctor`. scripts/real-clients checks the same files in the real clients.
#![allow(clippy::unwrap_used, reason = "a panic is how a test fails")]

mod doctor;
mod existing;
mod init;
mod installs;

use serde_json::Value;
use toolbang_testkit::{Repo, repo};

fn project() -> Repo {
    let repo = repo!();
    repo.tool("migrate", &["@secret DATABASE_URL", "@timeout 20m"], "region=eu; echo \"$region $DEPLOY_KEY $HOME\"");
    repo.tool("test", &["@replaces npm test"], "true");
    repo
}

fn json(repo: &Repo, path: &str) -> Value {
    serde_json::from_str(&repo.read(path)).unwrap()
}

/// Every folder, and every file with its content.
fn tree(repo: &Repo) -> String {
    repo.shell("find . -name .git -prune -o -print | sort | while read -r path; do echo \"$path\"; [ -d \"$path\" ] || cat \"$path\"; done").success()
}
