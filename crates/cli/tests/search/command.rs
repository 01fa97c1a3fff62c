//! Searching by keywords.

use serde_json::json;
use toolbang_testkit::repo;

use crate::{found, found_over_mcp, names, search_folder, stocked, write_tool};

#[test]
fn words_need_no_quotes_and_a_match_shows_its_signature() {
    let repo = stocked();
    repo.script("restore", "#!/bin/sh\n# @description Load a backup.\n# @param *into staging|production Where\n");
    let text = repo.run(&["search", "backups", "for", "staging"]).success();
    assert!(text.starts_with("restore") && text.contains("into") && text.ends_with("    Load a backup.\n"), "{text}");
    assert_eq!(text.lines().count(), 2);
    assert_eq!(found(&repo, "staging"), ["restore"]);
}

#[test]
fn five_are_shown_unless_a_limit_is_given() {
    let repo = repo!();
    for number in 0..8 {
        write_tool(&repo, &format!("job{number}"), "Build the site.");
    }
    assert_eq!(found(&repo, "site").len(), 5);
    assert_eq!(names(&repo.run(&["search", "site", "--json", "--limit", "2"]).json()["tools"]), ["job0", "job1"]);
    assert!(repo.run(&["search", "site", "--limit", "0"]).failure().contains("--limit"));
}

#[test]
fn skills_are_found_beside_tools() {
    let repo = stocked();
    repo.write(
        ".agents/skills/schema/SKILL.md",
        "---\nname: schema\ndescription: Design a database table.\n---\nSteps",
    );
    let json = repo.run(&["search", "database", "--json"]).json();
    assert_eq!([names(&json["tools"]), names(&json["skills"])], [["migrate"], ["schema"]]);
    assert!(repo.run(&["search", "table"]).success().starts_with("schema  skill"));
}

#[test]
fn no_match_is_explained_on_stderr() {
    let outcome = stocked().run(&["search", "giraffe"]);
    assert_eq!((outcome.status, outcome.stdout.as_str()), (0, ""));
    assert!(outcome.stderr.contains("--download-model"), "{outcome:?}");
}

#[test]
fn a_server_ranks_as_the_command_does_and_follows_edits() {
    let repo = stocked();
    let mut client = repo.serve();
    assert_eq!(found_over_mcp(&mut client, "check the build"), found(&repo, "check the build"));
    write_tool(&repo, "notify", "ส่งอีเมลถึงลูกค้า");
    assert_eq!(found_over_mcp(&mut client, "อีเมล"), ["notify"]);
    assert_eq!(found_over_mcp(&mut client, "chat"), [""; 0]);
}

#[test]
fn a_damaged_model_is_named_and_keywords_still_rank() {
    let repo = stocked();
    repo.write(search_folder(&repo).join("all-MiniLM-L6-v2/model_quantized.onnx"), "half a download");
    let outcome = repo.run(&["search", "--json", "database"]);
    assert_eq!(names(&outcome.json()["tools"]), ["migrate"]);
    assert_eq!(outcome.status, 0);
    assert!(outcome.stderr.contains("damaged") && outcome.stderr.contains("--download-model"), "{outcome:?}");

    let mut client = repo.serve();
    assert_eq!(found_over_mcp(&mut client, "database"), ["migrate"]);
    assert!(client.call("search_tools", json!({"query": "giraffe"})).success().contains("model is damaged"));
}

#[test]
fn other_servers_are_searched_and_a_broken_one_is_named() {
    let (repo, other) = (repo!(), stocked());
    let (binary, root) = (env!("CARGO_BIN_EXE_toolbang"), other.root.display());
    repo.user_settings(&format!(
        "[servers.broken]\ncommand = 'false'\n[servers.other]\ncommand = '{binary}'\nargs = ['--root', '{root}', 'serve']\n"
    ));
    let outcome = repo.run(&["search", "--json", "database"]);
    assert_eq!(names(&outcome.json()["tools"]), ["other__migrate"]);
    assert!(outcome.stderr.contains("`broken`"), "{outcome:?}");
}
