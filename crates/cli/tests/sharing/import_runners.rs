//! Imported tools, run through the real runners.

use serde_json::{Value, json};
use toolbang_testkit::{Outcome, Repo, repo};

use crate::import::import_all;

pub(crate) const AWKWARD: [&str; 14] = [
    "--version",
    "O'Brien",
    "a|b",
    "$(touch ran)",
    "`touch ran`",
    "$(shell touch ran)",
    "x; touch ran",
    "\"; touch ran; \"",
    "'; touch ran; '",
    "two words",
    "back\\slash\\",
    "line\ntouch ran",
    "{{ .X }} *",
    "José %s",
];

/// A repository whose `./show` writes the arguments that it gets to `shown`.
pub(crate) fn importing(files: &[(&str, &str)]) -> Repo {
    let mut repo = repo!();
    let root = repo.root.clone();
    repo.set("MISE_TRUSTED_CONFIG_PATHS", root).set("MISE_OFFLINE", "1").set("NO_UPDATE_NOTIFIER", "1");
    repo.write_executable("show", "#!/bin/sh\nfor word; do printf '%s\\0' \"$word\"; done > shown\n");
    for (file, text) in files {
        repo.write(file, text);
    }
    import_all(&repo);
    repo
}

pub(crate) fn call(repo: &Repo, tool: &str, arguments: &Value) -> Outcome {
    repo.write("shown", "never ran\0");
    let outcome = repo.run(&["call", "--yes", "--args", &arguments.to_string(), tool]);
    assert!(!repo.has("ran"), "{arguments} ran a command");
    outcome
}

fn shown(repo: &Repo) -> Vec<String> {
    repo.read("shown").split_terminator('\0').map(str::to_owned).collect()
}

#[track_caller]
pub(crate) fn assert_shows(repo: &Repo, tool: &str, arguments: &Value, expected: &[&str]) {
    call(repo, tool, arguments).success();
    assert_eq!(shown(repo), expected);
}

/// Gives each awkward value to a parameter, which must arrive whole or be refused. Returns those that arrived.
#[track_caller]
pub(crate) fn arriving(repo: &Repo, tool: &str, arguments: impl Fn(&str) -> Value) -> Vec<&'static str> {
    let arrives = |value: &&str| {
        let outcome = call(repo, tool, &arguments(value));
        let is_refused = outcome.status == 2 && outcome.stderr.contains("cannot contain");
        assert_eq!(shown(repo), [if is_refused { "never ran" } else { value }], "{outcome:?}");
        !is_refused
    };
    AWKWARD.into_iter().filter(arrives).collect()
}

#[test]
fn npm_and_plain_scripts_get_every_argument_as_it_is() {
    let repo = importing(&[
        ("package.json", r#"{"scripts": {"test": "./show"}}"#),
        ("scripts/run.sh", "#!/usr/bin/env sh\nexec ./show \"$@\" \"$(cat)\"\n"),
    ]);
    assert_shows(&repo, "test", &json!({"args": AWKWARD}), &AWKWARD);
    assert_shows(&repo, "test", &json!({}), &[]);
    assert_shows(&repo, "test", &json!({"args": ["a", "", "b"]}), &["a", "", "b"]);
    assert_shows(&repo, "run", &json!({"args": ["", "\t\\\""]}), &["", "\t\\\"", ""]);
    assert!(repo.read(".agents/tools/test").ends_with("\n\nexec npm run test -- \"$@\" </dev/null\n"));
}

#[test]
#[ignore = "needs pnpm"]
fn pnpm_gets_every_argument_as_it_is_in_every_package() {
    let repo = importing(&[
        ("package.json", r#"{"scripts": {"test": "./show", "fail": "exit 7"}}"#),
        ("pnpm-workspace.yaml", "packages: [apps/*]"),
        ("apps/my web/package.json", r#"{"name": "web", "scripts": {"test": "cd ../.. && ./show web"}}"#),
    ]);
    assert_shows(&repo, "test", &json!({"args": AWKWARD}), &AWKWARD);
    assert_shows(&repo, "web-test", &json!({"args": ["a.test.ts"]}), &["web", "a.test.ts"]);
    assert_eq!(call(&repo, "fail", &json!({})).status, 7);
}

#[test]
fn make_gets_only_values_that_it_leaves_alone() {
    let makefile = "LEVEL ?= 3\nbare:\n\t./show $(A)\nquoted:\n\t@./show \"${B}\"\nsplit:\n\t./show $(LEVEL) $(ARGS)\n";
    let repo = importing(&[("Makefile", makefile)]);

    assert_eq!(arriving(&repo, "bare", |value| json!({"a": value})), ["--version"]);
    let quoted = arriving(&repo, "quoted", |value| json!({"b": value}));
    assert!(["O'Brien", "a|b", "two words"].iter().all(|value| quoted.contains(value)), "{quoted:?}");
    assert_shows(&repo, "split", &json!({"args": "-k slow"}), &["3", "-k", "slow"]);
}

#[test]
#[ignore = "needs just"]
fn just_gets_only_values_that_it_leaves_alone() {
    let justfile = r#"
mod sub
bare x:
  ./show {{x}}
single x:
  ./show '{{ x }}'
double x:
  #!/bin/sh
  ./show "{{x}}"
nested x:
  sh -c "./show {{x}}y"
quoted x:
  ./show {{quote(x)}}
exported $x:
  ./show "$x"
relayed x: (bare x)
many first="a" second=`echo b` *rest:
  ./show {{first}} {{second}} {{rest}}
[positional-arguments]
[arg("level", long), arg("loud", short="l", value="yes")]
options level="1" loud="no" *rest:
  ./show "$@"
[confirm]
wipe:
  ./show wiped
reset: wipe
"#;
    let repo = importing(&[("justfile", justfile), ("sub.just", "[no-cd]\ninner:\n  ./show inner\n")]);
    let x = |value: &str| json!({"x": value});

    assert_eq!(arriving(&repo, "bare", x), ["--version"]);
    assert_eq!(arriving(&repo, "relayed", x), ["--version"]);
    assert!(arriving(&repo, "single", x).contains(&"a|b"));
    assert!(arriving(&repo, "double", x).contains(&"O'Brien"));
    assert_eq!(arriving(&repo, "quoted", x), AWKWARD);
    assert_eq!(arriving(&repo, "exported", x), AWKWARD);
    call(&repo, "nested", &x("x; touch ran;")).failure();
    assert_shows(&repo, "many", &json!({}), &["a", "b"]);
    assert_shows(&repo, "many", &json!({"second": "2", "rest": ["-x", "y"]}), &["a", "2", "-x", "y"]);
    assert!(call(&repo, "many", &json!({"rest": ["y"]})).failure().contains("give second as well as rest"));
    assert_shows(&repo, "options", &json!({"level": -2, "loud": true, "rest": ["--level"]}), &["-2", "yes", "--level"]);
    assert_shows(&repo, "reset", &json!({}), &["wiped"]);
    assert_shows(&repo, "sub-inner", &json!({}), &["inner"]);
}

#[test]
#[ignore = "needs Task"]
fn task_gets_only_values_that_it_leaves_alone() {
    let taskfile = r#"version: '3'
tasks:
  extra: ./show {{.CLI_ARGS}}
  bare: ./show {{.A}}
  quoted: ./show {{.B | q}}
  wipe:
    prompt: Sure?
    vars: {WHAT: '{{.WHAT | default "cache"}}'}
    cmd: ./show {{.WHAT}}
"#;
    let repo = importing(&[("Taskfile.yml", taskfile)]);

    assert_eq!(arriving(&repo, "extra", |value| json!({"args": [value]})).len(), AWKWARD.len() - 1);
    assert_eq!(arriving(&repo, "quoted", |value| json!({"b": value})).len(), AWKWARD.len() - 1);
    assert_eq!(arriving(&repo, "bare", |value| json!({"a": value})), ["--version"]);
    assert_shows(&repo, "wipe", &json!({}), &["cache"]);
    assert_shows(&repo, "wipe", &json!({"what": "logs"}), &["logs"]);
}

#[test]
#[ignore = "needs mise"]
fn mise_gets_only_values_that_it_leaves_alone() {
    let config = r#"[tasks]
extra = "./show"
wipe = { confirm = "Sure?", run = "./show wiped" }
typed = { usage = 'arg "<x>"', run = './show "$usage_x"' }
pasted = { usage = 'flag "--x <x>"', run = './show {{ usage.x }}' }
"#;
    let repo = importing(&[("mise.toml", config)]);

    assert_shows(&repo, "extra", &json!({"args": AWKWARD}), &AWKWARD);
    assert_eq!(arriving(&repo, "typed", |value| json!({"x": value})), AWKWARD);
    assert_eq!(arriving(&repo, "pasted", |value| json!({"x": value})), ["--version"]);
    assert_shows(&repo, "wipe", &json!({}), &["wiped"]);
}

#[test]
fn arguments_pass_through_an_inner_npm_or_are_not_offered() {
    let scripts = r#"{"scripts": {"test": "./show", "wrap": "npm run test", "other": "make all"}}"#;
    let repo = importing(&[("package.json", scripts)]);
    assert_shows(&repo, "wrap", &json!({"args": ["--version", "a b"]}), &["--version", "a b"]);
    assert_shows(&repo, "wrap", &json!({}), &[]);
    assert!(!repo.read(".agents/tools/other").contains("@rest"));
}

#[test]
#[ignore = "needs mise and Task"]
fn false_turns_a_switch_off() {
    let mise =
        "[tasks.paint]\nusage = 'flag \"--color\" negate=\"--no-color\" default=#true'\nrun = './show $usage_color'\n";
    let taskfile = "version: 3\ntasks:\n  say: ./show {{if .VERBOSE}}-v{{end}}\n";
    let repo = importing(&[("mise.toml", mise), ("Taskfile.yml", taskfile)]);
    assert_shows(&repo, "paint", &json!({"color": false}), &["false"]);
    assert_shows(&repo, "paint", &json!({}), &["true"]);
    assert_shows(&repo, "say", &json!({"verbose": false}), &[]);
    assert_shows(&repo, "say", &json!({"verbose": true}), &["-v"]);
}

#[test]
fn a_default_is_no_proof_of_a_type() {
    let repo = importing(&[("Makefile", "EVENT ?= 0\nCOLOR ?= false\ncache:\n\t./show $(EVENT) $(COLOR)\n")]);
    assert_shows(&repo, "cache", &json!({"event": "schedule", "color": "auto"}), &["schedule", "auto"]);
    assert_shows(&repo, "cache", &json!({"event": 3, "color": true}), &["3", "true"]);
    assert_shows(&repo, "cache", &json!({}), &["0", "false"]);
}
