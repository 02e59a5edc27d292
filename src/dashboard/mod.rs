//! `browse show`: a page on loopback that shows every session, and lets a person take one over.
//!
//! The page talks to each session through a WebSocket, which `relay.rs` joins to the session's own socket.

mod http;
mod relay;

use std::io::IsTerminal;
use std::net::{Ipv4Addr, TcpListener};
use std::process::{Command, Stdio};
use std::sync::Arc;
use std::time::Duration;

use crate::deadline::Deadline;
use crate::error::{Code, Error, Result};
use crate::files::{TempFolder, write_atomic};
use crate::platform::unix;
use crate::platform::unix::Access;

/// Each has a thread. A browser opens fewer WebSockets than this.
const MOST_CONNECTIONS: usize = 300;

#[derive(Debug, clap::Args)]
pub struct Show {
    /// Listen on this port of 127.0.0.1 [default: any free one]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// Only print the URL, and open no browser
    #[arg(long)]
    no_open: bool,
}

/// What a request has to name to be let in.
struct AccessCheck {
    port: u16,
    token: String,
}

impl Show {
    /// Serves until a signal comes. `announce` is given the URL once that answers, and says whether it was printed.
    pub fn run(&self, announce: impl FnOnce(&str) -> bool) -> Result<()> {
        let port = self.port.unwrap_or(0);
        let failed = |cause| {
            Error::new(
                Code::IoError,
                format!("cannot listen on 127.0.0.1:{port}: {cause}"),
            )
            .hint("Choose another --port, or none.")
        };
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).map_err(failed)?;
        let door = Arc::new(AccessCheck {
            port: listener.local_addr().map_err(failed)?.port(),
            token: crate::http::token(24)?,
        });
        let url = format!("http://127.0.0.1:{}/{}/", door.port, door.token);
        std::thread::spawn(move || accept(&listener, &door));
        if !announce(&url) {
            return Err(Error::new(
                Code::IoError,
                "the dashboard's URL could not be printed",
            ));
        }
        let _redirect = (!self.no_open && has_desktop()).then(|| open(&url));
        let _ = Deadline::call(Duration::MAX).wait(|| None::<()>);
        Ok(())
    }
}

fn accept(listener: &TcpListener, door: &Arc<AccessCheck>) {
    for stream in listener.incoming() {
        match stream {
            Ok(stream) if Arc::strong_count(door) <= MOST_CONNECTIONS => {
                let door = Arc::clone(door);
                let _ = std::thread::Builder::new().spawn(move || http::serve(stream, &door));
            }
            Ok(_) => {}
            // Out of descriptors, which only time mends.
            Err(_) => std::thread::sleep(Duration::from_millis(100)),
        }
    }
}

fn has_desktop() -> bool {
    let set = |name| std::env::var_os(name).is_some_and(|value| !value.is_empty());
    std::io::stdout().is_terminal()
        && (cfg!(target_os = "macos") || set("DISPLAY") || set("WAYLAND_DISPLAY"))
}

/// Goes by way of a private file: other users can read a command line, and would have the token.
fn open(url: &str) -> Option<TempFolder> {
    let folder = TempFolder::on_disk().ok()?;
    let file = folder.path().join("dashboard.html");
    write_atomic(
        &file,
        format!("<meta http-equiv=refresh content=\"0;url={url}\">").as_bytes(),
        Access::Private,
    )
    .ok()?;
    let mut opener = Command::new(if cfg!(target_os = "macos") {
        "open"
    } else {
        "xdg-open"
    });
    unix::spawn_detached(
        opener
            .arg(file)
            .stdin(Stdio::null())
            .stdout(Stdio::null())
            .stderr(Stdio::null()),
    )
    .ok()?;
    Some(folder)
}
