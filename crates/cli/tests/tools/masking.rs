//! Masking hides secrets, and never corrupts data.

use serde_json::json;
use toolbang_testkit::{assert_has, repo};

const TOKEN: &str = "tok_0123456789abcdef";

#[test]
fn ordinary_values_under_secret_sounding_names_are_left_alone() {
    let ordinary: [(&[(&str, &str)], &str); 9] = [
        (&[("TOKEN_BUDGET", "10000000")], "10000000"),
        (&[("TOKEN_PRICE", "0.00000125")], "0.00000125"),
        (&[("SECRET_NAME", "billing-service")], "billing-service"),
        (&[("AWS_SECRET_REGION", "eu-central-1")], "eu-central-1"),
        (&[("TOKEN_URL", "https://example.com/oauth2/token")], "https://example.com/oauth2/token"),
        (&[("DATABASE_URL", "postgres://inventory:inventory@db/x")], "inventory"),
        (&[("DATABASE_URL", "postgres://app:inventory@db/inventory?ssl=1"), ("DB_PASSWORD", "inventory")], "inventory"),
        (&[("POSTGRES_PASSWORD", "inventory"), ("POSTGRES_DB", "inventory")], "inventory"),
        (&[("DSN", "Server=db;User Id=inventory;Password=inventory")], "inventory"),
    ];
    let hook = "https://example.com/hooks/T01/a1B2c3D4e5F6g7H8";
    let secret: [(&[(&str, &str)], &str); 5] = [
        (&[("SECRET_WEBHOOK_URL", hook)], hook),
        (&[("TOKEN_URL", "https://app:hunter2hunter2@example.com")], "hunter2hunter2"),
        (&[("API_TOKEN", TOKEN), ("REMOTE", "https://tok_0123456789abcdef:x-oauth-basic@example.com")], TOKEN),
        (&[("API_TOKEN", "7391846205739184620573918462")], "7391846205739184620573918462"),
        (&[("DECLARED", "10000000")], "10000000"),
    ];
    for ((variables, value), is_secret) in
        ordinary.map(|case| (case, false)).into_iter().chain(secret.map(|case| (case, true)))
    {
        let mut repo = repo!();
        for (name, value) in variables {
            repo.set(name, value);
        }
        repo.tool("t", &["@secret DECLARED"], &format!("echo '{value}'"));
        let shown = repo.run(&["call", "t"]).success();
        assert_eq!(shown.trim() != value, is_secret, "{variables:?}: {shown}");
    }
}

#[test]
fn binary_output_is_whole_or_the_call_fails() {
    let mut repo = repo!();
    repo.set("API_TOKEN", TOKEN).write("clean", "text");
    repo.write("dirty", TOKEN);
    repo.tool("t", &["@param body string"], r#"eval "$OCTOMIND_PARAM_BODY"; touch finished"#);
    assert_eq!(repo.shell("toolbang call t --body 'tar c clean' | tar xO").success(), "text");
    assert_eq!(repo.shell("toolbang call --raw t --body 'tar c dirty' | tar xO").success(), TOKEN);
    for body in ["tar c dirty", r"cat dirty; sleep .1; printf '\0'", r"printf '\201\264'; cat dirty"] {
        std::fs::remove_file(repo.root.join("finished")).unwrap();
        let outcome = repo.run(&["call", "t", "--body", body]);
        assert!(!outcome.stdout.contains(TOKEN) && repo.has("finished"), "{body}");
        assert_has(&outcome.failure(), &["binary", "API_TOKEN", "--raw"]);
    }
    let latin1 = repo.run(&["call", "t", "--body", r"printf 'caf\351 '; cat dirty"]);
    assert!(latin1.success().ends_with("[masked:API_TOKEN]"));
    let image = json!({"body": r"printf '\211PNG\r\n\032\n\0\0\0'; cat dirty"});
    assert_has(&repo.serve().call("t", image).failure(), &["image is not shown", "API_TOKEN"]);
}

#[test]
fn masked_text_does_not_pass_for_data_on_stdin() {
    let repo = repo!();
    repo.tool("read", &[], "echo key=$API_TOKEN");
    repo.tool("save", &["@param text string"], r#"printf %s "$OCTOMIND_PARAM_TEXT" > saved"#);
    let pipe = |read, save| {
        repo.shell(&format!("API_TOKEN={TOKEN} toolbang call {read} read | toolbang call {save} --stdin text save"))
    };
    assert_has(&pipe("", "").failure(), &["`[masked:API_TOKEN]`", "--raw"]);
    assert!(!repo.has("saved"));
    for (read, save, saved) in [("--raw", "", TOKEN), ("", "--raw", "[masked:API_TOKEN]")] {
        pipe(read, save).success();
        assert_eq!(repo.read("saved"), format!("key={saved}\n"));
    }
}
