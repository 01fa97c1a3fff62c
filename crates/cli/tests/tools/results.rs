use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use serde_json::json;
use toolbang_testkit::{Repo, ToolResult, assert_has, repo};

fn result_of(repo: &Repo, body: &str) -> ToolResult {
    repo.tool("t", &[], body);
    repo.serve().call("t", json!({}))
}

fn log_in(text: &str) -> PathBuf {
    text.split_once("log: ").unwrap().1.split_once(" ]").unwrap().0.into()
}

#[test]
fn stdout_then_stderr_and_the_status_of_a_failure() {
    let repo = repo!();
    assert_eq!(result_of(&repo, "echo warn >&2; printf out").success(), "out\n[stderr]\nwarn");
    assert_eq!(
        result_of(&repo, "echo out; echo bad >&2; exit 37").failure(),
        "Failed with exit status 37.\nout\n[stderr]\nbad\n"
    );
    assert_eq!(result_of(&repo, "echo out; kill -9 $$").failure(), "Killed by signal 9 (SIGKILL).\nout\n");
    assert_eq!(result_of(&repo, "echo").success(), "(no output, exit status 0)");
    let result = &repo.serve().request("tools/call", json!({"name": "t"}))["result"];
    assert!(result["content"].is_array() && result.get("structuredContent").is_none());
}

#[test]
fn terminal_noise_is_removed_across_chunks() {
    let body = r"printf '\033['; sleep .05; printf '31m 1%%\r'; sleep .05; printf '100%%\033[0m\r\n\033]0;title\aab\bc\n\033[2K\033[1Gdone\r'";
    assert_eq!(result_of(&repo!(), body).success(), "100%\nac\ndone");
    assert_eq!(result_of(&repo!(), r"printf '\033]never closed\nstill here'").success(), "still here");
}

#[test]
fn images_are_images_and_other_bytes_are_summarised() {
    let repo = repo!();
    let images = [
        (r"\211PNG\r\n\032\n", "png"),
        (r"\377\330\377\340", "jpeg"),
        (r"GIF89a\001\000", "gif"),
        (r"RIFF\020\0\0\0WEBP", "webp"),
    ];
    for (signature, kind) in images {
        repo.tool("t", &[], &format!("printf '{signature}'; head -c 99999 /dev/zero"));
        let image = &repo.serve().request("tools/call", json!({"name": "t"}))["result"]["content"][0];
        assert_eq!(image["mimeType"], format!("image/{kind}"));
        assert!(image["data"].as_str().unwrap().len() > 133_000);
    }
    assert_has(&result_of(&repo, "head -c 4096 /dev/urandom").success(), &["4096 bytes of binary"]);
    assert_has(
        &result_of(&repo, r"printf '\211PNG\r\n\032\n'; head -c 9000000 /dev/zero").success(),
        &["9000008 bytes of binary"],
    );
    assert_eq!(result_of(&repo, r"printf 'a.c\0b.c\0x\037y'").success(), "a.c␀b.c␀x␟y");
    assert_eq!(result_of(&repo, "echo GIF89a is a format").success(), "GIF89a is a format");
    assert_eq!(result_of(&repo, r"printf 'caf\351 au lait'").success(), "caf\u{fffd} au lait");
}

#[test]
fn secrets_are_masked_and_lookalikes_are_not() {
    let mut repo = repo!();
    let secret = [
        ("GH_TOKEN", "ghp_0123456789"),
        ("LONGER_SECRET", "ghp_0123456789-and-more"),
        ("PGPASSWORD", "s3cret-pg-pass"),
        ("my_api_key", "/AbCdEf/0123456789"),
        ("SIGNING_KEY", "line one 111\r\nline two 222"),
        ("DECLARED", "postgres"),
        ("TF_VAR_clientSecret", "camel-cased"),
        ("STRIPE_KEY", "sk_test_0123456789abcdef"),
    ];
    let harmless = [
        ("TOKENIZERS_PARALLELISM", "sometimes"),
        ("SSH_AUTH_SOCK", "agent.socket"),
        ("TOKEN_FILE", "/nowhere/token"),
        ("SECRET_STORE", "/var/lib/store"),
        ("DB_PASSWORD", "changeme"),
        ("SORT_KEY", "created_at_descending"),
        ("CACHE_KEY", "v1-deps-0123456789abcdef"),
        ("MAX_TOKENS", "100000000"),
        ("SHORT_TOKEN", "1234567"),
        ("REGISTRY", "http://localhost:8080/packages/@scope"),
    ];
    for (name, value) in secret.iter().chain(&harmless) {
        repo.set(name, value);
    }
    repo.set("DATABASE_URL", "mysql://app:p%40ss-word-1@db/app");
    repo.tool("t", &["@param name string"], "printenv $OCTOMIND_PARAM_NAME");
    repo.tool("declares", &["@secret DECLARED"], "echo p@ss-word-1");
    let mut client = repo.serve();
    for (name, _) in secret {
        assert_eq!(client.call("t", json!({"name": name})).success(), format!("[masked:{name}]"));
    }
    for (name, value) in harmless {
        assert_eq!(client.call("t", json!({"name": name})).success(), value);
    }
    assert_eq!(client.call("t", json!({"name": "DATABASE_URL"})).success(), "mysql://app:[masked:DATABASE_URL]@db/app");
    assert_eq!(client.call("declares", json!({})).success(), "[masked:DATABASE_URL]");
}

#[test]
fn a_secret_survives_neither_colour_nor_a_cut_nor_the_log_nor_an_image() {
    let mut repo = repo!();
    repo.set("API_TOKEN", "aaaa-bbbb-cccc");
    let text = result_of(&repo, r"for _ in $(seq 9000); do printf 'aaaa-\033[1mbbbb-cccc'; done").success();
    for shown in [fs::read_to_string(log_in(&text)).unwrap(), text] {
        assert!(shown.contains("[masked:API_TOKEN]") && !shown.contains("aaaa-") && !shown.contains("-cccc"));
    }
    repo.tool("t", &[], r"printf '\211PNG\r\n\032\n\0\0\0%s' $API_TOKEN");
    assert_eq!(repo.serve().request("tools/call", json!({"name": "t"}))["result"]["content"][0]["type"], "text");
}

#[test]
fn a_flood_keeps_head_tail_and_stderr_and_has_a_private_log() {
    let repo = repo!();
    let text = result_of(&repo, "seq 200000; echo FAILED >&2; exit 1").failure();
    assert!(text.len() <= 8_000 && text.starts_with("Failed with exit status 1.\n"));
    assert!(text.contains(" ]\n1\n2\n") && text.ends_with("199999\n200000\n[stderr]\nFAILED\n"));
    let log = log_in(&text);
    assert!(log.starts_with(&repo.home));
    assert_eq!(fs::read_to_string(&log).unwrap().lines().count(), 200_000);
    let mode = |path: &Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;
    assert_eq!((mode(&log), mode(log.parent().unwrap())), (0o600, 0o700));
}

#[test]
fn logs_are_capped_and_pruned() {
    let repo = repo!();
    let text = result_of(&repo, "yes $(seq 200) | head -c 40000000").success();
    assert_eq!(fs::metadata(log_in(&text)).unwrap().len(), 32 << 20);
    assert_has(&text, &["Start of the log"]);
    repo.tool("t", &[], "seq 2000");
    let mut client = repo.serve();
    (0..105).for_each(|_| drop(client.call("t", json!({}))));
    assert_eq!(fs::read_dir(log_in(&text).parent().unwrap()).unwrap().count(), 100);
}

#[test]
#[cfg(target_os = "linux")]
fn memory_stays_flat_on_one_endless_line() {
    let repo = repo!();
    repo.tool("t", &["@param bytes int"], r"head -c $OCTOMIND_PARAM_BYTES /dev/zero | tr '\0' x");
    let mut client = repo.serve();
    let mut peak_after = |bytes: u32| {
        client.call("t", json!({"bytes": bytes})).success();
        let status = fs::read_to_string(format!("/proc/{}/status", client.process.id())).unwrap();
        status.split_once("VmHWM:").unwrap().1.split_whitespace().next().unwrap().parse::<u32>().unwrap()
    };
    let small = peak_after(1_000_000);
    assert!(peak_after(40_000_000) < small + 4096);
}

#[test]
fn passwords_are_masked_inside_connection_strings_and_under_set_x() {
    let mut repo = repo!();
    let strings = [
        "https://ghp_0123456789hidden@host/a",
        "Server=db;Password=hidden-one;",
        "host=db password=hidden-two",
        "root:hidden-three@tcp(db)/x",
    ];
    for (index, value) in strings.iter().enumerate() {
        repo.set(&format!("ADDRESS{index}"), value);
    }
    let text = result_of(repo.set("DB_PASSWORD", "it's-hidden$24"), r#"env | grep ADDRESS; set -x; : "$DB_PASSWORD""#)
        .success();
    assert!(!text.contains("hidden") && text.matches("[masked:").count() == 5, "{text}");
}

#[test]
fn a_key_of_several_lines_is_masked_when_indented() {
    let mut repo = repo!();
    repo.set("PRIVATE_KEY", "-----BEGIN KEY-----\nhidden0123456789abcdef\nhidden9876543210fedcba\n-----END KEY-----");
    assert!(!result_of(&repo, "printenv PRIVATE_KEY | sed 's/^/  /'").success().contains("hidden"));
}

#[test]
fn a_carriage_return_replaces_only_a_line_that_is_redrawn() {
    let repo = repo!();
    for (printed, shown) in [
        (r"name\r id\nann\r 1\n", "name\n id\nann\n 1"),
        (r"10\r 1\n1,10\r2,20\r", "10\n 1\n1,10\n2,20"),
        (r"first\rsecond\rthird", "first\nsecond\nthird"),
        (r"x\r \nend", "x\n \nend"),
        (r"[=>  ] 900 kB\r[===>] 1.2 MB\rerror: disk full\n", "[===>] 1.2 MB\nerror: disk full"),
        (r"| Building 1/9\r/ Building 9/9\n", "/ Building 9/9"),
        (r"Fetching a\r\033[KFetching b\rDone\nnext\rline", "Done\nnext\nline"),
        (r"Fetching\r        \rDone", "Done"),
    ] {
        assert_eq!(result_of(&repo, &format!("printf '{printed}'")).success(), shown, "{printed}");
    }
}
