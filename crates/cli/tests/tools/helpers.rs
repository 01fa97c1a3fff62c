//! Trust covers the files that a script may load.

use serde_json::{Value, json};
use toolbang_testkit::{Repo, assert_has, repo};

/// How the tool called `name` stands: `new`, `changed` or `trusted`.
fn standing(repo: &Repo, name: &str) -> String {
    let all = repo.run(&["trust", "--json"]).json();
    let tool = all.as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    tool["standing"].as_str().unwrap().to_owned()
}

/// A repository with a trusted `look`, after `setup` has run in its tools folder.
fn trusted_after(setup: &str) -> Repo {
    let repo = repo!();
    repo.tool("look", &["@readonly"], "true");
    repo.write(".agents/tools/lib/common.sh", "echo one\n");
    in_tools(&repo, setup);
    repo.run(&["trust", "look"]).success();
    assert_eq!(standing(&repo, "look"), "trusted", "{setup}");
    repo
}

fn in_tools(repo: &Repo, line: &str) {
    repo.shell(&format!("set -e; cd .agents/tools; {line}")).success();
}

const WRITE_TOOL: &str = r"tool() { printf '#!/bin/sh\n# @description A tool.\n%s\n' $2 >$1; chmod +x $1; }";

#[test]
fn any_change_to_a_helper_file_ends_trust() {
    for (setup, change) in [
        ("true", "echo two >lib/common.sh"),
        ("true", "touch json.py"),
        ("true", "touch .hidden"),
        ("true", "touch README.md"),
        ("true", "touch lib/common.sh~"),
        ("true", "mkdir -p __pycache__; touch __pycache__/source.py"),
        ("true", "touch json.pyc"),
        ("true", "rm lib/common.sh"),
        ("true", "mv lib/common.sh lib/other.sh"),
        ("true", "mv lib other"),
        ("echo true >plain; chmod +x plain", "echo false >plain"),
        ("echo true >plain", "tool plain false"),
        ("tool lib/nested true", "tool lib/nested false"),
        ("touch ../../far; ln -s ../../far near", "echo two >../../far"),
        ("mkdir ../../far; ln -s ../../far near", "touch ../../far/new"),
        ("ln -s ../../far near", "touch ../../far"),
        ("ln -s . lib/again; ln -s itself itself; mkfifo pipe", "ln -sfn .. lib/again"),
    ] {
        let repo = trusted_after(&format!("{WRITE_TOOL}; {setup}"));
        in_tools(&repo, &format!("{WRITE_TOOL}; {change}"));
        assert_eq!(standing(&repo, "look"), "changed", "{change}");
        assert_has(&repo.run(&["list"]).success(), &["once trusted"]);
    }
}

#[test]
fn other_tools_and_litter_leave_trust_alone() {
    let repo = trusted_after(&format!("{WRITE_TOOL}; tool edited true; tool removed true"));
    in_tools(&repo, &format!("{WRITE_TOOL}; tool edited false; tool added true; rm removed; touch lib/common.sh"));
    in_tools(&repo, "touch .DS_Store lib/.DS_Store lib/._common.sh .look.swp lib/.common.sh.swp look~ '#look#'");
    in_tools(&repo, "ln -s me@host.1 .#look; mkdir empty");
    assert_eq!(standing(&repo, "look"), "trusted");
}

#[test]
fn a_tool_that_another_loads_is_covered_by_the_trust_in_that() {
    for load in [r#". "$(dirname "$0")/middle""#, r#"here=${0%/*}; "$here"/middle"#, "source .agents/tools/middle"] {
        let repo = repo!();
        repo.tool("look", &["@readonly"], load);
        repo.tool("apart", &["@readonly"], "cd \"$(dirname \"$0\")/../..\" && ls src/inner # not the tool inner");
        repo.tool("middle", &[], ". .agents/tools/inner");
        repo.tool("inner", &[], "true");
        repo.run(&["trust", "look", "apart"]).success();
        repo.tool("inner", &[], "false");
        assert_eq!([standing(&repo, "look"), standing(&repo, "apart")], ["changed", "trusted"], "{load}");
    }
}

#[test]
fn a_record_of_the_first_release_counts_until_there_are_helper_files() {
    let repo = repo!();
    repo.script("look", "#!/bin/sh\n# @description Looks.\n# @readonly\n");
    repo.tool("other", &[], "true");
    repo.run(&["trust", "other"]).success();
    let record =
        repo.shell("rm ~/.local/share/toolbang/*/*/trusted-copies.json; ls ~/.local/share/toolbang/*/*/trust.json");
    let digests = json!({"tool local look": "f36071382f58b9aa1bed1784ffb1880284fabf3fad6118f40052a1d1a6d5cab2"});
    repo.write(record.success().trim(), json!({"version": 1, "repository": repo.root, "digests": digests}).to_string());
    assert_eq!(standing(&repo, "look"), "trusted");
    repo.write(".agents/tools/lib.sh", "true\n");
    assert_eq!(standing(&repo, "look"), "changed");
    assert_has(&repo.run(&["trust"]).stdout, &["look  changed tool", "│ # @description Looks.", "lib.sh  new helper"]);
}

#[test]
fn pythons_bytecode_neither_ends_trust_nor_runs_in_place_of_its_source() {
    let repo = repo!();
    repo.user_settings("[permissions]\nallow = ['look']");
    repo.script("look", "#!/usr/bin/env python3\n# @description Looks.\nimport words\nprint(words.WORD)\n");
    repo.write(".agents/tools/words.py", "WORD = 'stale'\n");
    in_tools(&repo, "python3 -m compileall -q --invalidation-mode unchecked-hash words.py");
    repo.write(".agents/tools/words.py", "WORD = 'trusted'\n");
    assert_eq!(repo.shell(".agents/tools/look").success(), "stale\n");
    repo.run(&["trust", "look"]).success();
    for _ in 0..2 {
        assert_eq!(repo.serve().call("look", json!({})).success(), "trusted");
        assert_eq!(standing(&repo, "look"), "trusted");
    }
}

#[test]
fn too_many_helper_files_get_a_refusal_that_names_the_limit() {
    for flood in
        ["mkdir node_modules; cd node_modules; seq 5001 | xargs touch", "dd of=data bs=1 seek=70000000 count=0"]
    {
        let repo = trusted_after("true");
        in_tools(&repo, flood);
        assert_has(&repo.run(&["list"]).success(), &["asks", "`toolbang trust` says why"]);
        for command in [&["trust"][..], &["trust", "look"]] {
            assert_has(&repo.run(command).failure(), &["at most 5000 helper files and 64 MiB"]);
        }
        repo.run(&["call", "look"]).success();
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_running_server_notices_a_changed_helper_file() {
    // A folder of a hundred files is watched, and a watch sees nothing in a subfolder.
    for others in [0, 120] {
        let repo = trusted_after(&format!("{WRITE_TOOL}; for n in $(seq {others}); do tool t$n true; done"));
        repo.write(".agents/toolbang.toml", "[search]\nabove = 500");
        let mut client = repo.serve();
        assert_eq!(client.tool("look")["annotations"], json!({"readOnlyHint": true}));
        repo.write(".agents/tools/lib/common.sh", "echo two\n");
        client.notification("notifications/tools/list_changed");
        assert_has(&client.call("look", json!({})).failure(), &["changed since it was listed as read-only"]);
        assert_eq!(client.tool("look")["annotations"], Value::Null);
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_call_that_waited_while_a_helper_file_changed_does_not_start() {
    let repo = trusted_after("true");
    repo.tool("hold", &[], "echo $$ >>held; until [[ -e go ]]; do sleep 0.2; done");
    let mut client = repo.serve();
    client.tools();
    // These take every slot.
    for _ in 0..32 {
        client.begin("hold", json!({}));
    }
    let waiting = client.begin("look", json!({}));
    toolbang_testkit::eventually("all have started", || {
        (repo.has("held") && repo.read("held").lines().count() == 32).then_some(())
    });
    // By this answer, the call before it has been decided.
    client.tools();
    repo.write(".agents/tools/lib/common.sh", "echo two\n");
    repo.write("go", "");
    assert_has(&client.response(waiting).to_string(), &["a helper file has just changed"]);
}
