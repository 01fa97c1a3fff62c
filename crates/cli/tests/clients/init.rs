use serde_json::json;
use toolbang_testkit::{assert_has, repo};

use crate::{json, project, tree};

#[test]
fn every_client_gets_the_server_and_what_the_tools_need() {
    let mut repo = project();
    repo.script("report", "#!/usr/bin/env python3\n# @description Report.\nimport os\nos.environ['REPORT_TOKEN']\n");
    repo.set("DATABASE_URL", "postgres://very-private");
    let said = repo.run(&["init", "--all"]).success();
    assert_has(
        &said,
        &["created .zed/settings.json", "/hooks", "claude_desktop_config.json", &repo.root.to_string_lossy()],
    );

    let codex = "[mcp_servers.toolbang]\ncommand = \"toolbang\"\nargs = [\"serve\"]\ntool_timeout_sec = 1230\n\
        env_vars = [\"DATABASE_URL\", \"DEPLOY_KEY\", \"REPORT_TOKEN\", \"SSH_AUTH_SOCK\", \
        \"XDG_CACHE_HOME\", \"XDG_CONFIG_HOME\", \"XDG_DATA_HOME\"]\n";
    assert_eq!(repo.read(".codex/config.toml"), codex);
    let gemini = &json(&repo, ".gemini/settings.json")["mcpServers"]["toolbang"];
    assert_eq!((&gemini["timeout"], &gemini["env"]["DEPLOY_KEY"]), (&json!(1_230_000), &json!("${DEPLOY_KEY:-}")));
    assert_eq!(
        json(&repo, ".mcp.json"),
        json!({"mcpServers": {"toolbang": {"command": "toolbang", "args": ["serve"]}}})
    );
    assert_eq!(json(&repo, "opencode.json")["permission"], json!({"toolbang_*": "ask"}));
    assert_eq!(json(&repo, ".cursor/mcp.json")["mcpServers"]["toolbang"]["args"][2], "${workspaceFolder}");
    assert_eq!(json(&repo, ".vscode/mcp.json")["servers"]["toolbang"]["type"], "stdio");
    assert_eq!(json(&repo, ".zed/settings.json")["context_servers"]["toolbang"]["timeout"], 600);

    let written = tree(&repo);
    for private in ["very-private", &repo.root.to_string_lossy(), env!("CARGO_BIN_EXE_toolbang")] {
        assert!(!written.contains(private), "{private}");
    }
}

#[test]
fn a_second_run_changes_nothing_and_removal_leaves_no_trace() {
    let repo = project();
    let before = tree(&repo);
    repo.run(&["init", "--all"]).success();
    let after = tree(&repo);
    assert!(!repo.run(&["init", "--all"]).success().contains("updated"));
    assert_eq!(tree(&repo), after);
    repo.run(&["init", "--remove"]).success();
    assert_eq!(tree(&repo), before);
}

#[test]
fn a_dry_run_shows_a_diff_that_git_can_apply() {
    let repo = project();
    repo.write("AGENTS.md", "# Rules\n");
    let before = tree(&repo);
    let diff = repo.run(&["init", "--all", "--dry-run"]).success();
    assert_eq!(tree(&repo), before);
    repo.git(&["apply", &repo.write(repo.home.join("init.diff"), diff).to_string_lossy()]);
    assert_eq!(repo.run(&["init", "--all", "--dry-run"]).success(), "Nothing to change.\n");
}

#[test]
fn clients_are_detected_or_named_and_files_go_to_the_projects_top() {
    let mut repo = project();
    repo.set("PATH", "/nowhere");
    repo.write(".zed/tasks.json", "[]");
    repo.write(repo.home.join(".codex/config.toml"), "");
    repo.cwd = repo.write("src/lib.rs", "").parent().unwrap().to_owned();
    repo.run(&["init"]).success();
    assert!(repo.has(".zed/settings.json") && repo.has(".codex/hooks.json") && !repo.has(".mcp.json"));
    repo.run(&["init", "--client", "Claude-Code"]).success();
    repo.run(&["init", "--remove", "--client", "zed,codex"]).success();
    assert!(repo.has(".mcp.json") && repo.has("AGENTS.md") && !repo.has(".codex"));
    assert_has(&repo.run(&["init", "--client", "emacs"]).failure(), &["claude, codex"]);
}

#[test]
fn a_new_variable_or_a_longer_timeout_updates_the_entry() {
    let repo = project();
    repo.run(&["init", "--client", "codex"]).success();
    repo.tool("train", &["@env MODEL_DIR", "@timeout 1h"], "true");
    repo.write(".agents/toolbang.toml", "[servers.db]\ncommand = 'db'\nenv = { KEY = '${DB_KEY}' }\n");
    repo.run(&["init", "--client", "codex"]).success();
    assert_has(&repo.read(".codex/config.toml"), &["\"MODEL_DIR\"", "\"DB_KEY\"", "tool_timeout_sec = 3630"]);
}

#[test]
fn a_repository_without_tools_is_offered_import() {
    let repo = repo!();
    repo.write("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    assert_has(&repo.run(&["init", "--client", "claude"]).stderr, &["toolbang import"]);
    assert!(repo.has(".mcp.json") && !repo.has(".agents"));
}

#[test]
fn the_home_folder_is_no_project() {
    let mut repo = repo!();
    repo.cwd = repo.home.clone();
    assert_has(&repo.run(&["init", "--all"]).failure(), &["home folder"]);
}
