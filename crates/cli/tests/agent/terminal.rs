//! The dialogue and its questions, through a real pseudo-terminal.

use serde_json::json;
use toolbang_testkit::{Repo, Terminal, assert_has, eventually, is_alive, repo};

use crate::endpoint::{Endpoint, Step, call, say};
use crate::script;

/// The editor turns on bracketed paste once it reads keys.
const EDITING: &str = "\x1b[?2004h";

fn type_line(terminal: &mut Terminal, prompt: &str, line: &str) {
    terminal.expect(EDITING);
    terminal.expect(prompt);
    terminal.press(&format!("{line}\r"));
}

fn counter(tags: &[&str]) -> Repo {
    let repo = repo!();
    repo.tool("count", &[tags, &["@param note string Why"]].concat(), "echo x >> count");
    repo
}

#[test]
fn a_question_shows_the_exact_call_and_takes_yes_no_and_always() {
    let mut repo = counter(&[]);
    let note = format!("{} the very end", "long ".repeat(100));
    let endpoint = script(&mut repo, vec![call("count", json!({"note": note})); 4]);
    let mut terminal = repo.terminal(&["run", "go"]);
    terminal.expect(&note);
    for answer in ["y", "n not on Fridays", "a"] {
        type_line(&mut terminal, "Allow?", answer);
    }
    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.read("count").lines().count(), 3);
    assert_eq!(endpoint.told()[1], "The user declined this call, and said: not on Fridays");

    // The answer outlives the run, and ends with a change of a helper file or of the script.
    let calls = || [call("count", json!({}))];
    assert!(!crate::told(&mut repo, &[], calls())[0].contains("--allow"));
    let helper = repo.write(".agents/tools/lib/common.sh", "");
    assert_has(&crate::told(&mut repo, &[], calls())[0], &["--allow count"]);
    std::fs::remove_file(helper).unwrap();
    repo.tool("count", &[], "echo changed");
    assert_has(&crate::told(&mut repo, &[], calls())[0], &["--allow count"]);
}

#[test]
fn a_destructive_tool_asks_every_time() {
    let mut repo = counter(&["@destructive", "@param target string=production Where"]);
    script(&mut repo, vec![call("count", json!({})); 2]);
    let mut terminal = repo.terminal(&["run", "--allow", "all", "go"]);
    terminal.expect("target: production");
    terminal.expect("destructive");
    for answer in ["always", "yes", "yes, but later"] {
        type_line(&mut terminal, "Allow? [y]es, or", answer);
    }
    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.read("count"), "x\n");
}

#[test]
fn an_edit_is_shown_first_and_not_made_over_a_newer_file() {
    let mut repo = repo!();
    repo.write("file", "before\n");
    let endpoint = script(&mut repo, [call("edit", json!({"path": "file", "old": "before", "new": "after"}))]);
    let mut terminal = repo.terminal(&["run", "go"]);
    terminal.expect("-before");
    terminal.expect("+after");
    repo.write("file", "before\nand mine\n");
    type_line(&mut terminal, "Allow?", "y");
    assert_eq!(terminal.wait(), 0);
    assert_eq!(repo.read("file"), "before\nand mine\n");
    assert_has(&endpoint.told()[0], &["just changed"]);
}

#[test]
fn ctrl_c_ends_the_turn_and_not_the_conversation() {
    let mut repo = repo!();
    repo.tool("slow", &[], "echo $$ > pid; echo warming up; exec sleep 60");
    let steps =
        [call("slow", json!({})), Step::Stall, call("shell", json!({"command": "touch ran"})), say("Still here.")];
    let endpoint = script(&mut repo, steps);
    let mut terminal = repo.terminal(&["run", "--allow", "slow"]);

    type_line(&mut terminal, "> ", "one");
    terminal.expect("s  warming up");
    terminal.press("\x03");
    type_line(&mut terminal, "> ", "two");
    assert!(!is_alive(repo.pid_in("pid")));
    eventually("the request stalls", || (endpoint.requests().len() == 2).then_some(()));
    terminal.press("\x03");
    type_line(&mut terminal, "> ", "three");
    terminal.expect("Allow?");
    terminal.press("\x03");
    type_line(&mut terminal, "> ", "four");
    terminal.expect("Still here.");
    type_line(&mut terminal, "> ", "/exit");

    assert_eq!(terminal.wait(), 0);
    assert_eq!(endpoint.last().contents("user"), ["one", "two\n\nthree", "four"]);
    assert_has(&endpoint.told()[1], &["interrupted"]);
    assert!(!repo.has("ran"));
}

#[test]
fn neither_a_tool_nor_the_model_can_steer_the_terminal() {
    let mut repo = repo!();
    let title = "\x1b]0;title\x07";
    repo.write("file", title);
    repo.tool("noisy", &["@param note string Why"], "cat file; sleep 0.3");
    script(&mut repo, [call("view", json!({"path": "file"})), call("noisy", json!({"note": title})), say(title)]);
    let mut terminal = repo.terminal(&["run", "go"]);
    type_line(&mut terminal, "Allow?", "y");
    terminal.expect("noisy");
    terminal.expect("title");
    assert_eq!(terminal.wait(), 0);
    assert!(!terminal.screen().contains("\x1b]") && !terminal.screen().contains('\x07'));
}

#[test]
fn a_dialogue_offers_models_and_has_history_and_commands() {
    let mut repo = repo!();
    let endpoint = Endpoint::start([]);
    repo.set("DEEPSEEK_API_KEY", "key").set("DEEPSEEK_API_URL", &endpoint.url);
    let mut terminal = repo.terminal(&["run"]);
    terminal.expect("2  deepseek:small");
    type_line(&mut terminal, "Model", "2");
    for (line, shown) in [
        ("hello", "done"),
        ("\x1b[A again", "done"),
        ("/usage", "210"),
        ("/help", "/clear"),
        ("/nonsense", "no command"),
        ("/model deepseek:big", "Model: deepseek:big"),
        ("/clear", "new conversation"),
        ("fresh", "done"),
    ] {
        type_line(&mut terminal, "> ", line);
        terminal.expect(shown);
    }
    terminal.expect(EDITING);
    terminal.press("\x04");
    assert_eq!(terminal.wait(), 0);

    let requests = endpoint.requests();
    assert_eq!(
        (&requests[1].body["model"], requests[1].contents("user")),
        (&json!("small"), vec!["hello", "hello again"])
    );
    assert_eq!((&requests[2].body["model"], requests[2].contents("user")), (&json!("big"), vec!["fresh"]));
}
