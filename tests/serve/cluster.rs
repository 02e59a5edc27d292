//! Several nodes on a real PostgreSQL.

use std::fs;
use std::net::TcpListener;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use serde_json::{Value, json};
use tempfile::TempDir;

use super::node::{Hold, Node, configure, until};
use super::recovery::assert_says;
use crate::support::company::Certificates;
use crate::support::{World, signal};

const PASSWORD: &str = "the-databases-password";
const NOBODY: u32 = 65534;

struct Postgres {
    folder: TempDir,
    port: u16,
    server: Option<Child>,
}

impl Postgres {
    fn new() -> Self {
        let folder = tempfile::tempdir().unwrap();
        fs::write(folder.path().join("password"), PASSWORD).unwrap();
        if rustix::process::geteuid().is_root() {
            for path in [folder.path(), &folder.path().join("password")] {
                std::os::unix::fs::chown(path, Some(NOBODY), Some(NOBODY)).unwrap();
            }
        }
        let mut postgres = Self {
            folder,
            port: 0,
            server: None,
        };
        let flags = "-D data -U browse --pwfile password --auth scram-sha-256 --no-sync --no-locale -E UTF8";
        let made = postgres
            .program("initdb")
            .args(flags.split(' '))
            .output()
            .expect("PostgreSQL, which scripts/test installs");
        assert!(made.status.success(), "{made:?}");
        // Another test may take the free port before PostgreSQL binds it, so this tries until one works.
        until("PostgreSQL starts", || {
            postgres.port = TcpListener::bind("127.0.0.1:0")
                .unwrap()
                .local_addr()
                .unwrap()
                .port();
            postgres.start().then_some(())
        });
        postgres
    }

    /// Returns a command for one of PostgreSQL's programs. They refuse to run as root, so root runs them as `nobody`.
    fn program(&self, name: &str) -> Command {
        let debian = fs::read_dir("/usr/lib/postgresql")
            .into_iter()
            .flatten()
            .flatten()
            .map(|it| it.path().join("bin").join(name));
        let mut command = Command::new(
            debian
                .filter(|path| path.exists())
                .max()
                .unwrap_or_else(|| PathBuf::from(name)),
        );
        if rustix::process::geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
            .current_dir(self.folder.path())
            .env("LC_ALL", "C")
            .stdin(Stdio::null());
        command
    }

    fn start(&mut self) -> bool {
        let mut command = self.program("postgres");
        command
            .args([
                "-D",
                "data",
                "-F",
                "-h",
                "127.0.0.1",
                "-k",
                "",
                "-p",
                &self.port.to_string(),
            ])
            .stderr(Stdio::null());
        let (server, state) = (
            self.server.insert(command.spawn().unwrap()),
            self.folder.path().join("data/postmaster.pid"),
        );
        until("PostgreSQL answers", || match server.try_wait().unwrap() {
            Some(_) => Some(false),
            None => fs::read_to_string(&state)
                .is_ok_and(|text| text.contains("ready"))
                .then_some(true),
        })
    }

    fn stop(&mut self) {
        if let Some(mut server) = self.server.take() {
            if server.try_wait().unwrap().is_none() {
                signal(server.id(), "INT");
            }
            let _ = server.wait();
        }
    }

    fn url(&self) -> String {
        format!(
            "postgres://browse:{PASSWORD}@127.0.0.1:{}/postgres",
            self.port
        )
    }

    fn worker(&self, world: &World) -> Node {
        Node::of(
            Node::command(world, &["serve.json", "--worker"]).env("BROWSE_DATABASE", self.url()),
        )
    }
}

impl Drop for Postgres {
    fn drop(&mut self) {
        self.stop();
    }
}

fn mentions(node: &Node, id: &str, what: &str) -> usize {
    node.log()
        .matches(&format!("job {}: {what}", &id[..8]))
        .count()
}

#[test]
fn a_few_jobs_end_once_each_though_a_worker_is_killed() {
    assert_jobs_end_once(6);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn a_hundred_jobs_end_once_each_though_a_worker_is_killed() {
    assert_jobs_end_once(100);
}

/// Four jobs in the middle of the queue are held by the site, and the first of them has sent a write by then.
fn assert_jobs_end_once(jobs: usize) {
    let writer = jobs / 2 - 2;
    let held = writer..writer + 4;
    let (world, postgres) = (World::new(""), Postgres::new());
    configure(&world, json!({"limits": {"workerTimeoutMs": 15_000}}));
    let (server, mut workers) = std::thread::scope(|scope| {
        let workers = [(); 2].map(|()| scope.spawn(|| postgres.worker(&world)));
        (
            Node::start(
                &world,
                &["--database", &postgres.url(), "--concurrency", "0"],
            ),
            workers.map(|it| it.join().unwrap()),
        )
    });
    let hold = Hold::new(&world);
    let submit = |number: usize| {
        let url = world.site.url(&format!(
            "/{}?{number}",
            if held.contains(&number) {
                "held"
            } else {
                "page"
            }
        ));
        server.submit(
            if number == writer {
                "/write"
            } else {
                "/queued"
            },
            json!({"url": url, "text": "once"}),
        )
    };
    let ids: Vec<_> = (0..jobs).map(submit).collect();

    // Each worker runs two jobs at once, and all four are held. So the worker that is killed has the job that
    // wrote and one that did not.
    hold.await_count(&world, 4);
    workers.sort_by_key(|worker| mentions(worker, &ids[writer], "attempt 1 begins"));
    let rerun = (writer + 1..held.end)
        .find(|number| mentions(&workers[1], &ids[*number], "attempt 1 begins") == 1)
        .unwrap();
    let live = std::thread::scope(|scope| {
        let subscriber = scope.spawn(|| server.events(&ids[rerun]));
        workers[1].kill();
        hold.release();
        subscriber.join().unwrap()
    });
    assert_eq!(
        (live.len(), &live[0]["title"], &live[0]["attempt"]),
        (2, &json!("Released"), &json!(2))
    );

    for (number, id) in ids.iter().enumerate() {
        let (status, events) = (
            if number == writer {
                "failed"
            } else {
                "succeeded"
            },
            server.events(id),
        );
        assert_eq!(
            events
                .iter()
                .filter(|event| event["done"] == true)
                .map(|it| &it["status"])
                .collect::<Vec<_>>(),
            [status]
        );
        assert_eq!(
            server.ends(id, status)["attempt"],
            if number == rerun { 2 } else { 1 }
        );
        let visits = world
            .site
            .requests()
            .iter()
            .filter(|request| {
                request.starts_with("GET") && request.contains(&format!("?{number} "))
            })
            .count();
        assert_eq!(visits, if number == rerun { 2 } else { 1 }, "job {number}");
    }
    assert_says(
        &server.ends(&ids[writer], "failed"),
        "its worker died after the job had sent a write",
    );
    assert_eq!(world.site.hits(), ["once"]);
    assert_eq!(
        server.get("/health").is(200),
        json!({"status": "ok", "queued": 0, "running": 0})
    );
    for id in &ids {
        let ends = || {
            workers
                .iter()
                .map(|it| mentions(it, id, "succeeded") + mentions(it, id, "failed"))
                .sum::<usize>()
        };
        assert_eq!(
            until("the end is logged", || Some(ends())
                .filter(|ends| *ends > 0)),
            1
        );
    }
    assert!(
        workers
            .iter()
            .chain([&server])
            .all(|node| !format!("{}{}", node.document, node.log()).contains(PASSWORD))
    );
}

#[test]
fn a_worker_that_was_only_slow_can_neither_write_nor_finish() {
    let (world, postgres) = (World::new(""), Postgres::new());
    configure(&world, json!({"limits": {"workerTimeoutMs": 6000}}));
    let (server, slow) = (
        Node::start(
            &world,
            &["--database", &postgres.url(), "--concurrency", "0"],
        ),
        postgres.worker(&world),
    );
    world.site.page(
        "/order",
        "<img src=/held><script>onload = () => hit('order')</script>",
    );
    let hold = Hold::new(&world);
    let id = server.submit("/queued", json!({"url": world.site.url("/order")}));
    hold.await_count(&world, 1);
    slow.signal("STOP");
    let _other = postgres.worker(&world);
    hold.await_count(&world, 2);
    hold.release();
    let (report, events) = (server.ends(&id, "succeeded"), server.events(&id));
    slow.signal("CONT");
    slow.await_log("no longer the job's");
    assert_eq!(
        (server.poll(&id).is(200), server.events(&id)),
        (report, events)
    );
    assert_eq!(world.site.hits(), ["order"]);
}

#[test]
fn a_draining_worker_keeps_its_job_and_retention_empties_the_tables() {
    let (world, postgres) = (World::new(""), Postgres::new());
    configure(
        &world,
        json!({"limits": {"workerTimeoutMs": 8000, "shutdownMs": 400_000, "retentionMs": 1000}}),
    );
    let count = |rows: &str| {
        let asked = postgres
            .program("psql")
            .args([
                "-XAtc",
                &format!("SELECT count(*) FROM {rows}"),
                &postgres.url(),
            ])
            .output()
            .unwrap();
        String::from_utf8(asked.stdout)
            .unwrap()
            .trim()
            .parse::<u32>()
            .unwrap()
    };
    let (first, hold) = (
        Node::start(&world, &["--database", &postgres.url()]),
        Hold::new(&world),
    );
    let id = first.submit(
        "/write",
        json!({"url": world.site.url("/held"), "text": "once"}),
    );
    hold.await_count(&world, 1);
    first.signal("TERM");
    let _second = postgres.worker(&world);
    let lately_seen = "apalis.workers, apalis.jobs WHERE lock_by = workers.id AND last_seen > lock_at + interval '12 seconds'";
    until("signs of life past the timeout", || {
        // This takes twelve seconds, and each start of psql costs processor time that other tests need.
        std::thread::sleep(Duration::from_secs(1));
        (count(lately_seen) == 1).then_some(())
    });
    assert_eq!(first.poll(&id).is(200)["status"], "running");

    // A second signal ends the wait.
    first.signal("TERM");
    first.await_log("failed with INTERRUPTED");
    first.exits();
    until("empty tables", || {
        ["browse_jobs", "browse_events", "apalis.jobs"]
            .iter()
            .all(|table| count(table) == 0)
            .then_some(())
    });
}

#[test]
fn a_database_that_is_away_does_not_keep_a_job_past_its_time() {
    let (world, mut postgres) = (World::new(""), Postgres::new());
    configure(&world, json!({"limits": {"jobTimeMs": 15_000}}));
    let node = Node::start(&world, &["--database", &postgres.url()]);
    let hold = Hold::new(&world);
    world.site.page(
        "/order",
        "<img src=/held><script>onload = () => hit('order')</script>",
    );
    // One job is about to write when the database goes, and the other to store a step.
    let [writer, reader] = ["/order", "/held"]
        .map(|path| node.submit("/queued", json!({"url": world.site.url(path)})));
    hold.await_count(&world, 2);
    postgres.stop();
    hold.release();
    until("the browsers end", || {
        (world.processes().len() == 1).then_some(())
    });
    assert!(postgres.start());
    let report = node.ends(&writer, "failed");
    assert_eq!(
        (&report["code"], &report["attempt"]),
        (&json!("TIMEOUT"), &json!(1))
    );
    assert_eq!(node.ends(&reader, "succeeded")["attempt"], 1);
    assert_eq!(node.events(&reader)[0]["title"], "Released");
    assert!(world.site.hits().is_empty());
    node.stop();
}

#[test]
fn a_node_outlasts_a_restart_of_the_database() {
    let (world, mut postgres) = (World::new(""), Postgres::new());
    configure(&world, json!({}));
    let wrong = postgres.url().replace(PASSWORD, "not-the-password");
    let refused = world
        .call(&["serve", "--worker", "--database", &wrong])
        .fails("IO_ERROR")
        .has("/error", "authentication failed");
    assert!(!refused.stdout.contains("not-the-password"));

    let (node, hold) = (
        Node::start(&world, &["--database", &postgres.url()]),
        Hold::new(&world),
    );
    let id = node.submit(
        "/write",
        json!({"url": world.site.url("/held"), "text": "once"}),
    );
    hold.await_count(&world, 1);
    postgres.stop();
    node.get("/health").refused(503, "database");
    node.await_log("cannot take jobs");
    hold.release();
    assert!(postgres.start());
    assert_eq!(
        node.events(&id).last().map(|last| &last["status"]),
        Some(&Value::from("succeeded"))
    );
    assert_eq!(world.site.hits(), ["once"]);
    node.post("/direct", json!({"url": world.url()})).is(200);
    node.stop();
}

#[test]
fn the_database_is_reached_over_tls_and_its_certificate_is_checked() {
    let (world, certificates) = (World::new(""), Certificates::make());
    configure(&world, json!({}));
    let mut postgres = Postgres::new();
    postgres.stop();
    let data = postgres.folder.path().join("data");
    for (from, to) in [("good.pem", "server.crt"), ("good.key", "server.key")] {
        fs::copy(certificates.path(from), data.join(to)).unwrap();
        if rustix::process::geteuid().is_root() {
            std::os::unix::fs::chown(data.join(to), Some(NOBODY), Some(NOBODY)).unwrap();
        }
    }
    // The server takes no connection without TLS.
    fs::write(data.join("postgresql.auto.conf"), "ssl = on\n").unwrap();
    fs::write(
        data.join("pg_hba.conf"),
        "hostssl all all all scram-sha-256\n",
    )
    .unwrap();
    assert!(postgres.start());

    let worker = |query: &str| {
        let mut command = Node::command(&world, &["serve.json", "--worker"]);
        command.env("BROWSE_DATABASE", format!("{}?{query}", postgres.url()));
        command
    };
    let (checked, authority) = ("sslmode=verify-full", certificates.path("ca.pem"));
    let run = world.finish(&mut worker(checked));
    run.fails("IO_ERROR").has("/error", "certificate");
    Node::of(&mut worker(&format!("{checked}&sslrootcert={authority}"))).stop();
    Node::of(worker(checked).env("SSL_CERT_FILE", &authority)).stop();
    Node::of(worker(checked).args(["--ca-cert", &authority])).stop();
}
