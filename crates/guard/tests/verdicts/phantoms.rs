use crate::project::Project;

#[test]
fn running_an_unknown_package_asks() {
    Project::new().asks(
        "made-up",
        &[
            "npx made-up",
            "npx --yes made-up@latest init",
            "npx @acme/made-up",
            "npx -p made-up prettier",
            "npx prettier@npm:made-up",
            "npx github:someone/made-up",
            "npm exec --package=made-up -- x",
            "npm create made-up@latest",
            "pnpm dlx made-up",
            "yarn dlx -q made-up",
            "bunx made-up",
            "bun x made-up",
            "uvx --python 3.12 made-up==1",
            "uvx --from 'made-up[cli]' ruff",
            "uvx --with made-up ruff",
            "uv tool run made-up",
            "pipx run --spec made-up x",
            "python -m pipx run made-up",
        ],
    );
}

#[test]
fn what_fetches_no_stranger_passes() {
    Project::new().passes(&[
        "npx create-vite@latest app",
        "npm create vite@latest",
        "npm init -y",
        "bunx --bun bun test",
        "npx esbuild app.ts",
        "uvx ruff@0.5 check",
        "npx --no-install made-up",
        "npx ./scripts/tool.js",
        "npx \"$TOOL\"",
        "npx --version",
        "pnpm exec made-up",
        "uvx --from . made-up",
        "uv run made-up",
    ]);
}

#[test]
fn no_name_is_lost_where_a_long_lock_file_is_cut_into_pieces() {
    let entries = [
        ("pnpm-lock.yaml", "  NAME@1.0.0:\n    note: PAD\n"),
        ("package-lock.json", "\"NAME\": {\n\"version\": \"PAD\"},"),
    ];
    for (file, entry) in entries {
        let names: Vec<String> = (0..300).map(|number| format!("own-{number}")).collect();
        let text: String =
            names.iter().map(|name| entry.replace("NAME", name).replace("PAD", &"é".repeat(500))).collect();
        Project::new().file(file, &text).passes(&[&format!("npx {}", names.join("; npx "))]);
    }
}

#[test]
fn every_kind_of_manifest_and_lock_file_vouches() {
    let node = [
        ("package.json", r#"{"devDependencies": {"@acme/gen": "1", "own-gen": "1"}}"#),
        ("pnpm-lock.yaml", "packages:\r\n  '@acme/gen@1.0.0':\r\n    resolution: {}\r\n  own-gen@1.0.0:\r\n"),
        ("pnpm-lock.yaml", "packages:\n  /@acme/gen/1.0.0:\n    resolution: {}\n  /own-gen@1.0.0:\n"),
        ("yarn.lock", "\"@acme/gen@^1\":\n  resolution: x\n\nown-gen@^1, own-gen@^1.1:\n"),
        ("bun.lock", "{\n\"@acme/gen\": [\"@acme/gen@1.0.0\"],\n\"a/own-gen\": [\"own-gen@1.0.0\"],\n}"),
        (
            "package-lock.json",
            r#"{"packages":{"node_modules/@acme/gen":{"resolution":{}},"node_modules/a/node_modules/own-gen":{}}}"#,
        ),
    ];
    for (file, text) in node {
        let project = Project::new().file(file, text);
        project.passes(&["npx @acme/gen", "npx own-gen@2", "cd sub && npx own-gen"]);
        project.asks("would be downloaded", &["npx resolution", "npx gen", "npx own", "uvx own-gen"]);
    }
    let python = [
        ("pyproject.toml", "[project]\ndependencies = ['Own_Gen>=1']"),
        ("pyproject.toml", "[dependency-groups]\ndev = ['own-gen[cli]']"),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nown-gen = '1'"),
        ("requirements-dev.txt", "# tools\r\nown.gen==1\r\n"),
        ("uv.lock", "[[package]]\nname = \"own-gen\"\n"),
        (".venv/bin/own-gen", ""),
    ];
    for (file, text) in python {
        let project = Project::new().file(file, text);
        project.passes(&["uvx own-gen", "pipx run own_gen"]);
        project.asks("would be downloaded", &["uvx dev", "npx own-gen"]);
    }
}

#[test]
fn a_program_is_known_by_its_package() {
    Project::new().asks("tsc", &["npx tsc"]);
    Project::new().file("package.json", r#"{"devDependencies": {"typescript": "5"}}"#).passes(&["npx tsc"]);
}

#[test]
fn adding_asks_only_about_a_near_miss() {
    let project = Project::new()
        .file("package.json", r#"{"dependencies": {"fancy-widgets": "1", "is-url": "1"}}"#)
        .file("Cargo.toml", "[dependencies]\nwidget_core = '1'");
    project.asks(
        "did you mean `fancy-widgets`",
        &["npm i zod fancy-widget", "yarn add fancywidgets@1", "bun add fancy-wigdets"],
    );
    project
        .asks("did you mean `requests`", &["pip install reqeusts", "uv add 'requets>=2'", "uv pip install requestss"]);
    project.asks("did you mean `typescript`", &["pnpm add typscrpt"]);
    project.asks("did you mean `widget-core`", &["cargo add widgit-core -F x"]);
    project.passes(&[
        "npm i something-else preact nuxt vuex is-uri mysql2 @types/node ./local",
        "pip install Requests ijson boto psycopg2 -r requirements.txt",
        "cargo add widget-core serde_json",
        "npm uninstall fancy-widget",
    ]);
}

#[test]
fn what_the_repository_runs_itself_is_known() {
    let files = [
        (".github/workflows/ci.yml", "steps:\n  # npx commented\n  - run: pnpm dlx own-gen@1 ${{ env.X }} argument\n"),
        (".gitlab-ci.yml", "script: ['npx --yes own-gen', 'echo argument']\n"),
        ("package.json", r#"{"scripts": {"gen": "cd a && bunx own-gen argument"}}"#),
        ("Makefile", "gen:\n\t@npx \\\n\t  own-gen $(FLAGS) argument # npx commented\n"),
        ("mise.toml", "[tasks.gen]\nrun = \"npx own-gen\"\n"),
        ("scripts/gen.sh", "out=$(npx own-gen)\n"),
    ];
    for (file, text) in files {
        let project = Project::new().file(file, text);
        project.passes(&["pnpm dlx own-gen", "cd sub && npx own-gen@latest"]);
        project.asks("would be downloaded", &["npx argument", "npx commented", "npx own", "uvx own-gen"]);
    }
    Project::new()
        .file("AGENTS.md", "`npx own-gen`")
        .file("scripts/README.md", "npx own-gen")
        .asks("own-gen", &["npx own-gen"]);
}
