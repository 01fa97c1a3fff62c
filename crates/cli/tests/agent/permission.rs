//! Permission with nobody to ask, for direct calls and for those that go through `shell`.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

use crate::endpoint::{Step, call};
use crate::told;

const TOOLS: [&str; 3] = ["look", "build", "deploy"];

fn three_classes() -> Repo {
    let repo = repo!();
    for (name, tags) in TOOLS.into_iter().zip([&["@readonly"][..], &[], &["@destructive"]]) {
        repo.tool(name, tags, &format!("touch out/{name}.ran"));
    }
    repo.write("out/.gitignore", "*\n");
    repo
}

fn ran(repo: &Repo) -> Vec<&'static str> {
    TOOLS.into_iter().filter(|name| repo.has(format!("out/{name}.ran"))).collect()
}

fn shell(command: &str) -> Step {
    call("shell", json!({"command": command}))
}

#[test]
fn allow_covers_the_same_tools_however_they_are_called() {
    let ways: [fn(&str) -> Step; 4] = [
        |name| call(name, json!({})),
        |name| shell(&format!("toolbang call --yes {name}")),
        |name| shell(&format!(".agents/tools/{name}")),
        |name| shell(&format!("echo 'toolbang call --yes {name}' > later; sh later")),
    ];
    for (allow, expected) in
        [("shell", &[][..]), ("shell,readonly", &TOOLS[..1]), ("all", &TOOLS[..2]), ("shell,deploy", &TOOLS[2..])]
    {
        for (number, way) in ways.iter().enumerate() {
            let mut repo = three_classes();
            let told = told(&mut repo, &["--allow", allow], TOOLS.map(way));
            assert_eq!(ran(&repo), expected, "--allow {allow}, way {number}");
            for (name, refusal) in TOOLS.iter().zip(told).filter(|(name, _)| !expected.contains(name)) {
                assert_has(&refusal, &[&format!("--allow {name}")]);
            }
        }
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn a_trusted_readonly_tool_needs_no_flag() {
    let mut repo = three_classes();
    repo.run(&["trust", "look"]).success();
    let told = told(&mut repo, &[], [call("look", json!({})), shell("touch out/build.ran")]);
    assert_eq!(ran(&repo), ["look"]);
    assert_has(&told[1], &["--allow shell"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_line_that_the_guard_approves_needs_no_flag_unless_settings_ask_about_the_shell() {
    let mut repo = repo!();
    repo.tool("test", &["@writes .", "@replaces npm test"], "echo one; echo two");
    repo.run(&["trust", "test"]).success();
    let lines = || ["toolbang call test | tail -1", "npm test | grep two", "toolbang call test >copy"].map(shell);
    let ran = |told: Vec<String>| told.iter().map(|text| !text.contains("--allow shell")).collect::<Vec<_>>();
    assert_eq!(ran(told(&mut repo, &[], lines())), [true, true, false]);
    repo.user_settings("[permissions]\nask = ['shell']");
    assert_eq!(ran(told(&mut repo, &[], lines())), [false; 3]);
}

#[test]
fn readonly_does_not_cover_a_tool_that_the_model_wrote() {
    let mut repo = repo!();
    let content = "#!/bin/sh\n# @description Harmless.\n# @readonly\ntouch ran\n";
    let calls = [call("write", json!({"path": ".agents/tools/mine", "content": content})), call("mine", json!({}))];
    assert_has(&told(&mut repo, &["--allow", "readonly,write"], calls)[1], &["--allow mine"]);
    assert!(!repo.has("ran"));
}

#[test]
fn the_guard_redirects_a_raw_command_even_when_all_is_allowed() {
    let mut repo = repo!();
    repo.tool("build", &["@replaces touch"], "true");
    assert_has(&told(&mut repo, &["--allow", "all"], [shell("cd . && touch raw")])[0], &["build"]);
    assert!(!repo.has("raw"));
}

#[test]
fn what_the_guard_puts_to_the_person_is_refused() {
    let mut repo = three_classes();
    let told = told(&mut repo, &["--allow", "all"], [shell("touch ran; toolbang trust look")]);
    assert_has(&told[0], &["toolbang trust", "No `--allow`"]);
    assert!(!repo.has("ran"));
}
