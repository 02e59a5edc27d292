//! Whole jobs: `--next`, `--follow`, `--retries`, `--delay` and `--shared-context`.

mod following;
mod pager;
mod retries;
mod shared_context;

use std::sync::atomic::{AtomicUsize, Ordering};

use serde_json::{Value, json};

use crate::support::{Reply, Run, World};

/// Returns one field of every line, in the order of printing.
fn column(run: &Run, pointer: &str) -> Value {
    let field = |line: &Value| line.pointer(pointer).cloned().unwrap_or_default();
    run.lines().iter().map(field).collect()
}

/// Returns the paths of the documents that the server was asked for, sorted.
fn asked(world: &World) -> Vec<String> {
    let requests = world.site.requests();
    let mut paths: Vec<String> = requests
        .iter()
        .filter_map(|request| request.strip_prefix("GET ")?.split(' ').next())
        .filter(|path| *path != "/favicon.ico")
        .map(Into::into)
        .collect();
    paths.sort();
    paths
}

fn list_of(world: &World, paths: &[&str]) -> String {
    let urls: Vec<_> = paths.iter().map(|path| world.site.url(path)).collect();
    world.write("urls.txt", urls.join("\n"))
}

/// Serves these replies at `path` in turn, and then the last one for good.
fn in_turn(world: &World, path: &str, replies: Vec<Reply>) {
    let count = AtomicUsize::new(0);
    world.site.answer(path, move |_| {
        replies[count.fetch_add(1, Ordering::SeqCst).min(replies.len() - 1)].clone()
    });
}
