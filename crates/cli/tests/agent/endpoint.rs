//! A scripted model on loopback, which speaks the format that each request's path asks for.

use std::collections::VecDeque;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use serde_json::{Value, json};

use crate::wire::{Format, ModelReply};

/// The answer to one request.
#[derive(Clone)]
pub(crate) enum Step {
    Reply(ModelReply),
    /// The connection closes cleanly, but before the reply's last events.
    Cut(ModelReply),
    /// A success with exactly this body.
    Body {
        media_type: &'static str,
        body: String,
    },
    /// The reply starts, and then nothing comes.
    Stall,
    /// The status is `code`, and the body repeats `text` until the client hangs up.
    Endless {
        code: u16,
        text: String,
    },
    Status {
        code: u16,
        header: &'static str,
        message: &'static str,
    },
}

pub(crate) fn say(text: &str) -> Step {
    Step::Reply(ModelReply::text(text))
}

#[expect(clippy::needless_pass_by_value, reason = "callers build the value in place")]
pub(crate) fn call(name: &str, arguments: Value) -> Step {
    Step::Reply(ModelReply::default().call(name, &arguments.to_string()))
}

pub(crate) fn status(code: u16, message: &'static str) -> Step {
    Step::Status { code, header: "retry-after: 0", message }
}

#[derive(Clone)]
pub(crate) struct Request {
    /// The request line and the headers, in lower case.
    pub head: String,
    pub body: Value,
    pub arrived: Instant,
}

impl Request {
    /// The names of the tools on offer, in the chat format.
    pub(crate) fn tools(&self) -> Vec<&str> {
        let tools = self.body["tools"].as_array().into_iter().flatten();
        tools.map(|tool| tool["function"]["name"].as_str().unwrap()).collect()
    }

    /// The contents of the messages of one role, in the chat format.
    pub(crate) fn contents(&self, role: &str) -> Vec<&str> {
        let messages = self.body["messages"].as_array().unwrap().iter().filter(|message| message["role"] == role);
        messages.map(|message| message["content"].as_str().unwrap()).collect()
    }
}

#[derive(Default)]
struct State {
    steps: VecDeque<Step>,
    requests: Vec<Request>,
}

pub(crate) struct Endpoint {
    pub url: String,
    state: Arc<Mutex<State>>,
}

impl Endpoint {
    /// Takes `steps` in order, and then says "done" to everything.
    pub(crate) fn start(steps: impl IntoIterator<Item = Step>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let state = Arc::new(Mutex::new(State { steps: steps.into_iter().collect(), ..State::default() }));
        let shared = state.clone();
        std::thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let state = shared.clone();
                std::thread::spawn(move || serve(stream, &state));
            }
        });
        Self { url, state }
    }

    pub(crate) fn requests(&self) -> Vec<Request> {
        self.state.lock().unwrap().requests.clone()
    }

    pub(crate) fn last(&self) -> Request {
        self.requests().pop().expect("no request reached the model")
    }

    /// The tool results that the model was last shown.
    pub(crate) fn told(&self) -> Vec<String> {
        self.last().contents("tool").into_iter().map(str::to_owned).collect()
    }
}

fn serve(mut stream: TcpStream, state: &Mutex<State>) -> std::io::Result<()> {
    let mut reader = BufReader::new(stream.try_clone()?);
    let mut head = String::new();
    while reader.read_line(&mut head)? > 2 {}
    let head = head.to_lowercase();
    if head.starts_with("get ") {
        return respond(
            &mut stream,
            200,
            "content-type: application/json",
            r#"{"data":[{"id":"big"},{"id":"small"}]}"#,
        );
    }
    let length = head.lines().find_map(|line| line.strip_prefix("content-length: ")?.parse().ok());
    let mut body = vec![0; length.unwrap_or(0)];
    reader.read_exact(&mut body)?;

    let format = Format::of(head.lines().next().unwrap_or_default());
    let request = Request { head, body: serde_json::from_slice(&body)?, arrived: Instant::now() };
    let (step, number) = {
        let mut state = state.lock().unwrap();
        state.requests.push(request);
        (state.steps.pop_front().unwrap_or_else(|| say("done")), state.requests.len())
    };
    let events = "content-type: text/event-stream";
    match step {
        Step::Reply(reply) => respond(&mut stream, 200, events, &format.events(&reply, number).concat()),
        Step::Cut(reply) => respond(&mut stream, 200, events, &format.events(&reply, number)[0]),
        Step::Body { media_type, body } => respond(&mut stream, 200, &format!("content-type: {media_type}"), &body),
        Step::Stall => respond(&mut stream, 200, events, "").and_then(|()| reader.read(&mut [0]).map(drop)),
        Step::Endless { code, text } => {
            respond(&mut stream, code, events, "")?;
            loop {
                stream.write_all(text.as_bytes())?;
                std::thread::sleep(Duration::from_millis(100));
            }
        }
        Step::Status { code, header, message } => {
            let body = json!({"error": {"message": message, "elapsed_seconds": 0.25}});
            respond(&mut stream, code, header, &body.to_string())
        }
    }
}

fn respond(stream: &mut TcpStream, code: u16, header: &str, body: &str) -> std::io::Result<()> {
    stream.write_all(format!("HTTP/1.1 {code} Scripted\r\nconnection: close\r\n{header}\r\n\r\n{body}").as_bytes())
}
