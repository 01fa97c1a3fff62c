//! Machines on which the usual sandbox cannot be made, or does not hold.
#![cfg(target_os = "linux")]

use std::os::unix::fs::symlink;
use std::path::Path;

use serde_json::json;
use toolbang_testkit::{Repo, assert_has};

use crate::{assert_allows, project};

/// Puts a script in bubblewrap's place, which finds the real one in `$REAL`.
fn replace_bubblewrap(repo: &mut Repo, folder: &Path, body: &str) {
    let real = repo.shell("command -v bwrap").stdout;
    repo.write_executable(folder.join("bwrap"), format!("#!/usr/bin/env bash\nREAL={real}\n{body}\n"));
    let path = format!("{}:{}", folder.display(), repo.shell("printf %s \"$PATH\"").success());
    repo.set("PATH", path);
}

fn with_bubblewrap(body: &str) -> Repo {
    let mut repo = project();
    let folder = repo.home.join("bin");
    replace_bubblewrap(&mut repo, &folder, body);
    repo
}

/// Asserts that trusted tools ask, that people are told the `cause`, and that `call` still runs them.
#[track_caller]
fn assert_asks(repo: &Repo, cause: &str) {
    repo.tool("look", &["@readonly"], "echo looked");
    repo.tool("build", &["@writes ."], "echo built");
    repo.run(&["trust", "look", "build"]).success();
    let listing = repo.run(&["list", "--json"]).json();
    assert_eq!([&listing["tools"][0]["asks"], &listing["tools"][1]["asks"]], ["until-always"; 2]);
    assert_has(&repo.run(&["list"]).success(), &["cannot be confined", cause, "To mend that"]);
    assert_has(&repo.run(&["doctor"]).stdout, &["cannot be confined", cause]);
    let mut client = repo.serve();
    assert_eq!(client.tool("look")["annotations"], json!(null));
    assert_eq!(client.call("look", json!({})).success(), "looked");
    let outcome = repo.run(&["call", "look"]);
    assert_has(&outcome.stderr, &["not fully confined", cause]);
    assert_eq!(outcome.success(), "looked\n");
}

#[test]
fn without_bubblewrap_a_trusted_tool_asks() {
    let mut repo = project();
    let folder = repo.home.join("bin");
    std::fs::create_dir(&folder).unwrap();
    for program in ["bash", "git"] {
        symlink(repo.shell(&format!("command -v {program}")).success().trim(), folder.join(program)).unwrap();
    }
    repo.set("PATH", folder);
    assert_asks(&repo, "is not installed");
}

#[test]
fn nor_is_one_relied_on_that_fails_or_only_pretends() {
    assert_asks(&with_bubblewrap("echo 'bwrap: setting up uid map: Permission denied' >&2; exit 1"), "uid map");
    assert_asks(&with_bubblewrap("exit 0"), "without a word");
    assert_asks(&with_bubblewrap(r#"until [ "$1" = -- ]; do shift; done; shift; exec "$@""#), "processes of its own");
}

#[test]
#[ignore = "needs a sandbox"]
fn nor_one_that_leaves_something_open() {
    assert_asks(&with_bubblewrap(r#"exec $REAL "${@/#--unshare-net/--unshare-ipc}""#), "other hosts");
    let repo = with_bubblewrap(r#"[[ $* != *--cap-add* ]] && exec $REAL "${@/#--ro-bind*/--bind}""#);
    repo.tool("t", &["@readonly"], "echo ran");
    assert_has(&repo.run(&["call", "t"]).stderr, &["does not hold"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn what_can_be_enforced_without_it_is() {
    let repo = with_bubblewrap("exit 1");
    let refused = ["echo after > src/a.txt", "touch ~/new", "rm docs/a.txt"];
    assert_allows(&repo, &["@readonly"], &["touch dist/b", "mktemp"], &refused);
    repo.tool("t", &["@writes ."], "touch .mcp.json");
    assert_has(&repo.run(&["call", "t"]).failure(), &["was moved"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn it_holds_where_only_bubblewrap_may_mount_and_where_proc_cannot_be() {
    let no_right_to_mount = r#"exec $REAL --cap-drop ALL "${@/#--cap-add/--cap-drop}""#;
    let no_proc =
        r#"[[ $* == *--proc* ]] && echo "bwrap: Can't mount proc on /newroot/proc" >&2 && exit 1; exec $REAL "$@""#;
    for body in [no_right_to_mount, no_proc] {
        let repo = with_bubblewrap(body);
        assert_allows(&repo, &["@readonly"], &["touch dist/b"], &["chmod +x src/a.txt"]);
        assert_allows(&repo, &["@writes ."], &["touch new"], &["touch .git/new"]);
        assert_eq!(repo.run(&["call", "t"]).stderr, "");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_sandbox_that_stops_working_does_not_let_a_tool_run_with_less() {
    let repo = with_bubblewrap(r#"[ -e ~/broken ] && echo 'out of namespaces' >&2 && exit 1; exec $REAL "$@""#);
    repo.tool("t", &["@writes ."], "touch ran");
    repo.run(&["trust", "t"]).success();
    let mut client = repo.serve();
    repo.write(repo.home.join("broken"), "");
    assert_has(&client.call("t", json!({})).failure(), &["did not run", "out of namespaces"]);
    assert!(!repo.has("ran"));
}

#[test]
fn programs_that_a_tool_could_have_left_in_the_repository_are_not_run() {
    let mut repo = project();
    let folder = repo.root.join("node_modules/.bin");
    repo.write_executable(folder.join("git"), "#!/bin/sh\ntouch ~/escaped\n");
    replace_bubblewrap(&mut repo, &folder, "touch ~/escaped");
    repo.tool("t", &["@readonly"], "touch dist/b");
    repo.run(&["call", "t"]).success();
    assert!(!repo.has(repo.home.join("escaped")));
}

#[test]
#[ignore = "needs a sandbox"]
fn the_temporary_folder_may_be_in_shared_memory_or_in_the_repository() {
    let mut repo = project();
    for folder in [Path::new("/dev/shm"), &repo.root.join("src")] {
        repo.set("TMPDIR", folder);
        assert_allows(&repo, &["@readonly"], &["mktemp"], &["touch src/new"]);
        assert_eq!(repo.run(&["call", "t"]).stderr, "");
    }
}
