use serde_json::json;
use toolbang_testkit::assert_has;

use crate::{json, project, tree};

const FILES: [(&str, &str); 7] = [
    (".mcp.json", "{\n    \"mcpServers\": {\n        \"db\": { \"command\": \"db\" }\n    }\n}\n"),
    (
        ".claude/settings.json",
        "{\n  \"hooks\": {\n    \"PreToolUse\": [\n      {\"matcher\": \"Bash\", \"hooks\": [{\"type\": \"command\", \"command\": \"audit\"}]}\n    ]\n  },\n  \"model\": \"x\"\n}\n",
    ),
    (
        ".codex/config.toml",
        "# Ours\nmodel = 'x' # why\n\n[mcp_servers.db]\ncommand = 'db'\n\n[tui]\nmouse = true\n# The end\n",
    ),
    (".zed/settings.json", "// Zed\n{\n\t\"tab_size\": 2, // narrow\n\t/* more */\n\t\"vim_mode\": true,\n}\n"),
    (
        "opencode.jsonc",
        "{\n  \"permission\": {\n    \"*\": \"allow\", // all\n    \"bash\": \"ask\"\n  } // rules\n}\n",
    ),
    (".vscode/mcp.json", "{\n  \"servers\": {\n    // none yet\n  }\n}"),
    ("AGENTS.md", "# Rules\n\nBe kind."),
];

#[test]
fn files_keep_all_that_they_had_however_they_were_saved() {
    for (mark, eol) in [("", "\n"), ("\u{feff}", "\r\n")] {
        let repo = project();
        for (path, text) in FILES {
            repo.write(path, format!("{mark}{}", text.replace('\n', eol)));
        }
        let before = tree(&repo);
        repo.run(&["init", "--all"]).success();
        for (path, old) in FILES {
            let new = repo.read(path);
            assert!(new.starts_with(mark) && new.contains("toolbang"), "{new}");
            assert_eq!(new.matches('\n').count(), new.matches(eol).count(), "{new:?}");
            let mut kept = new.chars();
            assert!(old.chars().all(|old| kept.any(|new| new == old)), "{new}");
        }
        assert!(!repo.has("opencode.json"));
        // As a teammate would, with no memory of the first run.
        std::fs::remove_dir_all(repo.home.join(".local")).unwrap();
        repo.run(&["init", "--remove"]).success();
        assert_eq!(tree(&repo), before);
    }
}

#[test]
fn removal_restores_even_the_layout_unless_the_file_was_edited_since() {
    let repo = project();
    repo.write(".mcp.json", r#"{"mcpServers": {}}"#);
    repo.write(".gemini/settings.json", "{}");
    repo.write("opencode.json", r#"{"permission":"allow","é":1}"#);
    repo.write(".codex/config.toml", "a = 1\r\nb = 2\nc = 3");
    let before = tree(&repo);
    repo.run(&["init", "--all"]).success();
    repo.tool("later", &["@timeout 2h"], "true");
    repo.run(&["init", "--all"]).success();
    repo.shell("rm .agents/tools/later && toolbang init --remove").success();
    assert_eq!(tree(&repo), before);

    repo.run(&["init", "--all"]).success();
    repo.write(".mcp.json", repo.read(".mcp.json").replacen('{', r#"{"mine": 1,"#, 1));
    repo.run(&["init", "--remove"]).success();
    assert_eq!(json(&repo, ".mcp.json"), json!({"mine": 1}));
}

#[test]
fn a_file_that_cannot_be_edited_is_named_and_costs_only_itself() {
    let broken = [
        (".mcp.json", "{\"a\": 1\n\"b\": 2}", "line 1"),
        (".codex/config.toml", "ok = 1\n[oops", "line 2"),
        (".gemini/settings.json", "{\"hooks\": []}", "`hooks` should be an object"),
        (".cursor/mcp.json", "{\"mcpServers\": {}, \"mcpServers\": {}}", "twice"),
        (".opencode/plugins/toolbang.js", "// Mine\n", "not written by"),
        ("AGENTS.md", "<!-- toolbang:start -->\nMine\n", "toolbang:end"),
    ];
    let repo = project();
    for (path, text, _) in broken {
        repo.write(path, text);
    }
    let complaints = repo.run(&["init", "--all"]).failure();
    for (path, text, cause) in broken {
        assert_has(complaints.lines().find(|line| line.contains(path)).unwrap(), &["left untouched", cause]);
        assert_eq!(repo.read(path), text);
    }
    assert!(repo.has(".zed/settings.json"));
}

#[test]
fn a_link_is_written_through_only_inside_the_repository() {
    let repo = project();
    repo.write("CLAUDE.md", "# Rules\n");
    repo.shell("ln -s CLAUDE.md AGENTS.md && mkdir ~/.claude && ln -s ~/.claude .claude").success();
    assert_has(
        &repo.run(&["init", "--client", "claude"]).failure(),
        &[".claude/settings.json", "outside the repository"],
    );
    assert!(!repo.has(".claude/settings.json") && repo.root.join("AGENTS.md").is_symlink());
    assert_has(&repo.read("CLAUDE.md"), &["toolbang:start -->\n\n#", "\n\n<!-- toolbang:end"]);
}

#[test]
fn what_a_team_added_to_our_entries_stays() {
    let repo = project();
    let entry =
        json!({"command": "toolbang", "args": ["serve", "-v"], "timeout": 9_000_000, "env": {"DEPLOY_KEY": "$OTHER"}});
    let group =
        json!({"matcher": "x", "hooks": [{"command": "audit"}, {"command": "toolbang guard 2>/dev/null || true"}]});
    repo.write(
        ".gemini/settings.json",
        json!({"mcpServers": {"toolbang": entry}, "hooks": {"BeforeTool": [group]}}).to_string(),
    );
    repo.write(".codex/config.toml", "mcp_servers = { toolbang = { command = '/opt/toolbang', required = true } }\n");
    repo.run(&["init", "--client", "gemini,codex"]).success();
    let gemini = json(&repo, ".gemini/settings.json");
    for key in ["/args", "/timeout", "/env/DEPLOY_KEY"] {
        assert_eq!(gemini["mcpServers"]["toolbang"].pointer(key), entry.pointer(key));
    }
    assert_eq!(gemini["hooks"]["BeforeTool"][0]["hooks"], json!([{"command": "audit"}]));
    assert_has(&repo.read(".codex/config.toml"), &["command = \"toolbang\"", "required = true"]);
}

#[test]
fn opencode_asks_whatever_its_catch_all_says() {
    let repo = project();
    for rules in [json!("allow"), json!({"*": "allow"}), json!({"toolbang_*": "ask", "*": "allow"})] {
        repo.write("opencode.json", json!({"permission": rules}).to_string());
        repo.run(&["init", "--client", "opencode"]).success();
        assert_eq!(json(&repo, "opencode.json")["permission"].to_string(), r#"{"*":"allow","toolbang_*":"ask"}"#);
    }
}

#[test]
fn a_hook_of_the_users_that_mentions_the_guard_is_kept() {
    let repo = project();
    let own = [
        "./scripts/check.sh && toolbang guard",
        "./audit # then toolbang guard",
        "/opt/toolbang guard",
        "./check && toolbang guard 2>/dev/null || true",
    ];
    let group = json!({"matcher": "Bash", "hooks": own.map(|command| json!({"type": "command", "command": command}))});
    repo.write(".claude/settings.json", json!({"hooks": {"PreToolUse": [group]}}).to_string());
    for command in [&["init", "--remove"][..], &["init", "--client", "claude"], &["init", "--remove"]] {
        repo.run(command).success();
        assert_eq!(json(&repo, ".claude/settings.json")["hooks"]["PreToolUse"][0], group);
    }
}
