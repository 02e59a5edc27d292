//! A company's network on loopback: a private certificate authority, TLS fronts and proxies.

use std::fs;
use std::io::{BufRead, BufReader};
use std::process::{Child, Command, Stdio};

use serde_json::Value;
use tempfile::TempDir;

/// The names that every certificate but `misnamed` is for.
const NAMES: &str = "DNS:localhost,DNS:*.corp.test,IP:127.0.0.1";

const AUTHORITY_CONFIG: &str = "[ca]\ndefault_ca=own\n[own]\ndatabase=index\nserial=serial\nnew_certs_dir=.\n\
    certificate=ca.pem\nprivate_key=ca.key\ndefault_md=sha256\nunique_subject=no\ncopy_extensions=copy\n\
    policy=any\n[any]\ncommonName=supplied\n";

/// A folder with `NAME.pem` and `NAME.key` for the authority `ca`, and for these servers:
/// - `good`, `expired` and `misnamed`, which `ca` has issued;
/// - `own`, which is self-signed;
/// - `stranger`, which is self-signed too, and sends `ca`'s certificate after its own.
pub struct Certificates(TempDir);

impl Certificates {
    pub fn make() -> Self {
        let made = Self(tempfile::tempdir().unwrap());
        let write = |name, text: &str| fs::write(made.path(name), text).unwrap();
        write("ca.cnf", AUTHORITY_CONFIG);
        write("index", "");
        write("serial", "01\n");
        let request = |name: &str, rest: &str| {
            let key = "-newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes";
            made.openssl(&format!(
                "req {key} -keyout {name}.key -subj /CN={name} {rest}"
            ));
        };
        request("ca", "-x509 -out ca.pem");
        for name in ["own", "stranger"] {
            request(
                name,
                &format!("-x509 -out {name}.pem -addext subjectAltName={NAMES}"),
            );
        }
        let read = |name| fs::read_to_string(made.path(name)).unwrap();
        write("stranger.pem", &(read("stranger.pem") + &read("ca.pem")));
        for (name, names, dates) in [
            ("good", NAMES, "-days 9"),
            ("misnamed", "DNS:other.test", "-days 9"),
            (
                "expired",
                NAMES,
                "-startdate 200101000000Z -enddate 200201000000Z",
            ),
        ] {
            request(
                name,
                &format!("-out request -addext subjectAltName={names}"),
            );
            made.openssl(&format!(
                "ca -batch -notext -config ca.cnf -in request -out {name}.pem {dates}"
            ));
        }
        made
    }

    pub fn path(&self, name: &str) -> String {
        self.0.path().join(name).to_str().unwrap().into()
    }

    pub fn openssl(&self, arguments: &str) {
        let mut command = Command::new("openssl");
        command
            .args(arguments.split(' '))
            .current_dir(self.0.path());
        let output = command.output().unwrap();
        assert!(output.status.success(), "{output:?}");
    }
}

/// The servers of `gateways.mjs`, in front of one port.
pub struct Gateways {
    pub certificates: Certificates,
    ports: Value,
    process: Child,
}

impl Gateways {
    pub fn start(server_port: u16) -> Self {
        let certificates = Certificates::make();
        let mut process = Command::new("node")
            .arg(concat!(
                env!("CARGO_MANIFEST_DIR"),
                "/tests/support/gateways.mjs"
            ))
            .args([certificates.path(""), server_port.to_string()])
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let mut line = String::new();
        let mut stdout = BufReader::new(process.stdout.take().unwrap());
        stdout.read_line(&mut line).unwrap();
        Self {
            certificates,
            ports: serde_json::from_str(&line).unwrap(),
            process,
        }
    }

    /// Replaces each `$NAME` with the port of that server, and `$CA` with the authority's file.
    pub fn fill(&self, text: &str) -> String {
        let mut text = text.replace("$CA", &self.certificates.path("ca.pem"));
        for (name, port) in self.ports.as_object().unwrap() {
            text = text.replace(&format!("${name}"), &port.to_string());
        }
        text
    }

    /// Returns what the proxies were asked for since the last call, one request a line.
    pub fn take_log(&self) -> String {
        let path = self.certificates.path("log");
        let log = fs::read_to_string(&path).unwrap_or_default();
        fs::write(path, "").unwrap();
        log
    }
}

impl Drop for Gateways {
    fn drop(&mut self) {
        let _ = self.process.kill();
        let _ = self.process.wait();
    }
}
