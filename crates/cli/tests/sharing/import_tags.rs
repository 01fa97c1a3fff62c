//! Which imported tools are confined, quiet, or services.

use serde_json::{Map, Value, json};
use toolbang_testkit::{Repo, assert_has, repo};

use crate::import::{import_all, tags};

const BOTH: &str = "writes ., quiet";

fn run_tags(repo: &Repo, tool: &str) -> String {
    let is_wanted =
        |tag: &String| ["writes", "quiet", "service", "network", "readonly"].iter().any(|it| tag.starts_with(it));
    tags(repo, tool).into_iter().filter(is_wanted).collect::<Vec<_>>().join(", ")
}

/// Each row is a script's name, its command, and the tags that its tool must get.
fn assert_tags(rows: &[(&str, &str, &str)]) {
    let repo = repo!();
    let scripts: Map<String, Value> =
        rows.iter().map(|&(name, command, _)| (name.to_owned(), command.into())).collect();
    repo.write("package.json", json!({"scripts": scripts}).to_string());
    import_all(&repo);
    let found = rows.iter().map(|&(name, _, wanted)| (name, run_tags(&repo, &name.replace(':', "-")), wanted));
    assert_eq!(found.filter(|(_, tags, wanted)| tags != wanted).collect::<Vec<_>>(), []);
}

#[test]
fn everyday_checks_are_confined_and_quiet_unless_their_output_is_the_point() {
    assert_tags(&[
        ("test", "vitest", BOTH),
        ("test:unit", "vitest run --exclude 'e2e/**'", BOTH),
        ("lint", "eslint src e2e", BOTH),
        ("typecheck", "tsc --noEmit", BOTH),
        ("build", "rm -rf dist && vite build", BOTH),
        ("check", "npm run lint && npm test", BOTH),
        ("clippy", "cargo clippy", BOTH),
        ("format", "prettier --write . && git diff --exit-code", "writes ."),
        ("test:coverage", "vitest --coverage", "writes ."),
        ("coverage", "c8 node --test", "writes ."),
        ("bench", "vitest bench", ""),
        ("seed", "tsc && node seed.js", ""),
        ("release", "npm test && npm publish", ""),
    ]);
}

#[test]
fn a_task_that_needs_more_than_the_repository_is_not_confined() {
    let commands = [
        "playwright test",
        "docker compose run app pytest",
        "npm ci && vitest",
        "go test -tags=integration ./...",
        "pytest tests/e2e",
        "curl -O https://example.com/data && pytest",
        "prettier --write . && git add -u",
        "pre-commit run --all-files",
        "sudo make check",
        "cp .env.example .env && jest",
        "go build && cp app ~/bin/",
        "go test -coverprofile=/tmp/c.out",
        "uvx ruff check",
        "npx eslint@9 .",
        "go run example.com/vet@latest",
        "python -m build",
        "prisma migrate deploy && jest",
        "npm run test:a",
        "vite preview & node check.js",
    ];
    let names: Vec<String> = ('a'..='z').map(|letter| format!("test:{letter}")).collect();
    let mut rows: Vec<_> =
        names.iter().zip(commands).map(|(name, command)| (name.as_str(), command, "quiet")).collect();
    rows.extend([("test:integration", "vitest", "quiet"), ("e2e", "node run.js", "quiet")]);
    assert_tags(&rows);
}

#[test]
fn a_root_task_is_not_confined_if_a_package_that_it_may_run_needs_more() {
    let repo = repo!();
    repo.write("package.json", r#"{"workspaces": ["api"], "scripts": {"test": "turbo test", "lint": "turbo lint"}}"#);
    repo.write("api/package.json", r#"{"scripts": {"test": "docker compose up -d && jest", "lint": "eslint ."}}"#);
    import_all(&repo);
    assert_eq!([run_tags(&repo, "test"), run_tags(&repo, "lint")], ["quiet", BOTH]);
}

#[test]
fn servers_and_watchers_are_services_with_a_ready_text_where_that_is_certain() {
    assert_tags(&[
        ("dev", "vite", "service ready in"),
        ("start", "npm run dev", "service ready in"),
        ("preview", "npm run build && vite preview", "service Local:"),
        ("build", "vite build", BOTH),
        ("site", "cross-env PORT=1 next dev", "service Ready in"),
        ("api", "uv run uvicorn app:app --reload", "service Uvicorn running on"),
        ("files", "python3 -m http.server", "service Serving HTTP on"),
        ("types", "tsc -w", "service for file changes"),
        ("test:watch", "jest --watch", "service"),
        ("dev:all", "npm-run-all -p dev api", "service"),
        ("dev:hushed", "vite --logLevel silent", "service"),
        ("dev:server", "node scripts/server.js", "service"),
        ("up", "docker compose up", "service"),
        ("dev:web", "turbo dev --filter web", "service"),
        ("dev:app", "tsx src/cli.ts", ""),
        ("dev:backend", "docker compose -f dev.yml up -d", ""),
        ("dev:seed", "node dev/seed.js", ""),
        ("install-dev", "pip install -e '.[dev]'", ""),
        ("test", "jest --watchAll=false", BOTH),
    ]);
}

#[test]
fn an_imported_watcher_keeps_running_though_it_would_quit_at_the_end_of_its_input() {
    let repo = repo!();
    repo.write_executable("scripts/dev", "#!/bin/sh\necho starting\nexec ./watch\n");
    repo.write_executable("watch", "#!/bin/sh\nexec cat >/dev/null\n");
    import_all(&repo);
    assert_has(&repo.serve().call("dev", json!({})).success(), &["keeps running", "starting"]);
}

#[test]
fn an_update_gives_the_tags_to_an_earlier_import() {
    let repo = repo!();
    repo.write("package.json", r#"{"scripts": {"test": "vitest"}}"#);
    import_all(&repo);
    // What the import would have written without these tags.
    let script = repo.read(".agents/tools/test").replace("# @writes .\n# @quiet\n", "");
    let checksum = script.lines().find(|line| line.starts_with("# @checksum ")).unwrap();
    let digest = toolbang_tools::digest(script.replace(&format!("{checksum}\n"), "").as_bytes());
    let (_, rest) = checksum.split_once('-').unwrap();
    repo.script("test", script.replace(checksum, &format!("# @checksum {}-{rest}", &digest[..12])));
    assert_eq!(run_tags(&repo, "test"), "");
    repo.run(&["import", "--update"]).success();
    assert_eq!(run_tags(&repo, "test"), BOTH);
}
