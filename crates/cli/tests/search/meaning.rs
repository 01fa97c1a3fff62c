//! Ranking with the real model, which is downloaded once into the target folder. Run with `--include-ignored`.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::LazyLock;

use toolbang_testkit::{Outcome, Repo, repo};

use crate::{TOOLS, found, found_over_mcp, names, search_folder, stocked, write_tool};

/// The download keeps the developer's environment, for its proxy, certificates and mirror.
static MODEL: LazyLock<PathBuf> = LazyLock::new(|| {
    let cache = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let mut download = Command::new(env!("CARGO_BIN_EXE_toolbang"));
    Outcome::of(download.args(["search", "--download-model"]).env("XDG_CACHE_HOME", cache), "").success();
    toolbang_search::model_folder(&cache.join("toolbang/search"))
});

fn install(repo: &Repo) -> String {
    repo.run(&["search", "--download-model", MODEL.to_str().unwrap()]).success()
}

fn stocked_with_model() -> Repo {
    let repo = stocked();
    install(&repo);
    repo
}

fn vector_files(repo: &Repo) -> Vec<PathBuf> {
    fs::read_dir(search_folder(repo).join("vectors")).unwrap().map(|file| file.unwrap().path()).collect()
}

#[test]
#[ignore = "downloads the model"]
fn a_running_server_ranks_by_meaning_once_the_model_is_installed() {
    let repo = stocked();
    let mut client = repo.serve();
    assert_eq!(found_over_mcp(&mut client, "will it rain tomorrow"), [""; 0]);
    install(&repo);
    for (query, tool) in [
        ("will it rain tomorrow", "weather"),
        ("make this photo smaller", "thumbnail"),
        ("update the SQL schema", "migrate"),
    ] {
        assert_eq!(found_over_mcp(&mut client, query)[0], tool);
    }
    write_tool(&repo, "zoo", "Feed the giraffes and elephants.");
    assert_eq!(found_over_mcp(&mut client, "hungry animals")[0], "zoo");
    assert_eq!(vector_files(&repo).len(), TOOLS.len() + 1);
}

#[test]
#[ignore = "downloads the model"]
fn tools_that_differ_in_one_common_word_are_told_apart_in_a_small_catalog() {
    let repo = repo!();
    install(&repo);
    write_tool(&repo, "list_users", "List the users.");
    assert_eq!(found(&repo, "show all accounts"), ["list_users"]);
    assert_eq!(found(&repo, "will it rain tomorrow"), [""; 0]);

    for (name, description) in [
        ("delete_users", "Delete the users."),
        ("list_orders", "List the orders."),
        ("delete_orders", "Delete the orders."),
        ("create_user", "Create a user."),
    ] {
        write_tool(&repo, name, description);
        assert_eq!(found(&repo, "show all accounts")[0], "list_users", "with {name}");
        assert_eq!(found(&repo, "remove accounts")[0], "delete_users", "with {name}");
    }
    assert_eq!(found(&repo, "show all purchases")[0], "list_orders");
    assert_eq!(found(&repo, "remove purchases")[0], "delete_orders");
}

#[test]
#[ignore = "downloads the model"]
fn a_cached_vector_does_not_depend_on_the_catalog_that_it_was_computed_for() {
    let (at_once, one_by_one) = (stocked_with_model(), repo!());
    install(&one_by_one);
    for (name, description) in TOOLS.into_iter().rev() {
        write_tool(&one_by_one, name, description);
        assert_eq!(found(&one_by_one, name)[0], name);
    }
    assert_eq!(vector_files(&one_by_one).len(), TOOLS.len());
    assert_eq!(found(&one_by_one, "release the app"), found(&at_once, "release the app"));
    let contents = |repo| vector_files(repo).iter().map(|file| fs::read(file).unwrap()).collect::<BTreeSet<_>>();
    assert_eq!(contents(&one_by_one), contents(&at_once));
}

#[test]
#[ignore = "downloads the model"]
fn scripts_that_the_model_cannot_read_are_ranked_by_keywords() {
    let repo = stocked_with_model();
    write_tool(&repo, "a", "ส่งอีเมลถึงลูกค้าทุกคน");
    write_tool(&repo, "b", "备份生产数据库");
    assert_eq!(found(&repo, "อีเมล"), ["a"]);
    assert_eq!(found(&repo, "请备份数据库到 S3")[0], "b");
}

#[test]
#[ignore = "downloads the model"]
fn vectors_are_reused_and_damaged_or_unwritable_ones_change_no_result() {
    let repo = stocked_with_model();
    let expected = found(&repo, "release the app");
    let files = vector_files(&repo);
    let written = |file: &PathBuf| fs::metadata(file).unwrap().modified().unwrap();
    let intact_before = written(&files[0]);
    fs::write(&files[1], "").unwrap();
    assert_eq!(found(&repo, "release the app"), expected);
    assert_eq!(written(&files[0]), intact_before);
    assert_ne!(fs::read(&files[1]).unwrap(), b"");

    fs::remove_dir_all(search_folder(&repo).join("vectors")).unwrap();
    repo.write(search_folder(&repo).join("vectors"), "not a folder");
    assert_eq!(found(&repo, "release the app"), expected);
}

#[test]
#[ignore = "downloads the model"]
fn one_changed_byte_is_noticed_and_installing_again_repairs_it() {
    let repo = stocked_with_model();
    assert!(install(&repo).starts_with("Already installed"));
    let weights = toolbang_search::model_folder(&search_folder(&repo)).join("model_quantized.onnx");
    let mut bytes = fs::read(&weights).unwrap();
    bytes[1_000_000] ^= 1;
    fs::write(&weights, bytes).unwrap();

    let outcome = repo.run(&["search", "--json", "database"]);
    assert_eq!(names(&outcome.json()["tools"]), ["migrate"]);
    assert!(outcome.stderr.contains("checksum"), "{outcome:?}");
    assert!(install(&repo).starts_with("Installed"));
    assert_eq!(found(&repo, "will it rain tomorrow")[0], "weather");
}
