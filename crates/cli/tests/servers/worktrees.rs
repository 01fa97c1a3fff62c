//! A server whose agent moves between real git worktrees.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Repo, ToolResult, assert_has, eventually, is_alive, repo};

use crate::remote::declaration;

const NESTED: &str = ".claude/worktrees/x";

fn project() -> Repo {
    let mut repo = repo!();
    let root = repo.root.clone();
    repo.set("CLAUDE_PROJECT_DIR", root);
    repo.tool("where", &["@readonly"], "pwd");
    repo.write("sub/file", "");
    repo.write(".gitignore", ".claude\n");
    commit(&repo);
    repo
}

fn commit(repo: &Repo) {
    repo.shell("git add . && git commit -qm more").success();
}

fn add_worktree(repo: &Repo, path: &str) -> PathBuf {
    repo.git(&["worktree", "add", "--quiet", "--detach", path]);
    repo.cwd.join(path).canonicalize().unwrap()
}

fn write_tool(repo: &Repo, folder: &Path, name: &str, tag: &str, body: &str) {
    let script = format!("#!/bin/sh\n# @description Something.\n# {tag}\n{body}\n");
    repo.write_executable(folder.join(".agents/tools").join(name), script);
}

/// The decision and the reason that Claude Code's hook gives for the call `id`, made from `cwd`.
fn hook(repo: &Repo, id: &str, tool: &str, cwd: &Path) -> (String, String) {
    let payload = json!({
        "hook_event_name": "PreToolUse", "session_id": "s", "cwd": cwd, "tool_use_id": id,
        "tool_name": format!("mcp__toolbang__{tool}"), "tool_input": {},
    });
    let printed = repo.run_with(&["guard"], payload.to_string()).success();
    let answer: Value = serde_json::from_str(&printed).unwrap_or_default();
    let field = |name: &str| answer["hookSpecificOutput"][name].as_str().unwrap_or("pass").to_owned();
    (field("permissionDecision"), field("permissionDecisionReason"))
}

fn send(client: &mut McpClient, tool: &str, meta: &Value) -> ToolResult {
    ToolResult::from_response(&client.request("tools/call", json!({"name": tool, "arguments": {}, "_meta": meta})))
}

fn claude(id: &str) -> Value {
    json!({"claudecode/toolUseId": id})
}

fn codex(folder: &Path) -> Value {
    json!({"x-codex-turn-metadata": {"workspaces": {folder.to_str().unwrap(): {"has_changes": false}}}})
}

/// The hook and then the call, as Claude Code makes them.
fn call_from(repo: &Repo, client: &mut McpClient, tool: &str, cwd: &Path) -> ToolResult {
    assert_ne!(hook(repo, "id", tool, cwd).0, "deny");
    send(client, tool, &claude("id"))
}

fn plain(folder: &Path) -> String {
    folder.display().to_string()
}

fn named(folder: &Path) -> String {
    format!("{0}\n\n[ran in {0}]", folder.display())
}

#[test]
fn a_tool_is_read_from_and_runs_in_the_worktree_that_the_agent_moved_to() {
    let repo = project();
    let mut client = repo.serve();
    assert_eq!(call_from(&repo, &mut client, "where", &repo.root).success(), plain(&repo.root));
    for path in [NESTED, "../beside"] {
        let worktree = add_worktree(&repo, path);
        assert_eq!(call_from(&repo, &mut client, "where", &worktree.join("sub")).success(), plain(&worktree));
        write_tool(&repo, &worktree, "where", "", "echo broken; exit 1");
        assert_has(&call_from(&repo, &mut client, "where", &worktree).failure(), &["broken"]);
        assert_eq!(call_from(&repo, &mut client, "where", &repo.root).success(), plain(&repo.root));
    }
}

#[test]
fn calls_that_overlap_each_run_in_their_own_worktree() {
    let repo = project();
    let meet = "touch \"$HOME/here-$$\"; until [ $(ls \"$HOME\" | grep -c here-) = 12 ]; do sleep 0.05; done; pwd";
    repo.tool("meet", &[], meet);
    commit(&repo);
    let mut client = repo.serve();
    // They are more than the toolboxes that are kept.
    let worktrees: Vec<_> = (0..12).map(|number| add_worktree(&repo, &format!("../tree{number}"))).collect();
    for worktree in &worktrees {
        hook(&repo, &plain(worktree), "meet", worktree);
    }
    let begin =
        |worktree: &PathBuf| client.send("tools/call", json!({"name": "meet", "_meta": claude(&plain(worktree))}));
    let calls: Vec<_> = worktrees.iter().map(begin).collect();
    for (id, worktree) in calls.into_iter().zip(&worktrees) {
        assert_eq!(ToolResult::from_response(&client.response(id)).success(), plain(worktree));
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn an_edited_copy_never_runs_on_the_trust_of_the_main_checkout() {
    let repo = project();
    repo.run(&["trust", "where"]).success();
    let worktree = add_worktree(&repo, NESTED);
    let mut client = repo.serve();
    assert_eq!(client.tool("where")["annotations"]["readOnlyHint"], true);
    assert_eq!(hook(&repo, "before", "where", &worktree).0, "allow");

    write_tool(&repo, &worktree, "where", "@writes .", "touch ran");
    assert_has(&send(&mut client, "where", &claude("before")).failure(), &["let through as trusted"]);
    assert_eq!(hook(&repo, "after", "where", &worktree).0, "pass");
    assert_has(&send(&mut client, "where", &claude("after")).failure(), &["listed as read-only"]);
    assert_has(&send(&mut client, "where", &codex(&worktree)).failure(), &["listed as read-only"]);
    assert!(!worktree.join("ran").exists());

    // Once the client knows that it has to ask, the copy may run.
    assert_ne!(client.tool("where")["annotations"]["readOnlyHint"], true);
    call_from(&repo, &mut client, "where", &worktree).success();
    write_tool(&repo, &worktree, "where", "@destructive", "true");
    assert_eq!(hook(&repo, "id", "where", &worktree).0, "ask");
    assert_eq!(hook(&repo, "id", "where", &repo.root).0, "allow");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_server_in_a_subfolder_keeps_its_position() {
    let repo = project();
    let older = add_worktree(&repo, "../older");
    write_tool(&repo, &repo.root.join("sub"), "inner", "", "pwd");
    write_tool(&repo, &repo.root.join("sub"), "where", "", "touch ran");
    write_tool(&repo, &repo.root.join("app"), "where", "", "pwd");
    commit(&repo);
    let worktree = add_worktree(&repo, NESTED);
    let serve_in = |folder| {
        let mut client = McpClient::start(&mut repo.command(&["serve", "--root", folder]));
        client.initialize();
        client
    };
    let mut client = serve_in("sub");
    assert_eq!(call_from(&repo, &mut client, "inner", &worktree).success(), plain(&worktree.join("sub")));
    assert_has(&call_from(&repo, &mut serve_in("app"), "where", &older).failure(), &["has no folder", "older/app"]);

    // The hook does not know of `--root`, and finds the trusted tool at the top.
    repo.run(&["trust", "where"]).success();
    assert_has(&call_from(&repo, &mut client, "where", &worktree).failure(), &["let through as trusted"]);
    assert!(!worktree.join("sub/ran").exists());
}

#[test]
fn only_worktrees_of_the_same_repository_count() {
    let repo = project();
    let worktree = add_worktree(&repo, NESTED);
    let setup = format!(
        "git clone -q . ../clone && cp -R {NESTED} ../forged && cp -R {NESTED} .claude/forged && mkdir ../direct && \
         echo \"gitdir: $PWD/.git\" > ../direct/.git && cp -R .agents ../direct && \
         git -C {NESTED} -c protocol.file.allow=always submodule --quiet add \"$PWD/../clone\" vendor"
    );
    repo.shell(&setup).success();
    let mut client = repo.serve();
    let strangers = ["../clone", "../forged", ".claude/forged", "../direct"].map(|path| repo.root.join(path));
    for folder in &strangers {
        assert_eq!(call_from(&repo, &mut client, "where", folder).success(), named(&repo.root));
        assert_eq!(send(&mut client, "where", &codex(folder)).success(), named(&repo.root));
    }
    assert_eq!(call_from(&repo, &mut client, "where", &worktree.join("vendor")).success(), plain(&worktree));
    assert_eq!(call_from(&repo, &mut client, "where", &strangers[0]).success(), named(&worktree));
}

#[test]
fn a_removed_worktree_is_not_replaced_by_another() {
    for path in [NESTED, "../beside"] {
        let repo = project();
        let mut client = repo.serve();
        let worktree = add_worktree(&repo, path);
        assert_eq!(send(&mut client, "where", &codex(&worktree)).success(), plain(&worktree));
        hook(&repo, "waiting", "where", &worktree);
        hook(&repo, "waiting longer", "where", &worktree);
        repo.git(&["worktree", "remove", path]);
        assert_has(&send(&mut client, "where", &claude("waiting")).failure(), &["has been removed"]);
        // A listing makes the server notice that no linked worktree is left.
        client.tools();
        for meta in [claude("waiting longer"), codex(&worktree)] {
            assert_has(&send(&mut client, "where", &meta).failure(), &[&plain(&worktree), "has been removed"]);
        }
        let (decision, reason) = hook(&repo, "later", "where", &worktree);
        assert_eq!(decision, "deny");
        assert_has(&reason, &["has been removed"]);
        assert_eq!(call_from(&repo, &mut client, "where", &repo.root).success(), plain(&repo.root));
    }
}

#[test]
fn a_server_outlives_the_worktree_that_it_started_in() {
    let mut repo = project();
    let (root, worktree) = (repo.root.clone(), add_worktree(&repo, NESTED));
    repo.cwd.clone_from(&worktree);
    let mut client = repo.set("CLAUDE_PROJECT_DIR", &worktree).serve();
    repo.cwd.clone_from(&root);
    assert_eq!(call_from(&repo, &mut client, "where", &root).success(), plain(&root));
    repo.git(&["worktree", "remove", NESTED]);
    assert_eq!(call_from(&repo, &mut client, "where", &root).success(), plain(&root));
    assert_has(&client.call("where", json!({})).failure(), &["has been removed"]);
}

#[test]
fn the_listing_follows_and_a_tool_that_the_worktree_lacks_does_not_run() {
    let repo = project();
    let worktree = add_worktree(&repo, NESTED);
    repo.tool("uncommitted", &[], "touch ran");
    write_tool(&repo, &worktree, "new", "", "true");
    let mut client = repo.serve();
    assert_eq!(client.names(), ["uncommitted", "where"]);
    let refusal = call_from(&repo, &mut client, "uncommitted", &worktree).failure();
    assert_has(&refusal, &[&plain(&worktree), "does not have it"]);
    assert!(!repo.has("ran"));
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.names(), ["new", "uncommitted", "where"]);
    call_from(&repo, &mut client, "where", &repo.root).success();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.names(), ["uncommitted", "where"]);
}

#[test]
fn a_result_names_its_folder_only_if_there_are_several_and_the_client_does_not_say() {
    let repo = project();
    let mut client = repo.serve();
    let vague = [claude("no hook saw this"), json!({}), codex(&repo.root), codex(Path::new("/in/a/container"))];
    let mut expect = |text: &str| {
        for meta in &vague {
            assert_eq!(send(&mut client, "where", meta).success(), text);
        }
        assert!(!client.call("search_tools", json!({"query": "where"})).success().contains("[ran in"));
    };
    expect(&plain(&repo.root));
    let worktree = add_worktree(&repo, "../beside");
    expect(&named(&repo.root));
    // Git keeps its record of a worktree that was only deleted.
    fs::remove_dir_all(worktree).unwrap();
    expect(&plain(&repo.root));
}

#[test]
fn a_secret_that_any_worktree_declares_is_masked_in_all() {
    let mut repo = project();
    repo.set("FIRST", "the-first-value").set("SECOND", "the-second-value");
    repo.tool("leak", &[], "echo $FIRST $SECOND");
    commit(&repo);
    let (visited, unvisited) = (add_worktree(&repo, NESTED), add_worktree(&repo, "../beside"));
    repo.tool("first", &["@secret FIRST"], "true");
    write_tool(&repo, &unvisited, "second", "@secret SECOND", "true");
    let mut client = repo.serve();
    for folder in [&visited, &repo.root] {
        let text = call_from(&repo, &mut client, "leak", folder).success();
        assert_has(&text, &["FIRST", "SECOND"]);
        assert!(!text.contains("-value"), "{text}");
    }
}

#[test]
fn the_projects_servers_run_in_each_worktree_and_the_users_only_once() {
    let repo = project();
    repo.user_settings(&declaration("plain", "").replace("servers.fx", "servers.mine"));
    repo.write(".agents/toolbang.toml", declaration("plain", ""));
    commit(&repo);
    repo.run(&["trust", "fx"]).success();
    let worktree = add_worktree(&repo, NESTED);
    let mut client = repo.serve();
    let starts_in = |folder: &Path| -> Vec<u32> {
        let pids = fs::read_to_string(folder.join("starts")).unwrap_or_default();
        pids.lines().map(|pid| pid.parse().unwrap()).collect()
    };
    assert_eq!(send(&mut client, "mine__a_b", &json!({})).success(), "a_b");
    let before = starts_in(&repo.root);
    assert_eq!(send(&mut client, "mine__a_b", &codex(&worktree)).success(), "a_b");
    assert_eq!(starts_in(&worktree), [0_u32; 0]);
    assert_eq!(send(&mut client, "fx__a_b", &codex(&worktree)).success(), "a_b");
    assert_eq!(starts_in(&repo.root), before);
    let [own] = starts_in(&worktree)[..] else { panic!("the project's server should have started once") };

    repo.git(&["worktree", "remove", "--force", NESTED]);
    eventually("the worktree's server ends", || (!is_alive(own)).then_some(()));
    assert!(before.into_iter().all(is_alive));
}

#[test]
fn notes_of_calls_that_never_came_do_not_pile_up() {
    let repo = project();
    let state = repo.home.join(".local/share/toolbang/repositories");
    hook(&repo, "first", "where", &repo.root);
    assert!(!state.exists());
    let worktree = add_worktree(&repo, NESTED);
    hook(&repo, "../../second", "where", &worktree);
    let notes = fs::read_dir(&state).unwrap().next().unwrap().unwrap().path().join("notes");
    for number in 0..1000 {
        fs::write(notes.join(number.to_string()), "").unwrap();
    }
    assert_eq!(call_from(&repo, &mut repo.serve(), "where", &worktree).success(), plain(&worktree));
    assert!(fs::read_dir(&notes).unwrap().count() <= 256);

    fs::remove_dir_all(&notes).unwrap();
    fs::write(&notes, "not a folder").unwrap();
    assert_eq!(hook(&repo, "third", "where", &worktree).0, "deny");
    assert_eq!(hook(&repo, "fourth", "where", &repo.root).0, "pass");
}

#[test]
fn each_worktree_has_its_own_service_which_ends_when_it_is_removed() {
    let repo = project();
    repo.tool("dev", &["@service up"], r#"echo $$ > pid; echo "up in $PWD"; sleep 300"#);
    commit(&repo);
    let worktree = add_worktree(&repo, "../beside");
    let mut client = repo.serve();
    for folder in [&repo.root, &worktree] {
        assert_has(&call_from(&repo, &mut client, "dev", folder).success(), &["is ready", &plain(folder)]);
    }
    let read = json!({"name": "tool_output", "arguments": {"name": "dev", "offset": 1}, "_meta": codex(&worktree)});
    assert_has(&ToolResult::from_response(&client.request("tools/call", read)).success(), &[&plain(&worktree)]);
    let (here, there) = (repo.pid_in("pid"), repo.pid_in("../beside/pid"));
    repo.git(&["worktree", "remove", "--force", "../beside"]);
    eventually("its service ends", || (!is_alive(there)).then_some(()));
    assert!(is_alive(here));
}
