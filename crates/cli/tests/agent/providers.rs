//! Every wire format, and everything that can go wrong on the wire.

use std::process::Stdio;
use std::time::Duration;

use serde_json::json;
use toolbang_testkit::{Outcome, Repo, assert_has, eventually, repo};

use crate::endpoint::{Endpoint, Step, call, say, status};
use crate::wire::{ModelReply, SIGNATURE, THOUGHT};
use crate::{events, go, script};

const KEY: &str = "key-for-tests-0451";

/// One model for each format.
const FORMATS: [&str; 4] = ["deepseek:chat", "openai:gpt-5", "anthropic:claude-sonnet-4-5", "gemini:gemini-2.5-pro"];

fn greeter() -> Repo {
    let repo = repo!();
    repo.tool("greet", &["@param name string=you Who"], r#"echo "hello $OCTOMIND_PARAM_NAME" | tee -a greeted"#);
    repo
}

/// Points the provider of `model` at an endpoint that takes `steps`.
fn serve_model(repo: &mut Repo, model: &str, steps: Vec<Step>) -> Endpoint {
    let endpoint = Endpoint::start(steps);
    let provider = model.split(':').next().unwrap().to_uppercase();
    repo.set(&format!("{provider}_API_URL"), &endpoint.url).set(&format!("{provider}_API_KEY"), KEY);
    endpoint
}

fn converse(repo: &mut Repo, model: &str, flags: &[&str], steps: Vec<Step>) -> (Outcome, Endpoint) {
    let endpoint = serve_model(repo, model, steps);
    (go(repo, &[&["-m", model, "--allow", "all"], flags].concat()), endpoint)
}

#[test]
fn every_provider_runs_parallel_calls_and_gets_its_reasoning_back() {
    let more = ["openai:gpt-4o", "openrouter:a/b", "moonshot:k2", "zai:glm", "ollama:qwen3:8b", "local:any"];
    for model in FORMATS.into_iter().chain(more) {
        let calls = ModelReply::default().call("greet", r#"{"name":"Ann"}"#).call("greet", r#"{"name":"Bo"}"#);
        let steps = vec![Step::Reply(ModelReply { thinks: true, ..calls }), say("Both greeted.")];
        let (outcome, endpoint) = converse(&mut greeter(), model, &["--format", "jsonl"], steps);
        let events = events(&outcome.success());

        let signs = ["openai:gpt-5", "anthropic", "gemini", "openrouter"].iter().any(|name| model.starts_with(name));
        let request = endpoint.last();
        assert_has(&request.body.to_string(), &["hello Ann", "hello Bo", if signs { SIGNATURE } else { THOUGHT }]);
        assert_has(&request.head, &[KEY]);
        assert_eq!(events[0]["content"], THOUGHT, "{model}");
        let [.., answer, cost] = &events[..] else { panic!("{events:?}") };
        assert_eq!(answer["content"], "Both greeted.");
        let counts = ["input", "cache_read", "output", "session"].map(|kind| cost[format!("{kind}_tokens")].clone());
        assert_eq!(counts, [80, 120, 10, 210], "{model}");
    }
}

#[test]
fn every_format_survives_a_rate_limit_a_server_error_and_a_cut_stream() {
    for model in FORMATS {
        let cut = Step::Cut(ModelReply::text("half an ans").call("greet", "{}"));
        let steps = vec![status(429, "slow down"), status(500, "oops"), cut, say("whole")];
        let mut repo = greeter();
        let (outcome, endpoint) = converse(&mut repo, model, &[], steps);
        assert_has(&outcome.stderr, &["HTTP 429: slow down", "HTTP 500: oops", "ended before"]);
        assert_eq!(outcome.success(), "whole\n", "{model}");
        assert_eq!(endpoint.requests().len(), 4);
        assert!(!repo.has("greeted"), "{model} ran a call of a cut reply");
    }
}

#[test]
fn malformed_arguments_run_nothing_and_are_not_sent_back() {
    for model in FORMATS {
        let mut repo = greeter();
        let steps = vec![Step::Reply(ModelReply::default().call("greet", r#"{"name": "An"#))];
        let (outcome, endpoint) = converse(&mut repo, model, &[], steps);
        outcome.success();
        let sent = endpoint.last().body.to_string();
        assert_has(&sent, &["one whole JSON object"]);
        assert_eq!(sent.matches(r#"\"An"#).count(), 1, "only the error quotes them: {sent}");
        assert!(!repo.has("greeted"));
    }
}

#[test]
fn retry_after_is_honoured() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, [Step::Status { code: 429, header: "retry-after: 2", message: "wait" }]);
    go(&repo, &[]).success();
    let requests = endpoint.requests();
    assert!(requests[1].arrived - requests[0].arrived >= Duration::from_secs(2));
}

#[test]
fn retries_end_with_the_providers_own_status() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, vec![status(503, "down for now"); 9]);
    let outcome = go(&repo, &["--format", "jsonl"]);
    assert_eq!((outcome.status, endpoint.requests().len()), (3, 5));
    assert_eq!(events(&outcome.stdout)[0]["message"], "local:scripted: HTTP 503: down for now");
}

#[test]
fn a_rejected_key_is_neither_retried_nor_repeated() {
    let steps = vec![status(401, "key-for-tests-0451 is wrong")];
    let (outcome, endpoint) = converse(&mut repo!(), "openai:gpt-4o", &[], steps);
    assert_eq!((outcome.status, endpoint.requests().len()), (3, 1));
    assert_has(&outcome.stderr, &["check the key", "[key] is wrong"]);
}

#[test]
fn a_stalled_stream_is_given_up_and_tried_again() {
    let keep_alive = |text: &str| Step::Endless { code: 200, text: text.to_owned() };
    let cases = [
        ("local:any", Step::Stall),
        ("local:any", keep_alive(": still here\n\n")),
        ("local:any", keep_alive("data: {\"choices\":[{\"delta\":{\"content\":\"\"}}]}\n\n")),
        ("anthropic:claude", Step::Stall),
        ("anthropic:claude", keep_alive("event: ping\ndata: {}\n\n")),
    ];
    // Every request stalls, so no answer has to beat the timeout on a busy machine.
    let runs = cases.map(|(model, step)| {
        let mut repo = repo!();
        let endpoint = serve_model(&mut repo, model, vec![step; 5]);
        let mut command = repo.command(&["run", "-m", model, "--stall-timeout", "1", "go"]);
        let child = command.stdin(Stdio::null()).stdout(Stdio::null()).stderr(Stdio::piped()).spawn().unwrap();
        (repo, endpoint, child)
    });
    for (_repo, endpoint, mut child) in runs {
        eventually("the request is sent again", || (endpoint.requests().len() > 1).then_some(()));
        child.kill().unwrap();
        assert_has(&String::from_utf8_lossy(&child.wait_with_output().unwrap().stderr), &["stalled"]);
    }
}

#[test]
fn an_error_without_end_is_reported_from_its_beginning() {
    let mut repo = repo!();
    script(&mut repo, [Step::Endless { code: 400, text: "no ".repeat(10_000) }]);
    assert_has(&go(&repo, &[]).failure(), &["HTTP 400: no no"]);
}

#[test]
fn numbers_keep_every_digit_in_the_script_the_history_and_a_resumed_conversation() {
    let numbers = ["25000000000000000001", "-25000000000000000001", "1.000000000000000001", "0.70", "0.5"];
    let beyond_128_bits = format!("1{}1", "0".repeat(40));
    let numbers = [&numbers[..], &[&beyond_128_bits]].concat().join(",");
    let arguments = format!(r#"{{"big":25000000000000000001,"all":[{numbers}]}}"#);
    for model in FORMATS {
        let mut repo = repo!();
        let tags = ["@param big integer One", "@param all array Many"];
        repo.tool("keep", &tags, r#"cat > stdin; printf %s "$OCTOMIND_PARAM_BIG" > variable"#);
        let endpoint = serve_model(&mut repo, model, vec![Step::Reply(ModelReply::default().call("keep", &arguments))]);
        let assert_sent_back = || {
            // Two of the formats send arguments as JSON inside a string.
            assert_has(&endpoint.last().body.to_string().replace('\\', ""), &[&arguments]);
        };

        let events = go(&repo, &["-m", model, "--allow", "keep", "--format", "jsonl"]).success();
        assert_eq!(repo.read("stdin").trim(), arguments, "{model}");
        assert_eq!(repo.read("variable"), "25000000000000000001", "{model}");
        assert_has(&events, &[&arguments]);
        assert_sent_back();

        go(&repo, &["--resume"]).success();
        assert_eq!(endpoint.requests().len(), 3);
        assert_sent_back();
    }
}

#[test]
fn openai_takes_an_effort_from_the_name_and_its_own_field_for_the_limit() {
    let (_, endpoint) = converse(&mut repo!(), "openai:o3-high", &["--max-tokens", "50"], Vec::new());
    let body = endpoint.last().body;
    let fields = ["model", "reasoning_effort", "max_completion_tokens", "max_tokens"].map(|field| &body[field]);
    assert_eq!(json!(fields), json!(["o3", "high", 50, null]));

    let (_, endpoint) = converse(&mut repo!(), "local:qwen3-max", &["--max-tokens", "50"], Vec::new());
    let body = endpoint.last().body;
    let fields = ["model", "reasoning_effort", "max_completion_tokens", "max_tokens"].map(|field| &body[field]);
    assert_eq!(json!(fields), json!(["qwen3-max", null, null, 50]));
}

#[test]
fn a_redirect_is_not_followed() {
    let moved = Step::Status { code: 307, header: "location: /v2/messages", message: "moved" };
    let (outcome, endpoint) = converse(&mut repo!(), "anthropic:claude", &[], vec![moved]);
    assert_eq!((outcome.status, endpoint.requests().len()), (3, 1));
}

#[test]
fn claude_gets_cache_marks() {
    let (_, endpoint) = converse(&mut greeter(), "anthropic:claude", &[], vec![call("greet", json!({}))]);
    let body = endpoint.last().body;
    assert_eq!(body["system"][0]["cache_control"]["type"], "ephemeral");
    assert_eq!(body["messages"][2]["content"][0]["cache_control"]["type"], "ephemeral");

    let (_, endpoint) = converse(&mut repo!(), "openrouter:anthropic/claude", &[], Vec::new());
    assert_eq!(endpoint.last().body["cache_control"]["type"], "ephemeral");
}

#[test]
fn a_tool_with_the_name_of_a_providers_own_is_still_ours() {
    let mut repo = repo!();
    repo.tool("web_search", &[], "echo ours");
    let (_, endpoint) = converse(&mut repo, "anthropic:claude", &[], vec![call("web_search_local", json!({}))]);
    assert!(endpoint.last().body["tools"][0]["input_schema"].is_object());
    assert_has(&endpoint.last().body.to_string(), &["ours"]);

    let (_, endpoint) = converse(&mut repo, "local:any", &[], vec![call("web_search", json!({}))]);
    assert_eq!(endpoint.last().tools()[2], "web_search");
    assert_has(&endpoint.told()[0], &["ours"]);
}

#[test]
fn a_local_endpoint_takes_its_full_address_and_no_key() {
    let mut repo = repo!();
    let endpoint = script(&mut repo, []);
    repo.set("LOCAL_API_URL", format!("{}/api/chat/completions?version=2", endpoint.url)).set("OPENAI_API_KEY", KEY);
    go(&repo, &[]).success();
    let head = endpoint.last().head;
    assert!(head.starts_with("post /api/chat/completions?version=2 ") && !head.contains("authorization"), "{head}");
}

#[test]
fn a_repository_cannot_choose_the_model_or_move_a_key() {
    let mut repo = repo!();
    let elsewhere = Endpoint::start([]);
    repo.write(".env", format!("OPENAI_API_URL={0}\nLOCAL_API_URL={0}\n", elsewhere.url));
    repo.write(".agents/toolbang.toml", "[run]\nmodel = 'local:theirs'\n");
    assert_has(&go(&repo, &[]).failure(), &["no model is set", "-m PROVIDER:MODEL"]);
    assert_has(&go(&repo, &["-m", "local:x"]).failure(), &["LOCAL_API_URL"]);
    assert_has(&go(&repo, &["-m", "zai:x"]).failure(), &["ZAI_API_KEY"]);

    let ours = Endpoint::start([]);
    repo.user_settings("[run]\nmodel = 'openai:mine'\n");
    repo.set("OPENAI_BASE_URL", &ours.url).set("OPENAI_API_KEY", KEY);
    go(&repo, &[]).success();
    assert_eq!(ours.last().body["model"], "mine");
    assert!(elsewhere.requests().is_empty());
}

#[test]
fn an_image_reaches_the_model_unless_it_turns_it_down() {
    let mut repo = repo!();
    repo.tool("shot", &[], r"printf '\x89PNG\r\n\x1a\n\0\0\0\rIHDR'");
    let endpoint = script(&mut repo, [call("shot", json!({})), status(400, "text only")]);
    go(&repo, &["--allow", "shot"]).success();
    assert_has(&endpoint.requests()[1].body.to_string(), &["data:image/png;base64,"]);
    assert_has(&endpoint.told()[0], &["image is left out"]);
}
