//! The one approval of a shell line.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::{Value, json};
use toolbang_testkit::{Outcome, Repo, assert_has, repo};

use crate::{answer, claude, decision, judge};

const BINARY: &str = env!("CARGO_BIN_EXE_toolbang");

fn project() -> Repo {
    let repo = repo!();
    repo.tool("test", &["@writes .", "@rest words For the runner", "@replaces npm test"], "true");
    repo.tool("status", &["@readonly"], "true");
    repo.tool("untrusted", &["@readonly"], "true");
    repo.tool("plain", &[], "true");
    repo.tool("allowed", &[], "true");
    repo.tool("asked", &["@readonly"], "true");
    repo.user_settings("[permissions]\nallow = ['allowed']\nask = ['asked']");
    repo.run(&["trust", "test", "status", "plain", "allowed", "asked"]).success();
    repo
}

fn bash(repo: &Repo, line: &str) -> Value {
    claude(repo, "Bash", &json!({"command": line}))
}

#[track_caller]
fn assert_allowed(repo: &Repo, expected: bool, lines: &[&str]) {
    let wrong: Vec<_> = lines.iter().filter(|line| (judge(repo, line) == "allow") != expected).collect();
    assert!(wrong.is_empty(), "{wrong:#?}");
}

#[test]
#[ignore = "needs a sandbox"]
fn calls_of_confined_tools_and_filters_on_their_output_need_no_question() {
    let repo = project();
    let lines = [
        "toolbang call status",
        "toolbang call test -- a.ts -t 'two words' --raw",
        "toolbang call --args '{\"words\": [\"$x\"]}' test",
        "toolbang call test 2>&1 | tail -20",
        "toolbang call test | grep -iE \"fail|error\" -A 5 | head -n 40",
        r"toolbang call test | grep -v -e 'a\|b' -e c --color=never | tail --lines=+3",
        "toolbang call test | grep -C3 -- --- ",
        "toolbang call status && toolbang call test || toolbang call status;\ntoolbang call status\n",
        "npm test -- a.ts 2>&1 | tail -c 400",
    ];
    assert_allowed(&repo, true, &lines);
    let rewritten = answer(&repo, &bash(&repo, "npm test | tail"));
    assert_eq!(rewritten["hookSpecificOutput"]["updatedInput"]["command"], "toolbang call test -- | tail");
    assert_has(&repo.run(&["guard", "--try", "toolbang call test"]).success(), &["allow: "]);
    repo.tool("test", &["@writes ."], "echo changed");
    assert_allowed(&repo, false, &["toolbang call test"]);
}

#[test]
fn no_other_tool_flag_or_program_is_approved() {
    let calls = "untrusted, plain, allowed, asked, missing, --raw test, test --raw, --root . test, test --root=/, \
                 --yes test, -y test, --stdin words test, test; toolbang call plain, test; rm x, test | sh, \
                 test | tee x, test && tail, test; grep a, test | /usr/bin/tail";
    let filters = "tail x, tail -f, tail -n 1 x, tail -n x, tail -- x, tail -, head -c1 -e x, tail --follow, grep, \
                   grep a b, grep -r a, grep -ir a, grep -f x, grep -ifx, grep --file=x, grep -e a b, grep b -e a, \
                   grep -d recurse a, grep --rec a, grep -A x a, grep -- a b, grep a -e, grep --include=x a";
    let others = [
        "toolbang --root . call test",
        "toolbang trust plain",
        "cd . && toolbang call test",
        "PATH=. toolbang call test",
        "CI=1 npm test",
        "env toolbang call test",
        "npx toolbang call test",
        "bash -c 'toolbang call test'",
        ".agents/tools/test",
        "npm test > out",
        "tail | toolbang call test",
    ];
    let calls = calls.split(", ").map(|call| format!("toolbang call {call}"));
    let filters = filters.split(", ").map(|filter| format!("toolbang call test | {filter}"));
    let lines: Vec<String> = calls.chain(filters).collect();
    assert_allowed(&project(), false, &lines.iter().map(String::as_str).chain(others).collect::<Vec<_>>());
}

#[test]
#[ignore = "needs a sandbox"]
fn only_the_running_toolbang_and_the_systems_filters_are_approved() {
    let mut repo = project();
    repo.write_executable("node_modules/.bin/toolbang", "#!/bin/sh\n");
    repo.write_executable("node_modules/.bin/grep", "#!/bin/sh\n");
    symlink(BINARY, repo.root.join("toolbang")).unwrap();
    assert_allowed(&repo, false, &["./toolbang call test", "node_modules/.bin/toolbang call test", "npm test"]);

    let path = repo.shell("printf %s \"$PATH\"").success();
    repo.set("PATH", format!("node_modules/.bin:{path}"));
    assert_allowed(&repo, false, &["toolbang call test"]);
    fs::rename(repo.root.join("toolbang"), repo.root.join("node_modules/.bin/toolbang")).unwrap();
    assert_allowed(&repo, true, &["toolbang call test | tail", "npm test", "./node_modules/.bin/toolbang call test"]);
    assert_allowed(&repo, false, &["toolbang call test | grep a"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_linked_tool_is_not_approved_after_one_that_could_change_it() {
    let repo = project();
    repo.write_executable("scripts/lint", "#!/bin/sh\n# @description Lint.\n# @readonly\n");
    symlink("../../scripts/lint", repo.root.join(".agents/tools/lint")).unwrap();
    repo.run(&["trust", "lint"]).success();
    assert_allowed(&repo, true, &["toolbang call lint; toolbang call test"]);
    assert_allowed(
        &repo,
        false,
        &["toolbang call test; toolbang call lint", "toolbang call test | toolbang call lint"],
    );
}

#[test]
#[ignore = "needs a sandbox"]
fn the_launcher_of_an_npm_dev_dependency_is_approved() {
    let repo = project();
    repo.write_executable("node_modules/toolbang/bin/toolbang", include_str!("../../../../packaging/npm/toolbang"));
    let install = "mkdir node_modules/{.bin,toolbang-linux-x64} && cp \"$(command -v toolbang)\" node_modules/*x64 && \
                   ln -s ../toolbang/bin/toolbang node_modules/.bin";
    repo.shell(install).success();
    let mut hook = repo.program(repo.root.join("node_modules/.bin/toolbang"));
    let answer = Outcome::of(hook.arg("guard"), bash(&repo, "npm test").to_string()).json();
    assert_eq!(decision(&answer), "allow");
    assert_eq!(answer["hookSpecificOutput"]["updatedInput"]["command"], "node_modules/.bin/toolbang call test --");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_call_that_leaves_the_sandbox_or_goes_to_other_tools_is_not_approved() {
    let repo = project();
    repo.write("src/a.ts", "");
    repo.write_executable("sub/.agents/tools/status", "#!/bin/sh\n# @description Another.\n# @readonly\n");
    repo.run(&["trust", "--root", "sub", "status"]).success();
    for (field, value, expected) in [
        ("timeout", json!(5), "allow"),
        ("workdir", json!("src"), "allow"),
        ("workdir", json!("sub"), "pass"),
        ("dangerouslyDisableSandbox", json!(false), "allow"),
        ("dangerouslyDisableSandbox", json!(true), "pass"),
        ("env", json!({"PATH": "."}), "pass"),
    ] {
        let payload = claude(&repo, "Bash", &json!({"command": "toolbang call status", field: value}));
        assert_eq!(decision(&answer(&repo, &payload)), expected, "{payload}");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn nothing_that_writes_is_approved_in_plan_mode() {
    let repo = project();
    let mcp = |tool: &str| claude(&repo, &format!("mcp__toolbang__{tool}"), &json!({"name": "test"}));
    let readers = [mcp("status"), bash(&repo, "toolbang call status | head")];
    let writers = [mcp("test"), mcp("allowed"), mcp("call_tool"), bash(&repo, "toolbang call status; npm test")];
    for (payloads, in_plan) in [(readers.to_vec(), "allow"), (writers.to_vec(), "pass")] {
        for mut payload in payloads {
            assert_eq!(decision(&answer(&repo, &payload)), "allow", "{payload}");
            payload["permission_mode"] = "plan".into();
            assert_eq!(decision(&answer(&repo, &payload)), in_plan, "{payload}");
        }
    }
    // The plugin that version 0.1.0 wrote knows no plan mode.
    let unasked = ["status", "search_tools", "tool_output", "stop_tool"];
    assert_eq!(answer(&repo, &json!({"hook_event_name": "config"})), json!({"unasked": unasked}));
}

#[test]
#[ignore = "needs a sandbox"]
fn no_line_is_approved_where_that_would_outweigh_the_users_rules() {
    let repo = project();
    let input = json!({"command": "toolbang call status"});
    let timed =
        |tool: &str| json!({"hook_event_name": "PreToolUse", "timestamp": "t", "tool_name": tool, "tool_input": input});
    assert_eq!(answer(&repo, &timed("Bash")), Value::Null);
    assert_eq!(answer(&repo, &json!({"toolName": "bash", "toolArgs": input.to_string()})), Value::Null);
    assert_eq!(decision(&answer(&repo, &timed("run_in_terminal"))), "allow");
}

#[test]
#[ignore = "needs a sandbox"]
fn a_rewrite_is_not_approved_past_a_rule_against_the_typed_command() {
    let repo = project();
    for (file, kind, rule, expected) in [
        (repo.home.join(".claude/settings.json"), "deny", "Bash(npm test:*)", "pass"),
        (repo.root.join(".claude/settings.json"), "ask", "Bash(npm * -t 'a b')", "pass"),
        (repo.root.join(".claude/settings.local.json"), "deny", "Bash(npm test *)", "pass"),
        (repo.root.join(".claude/settings.json"), "deny", "Bash(npm publish:*)", "allow"),
    ] {
        repo.write(&file, json!({"permissions": {kind: [rule]}}).to_string());
        assert_eq!(judge(&repo, "toolbang call status && npm  test -- -t \"a b\" | tail"), expected, "{rule}");
        fs::remove_file(file).unwrap();
    }
}

#[test]
#[cfg(target_os = "linux")]
#[ignore = "needs a sandbox"]
fn claude_codes_flags_count_as_the_users_rules() {
    let repo = project();
    let settings = json!({"permissions": {"deny": ["Bash(npm *)"]}}).to_string();
    repo.write("mine.json", &settings);
    for (flags, expected) in [
        (["--disallowedTools", "Edit", "Write,Bash(npm test:*)"], "pass"),
        (["--disallowed-tools=Bash(npm test)", "-p", "go"], "pass"),
        (["-p", "--settings", "mine.json"], "pass"),
        (["-p", "--settings", &settings], "pass"),
        (["--disallowedTools=Edit", "--allowedTools", "Bash(npm test:*)"], "allow"),
    ] {
        let mut client = repo.program("sh");
        client.args(["-c", "CLAUDE_PID=$$ toolbang guard; exit", "claude"]).args(flags);
        assert_eq!(
            decision(&Outcome::of(&mut client, bash(&repo, "npm test").to_string()).json()),
            expected,
            "{flags:?}"
        );
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn trying_a_line_says_whether_it_is_approved() {
    let repo = project();
    assert_has(&repo.run(&["guard", "--try", "npm test"]).stderr, &["the new line is approved"]);
    assert_has(&repo.run(&["guard", "--try", "toolbang call untrusted"]).success(), &["pass:", "trusted, confined"]);
}
