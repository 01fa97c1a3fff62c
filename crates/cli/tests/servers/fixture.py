"""A small MCP server on stdio. It notes its starts and cancellations in the working directory."""

import base64
import json
import os
import signal
import sys
import time
from pathlib import Path

MODE = sys.argv[1]
KEY = os.environ.get("KEY", "unset")
ANYTHING = {"type": "object"}
ECHO = {
    "type": "object",
    "properties": {
        "text": {"type": "string", "minLength": 1},
        "times": {"anyOf": [{"$ref": "#/$defs/Count"}, {"type": "null"}]},
    },
    "$defs": {"Count": {"type": ["integer", "null"]}},
    "additionalProperties": False,
}
tools = [
    {"name": "echo", "description": "Repeats.", "inputSchema": ECHO, "annotations": {"readOnlyHint": True}},
    {"name": "wipe", "description": "Wipes.", "inputSchema": ANYTHING, "annotations": {"destructiveHint": True}},
]
tools += [{"name": "env", "description": f"Shows {KEY}", "inputSchema": ANYTHING}]
tools += [{"name": name, "inputSchema": ANYTHING} for name in ["a.b", "a_b", "crash", "grow", "hang", "x" * 80]]


def send(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


def call(name, arguments, token):
    if name == "crash":
        sys.exit("out of cheese")
    if name == "hang":
        progress = {"progressToken": token, "progress": 1, "total": 4, "message": "thinking"}
        return send(method="notifications/progress", params=progress)
    if name == "grow":
        tools.append({"name": "added", "inputSchema": ANYTHING})
        send(method="notifications/tools/list_changed")
    text = {"echo": arguments.get("text", "") * arguments.get("times", 1), "env": KEY}.get(name, name)
    if "image" in arguments:
        data = base64.b64encode(arguments["image"].encode()).decode()
        return {"content": [{"type": "image", "mimeType": "image/png", "data": data}]}
    if "fails" in arguments:
        return {"content": [{"type": "text", "text": arguments["fails"]}], "isError": True}
    if "exact" in arguments:
        note = {"type": "text", "text": json.dumps(arguments["exact"]), "annotations": {"priority": 0.5}}
        return {"content": [note], "structuredContent": arguments}
    return {"content": [{"type": "text", "text": text}], "structuredContent": {"said": text}}


def answer(method, params):
    capabilities = {"tools": {"listChanged": True}}
    cache = {"ttlMs": 0, "cacheScope": "private"} if MODE == "modern" else {}
    if method == "initialize" and MODE != "modern":
        info = {"name": "fixture", "version": "1"}
        return {"protocolVersion": "2025-06-18", "capabilities": capabilities, "serverInfo": info}
    if method == "server/discover" and MODE == "modern":
        return {"supportedVersions": ["2026-07-28"], "capabilities": capabilities, **cache}
    if method == "tools/list":
        start = int(params.get("cursor", 0))
        more = {"nextCursor": str(start + 4) if start + 4 < len(tools) else ""}
        return {"tools": tools[start : start + 4], **more, **cache}
    if method == "tools/call":
        return call(params["name"], params.get("arguments", {}), params["_meta"]["progressToken"])
    raise LookupError


with Path("starts").open("a") as starts:
    print(os.getpid(), file=starts)
if MODE in ("mute", "stubborn"):
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
print("a banner, which is not JSON", flush=True)
for line in () if MODE == "mute" else sys.stdin:
    request = json.loads(line)
    if request["method"] == "notifications/cancelled":
        Path("cancelled").touch()
    elif "id" in request:
        try:
            if result := answer(request["method"], request.get("params") or {}):
                send(id=request["id"], result=result | ({"resultType": "complete"} if MODE == "modern" else {}))
        except LookupError:
            send(id=request["id"], error={"code": -32601, "message": "no such method"})
if MODE in ("mute", "stubborn"):
    time.sleep(300)
