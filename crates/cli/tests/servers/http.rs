use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::{Child, ChildStderr, Stdio};

use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use toolbang_testkit::{Repo, assert_has, eventually, is_alive, repo};

struct Served {
    process: Child,
    address: String,
    greeting: String,
    _stderr: BufReader<ChildStderr>,
}

impl Served {
    fn start(repo: &Repo, more: &[&str]) -> Self {
        let mut process =
            repo.command(&[&["serve", "--http", "0"], more].concat()).stderr(Stdio::piped()).spawn().unwrap();
        let (mut stderr, mut greeting) = (BufReader::new(process.stderr.take().unwrap()), String::new());
        while !greeting.contains("/mcp") {
            assert_ne!(stderr.read_line(&mut greeting).unwrap(), 0, "{greeting}");
        }
        let address = greeting.split_once("http://").unwrap().1.split_once('/').unwrap().0.to_owned();
        Self { process, address, greeting, _stderr: stderr }
    }

    /// Sends a call of the newer era, which needs no session.
    fn send(&self, headers: &str, padding: usize) -> TcpStream {
        let meta = json!({"io.modelcontextprotocol/protocolVersion": "2026-07-28", "io.modelcontextprotocol/clientCapabilities": {}});
        let body = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "t", "_meta": meta}})
            .to_string()
            + &" ".repeat(padding);
        let mut stream = TcpStream::connect(&self.address).unwrap();
        let request = format!(
            "POST /mcp HTTP/1.1\r\n{headers}\r\nConnection: close\r\nContent-Type: application/json\r\nAccept: application/json, text/event-stream\r\n\
             MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\nMcp-Name: t\r\nContent-Length: {}\r\n\r\n{body}",
            body.len()
        );
        // A refusal may come before all of it is sent.
        let _ = stream.write_all(request.as_bytes());
        stream
    }

    fn post(&self, headers: &str, padding: usize) -> String {
        let mut response = Vec::new();
        let _ = self.send(headers, padding).read_to_end(&mut response);
        String::from_utf8(response).unwrap()
    }
}

impl Drop for Served {
    fn drop(&mut self) {
        kill_process(Pid::from_child(&self.process), Signal::TERM).unwrap();
        self.process.wait().unwrap();
    }
}

#[test]
fn it_is_on_loopback_behind_a_token_and_checks_host_origin_and_size() {
    let repo = repo!();
    repo.tool("t", &[], "echo x >> ran; echo hello");
    let served = Served::start(&repo, &["--allow-host", "devbox.test"]);
    assert!(served.address.starts_with("127.0.0.1:"));
    let token = format!("Authorization: Bearer {}", &served.greeting.split_once("Bearer ").unwrap().1[..64]);
    let refused = [
        ("Host: localhost".to_owned(), 0, "401"),
        ("Host: localhost\r\nAuthorization: Bearer wrong".to_owned(), 0, "401"),
        (format!("Host: other.test\r\n{token}"), 0, "403"),
        (format!("Host: localhost\r\nOrigin: http://other.test\r\n{token}"), 0, "403"),
        (format!("Host: localhost\r\n{token}"), 18 << 20, "413"),
    ];
    for (headers, padding, status) in refused {
        assert_has(&served.post(&headers, padding), &[&format!("HTTP/1.1 {status}")]);
    }
    assert!(!repo.has("ran"));
    assert_has(&served.post(&format!("Host: devbox.test\r\n{token}"), 0), &["200 OK", "hello"]);
}

#[test]
fn only_loopback_may_go_without_a_token() {
    let repo = repo!();
    repo.tool("t", &[], "echo hello");
    assert_has(&Served::start(&repo, &["--no-token"]).post("Host: localhost", 0), &["hello"]);
    assert_has(&repo.run(&["serve", "--http", "0.0.0.0:0", "--no-token"]).failure(), &["needs a token"]);
    assert_has(&repo.run(&["serve", "--http", "nonsense"]).failure(), &["HOST:PORT"]);
}

#[test]
fn a_call_ends_with_its_connection_or_the_server() {
    for server_stops in [false, true] {
        let repo = repo!();
        repo.tool("t", &[], "sleep 300 & echo $! > pid; wait");
        let served = Served::start(&repo, &["--no-token"]);
        let stream = served.send("Host: localhost", 0);
        let pid = repo.pid_in("pid");
        if server_stops {
            drop(served);
        } else {
            drop(stream);
        }
        eventually("the tool is gone", || (!is_alive(pid)).then_some(()));
    }
}

#[test]
fn one_toolbang_is_anothers_server() {
    let (mut far, mut near) = (repo!(), repo!());
    far.set("TOOLBANG_HTTP_TOKEN", "not-a-real-token").tool(
        "t",
        &["@param who string"],
        "echo \"hi $OCTOMIND_PARAM_WHO ${TOOLBANG_HTTP_TOKEN-unset}\"",
    );
    let served = Served::start(&far, &[]);
    assert!(!served.greeting.contains("not-a-real-token"));
    near.user_settings(&format!(
        "[servers.far]\nurl = 'http://{}/mcp'\nheaders = {{ Authorization = 'Bearer ${{FAR}}' }}",
        served.address
    ));
    assert_has(
        &near.set("FAR", "wrong").run(&["call", "far__t"]).failure(),
        &["`far` is not available", "credentials in its `headers`"],
    );
    assert_has(&near.set("FAR", "a\r\nHost: b").run(&["call", "far__t"]).failure(), &["does not allow"]);
    let mut client = near.set("FAR", "not-a-real-token").serve();
    assert_eq!(client.call("far__t", json!({"who": "there"})).success(), "hi there unset");
    drop(served);
    assert_has(&client.call("far__t", json!({})).failure(), &["`far`", "(check its `url`"]);
    assert!(!near.run(&["call", "far__t"]).failure().contains("rmcp::"));
}

#[test]
fn a_service_outlives_its_request_and_ends_with_the_server() {
    let repo = repo!();
    repo.tool("t", &["@service up"], "echo $$ > pid; echo up; sleep 300");
    let served = Served::start(&repo, &["--no-token"]);
    assert_has(&served.post("Host: localhost", 0), &["is ready"]);
    assert_has(&served.post("Host: localhost", 0), &["is running"]);
    drop(served);
    assert!(!is_alive(repo.pid_in("pid")));
}
