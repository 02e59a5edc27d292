//! Runs the manual's examples that need a model or a running server. They are fenced as `bash` or `json`, so that
//! `examples`, which runs the `sh` blocks, passes over them.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command};

use serde_json::{Value, json};

use super::markdown::{Part, parts};
use super::project;
use crate::support::provider::{Api, KEY, Provider, call, done, say};
use crate::support::{Run, World, signal};

#[test]
fn the_agent_and_analyze_print_what_is_shown() {
    let world = pizzeria();
    let script = [
        call("fill", json!({"target": "@e1", "text": "Ann"})),
        call("click", json!({"target": "[button] Submit order"})),
        done("I ordered one Margherita for Ann."),
        say("No. All the text is black on white."),
    ];
    let model = Provider::start(Api::Anthropic, script);
    let page = Page::read("docs/models.md", &world);
    for (script, shown) in page.blocks("bash").iter().zip(page.blocks("text")) {
        let mut shell = shell(&world, script);
        shell
            .env("ANTHROPIC_API_KEY", KEY)
            .env("ANTHROPIC_BASE_URL", model.site.url(""))
            .env("BROWSE_MODEL", "m");
        assert_prints(&world.finish(&mut shell), &shown);
    }
    assert_eq!(model.requests().len(), 4);
}

#[test]
fn the_dashboard_starts_as_shown() {
    let world = pizzeria();
    let page = Page::read("docs/dashboard.md", &world);
    let script = page.blocks("bash")[0].replace("browse show", "exec browse show");
    let server = Server::start(&mut shell(&world, &script));
    let mut printed = server.document.clone();
    assert!(server.url().starts_with("http://127.0.0.1:"), "{printed}");
    printed["url"] = "http://127.0.0.1:.../".into();
    assert_eq!(printed, parse(&page.blocks("json")[0]));
    drop(server);
    world.call(&["session", "close", "work"]).ok();
}

#[cfg(feature = "mcp")]
#[test]
fn an_mcp_client_gets_what_is_shown() {
    let world = pizzeria();
    let blocks = Page::read("docs/mcp.md", &world).blocks("json");
    let config = parse(&blocks[0].replace("/home/me/", ""));
    let args = config["mcpServers"]["browse"]["args"].as_array().unwrap();
    let calls: Value = blocks[1]
        .lines()
        .map(parse)
        .map(|call| json!([call["name"], call["arguments"]]))
        .collect();
    let mut client = world.program("node");
    client
        .arg(project("tests/support/mcp-client.mjs"))
        .args(["sdk", &calls.to_string(), env!("CARGO_BIN_EXE_browse")])
        .args(args.iter().filter_map(Value::as_str));
    let run = world.finish(&mut client);
    let last_result = run.text("/results/2/content/0/text");
    assert_eq!(parse(last_result), parse(&blocks[2]));
}

#[cfg(feature = "serve")]
#[test]
fn the_job_api_answers_as_shown() {
    let world = World::new("");
    world
        .site
        .page("/mug", "<title>Blue mug</title><p class=price>7.50");
    let workflow = "examples/workflows/price-check.json";
    world.write(workflow, read(workflow));
    let mut config = parse(&read("examples/serve.json"));
    config["allowPrivate"] = json!([format!("127.0.0.1:{}", world.site.port)]);
    world.write("examples/serve.json", config.to_string());

    let page = Page::read("docs/serve.md", &world);
    let scripts = page.blocks("bash");
    let start = scripts[0]
        .replace("browse serve", "echo $API_TOKEN > token\nexec browse serve")
        .replace(" &", " --port 0");
    let server = Server::start(&mut shell(&world, &start));
    let shown = page.blocks("text");
    assert_eq!((scripts.len(), shown.len()), (3, 2));
    for (script, shown) in scripts[1..].iter().zip(shown) {
        let mut shell = shell(&world, &script.replace("localhost:8080", server.url()));
        shell
            .env("API_TOKEN", world.read("token").trim())
            .env("no_proxy", "*");
        assert_prints(&Run::of(shell.spawn().unwrap()), &shown);
    }
    drop(server);
    world.assert_clean();
}

#[test]
fn the_workflow_that_is_shown_is_the_one_that_runs() {
    assert!(read("docs/workflows.md").contains(&read("examples/workflows/order.json")));
}

/// A page of the manual, in which the world's site stands for the hosts under `.example`.
struct Page(String);

impl Page {
    fn read(path: &str, world: &World) -> Self {
        let site = world.site.url("");
        let text = read(path).replace("https://pizza.example", &site);
        Self(text.replace("https://shop.example", &site))
    }

    /// Returns the content of each fenced block in this language.
    fn blocks(&self, wanted: &str) -> Vec<String> {
        let content = |part| match part {
            Part::Code { language, code } if language == wanted => Some(code),
            _ => None,
        };
        parts(&self.0).into_iter().filter_map(content).collect()
    }
}

/// A command that has printed its first document and is still serving. It is stopped when this is dropped.
struct Server {
    process: Child,
    document: Value,
}

impl Server {
    fn start(command: &mut Command) -> Self {
        let mut server = Self {
            process: command.spawn().unwrap(),
            document: Value::Null,
        };
        let mut line = String::new();
        BufReader::new(server.process.stdout.as_mut().unwrap())
            .read_line(&mut line)
            .unwrap();
        server.document = parse(&line);
        assert_eq!(server.document["success"], true, "{line}");
        server
    }

    fn url(&self) -> &str {
        self.document["url"].as_str().unwrap()
    }
}

impl Drop for Server {
    fn drop(&mut self) {
        signal(self.process.id(), "TERM");
        let _ = self.process.wait();
    }
}

/// Returns a world that has the example order form, both as a file and at `/order`.
fn pizzeria() -> World {
    let (world, form) = (World::new(""), read("examples/order.html"));
    world.site.page("/order", &form);
    world.write("examples/order.html", form);
    world
}

/// Returns a shell for a script, with the `browse` under test first on its `PATH`.
fn shell(world: &World, script: &str) -> Command {
    let folder = Path::new(env!("CARGO_BIN_EXE_browse")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = world.program("bash");
    shell
        .args(["-eo", "pipefail", "-c", script])
        .env("PATH", path);
    shell
}

#[track_caller]
fn assert_prints(run: &Run, shown: &str) {
    assert_eq!((run.status, &*run.stdout), (Some(0), shown), "{run:?}");
}

fn read(path: &str) -> String {
    fs::read_to_string(project(path)).unwrap()
}

#[track_caller]
fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap_or_else(|cause| panic!("{cause}: {text}"))
}
