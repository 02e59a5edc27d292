//! How bytes become text, in pages and in files.

use std::process::Command;

use serde_json::json;

use crate::support::{Display, Reply, Run, World, full_browser};

const WORDS: &str = "Voilà café 東京 🙂";

/// A sentence in windows-1252 that is long enough for the browser to detect the encoding.
const LEGACY_BYTES: &[u8] =
    b"Le caf\xe9 de la fen\xeatre est d\xe9j\xe0 ferm\xe9 pour l'\xe9t\xe9.";
const LEGACY_TEXT: &str = "Le café de la fenêtre est déjà fermé pour l'été.";

/// Checks that a browser decodes pages with and without a declared encoding. `configure` picks the
/// browser. The text is also read by a script, which shows that the document itself is right.
fn assert_pages_are_decoded(configure: impl FnOnce(&mut Command)) {
    let world = World::new("");
    let cases = [
        (Reply::of("text/html", format!("<p>{WORDS}")), WORDS),
        (Reply::of("text/plain", WORDS), WORDS),
        (
            Reply::of("text/html", [b"<p>", LEGACY_BYTES].concat()),
            LEGACY_TEXT,
        ),
        (
            Reply::of("text/html", *b"<meta charset=windows-1252><p>\xc3\xa9"),
            "Ã©",
        ),
        (
            Reply::of("text/html; charset=shift_jis", *b"<p>\x93\x8c\x8b\x9e"),
            "東京",
        ),
    ];
    let mut steps = Vec::new();
    let mut expected = Vec::new();
    for (index, (reply, text)) in cases.into_iter().enumerate() {
        let path = format!("/{index}");
        world.site.route(&path, reply);
        steps.push(json!(["open", world.site.url(&path)]));
        steps.push(json!(["get", "text"]));
        steps.push(json!(["eval", "document.body.textContent"]));
        expected.push([text; 2]);
    }
    let mut command = world.command(&["execute", "--commands", &json!(steps).to_string()]);
    configure(&mut command);
    let run = world.finish(&mut command).ok();
    let text_of = |step: usize| run.text(&format!("/results/{step}/value"));
    let found: Vec<_> = (0..expected.len())
        .map(|case| [text_of(3 * case + 1), text_of(3 * case + 2)])
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn the_headless_shell_decodes_pages_even_with_the_callers_blink_settings() {
    assert_pages_are_decoded(|command| {
        command.arg("--browser-arg=--blink-settings=imagesEnabled=false");
        command.arg(format!("--browser-arg={}", crate::support::LOOPBACK_ONLY));
    });
}

#[test]
fn a_full_browser_decodes_pages() {
    assert_pages_are_decoded(|command| {
        command.args(["--browser-path", &full_browser()]);
    });
}

#[test]
fn a_browser_with_a_window_decodes_pages() {
    let display = Display::start();
    assert_pages_are_decoded(|command| {
        command
            .args(["--headed", "--browser-path", &full_browser()])
            .env("DISPLAY", &display.name);
    });
}

fn utf16le(text: &str) -> Vec<u8> {
    text.encode_utf16().flat_map(u16::to_le_bytes).collect()
}

/// Imports a `cookies.txt` with these bytes into a profile.
fn import_cookies(world: &World, bytes: &[u8]) -> Run {
    world.call(&["profile", "import", "p", &world.write("cookies.txt", bytes)])
}

#[test]
fn a_file_with_a_byte_order_mark_is_read() {
    let world = World::new("");
    let text = "\u{feff}127.0.0.1\tFALSE\t/\tFALSE\t0\tcity\tZurich\r\n";
    let file = world.write("cookies.txt", utf16le(text));
    world
        .call(&["snapshot", &world.url(), "--state", &file])
        .ok();
    assert!(world.site.request("GET / ").contains("cookie: city=Zurich"));
}

#[test]
fn a_file_that_does_not_decode_is_refused_with_the_cause() {
    let world = World::new("");
    let cases = [
        (b"# ok\n# caf\xe9\n".to_vec(), "line 2 is not valid UTF-8"),
        (utf16le("# ok\n"), "UTF-16 without a byte-order mark"),
        (b"\xff\xfe#\0\n".to_vec(), "not valid UTF-16LE"),
    ];
    for (bytes, cause) in cases {
        import_cookies(&world, &bytes)
            .fails("INVALID_REQUEST")
            .has("/error", "cookies.txt")
            .has("/error", cause)
            .has("/hint", "Save it as UTF-8");
    }
}
