"""Makes many calls with cancellations, timeouts, edits and services; fails on a wrong reply or a leak. Linux only."""

import argparse
import contextlib
import os
import random
import signal
import tempfile
import time
from collections import Counter
from pathlib import Path

from bench.protocols import Json, Stdio
from bench.scratch import Place, peak_mib

IN_FLIGHT = 16
HEADER = "#!/bin/sh\n# @description A soak tool.\n# @param *n integer The call's number\n"
SLEEPER = 'echo "$OCTOMIND_PARAM_N"; sleep 600 & wait\n'
# The share of each kind of call.
KINDS = {"echo": 90, "edited": 5, "fails": 2, "cancelled": 2, "times-out": 0.8, "floods": 0.2, "service": 0.5}
# It leaves a child in a session of its own. With an odd number, it crashes soon after it is ready.
SERVICE = """# @service up
setsid sleep 600 & echo "up $OCTOMIND_PARAM_N"
[ $((OCTOMIND_PARAM_N % 2)) = 0 ] || { sleep .2; exit 3; }
while :; do seq 1000; sleep .1; done
"""


class Soak:
    def __init__(self, place: Place, session: Stdio, seed: int) -> None:
        self.place, self.session, self.random = place, session, random.Random(seed)
        self.version = 0
        self.awaited: dict[int, tuple[str, int, int]] = {}
        self.doomed: list[int] = []
        self.outcomes: Counter[str] = Counter()
        place.tool("echo", HEADER + 'echo "$OCTOMIND_PARAM_N"\n')
        place.tool("fails", HEADER + 'echo "$OCTOMIND_PARAM_N" >&2; exit 3\n')
        place.tool("floods", HEADER + 'seq 20000; echo "$OCTOMIND_PARAM_N"\n')
        place.tool("cancelled", HEADER + SLEEPER)
        place.tool("times-out", HEADER + "# @timeout 50ms\n" + SLEEPER)
        place.tool("service", HEADER + SERVICE)
        self.edit()

    def edit(self) -> None:
        self.version += 1
        draft = self.place.tool(".draft", HEADER + f'echo "{self.version} $OCTOMIND_PARAM_N"\n')
        draft.rename(draft.with_name("edited"))

    def begin(self, number: int) -> None:
        [kind] = self.random.choices(list(KINDS), list(KINDS.values()))
        if self.random.random() < 0.01:
            self.edit()
        arguments: Json = {"n": number}
        if kind == "service":
            kind = self.random.choice(["service", "service", "tool_output", "stop_tool"])
            arguments = arguments if kind == "service" else {"name": "service"}
        request = self.session.begin("tools/call", {"name": kind, "arguments": arguments})
        if kind == "cancelled":
            self.doomed.append(request)
        else:
            self.awaited[request] = (kind, number, self.version)
        if self.random.random() < 0.1:
            self.cancel()

    def cancel(self) -> None:
        while self.doomed:
            self.session.tell("notifications/cancelled", {"requestId": self.doomed.pop()})
            self.outcomes["cancelled"] += 1

    def check_reply(self) -> None:
        # A lost reply ends the soak here.
        signal.alarm(60)
        reply = self.session.reply()
        kind, number, version = self.awaited.pop(reply["id"])
        text, failed = reply["result"]["content"][0]["text"], reply["result"]["isError"]
        if kind == "times-out":
            is_right = failed and text.startswith("Timed out")
        elif kind == "service":
            # A later call may replace or stop it before it is ready.
            signs = ["`service` was stopped", "exit status 3"] if failed else [f"up {number}\n"]
            is_right = any(sign in f"{text}\n" for sign in signs)
        elif kind in ("tool_output", "stop_tool"):
            is_right = "`service`" in text and len(text) <= 8000
        elif kind == "edited" and failed:
            # A script that is edited while its call waits for a turn must not run.
            is_right = "has just changed" in text
        else:
            is_right = failed == (kind == "fails") and text.split()[-1] == str(number)
            is_right &= kind != "edited" or int(text.split()[0]) >= version
        assert is_right, (kind, number, reply)
        self.outcomes[kind] += 1

    def run(self, calls: int) -> tuple[int, float]:
        """Makes the calls, and gives the server's descriptors and memory once all is quiet."""
        for number in range(calls):
            self.begin(number)
            while len(self.awaited) >= IN_FLIGHT:
                self.check_reply()
        self.cancel()
        while self.awaited:
            self.check_reply()
        self.session.ask("tools/call", {"name": "stop_tool", "arguments": {"name": "service"}})
        time.sleep(3)
        server = self.session.process.pid
        assert not (left := self.leftovers(server)), f"processes left: {left}"
        return len(os.listdir(f"/proc/{server}/fd")), peak_mib(server)

    def leftovers(self, server: int) -> list[str]:
        """The server's children, zombies included, and whatever else still runs in the repository."""
        children = [pid for task in Path(f"/proc/{server}/task").glob("*/children") for pid in task.read_text().split()]
        for link in Path("/proc").glob("[0-9]*"):
            with contextlib.suppress(OSError):
                if link.name != str(server) and (link / "cwd").readlink() == self.place.folder:
                    children.append(link.name)
        return children


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as base:
        place = Place.repository(Path(base), "soak")
        with Stdio(place.start(str(options.binary.resolve()), "serve")) as session:
            soak = Soak(place, session, options.seed)
            early, late = soak.run(options.calls // 10), soak.run(options.calls - options.calls // 10)
    print(f"{dict(soak.outcomes)}, {soak.version} edits")
    print(f"after a tenth: {early[0]} descriptors, {early[1]:.1f} MiB; at the end: {late[0]} and {late[1]:.1f} MiB")
    assert late[0] <= early[0] and late[1] < early[1] + 2, "descriptors or memory grew"


main()
