//! What well-known programs are for.

use std::path::Path;

use toolbang_shell::{CommandLine, Invocation, Names};

use super::Role::{self, Build, Dev, Format, Lint, Other, Test, TypeCheck};

/// Programs, their subcommands, and the role. `*` is any use, and `-` one without an operand. The first row wins.
const ROWS: &[(&str, &str, Role)] = &[
    ("vitest cargo deno", "bench", Other("run the benchmarks")),
    (
        "ava bats ctest cypress gotestsum jest karma mocha paratest pest phpunit pytest rspec tox unittest vitest",
        "*",
        Test,
    ),
    ("bun cargo deno dotnet go gradle gradlew mix mvn mvnw ng playwright react-scripts swift", "test nextest", Test),
    (
        "actionlint eslint flake8 hadolint markdownlint markdownlint-cli2 oxlint phpcs phpstan psalm pylint rubocop \
         shellcheck staticcheck stylelint swiftlint xo yamllint",
        "*",
        Lint,
    ),
    ("biome ruff", "check ci lint", Lint),
    ("cargo deno go next ng", "clippy lint vet", Lint),
    ("golangci-lint pre-commit", "run", Lint),
    ("basedpyright mypy pyright svelte-check ty", "*", TypeCheck),
    ("astro cargo deno", "check", TypeCheck),
    ("black dprint gofmt gofumpt goimports isort oxfmt php-cs-fixer phpcbf pint prettier rustfmt shfmt", "*", Format),
    ("biome cargo deno go golangci-lint mix ruff terraform tofu", "fmt format", Format),
    ("mdbook mkdocs vitepress", "build", Other("build the documentation")),
    ("mdbook mkdocs vitepress", "dev serve", Other("serve the documentation")),
    ("sphinx-build typedoc", "*", Other("build the documentation")),
    ("cargo", "doc", Other("build the documentation")),
    ("astro nuxt nuxi vite", "preview", Other("serve a preview of the build")),
    ("astro fastapi nest next ng nuxi nuxt tauri vite webpack wrangler", "dev serve", Dev),
    ("vite", "-", Dev),
    ("react-scripts", "start", Dev),
    ("manage.py", "runserver", Dev),
    ("nodemon webpack-dev-server", "*", Dev),
    ("astro bun cargo dotnet go nest next ng nuxi nuxt poetry react-scripts tauri uv vite", "build", Build),
    ("esbuild rollup tsc tsdown tsgo tsup unbuild vue-tsc webpack", "*", Build),
    ("gunicorn http-server uvicorn", "*", Other("start the server")),
    ("nest next", "start", Other("start the server")),
    ("docker podman", "build buildx", Other("build the container image")),
    ("docker-compose", "up", Other("start the containers")),
    ("docker-compose", "down stop", Other("stop the containers")),
    ("docker docker-compose", "logs", Other("show the containers' logs")),
    ("drizzle-kit", "generate", Other("generate database migrations")),
    ("alembic drizzle-kit manage.py prisma", "migrate upgrade", Other("migrate the database")),
    ("drizzle-kit prisma", "studio", Other("open the database browser")),
    ("buf go prisma sqlc", "generate", Other("generate code")),
    ("graphql-codegen openapi-ts openapi-typescript orval", "*", Other("generate the API client")),
    ("conventional-changelog git-cliff", "*", Other("write the changelog")),
    ("cargo npm pnpm yarn", "outdated", Other("list outdated dependencies")),
    ("cargo composer npm pnpm yarn", "audit", Other("audit the dependencies")),
    ("depcheck knip", "*", Other("find unused code and dependencies")),
    ("cspell codespell typos", "*", Other("check the spelling")),
];

/// A command whose purpose is known.
#[derive(Debug)]
pub(crate) struct Step {
    pub(crate) role: Role,
    pub(crate) program: String,
    subcommand: Option<String>,
    /// It is told to change no file, as by `--check`.
    pub(crate) only_checks: bool,
    /// It is told to change files, as by `--fix`.
    pub(crate) fixes: bool,
    pub(crate) watches: bool,
}

impl Step {
    /// Whether `word` is its program or its first operand.
    pub(crate) fn is_named(&self, word: &str) -> bool {
        self.program == word || self.subcommand.as_deref() == Some(word)
    }
}

/// The well-known commands in some shell code.
pub(super) fn steps(code: &str) -> Vec<Step> {
    CommandLine::read_all(code, Path::new("/")).invocations.iter().filter_map(step).collect()
}

fn step(command: &Invocation) -> Option<Step> {
    let arguments = command.arguments();
    let mut operands = arguments.operands().map(|word| word.text.as_str());
    let (program, subcommand) = match (command.program(), operands.next()) {
        ("docker" | "podman", Some("compose")) => ("docker-compose", operands.next()),
        other => other,
    };
    let fits = |subcommands| subcommands == "*" || Names(subcommands).has(subcommand.unwrap_or("-"));
    let role = match ROWS.iter().find(|&&(programs, subcommands, _)| Names(programs).has(program) && fits(subcommands))
    {
        // With a filter, Bun runs the script of that name and not its own command.
        _ if program == "bun" && arguments.has_any(&["--filter", "-F"]) => return None,
        _ if program == "node" && arguments.has_any(&["--test"]) => Test,
        _ if arguments.has_any(&["--noEmit"]) => TypeCheck,
        row => row?.2,
    };
    let has = |options| command.args.iter().any(|word| Names(options).has(&word.text));
    let fixes = has("--fix --write");
    Some(Step {
        role,
        program: program.replace("docker-compose", "docker compose"),
        subcommand: subcommand.map(str::to_owned),
        only_checks: has("--check --check-only --diff --dry-run --test -c -l") && !fixes && !has("-w"),
        fixes,
        watches: has("--watch --watchAll"),
    })
}
