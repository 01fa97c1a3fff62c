//! The files that git, toolbang and agents obey stay as they are, even under `@writes .`.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;
use toolbang_testkit::{assert_has, eventually};

use crate::{assert_allows, call, project};

#[test]
#[ignore = "needs a sandbox"]
fn those_that_exist_cannot_be_changed_removed_or_linked_to() {
    let repo = project();
    let controls = [
        ".git/config",
        ".agents/toolbang.lock.bak",
        ".env",
        ".env.local",
        ".mcp.json",
        ".claude/settings.local.json",
        ".codex/config.toml",
        ".github/hooks/toolbang.json",
        "opencode.json",
        "packages/web/.env.production",
        "packages/web/.Gemini/settings.json",
        "data/clone/.git/config",
        "node_modules/.bin/toolbang",
    ];
    let mut refused = vec!["mv .git old".to_owned(), "git commit --allow-empty -m x".to_owned()];
    for path in controls {
        if !repo.has(path) {
            repo.write(path, "");
        }
        refused.extend([format!("echo >> {path}"), format!("rm {path}"), format!("ln {path} hard")]);
    }
    let refused: Vec<&str> = refused.iter().map(String::as_str).collect();
    assert_allows(&repo, &["@writes ."], &["touch .github/README.md .env.example"], &refused);
    assert_allows(&repo, &["@writes .git .env .claude/settings.local.json"], &["touch node_modules/a"], &refused);
}

#[test]
#[ignore = "needs a sandbox"]
fn what_a_link_leads_to_is_kept_too_and_the_link_comes_back() {
    let repo = project();
    repo.write("config/dev", "A=b\n");
    repo.write("config/claude.json", "{}");
    fs::create_dir(repo.root.join(".claude")).unwrap();
    symlink("config/dev", repo.root.join(".env")).unwrap();
    symlink("../config/claude.json", repo.root.join(".claude/settings.json")).unwrap();
    assert_allows(&repo, &["@writes config"], &["touch config/new"], &["echo > config/dev", "rm config/claude.json"]);
    for body in ["rm .env", "rm .env; echo A=c > .env", "ln -sf src/a.txt .env"] {
        assert_has(&call(&repo, &["@writes ."], body).failure(), &["The link .env was put back"]);
        assert_eq!(repo.read(".env"), "A=b\n");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn one_that_appears_is_moved_aside_and_fails_the_call() {
    for (path, more) in [
        (".mcp.json", ""),
        (".claude/settings.json", ""),
        ("src/deep/er/.agents/tools/x", ""),
        ("packages/web/.env", "chmod a-w packages/web"),
        ("docs/.env", "chmod a-r docs"),
        (".github/hooks/a.json", ""),
        ("docs/.git", ""),
        ("node_modules/.bin/toolbang", ""),
        ("src/build/.env", "echo build >> .gitignore"),
    ] {
        let repo = project();
        repo.write("src/build/a.txt", "");
        let told = call(&repo, &["@writes ."], &format!("mkdir -p $(dirname {path}); echo made > {path}; {more}"));
        assert_has(&told.failure(), &["appeared, and was moved to"]);
        repo.shell("chmod -R u+rw .").success();
        assert!(!repo.has(path), "{path}");
        assert_eq!(repo.shell("grep -rl made --exclude-dir=.git --exclude=t .").stdout, "");
        repo.shell("grep -r made ~/.local/share/toolbang/repositories/*/toolbang-aside-*").success();
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn renaming_its_folder_makes_no_room_for_another() {
    let repo = project();
    repo.write("packages/web/.env", "A=b\n");
    let body = "mv packages/web packages/old; mkdir packages/web; echo A=c > packages/web/.env";
    assert_has(&call(&repo, &["@writes ."], body).failure(), &["packages/web/.env appeared"]);
    assert_eq!(repo.read("packages/old/.env"), "A=b\n");
}

#[test]
#[ignore = "needs a sandbox"]
fn neither_a_timeout_nor_a_background_process_gets_one_through() {
    let repo = project();
    assert_has(&call(&repo, &["@writes .", "@timeout 1s"], "touch .env; sleep 30").failure(), &["Timed out", "moved"]);
    let body = "(while :; do touch .env; done) >/dev/null 2>&1 & until [ -e .env ]; do :; done";
    call(&repo, &["@writes ."], body).failure();
    assert!(!repo.has(".env"));
}

#[test]
#[ignore = "needs a sandbox"]
fn output_and_the_users_own_edits_are_left_alone() {
    let repo = project();
    repo.write(".env", "A=b\n");
    repo.write("dist/.env", "");
    repo.shell("git switch -qc other; touch src/.env.test; git add src; git commit -qm more; git switch -q main")
        .success();
    let body = "rm -rf dist; mkdir dist tmp; cp .env dist/; git init -q tmp/fixture; mkdir docs/.env; touch started
        until [ -e go ]; do sleep 0.01; done";
    repo.tool("t", &["@writes ."], body);
    let mut client = repo.serve();
    let id = client.begin("t", json!({}));
    eventually("it has started", || repo.has("started").then_some(()));
    // This is how editors save.
    fs::rename(repo.write("saved", "A=c\n"), repo.root.join(".env")).unwrap();
    repo.shell("git switch -q other && git worktree add -q trees/new").success();
    repo.write("go", "");
    toolbang_testkit::ToolResult::from_response(&client.response(id)).success();
    assert_eq!([repo.read(".env"), repo.read("dist/.env")], ["A=c\n", "A=b\n"]);
    assert!(repo.has("src/.env.test") && repo.has("trees/new/.git") && repo.has("trees/new/src/.env.test"));
}

#[test]
#[ignore = "needs a sandbox"]
fn toolbangs_own_folders_are_closed_inside_the_repository_too() {
    let mut repo = project();
    repo.set("XDG_DATA_HOME", repo.root.join("state"));
    repo.tool("t", &[], "");
    repo.run(&["trust", "t"]).success();
    assert_allows(&repo, &["@writes ."], &["touch state/other"], &["rm state/toolbang/repositories/*/trust.json"]);
    repo.set("XDG_CONFIG_HOME", repo.root.join("settings"));
    assert_has(&call(&repo, &["@writes ."], "mkdir -p settings/toolbang").failure(), &["settings/toolbang appeared"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn so_is_a_git_directory_of_another_name() {
    let repo = project();
    repo.git(&["init", "--quiet", "--separate-git-dir=.bare"]);
    assert_allows(&repo, &["@writes ."], &["touch new"], &["touch .bare/new", "echo > .git"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_service_leaves_the_dotenv_that_came_after_its_start_and_tells_of_all_else() {
    let repo = project();
    repo.tool("t", &["@writes .", "@service up"], "touch src/.env; echo up; exec sleep 300");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    repo.shell("sleep 0.05; touch .env.local .mcp.json").success();
    let told = client.call("stop_tool", json!({"name": "t"})).success();
    assert_has(&told, &["src/.env appeared", ".mcp.json appeared"]);
    assert!(repo.has(".env.local") && !repo.has("src/.env") && !repo.has(".mcp.json"));
}

#[test]
#[ignore = "needs a sandbox"]
fn installing_the_running_toolbang_is_no_breach() {
    let repo = project();
    call(&repo, &["@writes ."], r#"mkdir -p .venv/bin; cp "$(command -v toolbang)" .venv/bin"#).success();
    assert_allows(&repo, &["@writes ."], &["touch .venv/bin/other"], &["echo >> .venv/bin/toolbang"]);
}
