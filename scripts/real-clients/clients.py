"""The four CLIs: what to install, the person's trust step, and one unattended conversation."""

import itertools
import json
import platform
import subprocess
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from project import Project

ARCH = {"x86_64": "x64", "aarch64": "arm64"}.get(platform.machine(), "")


def install(package: str, prefix: Path) -> None:
    stamp = prefix / "installed"
    if not stamp.exists() or stamp.read_text() != package:
        options = ["--ignore-scripts", "--engine-strict", "--no-audit", "--no-fund"]
        subprocess.run(["npm", "install", "--prefix", prefix, *options, package], check=True)
        stamp.write_text(package)


class Client(ABC):
    name: str
    package: str
    program: str
    # What the docs say of this client.
    runs_trusted_unasked = True
    works_in_subfolder = True
    says_of_a_rewrite = "`toolbang call test -- a.test.ts -t 'two words'` ran"

    def __init__(self, packages: Path) -> None:
        self.prefix = packages / self.name
        self.command = str(self.prefix / "node_modules" / self.program)

    def install(self) -> None:
        install(self.package, self.prefix)

    @abstractmethod
    def trust(self, project: Project, url: str) -> None:
        """Point the client at the model, and record what its trust screens would."""

    @abstractmethod
    def converse(self, project: Project, approved: list[str]) -> str:
        """Run one prompt. The shell and the `approved` tools have the person's "always allow"."""


class Claude(Client):
    name = "claude"
    package = "@anthropic-ai/claude-code@2.1.361"
    program = f"@anthropic-ai/claude-code-linux-{ARCH}/claude"
    works_in_subfolder = False

    def trust(self, project: Project, url: str) -> None:
        trusted = {"projects": {str(project.root): {"hasTrustDialogAccepted": True}}}
        project.write(project.home / ".claude.json", json.dumps(trusted))
        project.env |= {
            "ANTHROPIC_BASE_URL": url,
            "ANTHROPIC_API_KEY": "none",
            "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        }

    def converse(self, project: Project, approved: list[str]) -> str:
        allowed = ["Bash", *(f"mcp__toolbang__{name}" for name in approved)]
        return project.run(self.command, "-p", "go", "--allowedTools", *allowed, check=False)


class Codex(Client):
    name = "codex"
    package = "@openai/codex@0.182.0"
    program = ".bin/codex"

    def trust(self, project: Project, url: str) -> None:
        settings = f"""model_provider = "scripted"
            check_for_update_on_startup = false
            sandbox_mode = "workspace-write"
            analytics.enabled = false
            features.plugins = false
            model_providers.scripted = {{ name = "scripted", base_url = "{url}/v1", wire_api = "responses" }}
            projects."{project.root}".trust_level = "trusted"
        """
        path = project.write(project.home / ".codex/config.toml", settings)
        approvals = (
            f'hooks.state."{hook["key"]}".trusted_hash = "{hook["currentHash"]}"\n' for hook in self.hooks(project)
        )
        project.write(path, settings + "".join(approvals))

    def hooks(self, project: Project) -> list[Any]:
        """The hooks that its /hooks screen would show."""
        with self.app_server(project) as request:
            listed = request("hooks/list", {"cwds": [str(project.root)]})
        return [hook for folder in listed["data"] for hook in folder["hooks"]]

    def converse_in_turn(self, project: Project, folders: list[Path]) -> None:
        """Run one prompt in each of the `folders` within one session, as its apps do."""
        with self.app_server(project) as request:
            thread = request("thread/start", {"cwd": str(project.root)})["thread"]["id"]
            for folder in folders:
                turn = {"threadId": thread, "cwd": str(folder), "input": [{"type": "text", "text": "go"}]}
                request("turn/start", turn, until="turn/completed")

    @contextmanager
    def app_server(
        self, project: Project, approved: Sequence[str] = (), respond: Callable[[Any], object] = lambda _: None
    ) -> Iterator[Callable[..., Any]]:
        """Gives a function that sends a request, and waits for its result or for the notification `until`.

        Meanwhile `respond` answers the questions for the person.
        """
        command, pipe = [self.command, *self.approvals(approved), "app-server"], subprocess.PIPE
        with subprocess.Popen(
            command, cwd=project.root, env=project.env, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL, text=True
        ) as server:
            numbers = itertools.count()

            def request(method: str, params: object, until: str | None = None) -> object:
                number = next(numbers)
                print(json.dumps({"id": number, "method": method, "params": params}), file=server.stdin, flush=True)
                key, wanted = ("method", until) if until else ("id", number)
                for message in map(json.loads, server.stdout or []):
                    if "id" in message and "method" in message:
                        response = {"id": message["id"], "result": respond(message["params"])}
                        print(json.dumps(response), file=server.stdin, flush=True)
                    elif message.get(key) == wanted:
                        return message.get("result")
                raise EOFError

            request("initialize", {"clientInfo": {"name": "real-clients", "version": "1"}})
            yield request

    def approvals(self, tools: Sequence[str]) -> list[str]:
        return [f'--config=mcp_servers.toolbang.tools.{name}.approval_mode="approve"' for name in tools]

    def converse(self, project: Project, approved: list[str]) -> str:
        return project.run(self.command, "exec", *self.approvals(approved), "go", check=False)


class Gemini(Client):
    name = "gemini"
    package = "@google/gemini-cli@0.72.0"
    program = ".bin/gemini"
    runs_trusted_unasked = False
    works_in_subfolder = False
    # It drops the hook's note, and tells the model only this.
    says_of_a_rewrite = "Tool input parameters were modified by a hook"

    def trust(self, project: Project, url: str) -> None:
        settings = {
            "general": {"enableAutoUpdate": False, "enableAutoUpdateNotification": False},
            "privacy": {"usageStatisticsEnabled": False},
            "security": {"auth": {"selectedType": "gemini-api-key"}},
        }
        project.write(project.home / ".gemini/settings.json", json.dumps(settings))
        project.write(project.home / ".gemini/trustedFolders.json", json.dumps({str(project.root): "TRUST_FOLDER"}))
        project.env |= {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": "none"}

    def converse(self, project: Project, approved: list[str]) -> str:
        allowed = ",".join(["run_shell_command", *(f"mcp_toolbang_{name}" for name in approved)])
        return project.run(self.command, "-m", "gemini-2.5-pro", "-p", "go", "--allowed-tools", allowed, check=False)


class Opencode(Client):
    name = "opencode"
    package = "opencode-ai@1.19.6"
    program = f"opencode-linux-{ARCH}/bin/opencode"

    def trust(self, project: Project, url: str) -> None:
        provider = {"npm": "@ai-sdk/openai-compatible", "options": {"baseURL": f"{url}/v1"}, "models": {"m": {}}}
        settings = {"provider": {"scripted": provider}}
        project.write(project.home / ".config/opencode/opencode.json", json.dumps(settings))
        offline = ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD")
        project.env |= {f"OPENCODE_DISABLE_{feature}": "1" for feature in offline} | {"npm_config_offline": "true"}

    def approve(self, project: Project, tools: list[str]) -> None:
        project.env["OPENCODE_PERMISSION"] = json.dumps({f"toolbang_{name}": "allow" for name in tools})

    def converse(self, project: Project, approved: list[str]) -> str:
        self.approve(project, approved)
        return project.run(self.command, "run", "-m", "scripted/m", "go", check=False)


ALL = (Claude, Codex, Gemini, Opencode)
