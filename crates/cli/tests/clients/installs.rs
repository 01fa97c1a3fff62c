use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Outcome, Repo, assert_has};

use crate::{json, project, tree};

const BINARY: &str = env!("CARGO_BIN_EXE_toolbang");

/// A project whose PATH has no toolbang.
fn project_without_toolbang() -> Repo {
    let mut repo = project();
    let inherited = std::env::var_os("PATH").unwrap();
    let folders = std::env::split_paths(&inherited).filter(|folder| !folder.join("toolbang").exists());
    let path = std::env::join_paths([repo.home.join("bin")].into_iter().chain(folders)).unwrap();
    repo.set("PATH", path);
    repo
}

fn hook(repo: &Repo, command: &Value) -> Outcome {
    let payload = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm test"}});
    Outcome::of(repo.program("sh").args(["-c", command.as_str().unwrap()]), payload.to_string())
}

fn claude_hook(repo: &Repo) -> Outcome {
    hook(repo, &json(repo, ".claude/settings.json")["hooks"]["PreToolUse"][0]["hooks"][0]["command"])
}

#[track_caller]
fn assert_serves(repo: &Repo, file: &str) {
    let entry = &json(repo, file)["mcpServers"]["toolbang"];
    let args = entry["args"].as_array().unwrap().iter();
    let args = args.map(|arg| arg.as_str().unwrap().replace("${workspaceFolder}", &repo.root.to_string_lossy()));
    let mut server = McpClient::start(repo.program(entry["command"].as_str().unwrap()).args(args));
    server.initialize();
    assert_eq!(server.names(), ["migrate", "test"]);
}

#[test]
fn a_projects_own_toolbang_is_found_from_any_folder() {
    for bin in ["node_modules/.bin", ".venv/bin"] {
        let mut repo = project_without_toolbang();
        repo.write(format!("{bin}/other"), "");
        symlink(BINARY, repo.root.join(bin).join("toolbang")).unwrap();
        repo.run(&["init", "--all"]).success();
        repo.run(&["doctor", "--client", "cursor,zed"]).success();
        repo.cwd = repo.write("src/deep/file", "").parent().unwrap().to_owned();
        assert_serves(&repo, ".mcp.json");
        assert_has(&claude_hook(&repo).success(), &[&format!("../../{bin}/toolbang call test")]);
        repo.cwd = repo.home.clone();
        assert_serves(&repo, ".cursor/mcp.json");
    }
}

#[test]
fn a_worktree_without_dependencies_is_guarded_by_the_main_checkouts_toolbang() {
    let mut repo = project_without_toolbang();
    repo.write(".gitignore", "node_modules\n");
    repo.write("node_modules/.bin/other", "");
    symlink(BINARY, repo.root.join("node_modules/.bin/toolbang")).unwrap();
    // An earlier hook of ours gives way to the new one.
    let earlier = r#""$(git rev-parse --show-cdup 2>/dev/null)"node_modules/.bin/toolbang guard 2>/dev/null || true"#;
    let hooks = json!({"hooks": {"PreToolUse": [{"hooks": [{"type": "command", "command": earlier}]}]}});
    repo.write(".claude/settings.json", hooks.to_string());
    repo.run(&["init", "--client", "claude"]).success();
    assert_eq!(json(&repo, ".claude/settings.json")["hooks"]["PreToolUse"].as_array().unwrap().len(), 1);
    repo.shell("git add . && git commit -qm init && git worktree add -q --detach ../fresh").success();
    repo.cwd = repo.root.join("../fresh");
    assert_has(&claude_hook(&repo).success(), &[&format!("{BINARY} call test")]);
}

#[test]
fn a_declared_dependency_counts_before_it_is_installed() {
    let declared = [
        ("package.json", r#"{"devDependencies": {"toolbang": "1"}}"#, "node_modules/.bin/toolbang serve"),
        ("uv.lock", "[[package]]\r\nname = \"toolbang\"\r\n", ".venv/bin/toolbang serve"),
        ("poetry.lock", "[[package]]\nname = \"toolbang\"\n", "poetry run toolbang guard"),
    ];
    for (file, text, command) in declared {
        let repo = project();
        repo.write(file, text);
        repo.run(&["init", "--client", "claude"]).success();
        assert_has(&tree(&repo), &[command]);
    }
}

#[test]
fn a_teammate_without_toolbang_loses_nothing() {
    let repo = project_without_toolbang();
    repo.run(&["init", "--all"]).success();
    assert_eq!(claude_hook(&repo), Outcome { status: 0, stdout: String::new(), stderr: String::new() });
    let cursor = json(&repo, ".cursor/hooks.json");
    assert_eq!(hook(&repo, &cursor["hooks"]["beforeShellExecution"][0]["command"]).success(), "{}\n");
}
