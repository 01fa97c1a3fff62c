//! The things that can be trusted: tools, servers and the project's settings.

use serde::Serialize;
use toolbang_toolbox::settings::FILE_NAME;
use toolbang_toolbox::trust::{Fingerprint, ToolContent, TrustState};
use toolbang_toolbox::{Asks, Catalog, Permission, Tool};
use toolbang_tools::output::summary;
use toolbang_tools::{Header, Origin, Workspace};

/// Something that can be trusted.
#[derive(Serialize)]
pub(super) struct Candidate {
    pub(super) name: String,
    pub(super) kind: &'static str,
    #[serde(rename = "standing")]
    pub(super) state: TrustState,
    /// What the user would be vouching for.
    pub(super) detail: String,
    #[serde(skip)]
    pub(super) fingerprint: Fingerprint,
    #[serde(skip)]
    pub(super) tool: Option<ToolCandidate>,
}

/// What only a tool has.
pub(super) struct ToolCandidate {
    pub(super) content: ToolContent,
    /// Whether it would run unasked once trusted.
    pub(super) decision: String,
    /// What it may do and what it is given, in whole sentences.
    pub(super) rights: String,
    /// Whether it is confined, and can reach other hosts all the same without a question.
    pub(super) has_network: bool,
}

/// Everything that can be trusted, or with `names`, what has one of those. The second list says what cannot be read.
pub(super) fn find(workspace: &Workspace, catalog: &Catalog, names: &[String]) -> (Vec<Candidate>, Vec<String>) {
    let is_wanted = |name: &str| names.is_empty() || names.iter().any(|wanted| wanted == name);
    let candidate = |kind, name: &str, detail, fingerprint| Candidate {
        name: name.to_owned(),
        kind,
        state: catalog.policy.trust.state(&fingerprint),
        detail,
        fingerprint,
        tool: None,
    };
    let (mut candidates, mut failures, helpers) = (Vec::new(), Vec::new(), catalog.policy.helpers());
    for script in catalog.scripts.tools.iter().filter(|script| is_wanted(&script.name)) {
        let path = workspace.relative(&script.path);
        let content = match helpers.content(script) {
            Ok(content) => content,
            Err(error) => {
                failures.push(format!("cannot trust {}: {error}", path.display()));
                continue;
            }
        };
        let permission = catalog.policy.permission_once_trusted(&Tool::Script(script.clone()), &helpers);
        let (header, fingerprint) = (&script.header, Fingerprint::of_script(workspace, script, &content));
        let meaning = if permission == Permission::Readonly { ", so it runs unasked" } else { "" };
        let (decision, rights) = (format!("{permission}{meaning}"), rights(header));
        let purpose = summary(&header.description, 100);
        let detail = format!("{purpose}\n{}, once trusted: {decision}\n{rights}", path.display());
        let has_network = header.is_confined() && header.has_network() && permission.asks() != Asks::EveryTime;
        let tool = Some(ToolCandidate { content, decision, rights, has_network });
        candidates.push(Candidate { tool, ..candidate("tool", &script.name, detail, fingerprint) });
    }
    for server in catalog.declarations().filter(|server| server.origin != Origin::User && is_wanted(&server.name)) {
        candidates.push(candidate("server", &server.name, server.describe(), server.fingerprint.clone()));
    }
    let settings = catalog.policy.settings.files.iter();
    for file in settings.filter(|file| file.origin == Origin::Local && is_wanted(FILE_NAME)) {
        let text = file.text().trim().to_owned();
        candidates.push(candidate("settings file", FILE_NAME, text, file.fingerprint(workspace)));
    }
    (candidates, failures)
}

fn rights(header: &Header) -> String {
    // A required variable may come from `.env`, whether or not the header calls it a secret.
    let given = header.variables.iter().filter(|variable| variable.secret || variable.required);
    let names: Vec<&str> = given.map(|variable| variable.name.as_str()).collect();
    let given = if names.is_empty() { String::new() } else { format!(" It gets {}.", names.join(", ")) };
    format!("It may {}.{given}", header.rights())
}
