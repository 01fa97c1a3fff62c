"""Times every interface of toolbang beside the direct start of a script and the peers that are on PATH."""

import argparse
import itertools
import json
import shutil
import statistics
import sys
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

from bench import measures
from bench.measures import GREET_CALL, Figures
from bench.scratch import GREET, GREETING, Place

Rows = Iterator[tuple[str, Callable[[], Figures]]]

SIZES = (5, 1_000, 10_000)
PACKAGE_FILES = ("package.json", "src/a/a.ts", "src/b/b.ts", "test/a.ts", "dist/a.js", "node_modules/a/a.js")
BUBBLEWRAP = "bwrap --ro-bind / / --dev /dev --proc /proc --unshare-net --unshare-pid"
LOG_LINE = "2027-01-02T10:00:00Z INFO request {number} to /api/users served in 12 ms by worker-7 (cache hit)\n"
ERROR_LINE = "src/cart.ts:{number}:7: error: a value of type string cannot be used as a number\n"
COLOURED_LINE = "\x1b[2m10:00:00\x1b[0m \x1b[32m✓\x1b[0m request {number} to /api/users served in \x1b[1m12 ms\x1b[0m\n"


class Suite:
    """The rows of each table."""

    def __init__(self, base: Path, binary: str) -> None:
        self.base, self.binary = base, binary
        self.catalogs = {size: Place.repository(base, f"tools-{size}", size) for size in SIZES}
        self.small = self.catalogs[SIZES[0]]

    def serve(self) -> Rows:
        server = [self.binary, "serve"]
        yield "cat (the floor)", partial(measures.floor, self.small, shutil.which("cat") or "cat")
        for size, place in self.catalogs.items():
            yield f"toolbang, {size:,} tools", partial(measures.stdio_server, place, server, GREET_CALL)
        if peer := shutil.which("shell-mcp"):
            self.small.write(".shell-mcp.toml", 'include_defaults = false\nallow = ["./.agents/tools/* **"]\n')
            call = {"name": "shell_exec", "arguments": {"command": "./.agents/tools/greet world"}}
            yield (
                "shell-mcp",
                partial(measures.stdio_server, self.small, [peer, "--root", str(self.small.folder)], call),
            )
        if peer := shutil.which("just-mcp"):
            self.small.write("justfile", "greet name:\n    ./.agents/tools/greet {{name}}\n")
            call = {"name": "run_recipe", "arguments": {"recipe_name": "greet", "args": '["world"]'}}
            yield "just-mcp", partial(measures.stdio_server, self.small, [peer, "--stdio"], call)

    def routes(self) -> Rows:
        server, remote_call = [self.binary, "serve"], GREET_CALL | {"name": "far__greet"}
        for size, place in self.catalogs.items():
            yield f"HTTP, {size:,} tools", partial(measures.http_server, place, self.binary)
        for size in SIZES:
            source = Place.repository(self.base, f"source-{size}", size)
            source.write(".agents/toolbang.toml", f"[search]\nabove = {size}\n")
            source.commit()
            tapping = Place.repository(self.base, f"tapping-{size}")
            tapping.run(self.binary, "tap", "add", str(source.folder))
            yield f"a tap, {size:,} tools", partial(measures.stdio_server, tapping, server, GREET_CALL, source)
            near = Place.repository(self.base, f"near-{size}")
            arguments = json.dumps(["serve", "--root", str(source.folder)])
            near.write(".agents/toolbang.toml", f"[servers.far]\ncommand = '{self.binary}'\nargs = {arguments}\n")
            near.run(self.binary, "trust", "far")
            yield f"another server, {size:,} tools", partial(measures.stdio_server, near, server, remote_call, source)

    def confinement(self) -> Rows:
        for size in (1, 100, 1_000):
            place = Place.repository(self.base, f"packages-{size}")
            place.write(".gitignore", "node_modules\ndist\n.env\n")
            for number, file in itertools.product(range(size), PACKAGE_FILES):
                place.write(f"packages/{number}/{file}", "")
            for name, tag in (("greet", "@pin"), ("readonly", "@readonly"), ("writes", "@writes .")):
                place.tool(name, GREET.format(description=f"Greets.\n# {tag}"))
            place.commit()
            for name in ("readonly", "writes"):
                label = f"`@{name}`, {size:,} packages" if size > 1 else f"`@{name}`, 1 package"
                yield label, partial(measures.confined_tool, place, self.binary, name)
        yield "bubblewrap alone", partial(measures.wrapped_script, place, BUBBLEWRAP.split())
        if peer := shutil.which("codex"):
            yield "`codex sandbox`", partial(measures.wrapped_script, place, [peer, "sandbox", "--"])

    def search(self) -> Rows:
        for size in SIZES[1:]:
            yield f"search_tools, {size:,} tools", partial(measures.search, self.catalogs[size], self.binary)

    def commands(self) -> Rows:
        def row(place: Place) -> Figures:
            figures = measures.command(place, "call", [self.binary, "call", "greet", "--name", "world"], GREETING)
            for words in (["list"], ["check"], ["search", "create", "invoice"]):
                figures |= measures.command(place, words[0], [self.binary, *words])
            return figures

        direct = [str(self.small.folder / ".agents/tools/greet"), "world"]
        yield "the script itself, ms", partial(measures.command, self.small, "call", direct, GREETING)
        for size, place in self.catalogs.items():
            yield f"{size:,} tools, ms", partial(row, place)

    def guard(self) -> Rows:
        def row(place: Place, hook: list[str], is_ours: bool) -> Figures:
            figures: Figures = {}
            verdicts = {"git status | head": "", "npm test": "updatedInput", "npx invented-package": "ask"}
            for line, verdict in verdicts.items():
                payload = {"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": line}}
                stdin = json.dumps(payload | {"cwd": str(place.folder), "prompt_id": "p"})
                figures |= measures.command(place, f"`{line.split(' |')[0]}`, ms", hook, verdict * is_ours, stdin)
            return figures

        entry = "  package-{0}@1.0.0:\n    resolution: {{integrity: sha512-" + "A" * 86 + "==}}\n"
        lock = "lockfileVersion: '9.0'\n\npackages:\n" + "".join(map(entry.format, range(14_000)))
        for size in (40, *SIZES[1:]):
            place = Place.repository(self.base, f"guarded-{size}", size - 1)
            place.tool("test", "#!/bin/sh\n# @description Runs the tests.\n# @rest args Files\n# @replaces npm test\n")
            place.write("package.json", '{"packageManager": "pnpm@10.0.0"}')
            place.write("pnpm-lock.yaml", lock)
            yield f"toolbang, {size:,} tools", partial(row, place, [self.binary, "guard"], True)
        yield "Python importing json", partial(row, self.small, [sys.executable, "-S", "-c", "import json"], False)

    def run(self) -> Rows:
        flags = ["--format", "jsonl", "-m", "local:bench"]
        for size, place in self.catalogs.items():
            ours = [self.binary, "run", *flags, "--allow", "all"]
            yield f"toolbang, {size:,} tools", partial(measures.agent, place, ours)
            if (peer := shutil.which("octomind")) and size < SIZES[-1]:
                yield f"Octomind, {size:,} tools", partial(measures.agent, place, [peer, "run", "assistant", *flags])

    def output(self) -> Rows:
        place = Place.repository(self.base, "output")
        for label, line, lines, copies in (
            ("1 KB", LOG_LINE, 11, 1),
            ("1 GB", LOG_LINE, 110_000, 100),
            ("1 GB in colour", COLOURED_LINE, 115_000, 100),
            ("1 GB of errors", ERROR_LINE, 130_000, 100),
        ):
            name = label.replace(" ", "-")
            log = place.write(name, "".join(line.format(number=number) for number in range(lines)))
            script = place.tool(name, f"#!/bin/sh\n# @description Prints a log.\nexec cat {f'{name} ' * copies}\n")
            size = log.stat().st_size * copies
            yield f"{label}, cat", partial(measures.piped_output, place, [str(script)], size)
            yield f"{label}, call", partial(measures.piped_output, place, [self.binary, "call", name], size)
            yield f"{label}, serve", partial(measures.shaped_output, place, self.binary, name, size)


def print_table(title: str, rows: Rows, rounds: int) -> None:
    """Medians over rounds that take every row in turn, after one round to warm up."""
    measured = dict(rows)
    # toolbang rightly reads files again while they are this new.
    time.sleep(3)
    samples: dict[str, dict[str, list[float]]] = {row: defaultdict(list) for row in measured}
    for is_counted in [False] + [True] * rounds:
        for row, measure in measured.items():
            for column, figure in measure().items():
                samples[row][column] += [figure] * is_counted
    columns = list(dict.fromkeys(column for row in samples.values() for column in row))
    print(f"\n| {title} | {' | '.join(columns)} |\n|---{'|--:' * len(columns)}|")
    for row, figures in samples.items():
        medians = [statistics.median(figures[column]) if column in figures else None for column in columns]
        cells = ["" if m is None else f"{m:,.{0 if m >= 100 else 1 if m >= 10 else 2}f}" for m in medians]
        print(f"| {row} | {' | '.join(cells)} |", flush=True)


def main() -> None:
    tables = ["serve", "routes", "confinement", "search", "commands", "guard", "run", "output"]
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--only", choices=tables, action="append")
    parser.add_argument("--rounds", type=int, default=7)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as base:
        suite = Suite(Path(base), str(options.binary.resolve()))
        for table in options.only or tables:
            print_table(table, getattr(suite, table)(), options.rounds)


main()
