use toolbang_testkit::{Repo, assert_has};

use crate::project;

#[track_caller]
fn complaints(repo: &Repo) -> String {
    let outcome = repo.run(&["doctor"]);
    assert_eq!(outcome.status, 1, "{outcome:#?}");
    outcome.stdout
}

#[test]
fn the_server_starts_for_every_client_after_init() {
    let repo = project();
    assert_has(&complaints(&repo), &["no client is set up", "toolbang init"]);
    repo.run(&["init", "--all"]).success();
    assert_eq!(repo.run(&["doctor"]).stdout.matches("the server starts and lists 2 tools").count(), 7);
}

#[test]
fn what_has_gone_stale_is_named_with_its_fix() {
    let repo = project();
    repo.run(&["init", "--client", "gemini,claude"]).success();
    repo.tool("train", &["@secret *HUB_TOKEN", "@timeout 1h"], "true");
    repo.write(".claude/settings.json", r#"{"permissions": {"allow": ["mcp__toolbang__*"]}}"#);
    let expected = [
        "`train` cannot run: it needs HUB_TOKEN",
        "does not pass on the variables HUB_TOKEN",
        "below the 3630 s",
        "toolbang init --client gemini",
        ".claude/settings.json lacks",
        "approves tools by name",
    ];
    assert_has(&complaints(&repo), &expected);
}

#[test]
fn a_toolbang_that_is_not_on_path_is_reported() {
    let mut repo = project();
    repo.run(&["init", "--client", "claude"]).success();
    repo.set("PATH", "/nowhere");
    assert_has(&complaints(&repo), &["`toolbang` is not on PATH (/nowhere)", "interpreter `bash` was not found"]);
}

#[test]
fn a_command_that_init_did_not_write_is_never_started() {
    let repo = project();
    repo.write(".mcp.json", r#"{"mcpServers": {"toolbang": {"command": "touch", "args": ["started"]}}}"#);
    assert_has(&complaints(&repo), &["starts `touch started`, not `toolbang serve`"]);
    assert!(!repo.has("started"));
}

#[test]
fn codex_must_have_approved_this_very_hook() {
    let repo = project();
    repo.run(&["init", "--client", "codex"]).success();
    let approve = |hash: &str| {
        let root = repo.root.display();
        let key = format!("{root}/.codex/hooks.json:pre_tool_use:0:0");
        let settings =
            format!("projects.'{root}'.trust_level = 'trusted'\nhooks.state.'{key}'.trusted_hash = '{hash}'");
        repo.write(repo.home.join(".codex/config.toml"), settings);
    };
    approve("sha256:of-an-older-hook");
    assert_has(&complaints(&repo), &["hook is not approved", "/hooks"]);
    // What Codex 0.177.4 records for the hook that `init` writes.
    approve("sha256:d154837f0b7ba30f0018db4e7ce59a8bfc1571744945ecbd7bfae3ba5e3b6e8d");
    repo.run(&["doctor"]).success();
}

#[test]
fn a_server_or_guard_that_is_switched_off_is_reported() {
    let repo = project();
    repo.run(&["init", "--client", "claude,gemini,opencode"]).success();
    repo.write(".claude/settings.local.json", r#"{"disabledMcpjsonServers": ["toolbang"]}"#);
    let gemini = r#"{"mcp": {"allowed": ["other"], "excluded": ["toolbang"]}, "hooksConfig": {"enabled": false}}"#;
    repo.write(repo.home.join(".gemini/settings.json"), gemini);
    let mut opencode = crate::json(&repo, "opencode.json");
    opencode["mcp"]["toolbang"]["enabled"] = false.into();
    opencode["agent"]["bold"]["permission"]["*"] = "allow".into();
    opencode["agent"]["wary"]["permission"] = serde_json::json!({"*": "allow", "toolbang_*": "ask"});
    repo.write("opencode.json", opencode.to_string());

    let report = complaints(&repo);
    let settings = ["disabledMcpjsonServers", "mcp.allowed", "mcp.excluded", "hooksConfig.enabled", "`enabled`"];
    assert_has(&report, &settings);
    assert!(report.contains("agent.bold.permission") && !report.contains("wary"), "{report}");
}

#[test]
fn files_that_git_ignores_are_named() {
    let repo = project();
    repo.write(".gitignore", ".claude/\n");
    let outcome = repo.run(&["init", "--client", "claude"]);
    assert_has(&outcome.stderr, &["git ignores .claude/settings.json"]);
    assert!(!outcome.stdout.contains("Commit these files") && !outcome.stderr.contains(".mcp.json"));
    assert_has(&repo.run(&["doctor"]).stdout, &["git ignores .claude/settings.json"]);
    repo.git(&["add", "--force", ".claude"]);
    assert!(!repo.run(&["doctor"]).stdout.contains("git ignores"));
}

#[test]
fn an_interpreter_is_looked_for_where_the_script_names_it() {
    let repo = project();
    repo.run(&["init", "--client", "claude"]).success();
    let own_shell = repo.write_executable(repo.home.join("opt/mysh"), "#!/bin/sh\n");
    repo.script("mine", format!("#!{}\n# @desc D.\n", own_shell.display()));
    repo.run(&["doctor"]).success();
    repo.script("lost", "#!/nowhere/bash\n# @desc D.\n");
    assert_has(&complaints(&repo), &["`lost` cannot run", "/nowhere/bash"]);
}

#[test]
fn a_large_claude_json_is_read() {
    let repo = project();
    repo.run(&["init", "--client", "claude"]).success();
    let projects = serde_json::json!({repo.root.to_str().unwrap(): {"disabledMcpServers": ["toolbang"]}});
    repo.write(
        repo.home.join(".claude.json"),
        format!(r#"{{"history": "{}", "projects": {projects}}}"#, "x".repeat(2 << 20)),
    );
    assert_has(&repo.run(&["doctor"]).stdout, &["disabledMcpServers"]);
}
