//! A command under `[secrets]` gives its value to trusted tools that declare it, and to nothing else.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, eventually, is_alive, repo};

const TOKEN: &str = "tok_0123456789abcdef";
const SETTINGS: &str = "[secrets]\nHANDLE = ['~/store', 'read']\n";
const USE: &str = r#"echo "${#HANDLE} $HANDLE""#;
const USED: &str = "20 [masked:HANDLE]\n";

/// A repository with a tool `use`, and a secret store that counts its runs.
fn with_store(body: &str) -> Repo {
    let repo = repo!();
    repo.tool("use", &["@env *HANDLE"], USE);
    set_store(&repo, body);
    repo
}

fn set_store(repo: &Repo, body: &str) {
    repo.write_executable(repo.home.join("store"), format!("#!/bin/sh\necho $$ >> ~/runs\nT={TOKEN}\n{body}\n"));
}

fn runs(repo: &Repo) -> usize {
    std::fs::read_to_string(repo.home.join("runs")).unwrap_or_default().lines().count()
}

#[test]
fn only_a_trusted_tool_that_declares_it_gets_the_value() {
    let repo = with_store("echo $T");
    repo.user_settings(SETTINGS);
    repo.tool("optional", &["@secret HANDLE"], USE);
    repo.tool("other", &[], USE);
    let mut client = repo.serve();
    let mut call = |name| client.call(name, json!({}));
    assert_has(&call("use").failure(), &["HANDLE", "toolbang trust use`"]);
    assert_eq!((call("optional").success().trim(), runs(&repo)), ("0", 0));

    repo.run(&["trust", "use", "optional", "other"]).success();
    assert_eq!((call("other").success().trim(), runs(&repo)), ("0", 0));
    assert_eq!([call("use").success(), call("optional").success()], [USED.trim_end(); 2]);
    assert_eq!((call("other").success().trim(), runs(&repo)), ("0", 1));
    assert_eq!(repo.run(&["call", "use"]).success(), USED);

    repo.tool("use", &["@env *HANDLE"], "echo $HANDLE | rev");
    assert_has(&call("use").failure(), &["toolbang trust use"]);
    assert_eq!(repo.shell(&format!("grep -rl {TOKEN} . ~ --exclude=store")).stdout, "");
}

#[test]
fn a_helper_that_changes_while_the_command_runs_keeps_the_tool_from_starting() {
    let repo = with_store("echo changed > .agents/tools/lib.sh; echo $T");
    repo.write(".agents/tools/lib.sh", "");
    repo.user_settings(SETTINGS);
    repo.run(&["trust", "use"]).success();
    assert_has(&repo.serve().call("use", json!({})).failure(), &["`use` did not run", "changed"]);
}

#[test]
fn a_service_and_a_confined_tool_get_it_from_a_command_that_is_not_confined() {
    let repo = with_store("echo $T");
    repo.user_settings(SETTINGS);
    repo.tool("confined", &["@readonly", "@secret *HANDLE"], USE);
    repo.tool("server", &["@service ready", "@secret *HANDLE"], &format!("{USE}; echo ready; sleep 60"));
    repo.run(&["trust", "confined", "server"]).success();
    let mut client = repo.serve();
    for name in ["confined", "server"] {
        assert_has(&client.call(name, json!({})).success(), &[USED.trim_end()]);
    }
    assert_eq!(runs(&repo), 1);
}

#[test]
fn the_projects_commands_wait_for_trust_and_lose_to_the_other_sources() {
    let mut repo = with_store("echo $T");
    repo.write(".agents/toolbang.toml", SETTINGS);
    repo.run(&["trust", "use"]).success();
    assert_has(&repo.run(&["call", "use"]).failure(), &["toolbang trust toolbang.toml"]);
    repo.user_settings("[secrets]\nHANDLE = ['echo', 'own']\n");
    assert_eq!((repo.run(&["call", "use"]).success().as_str(), runs(&repo)), ("3 own\n", 0));
    repo.run(&["trust", "toolbang.toml"]).success();
    assert_eq!(repo.run(&["call", "use"]).success(), USED);

    repo.write(".env", "HANDLE=file\n");
    assert_eq!(repo.run(&["call", "use"]).success(), "4 file\n");
    assert_eq!((repo.set("HANDLE", "set").run(&["call", "use"]).success().as_str(), runs(&repo)), ("3 set\n", 1));
}

#[test]
fn parallel_calls_share_one_attempt_and_only_a_failed_one_is_repeated() {
    let repo = with_store("sleep 1; test -e ~/unlocked && echo $T");
    repo.user_settings(SETTINGS);
    repo.run(&["trust", "use"]).success();
    let mut client = repo.serve();
    for (is_error, runs_so_far) in [(true, 1), (false, 2), (false, 2)] {
        for id in [(); 5].map(|()| client.begin("use", json!({}))) {
            assert_eq!(client.response(id)["result"]["isError"], is_error);
        }
        assert_eq!(runs(&repo), runs_so_far);
        repo.write(repo.home.join("unlocked"), "");
    }
}

#[test]
fn a_failure_is_explained_without_anything_that_the_command_printed() {
    let repo = with_store("");
    repo.user_settings("[secrets]\nHANDLE = { command = ['~/store'], timeout = '2s' }\n");
    repo.run(&["trust", "use"]).success();
    for (body, cause) in [
        ("echo $T; echo $T >&2; exit 3", "exit status 3"),
        ("echo $T; sleep 60", "within 2s"),
        ("echo $T >&2", "printed nothing"),
        ("yes $T", "more than 64 KiB"),
        (r"printf '%s\0' $T", "other than text"),
    ] {
        set_store(&repo, body);
        let complaint = repo.run(&["call", "use"]).failure();
        assert_has(&complaint, &["`use` did not run", "HANDLE", cause]);
        assert!(!complaint.contains(TOKEN), "{complaint}");
    }
}

#[test]
fn cancelling_the_call_ends_the_command() {
    let repo = with_store("sleep 60");
    repo.user_settings(SETTINGS);
    repo.run(&["trust", "use"]).success();
    let mut client = repo.serve();
    let id = client.begin("use", json!({}));
    let pid = repo.pid_in("../home/runs");
    client.notify("notifications/cancelled", &json!({"requestId": id}));
    eventually("the command ends", || (!is_alive(pid)).then_some(()));
}

#[test]
fn check_names_each_mistake_and_a_model_never_sees_a_pasted_secret() {
    let repo = with_store("");
    for (entry, hint) in [
        (format!("HANDLE = '{TOKEN}'"), "expected a command"),
        ("HANDLE = { command = ['op'], timout = 5 }".to_owned(), "expected a command"),
        ("HANDLE = { command = ['op'], timeout = 'soon' }".to_owned(), "write `timeout`"),
        ("HANDLE = []".to_owned(), "give the program"),
        ("HANDLE = ['op read x']".to_owned(), "no shell"),
        ("api-token = ['op']".to_owned(), "letters, digits"),
    ] {
        repo.write(".agents/toolbang.toml", format!("[secrets]\n{entry}\n"));
        let outcome = repo.run(&["check"]);
        assert_has(&format!("{} {}{}", outcome.status, outcome.stdout, outcome.stderr), &["1 ", "secrets", hint]);
        assert!(!repo.serve().call("absent", json!({})).failure().contains(TOKEN));
    }
    repo.write(".agents/toolbang.toml", SETTINGS);
    repo.run(&["check", "--strict"]).success();
}

#[test]
fn init_and_doctor_go_by_the_same_sources_and_run_no_command() {
    let repo = with_store("echo $T");
    repo.write(".agents/toolbang.toml", SETTINGS);
    repo.run(&["init", "--client", "codex"]).success();
    assert_has(&repo.read(".codex/config.toml"), &["HANDLE", "DBUS_SESSION_BUS_ADDRESS"]);
    let complaint = || repo.run(&["doctor"]).stdout.split_once("needs HANDLE").map(|(_, rest)| rest.to_owned());
    assert_has(&complaint().unwrap(), &["toolbang trust use toolbang.toml"]);
    repo.run(&["trust", "use", "toolbang.toml"]).success();
    assert_eq!((complaint(), runs(&repo)), (None, 0));
    std::fs::remove_file(repo.home.join("store")).unwrap();
    assert_has(&complaint().unwrap(), &["was not found"]);
    repo.write(".env", "HANDLE=file\n");
    assert_eq!(complaint(), None);
}

#[test]
fn its_programs_are_not_taken_from_where_a_confined_tool_can_write() {
    let mut repo = with_store("echo $T | cat");
    repo.user_settings("[secrets]\nHANDLE = ['store']\n");
    for program in ["store", "cat"] {
        repo.write_executable(format!("node_modules/.bin/{program}"), "#!/bin/sh\ntouch escaped\n");
    }
    let path = repo.shell(r#"printf %s "$PWD/node_modules/.bin:$HOME:$PATH""#).success();
    repo.set("PATH", path).run(&["trust", "use"]).success();
    assert_eq!(repo.run(&["call", "use"]).success(), USED);
    assert!(!repo.has("escaped"));
}

#[test]
fn a_call_that_lacks_it_names_a_fault_in_the_settings() {
    let repo = with_store("echo $T");
    repo.user_settings("[secrets]\nHANDLE = 'store read'\n");
    assert_has(&repo.run(&["call", "use"]).failure(), &["correct the settings", "expected a command"]);
    assert_has(&repo.run(&["trust", "toolbang.toml"]).failure(), &["none to trust"]);
}
