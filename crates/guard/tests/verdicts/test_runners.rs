use crate::project::Project;

fn package(fields: &str) -> Project {
    Project::new().file("package.json", &format!("{{{fields}}}")).file("src/a.test.ts", "")
}

#[test]
fn another_runner_is_denied_with_the_right_one() {
    let vitest = package(r#""devDependencies": {"vitest": "3", "@types/jest": "1"}"#).file("pnpm-lock.yaml", "");
    vitest.never_rewrites(
        "Run `pnpm exec vitest run -t \"$NAME\" src/a.test.ts` instead.",
        &[
            "npx jest src/a.test.ts -t \"$NAME\"",
            "pnpm mocha --grep \"$NAME\" src/a.test.ts",
            "jest --ci -t \"$NAME\" src/a.test.ts",
        ],
    );
    vitest.denies("carry over what `--runInBand`", &["npx jest --runInBand"]);
    vitest.asks("run with vitest (package.json), not jest", &["TOOLBANG_RAW=1 npx jest"]);
    vitest.passes(&[
        "npx vitest run",
        "npx jest --version",
        "npx jest --init",
        "pnpm add -D jest && npx jest",
        "bun test",
    ]);
    package(r#""scripts": {"test": "CI=1 jest"}"#).denies("`npx jest --coverage a`", &["npx vitest run --coverage a"]);
    package(r#""scripts": {"test": "bun test"}"#).denies("`bun test src`", &["bunx vitest src"]);
    package(r#""scripts": {"test": "node --test"}"#).denies("`node --test`", &["npx jest"]);
}

#[test]
fn any_sign_of_the_runner_lets_it_pass() {
    let vitest = r#""devDependencies": {"vitest": "3"}"#;
    for project in [
        package(r#""devDependencies": {"vitest": "3", "jest": "29"}"#),
        package(r#""devDependencies": {"vitest": "3", "react-scripts": "5"}"#),
        package(&format!(r#"{vitest}, "scripts": {{"old": "node node_modules/jest/bin/jest.js"}}"#)),
        package(&format!(r#"{vitest}, "jest": {{}}"#)),
        package(vitest).file("jest.config.cjs", ""),
        package(""),
    ] {
        project.passes(&["npx jest", "npx vitest"]);
    }
}

#[test]
fn the_nearest_package_decides() {
    let project = package(r#""workspaces": ["apps/*"], "devDependencies": {"vitest": "3"}"#)
        .file("apps/api/package.json", r#"{"name": "api", "scripts": {"test": "jest"}}"#)
        .file("apps/api/b.spec.ts", "")
        .file("apps/web/package.json", r#"{"name": "web"}"#);
    project.passes(&[
        "cd apps/api && npx jest",
        "npx jest apps/api/b.spec.ts",
        "npx jest --rootDir=apps/api",
        "npx jest",
        "pnpm --filter api exec jest",
        "yarn workspace api jest",
        "pnpm -r exec jest",
        "cd apps/web && npx vitest",
    ]);
    project.denies("`npx vitest run`", &["cd apps/web/../.. && npx mocha"]);
    project.denies("`npx vitest run src/a.test.ts`", &["npx jest src/a.test.ts"]);
    project.denies("npx vitest run apps/web`", &["cd apps/web && npx jest", "npm exec -w web jest"]);
    project.denies(
        "`cd apps/api && npx jest b.spec.ts`",
        &["npx vitest run apps/api/b.spec.ts", "pnpm -F api exec vitest b.spec.ts"],
    );
}

#[test]
fn a_tool_that_replaces_the_command_comes_first() {
    let project = package(r#""devDependencies": {"vitest": "3"}"#).tool("test", &["@replaces jest"]);
    let stops = project.guard().judge("npx jest").stops;
    assert_eq!(stops.iter().map(|stop| stop.tool.as_deref()).collect::<Vec<_>>(), [Some("test")]);
}
