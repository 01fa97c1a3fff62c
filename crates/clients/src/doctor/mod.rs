//! Whether each client that is set up would really work on this machine.
//!
//! The server is started only by the very command that `init` writes, so that examining a
//! stranger's repository runs nothing that its client files name.

mod approval;
mod probe;
mod switches;

use std::sync::Arc;

use serde::Serialize;
use toolbang_guard::GuardSettings;
use toolbang_toolbox::settings::SettingsFile;
use toolbang_toolbox::{Catalog, variable_problem};
use toolbang_tools::{Diagnostic, Environment, Problem, Severity, Workspace, interpreter_problem, saving_problem};

use crate::config::Server;
use crate::{Client, ConfigFile, Install, Planned, Setup, ignored_by_git};

/// The variables that Codex passes on without being told to.
const CODEX_KEEPS: [&str; 10] = ["HOME", "LOGNAME", "PATH", "SHELL", "USER", "LANG", "LC_ALL", "TERM", "TMPDIR", "TZ"];

/// How much a finding matters.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    /// It works.
    Ok,
    /// It works less well than it might.
    Warning,
    /// It does not work.
    Error,
}

/// One thing that was checked.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Finding {
    /// The client that it is about, if only one.
    pub client: Option<Client>,
    /// How much it matters.
    pub level: Level,
    /// What was found.
    pub message: String,
    /// What to do about it.
    pub fix: Option<String>,
}

impl Finding {
    fn error(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { client: None, level: Level::Error, message: message.into(), fix: Some(fix.into()) }
    }

    fn warning(message: impl Into<String>, fix: impl Into<String>) -> Self {
        Self { level: Level::Warning, ..Self::error(message, fix) }
    }
}

/// Examines one project.
pub struct Doctor<'a> {
    /// The project.
    pub workspace: &'a Arc<Workspace>,
    /// Its tools.
    pub catalog: &'a Catalog,
    /// What its client files should say.
    pub setup: &'a Setup,
}

impl Doctor<'_> {
    /// The findings on the project, then on each of `clients`, or with none on each that is set up.
    pub fn examine(&self, clients: &[Client]) -> Vec<Finding> {
        let is_chosen = |client: &Client| {
            if clients.is_empty() { client.is_set_up(self.workspace) } else { clients.contains(client) }
        };
        let chosen: Vec<Client> = Client::ALL.into_iter().filter(is_chosen).collect();
        let mut findings = self.project();
        if chosen.is_empty() {
            findings.push(Finding::error("no client is set up", "run `toolbang init`"));
        } else if Planned::new(self.workspace, ConfigFile::AgentsMd, Some(self.setup)).is_due() {
            findings.push(Finding::warning("AGENTS.md lacks the current block about the tools", "run `toolbang init`"));
        }
        let files = chosen.iter().flat_map(|client| client.files()).copied().chain([ConfigFile::AgentsMd]);
        findings.extend(ignored_by_git(self.workspace, files).iter().map(|path| {
            let message = format!("git ignores {}, so teammates will not get it", path.display());
            Finding::warning(message, "change the ignore rule, or use `git add --force`")
        }));
        findings.extend(chosen.into_iter().flat_map(|client| self.client(client)));
        findings
    }

    /// What is wrong whichever client is used.
    fn project(&self) -> Vec<Finding> {
        let Catalog { scripts, policy, .. } = self.catalog;
        let mut findings: Vec<Finding> =
            scripts.missing_taps.iter().map(|tap| self.about_file(&tap.diagnostic(), Severity::Warning)).collect();
        for Diagnostic { path, problem, .. } in &scripts.skipped {
            let message = format!("{} is skipped: {}", self.workspace.relative(path).display(), problem.message);
            findings.push(Finding::warning(message, &problem.fix));
        }
        for tool in &scripts.tools {
            let cannot_start = interpreter_problem(&tool.header, tool.root(), &self.workspace.environment);
            let lacks_variable = variable_problem(tool, self.workspace, policy);
            for Problem { message, fix, .. } in
                lacks_variable.into_iter().chain(cannot_start.or_else(|| saving_problem(&tool.header)))
            {
                findings.push(Finding::error(format!("`{}` cannot run: {message}", tool.name), fix));
            }
        }
        findings.extend(self.catalog.obstacle().map(|it| Finding::warning(it.consequence(), it.fix())));
        findings.extend(policy.trust_error.iter().map(|error| Finding::error(error.to_string(), "correct the file")));
        let guard_fault = GuardSettings::load(&policy.settings).err();
        let faults = policy.faults.iter().chain(&self.catalog.faults).chain(guard_fault.as_deref());
        findings.extend(faults.map(|fault| self.about_file(fault, Severity::Error)));
        let has_guard_section = |file: &&SettingsFile| file.section::<GuardSettings>("guard").is_some();
        for file in policy
            .settings
            .files
            .iter()
            .filter(has_guard_section)
            .filter(|file| !file.trusted && file.path.starts_with(&self.workspace.top))
        {
            let message = format!(
                "[guard] in {} does not count, as you have not trusted it",
                self.workspace.relative(&file.path).display()
            );
            findings.push(Finding::warning(message, "read it, then run `toolbang trust toolbang.toml`"));
        }
        findings
    }

    fn about_file(&self, Diagnostic { path, line, problem }: &Diagnostic, severity: Severity) -> Finding {
        let line = line.map_or_default(|line| format!(":{line}"));
        let message = format!("{}{line}: {}", self.workspace.relative(path).display(), problem.message);
        match severity {
            Severity::Warning => Finding::warning(message, &problem.fix),
            Severity::Error => Finding::error(message, &problem.fix),
        }
    }

    /// How `client` would fare.
    fn client(&self, client: Client) -> Vec<Finding> {
        let mut findings = Vec::new();
        let mut files = Vec::new();
        let init = format!("run `toolbang init --client {}`", client.id());
        for &file in client.files() {
            let planned = Planned::new(self.workspace, file, Some(self.setup));
            let path = self.workspace.relative(&planned.path).display().to_string();
            match planned.change {
                Err(error) => {
                    findings.push(Finding::error(format!("{path}: {error}"), format!("correct it, then {init}")));
                }
                Ok(change) => {
                    let data = file.data(&change.before);
                    let server = Server::read(file, &data);
                    if change.before != change.after {
                        let faults = self.staleness(file, server.as_ref(), change.before.is_empty());
                        findings
                            .extend(faults.into_iter().map(|fault| Finding::error(format!("{path} {fault}"), &init)));
                    }
                    let is_ours =
                        |server: &Server| server.command.starts_with(&Server::wanted_command(file, self.setup));
                    findings.extend(server.filter(is_ours).map(|server| self.start(client, &server)));
                    files.push((file, data));
                }
            }
        }
        findings.extend(approval::check(client, &files, self.workspace));
        findings.extend(switches::check(client, &files, self.workspace));
        findings.extend(self.limits(client));
        findings.into_iter().map(|finding| Finding { client: Some(client), ..finding }).collect()
    }

    /// How a file that `init` would change falls short.
    fn staleness(&self, file: ConfigFile, server: Option<&Server>, is_missing: bool) -> Vec<String> {
        let mut faults = Vec::new();
        if let Some(server) = server {
            let wanted = Server::wanted_command(file, self.setup);
            if !server.command.starts_with(&wanted) {
                faults.push(format!(
                    "starts `{}`, not `{}`",
                    server.command.join(" ").escape_debug(),
                    wanted.join(" ")
                ));
            }
            let missing: Vec<&str> = self
                .setup
                .variables
                .iter()
                .filter(|name| !server.variables.contains(name))
                .map(String::as_str)
                .collect();
            if matches!(file, ConfigFile::CodexConfig | ConfigFile::GeminiSettings) && !missing.is_empty() {
                faults.push(format!("does not pass on the variables {}", missing.join(", ")));
            }
            if let Some(wanted) =
                Server::wanted_timeout(file, self.setup).filter(|&wanted| server.timeout < Some(wanted))
            {
                faults.push(format!("has a timeout below the {} s that the slowest tool needs", wanted.as_secs()));
            }
        }
        if faults.is_empty() {
            faults.push(
                if is_missing { "is missing" } else { "lacks the current server entry, hook or permission rule" }
                    .to_owned(),
            );
        }
        faults
    }

    fn start(&self, client: Client, server: &Server) -> Finding {
        let root = self.workspace.project_root();
        let own = &self.workspace.environment;
        let is_kept = |name: &str| {
            client != Client::Codex || CODEX_KEEPS.contains(&name) || server.variables.iter().any(|named| named == name)
        };
        let environment: Environment = own.iter().filter(|(name, _)| is_kept(&name.to_string_lossy())).collect();
        let cwd = if client == Client::Cursor { &self.workspace.dirs.home } else { root };
        // Arguments that were added to the entry could make the server listen on a network.
        let mut command = server.command_in(&root.to_string_lossy());
        command.truncate(Server::wanted_command(client.files()[0], self.setup).len());
        let fix = match &self.setup.install {
            Install::OnPath => "put this toolbang first on the PATH that the client starts with",
            Install::InProject(_) | Install::Poetry => "install the project's dependencies",
        };
        match probe::list_tools(&command, cwd, &environment) {
            Err(error) => Finding::error(format!("the server does not start: {error}"), fix),
            Ok(listing) if listing.version != env!("CARGO_PKG_VERSION") => Finding::warning(
                format!(
                    "it would start toolbang {}, not {}",
                    listing.version.escape_debug(),
                    env!("CARGO_PKG_VERSION")
                ),
                fix,
            ),
            Ok(listing) => {
                let message = format!(
                    "the server starts and lists {} tool{}",
                    listing.tools,
                    if listing.tools == 1 { "" } else { "s" }
                );
                Finding { client: None, level: Level::Ok, message, fix: None }
            }
        }
    }

    /// What no file can put right.
    fn limits(&self, client: Client) -> Vec<Finding> {
        match client {
            Client::Gemini => {
                let is_expanded = |value: &str| {
                    value
                        .split('$')
                        .skip(1)
                        .any(|rest| rest.starts_with(|next: char| next.is_ascii_alphabetic() || "_{".contains(next)))
                };
                let changed = self
                    .setup
                    .variables
                    .iter()
                    .filter(|name| self.workspace.environment.text(name).is_some_and(is_expanded));
                let finding = |name| {
                    Finding::error(
                        format!("it would change {name}, as it expands the `$` in its value"),
                        "give it a value without `$`",
                    )
                };
                changed.map(finding).collect()
            }
            Client::Zed => {
                let longest = Server::wanted_timeout(ConfigFile::ZedSettings, self.setup);
                let slow = self.catalog.scripts.tools.iter().filter(|tool| Some(tool.timeout()) > longest);
                slow.map(|tool| {
                    Finding::warning(
                        format!("its longest timeout is shorter than that of `{}`", tool.name),
                        "run that tool with `toolbang call`",
                    )
                })
                .collect()
            }
            _ => Vec::new(),
        }
    }
}
