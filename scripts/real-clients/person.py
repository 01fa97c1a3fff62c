"""One conversation in each of the four CLIs, with a person there who answers its questions."""

import json
import os
import pty
import select
import signal
import socket
import subprocess
import termios
import time
import urllib.request
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from typing import Any, Literal

from clients import Claude, Client, Codex, Gemini, Opencode
from model import Model
from project import PATIENCE_SECONDS, Project

Answer = Literal["yes", "always", "no"]


@dataclass
class Person:
    """Gives the answers in order, then says no. `approved` are the tools that they have always allowed before."""

    answers: list[Answer]
    approved: list[str]
    plans: bool = False
    questions: list[str] = field(default_factory=list)

    def answer(self, question: object) -> Answer:
        self.questions.append(json.dumps(question))
        return self.answers.pop(0) if self.answers else "no"


@contextmanager
def running(project: Project, *command: str, stream: int = subprocess.PIPE) -> Iterator[subprocess.Popen[str]]:
    """A client that is ended afterwards, with all that it has started."""
    with subprocess.Popen(
        command, cwd=project.cwd, env=project.env, stdin=stream, stdout=stream, text=True, start_new_session=True
    ) as process:
        try:
            yield process
        finally:
            with suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)


def ticks() -> Iterator[None]:
    """For a loop that polls, and must not do so for ever."""
    deadline = time.monotonic() + PATIENCE_SECONDS
    while time.monotonic() < deadline:
        yield
        time.sleep(0.1)
    raise TimeoutError


def attend_claude(client: Claude, project: Project, person: Person) -> None:
    streams = ["--input-format=stream-json", "--output-format=stream-json", "--verbose"]
    options = ["--permission-prompt-tool=stdio", f"--permission-mode={'plan' if person.plans else 'default'}"]
    options += [f"--allowedTools=mcp__toolbang__{name}" for name in person.approved]
    with running(project, client.command, "-p", *streams, *options) as claude:
        prompt = {"type": "user", "message": {"role": "user", "content": "go"}}
        print(json.dumps(prompt), file=claude.stdin, flush=True)
        for message in map(json.loads, claude.stdout or []):
            if message["type"] == "result":
                return
            if message["type"] == "control_request":
                request = message["request"]
                answer = person.answer(request)
                decision = {"behavior": "allow", "updatedInput": request["input"]}
                if answer == "always":
                    rule = {"type": "addRules", "behavior": "allow", "destination": "session"}
                    decision["updatedPermissions"] = [rule | {"rules": [{"toolName": request["tool_name"]}]}]
                elif answer == "no":
                    decision = {"behavior": "deny", "message": "No."}
                response = {"subtype": "success", "request_id": message["request_id"], "response": decision}
                print(json.dumps({"type": "control_response", "response": response}), file=claude.stdin, flush=True)


def attend_codex(client: Codex, project: Project, person: Person) -> None:
    def respond(question: dict[str, Any]) -> object:
        answer = person.answer(question)
        if "requestedSchema" not in question:
            return {"decision": "decline" if answer == "no" else "accept"}
        if answer == "no":
            return {"action": "decline"}
        form = dict.fromkeys(question["requestedSchema"]["properties"], True)
        return {"action": "accept", "content": form, "_meta": {"persist": "always"} if answer == "always" else None}

    with client.app_server(project, person.approved, respond) as request:
        sandbox = "read-only" if person.plans else "workspace-write"
        thread = request("thread/start", {"cwd": str(project.cwd), "sandbox": sandbox})["thread"]["id"]
        request("turn/start", {"threadId": thread, "input": [{"type": "text", "text": "go"}]}, until="turn/completed")


def attend_gemini(client: Gemini, project: Project, person: Person, is_done: Callable[[], bool]) -> None:
    """It asks only at a terminal. Its third choice allows all the server's tools for the session."""
    terminal, its_end = pty.openpty()
    termios.tcsetwinsize(terminal, (60, 160))
    asked = project.write(project.home / "questions", "")
    settings = project.home / ".gemini/settings.json"
    hooks = {"Notification": [{"hooks": [{"type": "command", "command": f"cat >>{asked}; echo >>{asked}"}]}]}
    project.write(settings, json.dumps(json.loads(settings.read_text()) | {"hooks": hooks}))
    options = [f"--allowed-tools=mcp_toolbang_{name}" for name in person.approved]
    command = [client.command, "-m", "gemini-2.5-pro", *options, "-i", "go"]
    # Opening the terminal again makes it the controlling one, which is how a hook knows that someone is there.
    with running(project, "sh", "-c", 'exec "$@" <>"$(tty)"', "sh", *command, stream=its_end):
        screen = b""
        for _ in ticks():
            while select.select([terminal], [], [], 0)[0]:
                screen += os.read(terminal, 1 << 16)
            waiting = asked.read_text().splitlines()[len(person.questions) :]
            if waiting and b"Allow once" in screen:
                answer, screen = person.answer(waiting[0]), b""
                time.sleep(1)
                os.write(terminal, {"yes": b"1", "always": b"3", "no": b"\x1b"}[answer])
                # After a no, it waits for the next prompt.
                if answer == "no":
                    time.sleep(2)
                    break
            elif is_done():
                break
    os.close(terminal)
    os.close(its_end)


def attend_opencode(client: Opencode, project: Project, person: Person) -> None:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]

    def fetch(path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(f"http://127.0.0.1:{port}{path}", data, {"Content-Type": "application/json"})
        with urllib.request.urlopen(request, timeout=PATIENCE_SECONDS) as response:
            return json.loads(response.read() or "null")

    client.approve(project, person.approved)
    with running(project, client.command, "serve", f"--port={port}") as opencode:
        next(line for line in opencode.stdout or [] if "listening" in line)
        session = fetch("/session", {})["id"]
        prompt = {"model": {"providerID": "scripted", "modelID": "m"}, "parts": [{"type": "text", "text": "go"}]}
        with ThreadPoolExecutor() as pool:
            turn = pool.submit(
                fetch, f"/session/{session}/message", prompt | {"agent": "plan" if person.plans else "build"}
            )
            seen: list[Any] = []
            for _ in ticks():
                if turn.done():
                    break
                # A person is slower than the plugin, which answers some questions itself.
                earlier, seen = seen, fetch("/permission")
                for question in (question for question in seen if question in earlier):
                    reply = {"yes": "once", "always": "always", "no": "reject"}[person.answer(question)]
                    fetch(f"/permission/{question['id']}/reply", {"reply": reply})
                time.sleep(1)


def attend(client: Client, project: Project, model: Model, person: Person) -> None:
    match client:
        case Claude():
            attend_claude(client, project, person)
        case Codex():
            attend_codex(client, project, person)
        case Gemini():
            attend_gemini(client, project, person, lambda: model.turns > len(model.calls))
        case Opencode():
            attend_opencode(client, project, person)
