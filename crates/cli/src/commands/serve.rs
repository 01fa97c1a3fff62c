//! `toolbang serve`.

use std::fs::File;
use std::io::Read;
use std::process::ExitCode;
use std::sync::Arc;

use anyhow::Context;
use toolbang_server::{HttpOptions, HttpServer, serve_stdio};
use toolbang_toolbox::Toolbox;
use toolbang_tools::{Workspace, digest};

use crate::{runtime, terminal};

const TOKEN_VARIABLE: &str = "TOOLBANG_HTTP_TOKEN";

#[derive(clap::Args)]
pub(crate) struct Args {
    /// Serve Streamable HTTP on PORT (loopback) or HOST:PORT, not stdio.
    ///
    /// Clients send the bearer token in `TOOLBANG_HTTP_TOKEN`; without one, a token is made up and printed.
    #[arg(long, value_name = "ADDR")]
    http: Option<String>,
    /// Let any local program call the tools without a token (loopback only)
    #[arg(long, requires = "http")]
    no_token: bool,
    /// Another name or address that clients use for this machine
    #[arg(long, requires = "http", value_name = "HOST")]
    allow_host: Vec<String>,
}

pub(crate) fn run(args: &Args, workspace: &Arc<Workspace>) -> anyhow::Result<ExitCode> {
    let toolbox = Arc::new(Toolbox::withholding(workspace.clone(), vec![TOKEN_VARIABLE.to_owned()]).watching());
    super::tap::keep_synced(workspace);
    runtime::block_on(async {
        let (stop, _) = runtime::stop_on_signal()?;
        match &args.http {
            Some(address) => Box::pin(listen(address, args, workspace)).await?.serve(toolbox, stop).await,
            None => serve_stdio(toolbox, stop).await?,
        }
        Ok(ExitCode::SUCCESS)
    })
}

async fn listen(address: &str, args: &Args, workspace: &Workspace) -> anyhow::Result<HttpServer> {
    let given = workspace.environment.text(TOKEN_VARIABLE).map(str::trim).filter(|token| !token.is_empty());
    let token = match given {
        _ if args.no_token => None,
        Some(token) => Some(token.to_owned()),
        None => Some(random_token()?),
    };
    let options =
        HttpOptions { address: address.to_owned(), token: token.clone(), allowed_hosts: args.allow_host.clone() };
    let server = HttpServer::bind(options).await?;
    if let (Some(token), None) = (token, given) {
        terminal::note(format_args!(
            "clients send `Authorization: Bearer {token}`; set {TOKEN_VARIABLE} to choose the token"
        ));
    }
    if server.address().ip().is_unspecified() && args.allow_host.is_empty() {
        terminal::note("other hosts are refused until --allow-host gives the name or address that they use");
    }
    terminal::note(format_args!("listening on http://{}/mcp", server.address()));
    Ok(server)
}

fn random_token() -> anyhow::Result<String> {
    let mut bytes = [0; 32];
    File::open("/dev/urandom").and_then(|mut source| source.read_exact(&mut bytes)).context("cannot make a token")?;
    Ok(digest(&bytes))
}
