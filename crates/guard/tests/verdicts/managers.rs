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
    uv.denies("`uv sync`", &["pip install -r requirements.txt", "pip install -e .", "poetry install"]);
    uv.passes(&[
        "uv add httpx",
        "uv pip install httpx",
        "pip install -U pip uv",
        "pip install --user httpie",
        "pipx install httpie",
        "pip list",
        "/opt/env/bin/python -m pip install httpx",
        "python -m venv /tmp/e && . /tmp/e/bin/activate && pip install httpx",
    ]);
    let poetry = Project::new().file("poetry.lock", "");
    poetry.denies("`poetry add httpx`", &["uv add httpx", "pip install httpx"]);
    poetry.passes(&["poetry install", "uv tool install ruff"]);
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
