//! Another server's address, settings and descriptions show no secret, and it gets none that is a tool's.

use std::net::TcpListener;

use serde_json::json;
use toolbang_testkit::{assert_has, eventually, repo};

use crate::remote::declaration;

const TOKEN: &str = "tok_0123456789abcdef";

#[test]
fn an_error_shows_only_the_host_of_an_address() {
    let mut repo = repo!();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let host = listener.local_addr().unwrap();
    std::thread::spawn(move || listener.incoming().for_each(drop));
    repo.set("HOOK", "hush");
    repo.user_settings(&format!("[servers.s]\nurl = 'http://me:hush@{host}/${{HOOK}}/{TOKEN}?sig=hush'\n"));
    repo.tool("t", &[], &format!("echo {TOKEN}"));
    let mut client = repo.serve();
    for complaint in [client.call("s__x", json!({})).failure(), repo.run(&["call", "s__x"]).failure()] {
        assert_has(&complaint, &[&format!("http://{host}")]);
        assert!(!complaint.contains("hush") && !complaint.contains(TOKEN), "{complaint}");
    }
    assert_eq!(client.call("t", json!({})).success(), "[masked:servers.s]");
}

#[test]
fn descriptions_and_results_are_masked_before_they_are_shown_or_stored() {
    let repo = repo!();
    repo.user_settings(&declaration("plain", &format!("env = {{ KEY = 'postgres://app:{TOKEN}@db/x' }}")));
    let mut client = repo.serve();
    let tool = eventually("it is listed", || client.tools().into_iter().find(|tool| tool["name"] == "fx__env"));
    assert_eq!(tool["description"], "Shows [masked:KEY]");
    let result = client.request("tools/call", json!({"name": "fx__echo", "arguments": {"exact": {TOKEN: [TOKEN]}}}));
    assert_eq!(result["result"]["structuredContent"]["exact"], json!({"[masked:KEY]": ["[masked:KEY]"]}));
    assert_has(&client.call("fx__echo", json!({"image": format!("PNG{TOKEN}")})).success(), &["holds a secret"]);
    assert_eq!(repo.shell(&format!("grep -rl {TOKEN} ~/.cache ~/.local")).stdout, "");
}

#[test]
fn a_server_gets_nothing_that_a_command_gave_a_tool() {
    let repo = repo!();
    repo.user_settings(&declaration("plain", &format!("[secrets]\nKEY = ['echo', '{TOKEN}']")));
    repo.tool("t", &["@secret *KEY"], "echo ${#KEY}");
    repo.run(&["trust", "t"]).success();
    let mut client = repo.serve();
    assert_eq!(client.call("t", json!({})).success(), "20");
    assert_eq!(client.call("fx__env", json!({})).success(), "unset");
}
