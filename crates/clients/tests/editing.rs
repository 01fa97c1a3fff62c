//! Properties of config editing, on generated files.

use std::time::Duration;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed, TestRunner};
use toolbang_clients::{Client, ConfigFile, Install, Setup};

/// Files made of `pieces` in any order, between `open` and `close`.
fn files(open: &'static str, pieces: &[&'static str], close: &'static str) -> impl Strategy<Value = String> + use<> {
    let body = prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..6);
    (body, any::<bool>()).prop_map(move |(body, is_crlf)| {
        let text = format!("{open}{}{close}", body.concat());
        if is_crlf { text.replace('\n', "\r\n") } else { text }
    })
}

/// An edit settles at once, and neither it nor its removal loses anything marked `mine`.
fn check(files: &[ConfigFile], texts: &impl Strategy<Value = String>) {
    let variables = ["API_KEY".to_owned()].into();
    let setup =
        Setup { install: Install::InProject("a b/toolbang".into()), variables, timeout: Duration::from_secs(90) };
    let config = Config { cases: 500, rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() };
    let property = |text: String| {
        for file in files {
            let Ok(added) = file.with(&text, &setup) else { continue };
            prop_assert_eq!(&file.with(&added, &setup)?, &added, "{:?}", file);
            let removed = file.without(&added)?;
            prop_assert!(!removed.contains("toolbang"), "{:?}: {}", file, removed);
            for edited in [&added, &removed] {
                prop_assert_eq!(edited.matches("mine").count(), text.matches("mine").count(), "{:?}: {}", file, edited);
            }
            file.without(&removed)?;
        }
        Ok(())
    };
    if let Err(failure) = TestRunner::new(config).run(texts, property) {
        panic!("{failure}");
    }
}

#[test]
fn json_keeps_what_is_not_ours() {
    let pieces = [
        "\n",
        "  ",
        "// mine\n",
        "/* mine */",
        "\"a\": \"mine\",",
        "\"b\": [1, \"mine\"]",
        "\"hooks\": {},",
        "\"hooks\": {\"PreToolUse\": [/* mine */], \"BeforeTool\": [{\"hooks\": [{\"command\": \"mine\"}]} // mine\n]},",
        "\"hooks\": null,",
        "\"mcpServers\": {\"mine\": {} /* mine */}",
        "\"mcpServers\": { // mine\n},",
        "\"permission\": {\"*\": \"allow\" // mine\n},",
        "\"permission\": {\"bash\": \"mine\"},",
        "\"enabledMcpjsonServers\": [\"mine\" /* mine */],",
    ];
    let is_json = |file: &ConfigFile| !matches!(file, ConfigFile::CodexConfig | ConfigFile::OpencodePlugin);
    let all: Vec<ConfigFile> = Client::ALL.iter().flat_map(|client| client.files()).copied().filter(is_json).collect();
    check(&all, &files("{", &pieces, "}"));
}

#[test]
fn toml_keeps_what_is_not_ours() {
    let pieces = [
        "\n",
        "# mine\n",
        "# mine",
        "a = 'mine' # mine\n",
        "b = '''\nmine\n'''\n",
        "[mcp_servers]\n",
        "[mcp_servers.mine]\n",
        "[[mcp_servers]]\n",
        "mcp_servers.mine.command = 'x'\n",
        "mcp_servers = { mine = {} }\n",
        "[mine]\n",
    ];
    check(&[ConfigFile::CodexConfig], &files("", &pieces, ""));
}

#[test]
fn markdown_keeps_what_is_not_ours() {
    let pieces = ["\n", " ", "mine", "é", "# mine\n", "<!-- toolbang:start -->\nold\n<!-- toolbang:end -->\n"];
    check(
        &[ConfigFile::AgentsMd],
        &files("mine\n", &pieces, "").prop_filter("marks stand alone", |text| {
            text.lines().all(|line| !line.contains("toolbang") || line.starts_with("<!--"))
        }),
    );
}
