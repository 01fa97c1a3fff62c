//! Masking hides secrets, and never corrupts data.

use serde_json::json;
use toolbang_testkit::{McpClient, Repo, assert_has, repo};

const TOKEN: &str = "tok_0123456789abcdef";

#[test]
fn ordinary_values_under_secret_sounding_names_are_left_alone() {
    let ordinary: [(&[(&str, &str)], &str); 10] = [
        (&[("DECLARED", "postgres://app:postgres@db/x")], "postgres"),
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

/// What the tool `t` shows through `serve` and through `call`.
fn shown_by_both(repo: &Repo) -> [String; 2] {
    [repo.serve().call("t", json!({})).success(), repo.run(&["call", "t"]).success()]
}

#[test]
fn credentials_in_dotenv_files_are_masked_and_settings_are_not() {
    let repo = repo!();
    let ordinary = "APP_NAME=billing-service\nTOKEN_STORAGE=localStorage\nAUTH_TOKEN_HEADER=X-Api-Token\n\
        JWT_SECRET=your-secret-here\nDB_USER=inventory\nDB_PASSWORD=inventory\nCI_TOKEN=${UNSET_TOKEN}\n";
    let secret = "export A_TOKEN='hush-hush-1' # note\nB_TOKEN=\"hush\\nhush-2\"\n# OLD_TOKEN=hush-hush-3\n\
        URL=postgres://app:hush-hush-4@db/x\nDECLARED=hush-hush-5\nBAD_TOKEN=\"hush-hush-6\n";
    repo.write(".env", format!("{ordinary}{secret}"));
    for (index, file) in [".env.production", ".envrc", "apps/api/.env"].iter().enumerate() {
        repo.write(file, format!("\u{feff}API_KEY=hush-hush-file-{index}\r\n"));
    }
    repo.write(".env.example", "API_KEY=sample-value\n");
    repo.tool("owner", &["@secret DECLARED"], "true");
    repo.tool("t", &[], "cat .env* apps/*/.env");
    for shown in shown_by_both(&repo) {
        assert_has(&shown, &[ordinary, "A_TOKEN='[masked:A_TOKEN]'", "app:[masked:URL]@db", "sample-value"]);
        assert!(!shown.contains("hush"), "{shown}");
    }
}

#[test]
fn a_dotenv_file_is_followed_while_the_server_runs() {
    let repo = repo!();
    repo.tool(
        "t",
        &["@param value string"],
        "echo API_TOKEN=$OCTOMIND_PARAM_VALUE | tee .env; cat .env >> all; cat all",
    );
    let mut client = repo.serve();
    for (count, value) in ["first-value", "later-value"].into_iter().enumerate() {
        let shown = client.call("t", json!({"value": value})).success();
        assert_eq!(shown, "API_TOKEN=[masked:API_TOKEN]\n".repeat(count + 2).trim_end());
    }
}

#[test]
fn what_real_encoders_make_of_a_secret_is_masked() {
    let mut repo = repo!();
    repo.set("API_TOKEN", format!("p@ss w/rd\"é<&>~*(?>>>???{}", TOKEN.repeat(3)));
    let encodings = [
        "base64.b64encode(b)",
        "base64.b64encode(b'a:' + b + b'!')",
        "base64.urlsafe_b64encode(b'bot:' + b)",
        "base64.encodebytes(b + b'\\n').decode()",
        "quote(s)",
        "quote(s, safe='')",
        "quote_plus(s)",
        "json.dumps(s)",
        "json.dumps(json.dumps(s, ensure_ascii=False), ensure_ascii=False)",
    ];
    let script = format!(
        "#!/usr/bin/env python3\n# @description Encodes.\nimport base64, json, os\nfrom urllib.parse import *\n\
         s = os.environ['API_TOKEN']\nb = s.encode()\nfor form in [{}]: print(str(form).strip())\n",
        encodings.join(", ")
    );
    repo.script("t", script);
    for shown in shown_by_both(&repo) {
        assert_eq!(shown.lines().count(), encodings.len(), "{shown}");
        assert!(shown.lines().all(|line| line.contains("[masked:API_TOKEN]") && line.len() < 32), "{shown}");
    }
}

#[test]
fn what_a_client_is_told_outside_results_is_masked() {
    let mut repo = repo!();
    repo.set("API_TOKEN", TOKEN).set("WEAK", "password");
    repo.script(
        "t",
        format!(
            "#!/bin/sh\n# @description A tool with {TOKEN}\n# @param *password string Not {TOKEN}\n# @secret WEAK\n"
        ),
    );
    repo.write(".agents/skills/s/SKILL.md", format!("---\nname: s\ndescription: Has {TOKEN}\n---\nUse {TOKEN}\n"));
    let mut client = McpClient::start(&mut repo.command(&["serve"]));
    let told = [
        client.initialize(),
        client.request("tools/list", json!({})),
        client.request("prompts/list", json!({})),
        client.request("prompts/get", json!({"name": "s"})),
        client.request("tools/call", json!({"name": TOKEN})),
        client.request("tools/call", json!({"name": "search_tools", "arguments": {"query": "tool"}})),
    ];
    for message in told.map(|message| message.to_string()) {
        assert!(message.contains("[masked:API_TOKEN]") && !message.contains(TOKEN), "{message}");
    }
    let schema = &client.tool("t")["inputSchema"];
    assert!(schema["properties"]["password"].is_object() && schema["required"] == json!(["password"]), "{schema}");
}
