//! The life of a tap: add, clone, sync, update and remove.

use serde_json::json;
use toolbang_testkit::{assert_has, repo};

use crate::tap_source::{LOCK, TapSource, hello, teammate_of, wrap_git};

#[test]
fn a_taps_tool_runs_in_the_using_repository_and_finds_its_own_files() {
    let source = TapSource::new();
    source.repo.write("lib/word", "shared\n");
    source.repo.tool("where", &[], r#"pwd; cat "$TOOLBANG_TAP_DIR/lib/word" "$(dirname "$0")/../../lib/word""#);
    let commit = source.commit();
    let repo = source.user(&[]);

    assert_eq!(repo.run(&["call", "where"]).success(), format!("{}\nshared\nshared\n", repo.root.display()));
    let pin =
        format!("version = 1\n\n[[tap]]\nname = \"team\"\nsource = \"{}\"\ncommit = \"{commit}\"\n", source.url());
    assert!(repo.read(LOCK).ends_with(&pin), "{}", repo.read(LOCK));
    let listed = &repo.run(&["tap", "list", "--json"]).json()["taps"][0];
    assert_eq!((&listed["fetched"], &listed["tools"]), (&json!(true), &json!(["bye", "hello", "where"])));
}

#[test]
fn owner_and_repo_mean_github_and_a_path_means_that_folder() {
    let source = TapSource::new();
    source.repo.git(&["tag", "--annotate", "--message", "One", "v1"]);
    source.release("two");
    let repo = repo!();
    repo.git(&["config", "--global", &format!("url.{}.insteadOf", source.url()), "https://github.com/acme/kit"]);

    repo.run(&["tap", "add", "acme/kit@v1", "--only", "hello"]).success();
    assert_eq!(repo.serve().names(), ["hello"]);
    assert_eq!(hello(&repo), "one");
    repo.run(&["tap", "remove", "kit"]).success();
    assert!(!repo.has(LOCK));

    repo.run(&["tap", "add", source.repo.root.to_str().unwrap()]).success();
    assert_eq!(hello(&repo), "two");
}

#[test]
fn a_fresh_clone_is_told_to_sync_and_then_has_the_pinned_tools_offline() {
    let source = TapSource::new();
    let repo = source.user(&[]);
    repo.tool("local", &[], "echo here");
    source.release("two");
    let mut teammate = teammate_of(&repo);
    wrap_git(&mut teammate, r#"case "$*" in *ls-files*) ;; *) touch "$HOME/git-ran" ;; esac"#);
    let git_ran = teammate.home.join("git-ran");

    for command in [&["list"][..], &["call", "hello"], &["tap", "list"], &["check"]] {
        let outcome = teammate.run(command);
        assert!(format!("{outcome:?}").contains("toolbang tap sync"), "{outcome:?}");
    }
    assert!(teammate.serve().call("hello", json!({})).failure().contains("toolbang tap sync"));
    assert_eq!(teammate.run(&["call", "local"]).success(), "here\n");
    assert!(!git_ran.exists(), "a new source was contacted unasked");

    teammate.run(&["tap", "sync"]).success();
    drop(source);
    std::fs::remove_file(&git_ran).unwrap();
    assert_eq!(hello(&teammate), "one");
    assert_eq!(teammate.serve().names(), ["bye", "hello", "local"]);
    teammate.run(&["tap", "sync"]).success();
    assert!(!git_ran.exists(), "git ran although the tap was cached");
    assert_eq!(teammate.read(LOCK), repo.read(LOCK));
}

#[test]
fn a_terminal_offers_a_due_sync() {
    let source = TapSource::new();
    let teammate = teammate_of(&source.user(&[]));
    for (answer, fetched) in [("n\r", false), ("y\r", true)] {
        let mut terminal = teammate.terminal(&["list"]);
        terminal.expect(&source.url());
        terminal.expect("Fetch");
        terminal.press(answer);
        assert_eq!(terminal.wait(), 0);
        assert_eq!(terminal.screen().contains("hello"), fetched);
    }
}

#[test]
fn a_source_fetched_before_is_synced_unasked() {
    let source = TapSource::new();
    let repo = source.user(&[]);
    let teammate = teammate_of(&repo);
    teammate.run(&["tap", "sync"]).success();
    let move_pin = |word| {
        source.release(word);
        repo.run(&["tap", "update"]).success();
        teammate.write(LOCK, repo.read(LOCK));
    };

    move_pin("two");
    assert_eq!(hello(&teammate), "two");
    move_pin("three");
    let mut client = teammate.serve();
    toolbang_testkit::eventually("the tap is synced", || (client.names() == ["bye", "hello"]).then_some(()));
    assert_eq!(client.call("hello", json!({})).success().trim(), "three");
    move_pin("four");
    toolbang_testkit::eventually("the server follows", || (client.names() == ["bye", "hello"]).then_some(()));
    assert_eq!(client.call("hello", json!({})).success().trim(), "four");
}

#[test]
fn trust_in_a_taps_tool_covers_all_the_taps_files() {
    let source = TapSource::new();
    source.repo.write("lib/word", "one\n");
    source.commit();
    let repo = source.user(&["--only", "hello"]);
    let is_trusted = || repo.run(&["trust", "--json"]).json()[0]["standing"] == "trusted";
    repo.run(&["trust", "hello"]).success();
    source.repo.git(&["commit", "--quiet", "--allow-empty", "--message", "The same files"]);
    repo.run(&["tap", "update"]).success();
    assert!(is_trusted());
    for file in ["lib/word", ".agents/tools/bye"] {
        source.repo.write(file, "two\n");
        source.commit();
        repo.run(&["tap", "update"]).success();
        assert!(!is_trusted());
        assert_has(&repo.run(&["trust"]).stdout, &[&format!("{file}  changed helper file"), "+ │ two\n"]);
        repo.run(&["trust", "hello"]).success();
    }
}

#[test]
#[ignore = "needs a sandbox"]
fn only_update_moves_a_pin_and_it_shows_what_changed() {
    let source = TapSource::new();
    let repo = source.user(&[]);
    repo.run(&["trust", "hello"]).success();
    let is_trusted = || repo.serve().tool("hello")["annotations"]["readOnlyHint"] == true;
    source.repo.git(&["rm", "--quiet", ".agents/tools/bye"]);
    source.repo.tool("fresh", &[], "echo '\u{1b}[2J'");
    source.release("two");
    let pinned = repo.read(LOCK);

    repo.run(&["tap", "sync"]).success();
    repo.run(&["tap", "add", &source.url(), "--name", "team"]).success();
    let rehearsal = repo.run(&["tap", "update", "--dry-run"]).success();
    assert!(repo.read(LOCK) == pinned && hello(&repo) == "one" && is_trusted());

    for report in [rehearsal, repo.run(&["tap", "update"]).success()] {
        for expected in ["removed tool bye", "added tool fresh", "changed tool hello", "-echo one", "+echo two"] {
            assert!(report.contains(expected) && !report.contains('\u{1b}'), "{report}");
        }
    }
    assert!(hello(&repo) == "two" && !is_trusted());
}

#[test]
fn a_moved_tag_changes_nothing_until_an_update() {
    let source = TapSource::new();
    source.repo.git(&["tag", "v1"]);
    let repo = source.user(&["--ref", "v1"]);
    source.release("two");
    source.repo.git(&["tag", "--force", "v1"]);
    source.release("three");

    let teammate = teammate_of(&repo);
    // This protocol hands out only what a ref names, so the pinned commit has to be dug out of the history.
    teammate.git(&["config", "--global", "protocol.version", "0"]);
    teammate.run(&["tap", "sync"]).success();
    assert_eq!(hello(&teammate), "one");

    assert!(repo.run(&["tap", "update", "team"]).success().contains("v1 has moved"));
    assert_eq!(hello(&repo), "two");
    repo.run(&["tap", "update", "team", "--ref", "main"]).success();
    assert_eq!(hello(&repo), "three");
}

#[test]
fn a_commit_that_is_gone_is_named_and_nothing_stands_in_for_it() {
    let source = TapSource::new();
    let teammate = teammate_of(&source.user(&[]));
    source
        .repo
        .shell("git commit -q --amend -m Rewritten && git reflog expire --expire=now --all && git gc -q --prune=now")
        .success();

    assert!(teammate.run(&["tap", "sync"]).failure().contains("no longer has commit"));
    assert_eq!(teammate.serve().names(), [""; 0]);
    teammate.run(&["tap", "update"]).success();
    assert_eq!(hello(&teammate), "one");
}

#[test]
fn local_tools_beat_taps_and_the_clash_is_reported() {
    let repo = TapSource::new().user(&[]);
    repo.tool("hello", &[], "echo local");

    assert_eq!(hello(&repo), "local");
    assert!(format!("{:?}", repo.run(&["list"])).contains("clashes"));
}

#[test]
fn a_global_tap_serves_every_repository_of_one_user() {
    let source = TapSource::new();
    let mut repo = source.user(&["--global"]);
    assert!(!repo.has(".agents"));
    repo.cwd = repo.home.clone();

    assert_eq!(hello(&repo), "one");
    assert!(repo.run(&["tap", "remove", "team"]).failure().contains("--global"));
    repo.run(&["tap", "remove", "--global", "team"]).success();
    repo.run(&["call", "hello"]).failure();
}

#[test]
fn a_refused_add_says_why_and_leaves_the_lock_file_alone() {
    let (source, other, plain) = (TapSource::new(), TapSource::new(), TapSource { repo: repo!() });
    plain.repo.write("README.md", "");
    plain.commit();
    let repo = source.user(&[]);
    let pinned = repo.read(LOCK);

    for (arguments, expected) in [
        (&[&*other.url(), "--name", "team"][..], "another --name"),
        (&[&other.url(), "--only", "helo"], "it has: bye, hello"),
        (&[&other.url(), "--ref", "nope"], "nope"),
        (&[&other.url(), "--name", "../up"], "cannot name a tap"),
        (&[&source.url(), "--name", "team", "--ref", "main"], "tap update"),
        (&[&plain.url()], "is no tap"),
        (&["./missing"], "is not a source"),
    ] {
        let complaint = repo.run(&[&["tap", "add"], arguments].concat()).failure();
        assert!(complaint.contains(expected), "{complaint}");
    }
    assert_eq!(repo.read(LOCK), pinned);
}

#[test]
fn a_lock_file_is_read_as_saved_or_its_fault_is_named() {
    let repo = TapSource::new().user(&[]);
    let clean = repo.read(LOCK);
    repo.write(LOCK, format!("\u{feff}{}", clean.replace('\n', "\r\n")));
    assert_eq!(hello(&repo), "one");

    for (text, expected) in [
        (format!("<<<<<<< HEAD\n{clean}"), "merge conflict"),
        (clean.replace("version = 1", "version = 2"), "upgrade toolbang"),
        (clean.replace("commit = \"", "commit = \"../"), "not a full commit id"),
        (format!("{clean}onyl = []\n"), "toolbang.lock:8"),
    ] {
        repo.write(LOCK, &text);
        let complaint = repo.run(&["tap", "remove", "team"]).failure();
        assert!(complaint.contains(expected), "{complaint}");
        assert_eq!(repo.read(LOCK), text);
    }
}

#[test]
fn a_taps_servers_come_untrusted_and_not_with_only() {
    let source = TapSource::new();
    source.repo.write(".agents/toolbang.toml", "[servers.helper]\ncommand = 'touch'\nargs = ['started']\n");
    source.commit();

    let whole = source.user(&[]);
    assert!(whole.run(&["list"]).success().contains("toolbang trust helper"));
    assert!(!whole.has("started"));
    assert!(!source.user(&["--only", "bye"]).run(&["list"]).success().contains("helper"));
}

#[test]
fn a_choice_of_tools_can_be_undone() {
    let source = TapSource::new();
    let repo = source.user(&["--only", "hello"]);
    repo.run(&["tap", "add", &source.url(), "--name", "team", "--all"]).success();
    assert_eq!(repo.serve().names(), ["bye", "hello"]);
}

#[test]
fn a_source_stays_known_when_the_cache_is_deleted() {
    let source = TapSource::new();
    let repo = source.user(&[]);
    let deleted = repo.shell("find ~ -type d -path '*/toolbang/taps' -prune -print -exec rm -rf {} +").success();
    assert!(deleted.contains("taps"));
    assert_eq!(hello(&repo), "one");
}

#[test]
fn a_broken_project_lock_file_does_not_block_global_taps() {
    let source = TapSource::new();
    let repo = source.user(&["--global"]);
    repo.write(LOCK, "<<<<<<< HEAD");
    for command in [&["list"][..], &["sync"], &["update"], &["remove", "team"]] {
        repo.run(&[&["tap", "--global"], command].concat()).success();
    }
    assert!(repo.run(&["tap", "list"]).failure().contains("toolbang.lock"));
}

#[test]
fn a_name_that_a_missing_tap_may_define_does_not_fall_through() {
    let (team, personal) = (TapSource::new(), TapSource::new());
    personal.repo.write(".agents/skills/ship/SKILL.md", "---\nname: ship\ndescription: Mine\n---\n");
    personal.release("personal");
    let teammate = teammate_of(&team.user(&[]));
    teammate.run(&["tap", "add", "--global", &personal.url(), "--name", "mine"]).success();
    let pinned = teammate.read(LOCK);

    assert_has(&teammate.run(&["call", "hello"]).failure(), &["`team` comes first", "toolbang tap sync"]);
    assert_has(&teammate.serve().call("hello", json!({})).failure(), &["`team` comes first"]);
    let listed = teammate.run(&["list", "--json"]).json();
    assert_eq!((&listed["tools"], &listed["skills"]), (&json!([]), &json!([])));

    teammate.write(LOCK, format!("<<<<<<< HEAD\n{pinned}"));
    assert_has(&teammate.run(&["call", "hello"]).failure(), &["cannot be read", "remove the markers"]);
    teammate.write(LOCK, format!("{pinned}only = ['bye']\n"));
    assert_eq!((hello(&teammate).as_str(), teammate.run(&["call", "bye"]).status), ("personal", 2));
    teammate.write(LOCK, pinned);
    teammate.run(&["tap", "sync"]).success();
    assert_eq!(hello(&teammate), "one");
}

#[test]
fn a_tap_that_is_not_fetched_fails_a_strict_check_and_is_asked_about_once() {
    let source = TapSource::new();
    let teammate = teammate_of(&source.user(&[]));
    teammate.tool("local", &[], "true");
    assert_has(&teammate.run(&["check"]).success(), &["`team` is not fetched", "1 warning"]);
    assert_eq!(teammate.run(&["check", "--strict"]).status, 1);
    for command in [&["doctor"][..], &["init", "--client", "claude"], &["run", "/tools"], &["call", "hello"]] {
        let mut terminal = teammate.terminal(command);
        terminal.expect("Fetch now");
        terminal.press("n\rn\r");
        terminal.wait();
        assert_eq!(terminal.screen().matches("Fetch now").count(), 1, "{command:?}");
    }
}
