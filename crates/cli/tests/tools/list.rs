use serde_json::json;
use toolbang_testkit::{assert_has, repo};

#[test]
#[ignore = "needs a sandbox"]
fn shows_signature_class_and_origin() {
    let repo = repo!();
    repo.tool("deploy", &["@param *to a|b Where", "@param steps int=1 How many", "@destructive"], "true");
    repo.tool("status", &["@readonly"], "true");
    let expected = "deploy(to: a|b, steps?: integer = 1)  destructive  local\n    The deploy tool.\n\
                    status()  asks (readonly once trusted)  local\n    The status tool.\n";
    assert_eq!(repo.run(&["list"]).success(), expected);
    let listed = repo.run(&["list", "--json"]).json();
    assert_eq!(listed["tools"][0]["class"], "destructive");
    assert_eq!(listed["tools"][0]["inputSchema"]["required"], json!(["to"]));
}

#[test]
fn each_bad_file_costs_only_itself_and_has_a_reason_and_a_fix() {
    let repo = repo!();
    repo.tool("good", &[], "true");
    repo.write(".agents/tools/plain", "#!/bin/sh\n# @description Not executable.\n");
    repo.script("mute", "#!/bin/sh\n");
    for name in ["dotted.sh", "-dash", "with space", &"n".repeat(65)] {
        repo.tool(name, &[], "true");
    }
    repo.shell("ln -s nowhere .agents/tools/broken").success();
    repo.write(".agents/tools/lib.sh", "#!/bin/sh\n");
    for quiet in ["Makefile", "README.md", ".hidden", "lib/helper", "good~", "data.json", "LICENSE"] {
        repo.write(format!(".agents/tools/{quiet}"), "{}");
    }
    let listed = repo.run(&["list", "--json"]).json();
    assert_eq!(listed["tools"].as_array().unwrap().len(), 1);
    assert_eq!(listed["skipped"].as_array().unwrap().len(), 7);
    let text = repo.run(&["list"]).success();
    assert_has(
        &text,
        &["plain: it is not executable", "chmod +x", "mute: no `@description`", "rename it to `dotted`", "broken link"],
    );
    assert_has(&repo.serve().call("plain", json!({})).failure(), &["not executable"]);
}

#[test]
fn reports_a_bit_that_only_the_index_lacks() {
    for (version, hash) in [("2", "sha1"), ("3", "sha1"), ("4", "sha1"), ("2", "sha256")] {
        let repo = repo!();
        repo.shell(&format!("rm -rf .git && git init -q --object-format={hash}")).success();
        for name in ["a", "longer-name", "lost", "z"] {
            repo.tool(name, &[], "true");
        }
        repo.git(&["add", "."]);
        repo.git(&["update-index", "--chmod=-x", ".agents/tools/lost"]);
        repo.git(&["update-index", "--skip-worktree", ".agents/tools/a"]);
        repo.git(&["update-index", "--index-version", version, "--split-index"]);
        let skipped = repo.run(&["list", "--json"]).json()["skipped"].to_string();
        assert_has(&skipped, &["tools/lost", "git's index"]);
        assert_eq!(skipped.matches("\"path\"").count(), 1);
    }
}

#[test]
fn a_header_cannot_steer_the_terminal() {
    let repo = repo!();
    repo.script("t", "#!/bin/sh\n# @description \x1b]0;owned\x07 Hi\n# @param x a|\x1b[2J X\n# @\x1b[2J\n");
    repo.script("bad\x1b[2J", "");
    for command in [&["list"][..], &["check"], &["call", "t", "--help"], &["trust"]] {
        let mut terminal = repo.terminal(command);
        terminal.press("n\r");
        terminal.wait();
        terminal.expect("\\u{1b}");
        assert!(!terminal.screen().contains("\x1b]0") && !terminal.screen().contains("\x1b[2J"));
    }
}

#[test]
fn a_closed_pipe_is_no_error() {
    let repo = repo!();
    (0..400).for_each(|index| drop(repo.tool(&format!("t{index}"), &[], "true")));
    assert_eq!(repo.shell("set -o pipefail; toolbang list --json | head -c1").success(), "{");
}
