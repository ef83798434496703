//! `debriefctl review --web`: serves the review to a browser on this machine.

mod api;
mod browser;
mod cards;
mod choices;
mod daemon;
mod guard;
mod marks;
mod server;
mod shell;
mod step_code;
mod threads;
mod view;

use std::io;
use std::net::{Ipv4Addr, TcpListener};
use std::sync::Arc;

use debrief_proto::review::ReviewScope;
use debrief_proto::trace::{GetTrace, ListTraces};
use debrief_proto::{Error, ErrorKind};
use serde_json::json;

use super::{Context, Outcome, style};
use crate::Result;
use api::Api;
use daemon::Daemon;
use guard::Guard;

/// The ports from which a workspace's usual one is drawn. Systems hand out higher ones.
const USUAL_PORTS: std::ops::Range<u16> = 20_000..30_000;

#[derive(clap::Args)]
pub(super) struct Options {
    /// Review in a browser; serves the page until it is interrupted
    #[arg(long)]
    pub(super) web: bool,
    /// Print the page's address without opening a browser
    #[arg(long, requires = "web")]
    no_open: bool,
    /// The port to serve on; 0 takes any [default: the workspace's usual one, if it is free]
    #[arg(long, value_name = "N", requires = "web")]
    port: Option<u16>,
}

pub(super) fn serve(
    context: &mut Context,
    mut scope: ReviewScope,
    options: Options,
) -> Result<Outcome> {
    if scope.trace.is_some() {
        let request = GetTrace { workspace: context.workspace(), trace: scope.trace };
        scope.trace = Some(context.call(&request)?.info.path);
    }
    // The folder that this was started in may go with a checkout.
    let workspace = context.call(&ListTraces { workspace: context.workspace() })?.workspace;
    let listener = listen(options.port, &workspace)?;
    let port = listener.local_addr().map_err(server::failed)?.port();
    let api = Arc::new(Api::open(Daemon::new(context.home.clone(), workspace), scope)?);
    let guard = Guard::new()?;
    let origin = format!("http://{}:{port}", Ipv4Addr::LOCALHOST);
    let url = format!("{origin}{}", guard.page_path());
    context.emit(&json!({"url": url}), |out| {
        writeln!(out, "The review is at {}", style::paint(style::NAME, &url))?;
        writeln!(
            out,
            "{}",
            style::paint(style::QUIET, "Keep that address to yourself. Ctrl-C stops serving it.")
        )
    })?;
    if !options.no_open {
        browser::open(format!("{origin}{}", guard.issue_ticket()?), port);
    }
    server::run(listener, guard, api)?;
    Ok(Outcome::Done)
}

/// A browser keeps drafts by port, so a workspace gets the same one each time that it can.
fn listen(port: Option<u16>, workspace: &str) -> Result<TcpListener> {
    let bind = |port| TcpListener::bind((Ipv4Addr::LOCALHOST, port));
    let Some(port) = port else {
        let [low, high, ..] = *blake3::hash(workspace.as_bytes()).as_bytes();
        let usual = USUAL_PORTS.start + u16::from_le_bytes([low, high]) % USUAL_PORTS.len() as u16;
        return bind(usual).or_else(|_| bind(0)).map_err(server::failed);
    };
    bind(port).map_err(|cause| {
        let cause = match cause.kind() {
            io::ErrorKind::AddrInUse => format!("port {port} is in use by another program"),
            _ => format!("cannot serve on port {port}: {cause}"),
        };
        Error::new(ErrorKind::Io, cause).hint("Choose another with `--port`, or leave it out.")
    })
}
