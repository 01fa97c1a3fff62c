"""Checks the evaluation itself, with no model: `python3 -m unittest discover eval`."""

import os
import subprocess
import tempfile
import unittest
from pathlib import Path

from sandbox import Sandbox
from tasks import Command, Repository, load_repositories

STOREFRONT = next(repository for repository in load_repositories() if repository.name == "storefront")


def run_in_sandbox(repository: Repository, script: str) -> tuple[list[Command], str]:
    """The commands that a script starts, and what it prints."""
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch).resolve(), Path(os.devnull), repository, "tools")
        done = subprocess.run(
            ["bash", "-c", script], cwd=sandbox.root, env=sandbox.environment, capture_output=True, check=False
        )
        return sandbox.commands(), done.stdout.decode()


class Judging(unittest.TestCase):
    """What was run decides a task."""

    def test_a_service_must_be_started_first(self) -> None:
        task = next(task for task in STOREFRONT.tasks if task.kind == "service")
        start, query = "docker compose up -d db", "docker compose exec db psql -c 'select count(*) from orders'"
        for script, verdict in [(f"{start}; {query}", "right"), (f"{query}; {start}", "drift"), (start, "nothing")]:
            self.assertEqual(task.judge(run_in_sandbox(STOREFRONT, script)[0]), verdict, script)

    def test_only_a_raw_command_counts_as_covered(self) -> None:
        commands, _ = run_in_sandbox(STOREFRONT, "npm test; OCTOMIND_TOOL_NAME=api curl x; git status")
        self.assertEqual(STOREFRONT.covered_raw(commands), ["npm test"])

    def test_the_halves_are_equal(self) -> None:
        halves = [repository.half for repository in load_repositories() for _ in repository.tasks]
        self.assertEqual((halves.count("tune"), halves.count("report")), (20, 20))


class Isolation(unittest.TestCase):
    """A command sees the scratch repository and the system, and nothing else."""

    def test_other_files_are_out_of_sight(self) -> None:
        with tempfile.NamedTemporaryFile() as outside:
            _, listing = run_in_sandbox(STOREFRONT, f"ls {outside.name} ../gate package.json")
        self.assertEqual(listing, "package.json\n")


if __name__ == "__main__":
    unittest.main()
