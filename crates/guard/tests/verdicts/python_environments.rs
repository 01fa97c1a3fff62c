use std::sync::Arc;

use toolbang_guard::{Guard, Verdict};
use toolbang_tools::Workspace;

use crate::project::Project;

fn uv() -> Project {
    let manifest = "[project]\noptional-dependencies.docs = ['sphinx']\nscripts.shop = 'shop:main'\n\
                    [dependency-groups]\nlint = ['mypy']\ndev = ['pytest-cov']\n";
    Project::new().file("uv.lock", "").file("pyproject.toml", manifest)
}

fn poetry() -> Project {
    Project::new().file("poetry.lock", "").file("pyproject.toml", "[tool.poetry.group.test.dependencies]\npytest = '*'")
}

#[test]
fn a_program_of_the_project_gets_its_manager() {
    uv().rewrites(&[
        ("pytest -k 'a or b' \"$F\" 2>&1 | tail", "uv run pytest -k 'a or b' \"$F\" 2>&1 | tail"),
        ("A=1 timeout 9 python3 -m pytest -m slow", "A=1 timeout 9 uv run python3 -m pytest -m slow"),
        ("mypy . && sphinx-build a b", "uv run --group lint mypy . && uv run --extra docs sphinx-build a b"),
        ("poetry run pytest tests/", "uv run pytest tests/"),
        ("poetry run python -m pytest", "uv run python -m pytest"),
        ("poetry run python x.py", "uv run python x.py"),
        ("poetry run shop --help", "uv run shop --help"),
    ]);
    uv().file(".venv/bin/ruff", "")
        .rewrites(&[("git ls-files | xargs ruff check", "git ls-files | xargs uv run ruff check")]);
    poetry().rewrites(&[("pytest", "poetry run pytest"), ("uv run pytest -x", "poetry run pytest -x")]);
    uv().never_rewrites("Run `uv run pytest -x` instead", &["bash -c 'pytest -x'", "rtk pytest -x"]);
    uv().asks("this project's environment", &["TOOLBANG_RAW=1 pytest"]);
}

#[test]
fn a_chosen_environment_and_a_program_that_the_project_lacks_pass() {
    uv().passes(&[
        "uv run pytest",
        "uv run python -m pytest",
        "uv run bash -c 'pytest'",
        "source .venv/bin/activate && pytest",
        ". .venv/bin/activate; python -m pytest",
        "eval \"$(poetry env activate)\" && pytest",
        "PATH=.venv/bin:$PATH pytest",
        "env VIRTUAL_ENV=.venv pytest",
        ".venv/bin/pytest",
        ".venv/bin/python -m pytest",
        "python3.9 -m pytest",
        "conda run -n other pytest",
        "direnv exec . pytest",
        "uvx mypy",
        "ruff check",
        "poetry run black .",
        "python x.py",
        "python -m json.tool",
        "which pytest",
    ]);
    poetry().passes(&["poetry run pytest", "uv run --with rich pytest", "uv run x.py"]);
    uv().file("poetry.lock", "").passes(&["pytest", "poetry run pytest"]);
}

#[test]
fn an_environment_that_is_active_in_the_agents_shell_passes() {
    let project = uv().file(".venv/bin/pytest", "").file("../global/pytest", "");
    let verdict = |name: &str, folder: &str| {
        let environment = [("HOME", project.path("..")), (name, project.path(folder).canonicalize().unwrap())];
        let workspace = Workspace::discover(&project.path(""), environment.into_iter().collect()).unwrap();
        Guard::new(&Arc::new(workspace)).judge("pytest").verdict()
    };
    assert_eq!(verdict("VIRTUAL_ENV", ".venv"), Verdict::Pass);
    assert_eq!(verdict("PATH", ".venv/bin"), Verdict::Pass);
    assert!(matches!(verdict("PATH", "../global"), Verdict::Rewrite(_)));
}

#[test]
fn only_a_member_shares_the_projects_environment() {
    let with_api = |project: Project| project.file("api/pyproject.toml", "[project]\ndependencies = ['pytest']");
    with_api(uv()).file("old/requirements.txt", "").passes(&["cd api && pytest", "cd old && pytest"]);
    with_api(uv())
        .file("pyproject.toml", "[tool.uv.workspace]\nmembers = ['api']")
        .rewrites(&[("cd api && pytest", "cd api && uv run pytest")]);
}

#[test]
fn a_tool_that_replaces_the_command_comes_first() {
    for (pattern, line) in [("pytest", "python -m pytest"), ("poetry run pytest", "poetry run pytest")] {
        let project = uv().tool("unit", &[&format!("@replaces {pattern}")]);
        let stops = project.guard().judge(line).stops;
        assert_eq!(stops.iter().map(|stop| stop.tool.as_deref()).collect::<Vec<_>>(), [Some("unit")]);
    }
}
