"""Throwaway repositories and a home folder to measure in."""

import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

GREETING = "hello world"
# Peers pass the name as an argument.
GREET = """#!/bin/sh
# @description {description}
# @param *name string Who to greet
echo "hello ${{1:-$OCTOMIND_PARAM_NAME}}"
"""
VERBS = ["list", "create", "delete", "export", "verify", "restart", "migrate", "rotate", "inspect", "archive"]
NOUNS = ["invoice", "cluster", "backup", "ticket", "customer", "queue", "bucket", "report", "schema", "pipeline"]
PLACES = ["staging", "production", "preview", "sandbox", "europe", "asia", "edge"]


@dataclass(frozen=True)
class Place:
    """Where a program runs."""

    folder: Path
    environment: dict[str, str]

    @classmethod
    def repository(cls, base: Path, name: str, tools: int = 0) -> "Place":
        """A repository with `greet` and enough other tools, and an environment with a secret to mask."""
        (base / "home").mkdir(exist_ok=True)
        variables = {"PATH": os.environ["PATH"], "HOME": str(base / "home"), "LANG": "C.UTF-8", "DO_NOT_TRACK": "1"}
        place = cls(base / name, variables | {"ACME_TOKEN": "not-a-real-token-0123456789"})
        place.folder.mkdir()
        place.run("git", "init", "--quiet")
        for number in range(tools):
            verb, noun, where = VERBS[number % 10], NOUNS[number // 10 % 10], PLACES[number % 7]
            description = f"{verb.title()} each {noun} of team {number // 100} in {where}, and report what changed."
            place.tool(f"{verb}_{noun}_{number}" if number else "greet", GREET.format(description=description))
        return place

    def write(self, path: str, text: str) -> Path:
        file = self.folder / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        return file

    def tool(self, name: str, script: str) -> Path:
        file = self.write(f".agents/tools/{name}", script)
        file.chmod(0o755)
        return file

    def commit(self) -> None:
        self.run("git", "add", ".")
        self.run("git", "-c", "user.name=bench", "-c", "user.email=bench@example.com", "commit", "-qm", "Tools")

    def start(self, *command: str, **variables: str) -> "subprocess.Popen[bytes]":
        """Starts a program with pipes for its stdin and stdout."""
        pipe, environment = subprocess.PIPE, self.environment | variables
        return subprocess.Popen(
            command, cwd=self.folder, env=environment, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL
        )

    def run(self, *command: str, stdin: str = "", **variables: str) -> str:
        """Runs a program that must succeed."""
        process = self.start(*command, **variables)
        output = process.communicate(stdin.encode())[0].decode()
        if process.returncode:
            raise RuntimeError(f"{command} exited with {process.returncode}: {output[-500:]}")
        return output


def peak_mib(pid: int) -> float:
    """The most memory that a running process has had. Without /proc, what it has now."""
    status = Path(f"/proc/{pid}/status")
    if status.exists():
        return next(int(line.split()[1]) for line in status.read_text().splitlines() if "VmHWM" in line) / 1024
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(pid)])) / 1024
