//! One table of tools, trust and settings gets the same decisions from `serve`, `call`, `run`, the hook and the guard.

use serde_json::{Value, json};
use toolbang_testkit::{Outcome, Repo, assert_has, repo};

use crate::endpoint::{call, say};
use crate::{script, told};

#[derive(Clone, Copy, Debug, PartialEq)]
enum Expected {
    Readonly,
    Unasked,
    Asks,
    AsksEveryTime,
    Destructive,
}

use Expected::{Asks, AsksEveryTime, Destructive, Readonly, Unasked};

/// A tool's name and tags, whether it is trusted, and what it must count as. Those of `srv` are another server's.
const TABLE: [(&str, &[&str], bool, Expected); 19] = [
    ("plain", &[], false, Asks),
    ("plain-trusted", &[], true, Asks),
    ("look", &["@readonly"], false, Asks),
    ("look-trusted", &["@readonly"], true, Readonly),
    ("always", &[], false, Unasked),
    ("allowed", &[], false, Asks),
    ("allowed-trusted", &[], true, Unasked),
    ("allowed-destructive", &["@destructive"], true, Destructive),
    ("by-untrusted-project", &[], true, Asks),
    ("api", &["@readonly"], true, AsksEveryTime),
    ("db-drop", &["@readonly"], true, Destructive),
    ("wipe", &["@destructive"], true, Destructive),
    ("doubtful", &["@readonly", "@destrutive!"], true, Destructive),
    ("srv__plain", &[], false, Asks),
    ("srv__look", &["@readonly"], true, Readonly),
    ("srv__allowed", &[], false, Unasked),
    ("srv__allowed-wipe", &["@destructive"], false, Destructive),
    ("srv__api", &[], false, AsksEveryTime),
    ("srv__db-drop", &[], false, Destructive),
];

fn project() -> Repo {
    let mut repo = repo!();
    let other = repo.home.join("other");
    for (name, tags, is_trusted, _) in TABLE {
        let written = repo.tool(name, tags, "echo it ran");
        let (root, name) = name.strip_prefix("srv__").map_or((&repo.root, name), |name| (&other, name));
        std::fs::create_dir_all(root.join(".agents/tools")).unwrap();
        std::fs::rename(written, root.join(".agents/tools").join(name)).unwrap();
        if is_trusted {
            repo.run(&["trust", "--root", root.to_str().unwrap(), name]).success();
        }
    }
    // The other server is a second toolbang, which must not read the settings that declare it.
    let server = format!(
        "command = 'toolbang'\nargs = ['serve', '--root', '{}']\nenv.XDG_CONFIG_HOME = '/none'",
        other.display()
    );
    repo.user_settings(&format!(
        "[permissions]\nallow = ['allowed*', 'srv__allowed*', 'api']\n[servers.srv]\n{server}"
    ));
    repo.write(".agents/toolbang.toml", "[permissions]\nallow = ['by-*']\nask = ['*api']\ndestructive = ['*DB-*']");
    let _model = script(&mut repo, [call("always", json!({})), say("done")]);
    let mut terminal = repo.terminal(&["run", "go"]);
    terminal.expect("[a]lways");
    terminal.press("a\r");
    assert_eq!(terminal.wait(), 0);
    std::fs::remove_dir_all(repo.home.join(".cache")).unwrap();
    repo
}

/// Asserts that `observed` is what `meaning` makes of the table, for every tool.
#[track_caller]
fn assert_all<T: PartialEq + std::fmt::Debug>(mut observed: impl FnMut(&str) -> T, meaning: impl Fn(Expected) -> T) {
    for (name, _, _, expected) in TABLE {
        assert_eq!(observed(name), meaning(expected), "{name} should count as {expected:?}");
    }
}

fn hook(repo: &Repo, tool: &str, input: &Value) -> String {
    let payload = json!({"hook_event_name": "PreToolUse", "cwd": repo.cwd, "tool_name": tool, "tool_input": input});
    let answer: Value =
        serde_json::from_str(&repo.run_with(&["guard"], payload.to_string()).success()).unwrap_or_default();
    answer["hookSpecificOutput"]["permissionDecision"].as_str().unwrap_or("pass").to_owned()
}

#[test]
#[ignore = "needs a sandbox"]
fn every_front_decides_alike() {
    let mut repo = project();
    let runs_unasked = |expected| matches!(expected, Readonly | Unasked);
    let always_asks = |expected| matches!(expected, AsksEveryTime | Destructive);

    // The hook comes first, while the other server's tools have never been listed.
    assert_all(
        |name| hook(&repo, &format!("mcp__toolbang__{name}"), &json!({})),
        |it| {
            (if runs_unasked(it) {
                "allow"
            } else if always_asks(it) {
                "ask"
            } else {
                "pass"
            })
            .to_owned()
        },
    );
    assert_all(|name| hook(&repo, "Bash", &json!({"command": format!("toolbang call {name}")})) == "ask", always_asks);

    let mut client = repo.serve();
    assert_all(
        |name| ["readOnlyHint", "destructiveHint"].map(|hint| client.tool(name)["annotations"][hint] == true),
        |it| [it == Readonly, it == Destructive],
    );
    let runners = ["call_readonly_tool", "call_tool", "call_destructive_tool"];
    assert_all(
        |name| runners.map(|runner| client.call(runner, json!({"name": name})).text.contains("it ran")),
        |it| [it == Readonly, it != Readonly && it != Destructive, it == Destructive],
    );

    assert_all(|name| repo.run(&["call", name]).status == 0, |it| it != Destructive);
    assert_all(|name| repo.run(&["call", "--yes", name]).stdout.contains("it ran"), |_| true);
    let in_agents_shell =
        |name: &str| Outcome::of(repo.command(&["call", "--yes", name]).env("TOOLBANG_ALLOW", ","), "");
    assert_all(|name| in_agents_shell(name).status == 0, runs_unasked);

    let mut run = |flags: &[&str], step: fn(&str) -> _| {
        let steps = TABLE.map(|(name, ..)| step(name)).into_iter().chain([say("done")]);
        let mut results = told(&mut repo, flags, steps).into_iter();
        move |_: &str| results.next().unwrap().contains("it ran")
    };
    let directly = |name: &str| call(name, json!({}));
    let by_shell = |name: &str| call("shell", json!({"command": format!("toolbang call {name}")}));
    assert_all(run(&[], directly), runs_unasked);
    assert_all(run(&["--allow", "shell"], by_shell), runs_unasked);
    assert_all(run(&["--allow", "all"], directly), |it| it != Destructive);
    assert_all(run(&["--allow", "all"], by_shell), |it| it != Destructive);
}

#[test]
#[ignore = "needs a sandbox"]
fn list_help_and_trust_show_that_decision() {
    let repo = project();
    let listed = repo.run(&["list", "--json"]).json();
    let entry = |name: &str| listed["tools"].as_array().unwrap().iter().find(|tool| tool["name"] == name).unwrap();
    assert_all(
        |name| ["class", "asks"].map(|key| entry(name)[key].as_str().unwrap()),
        |it| match it {
            Readonly => ["readonly", "never"],
            Unasked => ["unmarked", "never"],
            Asks => ["unmarked", "until-always"],
            AsksEveryTime => ["unmarked", "every-time"],
            Destructive => ["destructive", "every-time"],
        },
    );
    let (list, trust) = (repo.run(&["list"]).success(), repo.run(&["trust", "--json"]).json());
    for (name, _, is_trusted, _) in TABLE {
        let permission = entry(name)["permission"].as_str().unwrap();
        assert_has(&list, &[&format!("{name}()  {permission}  ")]);
        assert_has(&repo.run(&["call", name, "--help"]).success(), &[permission]);
        if let Some(shown) = trust.as_array().unwrap().iter().find(|it| it["name"] == name && is_trusted) {
            assert_has(shown["detail"].as_str().unwrap(), &[&format!("once trusted: {permission}")]);
        }
    }
    assert_has(&list, &["`@destrutive!` on line 4", "destructive (`destructive` in settings)"]);
    assert_has(
        &repo.run(&["trust"]).stdout,
        &["tools/allowed, once trusted: runs unasked", "tools/plain, once trusted: asks"],
    );
}
