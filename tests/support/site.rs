//! A small HTTP server on loopback that records every request.

use std::collections::HashMap;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::{TcpListener, TcpStream};
use std::sync::{Arc, Condvar, Mutex};
use std::thread;
use std::time::Duration;

/// Defines `hit(what)` for test pages. Its request is synchronous, so the server has recorded the event by the time the
/// page's handler returns.
const PRELUDE: &str = "<!doctype html><meta charset=utf-8><script>function hit(what){const x=new XMLHttpRequest;\
    x.open('POST','/hit',false);x.send(String(what))}</script>";

#[derive(Clone)]
pub struct Reply {
    status: u16,
    headers: Vec<(String, String)>,
    body: Vec<u8>,
    delay: Duration,
    stall: Duration,
}

impl Reply {
    pub fn of(content_type: &str, body: impl Into<Vec<u8>>) -> Self {
        let headers = vec![("Content-Type".into(), content_type.into())];
        Self {
            status: 200,
            headers,
            body: body.into(),
            delay: Duration::ZERO,
            stall: Duration::ZERO,
        }
    }

    /// A page that can call `hit`.
    pub fn html(body: &str) -> Self {
        Self::of("text/html; charset=utf-8", format!("{PRELUDE}{body}"))
    }

    pub fn text(body: &str) -> Self {
        Self::of("text/plain", body)
    }

    pub fn redirect(to: &str) -> Self {
        Self::text("").status(302).header("Location", to)
    }

    /// A reply that does not arrive while the test runs.
    pub fn never() -> Self {
        Self::text("").delay(600_000)
    }

    pub fn status(self, status: u16) -> Self {
        Self { status, ..self }
    }

    pub fn header(mut self, name: &str, value: &str) -> Self {
        self.headers.push((name.into(), value.into()));
        self
    }

    /// Waits this long before sending the headers.
    pub fn delay(self, millis: u64) -> Self {
        Self {
            delay: Duration::from_millis(millis),
            ..self
        }
    }

    /// Waits this long halfway through the body.
    pub fn stall(self, millis: u64) -> Self {
        Self {
            stall: Duration::from_millis(millis),
            ..self
        }
    }
}

type Route = Arc<dyn Fn(&str) -> Reply + Send + Sync>;

#[derive(Default)]
struct Shared {
    routes: Mutex<HashMap<String, Route>>,
    log: Mutex<Vec<String>>,
    logged: Condvar,
}

pub struct Site {
    pub port: u16,
    shared: Arc<Shared>,
}

impl Site {
    pub fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").unwrap();
        let site = Self {
            port: listener.local_addr().unwrap().port(),
            shared: Arc::default(),
        };
        let shared = Arc::clone(&site.shared);
        thread::spawn(move || {
            for stream in listener.incoming().flatten() {
                let shared = Arc::clone(&shared);
                thread::spawn(move || serve(&stream, &shared));
            }
        });
        site
    }

    pub fn url(&self, path: &str) -> String {
        format!("http://127.0.0.1:{}{path}", self.port)
    }

    /// Returns a URL of the same server under another host name. The browser treats it as a different site, and loads it
    /// in a different process.
    pub fn cross_url(&self, path: &str) -> String {
        format!("http://localhost:{}{path}", self.port)
    }

    pub fn page(&self, path: &str, html: &str) {
        self.route(path, Reply::html(html));
    }

    /// Serves `reply` at `path`. A path with no route gets a page that says "Reached PATH".
    pub fn route(&self, path: &str, reply: Reply) {
        self.answer(path, move |_| reply.clone());
    }

    /// Serves `path` by calling `reply` with the request, in the format of `requests`.
    pub fn answer(&self, path: &str, reply: impl Fn(&str) -> Reply + Send + Sync + 'static) {
        self.shared
            .routes
            .lock()
            .unwrap()
            .insert(path.into(), Arc::new(reply));
    }

    /// Returns each request as `METHOD /path?query body`, followed by a line for each header with its name in lower case.
    pub fn requests(&self) -> Vec<String> {
        self.shared.log.lock().unwrap().clone()
    }

    /// Returns the last request that begins with `start`, such as `GET /page `.
    #[track_caller]
    pub fn request(&self, start: &str) -> String {
        let requests = self.requests();
        requests
            .iter()
            .rfind(|request| request.starts_with(start))
            .unwrap_or_else(|| panic!("no {start:?} in {requests:#?}"))
            .clone()
    }

    /// Returns what pages passed to `hit`, in order.
    pub fn hits(&self) -> Vec<String> {
        let body = |request: &String| {
            Some(
                request
                    .strip_prefix("POST /hit ")?
                    .rsplit_once("\nhost: ")?
                    .0
                    .to_owned(),
            )
        };
        self.requests().iter().filter_map(body).collect()
    }

    /// Blocks until a page has called `hit(what)`.
    pub fn await_hit(&self, what: &str) {
        let start = format!("POST /hit {what}\n");
        let missing =
            |log: &mut Vec<String>| !log.iter().any(|request| request.starts_with(&start));
        let waited = self.shared.logged.wait_timeout_while(
            self.shared.log.lock().unwrap(),
            Duration::from_secs(60),
            missing,
        );
        let (log, wait) = waited.unwrap();
        let seen = log.clone();
        drop(log);
        assert!(
            !wait.timed_out(),
            "no page called hit({what:?}); the server saw {seen:#?}"
        );
    }
}

fn serve(mut stream: &TcpStream, shared: &Shared) -> Option<()> {
    let (mut reader, mut head) = (BufReader::new(stream), Vec::new());
    while !head.ends_with(b"\r\n\r\n") {
        reader
            .read_until(b'\n', &mut head)
            .ok()
            .filter(|read| *read > 0)?;
    }
    let mut headers = [httparse::EMPTY_HEADER; 64];
    let mut request = httparse::Request::new(&mut headers);
    request.parse(&head).ok()?;
    let headers: Vec<_> = request
        .headers
        .iter()
        .map(|it| (it.name.to_lowercase(), String::from_utf8_lossy(it.value)))
        .collect();
    let mut body = vec![
        0;
        headers
            .iter()
            .find(|(name, _)| name == "content-length")
            .map_or(Some(0), |it| it.1.parse().ok())?
    ];
    reader.read_exact(&mut body).ok()?;
    let mut entry = format!(
        "{} {} {}",
        request.method?,
        request.path?,
        String::from_utf8_lossy(&body)
    );
    entry.extend(
        headers
            .iter()
            .map(|(name, value)| format!("\n{name}: {value}")),
    );
    shared.log.lock().unwrap().push(entry.clone());
    shared.logged.notify_all();

    let path = request.path?.split('?').next()?;
    let route = shared.routes.lock().unwrap().get(path).cloned();
    let reply = route.map_or_else(
        || {
            Reply::html(&format!(
                "<title>{path}</title><h1 id=ok>Reached {path}</h1>"
            ))
        },
        |route| route(&entry),
    );
    thread::sleep(reply.delay);
    let headers: String = reply
        .headers
        .iter()
        .map(|(name, value)| format!("{name}: {value}\r\n"))
        .collect();
    let framing = format!(
        "Content-Length: {}\r\nCache-Control: no-store\r\nConnection: close",
        reply.body.len()
    );
    let (first, second) = reply.body.split_at(reply.body.len() / 2);
    stream
        .write_all(
            &[
                format!("HTTP/1.1 {} -\r\n{headers}{framing}\r\n\r\n", reply.status).as_bytes(),
                first,
            ]
            .concat(),
        )
        .ok()?;
    thread::sleep(reply.stall);
    stream.write_all(second).ok()
}
