//! `shell`, `view`, `edit` and `write`.

use std::os::unix::fs::{PermissionsExt, symlink};

use serde_json::json;
use toolbang_testkit::{assert_has, repo};

use crate::endpoint::call;
use crate::{go, script, told};

#[test]
fn shell_output_is_shaped_as_a_scripts_is() {
    let commands = [
        json!({"command": r"printf '\033[31mred\033[0m\n'; echo why >&2; exit 3"}),
        json!({"command": "echo so far; sleep 60", "timeout": "1"}),
    ];
    let told = told(&mut repo!(), &["--allow", "shell"], commands.map(|arguments| call("shell", arguments)));
    assert_has(&told[0], &["red\n", "[stderr]\nwhy", "3"]);
    assert!(!told[0].contains('\u{1b}'));
    assert_has(&told[1], &["so far", "imed out"]);
}

#[test]
fn a_providers_key_reaches_only_a_tool_that_declares_it() {
    let mut repo = repo!();
    let measure = r#"echo "length ${#OPENAI_API_KEY} $OPENAI_API_KEY""#;
    repo.tool("plain", &[], measure);
    repo.tool("declares", &["@env OPENAI_API_KEY"], measure);
    repo.set("OPENAI_API_KEY", "key-for-tests-0451");
    let calls = [call("shell", json!({"command": measure})), call("plain", json!({})), call("declares", json!({}))];
    let told = told(&mut repo, &["--allow", "all"], calls);
    assert_eq!(
        told.iter().map(|text| text.trim()).collect::<Vec<_>>(),
        ["length 0", "length 0", "length 18 [masked:OPENAI_API_KEY]"]
    );
}

#[test]
fn view_is_unasked_only_for_the_repositorys_ordinary_files() {
    let mut repo = repo!();
    repo.write("notes.txt", "public\n");
    repo.write(".gitignore", "*.key\n");
    repo.write("deploy.key", "private\n");
    symlink(repo.write("../outside", "private\n"), repo.root.join("link")).unwrap();
    let views = || {
        ["notes.txt", "deploy.key", "link", "../outside", ".git/config"].map(|path| call("view", json!({"path": path})))
    };

    let unasked = told(&mut repo, &["--allow", "readonly"], views());
    assert_eq!(unasked[0], "public\n");
    for refusal in &unasked[1..] {
        assert_has(refusal, &["--allow view"]);
    }
    assert_eq!(told(&mut repo, &["--allow", "view"], views())[1..4], ["private\n"; 3]);
}

#[test]
fn an_edit_shows_its_diff_and_keeps_the_files_mode() {
    let mut repo = repo!();
    let path = repo.write_executable("build", "one\r\ntwo\r\ntwo\r\n");
    let edits = [("one", "1\n1"), ("two", "2"), ("three", "3")];
    let told = told(
        &mut repo,
        &["--allow", "edit"],
        edits.map(|(old, new)| call("edit", json!({"path": "build", "old": old, "new": new}))),
    );
    assert_has(&told[0], &["-one", "+1"]);
    assert_has(&told[1], &["2 times"]);
    assert_has(&told[2], &["not in it"]);
    assert_eq!(repo.read("build"), "1\r\n1\r\ntwo\r\ntwo\r\n");
    assert_eq!(path.metadata().unwrap().permissions().mode() & 0o777, 0o755);
}

#[test]
fn an_edit_tells_nothing_of_a_file_that_view_would_not_show() {
    let mut repo = repo!();
    repo.write(".env", "PIN=1234\nMODE=a\n");
    let edit = |old| call("edit", json!({"path": ".env", "old": old, "new": "MODE=b"}));
    let refusals = told(&mut repo, &[], [edit("PIN=1"), edit("PIN=2")]);
    assert_eq!(refusals[0], refusals[1]);
    assert_eq!(told(&mut repo, &["--allow", "edit"], [edit("MODE=a")]), ["Wrote .env."]);
}

#[test]
fn write_by_name_stays_inside_the_repository() {
    let mut repo = repo!();
    let writes = ["new/file", "../outside", ".git/hooks/pre-commit"]
        .map(|path| call("write", json!({"path": path, "content": ""})));
    let told = told(&mut repo, &["--allow", "write"], writes);
    assert!(repo.has("new/file") && !repo.has("../outside") && !repo.has(".git/hooks/pre-commit"));
    assert_has(&told[1], &["--allow all"]);
}

#[test]
fn a_masked_secret_is_not_written_over_the_real_one() {
    let mut repo = repo!();
    repo.write("config", "token=value-of-the-token\n");
    repo.set("ACME_TOKEN", "value-of-the-token");
    let shown = "token=[masked:ACME_TOKEN]\n";
    let calls = [call("view", json!({"path": "config"})), call("write", json!({"path": "config", "content": shown}))];
    let told = told(&mut repo, &["--allow", "write"], calls);
    assert_eq!(told[0], shown);
    assert_has(&told[1], &["was not changed"]);
    assert_eq!(repo.read("config"), "token=value-of-the-token\n");
}

#[test]
fn no_window_or_diff_shows_part_of_a_secret() {
    let mut repo = repo!();
    let key = "-----BEGIN KEY-----\nhidden one\nhidden two\nhidden three\n-----END KEY-----";
    repo.set("DEPLOY_PRIVATE_KEY", key);
    repo.write("config", format!("{key}\nport=1\nhost=a\n"));
    // The key lies across the end of the first page.
    repo.write("long", format!("{}{key}\n", "x".repeat(19_770)));
    let edit = |old, new| call("edit", json!({"path": "config", "old": old, "new": new}));
    let calls = [
        call("view", json!({"path": "config", "offset": 2, "limit": 2})),
        edit("port=1", "port=2"),
        edit("BEGIN", "START"),
        call("view", json!({"path": "long"})),
        call("view", json!({"path": "long", "offset": 2})),
        call("write", json!({"path": "long", "content": ""})),
    ];
    let endpoint = script(&mut repo, calls);
    let outcome = go(&repo, &["--allow", "edit,write"]);
    let told = endpoint.told();
    assert!(!outcome.stderr.contains("hidden") && !told.concat().contains("hidden"), "{told:?}");
    assert_eq!(told[0], "port=1\nhost=a\n");
    assert_has(&told[1], &["[masked:DEPLOY_PRIVATE_KEY]", "+port=2"]);
    assert_eq!(repo.read("config"), format!("{key}\nport=2\nhost=a\n"));
}

#[test]
fn an_edit_of_every_match_spares_a_secret() {
    let mut repo = repo!();
    repo.set("ACME_TOKEN", "value-of-the-token");
    repo.write("config", "token=value-of-the-token\n");
    let edit = call("edit", json!({"path": "config", "old": "token", "new": "key", "all": true}));
    assert_has(&told(&mut repo, &["--allow", "edit"], [edit])[0], &["part of a secret"]);
    assert_eq!(repo.read("config"), "token=value-of-the-token\n");
}

#[test]
fn all_of_a_minified_file_can_be_viewed() {
    let mut repo = repo!();
    let text = format!(r#"{{"a":"{}"}}"#, "x€".repeat(12_500));
    repo.write("min.json", &text);
    let pages =
        told(&mut repo, &[], [1, 2, 3].map(|offset| call("view", json!({"path": "min.json", "offset": offset}))));
    assert!(pages[0].ends_with("offset=2.]") && pages[1].ends_with("offset=3.]") && pages[2].ends_with("\"}"));
    assert_eq!(pages.iter().map(|page| page.lines().next().unwrap()).collect::<String>(), text);
}

#[test]
fn a_folders_path_is_not_written_as_a_file() {
    let mut repo = repo!();
    repo.write("src/a", "");
    let writes =
        ["dir/", "dir/.", "dir/sub//", "src", "~"].map(|path| call("write", json!({"path": path, "content": "x"})));
    for refusal in told(&mut repo, &["--allow", "write"], writes) {
        assert_has(&refusal, &["names a folder"]);
    }
    assert!(!repo.has("dir") && !repo.has("~"));
}

#[test]
fn a_mask_is_not_written_into_another_file() {
    let mut repo = repo!();
    repo.set("ACME_TOKEN", "tok_0123456789abcdef").write("old.txt", "key=none\n");
    let steps = [
        call("write", json!({"path": "new.txt", "content": "key=[masked:ACME_TOKEN]"})),
        call("edit", json!({"path": "old.txt", "old": "none", "new": "[masked:ACME_TOKEN]"})),
        call("write", json!({"path": "new.txt", "content": "masked by an earlier run: [masked:HOME]"})),
        call("write", json!({"path": "docs.txt", "content": "A secret shows as [masked:NAME]."})),
    ];
    let told = told(&mut repo, &["--allow", "all"], steps);
    told[..3].iter().for_each(|said| assert_has(said, &["was not changed", "only stands for a secret"]));
    assert_eq!((repo.has("new.txt"), repo.read("old.txt").as_str(), repo.has("docs.txt")), (false, "key=none\n", true));
}

#[test]
fn a_corrected_command_runs_in_the_same_turn_with_the_permission_of_its_call() {
    let mut repo = repo!();
    repo.tool("test", &["@rest args Files", "@replaces npm test"], r#"printf '<%s>' "$@""#);
    let typed = || [call("shell", json!({"command": "F='a b'; npm test -- \"$F\" -t x | tr x y"}))];
    let told_then = told(&mut repo, &["--allow", "shell,test"], typed());
    assert_has(&told_then[0], &["`toolbang call test -- \"$F\" -t x` ran", "\n<a b><-t><y>"]);
    let told_then = told(&mut repo, &["--allow", "shell"], typed());
    assert_has(&told_then[0], &["Not run", "--allow test"]);
    assert!(!told_then[0].contains(" ran"));
}
