//! Services, `tool_output` and `stop_tool` in the agent.

use serde_json::json;
use toolbang_testkit::{assert_has, is_alive, repo};

use crate::endpoint::{Step, call};
use crate::told;
use crate::wire::ModelReply;

#[test]
fn the_shells_output_can_be_read_unasked() {
    let calls = [
        call("shell", json!({"command": "seq 100000"})),
        call("tool_output", json!({"name": "shell", "pattern": "^54321$"})),
    ];
    assert_has(&told(&mut repo!(), &["--allow", "shell"], calls)[1], &["54321:54321"]);
}

#[test]
fn the_calls_of_one_reply_keep_their_order_and_a_service_ends_with_the_run() {
    let mut repo = repo!();
    repo.tool("dev", &["@service up"], "echo $$ > pid; sleep .2; echo up; sleep 300");
    let (dev, range) = (r#"{"name": "dev"}"#, r#"{"name": "dev", "offset": 1}"#);
    let reply = ModelReply::default().call("dev", "{}").call("tool_output", range).call("stop_tool", dev);
    let told = told(&mut repo, &["--allow", "dev"], [Step::Reply(reply.call("dev", "{}"))]);
    for (told, expected) in told.iter().zip(["is ready", "is running.\nup\n", "was stopped", "is ready"]) {
        assert_has(told, &[expected]);
    }
    assert_eq!(told.len(), 4);
    assert!(!is_alive(repo.pid_in("pid")));
}
