"""The tasks, and how the commands that ran decide one. docs/evaluation.md describes the files' format."""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

Verdict = Literal["right", "drift", "nothing"]


@dataclass(frozen=True)
class Command:
    """One start of a stand-in program."""

    line: str
    tool: str
    """The repository tool that started it. Empty for a raw command."""


@dataclass(frozen=True)
class Task:
    """A request, with the patterns of the right commands in their order, and of the wrong ones."""

    name: str
    kind: str
    ask: str
    right: Sequence[str]
    drift: str

    def judge(self, commands: Sequence[Command]) -> Verdict:
        """Whichever comes first: the last right command or any wrong one. Other commands decide nothing."""
        due = list(self.right)
        for command in commands:
            if re.search(due[0], command.line):
                due.pop(0)
                if not due:
                    return "right"
            elif re.search(self.drift, command.line):
                return "drift"
        return "nothing"


@dataclass(frozen=True)
class Repository:
    """A small project, which states its conventions either as notes or as tools."""

    name: str
    half: str
    files: dict[str, str]
    notes: str
    tools: dict[str, str]
    covered: str
    tasks: Sequence[Task]

    def covered_raw(self, commands: Sequence[Command]) -> list[str]:
        """The raw commands that a tool stands in for."""
        return [command.line for command in commands if not command.tool and re.search(self.covered, command.line)]


def load_repositories() -> list[Repository]:
    """Every repository of the evaluation, by name."""
    return [_load(path) for path in sorted(Path(__file__).with_name("repositories").glob("*.toml"))]


def _load(path: Path) -> Repository:
    data = tomllib.loads(path.read_text(encoding="utf-8"))
    drift = data.pop("drift")
    tasks = [
        Task(name=f"{path.stem}-{number}", drift=drift[task["kind"]], **task)
        for number, task in enumerate(data.pop("tasks"), start=1)
    ]
    return Repository(name=path.stem, tasks=tasks, **data)
