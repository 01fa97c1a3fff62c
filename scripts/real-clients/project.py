"""A scratch repository with a scratch home, and nothing of the caller's environment."""

import os
import subprocess
from pathlib import Path

SECRET = "demo-secret-for-the-check"
PATIENCE_SECONDS = 180


class Project:
    def __init__(self, folder: Path, toolbang: Path) -> None:
        self.root, self.home, self.bin = folder / "repo", folder / "home", folder / "bin"
        self.cwd = self.root
        self.env = {
            "PATH": f"{self.bin}:{os.environ['PATH']}",
            "HOME": str(self.home),
            "SHELL": "/bin/bash",
            "LANG": "C.UTF-8",
            "DO_NOT_TRACK": "1",
            "DEMO_TOKEN": SECRET,
        }
        for path in (self.root / "sub", self.root / "build", self.home, self.bin):
            path.mkdir(parents=True)
        self.toolbang = self.bin / "toolbang"
        self.toolbang.symlink_to(toolbang)
        self.run("git", "init", "--quiet")
        self.write(self.root / ".gitignore", "build/\n")
        npm = f'#!/bin/sh\ncase "$1" in test | run) echo >"{self.root}/build/ran-npm" ;; esac\n'
        self.write(self.bin / "npm", npm).chmod(0o755)
        self.tool("test", "@replaces npm test\n# @rest words For the test runner")
        self.tool("lint", "@replaces npm run lint*")
        self.tool("status", "@readonly\n# @secret *DEMO_TOKEN")

    def write(self, path: Path, text: str) -> Path:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)
        return path

    def tool(self, name: str, tags: str, body: str = "") -> None:
        """Add a tool that notes each run, with the secret that it was given, where even a read-only one may write."""
        proof = f'mkdir -p build; echo "$DEMO_TOKEN" >>build/ran-{name}'
        last_line = f'echo "{name} has finished with $# words: $*"'
        script = f"#!/bin/sh\n# @description The {name} tool.\n# {tags}\n\n{proof}\n{body}\n{last_line}\n"
        self.write(self.root / ".agents/tools" / name, script).chmod(0o755)

    def commit(self) -> None:
        self.run("git", "add", "--all")
        self.run("git", "-c", "user.name=Test", "-c", "user.email=test@example.com", "commit", "--message=Start")

    def add_worktree(self) -> Path:
        """Commit everything, and check it out again in a folder of the repository."""
        self.commit()
        worktree = self.root / ".worktrees/fix"
        self.run("git", "worktree", "add", worktree)
        (worktree / "build").mkdir()
        return worktree

    def runs(self, name: str, checkout: Path | None = None) -> list[str]:
        """The secret that the tool got in each of its runs."""
        proof = (checkout or self.root) / f"build/ran-{name}"
        return proof.read_text().splitlines() if proof.exists() else []

    def ran(self, name: str, checkout: Path | None = None) -> str | None:
        return next(reversed(self.runs(name, checkout)), None)

    def run(self, *command: str | Path, check: bool = True) -> str:
        done = subprocess.run(
            command,
            cwd=self.cwd,
            env=self.env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            timeout=PATIENCE_SECONDS,
            start_new_session=True,
            check=False,
        )
        if check and done.returncode:
            message = f"{command} ended with {done.returncode}:\n{done.stdout}"
            raise RuntimeError(message)
        return done.stdout
