//! A display for browsers with a window.

use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

/// On Linux, an X server that only this test uses. On macOS, which always has a display, it does nothing.
pub struct Display {
    pub name: String,
    server: Option<Child>,
}

impl Display {
    pub fn start() -> Self {
        if cfg!(target_os = "macos") {
            return Self {
                name: String::new(),
                server: None,
            };
        }
        let mut command = Command::new("Xvfb");
        command.args([
            "-displayfd",
            "1",
            "-nolisten",
            "tcp",
            "-noreset",
            "-screen",
            "0",
            "1400x900x24",
        ]);
        let mut server = command
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .expect("Xvfb, which scripts/test installs");
        let number = BufReader::new(server.stdout.take().unwrap())
            .lines()
            .next()
            .unwrap()
            .unwrap();
        Self {
            name: format!(":{number}"),
            server: Some(server),
        }
    }
}

impl Drop for Display {
    fn drop(&mut self) {
        if let Some(server) = &mut self.server {
            // SIGTERM lets the server remove its socket, which SIGKILL would not.
            super::signal(server.id(), "TERM");
            let _ = server.wait();
        }
    }
}
