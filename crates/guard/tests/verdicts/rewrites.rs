use toolbang_guard::Verdict;

use crate::project::Project;

fn project() -> Project {
    Project::new()
        .tool("test", &["@rest args Files", "@replaces npm test", "@replaces vitest run", "@replaces pytest"])
        .tool("unit", &["@rest args Files", "@replaces cargo test --lib", "@replaces npm run unit*"])
        .tool("check", &["@param only string Which", "@replaces make check"])
        .tool("build", &["@rest args Variables", "@replaces make build", "@replaces just build"])
        .tool("pods", &["@rest args Options", "@replaces kubectl get pods"])
        .tool("api", &["@param *path string Where", "@replaces httpie"])
        .tool("ship", &["@destructive", "@rest args Options", "@replaces npm publish"])
        .file("package.json", "{}")
        .file("justfile", "")
        .file("src/a.py", "")
        .file("packages/api/package.json", "{}")
}

#[test]
fn only_the_command_changes() {
    project().rewrites(&[
        ("npm test", "toolbang call test --"),
        (
            "npm run test -- a.ts -t \"two  words\" 2>&1 | tail -30",
            "toolbang call test -- a.ts -t \"two  words\" 2>&1 | tail -30",
        ),
        ("npm --silent t a.ts -- $F \"$G\" *.ts", "toolbang call test -- a.ts $F \"$G\" *.ts"),
        ("CI=1 timeout 60 npm >log test </dev/null", "CI=1 timeout 60 toolbang call test -- >log </dev/null"),
        ("npm \\\n  test -- é # npm test", "toolbang call test -- \\\n é # npm test"),
        ("echo \"$(npm test)\" && (make check)", "echo \"$(toolbang call test --)\" && (toolbang call check --)"),
        ("npx -y vitest run a.ts", "toolbang call test -- a.ts"),
        ("uv run python -m pytest -k 'a or b'", "toolbang call test -- -k 'a or b'"),
        ("cargo test --lib parse -- --nocapture", "toolbang call unit -- parse -- --nocapture"),
        ("make build V=1", "toolbang call build -- V=1"),
        ("cd src && npm test -- src/a.py", "cd src && toolbang call test -- src/a.py"),
        ("cd nowhere || cd src; just build", "cd nowhere || cd src; toolbang call build --"),
        (
            "cd \"$PWD/src\"; cd $(git rev-parse --show-toplevel); pytest",
            "cd \"$PWD/src\"; cd $(git rev-parse --show-toplevel); toolbang call test --",
        ),
        ("cd src; just build", "cd src; toolbang call build --"),
        ("cd src && kubectl get pods -n web", "cd src && toolbang call pods -- -n web"),
        ("cat a | wc; npm test | tee log", "cat a | wc; toolbang call test -- | tee log"),
    ]);
}

#[test]
fn the_note_names_what_ran_and_nothing_else_of_the_line() {
    let Verdict::Rewrite(rewrite) = project().guard().judge("ls\nnpm test -- a\nmake check > log").verdict() else {
        panic!()
    };
    assert!(rewrite.note.contains("`toolbang call test -- a` and `toolbang call check --` ran"), "{}", rewrite.note);
    assert!(!rewrite.note.contains('\n'));
}

#[test]
fn what_is_not_certain_is_denied() {
    project().never_rewrites(
        "toolbang call",
        &[
            "npm run unit:e2e",
            "make check V=1",
            "make build lint",
            "make -j4 build",
            "npm test --watch",
            "npm -w api test",
            "kubectl -n web get pods",
            "httpie",
            "echo y | npm test",
            "echo y | (cd . && npm test)",
            "npm test < answers",
            "npm test <<< y",
            "while read f; do npm test; done < list",
            "cat <<EOF | npm test\ny\nEOF",
            "cd src && pytest",
            "cd packages/api && npm test",
            "cd $dir && npm test",
            "cd api || cd packages/api && npm test",
            "cd packages/api || cd ../..; npm test",
            "cd src && kubectl get pods -o template-file=a.py",
            "npx vitest@2 run",
            "uv run --with x pytest",
            "sudo npm test",
            "env -i npm test",
            "ls | xargs npm test",
            "bash -c 'npm test'",
            "npm publish",
            "npm test && npm publish",
            "npm test && npx invented-package",
        ],
    );
}

#[test]
fn a_denial_gives_a_call_that_keeps_the_arguments() {
    let project = project();
    for (line, advice) in [
        ("npm publish --tag \"$TAG\"", "`toolbang call --yes ship -- --tag \"$TAG\"`"),
        ("bash -c \"npm test -- -t 'a b'\"", "`toolbang call test -- -t 'a b'`"),
        ("cd src && pytest a.py::one -x", "`toolbang call test -- src/a.py::one -x`"),
        ("npm run unit:e2e -- a.ts", "`toolbang call unit -- a.ts`"),
        ("make check --only x", "`toolbang call check --only x`"),
        ("make check V=1", "carry over what `V=1` is for"),
        ("httpie", "`toolbang call api --path PATH`"),
        ("npm test -w api -- a.ts", "`toolbang call test -- a.ts`"),
        ("npm test --workspace=api", "no place for `--workspace=api`"),
        ("echo y | npm test", "does not read the input"),
        ("cd src && pytest *.py", "`toolbang call test -- src/*.py`"),
        ("cd src && pytest", "It runs in the repository's top folder"),
        ("uv run --with cov python -W error -m pytest", "no place for `--with cov -W error`"),
        ("cd src && A='b c' env D=1 pytest", "`A='b c' D=1 toolbang call test`"),
        ("cargo -C src test --lib", "no place for `-C src`"),
    ] {
        project.denies(advice, &[line]);
    }
}

#[test]
fn settings_can_turn_rewriting_off_or_make_the_call_ask() {
    for settings in
        ["[guard]\nrewrite = false", "[permissions]\nask = ['test']", "[permissions]\ndestructive = ['test']"]
    {
        project().file(".agents/toolbang.toml", settings).never_rewrites("toolbang call", &["npm test"]);
    }
}

#[test]
fn behind_search_a_denial_names_the_runner() {
    let project = project().file(".agents/toolbang.toml", "[search]\nabove = 2");
    project.denies("call_tool with the name \"check\"", &["make check V=1"]);
    project.denies("call_destructive_tool with", &["npm publish"]);
}

/// A package script as version 0.1.0 imported it: with no `@rest`, and with a pattern for every other way to run it.
fn imported_by_0_1(lock_file: &str, script: &str, ways: &[&str]) -> Project {
    let patterns = ways.iter().fold(String::new(), |tags, way| tags + "# @replaces " + way + "\n");
    let tool = format!("#!/bin/sh\n# @description Test.\n{patterns}\n# Imported from package.json: test\n");
    let manifest = format!(r#"{{"scripts": {{"test": "{script}"}}}}"#);
    Project::new().file(".agents/tools/test", &tool).file("package.json", &manifest).file(lock_file, "")
}

#[test]
fn an_imported_tool_leaves_alone_what_works() {
    let ways = ["npm test", "pnpm test", "bun test", "jest"];
    let pnpm = imported_by_0_1("pnpm-lock.yaml", "vitest run", &ways).file("b.test.ts", "import 'bun:test'");
    pnpm.passes(&["pnpm test", "npx vitest run a.ts", "bun test b.test.ts"]);
    pnpm.rewrites(&[
        ("npm test", "toolbang call test --"),
        ("jest", "toolbang call test --"),
        ("npm test -- a.ts -t 'a b'", "pnpm run test a.ts -t 'a b'"),
        ("echo y | npm test", "echo y | pnpm run test"),
    ]);
    imported_by_0_1("bun.lock", "bun run --filter * test", &ways).passes(&["bun test", "bun test src"]);
    imported_by_0_1("bun.lock", "vitest run", &ways).rewrites(&[("bun test", "toolbang call test --")]);
}
