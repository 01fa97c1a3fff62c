use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use toolbang_testkit::{Repo, Terminal, ToolResult, assert_has, eventually, is_alive, repo};

/// Leaves a child that only KILL ends.
const STUBBORN: &str = "echo partial; trap '' TERM; sleep 300 & echo $! > pid; wait";

pub(crate) fn await_end(pid: u32) {
    eventually("the process is gone", || (!is_alive(pid)).then_some(()));
}

/// What a tool says that times out after it has written `pid`. On a busy machine, it may need longer to get that far.
fn timed_out(repo: &Repo, body: &str) -> String {
    let mut attempts = [1, 4, 16].into_iter().map(|seconds| {
        repo.tool("t", &[&format!("@timeout {seconds}s")], body);
        let said = repo.serve().call("t", json!({})).failure();
        assert_has(&said, &[&format!("Timed out after {seconds}s")]);
        said
    });
    attempts.find(|_| repo.has("pid")).unwrap()
}

pub(crate) fn signal(pid: u32, signal: Signal) {
    kill_process(Pid::from_raw(pid.try_into().unwrap()).unwrap(), signal).unwrap();
}

#[test]
fn a_background_child_lives_on_and_may_keep_writing() {
    let repo = repo!();
    repo.tool("t", &[], "(until [ -e go ]; do sleep .02; done; seq 100000 && echo $$ > wrote) & echo started");
    let mut client = repo.serve();
    assert_has(&client.call("t", json!({})).success(), &["started\n[stderr]\n", "still had its output open 2 s after"]);
    repo.write("go", "");
    repo.pid_in("wrote");
}

#[test]
fn a_timeout_ends_the_group_and_keeps_the_output() {
    let repo = repo!();
    assert_has(&timed_out(&repo, STUBBORN), &["partial"]);
    await_end(repo.pid_in("pid"));
}

#[test]
fn term_comes_first_so_that_a_script_can_clean_up() {
    let repo = repo!();
    assert_has(&timed_out(&repo, "trap 'echo cleaned; exit' TERM; sleep 300 & echo $! > pid; wait"), &["cleaned"]);
}

#[test]
fn a_cancelled_call_ends_and_gets_no_reply() {
    let repo = repo!();
    repo.tool("t", &[], STUBBORN);
    let mut client = repo.serve();
    let id = client.begin("t", json!({}));
    let pid = repo.pid_in("pid");
    client.notify("notifications/cancelled", &json!({"requestId": id}));
    await_end(pid);
    client.request("ping", json!({}));
    assert!(client.unclaimed.is_empty(), "{:?}", client.unclaimed);
}

#[test]
#[cfg(target_os = "linux")]
fn a_child_in_a_group_of_its_own_ends_too() {
    let repo = repo!();
    repo.tool("t", &[], "sleep .3; set -m; sleep 300 & echo $! > pid; wait");
    for is_killed in [false, true] {
        let mut client = repo.serve();
        client.begin("t", json!({}));
        let pid = repo.pid_in("pid");
        client.request("ping", json!({}));
        if is_killed {
            signal(client.process.id(), Signal::KILL);
        }
        client.close();
        await_end(pid);
        std::fs::remove_file(repo.root.join("pid")).unwrap();
    }
}

#[test]
fn nothing_outlives_the_server_however_it_ends() {
    for ending in [None, Some(Signal::TERM), Some(Signal::INT), Some(Signal::HUP), Some(Signal::KILL)] {
        let repo = repo!();
        repo.tool("t", &[], &format!("sleep .3; {STUBBORN}"));
        let mut client = repo.serve();
        client.begin("t", json!({}));
        let pid = repo.pid_in("pid");
        // The reply shows that the server has had its turn since the watchdog was due.
        client.request("ping", json!({}));
        match ending {
            Some(ending) => signal(client.process.id(), ending),
            None => assert_eq!(client.close(), Some(0)),
        }
        await_end(pid);
    }
}

#[test]
fn ctrl_c_ends_a_call_at_a_terminal() {
    let repo = repo!();
    repo.tool("t", &[], STUBBORN);
    let mut terminal = repo.terminal(&["call", "t"]);
    let pid = repo.pid_in("pid");
    terminal.press("\x03");
    assert_eq!(terminal.wait(), 130);
    await_end(pid);
}

#[test]
fn a_script_reaches_neither_the_terminal_nor_the_protocol() {
    let repo = repo!();
    repo.tool("t", &[], "cat >/dev/null; read -r password </dev/tty || echo no-terminal");
    let mut terminal = Terminal::start(repo.command(&["serve"]));
    let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
    terminal.press(&format!(
        "{}\r",
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t", "_meta": meta}})
    ));
    terminal.expect("no-terminal");
}

#[test]
fn stdin_is_written_while_output_is_read_and_under_the_timeout() {
    let repo = repo!();
    repo.tool("talks", &["@param body string"], "seq 100000; wc -c");
    repo.tool("deaf", &["@param body string", "@timeout 1s"], "sleep 300");
    repo.tool("leaves", &["@param body string"], "yes | head -1");
    let (mut client, arguments) = (repo.serve(), json!({"body": "x".repeat(1_000_000)}));
    assert!(client.call("talks", arguments.clone()).success().ends_with("1000011"));
    assert_has(&client.call("deaf", arguments.clone()).failure(), &["Timed out"]);
    assert_eq!(client.call("leaves", arguments).success(), "y");
}

#[test]
fn thirty_two_calls_run_side_by_side_and_more_wait() {
    let repo = repo!();
    repo.tool(
        "t",
        &["@param n int"],
        "mkdir -p started/$OCTOMIND_PARAM_N; until [ -e go ]; do sleep .1; done; echo $OCTOMIND_PARAM_N",
    );
    let mut client = repo.serve();
    let ids: Vec<u64> = (0..40).map(|n| client.begin("t", json!({"n": n}))).collect();
    let started = || std::fs::read_dir(repo.root.join("started")).map_or(0, Iterator::count);
    eventually("32 calls have started", || (started() >= 32).then_some(()));
    client.request("ping", json!({}));
    assert_eq!(started(), 32);
    repo.write("go", "");
    for (n, id) in ids.into_iter().enumerate() {
        assert_eq!(ToolResult::from_response(&client.response(id)).success(), n.to_string());
    }
}

#[test]
fn a_flood_does_not_starve_the_timeout() {
    let repo = repo!();
    assert_has(&timed_out(&repo, "yes | head -2; echo $$ > pid; yes"), &["y\ny\n"]);
}

#[test]
fn output_that_arrives_after_the_exit_is_kept() {
    let repo = repo!();
    let filter = "exec > >(cat > held; while kill -0 $$ 2>/dev/null; do sleep .02; done; sleep .2; cat held)";
    repo.tool("t", &[], &format!("{filter}; echo 3 FAILED; exit 1"));
    assert_eq!(repo.serve().call("t", json!({})).failure(), "Failed with exit status 1.\n3 FAILED\n");
    let called = repo.run(&["call", "t"]);
    assert_eq!((called.status, called.stdout.as_str(), called.stderr.as_str()), (1, "3 FAILED\n", ""));
}

#[test]
fn a_signal_that_we_were_told_to_ignore_stays_ignored() {
    let repo = repo!();
    repo.tool("t", &[], "echo $$ > pid; until [ -e go ]; do sleep .02; done; kill -HUP $$; kill -INT $$; echo done");
    let line = "trap '' INT; nohup toolbang call t > out & until [ -e pid ]; do sleep .02; done; \
                kill -HUP $!; kill -INT $!; touch go; wait $!";
    repo.shell(line).success();
    assert_eq!(repo.read("out"), "done\n");
}
