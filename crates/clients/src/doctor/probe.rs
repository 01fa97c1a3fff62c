//! Starts a server as a client would, and asks for its tools.

use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use serde_json::{Value, json};
use toolbang_toolbox::FOLLOW_UPS;
use toolbang_tools::Environment;

/// The longest that any client waits for a server to start.
const PATIENCE: Duration = Duration::from_secs(30);

const MAX_OUTPUT_BYTES: u64 = 16 << 20;

#[derive(Debug, thiserror::Error)]
pub(super) enum ProbeError {
    #[error("`{program}` is not on PATH ({path})")]
    NotFound { program: String, path: String },
    #[error(transparent)]
    Io(#[from] io::Error),
    #[error("it gave no list of tools in {} s", PATIENCE.as_secs())]
    Silent,
    #[error("it ended without a list of tools: {}", .0.escape_debug())]
    Ended(String),
}

pub(super) struct Listing {
    pub(super) version: String,
    pub(super) tools: usize,
}

pub(super) fn list_tools(command: &[String], cwd: &Path, environment: &Environment) -> Result<Listing, ProbeError> {
    let name = command.first().map_or("", String::as_str);
    let program = environment.find_program(name, cwd).ok_or_else(|| ProbeError::NotFound {
        program: name.to_owned(),
        path: environment.search_path().to_string_lossy().into_owned(),
    })?;
    let mut server = Command::new(program)
        .args(command.iter().skip(1))
        .current_dir(cwd)
        .env_clear()
        .envs(environment.iter())
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let listing = converse(&mut server);
    let _ = server.kill();
    server.wait()?;
    listing
}

fn converse(server: &mut Child) -> Result<Listing, ProbeError> {
    let (Some(mut stdin), Some(stdout), Some(stderr)) =
        (server.stdin.take(), server.stdout.take(), server.stderr.take())
    else {
        return Err(ProbeError::Silent);
    };
    let (replies, complaints) = (lines(stdout), lines(stderr));
    let deadline = std::time::Instant::now() + PATIENCE;
    let left = || deadline.saturating_duration_since(std::time::Instant::now());
    let mut request = |before: Option<Value>, id: u8, method: &str, params: Value| {
        let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
        // A server that has already ended is reported by what it said.
        let _ = before.iter().chain([&message]).try_for_each(|message| writeln!(stdin, "{message}"));
        loop {
            match replies.recv_timeout(left()).map(|line| serde_json::from_str::<Value>(&line)) {
                Ok(Ok(reply)) if reply["id"] == id => return Ok(reply),
                Ok(_) => {}
                Err(RecvTimeoutError::Timeout) => return Err(ProbeError::Silent),
                Err(RecvTimeoutError::Disconnected) => {
                    return Err(ProbeError::Ended(complaints.recv_timeout(left()).unwrap_or_default()));
                }
            }
        }
    };
    let client = json!({"name": "toolbang doctor", "version": env!("CARGO_PKG_VERSION")});
    let hello = request(
        None,
        1,
        "initialize",
        json!({"protocolVersion": "2025-11-25", "capabilities": {}, "clientInfo": client}),
    )?;
    let listed =
        request(Some(json!({"jsonrpc": "2.0", "method": "notifications/initialized"})), 2, "tools/list", json!({}))?;
    let tools = listed["result"]["tools"]
        .as_array()
        .ok_or_else(|| ProbeError::Ended(listed["error"]["message"].to_string()))?;
    Ok(Listing {
        version: hello["result"]["serverInfo"]["version"].as_str().unwrap_or("?").to_owned(),
        tools: tools.iter().filter(|tool| !FOLLOW_UPS.iter().any(|name| tool["name"] == *name)).count(),
    })
}

fn lines(pipe: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        BufReader::new(pipe.take(MAX_OUTPUT_BYTES)).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    receiver
}
