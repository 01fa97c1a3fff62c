//! Where a confined tool can write.

use std::ffi::OsStr;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::symlink;

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, eventually};

use crate::{assert_allows, call, project};

const CHANGES_TO_SOURCES: [&str; 8] = [
    "echo after > src/a.txt",
    "rm docs/a.txt",
    "touch new",
    "mkdir src/new",
    "chmod +x src/a.txt",
    "touch -t 200001010000 src/a.txt",
    "mv src dist/",
    "ln src/a.txt dist/hard",
];

fn status(repo: &Repo) -> String {
    repo.git(&["status", "--porcelain", "--ignored", "--", ":!.agents"])
}

#[test]
#[ignore = "needs a sandbox"]
fn readonly_writes_only_temporary_files_and_ignored_build_folders() {
    let repo = project();
    let outside = repo.write("../outside.txt", "readable\n");
    let read_outside = format!("grep readable '{}'", outside.display());
    let allowed = [
        &read_outside,
        "echo a > \"$(mktemp)\"",
        "echo a > /dev/null",
        "python3 -c 'import multiprocessing; multiprocessing.Lock()'",
        "echo a > dist/a.txt && chmod +x dist/a.txt && mkdir dist/b && mv dist/a.txt dist/b",
        "echo a > packages/web/dist/a.txt",
        "git status",
    ];
    let elsewhere = ["echo a > data/a.txt", "touch ~/new", "touch ../new", "touch \"$TMPDIR/../new\""];
    assert_allows(&repo, &["@readonly"], &allowed, &[&CHANGES_TO_SOURCES[..], &elsewhere].concat());
}

#[test]
#[ignore = "needs a sandbox"]
fn a_large_repository_is_held_to_the_same() {
    let repo = project();
    for number in 0..150 {
        repo.write(format!("packages/{number}/node_modules/a"), "");
        repo.write(format!("packages/{number}/.env"), "");
    }
    let in_each = "for package in packages/[0-9]*; do touch $package/node_modules/b || exit; done";
    assert_allows(&repo, &["@readonly"], &[in_each], &["chmod 777 packages/7", "touch packages/7/new"]);
    assert_allows(&repo, &["@writes ."], &[in_each, "touch packages/7/new"], &["echo A=b > packages/149/.env"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_build_folder_is_one_that_git_ignores_whole() {
    let repo = project();
    repo.write("lib/dist/tracked.js", "");
    repo.git(&["add", "--force", "lib/dist"]);
    repo.write("src/build/new.ts", "");
    repo.write("kept/.gitignore", "!dist\n");
    repo.write("kept/dist/a", "");
    repo.write("saved/.gitignore", "\u{feff}# Output\r\n\r\n/out\r\n");
    repo.write("saved/out/a", "");
    repo.write(".mypy_cache/.gitignore", "*\n");
    repo.write(".git/info/exclude", "coverage\n");
    repo.write("coverage/a", "");
    let allowed = ["touch saved/out/b", "touch .mypy_cache/b", "touch coverage/b"];
    assert_allows(&repo, &["@readonly"], &allowed, &["touch lib/dist/b", "touch src/build/b", "touch kept/dist/b"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn writes_opens_its_paths_and_no_others() {
    let repo = project();
    let allowed = [
        "echo a > src/a.txt",
        "echo a > 'my notes/new'",
        "echo a > reports/all.json",
        "touch dist/b .github/workflows/a",
    ];
    let tags = ["@writes ./src, 'my notes/' .github/workflows", "@writes reports/all.json # for the dashboard"];
    assert_allows(&repo, &tags, &allowed, &["echo a > docs/a.txt", "touch new", "touch reports/other"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn the_whole_repository_can_be_rebuilt() {
    let repo = project();
    let allowed = ["rm -rf dist && mkdir dist && touch dist/b", "touch new", "mv docs manual", "chmod +x src/a.txt"];
    assert_allows(&repo, &["@writes ."], &allowed, &["touch ~/new", "touch ../new"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn paths_start_at_the_tools_own_folder() {
    let mut repo = project();
    let script = |tag: &str| format!("#!/bin/sh\n# @description Writes.\n# {tag}\ntouch src/b; touch ../../src/b\n");
    repo.write_executable("packages/web/.agents/tools/own", script("@writes src"));
    repo.write_executable("packages/web/.agents/tools/all", script("@writes ."));
    repo.cwd = repo.root.join("packages/web");
    repo.run(&["call", "own"]).failure();
    assert!(repo.has("packages/web/src/b") && !repo.has("src/b"));
    repo.run(&["call", "all"]).success();
}

#[test]
#[ignore = "needs a sandbox"]
fn no_link_leads_out() {
    let mut repo = project();
    symlink(&repo.home, repo.root.join("node_modules")).unwrap();
    symlink(&repo.home, repo.root.join("out")).unwrap();
    repo.set("GOCACHE", repo.root.join("out"));
    repo.set("UV_CACHE_DIR", repo.home.clone());
    let refused =
        ["touch node_modules/new", "touch out/new", "ln -s ~ dist/home && touch dist/home/new", "touch ~/new"];
    for tags in [&["@readonly"][..], &["@writes out node_modules ../home"], &["@writes ."]] {
        assert_allows(&repo, tags, &["rm dist/home"], &refused);
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn toolchains_caches_are_open_and_their_programs_are_not() {
    let mut repo = project();
    for file in [".cache/uv/a", ".cache/pre-commit/a", ".cache/toolbang/a", ".cargo/registry/a", ".cargo/bin/a"] {
        repo.write(repo.home.join(file), "");
    }
    repo.set("GOCACHE", repo.home.join("moved"));
    let allowed = ["touch ~/.cache/uv/b", "touch ~/.cargo/registry/b", "touch ~/moved/b"];
    let refused =
        ["touch ~/.cache/b", "touch ~/.cache/pre-commit/b", "touch ~/.cache/toolbang/b", "touch ~/.cargo/bin/b"];
    assert_allows(&repo, &["@readonly"], &allowed, &refused);
}

#[test]
#[ignore = "needs a sandbox"]
fn nothing_is_left_behind() {
    let repo = project();
    repo.write("pyproject.toml", "");
    repo.write("Cargo.toml", "");
    repo.write(".git/info/exclude", "/target\n");
    let names = || fs::read_dir(&repo.root).unwrap().count();
    repo.tool("t", &[], "");
    let before = (names(), status(&repo));
    let temporary =
        call(&repo, &["@writes reports/daily/ summary.md"], "touch \"$TMPDIR/a\"; echo \"$TMPDIR\"").success();
    assert_eq!((names(), status(&repo)), before);
    assert!(!repo.has(temporary.trim()));

    // A cache that a toolchain needs is there for it, and stays once it is used.
    call(&repo, &["@readonly"], "touch .ruff_cache/a target/a").success();
    assert_eq!(repo.git(&["status", "--porcelain", "--", ".ruff_cache", "target"]), "");
    assert!(repo.has(".ruff_cache/a") && !repo.has(".mypy_cache"));
}

#[test]
#[ignore = "needs a sandbox"]
fn a_call_that_ends_does_not_take_an_empty_cache_from_another() {
    let repo = project();
    repo.write("pyproject.toml", "");
    let wait_for = |file: &str| format!("touch dist/$OCTOMIND_TOOL_NAME; until [ -e {file} ]; do sleep 0.01; done");
    repo.tool("first", &["@writes reports/"], &wait_for("dist/second"));
    repo.tool("second", &["@writes reports/"], &format!("{}; touch .ruff_cache/a", wait_for("go")));
    let mut client = repo.serve();
    let first = client.begin("first", json!({}));
    eventually("the first has started", || repo.has("dist/first").then_some(()));
    let second = client.begin("second", json!({}));
    client.response(first);
    repo.write("go", "");
    client.response(second);
    assert!(repo.has(".ruff_cache/a") && !repo.has("reports"));
}

#[test]
#[ignore = "needs a sandbox"]
fn a_file_that_was_made_for_the_call_does_not_pass_for_built() {
    let repo = project();
    repo.write("Makefile", "all.txt: src/a.txt\n\tcat src/a.txt > all.txt\n");
    call(&repo, &["@writes all.txt"], "make").success();
    assert_eq!(repo.read("all.txt"), "before\n");
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn a_name_need_not_be_text() {
    let repo = project();
    repo.write(OsStr::from_bytes(b"caf\xe9/dist/a"), "");
    assert_allows(&repo, &["@readonly"], &["touch caf*/dist/a"], &[]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_refusal_names_the_tag_and_an_ordinary_failure_does_not() {
    let repo = project();
    let told = call(&repo, &["@writes docs"], "printf start; touch src/b").failure();
    assert_has(&told, &["[toolbang: `t` is confined: it may write only docs,", "`@writes PATH`"]);
    assert_has(&call(&repo, &["@writes ."], "touch ~/new").failure(), &["no tag opens"]);
    assert_has(&repo.run(&["call", "t"]).failure(), &["no tag opens"]);
    assert_has(
        &call(&repo, &["@readonly"], "seq 50000; touch new 2>&1; seq 50000; false").failure(),
        &["`@writes PATH`"],
    );
    assert!(!call(&repo, &["@readonly"], "echo 'expected 1, got 2'; exit 1").failure().contains("confined"));
    assert!(!call(&repo, &["@readonly"], "touch new; true").success().contains("confined"));
}

#[test]
fn writes_takes_only_paths_in_the_repository() {
    let repo = project();
    for (value, cause) in [("~/out", "paths in the repository"), ("src/*.ts", "no patterns"), ("'src", "not closed")] {
        repo.tool("t", &[&format!("@writes {value}")], "touch ran");
        assert_has(&repo.run(&["call", "t"]).failure(), &[cause]);
    }
    assert!(!repo.has("ran"));
}
