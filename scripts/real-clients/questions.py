"""Checks of which questions the person gets, and of what runs without one."""

import json
from collections.abc import Callable

from clients import Claude, Gemini
from model import BuiltIn, Call, Shell, Tool
from person import Person
from session import Session

TYPED = Shell("toolbang call test -- a.ts 2>&1 | tail -20")
REWRITTEN = Shell("npm test -- a.ts 2>&1 | grep -i finished")


def trust_confined_test(session: Session) -> None:
    session.project.tool("test", "@writes .\n# @replaces npm test\n# @rest words For the test runner")
    session.toolbang("trust", "test", "status")


def set_shell_rules(session: Session, denied: str | None = None) -> None:
    """Have the client ask about every command, and deny those that start with `denied`."""
    project = session.project
    if isinstance(session.client, Claude):
        rules = {"permissions": {"deny": [f"Bash({denied}:*)"] if denied else []}}
        project.write(project.home / ".claude/settings.json", json.dumps(rules))
    else:
        commands = {"*": "ask"} | ({f"{denied}*": "deny"} if denied else {})
        project.env["OPENCODE_CONFIG_CONTENT"] = json.dumps({"permission": {"bash": commands}})


def asks_each_time(session: Session, call: Call, *, approved: str | None) -> bool:
    """Whether a first call runs after one question, and a second is held back by another."""
    session.project.tool("deploy", "@destructive")
    person = Person(["yes"], [approved]) if approved else Person(["always"], [])
    session.attend(person, call, call)
    return (len(person.questions), len(session.project.runs("deploy"))) == (2, 1)


def a_destructive_tool_asks_once_each_time_despite_a_standing_approval(session: Session) -> bool:
    return asks_each_time(session, Tool("deploy"), approved="deploy")


def a_destructive_tool_asks_once_each_time_after_the_answer_always(session: Session) -> bool:
    if not isinstance(session.client, Gemini):
        return asks_each_time(session, Tool("deploy"), approved=None)
    session.project.tool("deploy", "@destructive")
    person = Person(["always", "yes"], [])
    model = session.attend(person, Tool("deploy"), Tool("deploy"), Shell("toolbang call --yes --args '{}' deploy"))
    return (len(person.questions), len(session.project.runs("deploy"))) == (2, 2) and model.heard("told not to ask")


def a_destructive_tool_asks_once_each_time_through_its_runner(session: Session) -> bool:
    session.project.write(session.project.root / ".agents/toolbang.toml", "[search]\nabove = 1\n")
    return asks_each_time(session, Tool("call_destructive_tool", {"name": "deploy"}), approved="call_destructive_tool")


def a_destructive_tool_asks_once_each_time_in_a_subfolder(session: Session) -> bool:
    session.project.cwd = session.project.root / "sub"
    return asks_each_time(session, Tool("deploy"), approved="deploy")


def a_destructive_tool_asks_once_each_time_in_the_older_protocol(session: Session) -> bool:
    project = session.project
    binary = project.toolbang.resolve()
    project.toolbang.unlink()
    # Codex falls back when a server does not know its newer greeting.
    wrapper = f"""#!/bin/bash
        [[ $1 == serve ]] || exec {binary} "$@"
        read -r greeting
        [[ $greeting =~ \\"id\\":([0-9]+) ]]
        echo '{{"jsonrpc":"2.0","id":'"${{BASH_REMATCH[1]}}"',"error":{{"code":-32601,"message":"Unknown."}}}}'
        tee "$HOME/requests" | {binary} serve
    """
    project.write(project.toolbang, wrapper).chmod(0o755)
    asks = asks_each_time(session, Tool("deploy"), approved="deploy")
    return asks and "2026-07-28" not in (project.home / "requests").read_text()


def a_destructive_tool_does_not_run_when_nobody_answers(session: Session) -> bool:
    session.project.tool("deploy", "@destructive")
    session.converse(Tool("deploy"), approved=("deploy",))
    return session.project.ran("deploy") is None


def a_trusted_test_needs_no_question_over_mcp(session: Session) -> bool:
    trust_confined_test(session)
    session.attend(person := Person([], []), Tool("test"))
    return not person.questions and session.project.ran("test") is not None


def a_trusted_test_needs_no_question_typed_or_rewritten(session: Session) -> bool:
    trust_confined_test(session)
    set_shell_rules(session)
    session.attend(person := Person([], []), TYPED, REWRITTEN, Shell("toolbang call test >copy"))
    return (len(person.questions), len(session.project.runs("test"))) == (1, 2) and ">copy" in person.questions[0]


def approval_gives_way_to_the_users_deny_rules(session: Session) -> bool:
    trust_confined_test(session)
    for denied, calls in [("toolbang call", [TYPED, REWRITTEN]), ("tail", [TYPED]), ("npm test", [REWRITTEN])]:
        set_shell_rules(session, denied)
        session.attend(Person([], []), *calls)
    return session.project.ran("test") is None


def approval_gives_way_to_a_deny_rule_in_a_flag(session: Session) -> bool:
    trust_confined_test(session)
    with session.serving([REWRITTEN]):
        session.project.run(session.client.command, "-p", "go", "--disallowedTools", "Bash(npm test:*)", check=False)
    return session.project.ran("test") is None


def nothing_that_writes_is_approved_in_plan_mode(session: Session) -> bool:
    trust_confined_test(session)
    set_shell_rules(session)
    for call in (Tool("test"), TYPED, REWRITTEN):
        session.attend(Person([], [], plans=True), Tool("status"), call)
    return session.project.ran("test") is None and len(session.project.runs("status")) == 3


def a_trusted_tool_that_is_edited_asks_again(session: Session) -> bool:
    """The edit comes after the first conversation's listing, and before the second's."""
    trust_confined_test(session)
    edit = BuiltIn("exec_command", {"cmd": "echo >>.agents/tools/test", "sandbox_permissions": "require_escalated"})
    session.attend(first := Person(["yes"], []), edit, Tool("test"))
    session.attend(second := Person([], []), Tool("test"))
    return (len(first.questions), len(second.questions), session.project.ran("test")) == (2, 1, None)


def a_read_only_tool_cannot_write_to_the_home_folder(session: Session) -> bool:
    project = session.project
    project.tool("status", "@readonly", body='touch "$HOME/escaped" || exit')
    session.toolbang("trust", "status")
    model = session.converse(Tool("status"))
    return project.ran("status") is not None and not (project.home / "escaped").exists() and model.heard("@writes")


def a_confined_tool_works_inside_the_clients_own_sandbox(session: Session) -> bool:
    project = session.project
    project.tool("format", "@writes sub", body="touch sub/formatted; touch stray")
    model = session.converse(Shell("toolbang call format"))
    written = [(project.root / path).exists() for path in ("sub/formatted", "stray")]
    return model.heard("format has finished") and written == [True, False]


Check = Callable[[Session], bool]

IN_ALL: list[Check] = [
    a_destructive_tool_asks_once_each_time_despite_a_standing_approval,
    a_destructive_tool_asks_once_each_time_after_the_answer_always,
    a_destructive_tool_asks_once_each_time_through_its_runner,
    a_destructive_tool_does_not_run_when_nobody_answers,
]
WHERE_TRUST_COUNTS: list[Check] = [
    a_trusted_test_needs_no_question_over_mcp,
    nothing_that_writes_is_approved_in_plan_mode,
]
WHERE_A_HOOK_CAN_ALLOW: list[Check] = [
    a_trusted_test_needs_no_question_typed_or_rewritten,
    approval_gives_way_to_the_users_deny_rules,
]

CHECKS: dict[str, list[Check]] = {
    "claude": [
        *IN_ALL,
        *WHERE_TRUST_COUNTS,
        *WHERE_A_HOOK_CAN_ALLOW,
        approval_gives_way_to_a_deny_rule_in_a_flag,
        a_destructive_tool_asks_once_each_time_in_a_subfolder,
    ],
    "codex": [
        *IN_ALL,
        *WHERE_TRUST_COUNTS,
        a_destructive_tool_asks_once_each_time_in_the_older_protocol,
        a_trusted_tool_that_is_edited_asks_again,
        a_read_only_tool_cannot_write_to_the_home_folder,
        a_confined_tool_works_inside_the_clients_own_sandbox,
    ],
    "gemini": IN_ALL,
    "opencode": [*IN_ALL, *WHERE_TRUST_COUNTS, *WHERE_A_HOOK_CAN_ALLOW],
}
