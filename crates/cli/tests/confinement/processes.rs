//! A confined tool gets its input, and gives its output and status, as any other does.

use serde_json::json;
use toolbang_testkit::{assert_has, eventually};

use crate::{call, project};

#[test]
#[ignore = "needs a sandbox"]
fn arguments_arrive_whole() {
    let repo = project();
    repo.tool("t", &["@readonly", "@param text string Any", "@rest words"], r#"wc -c; echo "$# [$1] [$2] $PWD""#);
    let mut words = vec!["a b", ""];
    words.resize(10_000, "--bind");
    let arguments = json!({"text": "x".repeat(300_000), "words": words});
    let told = repo.serve().call("t", arguments.clone()).success();
    assert_has(&told, &[&arguments.to_string().len().to_string(), &format!("10000 [a b] [] {}", repo.root.display())]);
}

#[test]
#[ignore = "needs a sandbox"]
fn status_and_streams_are_the_tools_own() {
    let repo = project();
    repo.tool("t", &["@readonly"], r"printf '\0out'; echo err >&2; yes | head -1 >/dev/null; exit 3");
    let outcome = repo.run(&["call", "t"]);
    assert_eq!((outcome.status, outcome.stdout.as_str(), outcome.stderr.as_str()), (3, "\0out", "err\n"));
    repo.tool("t", &["@readonly"], "kill -TERM $$");
    assert_eq!(repo.run(&["call", "t"]).status, 143);
    repo.script("t", "#!/nowhere/sh\n# @description Cannot start.\n# @readonly\n");
    assert_has(&repo.run(&["call", "t"]).failure(), &["the interpreter `/nowhere/sh` was not found"]);
}

#[test]
#[ignore = "needs a sandbox"]
fn a_filter_gets_to_finish_and_a_trap_to_clean_up() {
    let repo = project();
    assert_eq!(call(&repo, &["@readonly"], "exec > >(sleep 0.2; sort); echo b; echo a").success(), "a\nb");
    let body = "trap 'sleep 0.2; touch dist/cleaned; exit' TERM; sleep 30 & wait";
    assert_has(&call(&repo, &["@readonly", "@timeout 1s"], body).failure(), &["Timed out"]);
    assert!(repo.has("dist/cleaned"));
}

#[test]
#[ignore = "needs a sandbox"]
#[cfg(target_os = "linux")]
fn nothing_outlives_the_call_or_reaches_another_process() {
    let repo = project();
    let body = "setsid flock dist/a.txt sh -c 'touch dist/held; sleep 60' >/dev/null 2>&1 &
        until [ -e dist/held ]; do sleep 0.01; done";
    call(&repo, &["@readonly"], body).success();
    eventually("the lock is free", || (repo.shell("flock --nonblock dist/a.txt true").status == 0).then_some(()));
    call(&repo, &["@readonly"], &format!("kill -0 {}", std::process::id())).failure();
}

#[test]
#[ignore = "needs a sandbox"]
fn toolchains_are_told_what_they_would_not_notice() {
    let mut repo = project();
    repo.set("PIP_RETRIES", "7");
    let show = r#"echo "${CARGO_NET_RETRY-}${UV_OFFLINE-} $PIP_RETRIES ${JAVA_TOOL_OPTIONS/$TMPDIR/here}|""#;
    assert_eq!(call(&repo, &["@readonly"], show).success(), "01 7 |");
    repo.write("pom.xml", "");
    assert_eq!(call(&repo, &["@readonly", "@network"], show).success().trim(), r#"7 -Djava.io.tmpdir="here" |"#);
}
