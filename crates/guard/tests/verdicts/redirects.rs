use toolbang_guard::{Pattern, PatternError};

use crate::project::Project;

fn project() -> Project {
    Project::new()
        .tool("test", &["@replaces npm test", "@replaces npm run test*", "@replaces vitest", "@replaces pytest"])
        .tool("api", &["@param *path string Where", "@param verbose bool", "@replaces curl ... *staging*"])
        .tool("release", &["@destructive", "@replaces git tag v* !-l !--list"])
        .tool("deploy", &["@replaces kubectl apply", "@replaces shipit push", "@replaces docker compose up"])
        .file("node_modules/.bin/vitest", "")
}

#[test]
fn finds_a_command_wherever_it_would_run() {
    project().denies(
        "call test",
        &[
            "true && npm test || echo failed",
            "npm test &",
            "! npm test",
            "ls | wc -l | cat\nnpm test && echo ok",
            "if npm test; then echo ok; fi",
            "while ! npm test; do sleep 1; done",
            "case $x in a) npm test;; esac",
            "{ npm test; } 2>&1 | tee log",
            "out=$(npm test)",
            "export out=\"$(npm test)\"",
            "echo `npm test`",
            "echo `date` `npm test`",
            "echo \"${x:-$(npm test)}\"",
            "[[ -n $(npm test) ]]",
            "diff <(npm test) old",
            "npm 2>&1 test",
            "cd . && npm >log test",
            ">log npm test",
            "npm \\\n  test",
            "CI=1 \\\n npm te\\\nst",
            "echo a\n\\npm test",
            "'npm' \"te\"st",
            "$'npm' test",
            "/usr/bin/npm test",
            "check() { npm test; }; check",
            "cat >a <<EOF\ntext\nEOF\nnpm test",
            "cat >a <<'EOF' && npm test\ntext\nEOF",
            "cat <<EOF >a; npm test\ntext\nEOF",
            "cat <<EOF\n$(npm test)\nEOF",
            "bash <<'EOF'\nset -e\nnpm test\nEOF",
            "sh <<< 'npm test'",
            "npm test\r\n",
            "npm test # quickly",
            "time (npm test)",
            "time { npm test; }",
            "for f in *; do npm test; done > log",
            "time for f in a b; do npm test; done",
        ],
    );
}

#[test]
fn looks_behind_wrappers_and_launchers() {
    project().denies(
        "call test",
        &[
            "env -u A -i B=1 npm test",
            "env -S 'npm test'",
            "sudo -E -u ci npm test",
            "time -p npm test",
            "timeout -k 5 --signal=KILL 2m npm test",
            "nohup nice -n 10 stdbuf -oL npm test",
            "command npm test",
            "exec npm test",
            "xargs -I{} -n1 npm test {}",
            "find . -name a -exec npm test {} \\;",
            "watch -n 5 'npm test'",
            "eval \"npm test\"",
            "bash -euo pipefail -c \"cd $PWD && npm test\"",
            "sh -c \"bash -c 'npm test'\"",
            "bash +x -c 'npm test'",
            "su ci -c 'npm test'",
            "volta run --node 22 npm --color false test",
            "mise exec node@22 -- npm test",
            "npx -y vitest@3.2.4 run",
            "npx -p vitest -c 'vitest run'",
            "npx cross-env CI=1 vitest",
            "npm exec -- vitest",
            "pnpm --filter api exec vitest",
            "pnpm dlx vitest@latest",
            "pnpm vitest run",
            "yarn workspace api vitest",
            "bunx --bun vitest",
            "node node_modules/.bin/vitest",
            "uv run --with x --frozen pytest -q",
            "uv run -m pytest",
            "python -W error -m pytest",
            "coverage run --source app -m pytest",
            "python -m coverage run -m pytest",
            "conda run -n x pytest",
            "nix develop .#ci -c npm test",
            "nix-shell --run 'npm test'",
            "uvx pytest==8.0",
            "poetry run python3.12 -u -m pytest",
        ],
    );
}

#[test]
fn text_is_not_a_command() {
    project().passes(&[
        "echo npm test",
        "echo '$(npm test)'",
        "echo \"\\$(npm test)\"",
        "echo a \\\n npm test",
        "echo 'a\nnpm test'",
        "echo \"a\nnpm test\"",
        "echo a\\; npm test",
        "ls # a; npm test",
        "cat <<'EOF'\n$(npm test)\nEOF",
        "cat <<-EOF\n\tnpm test\n\tEOF",
        "cat <<A <<B\nnpm test\nA\nnpm test\nB",
        "cat <<EOF\nEOF is near\nnpm test\nEOF",
        "git commit -m \"$(cat <<'EOF'\nDon't use (npm test)\nnpm test\nEOF\n)\"",
        "python3 - <<EOF\nvitest\nEOF",
        "bash script.sh <<< 'npm test'",
        "args=(npm test)",
        "alias t='npm test'",
        "for x in npm test; do echo $x; done",
        "case $x in vitest) echo;; esac",
        "unused() { npm test; }",
        "vitest() { echo; }; vitest",
        "command -v vitest",
        "which vitest",
        "bash -n -c 'npm test'",
        "ssh host npm test",
        "docker run node npm test",
        "pnpm add -D vitest",
        "pnpm why vitest",
        "pnpm pytest",
        "python tool.py -m pytest",
        "npm test 'unclosed",
    ]);
}

#[test]
fn tells_operands_from_the_values_of_options() {
    let project = project();
    project.denies("call test", &["npm -w api --silent test", "npm --prefix=. run test:e2e -- --ui"]);
    project.denies("call api", &["curl -sSLo out -XPOST \"https://staging.example.com/$ID\""]);
    project.denies("call --yes release", &["git -c a=b tag -am done v1", "git tag \"v$VERSION\""]);
    project.denies(
        "call deploy",
        &[
            "kubectl --context x -nprod apply -k .",
            "docker compose -f a.yml up -d",
            "shipit push --to x",
            "shipit --to=x push",
        ],
    );
    project.passes(&[
        "npm -w test run build",
        "npm $FLAGS test",
        "curl -H 'X-Env: staging' -sSo staging.json https://example.com",
        "curl \"$STAGING_URL\"",
        "git tag -ln v1",
        "git tag --list v1",
        "git tag --contains v1",
        "git tag -m v1 nightly",
        "kubectl -n apply get pods",
        "shipit --unknown push",
        "kubectl apply --help",
        "vitest --version",
    ]);
}

#[test]
fn patterns_may_require_options_and_their_values() {
    let project = Project::new()
        .tool("wipe", &["@replaces rm -rf ... dist"])
        .tool("force", &["@replaces git push --force*"])
        .tool("unit", &["@replaces python -m unittest"])
        .tool("any", &["@replaces git push"]);
    project.denies("call wipe", &["rm -fr a dist", "rm -r -f dist"]);
    project.denies("call force", &["git push origin --force-with-lease"]);
    project.denies("call any", &["git push"]);
    project.denies("call unit", &["python3 -m unittest discover"]);
    project.passes(&["rm -r dist", "python -m venv env"]);
}

#[test]
fn a_tool_stands_in_only_inside_its_repository() {
    let project = project()
        .file("vendor/other/.git/HEAD", "")
        .file("web/.agents/tools/e2e", "#!/bin/sh\n# @desc E\n# @replaces cypress\n");
    project.passes(&[
        "cd / && npm test",
        "cd vendor/other; npm test",
        "git -C ~ tag v1",
        "git clone a b && cd b && npm test",
        "cypress",
    ]);
    project.denies(
        "call test",
        &["(cd /); npm test", "cd / && cd - && npm test", "cd web && npm test", "mkdir out && cd out && npm test"],
    );
    project.denies(&format!("call --root {} api", project.workspace().top.display()), &["cd / && curl staging"]);
    project.denies(&format!("call --root {}/web e2e", project.workspace().top.display()), &["cd web && cypress run"]);
}

#[test]
fn the_reason_gives_the_next_move_and_a_way_out() {
    let project = project();
    for part in ["api(path: string, verbose?: boolean)", "`toolbang call api --path PATH`", "TOOLBANG_RAW=1"] {
        project.denies(part, &["curl staging"]);
    }
    project.asks(
        "raw",
        &["TOOLBANG_RAW=1 npm test", "env TOOLBANG_RAW=1 sh -c 'npm test'", "cd . && TOOLBANG_RAW=1 npx vitest"],
    );
    project.denies("call test", &["TOOLBANG_RAW=0 npm test", "npm test; TOOLBANG_RAW=1 true"]);
    project.asks("raw", &["TOOLBANG_RAW=1 cd sub && npm test", "export TOOLBANG_RAW=1; npm test"]);
    project.passes(&["TOOLBANG_RAW=1 ls"]);
    project.file(".venv/bin/toolbang", "").denies("`.venv/bin/toolbang call test`", &["npm test"]);
}

#[test]
fn a_pattern_that_could_not_work_is_refused() {
    assert_eq!(Pattern::parse(" "), Err(PatternError::Empty));
    assert_eq!(Pattern::parse("npm 'test"), Err(PatternError::OpenQuote));
    assert_eq!(Pattern::parse("CI=1 npm test"), Err(PatternError::NoProgram("CI=1".into())));
    assert_eq!(Pattern::parse("a && b"), Err(PatternError::ShellSyntax("&&".into())));
    assert_eq!(Pattern::parse("git !tag"), Err(PatternError::NegatedOperand("!tag".into())));
    assert_eq!(Pattern::parse("git [a"), Err(PatternError::BadGlob("[a".into())));
}

#[test]
fn a_task_is_found_in_any_spelling_unless_it_is_only_shown() {
    let patterns = ["@replaces make go", "@replaces just go", "@replaces task go", "@replaces mise run go"];
    let project = Project::new().tool("go", &patterns).tool("unit", &["@replaces npm test", "@replaces mise run fmt"]);
    project.denies("`make go`", &["make ENV=prod go", "make build go", "make -j go", "make -j 4 go"]);
    project.denies("`just go`", &["just env=x go", "just --set env x go", "just go -n"]);
    project.denies("`task go`", &["task X=1 go", "task build go", "task go -- --dry"]);
    project.denies("`mise run go`", &["mise go", "mise r go", "mise run -y go", "mise run a ::: go"]);
    project.denies("call unit", &["npm run-script test", "npm run test", "npm t"]);
    project.passes(&["make -n go", "make go --dry-run", "just -n go", "task --dry go", "task --summary go"]);
    project.passes(&["mise run -n go", "mise fmt", "mise use go", "just lint go", "task lint -- go", "make -C go"]);
}

#[test]
fn a_written_pattern_covers_workspace_members_but_no_separate_project() {
    let nested = project().file("api/package.json", "{}").file("demo/package-lock.json", "{}");
    nested.denies("call test", &["cd demo && npm test"]);
    let nested = nested.file("pnpm-lock.yaml", "");
    nested.denies("`npm run test:e2e`", &["cd api && npm run test:e2e"]);
    nested.passes(&["cd demo && npm test"]);
}
