//! `toolbang trust`.

mod candidate;
mod review;
mod source;

use std::fmt::Write;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::{bail, ensure};
use toolbang_toolbox::settings::FILE_NAME;
use toolbang_toolbox::trust::{TrustState, TrustStore};
use toolbang_toolbox::{Catalog, Toolbox};
use toolbang_tools::{Workspace, nearest};

use self::candidate::Candidate;
use crate::terminal::{self, count, printable};

#[derive(clap::Args)]
#[command(
    after_help = "A trusted @readonly or @writes tool runs unasked, a trusted server may be started, and trusted \
project settings may loosen the policy. Trust ends when the content changes. It covers a script and the helper files in \
.agents/tools/, not what else the script calls."
)]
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

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    if args.revoke {
        revoke(&args.names, workspace)?;
        return Ok(ExitCode::SUCCESS);
    }
    let toolbox = Toolbox::new(workspace.clone());
    let catalog = toolbox.catalog();
    let (candidates, failures) = candidate::find(workspace, &catalog, &args.names);
    if let (Some(failure), [_, ..]) = (failures.first(), &args.names[..]) {
        bail!("{failure}");
    }
    failures.iter().for_each(terminal::error);
    if args.json {
        terminal::print_json(&candidates)?;
    } else if args.names.is_empty() {
        match untrusted(candidates) {
            waiting if !waiting.is_empty() => ask(&toolbox, &catalog, &waiting)?,
            _ if failures.is_empty() => terminal::print("Nothing is new or changed.\n")?,
            _ => {}
        }
    } else {
        check_names(&candidates, &args.names, &catalog)?;
        trust_by_name(&toolbox, &catalog, &candidates)?;
    }
    Ok(if failures.is_empty() { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}

/// For a command that has set things up: goes on as `trust` if `may_ask`, or else names it, if anything waits for it.
pub(super) fn offer(toolbox: &Toolbox, may_ask: bool) -> anyhow::Result<()> {
    let catalog = toolbox.catalog();
    let (candidates, failures) = candidate::find(toolbox.workspace(), &catalog, &[]);
    failures.first().into_iter().for_each(terminal::warning);
    let waiting = untrusted(candidates);
    if waiting.is_empty() {
        Ok(())
    } else if may_ask {
        terminal::print("\nTools run unasked only once you trust them. Here is what is new or changed.\n\n")?;
        ask(toolbox, &catalog, &waiting)
    } else {
        terminal::note("run `toolbang trust` to read what is new or changed, and let confined tools run unasked");
        Ok(())
    }
}

fn untrusted(mut candidates: Vec<Candidate>) -> Vec<Candidate> {
    candidates.retain(|candidate| candidate.state != TrustState::Trusted);
    candidates
}

/// Shows the `candidates`, and trusts them if the user then agrees.
fn ask(toolbox: &Toolbox, catalog: &Catalog, candidates: &[Candidate]) -> anyhow::Result<()> {
    let contents = review::contents(toolbox.workspace(), &catalog.policy.trust, candidates)?;
    // What they may do comes last, so that it is on the screen with the question.
    let text = contents + &review::effects(candidates) + &review::network_risk(candidates);
    if !terminal::is_interactive() {
        // The reader may be a model. A person is shown every byte, as a mask could be made to hide code.
        terminal::print(toolbox.secrets().mask(&text))?;
        bail!("there is no terminal to ask at, so nothing was trusted; name what to trust: `toolbang trust NAME...`");
    }
    terminal::print(text + "\n")?;
    if terminal::confirm("Trust all of these as they are now?")? {
        grant(toolbox.workspace(), candidates)?;
        terminal::print(format_args!("Trusted {}.\n", tally(candidates)))?;
    } else {
        terminal::note("nothing was trusted; `toolbang trust NAME...` trusts some");
    }
    Ok(())
}

/// `3 tools and 1 server`.
fn tally(candidates: &[Candidate]) -> String {
    let kinds = candidates.chunk_by(|a, b| a.kind == b.kind);
    kinds.map(|same| count(same.len(), same[0].kind)).collect::<Vec<_>>().join(" and ")
}

fn trust_by_name(toolbox: &Toolbox, catalog: &Catalog, candidates: &[Candidate]) -> anyhow::Result<()> {
    // A refusal sends people here by name, and they should still see what had changed.
    let mut report = if terminal::is_interactive() {
        review::contents(toolbox.workspace(), &catalog.policy.trust, candidates)?
    } else {
        String::new()
    };
    grant(toolbox.workspace(), candidates)?;
    // Trusting one thing can change what another may do, so the outcome is read afresh.
    let catalog = toolbox.catalog();
    for Candidate { kind, name, tool, .. } in candidates {
        let outcome = tool.as_ref().zip(catalog.get(name));
        let outcome = outcome.map(|(tool, (_, permission))| format!(": {permission}.\n{}", tool.rights));
        writeln!(report, "Trusted the {kind} {name}{}", review::indented(outcome.as_deref().unwrap_or(".")))?;
    }
    Ok(terminal::print(report + &review::network_risk(candidates))?)
}

fn grant(workspace: &Workspace, candidates: &[Candidate]) -> anyhow::Result<()> {
    let contents: Vec<_> = candidates.iter().flat_map(|candidate| &candidate.tool).map(|tool| &tool.content).collect();
    let grant_all = |trust: &mut TrustStore| candidates.iter().for_each(|it| trust.grant(&it.fingerprint));
    Ok(TrustStore::update_with_copies(workspace, &contents, grant_all)?)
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

fn check_names(candidates: &[Candidate], names: &[String], catalog: &Catalog) -> anyhow::Result<()> {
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
            ensure!(name != FILE_NAME, "the project has no {FILE_NAME} that can be used, so there is none to trust");
            match nearest(name, known) {
                Some(near) => bail!("there is no tool or server `{name}`; did you mean `{near}`?"),
                None => bail!("there is no tool or server `{name}`; `toolbang list` shows them, and what was skipped"),
            }
        }
    }
    Ok(())
}
