#!/usr/bin/env python3
"""Measures how often a model does the right thing with notes, with tools, and with tools and the guard.

Each finished trial is added to the results file and is not run again, so an interrupted run carries on.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from sandbox import CONDITIONS, Sandbox
from tasks import Repository, Task, Verdict, load_repositories

STEP_LIMIT_STATUS = 4


@dataclass(frozen=True)
class Trial:
    """One task under one condition."""

    model: str
    condition: str
    task: str
    kind: str
    verdict: Verdict
    covered_raw: list[str]
    commands: list[str]
    transcript: list[dict[str, object]]


def run_trial(options: argparse.Namespace, repository: Repository, task: Task, condition: str) -> Trial:
    """Put one task to the model, and stop as soon as it is decided."""
    command = [str(options.binary), "run", "--format", "jsonl", "--model", options.model]
    command += ["--max-steps", str(options.max_steps), "--max-tokens", str(options.max_tokens)]
    # Naming `edit` and `write` allows them inside the scratch repository only.
    command += ["--allow", ",".join(["shell", "edit", "write", *repository.tools]), "--", task.ask]
    transcript = []
    with tempfile.TemporaryDirectory() as scratch:
        sandbox = Sandbox(Path(scratch).resolve(), options.binary, repository, condition)
        with subprocess.Popen(
            command, cwd=sandbox.root, env=sandbox.environment, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE
        ) as agent:
            for line in agent.stdout or ():
                event = json.loads(line)
                transcript.append({key: event[key] for key in ("tool", "params", "content", "message") if key in event})
                if event["type"] == "tool_result" and task.judge(sandbox.commands()) != "nothing":
                    agent.terminate()
                    break
        commands = sandbox.commands()
    verdict = task.judge(commands)
    if verdict == "nothing" and agent.returncode not in (0, STEP_LIMIT_STATUS):
        sys.exit(f"{task.name}: toolbang failed with status {agent.returncode}; run again to carry on")
    return Trial(
        model=options.model,
        condition=condition,
        task=task.name,
        kind=task.kind,
        verdict=verdict,
        covered_raw=repository.covered_raw(commands),
        commands=[command.line for command in commands],
        transcript=[event for event in transcript if event],
    )


def table(trials: Sequence[Trial]) -> str:
    """A Markdown table with a row for each condition."""
    kinds = list(dict.fromkeys(trial.kind for trial in trials))
    rows = [["Condition", "Right", "Drift", "Nothing", "Covered raw commands run", *kinds]]
    rows.append(["---"] * len(rows[0]))
    for condition in CONDITIONS:
        if group := [trial for trial in trials if trial.condition == condition]:
            wrong = [sum(trial.verdict == verdict for trial in group) for verdict in ("drift", "nothing")]
            # With no tools, no command is covered.
            raw = "-" if condition == "shell" else sum(len(trial.covered_raw) for trial in group)
            by_kind = [_share([trial for trial in group if trial.kind == kind]) for kind in kinds]
            rows.append([condition, _share(group), *map(str, [*wrong, raw]), *by_kind])
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def _share(trials: Sequence[Trial]) -> str:
    return f"{sum(trial.verdict == 'right' for trial in trials)}/{len(trials)}"


def parse_options() -> argparse.Namespace:
    """Read the command line."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=lambda path: Path(path).resolve(), help="the toolbang to evaluate")
    parser.add_argument("results", type=Path, help="a file for the trials, one JSON object a line")
    parser.add_argument("-m", "--model", required=True, help="as for `toolbang run`")
    parser.add_argument("--half", choices=["tune", "report"], default="report")
    parser.add_argument("--condition", choices=CONDITIONS, action="append", help="default: all three")
    parser.add_argument("--only", default="", help="only tasks whose name contains this")
    parser.add_argument("--max-steps", type=int, default=10, help="replies for each task")
    parser.add_argument("--max-tokens", type=int, default=4000, help="for each reply")
    return parser.parse_args()


def main() -> None:
    """Run the trials that the results file lacks, then print the table."""
    options = parse_options()
    options.results.touch()
    saved = (Trial(**json.loads(line)) for line in options.results.read_text().splitlines())
    done = {(trial.task, trial.condition): trial for trial in saved if trial.model == options.model}
    # Neighbours in this order share their prompt's beginning, which the provider can cache.
    plan = [
        (repository, task, condition)
        for condition in options.condition or CONDITIONS
        for repository in load_repositories()
        for task in repository.tasks
        if repository.half == options.half and options.only in task.name
    ]
    for repository, task, condition in plan:
        if (task.name, condition) not in done:
            trial = done[task.name, condition] = run_trial(options, repository, task, condition)
            with options.results.open("a") as results:
                results.write(json.dumps(asdict(trial)) + "\n")
            print(f"{condition} {task.name}: {trial.verdict}", file=sys.stderr)
    print(table([done[task.name, condition] for _, task, condition in plan]))


if __name__ == "__main__":
    main()
