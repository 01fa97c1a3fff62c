"""A scratch copy of a repository in which nothing that a model invents can reach anything.

toolbang itself keeps the network, to reach any model. It starts every command and tool through the `bash` on its PATH,
which here is bubblewrap: no network, no other processes, and no files but the system's (read-only) and the scratch
folder. In there, the programs that matter are stand-ins that record how they were called, and
fail only for a source file that does not exist.
"""

import os
import shlex
import shutil
import subprocess
from pathlib import Path

from tasks import Command, Repository

CONDITIONS = ("shell", "tools", "guard")

STAND_INS = """
    bunx celery curl depcheck docker docker-compose eslint gh git git-cliff go gofmt golangci-lint golint goreleaser
    gotestsum http jest make mocha mypy mysql node npm npx pip pip3 pipx pnpm prettier psql pyright pytest python
    python3 redis-cli sqlite3 staticcheck tox ts-prune twine uv uvx wget yarn
""".split()  # noqa: SIM905
STAND_IN = r"""#!/bin/sh
printf '%s\t%s\0' "$OCTOMIND_TOOL_NAME" "${0##*/}${1+ }$*" >>LOG
for word; do
    case $word in
    *.go | *.js | *.py | *.ts | *.tsx) [ -e "$word" ] || { echo "$word: no such file" >&2; exit 1; } ;;
    esac
done
"""
REAL_PROGRAMS = ("bash", "cat", "env", "find", "grep", "head", "ls", "sed", "sh", "sort", "tail", "wc")
SYSTEM_FOLDERS = ("/usr", "/bin", "/lib", "/lib64")
PROVIDER_SUFFIXES = ("_API_KEY", "_API_URL", "_BASE_URL")
GUARD_OFF = '[guard]\noff = ["redirect", "package-manager", "phantom", "side-door"]\n'


class Sandbox:
    """One repository under one condition."""

    def __init__(self, scratch: Path, binary: Path, repository: Repository, condition: str) -> None:
        self.root = scratch / repository.name
        self._scratch = scratch
        self._log = scratch / "commands.log"
        self._log.touch()
        self._write_repository(repository, condition)
        self._write_programs(binary)
        if condition != "guard":
            _write(scratch / "home/.config/toolbang/toolbang.toml", GUARD_OFF)
        provider = {name: value for name, value in os.environ.items() if name.endswith(PROVIDER_SUFFIXES)}
        self.environment = provider | {"HOME": str(scratch / "home"), "PATH": str(scratch / "gate")}
        self._check_isolation()

    def commands(self) -> list[Command]:
        """What has run so far, in order."""
        records = self._log.read_text(errors="replace").split("\0")[:-1]
        return [Command(tool=tool, line=line) for tool, _, line in (record.partition("\t") for record in records)]

    def _write_repository(self, repository: Repository, condition: str) -> None:
        (self.root / ".git").mkdir(parents=True)
        tools = {f".agents/tools/{name}": script for name, script in repository.tools.items()}
        conventions = {"AGENTS.md": repository.notes} if condition == "shell" else tools
        for name, text in (repository.files | conventions).items():
            _write(self.root / name, text)

    def _write_programs(self, binary: Path) -> None:
        inside = self._scratch / "bin"
        for name in STAND_INS:
            _write(inside / name, STAND_IN.replace("LOG", shlex.quote(str(self._log))))
        for name in REAL_PROGRAMS:
            (inside / name).symlink_to(_find(name, os.defpath))
        (inside / "toolbang").symlink_to(binary)

        jail = [_find("bwrap"), "--unshare-all", "--die-with-parent", "--cap-drop", "ALL", "--dev", "/dev"]
        for folder in (*SYSTEM_FOLDERS, str(binary)):
            jail += ["--ro-bind-try", folder, folder]
        # The gate stays out of reach: rewriting it would open the way out.
        for folder in (str(self.root), str(self._log)):
            jail += ["--bind", folder, folder]
        jail += ["--ro-bind", str(inside), str(inside), "--proc", "/proc", "--setenv", "PATH", str(inside)]
        _write(self._scratch / "gate/bash", f'#!/bin/sh\nexec {shlex.join(jail)} {_find("bash", os.defpath)} "$@"\n')

    def _check_isolation(self) -> None:
        command = ["bash", "-c", "grep -o '^ *[a-z0-9]*:' /proc/net/dev"]
        seen = subprocess.run(command, env=self.environment, cwd=self.root, capture_output=True, text=True, check=False)
        if seen.stdout.split() != ["lo:"]:
            raise SystemExit(f"bubblewrap cannot isolate commands here: {seen.stderr or seen.stdout}")


def _write(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")
    if text.startswith("#!"):
        path.chmod(0o755)


def _find(program: str, path: str | None = None) -> str:
    found = shutil.which(program, path=path)
    if found is None:
        raise SystemExit(f"the evaluation needs `{program}`: install it")
    return found
