//! Private certificate authorities, proxy variables and Local Network Access.

use std::fs;
use std::process::Command;

use serde_json::json;

use crate::support::company::Gateways;
use crate::support::provider::KEY;
use crate::support::{Reply, Run, World, full_browser, headless_browser};

/// Gives a command these words, of which each `NAME=VALUE` before the first other is a variable.
/// The developer's own proxies and roots are taken away.
fn with_line(mut command: Command, gateways: &Gateways, line: &str) -> Command {
    for (name, _) in std::env::vars() {
        if name.to_lowercase().ends_with("_proxy") || name.starts_with("SSL_CERT_") {
            command.env_remove(name);
        }
    }
    let mut words = shlex::split(&gateways.fill(line)).unwrap();
    while let Some((name, value)) = words[0].split_once('=') {
        command.env(name, value);
        words.remove(0);
    }
    command.args(words);
    command
}

fn call(world: &World, gateways: &Gateways, line: &str) -> Run {
    world.finish(&mut with_line(world.command(&[]), gateways, line))
}

/// Runs `install`, which is the simplest of our own requests, and returns true if the site got it.
fn install_reaches_site(world: &World, gateways: &Gateways, line: &str) -> bool {
    let before = world.site.requests().len();
    call(world, gateways, line).fails("IO_ERROR");
    world.site.requests().len() > before
}

#[test]
fn proxy_variables_send_a_request_where_curl_sends_it() {
    let world = World::new("");
    let gateways = Gateways::start(world.site.port);
    let plain = format!("http://localhost:{}", world.site.port);
    let named = format!("http://a.corp.test:{}", world.site.port);
    let (tls, by_address) = ("https://localhost:$good", "https://127.0.0.1:$good");
    let mut proxied = 0;
    for (variables, url) in [
        (
            "https_proxy=127.0.0.1:$first HTTPS_PROXY=127.0.0.1:$second",
            tls,
        ),
        (
            "https_proxy= HTTPS_PROXY=127.0.0.1:$second ALL_PROXY=socks5://127.0.0.1:$socks",
            tls,
        ),
        ("http_proxy=127.0.0.1:$first", tls),
        (
            "HTTPS_PROXY=127.0.0.1:$first HTTP_PROXY=127.0.0.1:$first",
            &plain,
        ),
        (
            "http_proxy=http://127.0.0.1:$first/ all_proxy=127.0.0.1:$second",
            &named,
        ),
        (
            "all_proxy=127.0.0.1:$first ALL_PROXY=127.0.0.1:$second",
            &plain,
        ),
        (
            "ALL_PROXY=http://ann:p%40ss%20w0rd@127.0.0.1:$locked",
            &named,
        ),
        ("ALL_PROXY=http://ann:p%40ss%20w0rd@127.0.0.1:$locked", tls),
        ("ALL_PROXY=http://ann:wrong@127.0.0.1:$locked", tls),
        ("ALL_PROXY=https://localhost:$secure", &named),
        (
            "ALL_PROXY=https://localhost:$secure",
            "https://a.corp.test:$good",
        ),
        ("ALL_PROXY=socks5://127.0.0.1:$socks", by_address),
        ("ALL_PROXY=socks5h://ann:pw@127.0.0.1:$socks", &named),
        ("ALL_PROXY=socks4://127.0.0.1:$socks", tls),
        ("ALL_PROXY=socks4a://127.0.0.1:$socks", &named),
        ("ALL_PROXY=gopher://127.0.0.1:$first", tls),
        (
            "ALL_PROXY=127.0.0.1:$first NO_PROXY='a.test, 127.0.0.1'",
            by_address,
        ),
        (
            "ALL_PROXY=127.0.0.1:$first NO_PROXY=127.0.0.0/8",
            by_address,
        ),
        ("ALL_PROXY=127.0.0.1:$first NO_PROXY=127.0.0.0/8", tls),
        ("ALL_PROXY=127.0.0.1:$first NO_PROXY=.LOCALHOST", tls),
        (
            "ALL_PROXY=127.0.0.1:$first NO_PROXY=host,localhost:$good",
            tls,
        ),
        ("ALL_PROXY=127.0.0.1:$first NO_PROXY=*", tls),
        ("ALL_PROXY=127.0.0.1:$first NO_PROXY=* no_proxy=a.test", tls),
    ] {
        let line = format!("{variables} -q --cacert $CA --proxy-cacert $CA --fail {url}");
        let curl = with_line(world.program("curl"), &gateways, &line).output();
        let expected = (curl.unwrap().status.success(), gateways.take_log());
        let line = format!("SSL_CERT_FILE=$CA {variables} install --from {url}");
        let is_reached = install_reaches_site(&world, &gateways, &line);
        assert_eq!((is_reached, gateways.take_log()), expected, "{line}");
        proxied += usize::from(!expected.1.is_empty());
    }
    assert_eq!(proxied, 15);
}

#[test]
fn our_own_requests_trust_a_named_authority_and_nothing_else() {
    let world = World::new("");
    let gateways = Gateways::start(world.site.port);
    let certificates = &gateways.certificates;
    let read = |name| fs::read_to_string(certificates.path(name)).unwrap();
    certificates.openssl("x509 -in ca.pem -outform der -out ca.cer");
    let (der, own) = (certificates.path("ca.cer"), certificates.path("own.pem"));
    let joined = format!(
        "\u{feff}{}{}{}",
        read("own.pem").trim(),
        read("ca.pem"),
        read("ca.key")
    );
    world.write("untidy.pem", joined.replace('\n', " \r\n  "));
    for line in [
        "install --from https://localhost:$good --ca-cert $CA".into(),
        format!("install --from https://localhost:$good --ca-cert {der}"),
        "install --from https://localhost:$good --ca-cert untidy.pem".into(),
        "SSL_CERT_FILE=untidy.pem install --from https://localhost:$own".into(),
    ] {
        assert!(install_reaches_site(&world, &gateways, &line), "{line}");
    }

    let requests = world.site.requests().len();
    for (server, fault) in [
        ("expired", "expired"),
        ("misnamed", "not valid for name"),
        ("stranger", "unknown issuer"),
    ] {
        let line =
            format!("install --from https://localhost:${server} --ca-cert $CA --ca-cert {own}");
        call(&world, &gateways, &line).has("/error", fault);
    }
    world.write("cut.pem", &read("ca.pem")[..200]);
    for (file, fault) in [
        ("cut.pem", "certificate 1 in cut.pem is damaged"),
        (&certificates.path("ca.key"), "has no certificate"),
        ("missing.pem", "cannot read missing.pem"),
    ] {
        let line = format!("snapshot {} --ca-cert {file}", world.url());
        let run = call(&world, &gateways, &line);
        run.fails("INVALID_REQUEST").has("/error", fault);
    }

    // A model's request is not tried again over a certificate.
    let agent = format!(
        "OPENAI_API_KEY={KEY} HTTPS_PROXY=127.0.0.1:$first agent Look --provider openai --model m \
         --model-url https://model.corp.test:$good/v1"
    );
    let run = call(&world, &gateways, &agent).fails("MODEL_ERROR");
    run.has("/hint", "--ca-cert");
    assert_eq!(gateways.take_log().matches("model.corp.test").count(), 1);
    assert_eq!(world.site.requests().len(), requests);
    let refusal = Reply::text("Not you").status(401);
    world.site.route("/v1/chat/completions", refusal);
    call(&world, &gateways, &format!("{agent} --ca-cert $CA")).has("/error", "Not you");
}

#[test]
fn pages_trust_a_named_authority_and_nothing_else() {
    let world = World::new("");
    let gateways = Gateways::start(world.site.port);
    let servers = ["good", "expired", "misnamed", "stranger", "own"];
    let urls = servers.map(|name| gateways.fill(&format!("https://localhost:${name}/{name}")));
    world.write("urls.txt", urls.join("\n"));
    let mut browsers = vec![full_browser()];
    if cfg!(target_os = "linux") {
        browsers.push(headless_browser());
    }
    for browser in browsers {
        let line = format!("scrape --urls urls.txt --ca-cert $CA --browser-path '{browser}'");
        let pages = call(&world, &gateways, &line).lines();
        let count = |text| {
            pages
                .iter()
                .filter(|page| page.to_string().contains(text))
                .count()
        };
        let counts = ["Reached /good", "ERR_CERT_"].map(count);
        assert_eq!(counts, [1, 4], "{browser}: {pages:#?}");
    }

    // A profile does not keep the trust of an earlier call.
    world.call(&["profile", "create", "p"]).ok();
    let line = format!(
        "scrape {} --profile p --browser-path '{}'",
        urls[0],
        full_browser()
    );
    call(&world, &gateways, &format!("{line} --ca-cert $CA")).ok();
    let run = call(&world, &gateways, &line).fails("NAVIGATION_FAILED");
    run.has("/hint", "--ca-cert");
    for server in &servers[1..] {
        let requests = world.site.requests();
        assert!(
            !requests
                .iter()
                .any(|it| it.starts_with(&format!("GET /{server}")))
        );
    }
}

#[test]
fn pages_go_through_https_and_socks_proxies_and_obey_the_variables() {
    let world = World::new("");
    let gateways = Gateways::start(world.site.port);
    for (variables, flags, logged) in [
        ("", "--proxy https://localhost:$secure", "secure CONNECT"),
        ("", "--proxy socks5://127.0.0.1:$socks", "socks5"),
        (
            "HTTPS_PROXY=http://ann:p%40ss%20w0rd@127.0.0.1:$locked NO_PROXY='a.test, orp.test'",
            "",
            "locked CONNECT",
        ),
        (
            "HTTPS_PROXY=https://localhost:$secure all_proxy=127.0.0.1:$first",
            "",
            "secure CONNECT",
        ),
    ] {
        let line = format!("{variables} scrape https://a.corp.test:$good/in --ca-cert $CA {flags}");
        call(&world, &gateways, &line)
            .ok()
            .has("/snapshot", "Reached /in");
        let log = gateways.take_log();
        assert!(
            log.contains(&format!("{logged} a.corp.test")),
            "{line}: {log}"
        );
    }
    let line = "HTTPS_PROXY=127.0.0.1:$first NO_PROXY=corp.test scrape https://a.corp.test:$good";
    call(&world, &gateways, line).has("/error", "ERR_NAME_NOT_RESOLVED");
}

#[test]
fn a_request_that_local_network_access_denies_gets_a_remedy_that_works() {
    let world = World::new("");
    let private = World::new("");
    let public = format!(
        "--browser-arg=--ip-address-space-overrides=127.0.0.1:{}=public",
        world.site.port
    );
    let fetch = format!(
        "fetch('{}', {{mode: 'no-cors'}}).then(() => 1, () => 0)",
        private.url()
    );
    let steps = json!([["eval", fetch]]);
    let run = world.execute(steps.clone(), &[&public]).ok();
    assert_eq!(private.site.requests().len(), 0);
    let remedy = run.text("/warnings/0").rsplit(' ').next().unwrap();
    world.execute(steps, &[&public, remedy]).ok();
    assert_eq!(private.site.requests().len(), 1);
}
