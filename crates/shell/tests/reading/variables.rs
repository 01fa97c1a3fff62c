use std::process::Command;

use toolbang_shell::{possible_variables, script_inputs};

/// Bash itself says whether each script ends for want of `X`.
#[test]
fn a_read_fails_if_unset_exactly_where_bash_stops() {
    for script in [
        "echo $X",
        "set -eu; echo $X",
        "set -euo pipefail; echo \"${X}\"",
        "set -e -o nounset; echo ${#X}",
        "set -o pipefail; echo $X; set -u",
        "set -u; set +u; echo $X",
        "(set -u); echo $X",
        "set -- -u; echo $X",
        "set -u; echo ${X:-} ${X-a} ${X:+--x \"$X\"}",
        "set -u; echo ${X:-} $X",
        "set -u; : \"${X:=a}\"; echo $X",
        "set -u; : \"${X:?give it}\"; echo $X",
        "set -u; X=${X:-a}; echo $X",
        "set -u; [ -n \"$X\" ] && echo yes",
        "set -u; if [ -n \"${X:-}\" ]; then echo $X; fi",
        "set -u; if [ -n \"${X:-}\" ]; then :; fi; echo $X",
        "set -u; if [ -z \"${X:-}\" ]; then exit; fi; echo $X",
        "set -u; if [[ -z ${X:-} ]]; then :; else echo $X; fi",
        "set -u; [[ -n ${X:-} ]] && true && echo $X",
        "set -u; [[ -n ${X:-} ]] && true; echo $X",
        "set -u; [[ -n ${X:-} && $X != a ]]",
        "set -u; test -n \"${X:-}\" || exit; echo $X",
        "set -u; if [[ -v X ]]; then echo $X; fi",
        "set -u; case ${X:-} in a) echo $X;; esac",
    ] {
        let ran = Command::new("bash").args(["-c", script]).env_remove("X").env("LC_ALL", "C").output().expect("bash");
        let stopped = String::from_utf8_lossy(&ran.stderr).contains("unbound variable");
        assert_eq!(script_inputs(script).variables.iter().any(|read| read.fails_if_unset), stopped, "{script}");
    }
}

#[test]
fn the_first_line_can_turn_nounset_on() {
    for (line, fails) in
        [("/bin/sh -eu", true), ("/usr/bin/env -S bash -o nounset", true), ("/usr/bin/env -u A sh", false)]
    {
        assert_eq!(script_inputs(&format!("#!{line}\necho $X")).variables[0].fails_if_unset, fails, "{line}");
    }
}

#[test]
fn an_operand_is_a_value_that_nothing_reads_as_json() {
    let is_operand = |script| script_inputs(script).variables[0].is_operand;
    for script in
        ["ls $X", "exec ls -l \"${X:-}\"", "for p in $X; do :; done", "a=($X)", "curl -s $X", "ls \"${X[@]}\""]
    {
        assert!(is_operand(script), "{script}");
    }
    for script in [
        "echo \"$X\" | jq -r '.[]'",
        "jq -n --argjson x \"$X\" .",
        "printf %s $X",
        "uv run python3 x.py \"$X\"",
        "./tool.mjs \"$X\"",
        "curl -d \"$X\" url",
        "curl --data-raw \"{\\\"a\\\": $X}\" url",
        "cat <<<\"$X\"",
        "[ -n \"$X\" ]",
        "a=$X",
        "ls ${X//,/ }",
        "items() { jq -r '.[]' <<<\"$1\"; }; items \"$X\"",
    ] {
        assert!(!is_operand(script), "{script}");
    }
}

#[test]
fn a_recipe_may_read_what_it_has_not_set_yet() {
    let code = "A=$A:x; B=1; echo $A $B '$C' # $D\nfor E in $F; do awk '{print $NF}' $E; done; sh -c 'a $G'";
    assert_eq!(possible_variables(code), ["A", "F", "G"]);
    assert_eq!(possible_variables("if ) $A ${B:-}"), ["A", "B"]);
}
