//! An MCP client that shows the protocol as it is on the wire.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Write};
use std::process::{Child, ChildStdin, Command, Stdio};
use std::sync::mpsc::{self, Receiver};

use serde_json::{Value, json};

use crate::{PATIENCE, eventually};

/// What a call gave.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ToolResult {
    /// Its text parts, joined.
    pub text: String,
    /// Whether it is a tool error.
    pub failed: bool,
}

impl ToolResult {
    /// Reads the response to a call.
    #[track_caller]
    pub fn from_response(response: &Value) -> Self {
        let parts = response["result"]["content"].as_array().unwrap_or_else(|| panic!("no content in {response}"));
        let text = parts.iter().filter_map(|part| part["text"].as_str()).collect();
        Self { text, failed: response["result"]["isError"] == true }
    }

    /// Asserts success and gives the text without blank space around it.
    #[track_caller]
    pub fn success(self) -> String {
        assert!(!self.failed, "{}", self.text);
        self.text.trim().to_owned()
    }

    /// Asserts a tool error and gives the text.
    #[track_caller]
    pub fn failure(self) -> String {
        assert!(self.failed, "{}", self.text);
        self.text
    }
}

/// A server process on stdio. Dropping this closes its stdin and waits for it.
#[derive(Debug)]
pub struct McpClient {
    /// The server.
    pub process: Child,
    /// Messages that arrived while another was awaited.
    pub unclaimed: VecDeque<Value>,
    /// What the client calls itself.
    pub name: String,
    /// What it says that it can do.
    pub capabilities: Value,
    stdin: Option<ChildStdin>,
    lines: Receiver<String>,
    last_id: u64,
    is_modern: bool,
}

impl McpClient {
    /// Starts a server and says nothing yet.
    pub fn start(command: &mut Command) -> Self {
        let mut process = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
        let (sender, lines) = mpsc::channel();
        let stdout = BufReader::new(process.stdout.take().unwrap());
        std::thread::spawn(move || stdout.lines().map_while(Result::ok).try_for_each(|line| sender.send(line)));
        Self {
            stdin: process.stdin.take(),
            process,
            unclaimed: VecDeque::new(),
            name: "test".to_owned(),
            capabilities: json!({}),
            lines,
            last_id: 0,
            is_modern: false,
        }
    }

    /// Opens the older era, and gives the server's answer.
    pub fn initialize(&mut self) -> Value {
        let hello =
            json!({"protocolVersion": "2025-11-25", "capabilities": self.capabilities, "clientInfo": self.info()});
        let result = self.request("initialize", hello)["result"].take();
        self.notify("notifications/initialized", &json!({}));
        result
    }

    /// Opens the era of 2026-07-28, and gives the server's answer.
    pub fn discover(&mut self) -> Value {
        self.is_modern = true;
        self.request("server/discover", json!({}))["result"].take()
    }

    /// Sends any bytes as one line.
    pub fn send_line(&mut self, line: impl AsRef<[u8]>) {
        self.stdin.as_mut().unwrap().write_all(&[line.as_ref(), b"\n"].concat()).unwrap();
    }

    /// Sends a notification.
    pub fn notify(&mut self, method: &str, params: &Value) {
        self.send_line(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string());
    }

    /// Sends a request, and gives its id.
    pub fn send(&mut self, method: &str, mut params: Value) -> u64 {
        if self.is_modern {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities.clone();
            params["_meta"]["io.modelcontextprotocol/clientInfo"] = self.info();
        }
        self.last_id += 1;
        self.send_line(json!({"jsonrpc": "2.0", "id": self.last_id, "method": method, "params": params}).to_string());
        self.last_id
    }

    /// The first message, past or future, that is `wanted`.
    #[track_caller]
    pub fn receive(&mut self, wanted: impl Fn(&Value) -> bool) -> Value {
        if let Some(index) = self.unclaimed.iter().position(&wanted) {
            return self.unclaimed.remove(index).unwrap();
        }
        loop {
            let line = self.lines.recv_timeout(PATIENCE).expect("the server should have answered");
            let message = serde_json::from_str(&line).unwrap_or_else(|_| panic!("not JSON: {line}"));
            if wanted(&message) {
                return message;
            }
            self.unclaimed.push_back(message);
        }
    }

    /// The response to request `id`.
    #[track_caller]
    pub fn response(&mut self, id: u64) -> Value {
        self.receive(|message| message["id"] == id && message["method"].is_null())
    }

    /// The parameters of the next notification of this kind.
    #[track_caller]
    pub fn notification(&mut self, method: &str) -> Value {
        self.receive(|message| message["method"] == method)["params"].take()
    }

    /// Sends a request, and gives the whole response.
    #[track_caller]
    pub fn request(&mut self, method: &str, params: Value) -> Value {
        let id = self.send(method, params);
        self.response(id)
    }

    /// The listed tools.
    pub fn tools(&mut self) -> Vec<Value> {
        serde_json::from_value(self.request("tools/list", json!({}))["result"]["tools"].take()).unwrap()
    }

    /// The names of the listed tools, without the two that come with any other.
    pub fn names(&mut self) -> Vec<String> {
        let names = self.tools().into_iter().map(|tool| tool["name"].as_str().unwrap().to_owned());
        names.filter(|name| name != "stop_tool" && name != "tool_output").collect()
    }

    /// The listed tool called `name`.
    #[track_caller]
    pub fn tool(&mut self, name: &str) -> Value {
        self.tools().into_iter().find(|tool| tool["name"] == name).expect("the tool should be listed")
    }

    /// Starts a call, and gives its id.
    pub fn begin(&mut self, name: &str, arguments: Value) -> u64 {
        let mut params = json!({"name": name});
        params["arguments"] = arguments;
        self.send("tools/call", params)
    }

    /// Calls a tool.
    #[track_caller]
    pub fn call(&mut self, name: &str, arguments: Value) -> ToolResult {
        let id = self.begin(name, arguments);
        ToolResult::from_response(&self.response(id))
    }

    fn info(&self) -> Value {
        json!({"name": self.name, "version": "1"})
    }

    /// Closes the server's stdin, and gives its exit status.
    #[track_caller]
    pub fn close(&mut self) -> Option<i32> {
        self.stdin = None;
        eventually("the server exits", || self.process.try_wait().unwrap()).code()
    }
}

impl Drop for McpClient {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let _ = self.process.kill();
        } else {
            self.close();
        }
    }
}
