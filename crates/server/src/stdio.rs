//! MCP on stdin and stdout, one message a line. No line ends the server; the end of either stream does.

use std::io;
use std::os::fd::AsFd;
use std::sync::Arc;
use std::time::Duration;

use rmcp::RoleServer;
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use rmcp::service::{ServerInitializeError, serve_server_with_ct};
use rmcp::transport::Transport;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncReadExt, AsyncWrite, AsyncWriteExt, BufReader};
use tokio::net::UnixStream;
use tokio::sync::mpsc;
use tokio::task::JoinHandle;
use toolbang_toolbox::{Toolbox, Worktrees};
use toolbang_tools::CancellationToken;

use crate::ServeError;
use crate::handler::Handler;
use crate::line::{self, Line, MAX_LINE_BYTES};

/// After stdin closes, calls get this long before they are stopped. It lets `echo REQUEST | toolbang serve` answer.
const LAST_CALLS: Duration = Duration::from_millis(300);

/// Buffers that a large message grew beyond this are given back.
const KEPT_BUFFER_BYTES: usize = 64 * 1024;

type Reader = Box<dyn AsyncRead + Send + Unpin>;
type Writer = Box<dyn AsyncWrite + Send + Unpin>;

/// Serves until the client goes away or `stop` fires, and leaves nothing running.
pub async fn serve_stdio(toolbox: Arc<Toolbox>, stop: CancellationToken) -> Result<(), ServeError> {
    let worktrees = Arc::new(Worktrees::new(toolbox));
    let transport = Stdio::new(stop.clone());
    let outcome = match serve_server_with_ct(Handler::new(worktrees.clone()), transport, stop.clone()).await {
        Ok(service) => service.waiting().await.map(drop).map_err(|error| ServeError::Handshake(error.to_string())),
        Err(ServerInitializeError::ConnectionClosed(_) | ServerInitializeError::Cancelled) => Ok(()),
        Err(error) => Err(ServeError::Handshake(error.to_string())),
    };
    stop.cancel();
    worktrees.shut_down().await;
    outcome
}

struct Stdio {
    reader: BufReader<Reader>,
    /// The line so far. It lives here because rmcp drops a `receive` that is under way.
    line: Vec<u8>,
    /// Whether the rest of an overlong line is still to come.
    is_skipping: bool,
    /// Whether we have sent a request. A stray response before the handshake would make rmcp give up.
    has_asked: bool,
    outbox: Option<mpsc::Sender<Vec<u8>>>,
    writer: JoinHandle<()>,
    stop: CancellationToken,
}

impl Stdio {
    fn new(stop: CancellationToken) -> Self {
        let (reader, writer) = streams();
        let (outbox, queue) = mpsc::channel(64);
        let writer = tokio::spawn(write_all(queue, writer, stop.clone()));
        Self {
            reader: BufReader::new(reader),
            line: Vec::new(),
            is_skipping: false,
            has_asked: false,
            outbox: Some(outbox),
            writer,
            stop,
        }
    }

    /// The next line, cut at the limit.
    async fn next_line(&mut self) -> Option<Line> {
        let room = (MAX_LINE_BYTES - self.line.len()) as u64;
        (&mut self.reader).take(room).read_until(b'\n', &mut self.line).await.ok()?;
        let is_whole = *self.line.last()? == b'\n';
        let was_skipping = std::mem::replace(&mut self.is_skipping, !is_whole);
        let line = if was_skipping { Line::Ignored } else { line::read(&self.line) };
        self.line.clear();
        self.line.shrink_to(KEPT_BUFFER_BYTES);
        Some(line)
    }
}

impl Transport<RoleServer> for Stdio {
    type Error = io::Error;

    fn send(&mut self, message: ServerJsonRpcMessage) -> impl Future<Output = io::Result<()>> + Send + 'static {
        self.has_asked |= matches!(message, ServerJsonRpcMessage::Request(_));
        let outbox = self.outbox.clone();
        async move {
            let mut line = serde_json::to_vec(&message)?;
            line.push(b'\n');
            outbox.ok_or(io::ErrorKind::NotConnected)?.send(line).await.map_err(|_| io::ErrorKind::BrokenPipe.into())
        }
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        while let Some(line) = self.next_line().await {
            match line {
                Line::Message(message) => return Some(*message),
                Line::Response(message) if self.has_asked => return Some(*message),
                Line::Faulty(error, id) => drop(tokio::spawn(self.send(ServerJsonRpcMessage::error(error, Some(id))))),
                Line::Response(_) | Line::Ignored => {}
            }
        }
        let stop = self.stop.clone();
        tokio::spawn(async move {
            tokio::time::sleep(LAST_CALLS).await;
            stop.cancel();
        });
        None
    }

    async fn close(&mut self) -> io::Result<()> {
        self.outbox = None;
        tokio::time::timeout(LAST_CALLS, &mut self.writer).await?.map_err(io::Error::other)
    }
}

async fn write_all(mut queue: mpsc::Receiver<Vec<u8>>, mut writer: Writer, stop: CancellationToken) {
    while let Some(line) = queue.recv().await {
        if writer.write_all(&line).await.is_err() || writer.flush().await.is_err() {
            return stop.cancel();
        }
    }
}

/// Stdin and stdout without threads in between, where possible. Clients on Node give us sockets, the others pipes.
fn streams() -> (Reader, Writer) {
    match (socket(io::stdin()), socket(io::stdout())) {
        (Some(reader), Some(writer)) => (Box::new(reader), Box::new(writer)),
        (None, None) => {
            let (reader, writer) = rmcp::transport::io::stdio_pipes();
            (Box::new(reader), Box::new(writer))
        }
        (Some(reader), None) => (Box::new(reader), Box::new(tokio::io::stdout())),
        (None, Some(writer)) => (Box::new(tokio::io::stdin()), Box::new(writer)),
    }
}

fn socket(stream: impl AsFd) -> Option<UnixStream> {
    let socket = std::os::unix::net::UnixStream::from(stream.as_fd().try_clone_to_owned().ok()?);
    socket.local_addr().ok()?;
    socket.set_nonblocking(true).ok()?;
    UnixStream::from_std(socket).ok()
}
