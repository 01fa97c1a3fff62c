"""A scripted model on loopback, speaking the wire format of each of the four CLIs.

It makes its calls in order, one a turn, then says that it is done, as it also does for a None among them.
It keeps the results that it is sent.
"""

import json
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any

Json = dict[str, Any]


@dataclass(frozen=True)
class Shell:
    """A call of the client's own shell tool."""

    command: str


@dataclass(frozen=True)
class Tool:
    """A call of one of toolbang's tools."""

    name: str
    arguments: Json = field(default_factory=dict)


@dataclass(frozen=True)
class BuiltIn:
    """A call of another of the client's own tools."""

    name: str
    arguments: Json


Call = Shell | Tool | BuiltIn


def anthropic(call: Call | None, turn: int) -> list[Json]:
    block: Json = {"type": "text", "text": ""}
    delta: Json = {"type": "text_delta", "text": "Done."}
    if call:
        name, arguments = spelt(call, shell="Bash", prefix="mcp__toolbang__")
        block = {"type": "tool_use", "id": f"toolu_{turn}", "name": name, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(arguments)}
    usage = {"input_tokens": 1, "output_tokens": 1}
    message = {"id": f"msg_{turn}", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": usage}
    return [
        {"type": "message_start", "message": message},
        {"type": "content_block_start", "index": 0, "content_block": block},
        {"type": "content_block_delta", "index": 0, "delta": delta},
        {"type": "content_block_stop", "index": 0},
        {"type": "message_delta", "delta": {"stop_reason": "tool_use" if call else "end_turn"}, "usage": usage},
        {"type": "message_stop"},
    ]


def responses(call: Call | None, turn: int) -> list[Json]:
    item: Json = {"type": "function_call", "call_id": f"call_{turn}"}
    match call:
        case Shell(command):
            item |= {"name": "exec_command", "arguments": json.dumps({"cmd": command, "login": False})}
        case Tool(name, arguments):
            item |= {"namespace": "mcp__toolbang", "name": name, "arguments": json.dumps(arguments)}
        case BuiltIn(name, arguments):
            item |= {"name": name, "arguments": json.dumps(arguments)}
        case None:
            item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": "Done."}]}
    response = {"id": f"response_{turn}"}
    return [
        {"type": "response.created", "response": response},
        {"type": "response.output_item.done", "item": item},
        {"type": "response.completed", "response": response},
    ]


def chat(call: Call | None, turn: int) -> list[Json]:
    delta: Json = {"role": "assistant", "content": "Done."}
    if call:
        name, arguments = spelt(call, shell="bash", prefix="toolbang_")
        function = {"name": name, "arguments": json.dumps(arguments)}
        delta = {"tool_calls": [{"index": 0, "id": f"call_{turn}", "type": "function", "function": function}]}
    return [{"choices": [{"index": 0, "delta": delta, "finish_reason": "tool_calls" if call else "stop"}]}]


def gemini(call: Call | None, _turn: int) -> list[Json]:
    part: Json = {"text": "Done."}
    if call:
        name, arguments = spelt(call, shell="run_shell_command", prefix="mcp_toolbang_")
        part = {"functionCall": {"name": name, "args": arguments}}
    return [{"candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}]}]


def spelt(call: Call, *, shell: str, prefix: str) -> tuple[str, Json]:
    if isinstance(call, BuiltIn):
        return call.name, call.arguments
    return (shell, {"command": call.command}) if isinstance(call, Shell) else (prefix + call.name, call.arguments)


FORMATS = {"/messages": anthropic, "/responses": responses, "/completions": chat, ":streamGenerateContent": gemini}


@dataclass
class Model:
    """The script, and the conversation as the client last sent it."""

    calls: list[Call | None]
    url: str = ""
    turns: int = 0
    conversation: list[Any] = field(default_factory=list)

    def heard(self, text: str) -> bool:
        return text in json.dumps(self.conversation)

    def reply(self, path: str, request: Json) -> str | None:
        """The event stream that answers a request, or None for a path that is no model's."""
        write = next((write for ending, write in FORMATS.items() if path.endswith(ending)), None)
        if write is None:
            return None
        call = None
        # Side requests, such as one for a title, offer no tools.
        if request.get("tools") or "input" in request:
            self.conversation = request.get("messages") or request.get("input") or request["contents"]
            call = self.calls[self.turns] if self.turns < len(self.calls) else None
            self.turns += 1
        events = write(call, self.turns)
        names = (f"event: {event['type']}\n" if "type" in event else "" for event in events)
        return "".join(f"{name}data: {json.dumps(event)}\n\n" for name, event in zip(names, events, strict=True))


@contextmanager
def serving(calls: list[Call | None]) -> Iterator[Model]:
    model = Model(calls)

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            stream = model.reply(self.path.partition("?")[0], request)
            self.send_response(404 if stream is None else 200)
            self.send_header("Content-Type", "text/event-stream")
            self.end_headers()
            self.wfile.write((stream or "").encode())

        def log_message(self, *_: object) -> None:
            """Stay quiet."""

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        model.url = f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield model
        finally:
            server.shutdown()
