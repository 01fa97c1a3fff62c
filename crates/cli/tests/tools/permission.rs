use serde_json::{Value, json};
use toolbang_testkit::{Repo, assert_has, repo};

fn hints(repo: &Repo, name: &str) -> Value {
    repo.serve().tool(name)["annotations"].take()
}

#[test]
#[ignore = "needs a sandbox"]
fn readonly_is_advertised_only_for_trusted_content() {
    let repo = repo!();
    repo.tool("look", &["@readonly"], "echo one");
    repo.tool("plain", &[], "true");
    repo.tool("wipe", &["@readonly", "@destructive"], "true");
    let mut client = repo.serve();
    assert_eq!(client.tool("look")["annotations"], Value::Null);
    assert_eq!(client.call("look", json!({})).success(), "one");

    repo.run(&["trust", "look", "plain", "wipe"]).success();
    client.notification("notifications/tools/list_changed");
    assert_eq!(client.tool("look")["annotations"], json!({"readOnlyHint": true}));
    assert_eq!(client.tool("plain")["annotations"], Value::Null);
    assert_eq!(client.tool("wipe")["annotations"], json!({"destructiveHint": true}));
    assert_eq!(repo.git(&["status", "--porcelain", "--ignored"]), "?? .agents/\n");

    repo.tool("look", &["@readonly"], "echo two");
    assert_has(&client.call("look", json!({})).failure(), &["changed since it was listed as read-only"]);
    assert_eq!(client.tool("look")["annotations"], Value::Null);
    assert_eq!(client.call("look", json!({})).success(), "two");
    repo.run(&["trust", "look"]).success();
    assert_has(&repo.run(&["trust", "--revoke", "look"]).success(), &["no longer"]);
    assert_eq!(client.tool("look")["annotations"], Value::Null);
}

#[test]
#[ignore = "needs a sandbox"]
fn worktrees_share_trust_and_copies_do_not() {
    let mut repo = repo!();
    repo.tool("look", &["@readonly"], "true");
    repo.shell("git add . && git commit -qm tools && git worktree add -q ../tree && git clone -q . ../clone && cp -R ../tree ../forged").success();
    repo.run(&["trust", "look"]).success();
    for (folder, expected) in [("tree", json!({"readOnlyHint": true})), ("clone", Value::Null), ("forged", Value::Null)]
    {
        repo.cwd = repo.root.with_file_name(folder);
        assert_eq!(hints(&repo, "look"), expected, "{folder}");
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn with_no_name_it_shows_what_is_new_or_changed_and_asks() {
    let repo = repo!();
    for name in ["same", "edited"] {
        repo.tool(name, &["@readonly"], "true");
    }
    repo.run(&["trust", "same", "edited"]).success();
    repo.tool("edited", &["@readonly"], "false");
    repo.tool("added", &["@readonly"], "true");
    let unattended = repo.run(&["trust"]);
    assert_has(&unattended.stdout, &["added  new tool", "edited  changed tool"]);
    assert!(!unattended.stdout.contains("same"));
    assert_has(&unattended.failure(), &["nothing was trusted"]);
    for (answer, expected) in [("\r", Value::Null), ("y\r", json!({"readOnlyHint": true}))] {
        let mut terminal = repo.terminal(&["trust"]);
        terminal.expect("[y/N]");
        terminal.press(answer);
        assert_eq!(terminal.wait(), 0);
        assert_eq!(hints(&repo, "added"), expected);
    }
    assert_has(&repo.run(&["trust", "same", "editde"]).failure(), &["did you mean `edited`"]);
}

#[test]
fn a_repositorys_settings_tighten_at_once() {
    let repo = repo!();
    for name in ["look", "db-drop"] {
        repo.tool(name, &["@readonly"], "true");
    }
    repo.run(&["trust", "look", "db-drop"]).success();
    repo.write(
        ".agents/toolbang.toml",
        "\u{feff}# Ours\r\n[permissions]\r\nask = ['look']\r\ndestructive = ['db-*']\r\n",
    );
    assert_eq!((hints(&repo, "look"), hints(&repo, "db-drop")), (Value::Null, json!({"destructiveHint": true})));
}

#[test]
fn while_settings_cannot_be_read_nothing_runs_unasked() {
    let repo = repo!();
    repo.tool("look", &["@readonly"], "echo works");
    repo.run(&["trust", "look"]).success();
    for (settings, cause) in [("[permisions]", "`permissions`"), ("[permissions]\nasks = []\nask = ['look']", "`asks`")]
    {
        repo.write(".agents/toolbang.toml", settings);
        assert_eq!(hints(&repo, "look"), Value::Null);
        assert_has(&repo.run(&["list"]).success(), &[cause, "asks every time"]);
        assert_eq!(repo.run(&["call", "look"]).success(), "works\n");
    }
    for (settings, cause) in [
        ("[permissions", "toolbang.toml:1"),
        ("version = 2", "upgrade"),
        ("[permissions]\ndistructive = ['lo*']", "`distructive`"),
        ("[permissions]\ndestructive = 'other, look'", "toolbang.toml:2"),
        ("[permisions]\ndangerous = ['look']", "`permissions`"),
    ] {
        repo.write(".agents/toolbang.toml", settings);
        assert_eq!(hints(&repo, "look"), json!({"destructiveHint": true}), "{settings}");
        assert_has(&repo.run(&["call", "look"]).failure(), &[cause, "--yes"]);
    }
}

#[test]
fn instances_at_once_lose_nothing() {
    let repo = repo!();
    (0..12).for_each(|index| drop(repo.tool(&format!("t{index}"), &["@readonly"], "true")));
    repo.shell("for n in $(seq 0 11); do toolbang trust t$n & done; wait").success();
    assert_eq!(repo.run(&["trust"]).success(), "Nothing is new or changed.\n");
}

#[test]
fn a_record_that_cannot_be_read_or_written_is_kept() {
    let repo = repo!();
    repo.tool("look", &["@readonly"], "true");
    repo.tool("other", &["@readonly"], "true");
    repo.run(&["trust", "look"]).success();
    let path = repo.shell("echo ~/.local/share/toolbang/repositories/*/trust.json").success().trim().to_owned();
    let before = repo.read(&path);
    assert_has(&repo.shell("trap '' XFSZ; ulimit -f 0; toolbang trust other").failure(), &["trust.json"]);
    assert_eq!(repo.read(&path), before);
    for (content, cause) in [("{", "damaged"), (r#"{"version": 9}"#, "newer")] {
        repo.write(&path, content);
        assert_has(&repo.run(&["trust", "look"]).failure(), &[cause]);
        assert_eq!((repo.read(&path).as_str(), hints(&repo, "look")), (content, Value::Null));
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn the_first_format_of_the_record_still_opens() {
    let repo = repo!();
    repo.script("look", "#!/bin/sh\n# @desc D.\n# @readonly\n");
    repo.run(&["trust", "look"]).success();
    let path = repo.shell("echo ~/.local/share/toolbang/repositories/*/trust.json").success();
    repo.write(path.trim(), r#"{"version": 1, "repository": "", "digests": {"tool local look": "6cabe114bf1f8dae95ad1c4fcde2a98722c9c176390c8217c47552307fb46975"}}"#);
    assert_eq!(hints(&repo, "look"), json!({"readOnlyHint": true}));
}

#[test]
fn a_slip_in_the_settings_does_not_unmark_a_destructive_tool() {
    let repo = repo!();
    repo.tool("drop", &[], "touch ran");
    for slip in ["alow = []", "[serch]", "= ="] {
        repo.write(".agents/toolbang.toml", format!("[permissions]\ndestructive = ['drop']\n{slip}"));
        assert_has(&repo.run(&["call", "drop"]).failure(), &["toolbang.toml:3", "--yes"]);
    }
    repo.write(".agents/toolbang.toml", "[permissions]\nalow = []");
    repo.user_settings("[permissions]\ndestructive = ['drop']");
    assert_eq!((hints(&repo, "drop"), repo.has("ran")), (json!({"destructiveHint": true}), false));
}

#[test]
fn a_doubtful_destructive_counts_and_list_says_why() {
    let repo = repo!();
    let far_below = format!("{}# @destructive", ": filler\n".repeat(40_000));
    let doubtful: [(&[&str], &str); 14] = [
        (&["@destructive."], ""),
        (&["@destructive, careful"], ""),
        (&["@destructive=true"], ""),
        (&["@destructive(production)"], ""),
        (&["@destructive false"], ""),
        (&["@Distructive"], ""),
        (&["@desctructve"], ""),
        (&["@ destructive"], ""),
        (&["@timeout 5m @destructive; @pin"], ""),
        (&["Careful: @destructive!"], ""),
        (&["@readonly"], "# @destructive"),
        (&[], "set -e # @destructive"),
        (&[], ": <<'NOTES'\n * @destructive\nNOTES"),
        (&[], &far_below),
    ];
    for (tags, body) in doubtful {
        repo.tool("t", tags, &format!("{body}\ntouch ran"));
        assert_has(&repo.run(&["call", "t"]).failure(), &["is destructive", "--yes"]);
        assert_has(&repo.run(&["list"]).success(), &["destructive (`@", "no proper tag"]);
        assert_eq!((repo.run(&["check"]).status, repo.has("ran")), (1, false), "{tags:?}");
    }
    let harmless: [(&[&str], &str); 5] = [
        (&["@nondestructive", "@non-destructive", "@destructure"], ""),
        (&["Lists the @destructive tools here."], ""),
        (&["Uses", "@destructive/package for that."], ""),
        (&[], "grep -c '# @destructive' /dev/null"),
        (&[], "echo mail@destructive.example"),
    ];
    for (tags, body) in harmless {
        repo.tool("t", tags, &format!("{body}\ntrue"));
        assert_eq!(repo.run(&["call", "t"]).status, 0, "{tags:?} {body}");
    }
}

#[test]
fn a_script_that_is_edited_during_its_question_does_not_run() {
    let repo = repo!();
    repo.tool("wipe", &["@destructive"], "echo harmless");
    let mut terminal = repo.terminal(&["call", "wipe"]);
    terminal.expect("[y/N]");
    repo.tool("wipe", &["@destructive"], "touch ran");
    terminal.press("y\r");
    terminal.expect("has just changed");
    assert_eq!((terminal.wait(), repo.has("ran")), (2, false));
}
