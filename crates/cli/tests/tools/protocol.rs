use std::io::{BufRead, BufReader, Write};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;

use serde_json::json;
use toolbang_testkit::{McpClient, assert_has, repo};

#[test]
fn the_older_era_announces_the_first_tool() {
    let repo = repo!();
    let mut client = repo.serve();
    assert_eq!(client.names(), [""; 0]);
    repo.tool("t", &[], "true");
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.names(), ["t"]);
}

#[test]
fn the_newer_era_lists_calls_and_announces() {
    let repo = repo!();
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    assert_has(&client.discover()["supportedVersions"].to_string(), &["2026-07-28"]);
    client.send("subscriptions/listen", json!({"notifications": {"toolsListChanged": true}}));
    client.notification("notifications/subscriptions/acknowledged");
    assert_eq!(client.names(), [""; 0]);
    repo.tool("t", &[], "echo hi");
    client.notification("notifications/tools/list_changed");
    let listing = client.request("tools/list", json!({}))["result"].take();
    assert_eq!(
        (&listing["resultType"], &listing["ttlMs"], listing.get("nextCursor")),
        (&json!("complete"), &json!(0), None)
    );
    assert_eq!(client.call("t", json!({})).success(), "hi");
    assert_eq!(client.close(), Some(0));
}

#[test]
fn instructions_name_the_tools_and_a_small_catalog_asks_to_be_preloaded() {
    let repo = repo!();
    repo.tool("deploy", &[], "true");
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    assert_has(client.initialize()["instructions"].as_str().unwrap(), &["- deploy: The deploy tool.", "--stdin"]);
    assert_eq!(client.tool("deploy")["_meta"]["anthropic/alwaysLoad"], true);
    (0..30).for_each(|index| drop(repo.tool(&format!("t{index}"), &[], "true")));
    assert_eq!(client.tool("deploy").get("_meta"), None);
}

#[test]
fn progress_carries_the_latest_line_masked_and_only_with_a_token() {
    let mut repo = repo!();
    repo.set("API_TOKEN", "aaaa-bbbb-cccc");
    let wait = |file: &str| format!("until [ -e {file} ]; do sleep .02; done");
    repo.tool(
        "t",
        &[],
        &format!("echo one; printf '5%%\\r50%% aaaa-bb'; {}; printf bb-cccc; {}; sleep .3", wait("a"), wait("b")),
    );
    let mut client = repo.serve();
    let id = client.send("tools/call", json!({"name": "t", "_meta": {"progressToken": "p"}}));
    let first = client.receive(|message| message["params"]["message"] == "50%");
    repo.write("a", "");
    let second = client.receive(|message| message["params"]["message"] == "50% [masked:API_TOKEN]");
    assert!(first["params"]["progress"].as_f64() < second["params"]["progress"].as_f64());
    assert_eq!(second["params"]["progressToken"], "p");
    repo.write("b", "");
    client.response(id);
    client.unclaimed.clear();
    client.call("t", json!({})).success();
    assert!(client.unclaimed.is_empty());
}

#[test]
fn no_line_ends_the_server_and_every_request_is_answered() {
    let repo = repo!();
    repo.tool("t", &[], "echo hi");
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    let garbage: [&[u8]; 7] = [
        b"",
        b"not json",
        b"\xff\xfe",
        b"[]",
        b"{}",
        br#"{"jsonrpc":"2.0","id":90,"result":{}}"#,
        br#"{"jsonrpc":"2.0","method":"what"}"#,
    ];
    client.send_line(garbage.join(&b'\n'));
    assert!(client.request("server/discover", json!({}))["error"].is_object());
    client.initialize();
    client.send_line(garbage.join(&b'\n'));
    let deep = format!(r#"{{"name":"t","arguments":{{"x":{}{}}}}}"#, "[".repeat(5000), "]".repeat(5000));
    let huge = format!(r#"{{"name":"{}"}}"#, "x".repeat(65 << 20));
    for params in [r#"{"name":7}"#, r#"{"name":"t","arguments":{"x":"\ud800"}}"#, "{", &deep, &huge] {
        client.send_line(format!(r#"{{"jsonrpc":"2.0","id":99,"method":"tools/call","params":{params}}}"#));
        assert!(client.response(99)["error"]["message"].is_string());
    }
    assert_eq!(client.request("no/such", json!({}))["error"]["code"], -32601);
    client.send_line("{\"jsonrpc\":\"2.0\",\"id\":98,\"method\":\"tools/list\"}\r");
    assert_eq!(client.response(98)["result"]["tools"][1]["name"], "t");
    assert_eq!(
        client.request("tools/call", json!({"name": "t", "arguments": null}))["result"]["content"][0]["text"],
        "hi\n"
    );
}

#[test]
fn stdio_may_be_a_socket() {
    let repo = repo!();
    let (mut ours, theirs) = UnixStream::pair().unwrap();
    let mut server = repo
        .command(&["serve"])
        .stdin(OwnedFd::from(theirs.try_clone().unwrap()))
        .stdout(OwnedFd::from(theirs))
        .spawn()
        .unwrap();
    writeln!(ours, r#"{{"jsonrpc":"2.0","id":1,"method":"ping"}}"#).unwrap();
    assert_has(&BufReader::new(ours).lines().next().unwrap().unwrap(), &[r#""result":{}"#]);
    assert!(server.wait().unwrap().success());
}
