//! A running `browse serve`, its config, and calls of it.

use std::fs::{self, File};
use std::io::{BufRead, BufReader};
use std::process::{Child, Command};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use serde_json::{Value, json};
use tempfile::NamedTempFile;
use ureq::http::{HeaderMap, Request};

use crate::support::{Reply, World, signal};

pub const TOKEN: &str = "a-token-of-enough-length";

/// How long a wait may last before the test fails. It only stops a broken test from hanging.
const WAIT_TIMEOUT: Duration = Duration::from_secs(400);

#[track_caller]
pub fn until<T>(what: &str, mut check: impl FnMut() -> Option<T>) -> T {
    let end = Instant::now() + WAIT_TIMEOUT;
    loop {
        if let Some(found) = check() {
            return found;
        }
        assert!(Instant::now() < end, "never happened: {what}");
        std::thread::sleep(Duration::from_millis(50));
    }
}

/// Writes a workflow file and returns its path. Each step is an id and its params.
pub fn workflow(world: &World, id: &str, steps: &[(&str, Value)]) -> String {
    let steps: Vec<_> = steps
        .iter()
        .map(|(id, params)| json!({"id": id, "action": "browser", "params": params}))
        .collect();
    let tools = json!([{"name": "browser", "type": "browser", "params": {"timeout": 400_000}}]);
    world.write(
        &format!("{id}.json"),
        json!({"id": id, "tools": tools, "workflows": [{"name": id, "steps": steps}]}).to_string(),
    )
}

pub fn go(url: &str) -> Value {
    json!({"action": "navigate", "url": url})
}

pub fn script(script: &str) -> Value {
    json!({"action": "evaluate", "script": script})
}

pub fn with(mut base: Value, more: Value) -> Value {
    for (key, value) in more.as_object().unwrap() {
        base[key] = value.clone();
    }
    base
}

/// Returns a direct route that passes the body's `url` and `text` to the workflow.
pub fn route(path: &str, workflow: &str) -> Value {
    let input = json!({"url": "{{body.url}}", "text": "{{body.text}}"});
    json!({"path": path, "integrations": {"actions": [{"type": "workflow", "workflowId": workflow, "input": input}]}})
}

pub fn queued(route: Value) -> Value {
    with(route, json!({"subscribable": {"enabled": true}}))
}

/// Writes a `serve.json` that lets jobs reach the world's site. The keys of `more` replace the defaults.
///
/// By default `/direct` and `/queued` open `url`. `/write` and `/rewrite` first post `text` to the site, and `/rewrite`
/// is marked idempotent.
pub fn configure(world: &World, more: Value) {
    let visit = workflow(world, "visit", &[("go", go("{{url}}"))]);
    let write = workflow(
        world,
        "write",
        &[
            ("home", go(&world.url())),
            ("send", script("hit({{text}})")),
            ("go", go("{{url}}")),
        ],
    );
    let routes = [
        route("/direct", "visit"),
        queued(route("/queued", "visit")),
        queued(route("/write", "write")),
        with(
            queued(route("/rewrite", "write")),
            json!({"idempotent": true}),
        ),
    ];
    let usual = json!({"workflows": [visit, write], "routes": routes, "allowPrivate": [format!("127.0.0.1:{}", world.site.port)]});
    world.write("serve.json", with(usual, more).to_string());
}

/// Keeps the site's `/held` from answering until it is released or dropped.
pub struct Hold(Arc<AtomicBool>);

impl Hold {
    pub fn new(world: &World) -> Self {
        let released = Arc::new(AtomicBool::new(false));
        let hold = Self(released.clone());
        world.site.answer("/held", move |_| {
            until("the release", || {
                released.load(Ordering::SeqCst).then_some(())
            });
            Reply::html("<title>Released</title>")
        });
        hold
    }

    pub fn count(world: &World) -> usize {
        world
            .site
            .requests()
            .iter()
            .filter(|request| request.starts_with("GET /held"))
            .count()
    }

    pub fn await_count(&self, world: &World, count: usize) {
        until("requests for /held", || {
            (Self::count(world) >= count).then_some(())
        });
    }

    pub fn release(self) {}
}

impl Drop for Hold {
    fn drop(&mut self) {
        self.0.store(true, Ordering::SeqCst);
    }
}

#[derive(Debug)]
pub struct Answer {
    pub status: u16,
    pub headers: HeaderMap,
    pub text: String,
    pub json: Value,
}

impl Answer {
    #[track_caller]
    pub fn is(self, status: u16) -> Value {
        assert_eq!(self.status, status, "{}", self.text);
        self.json
    }

    #[track_caller]
    pub fn refused(self, status: u16, why: &str) -> Value {
        assert!(
            self.json["error"]
                .as_str()
                .is_some_and(|error| error.contains(why)),
            "no {why:?} in {}",
            self.text
        );
        self.is(status)
    }

    /// Returns the id and the data of each server-sent event.
    pub fn events(&self) -> Vec<(u64, Value)> {
        let event = |block: &str| {
            let field = |name| block.lines().find_map(|line| line.strip_prefix(name));
            Some((
                field("id: ")?.parse().unwrap(),
                serde_json::from_str(field("data: ")?).unwrap(),
            ))
        };
        self.text.split("\n\n").filter_map(event).collect()
    }
}

pub struct Node {
    child: Child,
    log: NamedTempFile,
    pub document: Value,
}

impl Node {
    pub fn command(world: &World, args: &[&str]) -> Command {
        let mut command = world.command(&["serve"]);
        command.args(args).env("API_TOKEN", TOKEN);
        command
    }

    /// Starts a server with `serve.json`, on a free port.
    pub fn start(world: &World, flags: &[&str]) -> Self {
        Self::of(Self::command(world, &["serve.json", "--port", "0"]).args(flags))
    }

    pub fn of(command: &mut Command) -> Self {
        let log = NamedTempFile::new().unwrap();
        let child = command
            .stderr(File::create(log.path()).unwrap())
            .spawn()
            .unwrap();
        let (mut node, mut line) = (
            Self {
                child,
                log,
                document: Value::Null,
            },
            String::new(),
        );
        BufReader::new(node.child.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        node.document = serde_json::from_str(&line).unwrap_or_default();
        assert_eq!(node.document["success"], true, "{line}");
        node
    }

    pub fn url(&self, path: &str) -> String {
        format!("{}{path}", self.document["url"].as_str().unwrap())
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.log.path()).unwrap()
    }

    pub fn await_log(&self, text: &str) {
        until(text, || self.log().contains(text).then_some(()));
    }

    pub fn send(&self, method: &str, path: &str, headers: &[(&str, &str)], body: &str) -> Answer {
        let client = ureq::Agent::config_builder()
            .http_status_as_error(false)
            .proxy(None)
            .timeout_global(Some(WAIT_TIMEOUT));
        let request = Request::builder().method(method).uri(self.url(path));
        let request = headers.iter().fold(request, |request, (name, value)| {
            request.header(*name, *value)
        });
        let client = client.build().new_agent();
        let reply = if body.is_empty() {
            client.run(request.body(()).unwrap())
        } else {
            client.run(request.body(body).unwrap())
        };
        let (head, mut body) = reply.unwrap().into_parts();
        let text = std::io::read_to_string(body.as_reader()).unwrap();
        Answer {
            status: head.status.as_u16(),
            headers: head.headers,
            json: serde_json::from_str(&text).unwrap_or_default(),
            text,
        }
    }

    pub fn get(&self, path: &str) -> Answer {
        self.send("GET", path, &[], "")
    }

    pub fn post(&self, path: &str, body: Value) -> Answer {
        self.send("POST", path, &[], &body.to_string())
    }

    /// Submits a job and returns its id.
    #[track_caller]
    pub fn submit(&self, path: &str, body: Value) -> String {
        self.post(path, body).is(202)["jobId"]
            .as_str()
            .unwrap()
            .into()
    }

    pub fn poll(&self, id: &str) -> Answer {
        self.get(&format!("/queues/default/jobs/{id}"))
    }

    /// Waits for a job to end, and returns all its events.
    pub fn events(&self, id: &str) -> Vec<Value> {
        self.get(&format!("/queues/default/jobs/{id}/subscribe"))
            .events()
            .into_iter()
            .map(|(_, json)| json)
            .collect()
    }

    /// Waits for a job to end, checks its status and returns its report.
    #[track_caller]
    pub fn ends(&self, id: &str, status: &str) -> Value {
        self.events(id);
        let report = self.poll(id).is(200);
        assert_eq!(report["status"], status, "{report}");
        report
    }

    /// Returns the most memory that the process has had, in megabytes, where `/proc` tells.
    pub fn peak_memory_mb(&self) -> Option<u64> {
        let status = fs::read_to_string(format!("/proc/{}/status", self.child.id())).ok()?;
        let mut words = status.split_once("VmHWM:")?.1.split_whitespace();
        Some(words.next()?.parse::<u64>().ok()? / 1024)
    }

    pub fn signal(&self, name: &str) {
        signal(self.child.id(), name);
    }

    pub fn kill(&mut self) {
        let _ = self.child.kill();
        let _ = self.child.wait();
    }

    #[track_caller]
    pub fn exits(mut self) {
        assert_eq!(
            until("the exit", || self.child.try_wait().unwrap()).code(),
            Some(0)
        );
        assert_eq!(
            std::io::read_to_string(self.child.stdout.take().unwrap()).unwrap(),
            ""
        );
    }

    #[track_caller]
    pub fn stop(self) {
        self.signal("TERM");
        self.exits();
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
        if std::thread::panicking() {
            eprintln!("{}", self.log());
        }
    }
}
