//! Many calls at once, and pages and disks that misbehave. Each gives one clear result.

use std::collections::HashSet;

use crate::support::{Reply, World};

#[test]
fn simultaneous_calls_leave_only_their_results() {
    assert_calls_leave_only_results(Load {
        calls: 4,
        at_once: 4,
    });
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn two_hundred_calls_eight_at_a_time_leave_only_their_results() {
    assert_calls_leave_only_results(Load {
        calls: 200,
        at_once: 8,
    });
}

struct Load {
    calls: usize,
    at_once: usize,
}

fn assert_calls_leave_only_results(Load { calls, at_once }: Load) {
    let world = World::new(
        "<h1></h1><script>document.querySelector('h1').append(location.search)</script>",
    );
    let call = |number: usize| {
        let run = world
            .linger(&[
                "scrape",
                &format!("{}?{number}.", world.url()),
                "--timeout",
                "120000",
            ])
            .ok();
        let file = run.text("/output_file").to_owned();
        assert!(world.read(&file).contains(&format!("[heading] ?{number}.")));
        file
    };
    let files: HashSet<_> = std::thread::scope(|scope| {
        let lanes: Vec<_> = (0..at_once)
            .map(|lane| {
                scope.spawn(move || (lane..calls).step_by(at_once).map(call).collect::<Vec<_>>())
            })
            .collect();
        lanes
            .into_iter()
            .flat_map(|lane| lane.join().unwrap())
            .collect()
    });
    assert_eq!(
        (
            files.len(),
            std::fs::read_dir(world.path("output")).unwrap().count()
        ),
        (calls, calls)
    );
    world.assert_clean();
}

#[cfg(target_os = "linux")]
#[test]
fn a_full_disk_and_a_folder_that_takes_no_file_are_errors() {
    use std::os::unix::fs::symlink;

    use serde_json::json;

    use crate::support::Run;

    let world = World::new("<button onclick=hit('sent')>Send</button>");
    world.write("output/.keep", "");
    symlink("/dev/full", world.path("output/page.png")).unwrap();
    world
        .steps(&["click button", "screenshot page.png"])
        .fails("IO_ERROR")
        .has("/error", "No space left")
        .has("/writes", "/hit");
    // Not even root can write there.
    world
        .execute(json!(["click button"]), &["--output-dir", "/proc/sys"])
        .fails("IO_ERROR")
        .has("/hint", "--output-dir");
    assert_eq!(world.site.hits(), ["sent"]);
    let mut unprintable = world.command(&["snapshot", &world.url()]);
    let run = Run::of(
        unprintable
            .stdout(std::fs::File::create("/dev/full").unwrap())
            .spawn()
            .unwrap(),
    );
    assert!(
        run.status == Some(1) && run.stderr.contains("No space left"),
        "{run:?}"
    );
}

#[test]
fn a_page_of_two_megabytes_gives_a_short_result() {
    assert_large_page_gives_short_result(2);
}

#[test]
#[ignore = "soak test: run it with scripts/test --soak"]
fn a_page_of_fifty_megabytes_gives_a_short_result() {
    assert_large_page_gives_short_result(50);
}

/// One paragraph in fifty is visible, and each is about a kilobyte.
fn assert_large_page_gives_short_result(megabytes: usize) {
    let world = World::new("");
    let filler = format!("<p hidden>{}</p>", "x".repeat(1000)).repeat(980 * megabytes);
    world.site.route(
        "/big",
        Reply::html(
            &(format!("<p>{}</p>", "some words ".repeat(90)).repeat(20 * megabytes)
                + &filler
                + "<button>End</button>"),
        ),
    );
    let run = world
        .call(&[
            "scrape",
            &world.site.url("/big"),
            "--wait-until",
            "load",
            "--timeout",
            "300000",
        ])
        .ok();
    assert!(
        run.stdout.len() < 25_000
            && world
                .read(run.text("/truncated/file"))
                .contains("[button] End")
    );
}

#[test]
fn endless_logs_and_dialogs_are_bounded() {
    let world = World::new(
        "<h1>Noisy</h1><script>let n = 0; setInterval(() => { for (let i = 0; i < 100; i++) console.log(n++); alert(n); if (n == 2000) hit('many') })</script>",
    );
    let run = world
        .steps(&["wait --response **/hit", "console", "snapshot"])
        .ok()
        .has("/warnings", "dropped")
        .has("/warnings", "more dialogs");
    assert_eq!(
        (
            run.value(1).as_array().unwrap().len(),
            run.text("/results/2/value")
        ),
        (500, "[heading] Noisy {level=1}")
    );
    world.site.page(
        "/",
        "<button onclick=\"for (;;) alert('again')\">Go</button>",
    );
    world
        .steps_until_timeout(&["click button"])
        .fails("TIMEOUT")
        .has("/results/0/effects/dialogs", "again");
}
