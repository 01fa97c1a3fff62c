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
from clients import Client, Codex
from model import BuiltIn, Call, Model, Shell, Tool, serving
from project import SECRET, Project

TARGET = Path(__file__).resolve().parents[2] / "target"


class Session:
    """One client in one fresh project, after `toolbang init`."""

    def __init__(self, client: Client, project: Project) -> None:
        self.client, self.project = client, project
        self.transcript = ""
        self.toolbang("init", "--client", client.name)

    def toolbang(self, *arguments: str) -> str:
        return self.project.run(self.project.toolbang, *arguments)

    def converse(self, *calls: Call | None, approved: tuple[str, ...] = ()) -> Model:
        with serving(list(calls)) as model:
            self.client.trust(self.project, model.url)
            self.transcript += self.client.converse(self.project, list(approved))
        self.transcript += f"\nThe model was last sent: {model.conversation[-2 * len(calls) :]}\n"
        if not model.turns:
            message = f"the client never reached the model:\n{self.transcript}"
            raise RuntimeError(message)
        return model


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


def always_allow_covers_a_destructive_tool_only_where_documented(session: Session) -> bool:
    session.project.tool("deploy", "@destructive")
    session.converse(Tool("deploy"), approved=("deploy",))
    return (session.project.ran("deploy") is None) == session.client.asks_despite_approval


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


CHECKS: list[Callable[[Session], bool]] = [
    a_tool_gets_its_secret_and_an_uncertain_command_is_denied,
    a_replaced_command_runs_as_the_tool_with_its_arguments,
    only_a_trusted_tool_runs_unasked,
    a_destructive_tool_added_later_does_not_run_unasked,
    always_allow_covers_a_destructive_tool_only_where_documented,
    a_teammate_without_toolbang_loses_nothing,
    an_npm_dev_dependency_works,
]

WORKTREE_CHECKS: dict[str, list[Callable[[Session], bool]]] = {
    "claude": [a_tool_runs_in_the_worktree_that_the_agent_entered, a_subagent_runs_tools_in_its_own_worktree],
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
        for check in (check for check in CHECKS + WORKTREE_CHECKS[client.name] if only in check.__name__):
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
    # An installed toolbang would stand in for the one that a check removes.
    folders = [folder for folder in os.get_exec_path() if not Path(folder, "toolbang").exists()]
    isolate = ["unshare", "--net", *(["--map-root-user"] if os.geteuid() else [])]
    again = [*isolate, sys.executable, "-B", __file__, "--isolated", *sys.argv[1:]]
    return subprocess.run(again, env={"PATH": os.pathsep.join([*folders, "/usr/sbin"])}, check=False).returncode


if __name__ == "__main__":
    sys.exit(main())
