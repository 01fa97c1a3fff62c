use serde_json::json;
use toolbang_testkit::assert_has;

use crate::{judge, project};

#[test]
fn the_report_names_redirects_failures_idle_tools_and_habits() {
    let repo = project();
    assert_has(&repo.run(&["drift"]).success(), &["Nothing is logged yet"]);
    repo.tool("lint", &[], "exit 1");
    assert_eq!(repo.run(&["call", "lint"]).status, 1);
    repo.run(&["call", "test"]).success();
    for _ in 0..3 {
        judge(&repo, "cd . && timeout 9 cargo clippy --all | grep warning; git status");
        judge(&repo, "make lint && npm test --watch");
    }
    judge(&repo, "terraform plan");

    let mut report = repo.run(&["drift", "--json"]).json();
    assert!(report["since"].take().is_u64());
    let suggestion = "toolbang new cargo-clippy -- cargo clippy";
    let expected = json!({
        "since": null,
        "rewritten": [],
        "stopped": [{"command": "npm test", "rule": "redirect", "tool": "test", "count": 3}],
        "failing": [{"tool": "lint", "calls": 1, "failures": 1}],
        "unused": ["deploy", "status"],
        "habits": [{"command": "cargo clippy", "count": 3, "suggestion": suggestion}],
    });
    assert_eq!(report, expected);
    assert_has(&repo.run(&["drift"]).success(), &["redirected to test", suggestion]);

    repo.shell(suggestion).success();
    assert_eq!(repo.run(&["drift", "--json"]).json()["habits"], json!([]));
    assert_has(&repo.run(&["guard", "--try", "cargo clippy"]).success(), &["rewrite: toolbang call cargo-clippy"]);
}

#[test]
fn no_argument_reaches_the_log() {
    let repo = project();
    judge(
        &repo,
        "curl hunter; mytool hunter; python hunter.py; uv run pytest hunter; ./bin/seed hunter; npm run lint hunter; gh api hunter; docker compose up hunter; KEY=hunter git -c hunter=1 push hunter; npx hunter-cli; sudo -u hunter make",
    );
    let log = repo.shell("find ~ -name '*.jsonl' -exec cat {} +").success();
    assert_has(&log, &["curl", "git push", "uv run pytest", "./bin/seed"]);
    assert!(!log.contains("hunter"), "{log}");
}

#[test]
fn the_log_can_be_declined() {
    let repo = project();
    repo.user_settings("[guard]\nlog = false\n");
    assert_eq!(judge(&repo, "npm test --watch"), "deny");
    assert!(repo.run(&["drift", "--json"]).json()["since"].is_null());
}

#[test]
fn a_habit_names_its_script_or_second_subcommand() {
    let repo = project();
    for _ in 0..3 {
        judge(&repo, "pnpm run lint --fix; pnpm run $x; docker compose -f a.yml up web; gh pr view 7");
    }
    let report = repo.run(&["drift", "--json"]).json();
    let habits: Vec<_> = report["habits"].as_array().unwrap().iter().map(|habit| &habit["command"]).collect();
    assert_eq!(habits, ["docker compose up", "gh pr view", "pnpm run lint"]);
}

#[test]
fn bad_arguments_to_call_count_as_failures() {
    let repo = project();
    for words in [&["--nope", "1"][..], &["--filter"], &["--filter", "a", "--filter", "b"]] {
        repo.run(&[&["call", "test"], words].concat()).failure();
    }
    repo.run(&["call", "test", "--help"]).success();
    assert_eq!(repo.run(&["drift", "--json"]).json()["failing"], json!([{"tool": "test", "calls": 3, "failures": 3}]));
}

#[test]
fn a_habit_is_suggested_once_and_only_where_no_tool_does_its_job() {
    let repo = project();
    repo.tool("types", &[], "echo checking\nexec pnpm exec tsc --noEmit");
    repo.tool("browser", &["@imported package.json: test:e2e"], "true");
    for _ in 0..3 {
        judge(&repo, "pnpm test; npx tsc; pnpm run test:e2e; pnpm add zod; pnpm vitest run; npx vitest");
    }
    let habit = json!({"command": "npx vitest", "count": 6, "suggestion": "toolbang new vitest -- npx vitest"});
    assert_eq!(repo.run(&["drift", "--json"]).json()["habits"], json!([habit]));
}

#[test]
fn a_rewrite_is_reported_apart_from_a_denial() {
    let repo = project();
    repo.write("pnpm-lock.yaml", "");
    for line in ["npm install zod", "npm install zod", "npm install --force zod"] {
        judge(&repo, line);
    }
    let report = repo.run(&["drift", "--json"]).json();
    let entry = |count| json!([{"command": "npm install", "rule": "package-manager", "tool": null, "count": count}]);
    assert_eq!((&report["rewritten"], &report["stopped"]), (&entry(2), &entry(1)));
    assert_has(&repo.run(&["drift"]).success(), &["Rewritten by the guard", "Stopped by the guard"]);
}
