//! Masking hides a secret without corrupting what `browse` or the caller wrote.

use serde_json::json;

use crate::support::{Reply, World};

const LOGIN: &str = "<input id=password type=password aria-label=Secret><input id=again>
    <button id=show-password onclick=\"hit(password.value + again.value); textContent = 'Copy ' + password.value\">Go</button>
    <a href=/file>File</a>";

#[test]
fn a_password_that_is_a_common_word_spoils_no_path_and_no_recording() {
    let world = World::new(LOGIN);
    let file = Reply::text("x").header(
        "Content-Disposition",
        "attachment; filename=password-rules.txt",
    );
    world.site.route("/file", file);
    let reset = world.site.url("/reset-password");
    let steps = json!([
        "fill #password password",
        "click #show-password",
        "screenshot password.png",
        "click a",
        ["open", reset],
        "wait --url **/reset-password",
    ]);
    let flags = [
        "--output-dir",
        "password-test",
        "--record",
        "password.json",
        "--codegen",
        "password.js",
    ];
    let run = world.execute(steps, &flags).ok();
    for pointer in [
        "/output_file",
        "/record_file",
        "/codegen_file",
        "/results/2/file",
        "/results/3/effects/downloads/0",
    ] {
        assert!(world.path(run.text(pointer)).is_file(), "{}", run.stdout);
    }
    let recording = world.read(run.text("/record_file"));
    let test = world.read(run.text("/codegen_file"));
    assert!(
        recording.contains(r##"["fill","#password","{{secret.PASSWORD}}"]"##),
        "{recording}"
    );
    assert!(
        recording.contains(&reset) && test.contains(&reset),
        "{test}"
    );
    assert!(
        !recording.contains("***") && !test.contains("***"),
        "{test}"
    );

    // A replay that is recorded again has the word as a declared secret.
    let replay = [
        "execute",
        "--commands-file",
        run.text("/record_file"),
        "--secret",
        "PASSWORD",
        "--record",
        "again.json",
    ];
    world
        .finish(world.command(&replay).env("PASSWORD", "password"))
        .ok();
    assert_eq!(world.read("output/again.json"), recording);
    assert_eq!(world.site.hits(), ["password"; 2]);

    world.in_session("open $URL").ok();
    world.in_session("fill '#password' password").ok();
    let code = world.in_session("get count '#show-password'").ok();
    assert!(
        code.text("/playwright").contains("#show-password"),
        "{}",
        code.stdout
    );
    world.close_session();
}

#[test]
fn a_password_is_in_no_recording_name_or_imitation_of_a_picture() {
    let world = World::new(LOGIN);
    let file = Reply::text("x").header(
        "Content-Disposition",
        "attachment; filename=for-quince2024.txt",
    );
    world.site.route("/file", file);
    let steps = json!([
        "fill #again quince2024",
        "fill #password quince2024",
        "click button",
        "snapshot",
        "click @e3",
        "click a",
        "eval \"'data:image/png;base64,' + password.value\"",
        "screenshot {{secret.KEY}}.png --inline",
        ["open", world.site.url("/in?pw=quince2024")],
    ]);
    let flags = [
        "--record",
        "r.json",
        "--codegen",
        "r.js",
        "--secret",
        "KEY",
        "--secret",
        "PNG",
    ];
    let args = ["execute", &world.url(), "--commands", &steps.to_string()];
    let mut command = world.command(&[&args[..], &flags].concat());
    // Every PNG's base64 starts with the second secret.
    let run = world
        .finish(command.env("KEY", "loquat").env("PNG", "iVBOR"))
        .ok();
    assert_eq!(run.value(6), "data:image/png;base64,***");
    assert!(run.text("/results/7/value/image").contains("base64,iVBOR"));
    assert!(
        world
            .path(run.text("/results/5/effects/downloads/0"))
            .is_file()
    );
    let recording = world.read("output/r.json");
    assert!(
        recording.contains("Copy {{secret.PASSWORD}}"),
        "{recording}"
    );
    let everything = [run.stdout, recording, world.read("output/r.js")].concat();
    assert!(
        !everything.contains("quince2024") && !everything.contains("loquat"),
        "{everything}"
    );
}
