//! What `toolbang import` finds and writes. No runner is needed for any of it.

use serde_json::{Value, json};
use toolbang_testkit::{Repo, repo};

pub(crate) fn found(repo: &Repo) -> Vec<Value> {
    repo.run(&["import", "--json"]).json()["tasks"].as_array().unwrap().clone()
}

pub(crate) fn names(repo: &Repo) -> Vec<String> {
    found(repo).iter().map(|task| task["name"].as_str().unwrap().to_owned()).collect()
}

/// The tags of an imported tool but `@imported` and `@checksum`, without their `# @`.
pub(crate) fn tags(repo: &Repo, tool: &str) -> Vec<String> {
    let script = repo.read(format!(".agents/tools/{tool}"));
    let tags = script.lines().filter_map(|line| line.strip_prefix("# @"));
    tags.filter(|tag| !tag.starts_with("imported ") && !tag.starts_with("checksum ")).map(str::to_owned).collect()
}

/// Imports everything, and requires that `check` has nothing to say about it.
pub(crate) fn import_all(repo: &Repo) {
    repo.run(&["import", "--all"]).success();
    let checked = repo.run(&["check"]);
    let report = format!("{}{}", checked.stdout, checked.stderr);
    assert!(checked.status == 0 && !report.contains("warning:"), "{report}");
}

const JUSTFILE: &str = r#"set dotenv-load
import 'ci.just'
mod docs
version := `touch looked`
banner := '''
fake:
'''
alias t := test

# Run the tests,
# or some of them.
[group('check'), no-cd]
test filter="" *flags:
    cargo test {{ filter }} {{ flags }}

[doc("Serve: locally")]
[arg("mode", pattern="dev|prod", help="Which settings")]
@serve port="8080" mode="dev" open="false" host=(version + ".test") tag="x": _setup
    ./serve {{port}} {{mode}} {{open}} {{quote(host)}} {{tag}}

_setup:
[private]
helper:
[windows]
register:
[confirm("Sure?")]
wipe:
reset: wipe
"#;

const MAKEFILE: &str = "\
-include .env
include mk/*.mk
STAMP := $(shell touch looked)
PYTHON ?= python3
OUT = dist

define HELP
fake: text
endef

##@ Checks
.PHONY: lint ## Lint the sources
lint:
\t$(PYTHON) -m ruff $(OUT)

# Run the tests
.PHONY: test
test: export CI=1
test: deps \\
      lint
\t$(PYTHON) -m pytest $(ARGS)

fmt format: ## Format: everything
\truff format

%.o: %.c
\tcc -c $<
app: main.o
\tcc -o $@ $^
dist/app.tar: app
\ttar cf $@ app
_private:
\ttrue
ship: ; $(MAKE) upload
upload:
\ttwine upload dist/* -p $(PYPI_TOKEN)
";

const TASKFILE: &str = r#"version: 3
includes:
  db: ./db
  secret: {taskfile: ./db, internal: true}
vars:
  SHA: {sh: touch looked}
tasks:
  # Build it all
  build: go build -o {{.OUT | default "bin"}} {{.SHA}} {{.CLI_ARGS}}
  promote:
    desc: Promote a build
    prompt: Really?
    requires: {vars: [{name: STAGE, enum: [beta, stable]}]}
    cmds: ['./promote {{.STAGE}}']
  hidden: {internal: true, cmd: 'true'}
  'start:*': ./start
"#;

const MISE: &str = r#"[env]
X = "{{ exec(command='touch looked') }}"

[tasks]
# Tidy up
tidy = "go mod tidy"
secret = { run = "true", hide = true }

[tasks."gen:api"]
description = "Generate the API"
usage = '''
arg "<target>" help="What for" {
  choices "go" "ts"
}
flag "-v --verbose" help="Say more"
'''
run = './gen "$usage_target"'
"#;

fn with_every_kind(save: impl Fn(&str) -> String) -> Repo {
    let repo = repo!();
    for (file, text) in [
        ("package.json", r#"{"scripts": {"dev": "vite"}}"#),
        ("justfile", JUSTFILE),
        ("ci.just", "audit:\n  cargo audit\n"),
        ("docs/mod.just", "# Render the book\nbook:\n  mdbook build\n"),
        ("Makefile", MAKEFILE),
        ("mk/deps.mk", "## deps: Install the dependencies\ndeps:\n\tuv sync\n"),
        ("Taskfile.yml", TASKFILE),
        ("db/Taskfile.yml", "version: '3'\ntasks:\n  migrate:\n    cmds: [./migrate]\n"),
        ("mise.toml", MISE),
        (
            "scripts/seed.py",
            "# Copyright Acme\n\n\"\"\"Fill the database.\n\nMore.\"\"\"\nif __name__ == '__main__': pass\n",
        ),
        ("scripts/common.sh", "#!/bin/sh\nlog() { :; }\n"),
        ("scripts/README.md", "# Scripts\n"),
    ] {
        repo.write(file, save(text));
    }
    repo.write_executable("mise-tasks/db/dump.sh", save("#!/bin/sh\n#MISE description=\"Dump it\"\n"));
    repo.write_executable("bin/setup", save("#!/bin/sh\n# shellcheck disable=all\n# Prepare a checkout.\nset -e\n"));
    repo
}

#[test]
fn every_kind_of_task_file_is_read_without_running_anything() {
    let mut repo = with_every_kind(str::to_owned);
    repo.set("PATH", "/nowhere");
    let expected = "dev audit docs-book test serve wipe reset build promote db-migrate tidy gen-api db-dump \
        deps lint make-test fmt format ship upload setup seed";
    assert_eq!(names(&repo).join(" "), expected);
    assert!(!repo.has("looked") && !repo.has(".agents"));
}

#[test]
fn headers_come_from_the_tasks_own_words() {
    let repo = with_every_kind(str::to_owned);
    import_all(&repo);

    let expect = |tool: &str, expected: &[&str]| assert_eq!(tags(&repo, tool), expected, "{tool}");
    expect(
        "serve",
        &[
            "description Serve: locally",
            "param port string=8080 The task's `port`",
            "param mode dev|prod=dev Which settings",
            "param open string=false The task's `open`",
            "param host string The task's `host`; if left out, `(version + \".test\")`",
            "param tag string The task's `tag`; if left out, `x`",
            "service",
        ],
    );
    expect("lint", &["description Lint the sources", "writes .", "quiet"]);
    expect("format", &["description Format: everything", "writes ."]);
    expect("deps", &["description Install the dependencies"]);
    expect("make-test", &["description Run the tests", "param args string Sets ARGS", "quiet"]);
    expect(
        "upload",
        &[
            "description Run `make upload`: twine upload dist/* -p $(PYPI_TOKEN)",
            "secret PYPI_TOKEN",
            "destructive",
            "replaces make upload",
            "replaces twine upload",
        ],
    );
    expect(
        "promote",
        &["description Promote a build", "param *stage beta|stable Sets STAGE", "destructive", "replaces task promote"],
    );
    expect(
        "gen-api",
        &["description Generate the API", "param *target go|ts What for", "param verbose boolean Say more"],
    );
    assert_eq!(tags(&repo, "build")[..2], ["description Build it all", "param out string=bin Sets OUT"]);
    for (tool, description) in [
        ("test", "Run the tests, or some of them."),
        ("tidy", "Tidy up"),
        ("db-dump", "Dump it"),
        ("seed", "Fill the database."),
        ("setup", "Prepare a checkout."),
    ] {
        assert_eq!(tags(&repo, tool)[0], format!("description {description}"));
    }
    let destructive: Vec<Value> =
        found(&repo).into_iter().filter(|t| t["destructive"] == true).map(|t| t["name"].clone()).collect();
    assert_eq!(destructive, ["wipe", "reset", "promote", "ship", "upload"]);
}

#[test]
fn files_saved_on_windows_give_the_same_scripts() {
    let scripts = |repo: Repo| repo.run(&["import", "--dry-run", "--all"]).success();
    let windows = with_every_kind(|text| format!("\u{feff}{}", text.replace('\n', "\r\n")));
    assert_eq!(scripts(windows), scripts(with_every_kind(str::to_owned)));
}

#[test]
fn a_pnpm_workspace_gets_pnpm_tools_that_replace_npm() {
    let repo = repo!();
    let scripts = json!({
        "test": "vitest run", "pretest": "tsc", "prepare": "husky", "postinstall": "x", "preview": "vite preview",
        "//": "a note", "lint:fix": "eslint --fix", "lint-fix": "biome", "shell": "bash", "all": "run-p a b",
        "out": "pnpm build && changeset publish", "up": "turbo run deploy",
    });
    repo.write("package.json", json!({"scripts": scripts}).to_string());
    repo.write("pnpm-lock.yaml", "");
    repo.write("package-lock.json", "{}");
    repo.write("pnpm-workspace.yaml", "packages:\n  - 'packages/**'\n  - '!**/fixtures/**'\n");
    for folder in ["packages/api", "packages/api/node_modules/dep", "packages/api/fixtures/x"] {
        repo.write(format!("{folder}/package.json"), r#"{"name": "@acme/api", "scripts": {"test": "jest"}}"#);
    }
    import_all(&repo);

    assert_eq!(
        names(&repo),
        ["test", "preview", "pnpm-lint-fix", "lint-fix", "pnpm-shell", "all", "out", "up", "api-test"]
    );
    let replaced = tags(&repo, "test");
    assert!(
        replaced.contains(&"replaces npm test".to_owned())
            && !replaced.iter().any(|tag| tag.starts_with("replaces pnpm"))
    );
    assert!(tags(&repo, "out").contains(&"replaces pnpm run out".to_owned()));
    assert!(tags(&repo, "up").contains(&"destructive".to_owned()));
    assert!(!tags(&repo, "all").iter().any(|tag| tag.starts_with("rest")));
    let hook = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "npm test"}, "cwd": repo.root});
    let verdict = repo.run_with(&["guard"], hook.to_string()).success();
    assert!(verdict.contains("updatedInput") && verdict.contains("toolbang call test"), "{verdict}");
}

#[test]
fn odd_names_become_valid_and_distinct() {
    let repo = repo!();
    let long = |middle: &str| format!("{0}{middle}{0}", "x".repeat(40));
    let odd = [
        "a:b",
        "a.b",
        "a b",
        "A/B",
        "ทดสอบ",
        "$(touch looked)",
        "a @readonly",
        "it's",
        "x\n# @readonly",
        &long("1"),
        &long("2"),
    ];
    let scripts: serde_json::Map<_, _> =
        odd.iter().map(|name| ((*name).to_owned(), json!("echo\n# @readonly"))).collect();
    repo.write("package.json", json!({"scripts": scripts}).to_string());
    import_all(&repo);

    let distinct: std::collections::HashSet<String> = names(&repo).iter().map(|name| name.to_lowercase()).collect();
    assert_eq!(distinct.len(), odd.len() - 1);
    assert_eq!(repo.serve().names().len(), odd.len() - 1);
    assert!(!names(&repo).iter().flat_map(|name| tags(&repo, name)).any(|tag| tag == "readonly"));
}

#[test]
fn nothing_is_overwritten_and_nothing_is_imported_twice() {
    let repo = repo!();
    repo.write("Makefile", "test:\n\ttrue\nlint:\n\ttrue\n");
    repo.tool("test", &[], "echo mine");
    let mine = repo.read(".agents/tools/test");

    assert!(repo.run(&["import", "test"]).failure().contains("--as"));
    repo.run(&["import", "--all"]).success();
    repo.run(&["import", "test", "--as", "unit"]).success();
    repo.write("justfile", "lint:\n  true\n");
    repo.run(&["import", "--all"]).success();

    assert_eq!(repo.read(".agents/tools/test"), mine);
    assert_eq!(repo.serve().names(), ["just-lint", "lint", "test", "unit"]);
}

#[test]
fn a_wrong_name_or_a_dry_run_writes_nothing() {
    let repo = repo!();
    repo.write("package.json", r#"{"scripts": {"test:unit": "jest", "lint": "eslint"}}"#);

    assert!(repo.run(&["import", "lint", "test-unti"]).failure().contains("test-unit"));
    assert!(repo.run(&["import", "--dry-run", "test:unit"]).success().contains("npm run test:unit"));
    assert!(!repo.has(".agents"));
}

#[test]
fn a_broken_file_is_named_and_costs_only_itself() {
    let repo = repo!();
    repo.write("package.json", "{\n\"scripts\": }");
    repo.write("justfile", "a:\n  true\nb := 'open\n");
    repo.write("Taskfile.yml", "tasks: [");
    repo.write("Makefile", "include Makefile\nlint:\n\ttrue\n");

    let outcome = repo.run(&["import", "--all"]);

    for expected in ["package.json", "line 2", "justfile", "line 3", "Taskfile.yml"] {
        assert!(outcome.stderr.contains(expected), "{outcome:?}");
    }
    assert_eq!(repo.serve().names(), ["lint"]);
}

#[test]
fn a_terminal_picks_by_number_range_or_name() {
    let repo = repo!();
    repo.write("justfile", "a:\nb:\nc:\nd:\ne:\n");
    let mut terminal = repo.terminal(&["import"]);
    terminal.expect("Import which");
    terminal.press("9\r");
    terminal.expect("Import which");
    terminal.press("1-2, e\r");

    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.serve().names(), ["a", "b", "e"]);
}

#[test]
fn init_offers_the_tasks_of_a_repository_with_no_tools() {
    let repo = repo!();
    repo.write("package.json", r#"{"scripts": {"test": "jest", "lint": "eslint"}}"#);
    assert!(repo.run(&["init"]).stderr.contains("`toolbang import --suggested` makes tools of test, lint;"));

    let mut terminal = repo.terminal(&["init"]);
    terminal.expect("Import which");
    terminal.press("test\r");

    terminal.expect("Trust all of these");
    terminal.press("\r");
    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.serve().names(), ["test"]);
}

#[test]
fn one_yaml_anchor_may_serve_every_task() {
    let repo = repo!();
    let tasks: Vec<String> = (0..150).map(|number| format!("  t{number}: {{<<: *shared, cmd: echo}}\n")).collect();
    repo.write("Taskfile.yml", format!("x: &shared {{desc: Shared}}\ntasks:\n{}", tasks.concat()));

    assert_eq!(found(&repo).iter().filter(|task| task["description"] == "Shared").count(), 150);
}

#[test]
fn a_comment_on_set_e_is_no_description() {
    let repo = repo!();
    repo.write_executable("scripts/test.sh", "#!/bin/sh\n\n# Exit in case of error\nset -e\npytest\n");
    let description = repo.run(&["import", "--json"]).json()["tasks"][0]["description"].to_string();
    assert!(description.contains("Run the tests"), "{description}");
}
