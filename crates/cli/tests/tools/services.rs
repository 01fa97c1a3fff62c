//! Tools with `@service`, through `serve` and `call`.

use std::net::TcpStream;

use rustix::process::Signal;
use serde_json::json;
use toolbang_testkit::{McpClient, Repo, ToolResult, assert_has, eventually, is_alive, repo};

use crate::processes::{await_end, signal};

/// Runs whatever appears in the file `do`.
const OBEY: &str = "while :; do [ -e do ] && mv do doing && . ./doing && rm doing; sleep .02; done";

/// A service that notes each start, and gets ready once `prelude` is done.
fn service(repo: &Repo, tags: &[&str], prelude: &str) {
    let tags = [&["@service Listening on"], tags].concat();
    repo.tool("t", &tags, &format!("echo $$ > pid; echo x >> starts; {prelude}\necho 'Listening on 4173'; {OBEY}"));
}

fn order(repo: &Repo, command: &str) {
    std::fs::rename(repo.write("draft", command), repo.root.join("do")).unwrap();
}

/// What `tool_output` gives from now until it has given `last`.
fn news_until(client: &mut McpClient, last: &str) -> String {
    let mut news = String::new();
    eventually("the news comes", || {
        news += &(client.call("tool_output", json!({"name": "t"})).success() + "\n");
        news.contains(last).then_some(())
    });
    news
}

#[test]
fn the_text_is_found_however_it_is_printed() {
    for print in [
        "printf Liste; sleep .2; printf 'ning on'",
        r"printf '\033[32mListening\033[0m \033[1mon\033[0m\n' >&2",
        r"printf 'Building\r\033[KListening on'",
        "head -c 3000000 /dev/zero | tr '\\0' x; echo Listening on",
        "python3 -c 'import time; print(\"Listening\", \"on\"); time.sleep(300)'",
    ] {
        let repo = repo!();
        repo.tool("t", &["@service Listening on"], &format!("echo $$ > pid; {print}; sleep 300"));
        let mut client = repo.serve();
        assert_has(&client.call("t", json!({})).success(), &["`t` is ready", "Listening on"]);
        assert!(is_alive(repo.pid_in("pid")));
    }
}

#[test]
fn the_lines_at_the_text_survive_a_long_start() {
    let repo = repo!();
    repo.tool(
        "t",
        &["@service ready in"],
        r"seq 9000; printf 'ready in 5 ms\n\nhttp://localhost:1\n'; seq 9000; sleep 300",
    );
    let said = repo.serve().call("t", json!({})).success();
    assert_has(&said, &["\nready in 5 ms\n\nhttp://localhost:1\n", "lines cut]", "from offset 1."]);
    assert!(said.len() <= 8_000);
}

#[test]
fn without_a_text_it_is_ready_once_quiet() {
    for body in ["sleep 300", "echo watching; sleep 300"] {
        let repo = repo!();
        repo.tool("t", &["@service"], body);
        assert_has(&repo.serve().call("t", json!({})).success(), &["`t` is ready"]);
    }
}

#[test]
fn an_early_exit_is_an_error_and_leaves_nothing() {
    for (status, said) in [(0, "must stay in the foreground"), (3, "exit status 3")] {
        let repo = repo!();
        repo.tool(
            "t",
            &["@service up"],
            &format!("sleep 300 & echo $! > pid; seq 9000; echo taken >&2; exit {status}"),
        );
        let failure = repo.serve().call("t", json!({})).failure();
        assert_has(&failure, &[said, "before it was ready", "taken"]);
        assert!(failure.len() <= 8_000 && !is_alive(repo.pid_in("pid")));
    }
}

#[test]
fn the_timeout_is_for_getting_ready() {
    let repo = repo!();
    repo.tool("t", &["@service up", "@timeout 2s"], "echo $$ > pid; echo compiling; sleep 300");
    repo.tool("noisy", &["@service", "@timeout 2s"], "yes");
    repo.tool("fine", &["@service \"up\"", "@timeout 1s"], "echo up; sleep 300");
    let mut client = repo.serve();
    client.call("fine", json!({})).success();
    assert_has(&client.call("t", json!({})).failure(), &["Timed out after 2s", "never printed `up`", "compiling"]);
    assert!(!is_alive(repo.pid_in("pid")));
    assert_has(&client.call("noisy", json!({})).failure(), &["never went quiet"]);
    assert_has(&client.call("fine", json!({})).success(), &["`fine` is running"]);
}

#[test]
fn calls_together_start_one_and_news_comes_once() {
    let repo = repo!();
    service(&repo, &[], "sleep .2");
    let mut client = repo.serve();
    for id in [(); 3].map(|()| client.begin("t", json!({}))) {
        assert_has(&ToolResult::from_response(&client.response(id)).success(), &["is ready", "4173"]);
    }
    order(&repo, "echo GET /cart; printf unfinished");
    assert!(!news_until(&mut client, "unfinished").contains("4173"));
    assert_eq!(client.call("t", json!({})).success(), "`t` is running.\n(no new output)");
    order(&repo, "echo; echo GET /home");
    let news = news_until(&mut client, "/home");
    assert!(!news.contains("/cart") && !news.contains("unfinished"), "{news}");
    assert_has(&client.call("tool_output", json!({"name": "t", "pattern": "cart"})).success(), &["2:GET /cart"]);
    assert_eq!(repo.read("starts"), "x\n");
}

#[test]
fn it_is_stopped_when_the_last_call_gives_up_on_it() {
    let repo = repo!();
    service(&repo, &[], "until [ -e go ]; do sleep .02; done");
    let mut client = repo.serve();
    let only = client.begin("t", json!({}));
    let pid = repo.pid_in("pid");
    client.notify("notifications/cancelled", &json!({"requestId": only}));
    await_end(pid);

    let [first, second] = [(); 2].map(|()| client.begin("t", json!({})));
    let pid = eventually("it starts again", || Some(repo.pid_in("pid")).filter(|&new| new != pid));
    client.notify("notifications/cancelled", &json!({"requestId": first}));
    client.request("ping", json!({}));
    repo.write("go", "");
    ToolResult::from_response(&client.response(second)).success();
    // opencode cancels even calls that have been answered.
    client.notify("notifications/cancelled", &json!({"requestId": second}));
    assert_has(&client.call("t", json!({})).success(), &["is running"]);
    assert!(is_alive(pid));
}

#[test]
fn a_restart_waits_until_the_port_is_free() {
    let repo = repo!();
    let server = "python3 -c \"
import os, signal, socket, time
signal.signal(signal.SIGTERM, signal.SIG_IGN)
listener = socket.create_server(('127.0.0.1', int(open('port').read())))
open('port', 'w').write(str(listener.getsockname()[1]))
print('up', os.environ['OCTOMIND_PARAM_MODE'])
time.sleep(300)\" & wait";
    let write = |more: &str| repo.tool("t", &["@service up", "@param mode string=a M"], &format!("{more}{server}"));
    repo.write("port", "0");
    write("");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    write("");
    assert_has(&client.call("t", json!({"mode": "a"})).success(), &["is running"]);
    assert_has(&client.call("t", json!({"mode": "b"})).success(), &["up b", "earlier `t` was stopped"]);
    write("echo edited; ");
    assert_has(&client.call("t", json!({"mode": "b"})).success(), &["edited\nup b"]);
    let connect = || TcpStream::connect(format!("127.0.0.1:{}", repo.read("port")));
    assert!(connect().is_ok());
    repo.tool("t", &[], "echo ordinary");
    assert_eq!(client.call("t", json!({})).success(), "ordinary");
    assert!(connect().is_err());
}

#[test]
fn a_crash_is_told_by_whichever_call_comes_next() {
    let repo = repo!();
    service(&repo, &[], "");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    order(&repo, "echo out of memory; exit 7");
    assert_has(&news_until(&mut client, "crashed"), &["exit status 7", "out of memory"]);
    assert!(!client.call("t", json!({})).success().contains("crashed"));
    order(&repo, "echo again; exit 8");
    let said =
        eventually("it restarts", || Some(client.call("t", json!({})).success()).filter(|it| it.contains("ready")));
    assert_has(&said, &["The earlier `t` has crashed", "status 8"]);
}

#[test]
fn stop_tool_ends_it_even_when_its_script_is_gone() {
    let repo = repo!();
    service(&repo, &[], "trap 'echo bye; exit' TERM");
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    std::fs::remove_file(repo.root.join(".agents/tools/t")).unwrap();
    assert_has(&client.call("stop_tool", json!({"name": "u"})).failure(), &["Those that run: t."]);
    assert_has(&client.call("stop_tool", json!({"name": "t"})).success(), &["`t` was stopped", "bye"]);
    assert!(!is_alive(repo.pid_in("pid")));
    assert_eq!(client.call("stop_tool", json!({"name": "t"})).success(), "`t` was stopped.\n(no new output)");
}

#[test]
fn its_log_is_masked_and_bounded() {
    let repo = repo!();
    repo.write(".env", "DATABASE=hunter2-hunter2");
    service(&repo, &["@secret *DATABASE"], r#"printf hunter2-; sleep .1; echo "hunter2 and $DATABASE""#);
    let mut client = repo.serve();
    assert_has(&client.call("t", json!({})).success(), &["\n[masked:DATABASE] and [masked:DATABASE]\n"]);
    order(&repo, "seq 3 1000000; echo $$ > printed");
    repo.pid_in("printed");
    let last = eventually("all is read", || {
        let last = client.call("tool_output", json!({"name": "t", "offset": -1})).success();
        last.contains("1000000\n").then_some(last)
    });
    assert_has(&last, &["Lines 1000000-1000000", "no longer kept"]);
    let news = client.call("tool_output", json!({"name": "t"})).success();
    assert_has(&news, &["lines are no longer kept", "1000000", "offset"]);
    assert!(news.len() <= 8_000);
}

#[test]
#[cfg(target_os = "linux")]
fn nothing_of_it_outlives_the_server() {
    let children = "trap '' TERM
        (sleep 300 & echo $! > orphan)
        setsid sleep 300 & echo $! > session
        set -m; env -i sleep 300 & echo $! > group";
    for ending in [None, Some(Signal::TERM), Some(Signal::KILL)] {
        let repo = repo!();
        service(&repo, &[], children);
        let mut client = repo.serve();
        client.call("t", json!({})).success();
        match ending {
            Some(ending) => signal(client.process.id(), ending),
            None => assert_eq!(client.close(), Some(0)),
        }
        for file in ["pid", "orphan", "session", "group"] {
            await_end(repo.pid_in(file));
        }
    }
}

#[test]
fn a_confined_one_can_be_reached_and_ends_with_the_server() {
    let repo = repo!();
    let server = "import socket, time
listener = socket.create_server(('127.0.0.1', 0))
open('port', 'w').write(str(listener.getsockname()[1]))
time.sleep(300)";
    repo.tool("t", &["@service", "@writes ."], &format!("python3 -c \"{server}\""));
    let mut client = repo.serve();
    client.call("t", json!({})).success();
    let address = format!("127.0.0.1:{}", repo.pid_in("port"));
    TcpStream::connect(&address).unwrap();
    signal(client.process.id(), Signal::KILL);
    eventually("the port is free", || TcpStream::connect(&address).err());
}

#[test]
fn services_leave_the_slots_to_calls() {
    let repo = repo!();
    let names: Vec<_> = (0..33).map(|number| format!("s{number}")).collect();
    for name in &names {
        repo.tool(name, &["@service up"], "echo up; exec sleep 300");
    }
    repo.tool("t", &[], "echo served");
    let mut client = repo.serve();
    for id in names.iter().map(|name| client.begin(name, json!({}))).collect::<Vec<_>>() {
        ToolResult::from_response(&client.response(id)).success();
    }
    assert_eq!(client.call("t", json!({})).success(), "served");
}

#[test]
fn stdin_stays_open_unless_the_script_reads_its_json_there() {
    let repo = repo!();
    // Like esbuild, it reads its stdin only to quit at the end.
    repo.write_executable("watcher", "#!/bin/sh\n(sleep .5; echo up) & exec cat > /dev/null");
    let mut client = repo.serve();
    for (body, said) in [
        (r#"echo "$OCTOMIND_PARAM_PORT"; ./watcher"#, "80\nup"),
        (r#"cat; echo "up $OCTOMIND_PARAM_PORT"; sleep 300"#, "{\"port\":80}\nup"),
        (r#"read -r json; echo "$json up $OCTOMIND_PARAM_PORT"; sleep 300"#, "80} up"),
        ("python3 -c 'import json; print(json.load(open(0)))'; echo up; sleep 300", "80}\nup"),
    ] {
        repo.tool("t", &["@service up", "@param port integer P"], body);
        assert_has(&client.call("t", json!({"port": 80})).success(), &[said]);
    }
    let python = "import json, sys, time\nprint('up', json.load(sys.stdin))\ntime.sleep(300)";
    repo.script("t", format!("#!/usr/bin/env python3\n# @description Serves.\n# @service up\n{python}"));
    assert_has(&client.call("t", json!({})).success(), &["up {}"]);
}

#[test]
fn call_runs_it_in_the_foreground_with_no_timeout() {
    let repo = repo!();
    let body = "echo up; exec 3<&0; (cat <&3 >/dev/null; echo stdin ended) & sleep 1; kill $! 2>/dev/null; exit 4";
    repo.tool("t", &["@service up", "@timeout 100ms", "@rest words W"], body);
    let printed = |line: &str| {
        let outcome = repo.shell(line);
        assert_eq!(outcome.status, 4);
        outcome.stdout
    };
    assert_eq!(printed("toolbang call t </dev/null"), "up\n");
    // In place of a raw command, its stdin is as open as that command's would be.
    assert_eq!(printed("toolbang call t -- < <(sleep 3 2>&-)"), "up\n");
    assert_eq!(printed("toolbang call t -- </dev/null"), "up\nstdin ended\n");
}

#[test]
fn a_port_that_is_already_in_use_is_no_readiness() {
    let repo = repo!();
    repo.tool(
        "t",
        &["@service ready in"],
        "echo 'Port 5173 is already in use'; sleep 0.3; echo sorry; sleep 0.6; exit 1",
    );
    assert_has(&repo.serve().call("t", json!({})).failure(), &["exited before it was ready"]);
}
