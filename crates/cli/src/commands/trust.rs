//! `toolbang trust`.

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{Context, bail, ensure};
use serde::Serialize;
use toolbang_toolbox::settings::FILE_NAME;
use toolbang_toolbox::trust::{Fingerprint, TrustState, TrustStore};
use toolbang_toolbox::{Catalog, Permission, Tool, Toolbox};
use toolbang_tools::output::summary;
use toolbang_tools::{Origin, Workspace, nearest};

use crate::terminal::{self, BOLD, YELLOW, printable};

#[derive(clap::Args)]
#[command(after_help = "A trusted @readonly tool runs unasked, a trusted server may be started, and trusted project \
settings may loosen the policy. Trust ends when the content changes. It covers a script, not what the script calls.")]
pub(crate) struct Args {
    /// Tools, servers, or toolbang.toml; with none, shows what is new or changed and asks
    #[arg(value_name = "NAME")]
    names: Vec<String>,
    /// Take back trust and every "always"; with no NAME, all of it in this repository
    #[arg(long)]
    revoke: bool,
    /// Print how everything stands as JSON, and change nothing
    #[arg(long, conflicts_with_all = ["names", "revoke"])]
    json: bool,
}

/// Something that can be trusted.
#[derive(Serialize)]
struct Candidate {
    name: String,
    kind: &'static str,
    #[serde(rename = "standing")]
    state: TrustState,
    /// What the user would be vouching for.
    detail: String,
    #[serde(skip)]
    fingerprint: Fingerprint,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    if args.revoke {
        revoke(&args.names, workspace)?;
        return Ok(ExitCode::SUCCESS);
    }
    let toolbox = Toolbox::new(workspace.clone());
    let catalog = toolbox.catalog();
    let candidates = candidates(workspace, &catalog, &args.names)?;
    if args.json {
        terminal::print_json(&candidates)?;
        return Ok(ExitCode::SUCCESS);
    }
    let chosen = if args.names.is_empty() { review(candidates)? } else { named(candidates, &args.names, &catalog)? };
    if !chosen.is_empty() {
        TrustStore::update(workspace, |trust| chosen.iter().for_each(|candidate| trust.grant(&candidate.fingerprint)))?;
    }
    // Trusting one thing can change what another may do, so the outcome is read afresh.
    let catalog = toolbox.catalog();
    for Candidate { kind, name, .. } in chosen {
        let permission = catalog.get(&name).filter(|_| kind == "tool").map(|(_, permission)| format!(": {permission}"));
        terminal::print(format_args!("Trusted the {kind} {name}{}.\n", printable(&permission.unwrap_or_default())))?;
    }
    Ok(ExitCode::SUCCESS)
}

fn revoke(names: &[String], workspace: &Workspace) -> anyhow::Result<()> {
    let mut report = String::new();
    TrustStore::update(workspace, |trust| {
        if names.is_empty() {
            trust.revoke_all();
            report += "Nothing in this repository is trusted now.\n";
        }
        for name in names {
            let outcome = if trust.revoke(name) { "is no longer trusted" } else { "was not trusted" };
            let _ = writeln!(report, "{} {outcome}.", printable(name));
        }
    })?;
    Ok(terminal::print(report)?)
}

/// Everything that can be trusted, or with `names`, what has one of those.
fn candidates(workspace: &Workspace, catalog: &Catalog, names: &[String]) -> anyhow::Result<Vec<Candidate>> {
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let candidate = |kind, name: &str, detail, fingerprint| Candidate {
        name: name.to_owned(),
        kind,
        state: catalog.policy.trust.state(&fingerprint),
        detail,
        fingerprint,
    };
    let mut candidates = Vec::new();
    for script in catalog.scripts.tools.iter().filter(|script| is_wanted(&script.name)) {
        let (tool, path) = (Tool::Script(script.clone()), workspace.relative(&script.path));
        let fingerprint =
            Fingerprint::of_tool(workspace, &tool).with_context(|| format!("cannot read {}", path.display()))?;
        let (purpose, effect) =
            (summary(&script.header.description, 100), catalog.policy.permission_once_trusted(&tool));
        let meaning = if effect == Permission::Readonly { ", so it runs unasked" } else { "" };
        let detail = format!("{purpose}\n{}, once trusted: {effect}{meaning}", path.display());
        candidates.push(candidate("tool", &script.name, detail, fingerprint));
    }
    for server in catalog.declarations().filter(|server| server.origin != Origin::User && is_wanted(&server.name)) {
        candidates.push(candidate("server", &server.name, server.describe(), server.fingerprint.clone()));
    }
    for file in catalog.policy.settings.files.iter().filter(|file| file.origin == Origin::Local && is_wanted(FILE_NAME))
    {
        candidates.push(candidate(
            "settings file",
            FILE_NAME,
            file.text().trim().to_owned(),
            file.fingerprint(workspace),
        ));
    }
    Ok(candidates)
}

fn named(candidates: Vec<Candidate>, names: &[String], catalog: &Catalog) -> anyhow::Result<Vec<Candidate>> {
    for name in names {
        let kinds: Vec<&str> =
            candidates.iter().filter(|candidate| candidate.name == *name).map(|candidate| candidate.kind).collect();
        // Vouching for a harmless script must not start a server that hides behind its name.
        ensure!(
            !(kinds.contains(&"tool") && kinds.contains(&"server")),
            "`{name}` is both a tool and a server; rename one, or run `toolbang trust` to see both"
        );
        if kinds.is_empty() && catalog.declarations().any(|server| server.name == *name) {
            terminal::note(format_args!("`{name}` is in your own settings, so it needs no trust"));
        } else if kinds.is_empty() {
            let tools = catalog.scripts.tools.iter().map(|tool| tool.name.as_str());
            let known = tools.chain(catalog.declarations().map(|server| server.name.as_str()));
            catalog.policy.faults.iter().chain(&catalog.faults).for_each(terminal::warning);
            match nearest(name, known) {
                Some(near) => bail!("there is no tool or server `{name}`; did you mean `{near}`?"),
                None => bail!("there is no tool or server `{name}`; `toolbang list` shows them, and what was skipped"),
            }
        }
    }
    Ok(candidates)
}

/// Shows what is new or changed, and returns what the user then agrees to.
fn review(mut candidates: Vec<Candidate>) -> anyhow::Result<Vec<Candidate>> {
    candidates.retain(|candidate| candidate.state != TrustState::Trusted);
    if candidates.is_empty() {
        terminal::print("Nothing is new or changed.\n")?;
        return Ok(candidates);
    }
    for Candidate { name, kind, state, detail, .. } in &candidates {
        let state = if *state == TrustState::New { "new" } else { "changed" };
        let detail = printable(detail).replace('\n', "\n    ");
        terminal::print(format_args!("{BOLD}{name}{BOLD:#}  {YELLOW}{state} {kind}{YELLOW:#}\n    {detail}\n"))?;
    }
    ensure!(
        terminal::is_interactive(),
        "there is no terminal to ask at, so nothing was trusted; name what to trust: `toolbang trust NAME...`"
    );
    if !terminal::confirm("Trust all of these as they are now?")? {
        terminal::note("nothing was trusted; `toolbang trust NAME...` trusts some");
        candidates.clear();
    }
    Ok(candidates)
}
