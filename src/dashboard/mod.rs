//! `browse show`: a web page on loopback that shows every session, and lets a person take one over.
//!
//! The page talks to each session through a WebSocket, which [`relay`] connects to the session's
//! own socket. Every request must pass the [`AccessCheck`].

mod access;
mod http;
mod relay;

use std::io::IsTerminal;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use access::AccessCheck;
use anyhow::Context;

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::{TempFolder, write_atomic};
use crate::platform::unix::{self, Access};

/// The maximum number of open connections, each of which has a thread. A browser's own limit on
/// WebSockets is lower.
const MAX_CONNECTIONS: usize = 300;

/// How long to wait after a connection could not be accepted.
const ACCEPT_RETRY_DELAY: Duration = Duration::from_millis(100);

// The flags of `browse show`.
#[derive(Debug, clap::Args)]
pub struct Show {
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the URL, and open no browser
    #[arg(long)]
    no_open: bool,
}

impl Show {
    /// Serves the dashboard until a signal arrives. `announce` is called with the URL once the
    /// server is listening, and returns whether it could print it.
    pub fn run(&self, announce: impl FnOnce(&str) -> bool) -> Result<()> {
        let (listener, port) = listen(self.port.unwrap_or(0)).map_err(|error| {
            Error::from_anyhow(Code::IoError, error)
                .hint("Choose another --port, or leave it out to use any free one.")
        })?;
        let access = Arc::new(AccessCheck::new(port)?);
        let url = access.url();
        std::thread::Builder::new()
            .spawn(move || accept_connections(&listener, &access))
            .context("cannot start the dashboard's thread")
            .map_err(|error| Error::from_anyhow(Code::Internal, error))?;
        if !announce(&url) {
            return Err(Error::new(
                Code::IoError,
                "the dashboard's URL could not be printed",
            ));
        }
        let _redirect_folder = if !self.no_open && has_desktop() {
            open_in_browser(&url)
        } else {
            None
        };
        // Only a signal ends this wait.
        let _ = Deadline::call(Duration::MAX).wait(|| None::<()>);
        Ok(())
    }
}

/// Listens on a port of 127.0.0.1, or on any free one if `port` is 0. Also returns the actual port.
fn listen(port: u16) -> anyhow::Result<(TcpListener, u16)> {
    let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port))
        .with_context(|| format!("cannot listen on 127.0.0.1:{port}"))?;
    let address = listener
        .local_addr()
        .context("cannot read the dashboard's port")?;
    Ok((listener, address.port()))
}

/// Serves each connection on a thread of its own, and closes those beyond the limit.
fn accept_connections(listener: &TcpListener, access: &Arc<AccessCheck>) {
    for stream in listener.incoming() {
        let Ok(stream) = stream else {
            // The process is out of file descriptors until some connection closes.
            std::thread::sleep(ACCEPT_RETRY_DELAY);
            continue;
        };
        // Each connection's thread holds one reference.
        if Arc::strong_count(access) <= MAX_CONNECTIONS {
            let access = Arc::clone(access);
            let _ = std::thread::Builder::new().spawn(move || http::serve(stream, &access));
        }
    }
}

/// Returns true if a person is at a terminal on a machine that can show a browser window.
fn has_desktop() -> bool {
    let is_set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    std::io::stdout().is_terminal()
        && (cfg!(target_os = "macos") || is_set("DISPLAY") || is_set("WAYLAND_DISPLAY"))
}

/// Opens a URL in the user's browser, through a private file that redirects to it: on a command
/// line, other users could read the token. The file lasts as long as the returned folder.
fn open_in_browser(url: &str) -> Option<TempFolder> {
    let folder = TempFolder::on_disk().ok()?;
    let file = folder.path().join("dashboard.html");
    let redirect = format!("<meta http-equiv=refresh content=\"0;url={url}\">");
    write_atomic(&file, redirect.as_bytes(), Access::Private).ok()?;
    let program = if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    };
    let mut command = Command::new(program);
    command
        .arg(file)
        .stdin(Stdio::null())
        .stdout(Stdio::null())
        .stderr(Stdio::null());
    unix::spawn_detached(&mut command).ok()?;
    Some(folder)
}
