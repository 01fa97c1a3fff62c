use toolbang_testkit::{assert_has, repo};

#[test]
fn a_problem_is_underlined_with_its_fix() {
    let repo = repo!();
    repo.tool("t", &["@param name string Who"], "echo \"$OCTOMIND_PARAM_NAEM\"");
    let outcome = repo.run(&["check"]);
    let expected = "error: OCTOMIND_PARAM_NAEM is never set, as no `@param` declares it
 --> .agents/tools/t:5:8
  |
5 | echo \"$OCTOMIND_PARAM_NAEM\"
  |        ^^^^^^^^^^^^^^^^^^^
  |
  = help: did you mean OCTOMIND_PARAM_NAME?

1 tool, 1 error, 0 warnings.
";
    assert_eq!((outcome.status, outcome.stdout.as_str()), (1, expected));
    let problem = &repo.run(&["check", "--json"]).json()["problems"][0];
    assert_eq!((problem["line"].as_u64(), problem["column"].as_u64()), (Some(5), Some(8)));
}

#[test]
fn each_kind_of_mistake_is_found() {
    let long = "word ".repeat(250);
    let cases: [(&str, &[&str], &str, i32, &str); 15] = [
        ("t", &["@destrutive"], "true", 1, "counts as destructive"),
        ("t", &["@param n intger N"], "true", 0, "did you mean `integer`"),
        ("t", &["@param env string Target (staging|production)"], "true", 0, "`staging|production`"),
        ("t", &["@param n integer How many (default: 5)"], "true", 0, "`integer=5`"),
        ("t", &[&long], "true", 0, "1,024"),
        (&"n".repeat(41), &[], "true", 0, "40 characters"),
        ("t", &[], "curl -H \"$ACME_TOKEN\"", 0, "`@secret ACME_TOKEN`"),
        ("t", &[], "echo $REGION", 0, "`@env REGION`"),
        ("deploy", &[], "true", 0, "`@destructive`"),
        ("t", &[], "# @readonly\ntrue", 1, "below the end of the header"),
        ("t", &["@param name string N"], "echo \"$1\"", 1, "$OCTOMIND_PARAM_NAME"),
        ("t", &["@timeout soon"], "true", 1, "not a timeout"),
        ("t", &["@param a[] list"], "true", 1, "not a parameter name"),
        ("t", &["@replaces 'open"], "true", 1, "cannot use this pattern"),
        ("t", &[], "npx react-codeshift src", 1, "react-codeshift"),
    ];
    for (name, tags, body, status, advice) in cases {
        let repo = repo!();
        repo.tool(name, tags, body);
        let outcome = repo.run(&["check"]);
        assert_has(&outcome.stdout, &[advice]);
        assert_eq!((outcome.status, repo.run(&["check", "--strict"]).status), (status, 1), "{}", outcome.stdout);
    }
}

#[test]
fn other_languages_are_read_too() {
    let repo = repo!();
    repo.script("py", "#!/usr/bin/env python3\n# @desc D.\nimport os\nos.environ['OCTOMIND_PARAM_X']\nos.environ['SET'] = '1'\n# os.getenv('OLD')\n");
    repo.script("js", "#!/usr/bin/env node\n// @desc D.\nconsole.log(process.env.API_KEY, process.env[name])\nconst { REGION = 1 } = process.env\n");
    assert_has(
        &repo.run(&["check"]).stdout,
        &["OCTOMIND_PARAM_X is never set", "`@secret API_KEY`", "`@env REGION`", "1 error, 2 warnings"],
    );
}

#[test]
fn sound_scripts_raise_nothing() {
    let repo = repo!();
    let body = "# @param $1 a shdoc comment\ngreet() { echo \"$1\"; }\nlocal_value=1\nawk '{print $1}' \"$HOME/$REGION\"\ngreet \"$OCTOMIND_PARAM_WHO$local_value\"";
    repo.tool("t", &["@param who string Who", "@env REGION"], &format!("set -e\n{body}"));
    assert_eq!(repo.run(&["check", "--strict"]).success(), "1 tool, no problems.\n");
}

#[test]
fn instructions_skills_and_settings_are_checked() {
    let repo = repo!();
    repo.write("AGENTS.md", "Run `npx invented-linter` first.\n");
    repo.write(".agents/skills/fix/SKILL.md", "---\nname: fix\ndescription: Fixes.\n---\nSee the notes.\n");
    repo.write(".agents/skills/fix/notes/more.md", "```sh\nuvx invented-fixer\n```\n");
    repo.write(".agents/toolbang.toml", "[servers.db]\ncomand = 'x'\n");
    let outcome = repo.run(&["check"]);
    assert_has(&outcome.stdout, &["AGENTS.md:1", "invented-linter", "more.md:2", "toolbang.toml:2", "comand"]);
    assert_eq!(outcome.status, 1);
}

#[test]
fn fix_mends_how_a_file_was_saved_and_nothing_else() {
    let repo = repo!();
    repo.write(".agents/tools/t", b"\xef\xbb\xbf#!/bin/sh\r\n# @desc D.\r\necho hi # caf\xe9\r\n");
    repo.git(&["add", "."]);
    let staged = repo.git(&["rev-parse", ":.agents/tools/t"]);
    let outside = repo.write(repo.home.join("script"), "#!/bin/sh\r\n# @desc D.\r\n");
    assert_has(&repo.run(&["check"]).stdout, &["not executable", "CRLF", "BOM"]);
    repo.run(&["check", "--fix"]).success();
    assert_eq!(
        std::fs::read(repo.root.join(".agents/tools/t")).unwrap(),
        b"#!/bin/sh\n# @desc D.\necho hi # caf\xe9\n"
    );
    assert_eq!(repo.shell(".agents/tools/t").success(), "hi\n");
    assert!(repo.git(&["ls-files", "--stage"]).starts_with(&format!("100755 {}", staged.trim())));

    std::os::unix::fs::symlink(&outside, repo.root.join(".agents/tools/link")).unwrap();
    assert_eq!(repo.run(&["check", "--fix"]).status, 1);
    assert!(repo.read(outside).contains('\r'));
}

#[test]
fn a_parameter_that_is_read_in_a_way_that_can_fail_gets_a_warning() {
    let tags = ["@param only string O", "@param *who string W", "@param n int=1 N", "@param *paths string[] P"];
    for (body, fix) in [
        (r#"set -eu; echo "$OCTOMIND_PARAM_ONLY""#, Some("`${OCTOMIND_PARAM_ONLY:-}`")),
        ("ls $OCTOMIND_PARAM_PATHS", Some("`@rest paths`")),
        (r#"set -eu; echo "${OCTOMIND_PARAM_ONLY:-}" "$OCTOMIND_PARAM_WHO" "$OCTOMIND_PARAM_N""#, None),
        (r#"echo "$OCTOMIND_PARAM_ONLY"; jq -r '.[]' <<< "$OCTOMIND_PARAM_PATHS""#, None),
    ] {
        let repo = repo!();
        repo.tool("t", &tags, body);
        assert_has(&repo.run(&["check"]).success(), &[fix.unwrap_or("no problems")]);
    }
}

#[test]
fn every_problem_of_a_large_file_has_its_own_place() {
    let repo = repo!();
    repo.write(
        "AGENTS.md",
        format!("{}é {}", "Run `npx invented-one`.\n".repeat(2000), "`npx invented-two` ".repeat(500)),
    );
    let report = repo.run(&["check", "--json"]).json();
    let place = |index: usize| ["line", "column"].map(|key| report["problems"][index][key].as_u64().unwrap());
    assert_eq!([place(0), place(1999), place(2499)], [[1, 10], [2000, 10], [2001, 8 + 499 * 19]]);
}
