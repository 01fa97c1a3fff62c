//! `check` on what a confined tool cannot do.

use toolbang_testkit::{Repo, assert_has, repo};

/// The message and fix of each problem of the tool called `name`, with its line.
fn problems(repo: &Repo) -> impl Fn(&str) -> String + use<> {
    let all = repo.run(&["check", "--json"]).json()["problems"].as_array().unwrap().clone();
    move |name| {
        let own = all.iter().filter(|problem| problem["path"].as_str().unwrap().ends_with(&format!("/{name}")));
        own.map(|it| format!("{}: {} {}\n", it["line"], it["message"], it["fix"])).collect::<Vec<_>>().concat()
    }
}

#[test]
fn what_a_confined_tool_evidently_needs_is_named() {
    let (network, daemon, processes) = ("add `@network`", "daemon's socket", "processes");
    let cases = [
        ("bash", "curl -s https://example.com | jq .", network),
        ("bash", "x=$(timeout 5 /usr/bin/wget -qO- example.com)", network),
        ("bash", "retry 3 curl https://example.com", network),
        ("bash", "curl localhost:3000/health", network),
        ("bash", "gh pr list", network),
        ("bash", "git -C lib fetch origin", network),
        ("bash", "ssh host uptime", network),
        ("bash", "kubectl -n shop get pods", network),
        ("bash", "npm ci && npm test", network),
        ("bash", "python3 -m pip install -r requirements.txt", network),
        ("bash", "python3 -c 'import urllib.request as u; u.urlopen(\"x\")'", network),
        ("python3", "import json, requests", network),
        ("python3", "from urllib.request import urlopen", network),
        ("python3", "import http.client", network),
        ("python3", "subprocess.run([\"git\", \"fetch\"])", network),
        ("python3", "subprocess.check_output(['curl', url])", network),
        ("node", "const reply = await fetch(url);", network),
        ("node", "const https = require('node:https');", network),
        ("node", "import axios from \"axios\";", network),
        ("bash", "docker compose logs web", daemon),
        ("bash", "podman ps", daemon),
        ("bash", "sudo systemctl status nginx", daemon),
        ("node", "execSync(\"docker ps\");", daemon),
        ("bash", "ps aux | grep vite", processes),
        ("bash", "pgrep node", processes),
        ("bash", "lsof -i :3000", processes),
        ("bash", "exec pnpm vitest run ssh", ""),
        ("bash", "uv run pytest -k curl tests/docker", ""),
        ("bash", "cargo test --offline fetch && go test ./... && npx jest", ""),
        ("bash", "npm run install-check; npm install --offline", ""),
        ("bash", "git status; git log --grep fetch; kubectl kustomize .", ""),
        ("bash", "echo 'run npm install, or docker ps' # curl", ""),
        ("bash", "command -v docker; grep -r 'fetch(' src", ""),
        ("bash", "./serve &\ncurl http://localhost:8000", ""),
        ("python3", "from urllib.parse import quote\nps = top = requests = []\nprint('run npm install first')", ""),
        ("python3", "import requests_mock\ndef fetch(row): return row['docker']\nfetch(1)", ""),
        ("node", "// fetch(url)\nconst got = rows.fetch(prefetch(\"https\"));", ""),
    ];
    let repo = repo!();
    for (index, (program, body, _)) in cases.iter().enumerate() {
        for (kind, tags) in [("confined", "@writes ."), ("online", "@readonly\n# @network"), ("free", "@pin")] {
            let script = format!("#!/usr/bin/env {program}\n# @description A tool.\n# {tags}\n\n{body}\n");
            repo.script(&format!("{kind}{index}"), script);
        }
    }
    let problems = problems(&repo);
    for (index, (_, body, expected)) in cases.into_iter().enumerate() {
        let [confined, online, free] = ["confined", "online", "free"].map(|kind| problems(&format!("{kind}{index}")));
        assert!(
            confined.contains(expected) && confined.starts_with("5: ") != expected.is_empty(),
            "{body}: {confined}"
        );
        assert_eq!(confined.is_empty(), expected.is_empty(), "{body}: {confined}");
        assert_eq!(online.is_empty(), [network, ""].contains(&expected), "{body}: {online}");
        assert_eq!(free, "", "{body}");
    }
}

#[test]
fn a_tag_that_can_have_no_effect_is_pointed_at() {
    let mut repo = repo!();
    repo.shell("mkdir -p app/.agents/tools && ln -s ../../home app/away").success();
    repo.cwd = repo.root.join("app");
    let cases = [
        ("@Network", "means nothing"),
        ("@quiet\n# @service", "does not go with `@service`"),
        ("@writes dist ../../other", "leads out of the repository"),
        ("@writes new/../../..", "leads out of the repository"),
        ("@writes away/file", "leads out of the repository"),
        ("@writes ../.git/hooks", "`../.git/hooks` stays read-only"),
        ("@writes ./.agents/", "`.agents/` stays read-only"),
        ("@writes .env.local", "`.env.local` stays read-only"),
        ("@writes . ../shared .gitignore", ""),
    ];
    for (index, (tags, _)) in cases.iter().enumerate() {
        repo.write_executable(format!("app/.agents/tools/t{index}"), format!("#!/bin/sh\n# @desc A tool.\n# {tags}\n"));
    }
    let problems = problems(&repo);
    for (index, (tags, expected)) in cases.into_iter().enumerate() {
        match (problems(&format!("t{index}")), expected) {
            (found, "") => assert_eq!(found, "", "{tags}"),
            (found, _) => assert_has(&found, &["3: ", expected]),
        }
    }
}
