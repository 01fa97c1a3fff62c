//! Chat completions, as the endpoints that imitate the format really send them.

use serde_json::{Value, json};
use toolbang_testkit::{Repo, assert_has, repo};

use crate::endpoint::{Endpoint, Step};
use crate::{events, go, script, told};

const ONE: &str = r#"{"a":"1"}"#;
const TWO: &str = r#"{"a":"2"}"#;

fn echoer() -> Repo {
    let repo = repo!();
    repo.tool("say", &["@param a string=nothing What"], r#"printf %s "$OCTOMIND_PARAM_A" | tee -a said"#);
    repo
}

fn stream(chunks: impl IntoIterator<Item = Value>, ending: &str) -> Step {
    let frames: Vec<_> = chunks.into_iter().map(|chunk| format!("data: {chunk}\n\n")).collect();
    Step::Body { media_type: "text/event-stream", body: frames.concat() + ending }
}

fn plain(body: &Value) -> Step {
    Step::Body { media_type: "application/json", body: format!("{body:#}") }
}

fn piece(index: Option<u64>, id: &str, name: &str, arguments: impl Into<Value>) -> Value {
    let mut piece = json!({"id": id, "function": {"name": name, "arguments": arguments.into()}});
    if let Some(index) = index {
        piece["index"] = index.into();
    }
    piece
}

fn calls(pieces: &[Value], finish_reason: &str) -> Step {
    let chunks = pieces.iter().map(|piece| json!({"choices": [{"delta": {"tool_calls": [piece]}}]}));
    stream(chunks.chain([json!({"choices": [{"delta": {}, "finish_reason": finish_reason}]})]), "data: [DONE]\n\n")
}

#[test]
fn calls_are_told_apart_however_they_are_labelled() {
    let (open, zero, far) = (r#"{"a":"#, Some(0), Some(4_000_000_000));
    let cases = [
        vec![piece(None, "x", "say", ONE), piece(None, "y", "say", TWO)],
        vec![piece(None, "", "say", ONE), piece(None, "", "say", open), piece(None, "", "", r#""2"}"#)],
        vec![piece(zero, "x", "say", ONE), piece(zero, "y", "say", ""), piece(zero, "", "", TWO)],
        vec![piece(zero, "x", "say", ONE), piece(zero, "x", "say", TWO)],
        vec![piece(zero, "x", "say", ""), piece(zero, "y", "say", TWO), piece(zero, "x", "", ONE)],
        vec![piece(zero, "x", "say", open), piece(far, "y", "say", TWO), piece(zero, "x", "say", r#""1"}"#)],
        vec![piece(zero, "x", "say", ONE), piece(zero, "x", "say", ONE), piece(Some(1), "y", "say", TWO)],
        vec![piece(zero, "x", "say", json!({"a": "1"})), piece(Some(1), "y", "say", json!({"a": "2"}))],
    ];
    let mut repo = echoer();
    for pieces in cases {
        assert_eq!(told(&mut repo, &["--allow", "say"], [calls(&pieces, "stop")]), ["1", "2"], "{pieces:?}");
    }
}

#[test]
fn no_call_of_an_incomplete_reply_runs() {
    let mut repo = echoer();
    let pieces = [piece(Some(0), "x", "say", ONE), piece(Some(1), "y", "say", "")];
    let results = told(&mut repo, &["--allow", "say"], [calls(&pieces, "abort"), calls(&pieces, "length")]);
    assert_eq!(results.len(), 2);
    for result in results {
        assert_has(&result, &["did not run", "limit on output tokens"]);
    }
    assert!(!repo.has("said"));
}

#[test]
fn a_null_error_and_a_missing_done_lose_nothing() {
    let deltas = [json!({"content": "he"}), json!({"content": [{"type": "text", "text": "llo"}]})];
    let chunks = deltas.map(|delta| json!({"error": null, "choices": [{"delta": delta, "finish_reason": ""}]}));
    let last = json!({"error": null, "choices": [{"finish_reason": "stop"}], "usage": {"prompt_tokens": 7}});
    let mut repo = repo!();
    let endpoint = script(&mut repo, vec![stream(chunks.into_iter().chain([last]), ""); 2]);
    assert_eq!(go(&repo, &["--format", "text"]).success(), "hello\n");
    assert_eq!(events(&go(&repo, &["--format", "jsonl"]).success())[1]["input_tokens"], 7);
    assert_eq!(endpoint.requests().len(), 2);
}

#[test]
fn an_endpoint_that_does_not_stream_is_understood() {
    let reply = |message| plain(&json!({"choices": [{"message": message, "finish_reason": "stop"}]}));
    let call = reply(json!({"tool_calls": [piece(None, "x", "say", ONE), piece(None, "y", "say", "{")]}));
    let mut repo = echoer();
    let endpoint = script(&mut repo, [call, reply(json!({"content": "hello"}))]);
    assert_eq!(go(&repo, &["--allow", "say", "--format", "text"]).success(), "hello\n");
    assert_eq!(repo.read("said"), "1");
    assert_has(&endpoint.told()[1], &["one whole JSON object"]);
    let streamed: Vec<_> = endpoint.requests().iter().map(|request| request.body["stream"] == true).collect();
    assert_eq!(streamed, [true, false]);

    let message = json!({"content": [{"type": "text", "text": "hi"}], "stop_reason": "end_turn", "usage": {}});
    let endpoint = Endpoint::start(vec![plain(&message); 2]);
    repo.set("ANTHROPIC_API_URL", &endpoint.url).set("ANTHROPIC_API_KEY", "none");
    assert_eq!(go(&repo, &["-m", "anthropic:claude"]).success(), "hi\n");
}

#[test]
fn a_success_that_is_no_reply_fails_with_its_cause() {
    let page = Step::Body { media_type: "text/html", body: "<h1>Sign in</h1>".to_owned() };
    for (step, cause) in [(page, "text/html"), (plain(&json!({"error": "Unexpected endpoint"})), "Unexpected endpoint")]
    {
        let mut repo = repo!();
        let endpoint = script(&mut repo, vec![step; 9]);
        let outcome = go(&repo, &[]);
        assert_eq!((outcome.status, endpoint.requests().len()), (3, 1));
        assert_has(&outcome.stderr, &["check the address", cause]);
    }
}

#[test]
fn a_stream_that_closes_after_keep_alives_is_tried_again() {
    let mut repo = repo!();
    script(&mut repo, [stream([], ": still here\n\n")]);
    assert_eq!(go(&repo, &[]).success(), "done\n");
}

#[test]
fn a_stream_is_read_whatever_its_label_line_ends_and_stray_lines() {
    let body = "\u{feff}data:{\"choices\":[{\"delta\":{\"content\":\"hé\"}}]}\r\n\r\n\
                keep-alive\n\nx-trace: 1\ndata:\n\n\
                data: {\"choices\":\ndata: [{\"delta\":{\"content\":\"llo\"}}]}\n\ndata: [DONE]";
    let mut repo = repo!();
    script(&mut repo, [Step::Body { media_type: "text/plain", body: body.to_owned() }]);
    assert_eq!(go(&repo, &[]).success(), "héllo\n");
}

#[test]
fn an_error_or_a_broken_chunk_in_a_stream_is_named_and_tried_again() {
    let error = json!({"error": {"message": "Overloaded", "load": 0.97}});
    let mut repo = repo!();
    script(&mut repo, [stream([error], "data: [DONE]\n\n"), stream([], "data: {\n\ndata: [DONE]\n\n")]);
    let outcome = go(&repo, &[]);
    assert_has(&outcome.stderr, &["local:scripted: Overloaded", "unreadable reply"]);
    assert_eq!(outcome.success(), "done\n");
}
