//! Installing the model from sources that do not have it. [`crate::meaning`] installs the real one.

use axum::Router;
use axum::http::StatusCode;
use tokio::net::TcpListener;
use toolbang_testkit::repo;

use crate::{found, search_folder, stocked};

const VOCABULARY_BYTES: usize = 231_508;

/// The address of a hub that gives the same answer to every request.
fn hub(status: StatusCode, body: Vec<u8>) -> String {
    let runtime = tokio::runtime::Builder::new_current_thread().enable_all().build().unwrap();
    let listener = runtime.block_on(TcpListener::bind("127.0.0.1:0")).unwrap();
    let address = listener.local_addr().unwrap().to_string();
    let routes = Router::new().fallback(async move || (status, body));
    std::thread::spawn(move || runtime.block_on(axum::serve(listener, routes).into_future()));
    address
}

#[test]
fn a_file_with_another_checksum_is_refused_after_a_progress_bar() {
    let mut repo = stocked();
    repo.set("HF_ENDPOINT", format!("http://{}", hub(StatusCode::OK, vec![b'x'; VOCABULARY_BYTES])));
    let mut terminal = repo.terminal(&["search", "--download-model"]);
    terminal.expect("0% of 23 MB");
    terminal.expect("does not match its SHA-256 checksum");
    assert_eq!(terminal.wait(), 2);
    assert!(!search_folder(&repo).exists());
    assert_eq!(found(&repo, "database"), ["migrate"]);
}

#[test]
fn a_refusal_gives_its_status_and_the_ways_out_but_no_password() {
    let mut repo = repo!();
    repo.set("HF_ENDPOINT", format!("http://me:hunter2@{}/", hub(StatusCode::FORBIDDEN, Vec::new())));
    let message = repo.run(&["search", "--download-model"]).failure();
    assert!(["vocab.txt", "403", "HF_ENDPOINT", "folder"].iter().all(|part| message.contains(part)), "{message}");
    assert!(!message.contains("hunter2"), "{message}");
}

#[test]
fn an_endpoint_without_a_scheme_is_explained() {
    let mut repo = repo!();
    repo.set("HF_ENDPOINT", hub(StatusCode::OK, Vec::new()));
    assert!(repo.run(&["search", "--download-model"]).failure().contains("starts with https://"));
}

#[test]
fn a_folder_without_the_model_is_told_what_it_must_hold() {
    let repo = repo!();
    repo.write("model/vocab.txt", "other");
    let message = repo.run(&["search", "--download-model", "model"]).failure();
    assert!(message.contains("model/vocab.txt has 5 bytes") && message.contains("model_quantized.onnx"), "{message}");
}
