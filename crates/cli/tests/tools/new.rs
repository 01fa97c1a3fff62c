use toolbang_testkit::{Repo, assert_has, repo};

const LANGUAGES: [&str; 4] = ["bash", "python", "node", "typescript"];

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

/// Makes a tool that wraps `command`, and calls it with `words`.
fn wrap_and_call(repo: &Repo, name: &str, language: &str, command: &[&str], words: &[&str]) -> String {
    repo.run(&[&["new", name, "--lang", language, "--"], command].concat()).success();
    repo.run(&[&["call", name, "--"], words].concat()).success()
}

#[test]
fn a_wrapper_hands_on_words_and_finds_the_programs_of_node_packages() {
    let repo = repo!();
    repo.write("package.json", r#"{"type": "commonjs", "scripts": {"test": "show"}}"#);
    repo.write_executable("node_modules/.bin/show", "#!/bin/sh\nprintf '<%s>' \"$@\" \"$(cat)\"\n");
    let words = ["--version", "", "$(touch ran) x"];
    let expected = "<--version><><$(touch ran) x><>";
    for language in LANGUAGES {
        assert_eq!(wrap_and_call(&repo, language, language, &["show"], &words), expected);
    }
    assert_eq!(wrap_and_call(&repo, "line", "bash", &["cd . && show"], &words), expected);
    assert!(wrap_and_call(&repo, "test", "bash", &["npm", "test"], &words).ends_with(expected));
    repo.run(&["check", "--strict"]).success();
}

#[test]
fn a_wrapper_takes_no_words_that_would_be_lost_or_run() {
    let repo = repo!();
    for (name, command) in [("a", &["ls | tail"][..]), ("b", &["ssh", "host", "ls"]), ("c", &["ls; X=1"])] {
        repo.run(&[&["new", name, "--"], command].concat()).success();
        assert!(!repo.read(format!(".agents/tools/{name}")).contains("@rest"), "{command:?}");
    }
}

#[test]
fn a_python_projects_own_programs_go_through_its_manager() {
    for (lock_file, manager, run) in [("uv.lock", "uv", "run"), ("poetry.lock", "poetry", "run --")] {
        let mut repo = repo!();
        repo.write(lock_file, "[[package]]\nname = \"pytest\"\n");
        let stand_in = repo.write_executable(format!("bin/{manager}"), "#!/bin/sh\necho \"$*\"\n");
        repo.set("PATH", format!("{}:{}", stand_in.parent().unwrap().display(), std::env::var("PATH").unwrap()));
        assert_eq!(
            wrap_and_call(&repo, "test", "bash", &["pytest", "-q"], &["a.py"]),
            format!("{run} pytest -q a.py\n")
        );
        assert_eq!(wrap_and_call(&repo, "own", "bash", &[manager, "run", "pytest"], &[]), "run pytest\n");
        assert_eq!(wrap_and_call(&repo, "other", "bash", &["echo", "a"], &[]), "a\n");
        repo.run(&["new", "greet", "--lang", "python"]).success();
        assert!(repo.run(&["call", "greet"]).success().starts_with(&format!("{run} python /")));
    }
}

#[test]
fn typescript_runs_on_what_the_project_uses() {
    for (file, text, expected) in [
        ("bun.lock", "", "#!/usr/bin/env bun\n"),
        ("deno.json", "{}", "#!/usr/bin/env -S deno run "),
        ("package.json", r#"{"devDependencies": {"tsx": "*"}}"#, " --import=tsx "),
    ] {
        let repo = repo!();
        repo.write(file, text);
        repo.run(&["new", "greet", "--lang", "typescript"]).success();
        assert_has(&repo.read(".agents/tools/greet"), &[expected]);
    }
}

#[test]
fn typescript_may_use_types_on_node_in_either_module_system() {
    for module_system in ["commonjs", "module"] {
        let repo = repo!();
        repo.write("package.json", format!(r#"{{"type": "{module_system}"}}"#));
        repo.run(&["new", "greet", "--lang", "typescript"]).success();
        assert_has(&repo.read(".agents/tools/greet"), &["{ name: string }"]);
        let outcome = repo.run(&["call", "greet"]);
        assert_eq!(outcome.stderr, "");
        assert_eq!(outcome.success(), "Hello, world!\n");
    }
}
