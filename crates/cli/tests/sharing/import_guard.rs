//! Which commands the guard sends to imported tools.

use toolbang_testkit::Repo;

use crate::import_runners::importing;

#[track_caller]
fn assert_sent(repo: &Repo, tool: Option<&str>, lines: &[&str]) {
    for line in lines {
        let verdict = repo.run(&["guard", "--try", line]).stdout;
        let named = verdict
            .split_once("toolbang call ")
            .and_then(|(_, rest)| rest.split(['`', ' ']).find(|word| *word != "--yes"));
        assert_eq!(named, tool, "{line}: {verdict}");
    }
}

#[test]
fn a_command_goes_to_the_tool_of_the_package_that_it_is_for() {
    let repo = importing(&[
        ("package.json", r#"{"scripts": {"test": "a", "deploy": "a", "build": "a"}}"#),
        ("pnpm-lock.yaml", ""),
        ("pnpm-workspace.yaml", "packages: ['packages/*']"),
        ("packages/api/package.json", r#"{"name": "@acme/api", "scripts": {"test": "b", "deploy": "b"}}"#),
        ("examples/x/package.json", "{}"),
        ("examples/x/package-lock.json", "{}"),
        ("Makefile", "publish:\n\ttrue\n"),
        ("docs/Makefile", "publish:\n\ttrue\n"),
    ]);
    assert_sent(&repo, Some("api-deploy"), &["cd packages/api && pnpm run deploy", "pnpm --filter api run deploy"]);
    assert_sent(
        &repo,
        Some("api-test"),
        &["npm test -w packages/api", "yarn workspace @acme/api test", "npm t -C packages/api"],
    );
    assert_sent(
        &repo,
        Some("deploy"),
        &["cd docs && pnpm run deploy", "node --run deploy", "cd packages/api; pnpm -w run deploy"],
    );
    assert_sent(&repo, Some("publish"), &["make publish", "make -f Makefile publish", "cd $dir && make publish"]);
    assert_sent(&repo, Some("deploy"), &["cd $dir && pnpm run deploy"]);
    // The tool would put pnpm's banner into the pipe.
    let quiet = repo.run(&["guard", "--try", "npm run -s build -- a | jq"]).success();
    assert_eq!(quiet, "rewrite: pnpm run --silent build a | jq\n");
    assert_sent(
        &repo,
        None,
        &["cd examples/x && npm run build", "pnpm -r run deploy", "npm run build -w packages/api"],
    );
    assert_sent(&repo, None, &["make -C docs publish", "make -f docs/Makefile publish", "cd $dir && npm test"]);
}

#[test]
fn a_namesake_in_another_folder_is_not_the_tools_task() {
    let repo = importing(&[
        ("deno.json", r#"{"workspace": ["api"], "tasks": {"deploy": "a"}}"#),
        ("api/deno.json", r#"{"tasks": {"deploy": "b"}}"#),
    ]);
    assert_sent(&repo, Some("deploy"), &["deno task deploy"]);
    assert_sent(&repo, Some("api-deploy"), &["cd api && deno task deploy"]);

    let repo = importing(&[("scripts/release.sh", "#!/bin/sh\n"), ("backend/scripts/release.sh", "#!/bin/sh\n")]);
    assert_sent(&repo, Some("release"), &["bash scripts/release.sh", "cd scripts && ./release.sh", "$dir/release.sh"]);
    assert_sent(&repo, None, &["bash backend/scripts/release.sh", "cd backend && scripts/release.sh"]);
}

#[test]
fn an_alias_is_its_task() {
    let repo = importing(&[
        ("justfile", "alias d := deploy\ndeploy:\n  true\n"),
        ("Taskfile.yml", "version: 3\ntasks:\n  release: {aliases: [p], cmd: 'true'}\n"),
        ("mise.toml", "[tasks.publish]\nalias = 'pub'\nrun = 'true'\n"),
        ("docs/justfile", "deploy:\n"),
    ]);
    assert_sent(&repo, Some("deploy"), &["just d", "cd src && just deploy"]);
    assert_sent(&repo, Some("release"), &["task p"]);
    assert_sent(&repo, Some("publish"), &["mise pub"]);
    assert_sent(&repo, None, &["cd docs && just deploy", "task -t other.yml p"]);
}

#[test]
fn a_folder_in_a_variable_means_the_only_package() {
    let repo = importing(&[("package.json", r#"{"scripts": {"test": "a"}}"#), ("pnpm-lock.yaml", "")]);
    assert_sent(&repo, Some("test"), &["cd $(git rev-parse --show-toplevel) && npm test", "cd $ROOT && npm test"]);
}

#[test]
fn a_tool_names_its_task_in_a_tag_or_in_the_comment_of_version_0_1() {
    let repo = importing(&[("Makefile", "publish:\n\ttrue\n"), ("docs/Makefile", "publish:\n\ttrue\n")]);
    let tagged = repo.read(".agents/tools/publish");
    let (header, _) = tagged.split_once("# @imported").unwrap();
    let commented = format!("{header}\n# Imported from Makefile: publish\nexec make publish\n");
    for script in [tagged, commented] {
        repo.write_executable(".agents/tools/publish", script);
        assert_eq!(repo.run(&["import", "--json"]).json()["tasks"][0]["imported"], true);
        assert_sent(&repo, Some("publish"), &["make publish"]);
        assert_sent(&repo, None, &["make -C docs publish"]);
    }
}

#[test]
fn import_and_the_guard_agree_on_the_package_manager() {
    let engines = r#""devEngines": {"packageManager": {"name": "pnpm"}},"#;
    let alternatives = r#""devEngines": {"packageManager": [{"name": "yarn"}, {"name": "bun"}]},"#;
    for (manager, fields, hook, files) in [
        ("bun", "", "true", &["bun.lockb", "yarn.lock"][..]),
        ("pnpm", engines, "true", &["package-lock.json"]),
        ("bun", &format!(r#""packageManager": "bun@1.2.0", {engines}"#), "true", &[]),
        ("yarn", alternatives, "true", &[]),
        ("yarn", "", "npx -y only-allow@1 yarn", &[]),
        ("pnpm", "", "true", &["pnpm-workspace.yaml"]),
    ] {
        let manifest = format!(r#"{{{fields} "scripts": {{"preinstall": "{hook}", "lint": "a"}}}}"#);
        let files: Vec<_> = files.iter().map(|file| (*file, "{}")).chain([("package.json", &*manifest)]).collect();
        let repo = importing(&files);
        assert!(repo.read(".agents/tools/lint").contains(&format!("{manager} run")), "{manifest}");
        assert!(repo.run(&["guard", "--try", "npm i zod"]).stdout.contains(&format!("{manager} add")), "{manifest}");
    }
}

#[test]
fn a_destructive_tool_also_replaces_the_step_that_ships() {
    let scripts = r#"{"scripts": {"release": "pnpm test && changeset publish", "ci": "pnpm release", "test": "jest",
        "canary": "node tools/publish.mjs next", "tag": "git push origin main"}}"#;
    let makefile = "up: _apply\n_apply:\n\tkubectl apply -f k8s/prod\nimage:\n\tdocker push $(IMAGE)\ncrate:\n\t./scripts/out.sh\n";
    let repo = importing(&[
        ("package.json", scripts),
        ("pnpm-lock.yaml", ""),
        ("Makefile", makefile),
        ("scripts/out.sh", "#!/bin/sh\ncargo publish -p core\n"),
    ]);
    assert_sent(&repo, Some("release"), &["pnpm changeset publish", "pnpm exec changeset publish --tag x"]);
    assert_sent(&repo, Some("canary"), &["node tools/publish.mjs"]);
    let advice = repo.run(&["guard", "--try", "node tools/publish.mjs beta"]).stdout;
    assert_eq!((advice.matches("toolbang call").count(), advice.contains("canary -- beta`")), (1, true), "{advice}");
    assert_sent(&repo, Some("up"), &["kubectl apply -f k8s/prod"]);
    assert_sent(&repo, Some("crate"), &["cargo publish"]);
    let harmless = [
        "pnpm changeset status",
        "git push origin main",
        "kubectl apply -f k8s/dev",
        "docker push localhost:5000/mine",
        "cargo publish --dry-run",
        "node tools/publish.mjs --dry",
        "node --check tools/publish.mjs",
    ];
    assert_sent(&repo, None, &harmless);
}

#[test]
fn a_tool_that_is_not_destructive_replaces_only_other_managers() {
    let repo =
        importing(&[("package.json", r#"{"scripts": {"test": "bun run --filter '*' test"}}"#), ("bun.lock", "")]);
    let script = repo.read(".agents/tools/test");
    assert!(script.contains("@replaces npm test\n") && !script.contains("@replaces bun"), "{script}");
}
