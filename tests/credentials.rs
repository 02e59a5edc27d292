//! Which sites get the caller's headers and password.

use serde_json::json;

use crate::support::{Reply, Site, World};

/// Returns a world whose page talks to a second site in several ways, and that site.
fn two_sites() -> (World, Site) {
    let other = Site::start();
    let away = other.url("");
    let world = World::new(&format!(
        "<img src={away}/picture><iframe src=/frame></iframe><a href=/out>Out</a><script>
        const shared = new SharedWorker('/worker.js').port, worker = new Worker('/worker.js');
        const through = (port, url) => new Promise(done => {{ port.onmessage = done; port.postMessage(url) }});
        talk = async tag => {{
          for (const url of ['/own', '/out', '{away}/back']) await fetch(url + '?' + tag, {{mode: 'no-cors'}});
          await through(worker, '/by-worker?' + tag);
          await through(shared, '/by-shared?' + tag);
          await through(shared, '{away}/by-shared');
          return fetch('{away}/data').then(reply => reply.text(), () => 'refused');
        }}</script>"
    ));
    let worker = "const answer = port => port.onmessage = event => fetch(event.data, {mode: 'no-cors'}).finally(() => port.postMessage(0));
        answer(self); onconnect = event => answer(event.ports[0])";
    world
        .site
        .route("/worker.js", Reply::of("text/javascript", worker));
    world
        .site
        .route("/out", Reply::redirect(&other.url("/landed")));
    other.route("/back", Reply::redirect(&world.site.url("/returned")));
    other.route(
        "/data",
        Reply::text("plain").header("Access-Control-Allow-Origin", "*"),
    );
    (world, other)
}

fn asks_for_password(site: &Site) {
    site.answer("/private", |request| {
        if request.contains("\nauthorization: Basic") {
            return Reply::html("Welcome");
        }
        Reply::html("Who?")
            .status(401)
            .header("WWW-Authenticate", "Basic realm=staff")
    });
}

#[test]
fn headers_and_a_password_go_only_to_the_listed_origins() {
    let (world, other) = two_sites();
    asks_for_password(&world.site);
    asks_for_password(&other);
    let steps = json!([
        "eval talk(1)",
        r#"set headers '{"Authorization": "Bearer quince"}'"#,
        "route **/own* --delay 1",
        "eval talk(2)",
        "click a",
        "set headers {}",
        "set credentials ann quince-paste",
        ["open", other.url("/private")],
        ["open", world.site.url("/private")],
    ]);
    let flags = [
        "--header",
        "X-Api-Key: quince",
        "--credentials-origin",
        &world.url(),
    ];
    let run = world.execute(steps, &flags).ok();
    assert_eq!([run.value(0), run.value(3)], ["plain", "plain"]);
    assert_eq!(
        [&run.value(7)["status"], &run.value(8)["status"]],
        [401, 200]
    );
    assert!(!run.stdout.contains("also went"), "{}", run.stdout);
    for path in [
        "/",
        "/frame",
        "/own?1",
        "/out?1",
        "/by-worker?1",
        "/by-shared?1",
    ] {
        let request = world.site.request(&format!("GET {path} "));
        assert!(request.contains("x-api-key: quince"), "{request}");
    }
    for path in [
        "/own?2",
        "/returned",
        "/by-worker?2",
        "/by-shared?2",
        "/out",
    ] {
        let request = world.site.request(&format!("GET {path} "));
        assert!(
            request.contains("Bearer quince") && !request.contains("x-api-key"),
            "{request}"
        );
    }
    other.request("GET /landed ");
    let seen = other.requests().concat();
    assert!(
        !seen.contains("quince") && !seen.contains("authorization"),
        "{seen}"
    );
}

#[test]
fn a_credential_that_goes_to_another_site_is_warned_of_once() {
    let (world, other) = two_sites();
    let warning = format!("X-Api-Key also went to 127.0.0.1:{}", other.port);
    let run = world
        .execute(json!(["click a"]), &["--header", "X-Api-Key: quince"])
        .ok()
        .has("/warnings/0", &warning);
    assert_eq!(run.json["warnings"].as_array().unwrap().len(), 1);
    assert!(other.request("GET /picture ").contains("quince"));
    world
        .call(&[
            "scrape",
            &world.site.url("/out"),
            "--header",
            "X-Api-Key: quince",
        ])
        .ok()
        .has("/warnings/0", &warning);

    // Neither an ordinary header nor a site that the caller opens is worth a warning.
    asks_for_password(&other);
    let third = Site::start();
    third.page(
        "/",
        &format!("<iframe src={}></iframe>", other.url("/private")),
    );
    let steps = json!([
        r#"set headers '{"Authorization": "quince"}'"#,
        ["open", third.url("/plain")],
        "set headers {}",
        "set credentials ann quince-paste",
        ["open", third.url("/")],
    ]);
    let run = world
        .execute(steps, &["--header", "X-Team: blue"])
        .ok()
        .has("/warnings/0", "`set credentials` also went");
    assert_eq!(run.json["warnings"].as_array().unwrap().len(), 1);
}
