"""One round of each measurement. Each gives figures by column name, and fails if an answer is wrong."""

import contextlib
import os
import statistics
import subprocess
import time
from collections.abc import Callable
from functools import partial
from http.client import HTTPConnection

from bench.protocols import Json, Model, Stdio, call_over_http, free_port
from bench.scratch import GREETING, Place, peak_mib

Figures = dict[str, float]

GREET_CALL = {"name": "greet", "arguments": {"name": "world"}}
CALLS, IN_FLIGHT, STEPS = 100, 16, 20


def milliseconds(action: Callable[[], object], expected: str = "") -> float:
    began = time.perf_counter()
    answer = action()
    elapsed = (time.perf_counter() - began) * 1000
    if expected and expected not in str(answer):
        raise RuntimeError(f"expected {expected!r} in {str(answer)[:500]}")
    return elapsed


def _greet_directly(script: str, environment: dict[str, str]) -> bytes:
    output, end = os.pipe()
    child = os.posix_spawn(script, [script, "world"], environment, file_actions=[(os.POSIX_SPAWN_DUP2, end, 1)])
    os.close(end)
    greeting = os.read(output, 100)
    os.close(output)
    os.waitpid(child, 0)
    return greeting


def _calls(place: Place, call: Callable[[], object], script_place: Place | None = None) -> Figures:
    """Calls alternate with direct starts of the same script, so that both meet the same noise."""
    script = str((script_place or place).folder / ".agents/tools/greet")
    pairs = [
        (milliseconds(call, GREETING), milliseconds(lambda: _greet_directly(script, place.environment), GREETING))
        for _ in range(CALLS)
    ]
    served, direct = (statistics.median(column) for column in zip(*pairs, strict=True))
    return {"direct start, ms": direct, "call overhead, ms": served - direct}


def floor(place: Place, cat: str) -> Figures:
    """The least that any server could take: `cat` hands the same messages back."""
    began = time.perf_counter()
    with Stdio(place.start(cat)) as session:
        session.ask("tools/list", {})
        return {"start to list, ms": (time.perf_counter() - began) * 1000}


def stdio_server(place: Place, command: list[str], call: Json, script_place: Place | None = None) -> Figures:
    began = time.perf_counter()
    with Stdio(place.start(*command)) as session:
        assert session.ask("tools/list", {})["result"]["tools"]
        figures = {"start to list, ms": (time.perf_counter() - began) * 1000}
        figures |= _calls(place, lambda: session.ask("tools/call", call), script_place)

        def burst() -> list[Json]:
            return [session.reply() for _ in [session.begin("tools/call", call) for _ in range(IN_FLIGHT)]]

        figures["calls/s"] = IN_FLIGHT * 1000 / statistics.mean(milliseconds(burst, GREETING) for _ in range(8))
        return figures | {"peak MiB": peak_mib(session.process.pid)}


def http_server(place: Place, binary: str) -> Figures:
    connection = HTTPConnection("127.0.0.1", free_port())
    with place.start(binary, "serve", "--http", str(connection.port), TOOLBANG_HTTP_TOKEN="bench") as process:
        try:
            while connection.sock is None and process.poll() is None:
                with contextlib.suppress(ConnectionRefusedError):
                    connection.connect()
                time.sleep(0.005)
            return _calls(place, lambda: call_over_http(connection, GREET_CALL)) | {"peak MiB": peak_mib(process.pid)}
        finally:
            connection.close()
            process.terminate()


def _added(action: Callable[[], object], baseline: Callable[[], object]) -> float:
    pairs = [(milliseconds(action, GREETING), milliseconds(baseline, GREETING)) for _ in range(9)]
    return statistics.median(with_it for with_it, _ in pairs) - statistics.median(without for _, without in pairs)


def confined_tool(place: Place, binary: str, name: str) -> Figures:
    """What a call of `name` takes beyond one of `greet`, which is the same script unconfined."""
    with Stdio(place.start(binary, "serve")) as session:
        calls = [partial(session.ask, "tools/call", GREET_CALL | {"name": tool}) for tool in (name, "greet")]
        commands = [partial(place.run, binary, "call", tool, "--name", "world") for tool in (name, "greet")]
        return {"added to a command, ms": _added(*commands), "added to a call over MCP, ms": _added(*calls)}


def wrapped_script(place: Place, wrapper: list[str]) -> Figures:
    script = [str(place.folder / ".agents/tools/greet"), "world"]
    return {"added to a command, ms": _added(partial(place.run, *wrapper, *script), partial(place.run, *script))}


def search(place: Place, binary: str) -> Figures:
    query = {"name": "search_tools", "arguments": {"query": "export the invoices of staging"}}
    with Stdio(place.start(binary, "serve")) as session:
        times = [milliseconds(lambda: session.ask("tools/call", query), "export_invoice") for _ in range(30)]
    return {"first search, ms": times[0], "search, ms": statistics.median(times)}


def command(place: Place, column: str, words: list[str], expected: str = "", stdin: str = "") -> Figures:
    times = [milliseconds(lambda: place.run(*words, stdin=stdin), expected) for _ in range(3)]
    return {column: statistics.median(times)}


def agent(place: Place, words: list[str]) -> Figures:
    with Model(STEPS) as model:
        began = time.perf_counter()
        with place.start(*words, LOCAL_API_URL=model.url) as process:
            assert process.stdin and process.stdout
            process.stdin.write(b"go")
            process.stdin.close()
            model.converse(process.pid)
            process.stdout.read()
    assert f"{GREETING} {STEPS}".encode() in model.requests[-1]
    steps = [after - before for before, after in zip(model.arrivals, model.arrivals[1:], strict=False)]
    return {
        "first request, ms": (model.arrivals[0] - began) * 1000,
        "step, ms": statistics.median(steps) * 1000,
        "request bytes": len(model.requests[0]),
        "peak MiB": model.agent_peak,
    }


def _rate(size: int, elapsed: float) -> Figures:
    return {"ms": elapsed, "MB/s": size / elapsed / 1000}


def piped_output(place: Place, words: list[str], size: int) -> Figures:
    """A program's output, read from a pipe by `cat`."""
    began = time.perf_counter()
    with place.start(*words) as process:
        subprocess.run(["cat"], stdin=process.stdout, stdout=subprocess.DEVNULL, check=True)
    return _rate(size, (time.perf_counter() - began) * 1000)


def shaped_output(place: Place, binary: str, tool: str, size: int) -> Figures:
    with Stdio(place.start(binary, "serve")) as session:
        elapsed = milliseconds(lambda: session.ask("tools/call", {"name": tool}), "'isError': False")
        return _rate(size, elapsed) | {"peak MiB": peak_mib(session.process.pid)}
