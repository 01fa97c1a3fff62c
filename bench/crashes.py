"""Kills toolbang, or fills its disk, at each write in turn; what it stores must be old or new. Needs strace."""

import argparse
import itertools
import shutil
import tempfile
import threading
from collections.abc import Callable
from pathlib import Path

from bench.protocols import Model
from bench.scratch import Place

CALLS = ("write", "fsync", "fdatasync", "rename", "renameat", "renameat2")
# A full disk stays full.
FAULTS = {"kill -9": "signal=KILL:when={}", "full disk": "error=ENOSPC:when={}+"}


class Trial:
    """A repository and a home that can be put back as they were."""

    def __init__(self, base: Path, binary: str) -> None:
        self.live, self.saved, self.log, self.binary = base / "live", base / "saved", base / "strace.log", binary
        self.live.mkdir()
        self.place = Place.repository(self.live, "project", 3)

    def each_fault(self, label: str, words: list[str], check: Callable[[], None], **variables: str) -> None:
        shutil.copytree(self.live, self.saved, symlinks=True)
        for fault, injection in FAULTS.items():
            moments = 0
            for call in CALLS:
                for nth in itertools.count(1):
                    strace = ["strace", "-o", str(self.log), "-e", f"inject={call}:{injection.format(nth)}"]
                    self.place.start(*strace, self.binary, *words, **variables).communicate(b"")
                    check()
                    shutil.rmtree(self.live)
                    shutil.copytree(self.saved, self.live, symlinks=True)
                    if not any(sign in self.log.read_text() for sign in ("INJECTED", "killed by SIGKILL")):
                        break
                    moments += 1
            assert moments, f"{label} wrote nothing"
            print(f"{label}: whole after {fault} at each of {moments} moments")
        shutil.rmtree(self.saved)

    def replaced(self, label: str, words: list[str], *patterns: str) -> None:
        """Each file must be as it was, or as an undisturbed run leaves it."""

        def read() -> dict[Path, bytes]:
            return {path: path.read_bytes() for pattern in patterns for path in self.live.glob(pattern)}

        old = read()
        states: list[dict[Path, bytes]] = []
        self.each_fault(label, words, lambda: states.append(read()))
        self.place.run(self.binary, *words)
        new = read()
        assert old and old != new
        for state, path in itertools.product(states, new):
            assert state.get(path) in (old.get(path), new[path]), f"{path} is neither old nor new"

    def conversation(self) -> None:
        """What was said before must still reach the model on the next resume."""
        with Model(0) as model:
            threading.Thread(target=model.serve_forever, daemon=True).start()
            run = ["run", "-m", "local:bench", "--format", "plain"]
            self.place.run(self.binary, *run, "the first words", LOCAL_API_URL=model.url)

            def check() -> None:
                self.place.run(self.binary, *run, "the last words", "--resume", LOCAL_API_URL=model.url)
                assert b"the first words" in model.requests[-1]

            self.each_fault("a conversation", [*run, "more words", "--resume"], check, LOCAL_API_URL=model.url)
            model.shutdown()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("binary", type=Path)
    binary = str(parser.parse_args().binary.resolve())
    with tempfile.TemporaryDirectory() as base:
        trial = Trial(Path(base), binary)
        place = trial.place
        place.run(binary, "trust", "greet")
        trial.replaced("trust", ["trust", "create_invoice_1"], "home/**/trust.json")

        place.write(".mcp.json", '{\n  // Ours.\n  "mcpServers": {}\n}\n')
        place.write("AGENTS.md", "# Notes\n")
        configs = ["project/*.json", "project/*.md", "project/.*/*.json", "project/.codex/*.toml"]
        trial.replaced("client configs", ["init", "--all"], *configs)

        taps = [Place.repository(Path(base), name, 2) for name in ("first", "second")]
        for tap in taps:
            tap.commit()
        place.run(binary, "tap", "add", str(taps[0].folder))
        trial.replaced("the lock file", ["tap", "add", str(taps[1].folder)], "project/.agents/toolbang.lock")
        trial.conversation()


main()
