//! Runs the manual's examples as a reader would type them, and compares what they print with what the page shows.
//! "Examples in the manual" in `docs/architecture.md` gives the rules for writing one.

use std::fs;
use std::path::Path;

use regex::Regex;
use serde_json::{Value, json};

use super::markdown::{Part, parts};
use super::sites::{InvoiceSite, serve_example_hosts};
use super::{files_in, pages, project};
use crate::support::{Run, World};

/// This page has a test of its own, because its examples need files that it does not create.
const RECIPES: &str = "docs/recipes.md";

/// `PAGE=docs/text.md` limits the test to the pages whose path contains that text.
#[test]
fn examples_run_as_typed() {
    let wanted = std::env::var("PAGE").unwrap_or_default();
    let mut pages = pages();
    pages.retain(|page| page.contains(&wanted) && page != RECIPES && is_built(page));
    assert!(!pages.is_empty(), "no page matches {wanted}");
    let mut faults = Vec::new();
    for page in pages {
        faults.extend(run_page(&World::new(""), &page));
    }
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
}

#[test]
fn recipes_run_as_typed() {
    let world = World::new("");
    // An earlier run has read one page, and was cut off in the line of the next.
    let urls = ["/guide/?done", "/guide/start", "/guide/settings"].map(|path| world.site.url(path));
    world.write("urls.txt", urls.join("\n"));
    let done = json!({"success": true, "input": urls[0], "stats": {"title": "Guide"}});
    world.write("results.jsonl", format!("{done}\n{{\"success\":tr"));

    let faults = run_page(&world, RECIPES);
    assert!(faults.is_empty(), "{}", faults.join("\n\n"));
    assert_eq!(
        world.read("markdown/2-Settings.md").trim(),
        "About Settings."
    );
    assert!(!world.site.requests().concat().contains("?done"));
}

/// Returns false for a page about a feature that this build leaves out.
fn is_built(page: &str) -> bool {
    let needs_mcp = page == "docs/mcp.md";
    let needs_serve = page == "docs/serve.md";
    (cfg!(feature = "mcp") || !needs_mcp) && (cfg!(feature = "serve") || !needs_serve)
}

struct Example {
    script: String,
    shown: Option<Shown>,
}

/// The output that a page shows for an example.
struct Shown {
    text: String,
    is_json: bool,
}

/// Runs a page's examples in one shell, in order, and describes each one that went wrong.
fn run_page(world: &World, page: &str) -> Vec<String> {
    let mut text = fs::read_to_string(project(page)).unwrap();
    if examples(&text).is_empty() {
        return Vec::new();
    }
    world.link_packages();
    for file in files_in("examples") {
        world.write(&file, fs::read(project(&file)).unwrap());
    }
    serve_example_hosts(world);
    text = Regex::new(r"https://\w+\.example([^.\w]|$)")
        .unwrap()
        .replace_all(&text, world.site.url("") + "${1}")
        .into_owned();
    let invoices = text
        .contains(InvoiceSite::ADDRESS_IN_MANUAL)
        .then(InvoiceSite::start);
    if let Some(site) = &invoices {
        text = text.replace(InvoiceSite::ADDRESS_IN_MANUAL, &site.address);
    }

    let examples = examples(&text);
    let status = run_in_shell(world, &examples).status;
    let mut faults = Vec::new();
    for (index, example) in examples.iter().enumerate() {
        let printed = world.read(&format!("../{index}.out"));
        let is_last_to_start = !world.path(&format!("../{}.out", index + 1)).exists();
        let has_failed = is_last_to_start && status != Some(0);
        if has_failed
            || example
                .shown
                .as_ref()
                .is_some_and(|it| !it.matches(&printed))
        {
            let what = if has_failed { "failed" } else { "differs" };
            let stderr = world.read(&format!("../{index}.err"));
            faults.push(format!(
                "{page}: this example {what}:\n{}It printed:\n{printed}{stderr}",
                example.script
            ));
        }
        if is_last_to_start {
            break;
        }
    }
    if faults.is_empty() {
        world.assert_clean();
    }
    faults
}

/// Finds the `sh` blocks that call `browse`, each with the block that shows its output.
fn examples(text: &str) -> Vec<Example> {
    let calls_browse = Regex::new(r"(?m)(^|[|(] ?)\s*(\w+=\S+ )*browse( |$)").unwrap();
    let parts = parts(text);
    let mut examples = Vec::new();
    for (index, part) in parts.iter().enumerate() {
        if let Part::Code { language, code } = part
            && language == "sh"
            && calls_browse.is_match(code)
        {
            let lines = code.split_inclusive('\n');
            examples.push(Example {
                script: lines.filter(|line| !line.starts_with("cargo ")).collect(),
                shown: Shown::at_start_of(&parts[index + 1..]),
            });
        }
    }
    examples
}

/// Runs the examples until one fails. Each writes `N.out` and `N.err` beside the working folder.
fn run_in_shell(world: &World, examples: &[Example]) -> Run {
    let mut script =
        "set -o pipefail\ntrap 'kill $(jobs -p) 2>/dev/null || true' EXIT\n".to_owned();
    for (index, example) in examples.iter().enumerate() {
        let may_fail = example.shown.as_ref().is_some_and(Shown::is_failure);
        let on_error = if may_fail { "set +e" } else { "set -e" };
        script += &format!(
            "{on_error}\n{{\n{}}} > \"$PRINTED/{index}.out\" 2> \"$PRINTED/{index}.err\"\n",
            example.script
        );
    }
    script += "exit 0\n";
    let folder = Path::new(env!("CARGO_BIN_EXE_browse")).parent().unwrap();
    let path = format!("{}:{}", folder.display(), std::env::var("PATH").unwrap());
    let mut shell = world.program("bash");
    shell.args(["-c", &script]);
    shell.env("PATH", path).env("PRINTED", world.path(".."));
    let run = Run::of(shell.spawn().unwrap());
    assert!(world.path("../0.out").exists(), "{script}\n{run:?}");
    run
}

impl Shown {
    /// Takes the output from what follows an example: the next block of its section if that is `text`, or a `json` block
    /// with nothing before it.
    fn at_start_of(following: &[Part]) -> Option<Self> {
        let position = following
            .iter()
            .position(|part| !matches!(part, Part::Prose(_)))?;
        let Part::Code { language, code } = &following[position] else {
            return None;
        };
        let is_json = language == "json" && position == 0;
        (is_json || language == "text").then(|| Self {
            text: code.clone(),
            is_json,
        })
    }

    fn is_failure(&self) -> bool {
        Regex::new(r#""code":|"success": ?false"#)
            .unwrap()
            .is_match(&self.text)
    }

    fn matches(&self, printed: &str) -> bool {
        if self.is_json {
            return documents_match(&self.text, printed);
        }
        // A page may show a result's snapshot in place of the whole result.
        let result: Value = serde_json::from_str(printed).unwrap_or_default();
        let snapshot = result["snapshot"].as_str();
        text_matches(&self.text, printed)
            || snapshot.is_some_and(|snapshot| text_matches(&self.text, snapshot))
    }
}

/// Compares texts, where `...` in the shown one stands for any text.
fn text_matches(shown: &str, printed: &str) -> bool {
    let pieces: Vec<_> = shown.trim_end().split("...").map(regex::escape).collect();
    Regex::new(&format!("(?s)^{}$", pieces.join(".*")))
        .unwrap()
        .is_match(printed.trim_end())
}

/// Compares two series of JSON documents, whatever their layout.
fn documents_match(shown: &str, printed: &str) -> bool {
    let parse = |text| -> serde_json::Result<Vec<Value>> {
        serde_json::Deserializer::from_str(text)
            .into_iter()
            .collect()
    };
    match (parse(shown), parse(printed)) {
        (Ok(shown), Ok(printed)) => value_matches(&shown.into(), &printed.into()),
        _ => false,
    }
}

/// Compares JSON values, where the string `"..."` in the shown one stands for any value.
fn value_matches(shown: &Value, printed: &Value) -> bool {
    match (shown, printed) {
        (Value::String(shown), _) if shown == "..." => true,
        (Value::String(shown), Value::String(printed)) => text_matches(shown, printed),
        (Value::Array(shown), Value::Array(printed)) => {
            shown.len() == printed.len()
                && shown.iter().zip(printed).all(|(a, b)| value_matches(a, b))
        }
        (Value::Object(shown), Value::Object(printed)) => {
            shown.len() == printed.len()
                && shown
                    .iter()
                    .all(|(key, value)| printed.get(key).is_some_and(|it| value_matches(value, it)))
        }
        _ => shown == printed,
    }
}
