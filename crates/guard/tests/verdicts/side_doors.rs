use toolbang_toolbox::Toolbox;
use toolbang_toolbox::trust::TrustStore;

use crate::project::Project;

fn project() -> Project {
    Project::new().tool("deploy", &["@destructive"]).tool("status", &["@replaces npm test"])
}

#[test]
fn a_destructive_tool_asks_however_it_is_reached() {
    let project = project().file("scripts/wipe.sh", "#!/bin/sh\n# @description Wipe.\n# @destructive\n");
    std::os::unix::fs::symlink("../../scripts/wipe.sh", project.path(".agents/tools/wipe")).expect("a link");
    project.asks(
        "is destructive",
        &[
            "toolbang call --yes deploy --target prod",
            "toolbang --root . call --args '{}' deploy",
            "cd / && toolbang call --root ~/repo deploy"
                .replace("~/repo", &project.path("").to_string_lossy())
                .as_str(),
            "npx toolbang@1 call deploy",
            "echo x | uv run toolbang call --stdin text deploy",
            "toolbang call deploy --note --help",
            ".agents/tools/deploy",
            "bash -x .agents/tools/deploy",
            ". ./.agents/tools/deploy",
            "cd .agents/tools && sh deploy",
            "cd scripts && ../.agents/tools/deploy",
            "\"$(git rev-parse --show-toplevel)\"/.agents/tools/deploy",
            "scripts/wipe.sh",
        ],
    );
    project.passes(&[
        "toolbang call status --raw",
        "toolbang call deploy --help",
        "toolbang list",
        "toolbang new deploy",
        ".agents/tools/status",
        "chmod +x .agents/tools/deploy",
        "bash -n .agents/tools/deploy",
        "./deploy",
    ]);
}

#[test]
fn what_widens_an_agents_rights_asks() {
    let project = project();
    project.asks("toolbang trust", &["toolbang trust", "yes | toolbang trust status"]);
    project.asks("unmasked", &["toolbang call --raw status"]);
    project.asks("--allow", &["toolbang run go --allow all", "toolbang run -m x --allow=readonly"]);
    project.passes(&["toolbang trust --revoke status", "toolbang trust --help", "toolbang run 'try --allow'"]);
}

#[test]
fn the_calls_of_a_line_are_listed() {
    let judgement = project()
        .guard()
        .judge("toolbang call status | toolbang call srv__put; .agents/tools/deploy; toolbang call $x");
    let calls: Vec<_> = judgement.calls.iter().map(|call| (call.name.as_deref(), call.tool.is_some())).collect();
    assert_eq!(calls, [(Some("status"), true), (Some("srv__put"), false), (Some("deploy"), true), (None, false)]);
}

const LOOSE: &str =
    "[guard]\noff = ['side-door']\npackages = ['@acme/*']\n[guard.except]\nredirect = ['npm test -w legacy']\n";
const LOOSENED: [&str; 3] = ["toolbang trust", "npx @acme/gen", "npm test -w legacy"];

#[test]
fn project_settings_loosen_only_once_trusted() {
    let project = project().file(".agents/toolbang.toml", LOOSE);
    project.asks("", &LOOSENED[..2]);
    project.denies("call status", &LOOSENED[2..]);
    let workspace = project.workspace();
    let fingerprint = Toolbox::new(workspace.clone()).policy().settings.files[0].fingerprint(&workspace);
    TrustStore::update(&workspace, |trust| trust.grant(&fingerprint)).expect("recorded trust");
    project.passes(&LOOSENED);
    project.denies("call status", &["npm test -w other"]);
}

#[test]
fn yes_asks_for_a_tool_that_cannot_be_looked_up() {
    project().asks("destructive", &["toolbang call --yes db__drop", "toolbang call -y \"$name\""]);
    project().passes(&["toolbang call db__query", "toolbang call --yes status"]);
}

#[test]
fn settings_can_make_a_tool_destructive() {
    let project = project().file(".agents/toolbang.toml", "[permissions]\ndestructive = ['status', 'db__*']");
    project.asks("destructive", &["toolbang call status", "toolbang call db__drop"]);
}
