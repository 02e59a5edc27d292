//! Config files, and the commands that set a machine up.

use serde_json::{Value, json};

use crate::support::World;

#[test]
fn each_layer_beats_the_next_and_doctor_names_it() {
    let world = World::new(
        "<script>hit([innerWidth,devicePixelRatio,navigator.language,navigator.userAgent])</script>",
    );
    world.write(
        "../home/config.json",
        r#"{"viewport":"400x400","scale":3,"locale":"fr","user_agent":"user","proxy":null}"#,
    );
    world.write(
        "browse.json",
        "\u{feff}{\"$schema\":\"x\",\r\n\"viewport\":\"500x400\",\"scale\":3,\"locale\":\"de\"}",
    );
    let call = |args: &[&str]| {
        world
            .finish(
                world
                    .command(args)
                    .args(["--viewport", "700x400"])
                    .env("BROWSE_VIEWPORT", "600x400")
                    .env("BROWSE_SCALE", "2"),
            )
            .ok()
    };
    call(&["scrape", &world.url()]);
    assert_eq!(world.site.hits(), ["700,2,de,user"]);
    let report = call(&["doctor", "--header", "Authorization: dummy-damson"]);
    let sources = ["viewport", "scale", "locale", "timeout"]
        .map(|key| report.text(&format!("/settings/{key}/source")));
    assert_eq!(sources, ["flag", "BROWSE_SCALE", "browse.json", "default"]);
    assert!(!report.stdout.contains("damson"));
    report
        .has("/settings/user_agent/source", "home/config.json")
        .has("/checks/0/detail", "Chrome/");
}

#[test]
fn a_wrong_file_is_named_with_its_key() {
    let world = World::new("");
    for (content, complaint) in [
        (r#"{"veiwport":"1x1"}"#, "did you mean \"viewport\""),
        (r#"{"timeout":"soon"}"#, "--timeout"),
        ("{,}", "line 1"),
        ("[]", "object"),
    ] {
        world.write("browse.json", content);
        world
            .call(&["scrape", &world.url()])
            .fails("INVALID_REQUEST")
            .has("/error", "browse.json")
            .has("/error", complaint);
    }
}

#[test]
fn a_discovered_config_file_may_only_tighten_the_settings() {
    let world = World::new("");
    world.write(
        "../home/config.json",
        r#"{"allow_origin":["*.shop.test"],"max_steps":5,"deny_command":"eval","read_only":true}"#,
    );
    let loosening = json!({
        "browser_path": "x", "browser_arg": ["--x"], "proxy": "localhost:1", "profile": "work", "state": "s.json", "secret": ["HOME"],
        "approve": ["Pay"], "insecure": true, "no_sandbox": true, "dialog": "accept", "read_only": false, "output_dir": "../out",
        "allow_origin": [], "max_steps": 6, "header": ["X: {{secret.KEY}}"],
    });
    for (key, value) in loosening.as_object().unwrap() {
        world.write("browse.json", json!({key: value}).to_string());
        world
            .call(&["scrape", "a.shop.test"])
            .fails("INVALID_REQUEST")
            .has("/error", key)
            .has("/hint", "--config");
    }
    world.write(
        "browse.json",
        r#"{"allow_origin":"https://a.shop.test","max_steps":2,"deny_command":["pdf"]}"#,
    );
    assert_eq!(
        world.call(&["doctor"]).ok().json["settings"]["deny_command"]["value"],
        json!(["pdf", "eval"])
    );
    world.write("browse.json", r#"{"allow_origin":"127.0.0.1"}"#);
    world
        .call(&["scrape", &world.url(), "--config", "browse.json"])
        .ok();
}

#[test]
fn snapshots_can_go_to_files_and_the_console_has_a_level() {
    let world = World::new(
        "<button>Marker</button><script>console.log('chat');console.warn('%s left',3,{a:[1]})</script>",
    );
    world.write(
        "browse.json",
        r#"{"snapshots":"file","console_level":"warning"}"#,
    );
    let run = world
        .steps(&["snapshot", "console", "console info", "click @e9"])
        .fails("UNKNOWN_REF");
    assert!(!run.stdout.contains("Marker"));
    assert_eq!(
        [
            world.read(run.text("/results/0/file")),
            world.read(run.text("/snapshot_file"))
        ],
        ["[@e1] [button] Marker\n"; 2]
    );
    assert_eq!(
        (
            run.text("/results/1/value/0/text"),
            run.text("/results/2/value/0/text")
        ),
        ("3 left {a: Array(1)}", "chat")
    );
}

#[test]
fn doctor_reports_a_broken_browser_and_another_browse() {
    let world = World::new("");
    world.write("other/browse", "#!/bin/sh\n");
    let broken = world.write("broken", "#!/bin/sh\necho 'No usable sandbox' >&2\n");
    let run = world.finish(
        world
            .command(&["doctor", "--browser-path", &broken])
            .env("PATH", world.path("other")),
    );
    run.fails("LAUNCH_FAILED")
        .has("/checks/0/hint", "--no-sandbox")
        .has("/checks/6/detail", "other/browse");
}

#[test]
fn skills_are_installed_but_never_over_a_file_that_is_not_ours() {
    let world = World::new("");
    world.write(".claude/skills/agent-browser/SKILL.md", "another tool's");
    let run = world.call(&["install", "--skills"]).fails("IO_ERROR");
    assert_eq!(run.json["skipped"], json!([".claude/skills/agent-browser"]));
    assert_eq!(
        world.read(".claude/skills/agent-browser/SKILL.md"),
        "another tool's"
    );
    assert!(
        world
            .read(".agents/skills/agent-browser/references/steps.md")
            .contains("`click ")
    );

    // A file from an earlier release is replaced if it matches the digest that was recorded when it was installed.
    let digest = "cba06b5736faf67e54b07b561eae94395e774c517a7d910a54369e1263ccfbd4";
    world.write(".claude/skills/agent-browser/SKILL.md", "old");
    world.write(
        ".claude/skills/agent-browser/.browse-installed.json",
        json!({"version": 1, "files": {"SKILL.md": digest}}).to_string(),
    );
    world.call(&["install", "--skills"]).ok();
    assert!(
        world
            .read(".claude/skills/agent-browser/SKILL.md")
            .contains("name: agent-browser")
    );

    world.write(".agents/skills/browser-profile/SKILL.md", "edited");
    world
        .call(&["install", "--skills"])
        .fails("IO_ERROR")
        .has("/skipped", "browser-profile");
}

#[test]
fn the_schemas_accept_and_reject_what_browse_does() {
    let world = World::new("");
    let schema = world.call(&["schema"]).ok().json;
    assert!(
        schema["steps"]
            .as_array()
            .unwrap()
            .iter()
            .any(|step| step["name"] == "cookies set")
    );
    let valid = |part: &str, document: Value| {
        let judge = "import json,sys,jsonschema; jsonschema.validate(json.loads(sys.argv[1]), json.load(open('schema.json')))";
        world.write("schema.json", schema[part].to_string());
        let run = world.finish(
            world
                .program("python3")
                .args(["-c", judge, &document.to_string()]),
        );
        assert!(
            run.status == Some(0) || run.stderr.contains("ValidationError"),
            "{}",
            run.stderr
        );
        run.status == Some(0)
    };
    assert!(valid(
        "config",
        json!({"timeout": 5, "header": ["A: b"], "dialog": "accept", "headed": true, "scale": 1.5})
    ));
    assert!(!valid("config", json!({"timeot": 5})) && !valid("config", json!({"dialog": "maybe"})));
    assert!(valid(
        "request",
        json!({"operation": "execute", "commands": ["back"], "timeout": 5})
    ));
    assert!(valid(
        "request",
        json!({"operation": "profile", "action": "show", "name": "work"})
    ));
    assert!(!valid(
        "request",
        json!({"operation": "snapshot", "full_page": true})
    ));
}

#[test]
fn completions_complete() {
    let world = World::new("");
    world.write("complete.bash", world.call(&["completions", "bash"]).stdout);
    let script = "source complete.bash; COMP_WORDS=(browse scrape --vi); COMP_CWORD=2; _browse browse --vi scrape; echo ${COMPREPLY[@]}";
    assert!(
        world
            .finish(world.program("bash").args(["-c", script]))
            .stdout
            .contains("--viewport")
    );
}
