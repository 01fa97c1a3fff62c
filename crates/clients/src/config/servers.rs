//! Our server's entry in each client.
//!
//! What a team has added to the entry stays: more arguments, more variables, a longer timeout.

use std::time::Duration;

use serde_json::{Value, json};

use super::{ConfigFile, SERVER};
use crate::Setup;
use crate::edit::EditError;
use crate::edit::json::Json;
use crate::edit::toml::{self, Toml};

pub(super) const CODEX_SERVERS: &str = "mcp_servers";

/// These say where trust and taps are kept, and Codex would drop them.
const OWN_VARIABLES: [&str; 3] = ["XDG_CACHE_HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME"];

/// opencode's rule for all our tools. Without it, it runs every tool unasked.
const OPENCODE_RULE: [&str; 2] = ["permission", "toolbang_*"];

/// Where Claude Code lists the project's servers that it may start.
const CLAUDE_ENABLED: [&str; 1] = ["enabledMcpjsonServers"];

const CURSOR_FOLDER: &str = "${workspaceFolder}";

const ZED_LONGEST: Duration = Duration::from_mins(10);

/// Our entry as a client's file has it.
#[derive(Debug)]
pub(crate) struct Server {
    pub(crate) entry: Value,
    /// The program and its arguments.
    pub(crate) command: Vec<String>,
    /// The variables that it names.
    pub(crate) variables: Vec<String>,
    /// How long the client waits for a call, where the file says.
    pub(crate) timeout: Option<Duration>,
}

impl Server {
    /// `data` is the whole of `file`.
    pub(crate) fn read(file: ConfigFile, data: &Value) -> Option<Self> {
        let entry = data.get(table(file)?)?.get(SERVER)?.clone();
        let strings = |value: &Value| -> Vec<String> {
            let items = value.as_array().map_or(std::slice::from_ref(value), Vec::as_slice);
            items.iter().filter_map(Value::as_str).map(str::to_owned).collect()
        };
        let command = [strings(&entry["command"]), strings(&entry["args"])].concat();
        let mut variables = strings(&entry["env_vars"]);
        variables.extend(entry["env"].as_object().into_iter().flat_map(|env| env.keys().cloned()));
        let timeout = timeout_key(file)
            .and_then(|(key, unit)| Duration::try_from_secs_f64(entry[key].as_f64()? * unit.as_secs_f64()).ok());
        Some(Self { entry, command, variables, timeout })
    }

    /// The command that `init` writes.
    pub(crate) fn wanted_command(file: ConfigFile, setup: &Setup) -> Vec<String> {
        if file == ConfigFile::CursorServers { setup.install.server_in(CURSOR_FOLDER) } else { setup.install.server() }
    }

    /// The timeout that `init` writes. Claude Code waits for hours, and the editors have no setting.
    pub(crate) fn wanted_timeout(file: ConfigFile, setup: &Setup) -> Option<Duration> {
        let longest = if file == ConfigFile::ZedSettings { ZED_LONGEST } else { Duration::from_hours(24 * 24) };
        timeout_key(file).map(|_| setup.timeout.min(longest))
    }

    /// The command as the client would start it for the project at `root`.
    pub(crate) fn command_in(&self, root: &str) -> Vec<String> {
        self.command.iter().map(|word| word.replace(CURSOR_FOLDER, root)).collect()
    }
}

/// The key under which a file lists servers.
fn table(file: ConfigFile) -> Option<&'static str> {
    Some(match file {
        ConfigFile::ClaudeServers | ConfigFile::GeminiSettings | ConfigFile::CursorServers => "mcpServers",
        ConfigFile::CodexConfig => CODEX_SERVERS,
        ConfigFile::OpencodeConfig => "mcp",
        ConfigFile::VsCodeServers => "servers",
        ConfigFile::ZedSettings => "context_servers",
        _ => return None,
    })
}

/// The key of a call's timeout, and its unit.
fn timeout_key(file: ConfigFile) -> Option<(&'static str, Duration)> {
    match file {
        ConfigFile::CodexConfig => Some(("tool_timeout_sec", Duration::from_secs(1))),
        ConfigFile::GeminiSettings | ConfigFile::OpencodeConfig => Some(("timeout", Duration::from_millis(1))),
        ConfigFile::ZedSettings => Some(("timeout", Duration::from_secs(1))),
        _ => None,
    }
}

/// What has to be written to bring an entry up to date.
struct Due {
    command: Option<Vec<String>>,
    timeout: Option<(&'static str, i64)>,
}

impl Due {
    fn new(file: ConfigFile, data: &Value, setup: &Setup) -> Self {
        let old = Server::read(file, data);
        let command = Some(Server::wanted_command(file, setup))
            .filter(|new| !old.as_ref().is_some_and(|old| old.command.starts_with(new)));
        let timeout = Server::wanted_timeout(file, setup).filter(|&new| old.and_then(|old| old.timeout) < Some(new));
        let timeout = timeout.zip(timeout_key(file)).map(|(timeout, (key, unit))| {
            (key, i64::try_from(timeout.as_nanos().div_ceil(unit.as_nanos())).unwrap_or(i64::MAX))
        });
        Self { command, timeout }
    }
}

pub(super) fn add(file: ConfigFile, json: &Json, setup: &Setup) -> Result<(), EditError> {
    if file == ConfigFile::ClaudeSettings {
        return json.include(&CLAUDE_ENABLED, SERVER);
    }
    let Some(table) = table(file) else { return Ok(()) };
    let set = |key, value: Value| json.set(&[table, SERVER, key], value);
    let due = Due::new(file, &json.data(), setup);
    match file {
        ConfigFile::OpencodeConfig => set("type", "local".into())?,
        ConfigFile::VsCodeServers => set("type", "stdio".into())?,
        _ => {}
    }
    match due.command.as_deref() {
        Some(command) if file == ConfigFile::OpencodeConfig => set("command", command.into())?,
        Some([program, args @ ..]) => {
            set("command", program.as_str().into()).and_then(|()| set("args", args.into()))?;
        }
        _ => {}
    }
    if let Some((key, timeout)) = due.timeout {
        set(key, timeout.into())?;
    }
    match file {
        ConfigFile::GeminiSettings => setup.variables.iter().try_for_each(|name| {
            let path = [table, SERVER, "env", name];
            // Without the default, an unset variable would arrive as the placeholder itself.
            if json.get(&path).is_null() { json.set(&path, format!("${{{name}:-}}")) } else { Ok(()) }
        }),
        ConfigFile::OpencodeConfig => make_opencode_ask(json),
        _ => Ok(()),
    }
}

/// The last rule that matches wins, so ours goes after the catch-all and before any for single tools.
fn make_opencode_ask(json: &Json) -> Result<(), EditError> {
    let [table, ours] = OPENCODE_RULE;
    match json.get(&[table]) {
        Value::String(all) if all == "allow" => json.set(&[table], json!({"*": all, ours: "ask"})),
        Value::String(_) => Ok(()),
        rules => {
            let place = |wanted| rules.as_object().and_then(|rules| rules.keys().position(|key| key == wanted));
            let decision = if rules[ours] == "deny" { "deny" } else { "ask" };
            if place(ours) < place("*") {
                json.remove(&OPENCODE_RULE);
            }
            json.set_after(&OPENCODE_RULE, decision, "*")
        }
    }
}

pub(super) fn remove(file: ConfigFile, json: &Json) {
    match file {
        ConfigFile::ClaudeSettings => json.exclude(&CLAUDE_ENABLED, None, |name| name == SERVER),
        ConfigFile::OpencodeConfig => json.remove(&OPENCODE_RULE),
        _ => {}
    }
    if let Some(table) = table(file) {
        json.remove(&[table, SERVER]);
    }
}

pub(super) fn add_to_codex(file: &mut Toml, setup: &Setup) -> Result<(), EditError> {
    let due = Due::new(ConfigFile::CodexConfig, &file.data(), setup);
    let entry = file.table(CODEX_SERVERS, SERVER)?;
    if let Some([program, args @ ..]) = due.command.as_deref() {
        toml::set(entry, "command", program);
        toml::set(entry, "args", args.iter().collect::<toml_edit::Array>());
    }
    if let Some((key, timeout)) = due.timeout {
        toml::set(entry, key, timeout);
    }
    toml::include(entry, "env_vars", setup.variables.iter().map(String::as_str).chain(OWN_VARIABLES))
}
