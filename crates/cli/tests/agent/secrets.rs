//! No secret reaches the provider, a stored file, or the agent's shell.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

use crate::endpoint::{Endpoint, call, say};
use crate::{go, script, told};

const TOKEN: &str = "tok_0123456789abcdef";

fn stored_with_token(repo: &Repo) -> String {
    repo.shell(&format!("grep -rl {TOKEN} ~/.local ~/.cache")).stdout
}

#[track_caller]
fn assert_sent_masked(endpoint: &Endpoint) {
    let sent = endpoint.last().body.to_string();
    assert!(sent.contains("[masked:API_TOKEN]") && !sent.contains(TOKEN), "{sent}");
}

#[test]
fn piped_input_and_descriptions_are_masked_and_the_person_is_told() {
    let mut repo = repo!();
    repo.write(".env", format!("API_TOKEN={TOKEN}\n"));
    repo.tool("t", &[TOKEN], "true");
    let endpoint = script(&mut repo, []);
    let outcome = repo.run_with(&["run", "--stdin", "review"], format!("log {TOKEN}"));
    assert_has(&outcome.stderr, &["the prompt holds the secret API_TOKEN"]);
    assert_sent_masked(&endpoint);
    assert_eq!(stored_with_token(&repo), "");
}

#[test]
fn a_secret_that_the_model_wrote_is_used_as_it_is_and_stored_masked() {
    let mut repo = repo!();
    repo.set("API_TOKEN", TOKEN);
    told(&mut repo, &["--allow", "write"], [call("write", json!({"path": "a", "content": TOKEN})), say(TOKEN)]);
    assert_eq!((repo.read("a").as_str(), stored_with_token(&repo).as_str()), (TOKEN, ""));
}

#[test]
fn a_resumed_conversation_is_masked_by_what_is_known_now() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, []);
    repo.run_with(&["run"], TOKEN).success();
    go(repo.set("API_TOKEN", TOKEN), &["--resume"]).success();
    assert_sent_masked(&endpoint);
}

#[test]
fn the_history_of_typed_lines_is_masked() {
    let mut repo = repo!();
    let endpoint = script(repo.set("API_TOKEN", TOKEN), [say("noted")]);
    let mut terminal = repo.terminal(&["run"]);
    terminal.expect("> ");
    terminal.press(&format!("use {TOKEN}\r"));
    terminal.expect("noted");
    assert_sent_masked(&endpoint);
    assert_eq!(stored_with_token(&repo), "");
}

#[test]
fn the_shell_gets_nothing_from_a_command_or_a_dotenv_file() {
    let mut repo = repo!();
    repo.write("../vault", TOKEN);
    repo.write(".env", "FROM_FILE=abc\n");
    repo.user_settings("[secrets]\nHANDLE = ['cat', '../vault']\n");
    let lengths = r#"echo "${#HANDLE} ${#FROM_FILE}""#;
    repo.tool("t", &["@secret *HANDLE", "@env *FROM_FILE"], lengths);
    repo.run(&["trust", "t"]).success();
    let steps = [call("t", json!({})), call("shell", json!({"command": format!("{lengths}; cat ../vault")}))];
    assert_eq!(told(&mut repo, &["--allow", "all"], steps), ["20 3\n", "0 0\n[masked:HANDLE]"]);
    assert_eq!(stored_with_token(&repo), "");
}

#[test]
fn a_dotenv_file_cannot_hand_the_providers_key_to_a_tool() {
    let mut repo = repo!();
    repo.set("OPENAI_API_KEY", TOKEN).write(".env", "ADDRESS=$OPENAI_API_KEY\n");
    repo.tool("t", &["@env *ADDRESS"], "echo $ADDRESS");
    assert_eq!(told(&mut repo, &["--allow", "t"], [call("t", json!({}))]), ["$OPENAI_API_KEY\n"]);
}

#[test]
fn dotenv_files_anywhere_are_asked_about_and_masked() {
    let mut repo = repo!();
    repo.write("a/.envrc", format!("export API_TOKEN={TOKEN}\n"));
    let view = || [call("view", json!({"path": "a/.envrc"}))];
    assert_has(&told(&mut repo, &[], view())[0], &["--allow view"]);
    for steps in [view(), [call("shell", json!({"command": "cat a/.envrc"}))]] {
        assert_eq!(told(&mut repo, &["--allow", "all"], steps), ["export API_TOKEN=[masked:API_TOKEN]\n"]);
    }
}

#[test]
fn another_servers_image_that_holds_a_secret_is_left_out() {
    let mut repo = repo!();
    let fixture = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/servers/fixture.py");
    repo.set("API_TOKEN", TOKEN)
        .user_settings(&format!("[servers.fx]\ncommand = 'python3'\nargs = ['{fixture}', 'plain']"));
    let endpoint = script(&mut repo, [call("fx__echo", json!({"image": TOKEN}))]);
    go(&repo, &[]).success();
    assert_has(&endpoint.told()[0], &["holds a secret"]);
    assert!(!endpoint.last().body.to_string().contains("image/png"));
}
