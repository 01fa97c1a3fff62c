//! MCP over Streamable HTTP, for clients in containers or on other hosts.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::http::header::{AUTHORIZATION, RETRY_AFTER, WWW_AUTHENTICATE};
use axum::response::{IntoResponse, Response};
use axum::serve::ListenerExt;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::{StreamableHttpServerConfig, StreamableHttpService};
use tokio::net::TcpListener;
use tokio::sync::Semaphore;
use toolbang_toolbox::{Toolbox, Worktrees};
use toolbang_tools::{CancellationToken, MAX_ARGUMENT_BYTES, digest};

use crate::ServeError;
use crate::handler::Handler;

const MAX_BODY_BYTES: usize = MAX_ARGUMENT_BYTES + (1 << 20);

/// Requests whose bodies are being read or whose responses have not begun.
const MAX_OPEN_REQUESTS: usize = 128;

/// How containers name the machine that they run on.
const CONTAINER_HOSTS: [&str; 2] = ["host.docker.internal", "host.containers.internal"];

/// How to listen.
#[derive(Debug)]
pub struct HttpOptions {
    /// `PORT`, which is on loopback, or `HOST:PORT`.
    pub address: String,
    /// The bearer token. Only loopback may go without.
    pub token: Option<String>,
    /// More names that clients may use for this machine.
    pub allowed_hosts: Vec<String>,
}

/// A server that listens, and does not answer yet.
#[derive(Debug)]
pub struct HttpServer {
    listener: TcpListener,
    address: SocketAddr,
    options: HttpOptions,
}

struct Gate {
    /// Digests are compared, so that the time taken says nothing about the token.
    token_digest: Option<String>,
    open_requests: Semaphore,
    service: StreamableHttpService<Handler, LocalSessionManager>,
}

impl HttpServer {
    /// Takes the address.
    pub async fn bind(mut options: HttpOptions) -> Result<Self, ServeError> {
        let (host, port) = options.address.rsplit_once(':').unwrap_or(("", &options.address));
        let host = if host.is_empty() { "127.0.0.1" } else { host };
        let failed = |cause| ServeError::Listen { address: options.address.clone(), cause };
        let listener = TcpListener::bind(format!("{host}:{port}")).await.map_err(failed)?;
        let address = listener.local_addr().map_err(failed)?;
        if !address.ip().is_loopback() && options.token.is_none() {
            return Err(ServeError::Unprotected(options.address));
        }
        let own_names =
            ["localhost", "127.0.0.1", "::1"].into_iter().chain((!address.ip().is_unspecified()).then_some(host));
        let container_names = CONTAINER_HOSTS.into_iter().filter(|_| options.token.is_some());
        let names: Vec<String> = own_names.chain(container_names).map(str::to_owned).collect();
        options.allowed_hosts.extend(names);
        Ok(Self { listener, address, options })
    }

    /// Where it listens.
    pub fn address(&self) -> SocketAddr {
        self.address
    }

    /// Serves until `stop` fires, and leaves nothing running.
    pub async fn serve(self, toolbox: Arc<Toolbox>, stop: CancellationToken) {
        let HttpOptions { token, allowed_hosts, .. } = self.options;
        // Only a page of our own origin could call us, and we serve none.
        let origins = ["localhost", "127.0.0.1", "[::1]"].map(|host| format!("http://{host}:{}", self.address.port()));
        let config = StreamableHttpServerConfig::default()
            .with_allowed_hosts(allowed_hosts)
            .with_allowed_origins(origins)
            .with_max_request_body_bytes(MAX_BODY_BYTES)
            .with_cancellation_token(stop.clone());
        let worktrees = Arc::new(Worktrees::new(toolbox));
        let handler = Handler::new(worktrees.clone());
        let gate = Gate {
            token_digest: token.map(|token| digest(token.as_bytes())),
            open_requests: Semaphore::new(MAX_OPEN_REQUESTS),
            service: StreamableHttpService::new(move || Ok(handler.for_another_session()), Arc::default(), config),
        };
        let router = Router::new().fallback(admit).with_state(Arc::new(gate));
        // An event stream is several small writes, and each would wait for the last to be acknowledged.
        let listener = self.listener.tap_io(|stream| drop(stream.set_nodelay(true)));
        stop.run_until_cancelled(axum::serve(listener, router).into_future()).await;
        worktrees.shut_down().await;
    }
}

async fn admit(State(gate): State<Arc<Gate>>, request: Request) -> Response {
    let credentials = request.headers().get(AUTHORIZATION).and_then(|value| value.to_str().ok()?.split_once(' '));
    let offered = credentials
        .filter(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"))
        .map(|(_, token)| digest(token.trim().as_bytes()));
    if gate.token_digest.is_some() && offered != gate.token_digest {
        let reason = "Send the header `Authorization: Bearer TOKEN`, with the token that toolbang was started with.\n";
        return (StatusCode::UNAUTHORIZED, [(WWW_AUTHENTICATE, "Bearer")], reason).into_response();
    }
    if !matches!(request.uri().path(), "/" | "/mcp" | "/mcp/") {
        return (StatusCode::NOT_FOUND, "The MCP endpoint is /mcp.\n").into_response();
    }
    let Ok(_open) = gate.open_requests.try_acquire() else {
        return (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")], "Too many requests at once.\n").into_response();
    };
    gate.service.handle(request).await.into_response()
}
