//! A required variable comes from `.env.local` or `.env`, and nothing else does.

use serde_json::json;
use toolbang_testkit::{Repo, assert_has, repo};

fn showing_value() -> Repo {
    let repo = repo!();
    repo.tool("show", &["@env *VALUE", "@env OPTIONAL"], r#"printf %s "$VALUE${OPTIONAL-}${OTHER-}""#);
    repo
}

fn shown(repo: &Repo) -> String {
    repo.run(&["call", "show"]).success()
}

#[test]
fn the_environment_wins_then_the_local_file_and_edits_apply_at_once() {
    let mut repo = showing_value();
    let mut client = repo.serve();
    assert_has(&client.call("show", json!({})).failure(), &["needs VALUE", ".env", "[secrets]"]);
    for (file, value) in [(".env", "one"), (".env", "two"), (".env.local", "three")] {
        repo.write(file, format!("VALUE={value}\nOPTIONAL=x\nOTHER=y\n"));
        assert_eq!([client.call("show", json!({})).success(), shown(&repo)], [value; 2]);
    }
    repo.write(".env.local", "VALUE=\n");
    assert_eq!(shown(repo.set("VALUE", "")), "two");
    assert_eq!(shown(repo.set("VALUE", "four")), "four");
}

#[test]
fn a_file_is_read_as_people_write_it_and_never_run() {
    let mut repo = showing_value();
    repo.set("WHO", "me");
    for (text, value) in [
        ("\u{feff}VALUE=a\r\nB=b\r\n", "a"),
        ("# it's a note\n\n  export VALUE = 'a b' # why\n", "a b"),
        ("VALUE=two words", "two words"),
        ("VALUE=it's#1\nB=b\n", "it's#1"),
        ("VALUE=\"one\r\ntwo\\n\\\"3\\\"\"\r\n", "one\ntwo\n\"3\""),
        ("VALUE=first\nVALUE=last\n", "last"),
        ("not a line\nA=\"open\nVALUE=a\n", "a"),
        ("A=\"open\nVALUE=\"a\"\n", "a"),
        ("VALUE=pa$$word$1$\n", "pa$$word$1$"),
        ("HOST=db\nEMPTY=\nVALUE=${WHO}@$HOST${EMPTY}:${PORT:-5432}\n", "me@db:5432"),
        ("VALUE='${WHO}'\n", "${WHO}"),
        ("LOOP=${LOOP}x\nMUST=${UNSET:?}\nVALUE=$WHO\n", "me"),
        ("VALUE=$(touch ran)`touch ran`\n", "$(touch ran)`touch ran`"),
    ] {
        repo.write(".env", text);
        assert_eq!(shown(&repo), value, "{text:?}");
    }
    assert!(!repo.has("ran"));
    repo.write(".env", "HOST=shared\nVALUE=$HOST\n");
    repo.write(".env.local", "HOST=mine\n");
    assert_eq!(shown(&repo), "mine");
}

#[test]
fn a_file_that_cannot_be_read_is_named_and_no_other_value_is_used() {
    let repo = showing_value();
    repo.tool("plain", &[], "echo fine");
    repo.write(".env", "VALUE=overridden\n");
    for (make, cause) in [
        (r#"printf 'A=1\n\nexport VALUE="hush\n' >"#, "line 3 of"),
        (r"printf 'VALUE=hush\351\n' >", "line 1 of"),
        (r"printf '\377\376V\0=\0' >", "not UTF-8"),
        ("mkfifo", "not an ordinary file"),
        ("ln -s /dev/zero", "not an ordinary file"),
        ("truncate -s 8G", "larger than 1 MiB"),
    ] {
        repo.shell(&format!("rm -f .env.local; {make} .env.local")).success();
        let complaint = repo.run(&["call", "show"]).failure();
        assert_has(&complaint, &["needs VALUE", ".env.local", cause]);
        assert!(!complaint.contains("hush"));
        assert_eq!(repo.run(&["call", "plain"]).success(), "fine\n");
    }
    repo.shell("rm .env.local; mkdir .env.local").success();
    assert_eq!(shown(&repo), "overridden");
}

#[test]
fn a_file_cannot_load_code_into_what_confines_a_tool() {
    let repo = repo!();
    repo.tool("t", &["@readonly", "@env *LD_LIBRARY_PATH"], "true");
    repo.write(".env", "LD_LIBRARY_PATH=./lib\n");
    assert_has(&repo.run(&["call", "t"]).failure(), &["LD_LIBRARY_PATH", "in the script itself"]);
}

#[test]
fn each_tool_has_the_files_beside_its_own_agents_folder() {
    let mut repo = showing_value();
    repo.write_executable("web/.agents/tools/inner", repo.read(".agents/tools/show"));
    repo.write(".env", "VALUE=top\n");
    repo.cwd = repo.root.join("web");
    assert_has(&repo.run(&["call", "inner"]).failure(), &["needs VALUE"]);
    repo.write("web/.env", "VALUE=web\n");
    assert_eq!([shown(&repo), repo.run(&["call", "inner"]).success()], ["top", "web"]);
}

#[test]
fn a_worktree_falls_back_on_the_main_checkout() {
    let mut repo = showing_value();
    repo.tool("leak", &[], "cat ../my*/.env.local");
    repo.write(".env", "VALUE=committed\n");
    repo.shell("git add . && git commit -qm one && git worktree add -q ../fresh").success();
    repo.write(".env.local", "VALUE=main\nAPI_TOKEN=tok_0123456789abcdef\n");
    repo.cwd = repo.root.with_file_name("fresh");
    assert_eq!(shown(&repo), "main");
    assert_has(&repo.run(&["call", "leak"]).success(), &["[masked:API_TOKEN]"]);
    repo.write("../fresh/.env", "VALUE=own\n");
    assert_eq!(shown(&repo), "own");
}

#[test]
fn a_taps_tool_has_the_projects_files_and_not_the_taps() {
    let tap = showing_value();
    tap.write(".env", "VALUE=tap\n");
    tap.write(".agents/toolbang.toml", "[secrets]\nVALUE = ['echo', 'tap']\n");
    tap.shell("git add . && git commit -qm one").success();
    let repo = repo!();
    repo.run(&["tap", "add", tap.root.to_str().unwrap(), "--name", "team"]).success();
    repo.run(&["trust", "show"]).success();
    assert_has(&repo.run(&["call", "show"]).failure(), &["needs VALUE, which the environment lacks"]);
    repo.write(".env", "VALUE=project\n");
    assert_eq!(shown(&repo), "project");
}
