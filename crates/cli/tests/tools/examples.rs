use std::io::{BufRead, BufReader, Write};
use std::net::TcpListener;

use serde_json::json;
use toolbang_testkit::{Outcome, Repo, assert_has, repo};

fn examples() -> Repo {
    let repo = repo!();
    Outcome::of(repo.program("cp").args(["-R", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/."), "."]), "")
        .success();
    repo
}

#[test]
fn they_pass_check() {
    examples().run(&["check", "--strict"]).success();
}

#[test]
fn the_test_runner_runs_all_or_some() {
    let repo = examples();
    let mut client = repo.serve();
    assert_has(&client.call("test", json!({})).success(), &["Ran 2 tests", "OK"]);
    assert_has(
        &client.call("test", json!({"only": "rounding", "verbose": true})).success(),
        &["test_rounding", "Ran 1 test"],
    );
}

#[test]
fn the_api_sends_a_token_that_the_model_never_sees() {
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let mut repo = examples();
    repo.set("STAGING_URL", format!("http://{}/v1", listener.local_addr().unwrap()))
        .set("STAGING_TOKEN", "not-a-real-token");
    let server = std::thread::spawn(move || {
        let (mut stream, _) = listener.accept().unwrap();
        let lines = BufReader::new(&stream).lines().map(Result::unwrap).take_while(|line| !line.is_empty());
        let request = lines.collect::<Vec<_>>().join("\n");
        write!(stream, "HTTP/1.1 200 OK\r\nContent-Length: {}\r\n\r\n{request}", request.len()).unwrap();
        request
    });
    assert_has(
        &repo.serve().call("api", json!({"path": "/users/7"})).success(),
        &["GET /v1/users/7", "Bearer [masked:STAGING_TOKEN]"],
    );
    assert_has(&server.join().unwrap(), &["Bearer not-a-real-token"]);
}

#[test]
fn the_release_tags_only_when_confirmed() {
    let repo = examples();
    repo.shell("git add . && git commit -qm start").success();
    repo.run(&["call", "release", "--bump", "minor"]).failure();
    assert_eq!(
        repo.run(&["call", "--yes", "release", "--bump", "major", "--dry-run"]).success(),
        "Would release v2.0.0.\n"
    );
    repo.run(&["call", "--yes", "release", "--bump", "minor"]).success();
    assert_eq!(repo.git(&["tag"]), "v1.5.0\n");
}

#[test]
fn a_large_document_moves_between_tools_without_being_shown() {
    let repo = examples();
    assert!(repo.run(&["call", "export-orders"]).success().len() > 200_000);
    let total =
        repo.shell("toolbang call export-orders | toolbang call --stdin csv sum-column --column cents").success();
    assert_eq!(total, "32751000 in 6000 rows\n");
}
