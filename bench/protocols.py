"""The other ends of what is measured: MCP clients, and a model that answers at once."""

import itertools
import json
import socket
import subprocess
import time
from http.client import HTTPConnection
from http.server import BaseHTTPRequestHandler, HTTPServer
from typing import Any

from bench.scratch import peak_mib

Json = dict[str, Any]

HELLO = {"protocolVersion": "2025-06-18", "capabilities": {}, "clientInfo": {"name": "bench", "version": "1"}}


class Stdio:
    """An MCP session with a process."""

    def __init__(self, process: "subprocess.Popen[bytes]") -> None:
        assert process.stdin and process.stdout
        self.process, self._input, self._output = process, process.stdin, process.stdout
        self._ids = itertools.count(1)

    def __enter__(self) -> "Stdio":
        self.ask("initialize", HELLO)
        self.tell("notifications/initialized", {})
        return self

    def __exit__(self, *_: object) -> None:
        self._input.close()
        self.process.wait(30)
        self._output.close()

    def tell(self, method: str, params: Json, **more: int) -> None:
        self._input.write(json.dumps({"jsonrpc": "2.0", **more, "method": method, "params": params}).encode() + b"\n")
        self._input.flush()

    def begin(self, method: str, params: Json) -> int:
        request = next(self._ids)
        self.tell(method, params, id=request)
        return request

    def reply(self) -> Json:
        """The next message that is not a notification."""
        while True:
            message: Json = json.loads(self._output.readline())
            if "id" in message:
                return message

    def ask(self, method: str, params: Json) -> Json:
        self.begin(method, params)
        return self.reply()


def call_over_http(connection: HTTPConnection, params: Json) -> str:
    version = "2026-07-28"
    meta = {"io.modelcontextprotocol/protocolVersion": version, "io.modelcontextprotocol/clientCapabilities": {}}
    body = {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params | {"_meta": meta}}
    headers = {"Accept": "application/json, text/event-stream", "Content-Type": "application/json"}
    headers |= {"Authorization": "Bearer bench", "MCP-Protocol-Version": version}
    headers |= {"Mcp-Method": "tools/call", "Mcp-Name": params["name"]}
    connection.request("POST", "/mcp", json.dumps(body).encode(), headers)
    return connection.getresponse().read().decode()


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return int(listener.getsockname()[1])


class Model(HTTPServer):
    """An OpenAI-style endpoint that calls `greet` a number of times and then stops."""

    def __init__(self, steps: int) -> None:
        super().__init__(("127.0.0.1", 0), _Turn)
        self.steps, self.agent, self.agent_peak = steps, 0, 0.0
        self.arrivals: list[float] = []
        self.requests: list[bytes] = []
        self.url = f"http://127.0.0.1:{self.server_port}/v1/chat/completions"

    def converse(self, agent: int) -> None:
        self.agent = agent
        while len(self.arrivals) <= self.steps:
            self.handle_request()


class _Turn(BaseHTTPRequestHandler):
    server: Model
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True
    wbufsize = -1

    def log_message(self, *_: object) -> None:
        pass

    def do_POST(self) -> None:
        model = self.server
        model.arrivals.append(time.perf_counter())
        model.requests.append(self.rfile.read(int(self.headers["Content-Length"])))
        turn = len(model.arrivals)
        function = {"name": "greet", "arguments": json.dumps({"name": f"world {turn}"})}
        said: Json = {"tool_calls": [{"index": 0, "id": f"c{turn}", "type": "function", "function": function}]}
        reason = "tool_calls"
        if turn > model.steps:
            model.agent_peak = peak_mib(model.agent) if model.agent else 0
            self.close_connection = True
            said, reason = {"content": "done"}, "stop"
        said = {"role": "assistant", "content": ""} | said
        usage = {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2}
        choice = {"index": 0, "message": said, "delta": said, "finish_reason": reason}
        kind, body = "application/json", json.dumps({"id": "r", "model": "m", "choices": [choice], "usage": usage})
        if b'"stream":true' in model.requests[-1]:
            kind, body = "text/event-stream", f"data: {body}\n\ndata: [DONE]\n\n"
        self.send_response(200)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body.encode())
