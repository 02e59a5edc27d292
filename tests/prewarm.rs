//! `--prewarm`: a spare browser that waits for the next call.

use std::collections::HashSet;
use std::os::unix::fs::PermissionsExt;
use std::process::Command;

use crate::support::{Run, World};

/// Reports what earlier calls have left, and leaves something for later ones.
const PAGE: &str = "<h1 id=h></h1><script>h.textContent=location.search+document.cookie+localStorage.length;\
    document.cookie='seen=1';localStorage.seen=1</script>";

fn read(world: &World, number: usize) -> Command {
    let url = format!("{}?{number}:", world.url());
    let mut command = world.command(&["scrape", &url, "--format", "text", "--no-save"]);
    command
        .env("BROWSE_PREWARM", "1")
        .env("BROWSE_LOG", "debug");
    command
}

/// Runs a call to the end of its streams, which a spare must not hold. Returns true if it took one.
fn took_spare(command: &mut Command, number: usize) -> bool {
    let run = Run::of(command.spawn().unwrap()).ok();
    assert_eq!(run.json["content"], format!("?{number}:0"));
    run.stderr.contains("took the spare")
}

fn spare_pid(world: &World) -> Option<u64> {
    world.linger(&["session", "list"]).ok().json["spare"]["pid"].as_u64()
}

#[test]
fn a_spare_serves_one_call_that_matches_and_passes_nothing_on() {
    let world = World::new(PAGE);
    assert!(!took_spare(&mut read(&world, 0), 0));
    let first = spare_pid(&world).unwrap();
    let folder = world.path("../home/spare").metadata().unwrap();
    assert_eq!(folder.permissions().mode() & 0o077, 0);

    // A call without the flag leaves the spare alone.
    assert!(!took_spare(read(&world, 1).env_remove("BROWSE_PREWARM"), 1));
    assert_eq!(spare_pid(&world), Some(first));

    assert!(took_spare(read(&world, 2).env("OLDPWD", "/elsewhere"), 2));
    assert!(took_spare(&mut read(&world, 3), 3));
    assert!(!took_spare(read(&world, 4).env("TZ", "Asia/Tokyo"), 4));
    assert!(!took_spare(
        read(&world, 5)
            .env("TZ", "Asia/Tokyo")
            .args(["--locale", "de"]),
        5
    ));

    world
        .call(&["session", "close-all"])
        .ok()
        .has("/summary", "spare");
    assert_eq!(spare_pid(&world), None);
}

#[test]
fn a_spare_that_has_died_or_waited_too_long_is_not_used() {
    let world = World::new(PAGE);
    took_spare(&mut read(&world, 0), 0);
    let keeper = spare_pid(&world).unwrap().to_string();
    assert!(
        Command::new("kill")
            .args(["-KILL", &keeper])
            .status()
            .unwrap()
            .success()
    );
    world.assert_no_process();
    assert!(!took_spare(&mut read(&world, 1), 1));
    world.call(&["session", "kill-all"]).ok();

    took_spare(read(&world, 2).args(["--idle-timeout", "300"]), 2);
    world.assert_clean();
    assert_eq!(spare_pid(&world), None);
}

#[test]
fn a_spare_saves_downloads_and_pictures_and_serves_a_list() {
    let world = World::new("<a download=a.txt href='data:,kept'>Save</a>");
    let steps = r#"["click a","screenshot a.png"]"#;
    let url = world.url();
    world.linger(&["snapshot", &url, "--prewarm"]).ok();
    world
        .linger(&["execute", &url, "--commands", steps, "--prewarm"])
        .ok();
    assert_eq!(world.read("output/a.txt"), "kept");
    let list = world.write("urls.txt", format!("{url}\n{url}"));
    let run = world.linger(&["snapshot", "--urls", &list, "--prewarm"]);
    assert_eq!((run.status, run.lines().len()), (Some(0), 2));
    world.call(&["session", "close-all"]).ok();
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn two_hundred_calls_eight_at_a_time_share_nothing_and_leave_one_spare() {
    let world = World::new(PAGE);
    let taken: usize = std::thread::scope(|scope| {
        let world = &world;
        let work = move |first: usize| {
            let numbers = (first..200).step_by(8);
            numbers
                .filter(|it| took_spare(&mut read(world, *it), *it))
                .count()
        };
        let workers: Vec<_> = (0..8)
            .map(|first| scope.spawn(move || work(first)))
            .collect();
        workers
            .into_iter()
            .map(|worker| worker.join().unwrap())
            .sum()
    });
    assert!(taken > 0);
    let pages: HashSet<_> = world
        .site
        .requests()
        .into_iter()
        .filter(|it| it.starts_with("GET /?"))
        .collect();
    assert_eq!(pages.len(), 200);
    assert!(!pages.iter().any(|request| request.contains("cookie:")));
    // Ending the one spare that is listed leaves no process at all.
    world
        .call(&["session", "close-all"])
        .ok()
        .has("/summary", "spare");
}
