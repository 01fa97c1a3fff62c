use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use toolbang_guard::{GuardSettings, Pattern, PhantomFinder, TextKind, Verdict};
use toolbang_shell::{open_command, possible_variables, script_inputs, ships};

use crate::project::Project;

#[test]
fn what_is_too_long_or_too_deep_goes_unjudged() {
    let project = Project::new().tool("test", &["@replaces npm test"]);
    let nested = |open: &str, close: &str| format!("{}npm test{}", open.repeat(5000), close.repeat(5000));
    for line in [
        "npm test; ".repeat(110_000),
        nested("echo $(", ")"),
        nested("( ", " )"),
        nested("env ", ""),
        nested("eval ", ""),
    ] {
        let judgement = project.guard().judge(&line);
        assert_eq!((judgement.verdict(), judgement.complete), (Verdict::Pass, false), "{}", &line[..20]);
    }
    project.denies("call test", &[&format!("{}npm test", "true && ".repeat(500))]);
}

fn runner() -> TestRunner {
    TestRunner::new(Config { cases: 400, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() })
}

fn shell_like() -> impl Strategy<Value = String> {
    let pieces = [
        "npm test", "npx ", "uvx ", "a-b", "@", "é", " ", "\n", "\r", "\\", "'", "\"", "`", "$(", ")", "${", "}",
        "<<E", "E", ";", "&&", "|", "#", ">", "-c", "--", "sh ", "cd ", "=", "\0", "```",
    ];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..14).prop_map(|pieces| pieces.concat())
}

#[test]
fn no_text_panics_and_every_span_is_in_the_text() {
    let project = Project::new().tool("test", &["@replaces npm test"]);
    let (guard, finder) = (project.guard(), PhantomFinder::new(&project.workspace(), &GuardSettings::default()));
    let property = |text: String| {
        let _ = (guard.judge(&text), Pattern::parse(&text));
        let _ = (ships("x", &text), possible_variables(&text), open_command(&text));
        let kinds = [TextKind::Shell, TextKind::Markdown, TextKind::Code];
        let phantoms = kinds.into_iter().flat_map(|kind| finder.in_text(&text, kind)).map(|phantom| phantom.span);
        for span in phantoms.chain(script_inputs(&text).variables.into_iter().map(|read| read.span)) {
            prop_assert!(text.get(span).is_some());
        }
        Ok(())
    };
    runner().run(&shell_like(), property).expect("no counterexample");
}

#[test]
fn quoted_text_is_never_stopped() {
    let project = Project::new().tool("test", &["@replaces npm test"]);
    let guard = project.guard();
    let property = |text: String| {
        let quoted = format!("echo '{}'", text.replace('\'', r"'\''"));
        let document = format!("cat > notes <<'END'\n{text}\nEND");
        for line in [quoted, document] {
            prop_assert_eq!(guard.judge(&line).verdict(), Verdict::Pass, "{}", line);
        }
        Ok(())
    };
    runner().run(&shell_like(), property).expect("no counterexample");
}
