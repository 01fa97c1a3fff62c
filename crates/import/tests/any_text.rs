//! Whatever a task file holds, looking does not panic and every script is a sound tool.
#![cfg(test)]

use std::collections::HashSet;
use std::fs;
use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use toolbang_tools::{Environment, Workspace, header, name_problem};

const SAMPLES: [(&str, &str); 9] = [
    (
        "pyproject.toml",
        "[tool.poe.tasks]\np = {cmd = 'x $a', args = ['a', {name = 'b', multiple = true}]}\n[tool.pdm.scripts]\nq = 'y {args} z'\n",
    ),
    ("deno.json", r#"{"tasks": {"d": {"command": "kubectl apply -f x", "dependencies": ["e*"]}, "e": "vitest"}}"#),
    ("composer.json", r#"{"scripts": {"c": ["@php x", "@f"], "f": "sh tools/release.sh"}}"#),
    ("package.json", r#"{"scripts": {"a:b": "x 'y'", "deploy": "z"}}"#),
    (
        "justfile",
        "# Doc\n[arg('x', long, short, pattern='a|b')]\na x='a' y=(z) *r: (b x)\n  echo \"{{x}}\" {{r}}\nb $x:\n",
    ),
    ("Makefile", "X ?= 1 # Ex\n.PHONY: a ## Doc\na b: c\n\techo '$(X)' ${Y}\ndefine HELP\n# Doc\nendef\nc: ; d\n"),
    (
        "Taskfile.yml",
        "tasks:\n  a:\n    requires: {vars: [{name: X, enum: [p, q]}]}\n    cmd: b {{.Y | default \"1\"}}\n",
    ),
    (
        "mise.toml",
        "[tasks.a]\nusage = '''\nflag \"-x <x>\" default=\"1\"\narg \"[y]\"\n'''\nrun = 'b {{arg(name=\"z\")}}'\n",
    ),
    ("bin/a", "#!/usr/bin/env -S bash -e\n\"\"\"Doc\"\"\"\n/* Doc */\n"),
];

const NOISE: [&str; 24] = [
    "\n",
    "\t",
    " ",
    "\"",
    "'",
    "`",
    "\\",
    "$",
    "(",
    ")",
    "{{",
    "}}",
    "[",
    "]",
    ":",
    "=",
    "#",
    "|",
    "*",
    "-",
    "é",
    "\r",
    "@readonly",
    "\u{1b}",
];

proptest! {
    #![proptest_config(Config { cases: 300, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_script_is_a_sound_tool(edits in prop::collection::vec((0..200_usize, prop::sample::select(&NOISE[..])), 0..4)) {
        let root = tempfile::tempdir().unwrap();
        fs::create_dir(root.path().join("bin")).unwrap();
        for (file, sample) in SAMPLES {
            let mut text = sample.to_owned();
            for (at, noise) in &edits {
                text.insert_str(text.floor_char_boundary(at % text.len()), noise);
            }
            fs::write(root.path().join(file), text).unwrap();
        }

        let workspace = Workspace::discover(root.path(), Environment::current()).unwrap();
        let mut names = HashSet::new();
        let mut scripts = String::new();
        for candidate in toolbang_import::survey(&workspace, &workspace.top, &[]).candidates {
            let parsed = header::parse(&candidate.script);
            prop_assert!(name_problem(&candidate.name, &[]).is_none() && names.insert(candidate.name.to_lowercase()));
            prop_assert!(parsed.blockers.is_empty() && parsed.remarks.is_empty(), "{}", candidate.script);
            prop_assert!(!parsed.header.readonly && !candidate.script.contains(|c: char| c.is_control() && c != '\n'));
            scripts.push_str(&candidate.script);
        }
        prop_assert!(Command::new("bash").args(["-n", "-c", &scripts]).status().unwrap().success(), "{scripts}");
    }
}
