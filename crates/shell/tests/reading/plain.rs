use std::process::Command;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use toolbang_shell::plain_pipelines;

#[test]
fn pipelines_and_their_words_are_told_apart() {
    let read = plain_pipelines("a 'b c'd 2>&1 | e \"f|g\" &&\n h;").expect("a plain line");
    assert_eq!(read, [vec![vec!["a", "b cd"], vec!["e", "f|g"]], vec![vec!["h"]]]);
}

#[test]
fn any_other_syntax_is_given_up() {
    let endings = [
        "$x",
        "\"$x\"",
        "$(b)",
        "`b`",
        "\"`b`\"",
        "$'b'",
        "<(b)",
        "*",
        "?",
        "[b]",
        "{b,c}",
        "~",
        "=b",
        "> b",
        ">> b",
        "< b",
        "<<b",
        "<<< b",
        "2> b",
        "2>&1b",
        "12>&1",
        "2>&1 >b",
        "&> b",
        "&",
        "& b",
        "2>&1 &",
        "|& b",
        "|",
        "&&",
        "||",
        ";; b",
        "; ; b",
        "\n| b",
        "# b",
        "\\\nb",
        "\\;",
        "'b",
        "\"b\\\" c \"",
        "'b\\'",
        "\"!b\"",
        "(b)",
        "\rb",
        "\u{a0}b",
        "'\u{1b}'",
        "\0",
    ];
    for ending in endings {
        assert_eq!(plain_pipelines(&format!("a {ending}")), None, "{ending:?}");
    }
    assert_eq!(plain_pipelines(" "), None);
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn bash_passes_the_same_words(words in r#"([a=é-]|2|2>&1| |\t|'[a "$\\*;#]{0,3}'|"[a '\\*;#~]{0,3}"|[*~{}#\\]){1,6}"#) {
        let line = format!("printf '<%s>' start {words}");
        if let Some(read) = plain_pipelines(&line) {
            let printed = Command::new("bash").args(["-c", &line]).output()?.stdout;
            prop_assert_eq!(String::from_utf8_lossy(&printed), format!("<{}>", read[0][0][2..].join("><")));
        }
    }
}
