//! Installs a stand-in model of two tiny files from a hub on loopback.

use std::fs;

use axum::Router;
use axum::response::Redirect;
use axum::routing::get;

use super::*;

const TINY: [ModelFile; 2] = [
    ModelFile {
        path: "words.txt",
        size: 5,
        sha256: "dba36bffa5cab0f922d087a3aeb179f9d4e745df40b323e1b1471402848c8a3e",
    },
    ModelFile {
        path: "onnx/net.onnx",
        size: 7,
        sha256: "9a129038d9a00aed0cf6a7ea059ca50a813449061ab87848cf1a13eafdf33b2c",
    },
];

/// Like the real hub, it sends large files from another address.
async fn hub(weights: &'static str) -> String {
    let base = format!("/{MODEL_REPOSITORY}/resolve/{REVISION}");
    let routes = Router::new()
        .route(&format!("{base}/words.txt"), get(async || "words"))
        .route(&format!("{base}/onnx/net.onnx"), get(async || Redirect::temporary("/blob")))
        .route("/blob", get(async move || weights));
    let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let endpoint = format!("http://{}/", listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, routes).into_future());
    endpoint
}

async fn install(endpoint: &str, folder: &Path) -> Result<(Installation, Option<Progress>), Error> {
    #[expect(deprecated, reason = "it is the provider that the binary uses")]
    let _already_installed = rustls::crypto::ring::default_provider().install_default();
    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]).build().unwrap();
    let mut last = None;
    let installation = download(&client, endpoint, &TINY, folder, |progress| last = Some(progress)).await?;
    Ok((installation, last))
}

fn installed(folder: &Path) -> Vec<String> {
    let files = fs::read_dir(model_folder(folder)).unwrap();
    let mut contents: Vec<_> = files.map(|file| fs::read_to_string(file.unwrap().path()).unwrap()).collect();
    contents.sort();
    contents
}

#[tokio::test]
async fn only_missing_or_damaged_files_are_downloaded() {
    let (hub, folder) = (hub("weights").await, tempfile::tempdir().unwrap());
    let folder = folder.path();
    assert_eq!(install(&hub, folder).await.unwrap(), (Installation::Written, Some(Progress { done: 12, total: 12 })));
    assert_eq!(install(&hub, folder).await.unwrap(), (Installation::AlreadyIntact, None));

    fs::write(TINY[1].installed_path(folder), "WEIGHTS").unwrap();
    assert_eq!(install(&hub, folder).await.unwrap(), (Installation::Written, Some(Progress { done: 7, total: 7 })));
    assert_eq!(installed(folder), ["weights", "words"]);
}

#[tokio::test]
async fn a_wrong_file_is_never_installed() {
    for (sent, reason) in [("WEIGHTS", "checksum"), ("wei", "3 bytes instead of 7"), ("weights!", "more than its 7")] {
        let folder = tempfile::tempdir().unwrap();
        let error = install(&hub(sent).await, folder.path()).await.unwrap_err();
        assert!(matches!(&error, Error::Download { source, .. } if source.to_string().contains(reason)), "{error:?}");
        assert_eq!(installed(folder.path()), ["words"]);
    }
}

#[test]
fn a_folder_may_be_the_repository_or_just_its_files() {
    for weights in ["onnx/net.onnx", "net.onnx"] {
        let (source, folder) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
        fs::create_dir(source.path().join("onnx")).unwrap();
        fs::write(source.path().join("words.txt"), "words").unwrap();
        let message = copy(source.path(), &TINY, folder.path()).unwrap_err().to_string();
        assert!(message.contains("must hold words.txt and onnx/net.onnx"), "{message}");

        fs::write(source.path().join(weights), "weights").unwrap();
        assert_eq!(copy(source.path(), &TINY, folder.path()).unwrap(), Installation::Written);
        assert_eq!(installed(folder.path()), ["weights", "words"]);
    }
}
