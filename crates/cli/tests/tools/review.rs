//! What `trust` shows before it asks, and the ways that lead there.

use toolbang_testkit::{Repo, assert_has, repo};

fn review(repo: &Repo) -> String {
    repo.run(&["trust"]).stdout
}

#[test]
fn a_new_file_is_shown_whole_and_a_changed_one_as_a_diff() {
    let repo = repo!();
    let body = |last: &str| format!("echo first\n{}echo {last}", "true\n".repeat(9));
    for name in ["look", "same"] {
        repo.tool(name, &["@readonly"], &body("old"));
    }
    for name in ["edited", "gone", "kept"] {
        repo.write(format!(".agents/tools/lib/{name}.sh"), format!("echo {name}\n"));
    }
    let first = review(&repo);
    assert_has(&first, &["look  new tool", "  │ echo first\n", "lib/gone.sh  new helper file"]);
    assert_eq!(first.matches("│ echo kept").count(), 1);
    repo.run(&["trust", "look", "same"]).success();

    repo.tool("look", &["@readonly"], &body("new"));
    repo.shell("cd .agents/tools/lib; echo 'echo more' >>edited.sh; mv gone.sh moved.sh").success();
    let second = review(&repo);
    assert_has(&second, &["- │ echo old\n+ │ echo new\n", "  │ echo edited\n+ │ echo more\n", "as you trusted it"]);
    assert_has(&second, &["lib/gone.sh  removed", "lib/moved.sh  new"]);
    assert!(!second.contains("echo first") && !second.contains("kept"), "{second}");

    // The other tool's trust is still in the old helper files.
    repo.run(&["trust", "look"]).success();
    assert_has(&review(&repo), &["same  changed tool", "+ │ echo more\n"]);
}

#[test]
fn copies_are_private_and_go_with_the_trust() {
    let repo = repo!();
    let copies = || repo.shell("cat ~/.local/share/toolbang/*/*/trusted-copies.json").success();
    for word in ["first", "second"] {
        repo.tool("look", &["@readonly"], word);
        repo.run(&["trust", "look"]).success();
    }
    assert!(copies().contains("second") && !copies().contains("first"));
    assert_has(&repo.shell("ls -l ~/.local/share/toolbang/*/*/trusted-copies.json").success(), &["-rw-------"]);
    repo.run(&["trust", "--revoke"]).success();
    assert!(!copies().contains("second"));

    repo.run(&["trust", "look"]).success();
    repo.shell("echo '{' >~/.local/share/toolbang/*/*/trusted-copies.json").success();
    repo.tool("look", &["@readonly"], "third");
    assert_has(&review(&repo), &["look  changed tool", "  │ #!/usr/bin/env bash\n", "  │ third\n"]);
    repo.run(&["trust", "look"]).success();
}

#[test]
fn it_says_what_each_tool_may_do_and_what_the_network_risks() {
    let repo = repo!();
    repo.tool("lint", &["@writes ."], "true");
    repo.tool("test", &["@writes ."], "true");
    repo.tool("plain", &[], "true");
    let risk = ["network (api)", "read all that you can", "send it anywhere, unasked"];
    let text = review(&repo);
    assert_has(&text, &["lint, test: ", "It may write in the repository, with no network.", "anything that you can"]);
    assert!(!text.contains(risk[1]));
    repo.tool("api", &["@readonly", "@network", "@secret *API_TOKEN"], "true");
    for text in [review(&repo), repo.run(&["trust", "api"]).success()] {
        assert_has(&text, &risk);
        assert_has(&text, &["and use the network. It gets API_TOKEN."]);
    }
}

#[test]
fn no_character_can_hide_part_of_a_script() {
    let repo = repo!();
    let hidden = "\r\u{8}\u{1b}\0\u{7f}\u{85}\u{9b}\u{a0}\u{ad}\u{200b}\u{202e}\u{2028}\u{2066}\u{3164}\u{fe0f}\u{feff}\u{e0041}";
    repo.tool("look", &["@readonly"], &format!("echo 'é 語' # {hidden}"));
    repo.write(".agents/tools/a\n\u{1b}[2K.sh", b"echo \xff\r\n");
    repo.write(".agents/tools/image.png", [0; 500]);
    repo.write(".agents/tools/long.sh", "\n".repeat(3000));
    let text = review(&repo);
    assert!(!text.contains(|c| hidden.contains(c)), "{text:?}");
    assert_has(
        &text,
        &[&format!("echo 'é 語' # {}\n", hidden.escape_default()), r"a\n\u{1b}[2K.sh", "echo \u{fffd}\\r\n"],
    );
    assert_has(&text, &["it is not text", "too many lines", "2 files that could not be shown"]);
}

#[test]
fn a_reader_without_a_terminal_gets_no_secret() {
    let mut repo = repo!();
    repo.set("API_TOKEN", "k3y-0f-the-t3am-9911");
    repo.tool("api", &["@secret API_TOKEN"], "echo k3y-0f-the-t3am-9911");
    let text = review(&repo);
    assert!(text.contains("│ echo ") && !text.contains("t3am"), "{text}");
}

#[test]
fn init_and_import_lead_to_trust() {
    let repo = repo!();
    repo.write("Makefile", "test:\n\ttrue\n");
    let hint = "run `toolbang trust`";
    assert!(!repo.run(&["import", "--dry-run"]).stderr.contains(hint));
    assert_has(&repo.run(&["import", "test"]).stderr, &[hint]);
    assert_has(&repo.run(&["init", "--client", "claude"]).stderr, &[hint]);
    for (answer, outcome) in [("\r", "nothing was trusted"), ("y\r", "Trusted 1 tool.")] {
        let mut terminal = repo.terminal(&["init", "--client", "claude"]);
        terminal.expect("make");
        terminal.expect("[y/N]");
        terminal.press(answer);
        terminal.expect(outcome);
        assert_eq!(terminal.wait(), 0);
    }
    assert_eq!(repo.terminal(&["init", "--client", "claude"]).wait(), 0);
    assert!(!repo.run(&["init", "--client", "claude"]).stderr.contains(hint));
}
