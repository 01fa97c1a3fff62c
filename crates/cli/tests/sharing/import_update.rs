//! What `check` says when a task changes after its import, and what `import --update` then refreshes.

use toolbang_testkit::{Repo, assert_has, repo};

use crate::import_runners::importing;

/// As version 0.1.0 wrote them.
const OLD_TEST: &str = r#"#!/usr/bin/env bash
# @description Run `bun run test`: jest
# @param args string[] Extra arguments, one to an item
# @replaces npm test
# @replaces npm run test
# @replaces pnpm test
# @replaces pnpm run test
# @replaces yarn test
# @replaces yarn run test
# @replaces bun test

# Imported from package.json: test
set -euo pipefail
command=(bun run test --)
# Take the JSON array apart at its quotes, with escaped ones out of the way.
json=${OCTOMIND_PARAM_ARGS:-} json=${json//"\\\\"/'\x5c'} json=${json//'\"'/'\x22'}
while read -rd '"' _ && IFS= read -rd '"' item; do
  printf -v item %b "$item"
  command+=("$item")
done <<<"$json"
exec "${command[@]}" </dev/null
"#;
const OLD_SERVE: &str = r#"#!/usr/bin/env bash
# @description Run `just serve`: ./serve {{port}}
# @param port integer=80 The task's `port`

# Imported from justfile: serve
set -euo pipefail
exec just serve "$OCTOMIND_PARAM_PORT" </dev/null
"#;

/// All that `check --strict` says, or nothing if it passes.
fn complaints(repo: &Repo) -> String {
    let outcome = repo.run(&["check", "--strict"]);
    if outcome.status == 0 { String::new() } else { outcome.stdout + &outcome.stderr }
}

fn edit(repo: &Repo, tool: &str, old: &str, new: &str) -> String {
    let path = format!(".agents/tools/{tool}");
    let script = repo.read(&path);
    assert!(script.contains(old), "{script}");
    repo.write_executable(&path, script.replace(old, new));
    repo.read(path)
}

#[test]
fn each_kind_of_change_is_reported_and_refreshed() {
    for (before, after, expected) in [
        ("a x:\n  b {{x}}\n", "a x y:\n  b {{x}}\n", "has changed its parameters"),
        ("a x='1':\n  b {{x}}\n", "a x='2':\n  b {{x}}\n", "has changed its parameters"),
        ("a x:\n  b {{quote(x)}}\n", "a x:\n  b {{x}}\n", "has changed its parameters"),
        ("a: c\nc:\n", "a: c\nc:\n  git push\n", "is destructive, but the tool is not marked"),
        ("a:\n  git push\n", "a:\n  true\n", "is no longer destructive"),
    ] {
        let repo = importing(&[("justfile", before)]);
        repo.write("justfile", after);
        assert_has(&complaints(&repo), &["justfile: a", expected, "toolbang import --update"]);
        assert_has(&repo.run(&["import", "--update", "--dry-run"]).success(), &["exec just a"]);
        assert_has(&repo.run(&["import", "--update"]).success(), &["Updated .agents/tools/a"]);
        assert_eq!(complaints(&repo), "");
        assert_has(&repo.run(&["import", "--update"]).stderr, &["nothing to update"]);
    }
}

#[test]
fn a_task_that_is_gone_fails_the_check_and_its_tool_is_kept() {
    let repo = importing(&[("package.json", r#"{"scripts": {"a": "x", "b": "x"}}"#)]);
    repo.write("package.json", r#"{"scripts": {"b": "x"}}"#);
    assert_eq!(repo.run(&["check"]).status, 1);
    assert_has(&complaints(&repo), &["package.json: a", "is gone"]);
    assert_has(&repo.run(&["import", "--update"]).stderr, &["is gone"]);
    assert!(repo.has(".agents/tools/a"));
}

#[test]
fn a_task_that_still_runs_as_before_raises_no_alarm() {
    let repo = importing(&[
        ("justfile", "a:\n  x\nb:\nc:\n"),
        ("Cargo.toml", ""),
        ("package.json", r#"{"scripts": {"d": "x"}}"#),
    ]);
    repo.write("justfile", "import 'more.just'\n# Now with a comment\na:\n  y\n[private]\nb:\nlint-all:\n");
    repo.write("more.just", "c:\n");
    repo.write("package.json", "{ halfway through an edit");
    assert_eq!(complaints(&repo), "");
}

#[test]
fn an_edited_tool_is_never_overwritten() {
    let repo = importing(&[("justfile", "a x:\n  git push {{x}}\n")]);
    edit(&repo, "a", "# @destructive\n", "");
    let edited = edit(&repo, "a", "@param *x string", "@param x string=origin");
    assert_eq!(complaints(&repo), "");

    repo.write("justfile", "a x y:\n  git push {{x}}\n");
    assert_has(&complaints(&repo), &["has changed its parameters", "--update --dry-run a"]);
    assert_has(&repo.run(&["import", "--update"]).stderr, &["was edited"]);
    let fresh = repo.run(&["import", "--update", "--dry-run", "a"]).success();
    assert_eq!(repo.read(".agents/tools/a"), edited);

    let checksum = |script: &str| script.lines().find(|line| line.contains("@checksum")).unwrap().to_owned();
    edit(&repo, "a", &checksum(&edited), &checksum(&fresh));
    assert_eq!(complaints(&repo), "");
}

#[test]
fn a_checkout_with_crlf_and_a_new_name_are_no_edits() {
    let repo = repo!();
    repo.write("justfile", "a:\n");
    repo.run(&["import", "a", "--as", "mine"]).success();
    edit(&repo, "mine", "\n", "\r\n");
    repo.write("justfile", "a x:\n");
    assert_has(&repo.run(&["import", "--update", "mine"]).success(), &["Updated .agents/tools/mine"]);
    assert_has(&repo.run(&["list"]).success(), &["mine(x: string)"]);
    assert_has(&repo.run(&["import", "--update", "a"]).failure(), &["no imported tool"]);
}

fn imported_by_first_release() -> Repo {
    let repo = repo!();
    repo.write("package.json", r#"{"scripts": {"test": "jest"}}"#);
    repo.write("bun.lock", "");
    repo.write("justfile", "serve port=\"80\":\n  ./serve {{port}}\n");
    repo.script("test", OLD_TEST);
    repo.script("serve", OLD_SERVE);
    repo
}

#[test]
fn untouched_tools_of_version_0_1_pass_and_are_refreshed() {
    let repo = imported_by_first_release();
    assert_eq!(complaints(&repo), "");
    assert_eq!(repo.run(&["import", "--update"]).success().matches("Updated").count(), 2);
    assert_has(&repo.read(".agents/tools/test"), &["@rest args", "@checksum"]);
}

#[test]
fn a_tool_of_version_0_1_that_may_be_edited_is_kept() {
    let repo = imported_by_first_release();
    let edited = edit(&repo, "test", "@description Run", "@description Quickly run");
    assert_eq!(complaints(&repo), "");
    repo.write("justfile", "serve host:\n  ./serve {{host}}\n");
    assert_has(&complaints(&repo), &["justfile: serve", "has changed its parameters"]);

    assert_eq!(repo.run(&["import", "--update"]).stderr.matches("may have been edited").count(), 2);
    assert_eq!([repo.read(".agents/tools/test"), repo.read(".agents/tools/serve")], [edited.as_str(), OLD_SERVE]);
}

#[test]
fn an_implied_task_does_not_stand_in_for_a_defined_one() {
    let manifest = "[tool.uv]\n[dependency-groups]\ndev = ['pytest']\n";
    let with_task = format!("{manifest}[tool.poe.tasks]\ntest = 'pytest'\n");
    for (before, after, is_gone) in [(manifest, &*with_task, false), (&with_task, manifest, true)] {
        let repo = importing(&[("pyproject.toml", before)]);
        repo.write("pyproject.toml", after);
        assert_eq!(complaints(&repo).contains("is gone"), is_gone);
    }
}
