//! poe, PDM, Deno and Composer, the tasks that a manifest implies, and the files that are not read.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

use crate::import::{found, names, tags};
use crate::import_runners::{AWKWARD, arriving, assert_shows, importing};

const POE: &str = r#"[tool.poe]
include = "more.toml"
[tool.poe.tasks]
plain = "./show"
_upload = "twine upload dist/*"
out = ["plain", "_upload"]
piped.shell = "./show | cat"
[tool.poe.tasks.named]
help = "With arguments"
cmd = './show "${level}" "${target}" ${tag}'
args = [{name = "level", options = ["-l", "--lvl"]}, {name = "target", positional = true}, {name = "tag", multiple = true}]
"#;

const PDM: &str = r#"[project]
name = "shop"
version = "1"
[tool.pdm.scripts]
_.env = {A = "1"}
plain = "./show"
pre_plain = "true"
middle = {cmd = ["./show", "a b", "{args}", "z"], help = "In the middle"}
quoted.shell = './show "{args}"'
out.composite = ["plain", "up"]
up = "pdm publish"
"#;

const DENO: &str = r#"{
  // Comments are allowed.
  "workspace": ["./libs/*"],
  "tasks": {"plain": "./show", "up": {"command": "deno publish", "description": "To JSR"}, "out": {"dependencies": ["up"]},},
}"#;

const COMPOSER: &str = r#"{"scripts": {
  "plain": ["Composer\\Config::disableProcessTimeout", "@putenv A=1", "./show"], "relay": "@plain",
  "up": "git push;", "out": ["@plain", "@up"], "post-install-cmd": "true"
}, "scripts-descriptions": {"plain": "Show it"}}"#;

fn poe() -> Repo {
    importing(&[("pyproject.toml", POE), ("more.toml", "[tool.poe.tasks]\nmore = './show more'\n")])
}

fn deno() -> Repo {
    let member = r#"{"name": "@acme/core", "tasks": {"plain": "../../show core"}}"#;
    importing(&[("deno.jsonc", DENO), ("libs/core/deno.json", member)])
}

fn has_tag(repo: &Repo, tool: &str, start: &str) -> bool {
    tags(repo, tool).iter().any(|tag| tag.starts_with(start))
}

#[test]
fn each_task_runners_tasks_are_found_with_their_words_and_their_danger() {
    for (repo, expected, described, replaced) in [
        (poe(), "plain out piped named more", ("named", "With arguments"), "poe out"),
        (
            importing(&[("pyproject.toml", PDM)]),
            "plain middle quoted out up",
            ("middle", "In the middle"),
            "pdm run out",
        ),
        (deno(), "plain up out core-plain", ("up", "To JSR"), "deno task out"),
        (importing(&[("composer.json", COMPOSER)]), "plain relay up out", ("plain", "Show it"), "composer out"),
    ] {
        assert_eq!(names(&repo).join(" "), expected);
        assert_eq!(tags(&repo, described.0)[0], format!("description {}", described.1));
        assert!(has_tag(&repo, "plain", "rest args") && !has_tag(&repo, "plain", "destructive"), "{expected}");
        assert!(has_tag(&repo, "out", "destructive") && !has_tag(&repo, "out", "rest"), "{expected}");
        assert_has(&repo.run(&["guard", "--try", replaced]).stdout, &["deny", "out()"]);
    }
}

#[test]
#[ignore = "needs poe"]
fn poe_gets_every_argument_as_it_is() {
    let repo = poe();
    assert_shows(&repo, "plain", &json!({"args": AWKWARD}), &AWKWARD);
    assert_eq!(arriving(&repo, "plain", |value| json!({"args": [value]})), AWKWARD);
    let arguments = json!({"level": "-$(touch ran)", "target": "a b", "tag": "x\ny", "args": ["-k", "z"]});
    assert_shows(&repo, "named", &arguments, &["-$(touch ran)", "a b", "x", "y", "-k", "z"]);
    assert_shows(&repo, "named", &json!({"args": ["-z"]}), &["-z"]);
    assert_shows(&repo, "more", &json!({}), &["more"]);
}

#[test]
#[ignore = "needs PDM"]
fn pdm_gets_only_values_that_it_leaves_alone() {
    let mut repo = importing(&[("pyproject.toml", PDM)]);
    repo.set("PDM_CHECK_UPDATE", "false").set("PDM_USE_VENV", "false");
    assert_shows(&repo, "plain", &json!({"args": AWKWARD}), &AWKWARD);
    assert_shows(&repo, "middle", &json!({"args": ["it's", "-x"]}), &["a b", "it's", "-x", "z"]);
    assert_eq!(arriving(&repo, "quoted", |value| json!({"args": [value]})), ["--version"]);
}

#[test]
#[ignore = "needs Deno"]
fn deno_gets_only_values_that_it_leaves_alone() {
    let mut repo = deno();
    repo.set("DENO_NO_UPDATE_CHECK", "1");
    assert_eq!(arriving(&repo, "plain", |value| json!({"args": [value]})).len(), AWKWARD.len() - 2);
    repo.run(&["call", "core-plain", "a"]).success();
    assert_eq!(repo.read("libs/core/shown"), "core\0a\0");

    repo.run(&["new", "greet", "--lang", "typescript"]).success();
    assert_eq!(repo.run(&["call", "greet"]).success(), "Hello, world!\n");
}

#[test]
#[ignore = "needs Composer"]
fn composer_gets_every_argument_as_it_is() {
    let mut repo = importing(&[("composer.json", COMPOSER)]);
    repo.set("COMPOSER_ALLOW_SUPERUSER", "1");
    assert_shows(&repo, "plain", &json!({"args": AWKWARD}), &AWKWARD);
    assert_shows(&repo, "relay", &json!({"args": AWKWARD}), &AWKWARD);
}

/// Each tool's name and the command that it runs.
fn commands(files: &[(&str, &str)]) -> Vec<String> {
    let repo = repo!();
    for (file, text) in files {
        repo.write(file, text);
    }
    let command = |task: &serde_json::Value| {
        let last = task["script"].as_str().unwrap().lines().last().unwrap();
        let command = last.trim_start_matches("exec ").trim_end_matches(" </dev/null").trim_end_matches(r#" "$@""#);
        format!("{}: {command}", task["name"].as_str().unwrap())
    };
    found(&repo).iter().map(command).collect()
}

#[test]
fn with_no_test_or_lint_task_the_manifest_implies_some() {
    let uv = "[project.optional-dependencies]\ntypes = ['mypy']\n[dependency-groups]\ndev = ['ruff>=1']\ntest = ['pytest-cov']\n";
    assert_eq!(
        commands(&[("pyproject.toml", uv), ("uv.lock", "")]),
        [
            "test: uv run --group=test pytest",
            "lint: uv run ruff check",
            "typecheck: uv run --extra=types mypy",
            "format: uv run ruff format"
        ]
    );
    let poetry = "[tool.poetry.group.dev.dependencies]\npytest = '*'\npoethepoet = '*'\n[tool.poe.tasks]\na = 'b'\n";
    assert_eq!(commands(&[("pyproject.toml", poetry)]), ["a: poetry run -- poe a", "test: poetry run -- pytest"]);
    assert_eq!(
        commands(&[("Cargo.toml", "[package]"), ("Makefile", "build:\n\ttrue\n")]),
        ["build: make build", "test: cargo test", "lint: cargo clippy --all-targets", "format: cargo fmt"]
    );
    assert_eq!(commands(&[("go.mod", ""), ("Makefile", "test-unit:\n\ttrue\n")]), ["test-unit: make test-unit"]);
    assert_eq!(commands(&[("pyproject.toml", "[project]\ndependencies = ['pytest']\n")]), [""; 0]);
}

#[test]
fn a_calls_words_replace_the_default_packages() {
    let mut repo = importing(&[("go.mod", "module shop\n")]);
    let go = repo.write_executable("stand-ins/go", repo.read("show"));
    repo.set("PATH", format!("{}:{}", go.parent().unwrap().display(), std::env::var("PATH").unwrap()));
    assert_shows(&repo, "test", &json!({}), &["test", "./..."]);
    assert_shows(&repo, "test", &json!({"args": ["./cart", "-run", "A"]}), &["test", "./cart", "-run", "A"]);
}

#[test]
fn a_task_file_that_is_not_read_is_named() {
    let repo = repo!();
    repo.write("Makefile", "include lib/Makefile\n");
    for file in ["Rakefile", "tasks.py", "lib/Makefile", "docs/Makefile"] {
        repo.write(file, "");
    }
    repo.write("pyproject.toml", "[tool.taskipy.tasks]\n");
    repo.write("web/package.json", r#"{"scripts": {}}"#);
    let expected = ["Rakefile", "pyproject.toml (tool.taskipy)", "docs/Makefile", "web/package.json"];
    assert_eq!(repo.run(&["import", "--json"]).json()["not_read"], json!(expected));
    assert_has(&repo.run(&["import"]).stderr, &[&expected.join(", "), "toolbang new"]);
}
