//! Restarts, shutdowns and the stored format, on SQLite.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};
use sqlx::{Connection, SqliteConnection};

use super::node::{Hold, Node, configure};
use crate::support::World;

fn held(world: &World, text: &str) -> Value {
    json!({"url": world.site.url("/held"), "text": text})
}

#[track_caller]
pub fn assert_says(report: &Value, text: &str) {
    assert!(
        report["code"] == "INTERRUPTED" && report["error"].as_str().unwrap().contains(text),
        "{report}"
    );
}

/// Ends a server with `end`, restarts it and checks what became of four jobs: one that had only read, one that had
/// written, an idempotent one that had written, and one that was still queued.
fn interrupt(limits: Value, end: impl FnOnce(Node), cause: &str) {
    let world = World::new("");
    configure(&world, json!({"limits": limits}));
    let (node, hold) = (
        Node::start(&world, &["--concurrency", "3"]),
        Hold::new(&world),
    );
    let earlier = node.post("/direct", json!({"url": world.url()})).is(200);
    let [reader, writer, rewriter] =
        ["/queued", "/write", "/rewrite"].map(|path| node.submit(path, held(&world, path)));
    hold.await_count(&world, 3);
    let waiting = node.submit("/queued", json!({"url": world.url()}));
    assert_eq!(
        fs::metadata(node.document["database"].as_str().unwrap())
            .unwrap()
            .permissions()
            .mode()
            & 0o777,
        0o600
    );
    end(node);
    world.assert_no_process();
    hold.release();

    let node = Node::start(&world, &[]);
    assert_eq!(
        node.poll(earlier["jobId"].as_str().unwrap()).is(200),
        earlier
    );
    assert_eq!(
        [&waiting, &reader, &rewriter].map(|id| node.ends(id, "succeeded")["attempt"].clone()),
        [1, 2, 2]
    );
    let failed = node.ends(&writer, "failed");
    assert_says(&failed, &format!("{cause} after the job had sent a write"));
    assert_eq!(
        failed["outputs"]
            .as_object()
            .unwrap()
            .keys()
            .collect::<Vec<_>>(),
        ["home", "send"]
    );
    let mut writes = world.site.hits();
    writes.sort();
    assert_eq!(writes, ["/rewrite", "/rewrite", "/write"]);
}

#[test]
fn jobs_survive_a_kill_and_run_again_only_if_that_is_safe() {
    interrupt(json!({"workerTimeoutMs": 3000}), drop, "its worker died");
}

#[test]
fn a_shutdown_hands_back_the_jobs_that_outlast_it() {
    interrupt(
        json!({"shutdownMs": 100, "workerTimeoutMs": 86_400_000}),
        Node::stop,
        "its worker was shut down",
    );
}

#[test]
fn a_shutdown_takes_no_more_and_lets_running_jobs_finish() {
    let world = World::new("");
    configure(&world, json!({"limits": {"shutdownMs": 400_000}}));
    let (node, hold) = (Node::start(&world, &[]), Hold::new(&world));
    std::thread::scope(|scope| {
        let direct = scope.spawn(|| node.post("/direct", held(&world, "")));
        hold.await_count(&world, 1);
        node.signal("INT");
        node.await_log("stopping");
        node.get("/health").refused(503, "shutting down");
        node.post("/queued", held(&world, ""))
            .refused(503, "shutting down");
        hold.release();
        assert_eq!(
            direct.join().unwrap().is(200)["outputs"]["go"]["title"],
            "Released"
        );
    });
    node.exits();
    world.assert_clean();
}

#[test]
fn a_job_that_outlives_its_workers_is_given_up() {
    let world = World::new("");
    configure(
        &world,
        json!({"limits": {"workerTimeoutMs": 3000, "attempts": 2}}),
    );
    let (mut node, hold) = (Node::start(&world, &[]), Hold::new(&world));
    let id = node.submit("/queued", held(&world, ""));
    for attempt in 1..=2 {
        hold.await_count(&world, attempt);
        node.kill();
        node = Node::start(&world, &[]);
    }
    assert_says(
        &node.ends(&id, "failed"),
        "attempt 2, the last that limits.attempts allows",
    );
    assert_eq!(Hold::count(&world), 2);
}

/// The fixture represents the databases that users already have, so it must never be regenerated.
#[test]
fn a_version_1_database_opens_whole_and_a_newer_one_is_refused() {
    let world = World::new("");
    let file = world.write("jobs.sqlite", include_bytes!("../fixtures/jobs-v1.sqlite"));
    configure(&world, json!({}));
    let node = Node::start(&world, &["--database", "jobs.sqlite"]);
    let id = |digit: &str| digit.repeat(40);
    assert_eq!(
        node.ends(&id("1"), "succeeded")["outputs"]["answer"]["result"],
        "finished"
    );
    let events = node.events(&id("1"));
    assert_eq!(
        (events.len(), &events[1]["result"], &events[2]["done"]),
        (3, &json!("finished"), &json!(true))
    );
    assert_eq!(node.ends(&id("2"), "failed")["code"], "SCRIPT_ERROR");
    assert_says(&node.ends(&id("3"), "failed"), "had sent a write");
    let rerun = node.ends(&id("4"), "succeeded");
    assert_eq!(
        (&rerun["attempt"], &rerun["outputs"]["answer"]["result"]),
        (&json!(2), &json!("running"))
    );
    assert_eq!(
        node.ends(&id("5"), "succeeded")["outputs"]["answer"]["result"],
        "queued"
    );
    node.stop();

    tokio::runtime::Runtime::new().unwrap().block_on(async {
        let mut database = SqliteConnection::connect(&file).await.unwrap();
        sqlx::query("UPDATE browse_format SET version = 99")
            .execute(&mut database)
            .await
            .unwrap();
        database.close().await.unwrap();
    });
    let (newer, serve) = (fs::read(&file).unwrap(), |file| {
        world.call(&["serve", "serve.json", "--port", "0", "--database", file])
    });
    serve("jobs.sqlite")
        .fails("IO_ERROR")
        .has("/error", "format version 99")
        .has("/hint", "newer");
    assert!(fs::read(&file).unwrap() == newer);
    serve("visit.json")
        .fails("IO_ERROR")
        .has("/error", "not a database");
}
