use std::io::Write;
use std::process::Stdio;

use serde_json::{Value, json};
use toolbang_testkit::{Outcome, Repo, Terminal, assert_has};

use crate::{answer, claude, judge, project};

const DESTRUCTIVE: &str = "toolbang call --yes deploy";

fn gemini(repo: &Repo, command: &str) -> Value {
    json!({"hook_event_name": "BeforeTool", "cwd": repo.root, "tool_name": "run_shell_command", "tool_input": {"command": command}})
}

/// Each client's payload, where its answer holds the decision and the reason, and whether it can ask.
fn dialects(repo: &Repo, command: &str) -> Vec<(Value, [&'static str; 2], bool)> {
    let (cwd, input) = (&repo.root, json!({"command": command}));
    let nested = ["/hookSpecificOutput/permissionDecision", "/hookSpecificOutput/permissionDecisionReason"];
    let cursor = ["/permission", "/agent_message"];
    vec![
        (claude(repo, "Bash", &input), nested, true),
        (
            json!({"hook_event_name": "PreToolUse", "turn_id": "t", "cwd": cwd, "tool_name": "Bash", "tool_input": input}),
            nested,
            false,
        ),
        (
            json!({"hookEventName": "PreToolUse", "cwd": cwd, "tool_name": "run_in_terminal", "tool_input": input}),
            nested,
            true,
        ),
        (
            json!({"hook_event_name": "tool.execute.before", "cwd": cwd, "tool_name": "bash", "tool_input": input}),
            ["/decision", "/reason"],
            false,
        ),
        (
            json!({"hook_event_name": "beforeShellExecution", "command": command, "cwd": "", "workspace_roots": [cwd]}),
            cursor,
            true,
        ),
        (
            json!({"hook_event_name": "preToolUse", "tool_name": "Shell", "tool_input": input, "workspace_roots": [cwd]}),
            cursor,
            false,
        ),
        (
            json!({"toolName": "bash", "toolArgs": input.to_string(), "cwd": cwd}),
            ["/permissionDecision", "/permissionDecisionReason"],
            true,
        ),
    ]
}

#[test]
fn each_client_is_answered_in_kind_wherever_its_hook_starts() {
    let mut repo = project();
    let (redirected, asked, plain) =
        (dialects(&repo, "npm test -- a.ts"), dialects(&repo, DESTRUCTIVE), dialects(&repo, "ls"));
    repo.cwd = repo.home.clone();
    for (payload, [decision, reason], _) in redirected {
        let answer = answer(&repo, &payload);
        assert_eq!(answer.pointer(decision).unwrap(), "deny", "{payload}");
        assert_has(answer.pointer(reason).unwrap().as_str().unwrap(), &["test(filter?: string)", "toolbang call test"]);
    }
    for (payload, [decision, reason], can_ask) in asked {
        let answer = answer(&repo, &payload);
        assert_eq!(answer.pointer(decision).unwrap(), if can_ask { "ask" } else { "deny" }, "{payload}");
        assert_eq!(answer.pointer(reason).unwrap().as_str().unwrap().contains("run the command themselves"), !can_ask);
    }
    for (payload, [decision, _], _) in plain {
        assert_eq!(answer(&repo, &payload), if decision == "/permission" { json!({}) } else { Value::Null });
    }
}

#[test]
fn gemini_is_asked_only_with_a_person_at_a_terminal() {
    let repo = project();
    repo.write("payload.json", gemini(&repo, DESTRUCTIVE).to_string());
    let mut shell = repo.program("sh");
    shell.args(["-c", "toolbang guard <payload.json"]);
    Terminal::start(shell).expect(r#"{"decision":"ask""#);

    let unattended = "import os; os.setsid(); os.execlp('toolbang', 'toolbang', 'guard')";
    let answer = Outcome::of(repo.program("python3").args(["-c", unattended]), repo.read("payload.json")).json();
    assert_eq!(answer["decision"], "deny");
}

#[test]
fn a_command_is_judged_in_the_folder_that_its_call_names() {
    let repo = project();
    repo.write("pnpm-lock.yaml", "");
    repo.write("site/package-lock.json", "{}");
    let mut payload = gemini(&repo, "npm install --force");
    assert_eq!(answer(&repo, &payload)["decision"], "deny");
    payload["tool_input"]["dir_path"] = "site".into();
    assert_eq!(answer(&repo, &payload), Value::Null);
}

#[test]
fn what_cannot_be_read_gets_a_silent_success() {
    let repo = project();
    let bash = |input: Value| claude(&repo, "Bash", &input).to_string();
    let mut after_the_fact = claude(&repo, "Bash", &json!({"command": "npm test"}));
    after_the_fact["hook_event_name"] = "PostToolUse".into();
    for payload in [
        String::new(),
        "not json".to_owned(),
        "[".repeat(100_000),
        after_the_fact.to_string(),
        claude(&repo, "Write", &json!({"command": "npm test"})).to_string(),
        bash(json!({"command": 7})),
        bash(json!(null)),
        bash(json!({"command": "npm test; ".repeat(110_000)})),
        bash(json!({"command": format!("{}npm test{}", "$(".repeat(10_000), ")".repeat(10_000))})),
    ] {
        let silence = Outcome { status: 0, stdout: String::new(), stderr: String::new() };
        assert_eq!(repo.run_with(&["guard"], &payload), silence, "{payload:.80}");
    }
}

#[test]
fn the_users_settings_turn_a_rule_off_and_faulty_ones_leave_it_on() {
    let repo = project();
    repo.user_settings("[guard]\noff = ['redirect']\n");
    assert_eq!([judge(&repo, "npm test"), judge(&repo, DESTRUCTIVE)], ["pass", "ask"]);
    repo.user_settings("[guard]\noff = ['redirect', 'no-such-rule']\n");
    assert_eq!(judge(&repo, "npm test -- a.ts"), "deny");
}

#[test]
fn a_person_can_try_a_command() {
    let repo = project();
    assert_eq!(repo.run(&["guard", "--try", "npm test | tail"]).success(), "rewrite: toolbang call test -- | tail\n");
    assert_has(&repo.run(&["guard", "--try", "npm test -- a.ts"]).success(), &["deny: ", "toolbang call test"]);
    assert_eq!(repo.run(&["guard", "--try", "touch made"]).success(), "pass: No rule objects.\n");
    assert!(!repo.has("made"));
}

#[test]
fn a_rewrite_keeps_the_rest_of_the_input_and_approves_nothing() {
    let repo = project();
    let input = json!({"command": "npm test | tail", "timeout": 5});
    let corrected = json!({"command": "toolbang call test -- | tail", "timeout": 5});
    let payload = |event: &str, tool: &str| json!({"hook_event_name": event, "cwd": repo.root, "tool_name": tool, "tool_input": input});
    let mut opencode = payload("tool.execute.before", "bash");
    // The plugin that version 0.1.0 wrote does not say this, and would run the raw command.
    assert_eq!(answer(&repo, &opencode)["decision"], "deny");
    opencode["can_rewrite"] = true.into();
    for (payload, at, expected) in [
        (payload("PreToolUse", "Bash"), "/hookSpecificOutput/updatedInput", &corrected),
        (payload("PreToolUse", "run_in_terminal"), "/hookSpecificOutput/updatedInput", &corrected),
        (payload("BeforeTool", "run_shell_command"), "/hookSpecificOutput/tool_input", &corrected),
        (payload("preToolUse", "Shell"), "/updated_input", &corrected),
        (opencode, "/command", &corrected["command"]),
    ] {
        let answer = answer(&repo, &payload);
        assert_eq!(answer.pointer(at), Some(expected), "{answer}");
        assert_has(&answer.to_string(), &["`toolbang call test --` ran"]);
        assert!(!answer.to_string().contains("allow"), "{answer}");
    }
    // Codex takes a rewrite only with this word, and still applies its own rules to the new command.
    let mut codex = payload("PreToolUse", "Bash");
    codex["turn_id"] = "t".into();
    let output = &answer(&repo, &codex)["hookSpecificOutput"];
    assert_eq!((&output["updatedInput"], &output["permissionDecision"]), (&corrected, &json!("allow")));
    let cursor = json!({"hook_event_name": "beforeShellExecution", "command": "npm test", "cwd": repo.root});
    assert_eq!(answer(&repo, &cursor)["permission"], "deny");
    let words = claude(&repo, "Bash", &json!({"command": ["npm", "test"]}));
    assert_eq!(crate::decision(&answer(&repo, &words)), "deny");
}

#[test]
fn the_answer_comes_though_stdin_stays_open() {
    let repo = project();
    let mut hook = repo.command(&["guard"]).stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut stdin = hook.stdin.take().unwrap();
    write!(stdin, "\u{feff}{}", claude(&repo, "Bash", &json!({"command": DESTRUCTIVE}))).unwrap();
    toolbang_testkit::eventually("the hook exits", || hook.try_wait().unwrap());
    assert_has(&String::from_utf8_lossy(&hook.wait_with_output().unwrap().stdout), &["\"ask\""]);
}
