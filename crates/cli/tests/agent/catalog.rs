//! What the model is offered and told: tools, search, skills and `AGENTS.md`.

use std::os::unix::fs::symlink;

use serde_json::json;
use toolbang_testkit::{assert_has, repo};

use crate::endpoint::{Step, call};
use crate::wire::ModelReply;
use crate::{go, script, told};

#[test]
fn a_tool_written_in_the_conversation_can_be_called_in_it() {
    let mut repo = repo!();
    let content = "#!/bin/sh\n# @description Says hi.\necho hi\n";
    let endpoint = script(
        &mut repo,
        [call("write", json!({"path": ".agents/tools/hi", "content": content})), call("hi", json!({}))],
    );
    go(&repo, &["--allow", "all"]).success();
    assert_eq!(endpoint.requests()[0].tools(), ["stop_tool", "tool_output", "shell", "view", "edit", "write"]);
    assert!(endpoint.requests()[1].tools().contains(&"hi"));
    assert_eq!(endpoint.told()[1].trim(), "hi");
}

#[test]
fn a_description_names_the_commands_that_the_tool_replaces() {
    let mut repo = repo!();
    repo.tool("test", &["@replaces npm test", "@replaces jest"], "true");
    let endpoint = script(&mut repo, []);
    go(&repo, &[]).success();
    let description = &endpoint.last().body["tools"][1]["function"]["description"];
    assert_eq!(description, "The test tool. Use it instead of: npm test, jest");
}

#[test]
fn calls_of_one_reply_run_side_by_side_and_answer_in_order() {
    let mut repo = repo!();
    repo.tool("first", &["@timeout 30s"], "until [ -e second.ran ]; do sleep 0.05; done; printf 1");
    repo.tool("second", &[], "touch second.ran; printf 2");
    let calls = ModelReply::default().call("first", "{}").call("second", "{}");
    assert_eq!(told(&mut repo, &["--allow", "all"], [Step::Reply(calls)]), ["1", "2"]);
}

#[test]
fn changes_in_one_reply_are_made_one_after_another() {
    let mut repo = repo!();
    repo.tool("show", &[], "cat file");
    let calls = ModelReply::default()
        .call("write", r#"{"path": "file", "content": "a"}"#)
        .call("show", "{}")
        .call("edit", r#"{"path": "file", "old": "a", "new": "b"}"#)
        .call("edit", r#"{"path": "file", "old": "b", "new": "c"}"#);
    assert_eq!(told(&mut repo, &["--allow", "all"], [Step::Reply(calls)])[1], "a");
    assert_eq!(repo.read("file"), "c");
}

#[test]
fn a_tool_that_search_found_becomes_a_typed_tool() {
    let mut repo = repo!();
    for number in 0..41 {
        repo.tool(&format!("filler{number}"), &[], "true");
    }
    repo.tool("migrate", &["@param *steps integer How many"], r#"printf "$OCTOMIND_PARAM_STEPS""#);
    let endpoint =
        script(&mut repo, [call("search_tools", json!({"query": "migrate"})), call("migrate", json!({"steps": 2}))]);
    go(&repo, &["--allow", "migrate"]).success();
    assert_eq!(
        endpoint.requests()[0].tools(),
        ["call_tool", "search_tools", "stop_tool", "tool_output", "shell", "view", "edit", "write"]
    );
    assert_eq!(endpoint.requests()[1].tools().last(), Some(&"migrate"));
    assert_eq!(endpoint.told()[1], "2");
}

#[test]
fn another_servers_tool_is_called_like_a_script() {
    let (mut repo, other) = (repo!(), repo!());
    other.tool("ping", &[], "printf pong");
    repo.user_settings(&format!(
        "[servers.other]\ncommand = 'toolbang'\nargs = ['serve', '--root', '{}']\n",
        other.root.display()
    ));
    assert_has(&repo.run_with(&["run"], "/mcp").success(), &["other: ✅ Running", "other__ping"]);
    assert_eq!(told(&mut repo, &["--allow", "other__ping"], [call("other__ping", json!({}))]), ["pong"]);
}

#[test]
fn a_document_piped_between_tools_never_reaches_the_model() {
    let mut repo = repo!();
    repo.tool("fetch", &[], "yes paragraph | head -c 200000");
    repo.tool("store", &["@param *body string The text"], "cat > stored; echo stored");
    let pipe = call("shell", json!({"command": "toolbang call fetch | toolbang call --stdin body store"}));
    assert_eq!(told(&mut repo, &["--allow", "shell,fetch,store"], [pipe])[0].trim(), "stored");
    assert!(repo.read("stored").len() >= 200_000);
}

#[test]
fn skills_are_named_in_the_prompt_and_loaded_on_demand() {
    let mut repo = repo!();
    repo.write(
        ".agents/skills/review/SKILL.md",
        "---\nname: review\ndescription: How we review\n---\nRead every line.\n",
    );
    repo.write(".agents/skills/review/list.md", "The checklist.");
    let endpoint = script(
        &mut repo,
        [call("skill", json!({"name": "review"})), call("skill", json!({"name": "review", "file": "list.md"}))],
    );
    go(&repo, &[]).success();
    let first = endpoint.requests()[0].body.to_string();
    assert!(first.contains("review: How we review") && !first.contains("every line"));
    assert_has(&endpoint.told().concat(), &["Read every line.", "The checklist."]);

    repo.run(&["run", "/skill review the last commit"]).success();
    assert_has(endpoint.last().contents("user")[0], &["Read every line.", "the last commit"]);
}

#[test]
fn the_prompt_has_each_agents_md_but_none_that_links_outside() {
    let mut repo = repo!();
    repo.write("AGENTS.md", "\u{feff}Top rule.\r\n");
    repo.write("a/AGENTS.md", "Near rule.");
    repo.cwd = repo.write("a/b/file", "").with_file_name("");
    symlink(repo.write("../private", "Private."), repo.cwd.join("AGENTS.md")).unwrap();
    let endpoint = script(&mut repo, []);
    assert_has(&go(&repo, &[]).stderr, &["AGENTS.md is not used"]);
    let request = endpoint.last();
    assert!(request.contents("system")[0].ends_with("../../AGENTS.md:\nTop rule.\n\n../AGENTS.md:\nNear rule."));
}

#[test]
fn the_first_request_is_small() {
    let mut repo = repo!();
    for name in ["a", "b", "c", "d", "e"] {
        repo.tool(name, &["@param *name string Who to greet"], "true");
    }
    let endpoint = script(&mut repo, []);
    go(&repo, &[]).success();
    assert!(endpoint.last().body.to_string().len() < 4_000);
}

#[test]
fn a_call_sees_what_an_earlier_one_of_the_same_reply_wrote() {
    let mut repo = repo!();
    repo.tool("make", &["@param text string"], "sleep .2; echo $OCTOMIND_PARAM_TEXT > f.txt");
    repo.tool("show", &["@readonly"], "cat f.txt");
    let calls = (ModelReply::default().call("make", r#"{"text": "one"}"#))
        .call("edit", r#"{"path": "f.txt", "old": "one", "new": "two"}"#)
        .call("show", "{}")
        .call("make", r#"{"text": "three"}"#)
        .call("view", r#"{"path": "f.txt"}"#)
        .call("make", r#"{"text": "four"}"#)
        .call("show", "{}");
    let told = told(&mut repo, &["--allow", "all"], [Step::Reply(calls)]);
    assert_eq!([&told[2], &told[4], &told[6]].map(|text| text.trim()), ["two", "three", "four"]);
}
