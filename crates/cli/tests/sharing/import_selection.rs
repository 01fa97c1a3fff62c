//! Which tasks are proposed first, which are passed over, and how they are described.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

use crate::import::found;

fn monorepo() -> Repo {
    let repo = repo!();
    let scripts = json!({
        "clean": "rimraf dist", "test:e2e": "playwright test", "test": "vitest run", "test:watch": "vitest",
        "check": "tsc --noEmit", "lint:fix": "eslint --fix .", "lint": "eslint .", "format:check": "prettier --check .",
        "verify": "pnpm lint && pnpm test", "release": "sh scripts/release.sh", "sizes": "./scripts/sizes.sh",
        "release-notes": "./notes", "schema:generate": "./gen",
    });
    repo.write("package.json", json!({"scripts": scripts, "workspaces": ["apps/*"]}).to_string());
    repo.write("pnpm-lock.yaml", "");
    repo.write("apps/web/package.json", r#"{"scripts": {"dev": "vite", "test": "jest", "build": "vite build"}}"#);
    for package in ["a", "b"] {
        repo.write(format!("apps/{package}/package.json"), r#"{"scripts": {"build": "tsup"}}"#);
    }
    for script in ["release.sh", "sizes.sh", "fix-imports.sh", "setup"] {
        repo.write_executable(format!("scripts/{script}"), "#!/bin/sh\n# Measure the bundles.\n");
    }
    repo
}

const SUGGESTED: [&str; 6] = ["check", "format-check", "lint", "release", "test", "web-dev"];

#[test]
fn a_handful_is_listed_first_and_has_a_flag() {
    let repo = monorepo();
    let listing = repo.run(&["import"]);
    let first = listing.stdout.lines().skip(1).take_while(|line| line.starts_with(' '));
    let mut first: Vec<&str> = first.filter_map(|line| line.split_whitespace().nth(1)).collect();
    first.sort_unstable();
    assert_eq!(first, SUGGESTED);
    assert_has(&listing.stderr, &["toolbang import --suggested"]);

    repo.run(&["import", "--suggested"]).success();
    assert_eq!(repo.serve().names(), SUGGESTED);
}

#[test]
fn a_terminal_is_shown_the_rest_only_on_request() {
    let repo = monorepo();
    let mut terminal = repo.terminal(&["import"]);
    terminal.expect("Import which");
    assert!(!terminal.screen().contains("lint-fix"));
    terminal.press("list\r");
    terminal.expect("lint-fix");
    terminal.press("y\r");

    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.serve().names(), SUGGESTED);
}

#[test]
fn helper_scripts_are_imported_only_by_name() {
    let repo = monorepo();
    assert_has(&repo.run(&["import", "--all"]).stderr, &["3 helper scripts"]);
    let has = |tool: &str| repo.has(format!(".agents/tools/{tool}"));
    assert_eq!(
        ["setup", "a-build", "fix-imports", "script-release", "script-sizes"].map(has),
        [true, true, false, false, false]
    );
    repo.run(&["import", "fix-imports"]).success();
    assert!(has("fix-imports"));
}

#[test]
fn where_scripts_are_the_only_tasks_a_helper_is_one_that_another_runs() {
    let repo = repo!();
    repo.write_executable("bin/report", "#!/bin/sh\n./bin/fetch | sort\n");
    repo.write_executable("bin/fetch", "#!/bin/sh\n");
    repo.run(&["import", "--all"]).success();
    assert_eq!(repo.serve().names(), ["report"]);
}

#[test]
fn a_description_says_what_the_tool_is_for() {
    let tasks = found(&monorepo());
    for (name, expected) in [
        ("test-e2e", "Run the end-to-end tests with playwright. Runs `pnpm run test:e2e`: playwright test"),
        ("test-watch", "Run the tests with vitest whenever a file changes. "),
        ("web-test", "Run the tests with jest in apps/web. "),
        ("check", "Check the types with tsc. "),
        ("lint-fix", "Fix lint problems with eslint. "),
        ("format-check", "Check the formatting with prettier. "),
        ("verify", "Lint the code and run the tests. "),
        ("sizes", "Measure the bundles. "),
        ("schema-generate", "Generate schema. "),
        ("release-notes", "Run `pnpm run release-notes`: ./notes"),
    ] {
        let description = tasks.iter().find(|task| task["name"] == name).unwrap()["description"].as_str().unwrap();
        assert!(description.starts_with(expected), "{description}");
    }
}
