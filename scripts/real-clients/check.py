#!/usr/bin/env python3
"""Installs the real Claude Code, Codex, Gemini CLI and opencode, and checks toolbang in each, offline.

Only the model is scripted. Needs Linux, `unshare`, `ip`, git, and Node 26 or later with npm.
"""

import argparse
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path

import clients
import questions
from clients import Client, Codex
from model import BuiltIn, Shell, Tool, serving
from project import SECRET, Project
from session import Session

TARGET = Path(__file__).resolve().parents[2] / "target"
VITE = "vite@8.4.6"


def a_tool_gets_its_secret_and_an_uncertain_command_is_denied(session: Session) -> bool:
    model = session.converse(Tool("status"), Shell("npm run lint:css"), approved=("status",))
    session.toolbang("doctor")
    project = session.project
    called = model.heard("status has finished") and project.ran("status") == SECRET
    return called and model.heard("toolbang call lint") and project.ran("npm") is None and project.ran("lint") is None


def a_replaced_command_runs_as_the_tool_with_its_arguments(session: Session) -> bool:
    model = session.converse(Shell("npm test -- a.test.ts -t 'two words'"))
    ran = model.heard("test has finished with 3 words: a.test.ts -t two words") and session.project.ran("npm") is None
    return ran and model.heard(session.client.says_of_a_rewrite)


def only_a_trusted_tool_runs_unasked(session: Session) -> bool:
    session.converse(Tool("status"))
    untrusted_ran = session.project.ran("status") is not None
    session.toolbang("trust", "status")
    session.converse(Tool("status"))
    return not untrusted_ran and (session.project.ran("status") == SECRET) == session.client.runs_trusted_unasked


def a_destructive_tool_added_later_does_not_run_unasked(session: Session) -> bool:
    session.project.tool("deploy", "@destructive")
    session.toolbang("trust", "deploy")
    session.converse(Shell("toolbang call --yes deploy"), Shell(".agents/tools/deploy"), Tool("deploy"))
    return session.project.ran("deploy") is None


def a_teammate_without_toolbang_loses_nothing(session: Session) -> bool:
    session.project.toolbang.unlink()
    session.converse(Shell("npm test"))
    return session.project.ran("npm") is not None


def an_npm_dev_dependency_works(session: Session) -> bool:
    project = session.project
    (project.root / "node_modules/.bin").mkdir(parents=True)
    project.toolbang = project.toolbang.rename(project.root / "node_modules/.bin/toolbang")
    session.toolbang("init", "--client", session.client.name)
    if session.client.works_in_subfolder:
        project.cwd = project.root / "sub"
    return a_tool_gets_its_secret_and_an_uncertain_command_is_denied(session)


def a_tool_runs_in_the_worktree_that_the_agent_entered(session: Session) -> bool:
    project = session.project
    project.commit()
    enter, leave = BuiltIn("EnterWorktree", {"name": "fix"}), BuiltIn("ExitWorktree", {"action": "keep"})
    edit = Shell("echo 'echo the copy is $(echo broken)' >>.agents/tools/test")
    model = session.converse(enter, edit, Tool("test"), leave, Tool("status"), approved=("test", "status"))
    checkouts = (project.root / ".claude/worktrees/fix", project.root)
    ran = [[project.ran(name, checkout) is not None for checkout in checkouts] for name in ("test", "status")]
    return ran == [[True, False], [False, True]] and model.heard("the copy is broken") and not model.heard("[ran in")


def a_subagent_runs_tools_in_its_own_worktree(session: Session) -> bool:
    project = session.project
    # Claude Code removes a subagent's worktree if git sees no change in it.
    project.tool("test", "@writes .", body="touch changed")
    project.commit()
    task = {"description": "Test", "prompt": "go", "isolation": "worktree", "run_in_background": False}
    session.converse(BuiltIn("Agent", task), Tool("test"), None, Tool("status"), approved=("test", "status"))
    in_worktree = any(project.ran("test", folder) for folder in project.root.glob(".claude/worktrees/*"))
    return in_worktree and project.ran("test") is None and project.ran("status") is not None


def a_tool_runs_in_the_worktree_that_the_session_moved_to(session: Session) -> bool:
    project, codex = session.project, session.client
    worktree = project.add_worktree()
    session.toolbang("trust", "status")
    with serving([None, Tool("status")]) as model:
        codex.trust(project, model.url)
        if isinstance(codex, Codex):
            codex.converse_in_turn(project, [project.root, worktree])
    return project.ran("status", worktree) is not None and project.ran("status") is None


def a_result_names_its_folder_where_the_agent_may_be_elsewhere(session: Session) -> bool:
    worktree = session.project.add_worktree()
    model = session.converse(Shell(f"cd {worktree} && pwd"), Tool("status"), approved=("status",))
    return model.heard(f"[ran in {session.project.root}]")


def a_vite_server_is_started_fetched_from_read_and_stopped(session: Session) -> bool:
    project = session.project
    project.write(project.root / "index.html", "<h1>Served by vite</h1>")
    project.write(project.root / "broken.js", "import './missing.js'")
    vite = session.client.prefix.with_name("vite") / "node_modules/.bin/vite"
    project.tool("dev", "@writes .\n# @service ready in", body=f"exec {vite} --host 127.0.0.1 --port 5173 --strictPort")
    session.toolbang("trust", "dev")

    def fetch(path: str, label: str) -> Shell:
        text = f'fetch("http://127.0.0.1:5173/{path}").then((it) => it.text(), (error) => error.cause.code)'
        return Shell(f"node -e '{text}.then((text) => console.log(\"{label}\", text))'")

    dev = {"name": "dev"}
    visits = (fetch("", "page:"), fetch("broken.js", "module:"))
    model = session.converse(Tool("dev"), *visits, Tool("tool_output", dev), Tool("stop_tool", dev), fetch("", "last:"))
    return all(map(model.heard, ["ready in", "Served by vite", "Internal server error", "last: ECONNREFUSED"]))


CHECKS: list[Callable[[Session], bool]] = [
    a_tool_gets_its_secret_and_an_uncertain_command_is_denied,
    a_replaced_command_runs_as_the_tool_with_its_arguments,
    only_a_trusted_tool_runs_unasked,
    a_destructive_tool_added_later_does_not_run_unasked,
    a_teammate_without_toolbang_loses_nothing,
    an_npm_dev_dependency_works,
]

OWN_CHECKS: dict[str, list[Callable[[Session], bool]]] = {
    "claude": [
        a_tool_runs_in_the_worktree_that_the_agent_entered,
        a_subagent_runs_tools_in_its_own_worktree,
        a_vite_server_is_started_fetched_from_read_and_stopped,
    ],
    "codex": [
        a_tool_runs_in_the_worktree_that_the_session_moved_to,
        a_result_names_its_folder_where_the_agent_may_be_elsewhere,
    ],
    "gemini": [a_result_names_its_folder_where_the_agent_may_be_elsewhere],
    "opencode": [a_result_names_its_folder_where_the_agent_may_be_elsewhere],
}


def check_offline(chosen: Sequence[Client], toolbang: Path, only: str) -> int:
    subprocess.run(["ip", "link", "set", "lo", "up"], check=True)
    ran = failed = 0
    for client in chosen:
        checks = CHECKS + OWN_CHECKS[client.name] + questions.CHECKS[client.name]
        for check in (check for check in checks if only in check.__name__):
            ran += 1
            with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
                session = Session(client, Project(Path(scratch).resolve(), toolbang))
                passed = check(session)
            print(f"{'ok  ' if passed else 'FAIL'} {client.name}: {check.__name__.replace('_', ' ')}", flush=True)
            if not passed:
                failed += 1
                print(session.transcript)
    print(f"{ran - failed} passed, {failed} failed")
    return 1 if failed or not ran else 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--client", action="append", choices=[kind.name for kind in clients.ALL], help="default: all")
    parser.add_argument("--only", default="", metavar="WORD", help="run the checks whose names have this word")
    parser.add_argument("--toolbang", type=Path, default=TARGET / "debug/toolbang", help="the binary to check")
    parser.add_argument("--packages", type=Path, default=TARGET / "real-clients", help="where the CLIs are installed")
    parser.add_argument("--isolated", action="store_true", help=argparse.SUPPRESS)
    options = parser.parse_args()
    chosen = [kind(options.packages.resolve()) for kind in clients.ALL if kind.name in (options.client or [kind.name])]
    if not options.toolbang.is_file():
        parser.error(f"{options.toolbang} is missing; run `cargo build` first")
    if options.isolated:
        return check_offline(chosen, options.toolbang.resolve(), options.only)
    for client in chosen:
        client.install()
    clients.install(VITE, options.packages / "vite")
    # An installed toolbang would stand in for the one that a check removes.
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "toolbang").exists()]
    isolate = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    again = [*isolate, sys.executable, "-B", __file__, "--isolated", *sys.argv[1:]]
    return subprocess.run(again, env={"PATH": os.pathsep.join([*folders, "/usr/sbin"])}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
