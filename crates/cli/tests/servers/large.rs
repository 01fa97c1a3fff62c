use serde_json::{Value, json};
use toolbang_testkit::{McpClient, Repo, assert_has, repo};

fn catalog(fillers: usize) -> Repo {
    let repo = repo!();
    (0..fillers).for_each(|index| drop(repo.tool(&format!("filler{index}"), &[], "echo filler")));
    repo
}

fn search(client: &mut McpClient, query: &str) -> Value {
    serde_json::from_str::<Value>(&client.call("search_tools", json!({"query": query})).success()).unwrap()["tools"]
        .take()
}

#[test]
fn above_forty_tools_only_pinned_ones_search_and_runners_are_listed() {
    let repo = catalog(39);
    repo.tool("always", &["@pin"], "true");
    let mut client = repo.serve();
    assert_eq!(client.names().len(), 40);
    repo.tool("wipe", &["@destructive"], "true");
    assert_eq!(client.names(), ["always", "call_destructive_tool", "call_tool", "search_tools"]);
    assert_eq!(client.tool("call_destructive_tool")["annotations"], json!({"destructiveHint": true}));
    assert_eq!(client.call("filler7", json!({})).success(), "filler");
    repo.write(".agents/toolbang.toml", "[search]\nabove = 2\npin = ['filler1']");
    assert_eq!(client.names()[3], "filler1");
    repo.write(".agents/toolbang.toml", "[search]\nabove = 50");
    assert_eq!(client.names().len(), 41);
}

#[test]
#[ignore = "needs a sandbox"]
fn each_runner_runs_only_its_own_class() {
    let repo = catalog(41);
    let classes = [
        ("look", "@readonly", "call_readonly_tool"),
        ("claims", "@readonly", "call_tool"),
        ("wipe", "@destructive", "call_destructive_tool"),
    ];
    for (name, tag, _) in classes {
        repo.tool(name, &[tag, "@param *n integer"], "cat");
    }
    repo.run(&["trust", "look"]).success();
    let mut client = repo.serve();
    for (name, _, own) in classes {
        assert_eq!(search(&mut client, name)[0]["runner"], own);
        for (.., runner) in classes {
            let result = client.call(runner, json!({"name": name, "arguments": "{\"n\": \"1\"}"}));
            if runner == own {
                assert_eq!(result.success(), r#"{"n":1}"#);
            } else {
                assert_has(&result.failure(), &[own]);
            }
        }
    }
    assert_has(&client.call("call_tool", json!({"name": "claims"})).failure(), &["`n` is required"]);
    assert_has(&client.call("call_tool", json!({"name": "call_destructive_tool"})).failure(), &["no tool"]);
}

#[test]
fn search_follows_edits_and_the_listing_stays_small() {
    let repo = catalog(1000);
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    let instructions = client.initialize()["instructions"].to_string();
    assert_has(&instructions, &["1000 tools", "search_tools", "filler"]);
    assert!(instructions.len() + json!(client.tools()).to_string().len() < 4096);
    assert_eq!(search(&mut client, "filler tool").as_array().unwrap().len(), 5);
    for word in ["giraffes", "walruses"] {
        assert_eq!(search(&mut client, word), json!([]));
        repo.script("zoo", format!("#!/bin/sh\n# @desc Feeds the {word}.\n# @param *kilos int\n"));
        let best = &search(&mut client, word)[0];
        assert_eq!((&best["name"], &best["inputSchema"]["required"]), (&json!("zoo"), &json!(["kilos"])));
    }
}
