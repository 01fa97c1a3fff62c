use crate::project::Project;

#[test]
fn the_denial_gives_the_same_install_with_the_right_manager() {
    let project = Project::new().file("pnpm-lock.yaml", "");
    project.denies(
        "`pnpm install`",
        &["npm i", "yarn", "bun install", "cd packages/api && npm install", "sudo npm --silent install"],
    );
    project.denies("`pnpm install --frozen-lockfile`", &["npm ci", "yarn install --immutable"]);
    project.denies("`pnpm add -D zod left-pad`", &["npm i --save-dev zod left-pad", "yarn add -D zod left-pad"]);
    project.denies("`pnpm remove zod`", &["npm uninstall zod"]);
    project.asks("uses pnpm", &["TOOLBANG_RAW=1 npm install"]);
}

#[test]
fn what_leaves_the_project_alone_passes() {
    Project::new().file("pnpm-lock.yaml", "").file("site/package-lock.json", "{}").passes(&[
        "pnpm i",
        "npm install -g pnpm",
        "npm i --location=global pnpm",
        "yarn global add serve",
        "npm install --dry-run",
        "npm install --help",
        "npm run build",
        "npm ls",
        "bun upgrade",
        "mkdir demo && cd demo && npm init -y && npm install zod",
        "yarn -v",
        "yarn build",
        "cd site && npm ci",
        "npm --prefix site install",
        "cd / && npm install",
        "cd \"$dir\" && npm install",
        "git clone url other && cd other && npm install",
        "pip install requests",
    ]);
    Project::new().passes(&["npm install", "yarn", "pip install requests"]);
}

#[test]
fn package_manager_outweighs_lock_files_and_two_lock_files_allow_both() {
    let both = Project::new().file("yarn.lock", "").file("package-lock.json", "{}");
    both.passes(&["npm ci", "yarn"]);
    both.file("package.json", "\u{feff}{\r\n\"packageManager\": \"yarn@4.1.0\"}")
        .denies("`yarn install`", &["npm install"]);
}

#[test]
fn python_projects_have_their_manager_too() {
    let uv = Project::new().file("uv.lock", "");
    uv.denies(
        "`uv add httpx`",
        &["pip install httpx", "python3 -m pip install httpx", "poetry add httpx", ".venv/bin/pip3 install httpx"],
    );
    uv.denies("`uv sync`", &["pip install -r requirements.txt", "pip install -e .", "poetry sync"]);
    uv.passes(&[
        "uv add httpx",
        "uv pip install httpx",
        "pip install -U pip uv",
        "pip install --upgrade pip",
        "python -m pip install --upgrade Pip setuptools wheel build",
        "pip install --user httpie",
        "pipx install httpie",
        "pip list",
        "/opt/env/bin/python -m pip install httpx",
        "python -m venv /tmp/e && . /tmp/e/bin/activate && pip install httpx",
    ]);
    let poetry = Project::new().file("poetry.lock", "");
    poetry.denies("`poetry add httpx`", &["uv add httpx", "pip install httpx"]);
    poetry.passes(&["poetry install", "uv tool install ruff", "poetry run pip install httpx", "uv pip install -U pip"]);
}

#[test]
fn an_option_is_translated_or_named() {
    let pnpm = Project::new().file("pnpm-lock.yaml", "");
    pnpm.denies("`pnpm add --filter ./packages/api zod` instead.", &["npm install -w packages/api zod"]);
    pnpm.denies("`pnpm add --filter api zod` instead.", &["yarn workspace api add zod"]);
    pnpm.denies("`pnpm add -E zod` instead.", &["npm i -E zod", "yarn add --exact zod"]);
    pnpm.denies("`pnpm install --lockfile-only` instead.", &["npm install --package-lock-only"]);
    pnpm.denies("carry over what `--no-save` is for", &["npm i --no-save zod"]);
    let uv = Project::new().file("uv.lock", "");
    uv.denies("`uv sync --extra dev --extra docs` instead.", &["pip install -e '.[dev,docs]'"]);
    uv.passes(&["conda run -n other pip install httpx"]);
}

const MANIFEST: &str = r#"{"dependencies": {"react": "^18"}, "devDependencies": {"vitest": "^3"}}"#;

fn node(lock_file: &str, text: &str) -> Project {
    Project::new().file(lock_file, text).file("package.json", MANIFEST)
}

fn workspace(lock_file: &str) -> Project {
    Project::new()
        .file(lock_file, "")
        .file("package.json", r#"{"workspaces": ["packages/**"]}"#)
        .file("packages/api/package.json", r#"{"name": "@shop/api"}"#)
}

fn python(lock_file: &str) -> Project {
    let manifest = "[project]\ndependencies = ['six']\noptional-dependencies.docs = ['Sphinx>=7']\n\
                    [dependency-groups]\ndev = ['pytest']\n";
    Project::new().file(lock_file, "").file("pyproject.toml", manifest)
}

#[test]
fn a_rewrite_changes_only_the_managers_own_words() {
    node("pnpm-lock.yaml", "").rewrites(&[
        ("npm i -D zod", "pnpm add -D zod"),
        ("npm i 'zod@^4'  \"clsx@$V\" --save-dev 2>&1 | tail", "pnpm add -D 'zod@^4'  \"clsx@$V\" 2>&1 | tail"),
        (
            "A=1 timeout 60 npm ci --omit=dev >log && ls",
            "A=1 timeout 60 pnpm install --frozen-lockfile --prod >log && ls",
        ),
        ("npm uninstall -D react", "pnpm remove react"),
        ("npm install --legacy-peer-deps", "pnpm install"),
        ("yarn", "pnpm install"),
        ("bun add -d zod", "pnpm add -D zod"),
        ("yarn add -P zod", "pnpm add --save-peer zod"),
        ("npm --prefix . i zod", "pnpm add --dir . zod"),
    ]);
}

#[test]
fn what_may_have_another_effect_is_only_denied() {
    node("pnpm-lock.yaml", "").never_rewrites(
        "Run `pnpm ",
        &[
            "npm i --force zod",
            "npm i --save=false zod",
            "npm i ../lib",
            "npm i lib@file:../lib",
            "npm update left-pad",
            "sudo npm i zod",
            "npx yarn add zod",
            "rm ./pnpm-lock.yaml && npm i",
            "echo zod | xargs npm i",
            "bash -c 'npm ci'",
            "rtk npm install zod",
            "rtk proxy npm install zod",
            "rtk -u err 'npm ci'",
        ],
    );
}

#[test]
fn each_generation_of_yarn_gets_its_own_words() {
    node("yarn.lock", "# yarn lockfile v1\n").rewrites(&[
        ("npm update react", "yarn upgrade react"),
        ("npm ci --ignore-scripts", "yarn install --frozen-lockfile --ignore-scripts"),
    ]);
    let declared = MANIFEST.replacen('{', r#"{"packageManager": "yarn@4.9.0","#, 1);
    let later = [
        node("yarn.lock", "__metadata:\n  version: 8\n"),
        node("yarn.lock", "").file(".yarnrc.yml", ""),
        node("yarn.lock", "").file("package.json", &declared),
    ];
    for yarn in later {
        yarn.rewrites(&[
            ("npm update react", "yarn up -R react"),
            ("npm update", "yarn up -R '*'"),
            ("npm ci --ignore-scripts", "yarn install --immutable --mode=skip-build"),
        ]);
        yarn.never_rewrites("`yarn install` instead, and carry over what `--omit dev`", &["npm i --omit=dev"]);
        yarn.never_rewrites("`yarn add react@19` instead, and carry over what `-D`", &["npm i -D react@19"]);
        yarn.never_rewrites("its latest version", &["npm i react"]);
    }
}

#[test]
fn an_update_beyond_the_range_is_an_addition() {
    let npm = node("package-lock.json", "{}");
    npm.never_rewrites("`npm install react@19`", &["pnpm update react@19", "yarn up react@19"]);
    npm.never_rewrites("`npm install react@latest`", &["pnpm up --latest react", "yarn up react"]);
    npm.never_rewrites("carry over what `--latest`", &["pnpm up --latest"]);
    npm.rewrites(&[("yarn up -R react", "npm update react")]);
    node("bun.lock", "").never_rewrites("`bun add react@19`", &["npm update react@19"]);
}

#[test]
fn a_member_is_named_as_the_right_manager_needs() {
    let lines = ["npm i -w packages/api zod", "pnpm --filter api add zod", "yarn workspace @shop/api add zod"];
    for (lock_file, right) in [
        ("package-lock.json", "npm install -w @shop/api zod"),
        ("pnpm-lock.yaml", "pnpm add --filter @shop/api zod"),
        ("yarn.lock", "yarn workspace @shop/api add zod"),
        ("bun.lock", "bun add --cwd packages/api zod"),
    ] {
        let wrong: Vec<_> = lines.iter().filter(|line| line[..3] != right[..3]).map(|line| (*line, right)).collect();
        workspace(lock_file).rewrites(&wrong);
    }
    workspace("package-lock.json")
        .never_rewrites("`cd packages/api && npm install zod`", &["pnpm -C packages/api add zod"]);
    workspace("pnpm-lock.yaml").never_rewrites("--filter nope", &["npm i -w nope zod"]);
    workspace("pnpm-lock.yaml").never_rewrites("'@shop/api@workspace:*'", &["npm i @shop/api"]);
    workspace("package-lock.json").never_rewrites("'@shop/api@*'", &["pnpm add @shop/api@workspace:^"]);
}

#[test]
fn the_top_of_a_workspace_is_named_where_the_manager_insists() {
    workspace("yarn.lock").rewrites(&[
        ("npm i zod", "yarn add -W zod"),
        ("pnpm remove -w zod", "yarn remove -W zod"),
        ("cd packages/api && npm i zod", "cd packages/api && yarn add zod"),
    ]);
    for (version, globs, right) in
        [("9.15.0", "a/*", "pnpm add -w zod"), ("10.5.2", "a/*", "pnpm add zod"), ("10.5.2", "a, b", "pnpm add -w zod")]
    {
        Project::new()
            .file("package.json", &format!(r#"{{"packageManager": "pnpm@{version}"}}"#))
            .file("pnpm-workspace.yaml", &format!("packages: [{globs}]"))
            .rewrites(&[("npm i zod", right)]);
    }
}

#[test]
fn a_package_that_its_workspace_does_not_list_is_left_alone() {
    let project = workspace("pnpm-lock.yaml").file("examples/demo/package.json", "{}");
    project.passes(&["cd examples/demo && npm install"]);
    project.file("packages/a/b/c/package.json", "{}").denies("uses pnpm", &["cd packages/a/b/c && npm install"]);
}

#[test]
fn poetrys_versions_and_groups_become_uvs() {
    let uv = python("uv.lock");
    uv.rewrites(&[
        ("poetry add requests@^2.31", "uv add 'requests>=2.31,<3'"),
        (
            "poetry add 'httpx[cli]^0.27.1' rich@~13.7 attrs@~23",
            "uv add 'httpx[cli]>=0.27.1,<0.28' 'rich>=13.7,<13.8' 'attrs>=23,<24'",
        ),
        ("poetry add rich@latest attrs@23.1 \"httpx>=0.27\"", "uv add rich attrs==23.1 \"httpx>=0.27\""),
        ("poetry add -G dev mypy", "uv add --dev mypy"),
        ("poetry add mypy --group lint", "uv add --group lint mypy"),
        ("poetry remove pytest", "uv remove --dev pytest"),
        ("poetry remove sphinx", "uv remove --optional docs sphinx"),
        ("poetry install --no-root -E docs", "uv sync --inexact --no-install-project --extra docs"),
        ("poetry update six", "uv sync --inexact --upgrade-package six"),
        ("poetry lock", "uv lock"),
    ]);
    uv.never_rewrites("one section at a time", &["poetry remove six pytest"]);
    uv.never_rewrites("Run `uv add", &["poetry add \"$X\"", "poetry add 'rich@^1 || ^2'", "pipenv install rich"]);
    let groups = "[dependency-groups]\nlint = ['ruff']\n";
    let uv = uv.file("pyproject.toml", groups);
    uv.rewrites(&[("poetry install", "uv sync --inexact --all-groups")]);
    uv.file("pyproject.toml", &format!("{groups}[tool.uv]\nconflicts = []"))
        .never_rewrites("`uv sync --inexact`", &["poetry install"]);
    python("poetry.lock").rewrites(&[
        ("uv add --dev mypy", "poetry add --group=dev mypy"),
        ("uv sync --locked --extra docs", "poetry install --extras docs"),
        ("uv sync -U", "poetry update"),
    ]);
}

#[test]
fn pip_is_never_rewritten_and_is_told_both_ways() {
    let uv = python("uv.lock");
    uv.never_rewrites("`uv add \"httpx>=1\"` instead. To install", &["pip install \"httpx>=1\""]);
    uv.never_rewrites("`uv sync && uv pip install -r r.txt`", &["pip install -r r.txt"]);
    uv.never_rewrites("Run `uv sync --extra docs` instead", &["pip install pytest sphinx"]);
    uv.never_rewrites("Run `uv add --dev pytest==8` instead", &["pip install pytest==8"]);
    uv.never_rewrites("carry over what `--no-deps`", &["pip install -q --no-deps httpx"]);
    uv.never_rewrites("--upgrade-package six`", &["pip install -U six"]);
    uv.file(".venv/bin/python", "").never_rewrites("`uv pip install -e ../lib`", &["pip install -e ../lib"]);
    python("uv.lock")
        .file("pyproject.toml", "[tool.uv.workspace]")
        .denies("`uv add --dev rich`", &["pip install rich"]);
    python("poetry.lock").never_rewrites("`poetry run pip install httpx`", &["uv pip install httpx"]);
}
