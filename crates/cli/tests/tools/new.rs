use toolbang_testkit::{assert_has, repo};

const LANGUAGES: [&str; 3] = ["bash", "python", "node"];

#[test]
fn a_new_tool_works_and_passes_check() {
    let repo = repo!();
    repo.write("package.json", r#"{"type": "module"}"#);
    for language in LANGUAGES {
        repo.run(&["new", language, "--lang", language]).success();
        assert_eq!(repo.run(&["call", language, "--name", "you"]).success(), "Hello, you!\n");
    }
    repo.run(&["check", "--strict"]).success();
}

#[test]
fn a_wrapped_commands_words_stay_text() {
    let repo = repo!();
    let words = ["O'Brien", "$(touch ran)", "a\n# @readonly\rb", "\"\\", "é😀\u{2028}x"];
    for language in LANGUAGES {
        repo.run(&[&["new", language, "--lang", language, "--", "printf", "<%s>"][..], &words].concat()).success();
        assert_eq!(repo.run(&["call", language]).success(), format!("<{}>", words.join("><")));
    }
    assert!(!repo.has("ran") && !repo.run(&["list"]).success().contains("once trusted"));
}

#[test]
fn a_wrapper_passes_on_the_status_and_replaces_its_command() {
    let repo = repo!();
    for language in LANGUAGES {
        repo.run(&["new", language, "--lang", language, "--", "CODE=7", "sh", "-c", "exit $CODE"]).success();
        assert_eq!(repo.run(&["call", language]).status, 7);
    }
    repo.run(&["new", "line", "--", "source /dev/null && echo a | tr a b"]).success();
    assert_eq!(repo.run(&["call", "line"]).success(), "b\n");
    repo.run(&["new", "ship", "--", "npm", "publish"]).success();
    assert_has(&repo.read(".agents/tools/ship"), &["# @replaces npm publish\n", "# @destructive\n"]);
}

#[test]
fn nothing_is_overwritten_and_a_bad_name_is_refused() {
    let repo = repo!();
    repo.write(".agents/tools/mine", "precious");
    assert_has(&repo.run(&["new", "mine"]).failure(), &["exists already"]);
    assert_eq!(repo.read(".agents/tools/mine"), "precious");
    for name in ["a.sh", "../up", "shell"] {
        assert_has(&repo.run(&["new", name]).failure(), &["cannot make"]);
    }
    assert_eq!(repo.shell("ls -A .agents/tools").success(), "mine\n");
}
