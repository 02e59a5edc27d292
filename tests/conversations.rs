//! How the agent's conversation adapts: to a server's refusals, to a long run, and to a model's eyes.

use base64::Engine;
use serde_json::{Value, json};

use crate::agent::{agent, steps};
use crate::support::World;
use crate::support::provider::{
    ALL_APIS, Api, Provider, Turn, call, done, json_reply, messages_of, no_tools_here, refusal,
};

const BUTTON: &str = "<button onclick=hit('saved')>Save</button>";

#[test]
fn a_model_that_refuses_tools_is_asked_in_the_responses_api() {
    let world = World::new(BUTTON);
    let script = || [steps(&["click button"]), done("Saved")];
    let mut model = Provider::start(Api::Responses, script());
    model.name = "openai";
    assert!(agent(&world, &model, &[]).ok().json["warnings"].is_null());
    assert_eq!(
        (model.site.requests().len(), model.requests().len()),
        (3, 2)
    );

    // A gateway without that API leaves only turning the reasoning off.
    let refused = || Turn::Http(no_tools_here());
    let model = Provider::start(Api::OpenAi, [refused()].into_iter().chain(script()));
    agent(&world, &model, &[])
        .ok()
        .has("/warnings", "reasoning off");
    let efforts: Value = model
        .requests()
        .iter()
        .map(|request| request["reasoning_effort"].clone())
        .collect();
    assert_eq!(efforts, json!([null, "none", "none"]));
    assert_eq!(world.site.hits(), ["saved", "saved"]);

    let no_none = Turn::Http(refusal(400, "'reasoning_effort' does not support 'none'"));
    agent(
        &world,
        &Provider::start(Api::OpenAi, [refused(), no_none]),
        &[],
    )
    .fails("MODEL_ERROR")
    .has("/error", "use /v1/responses")
    .has("/error", "does not support 'none'")
    .has("/hint", "Responses API");
}

#[test]
fn a_malformed_call_is_asked_for_again_a_few_times() {
    let world = World::new(BUTTON);
    let choice = json!({"finish_reason": "function_call_filter: MALFORMED_FUNCTION_CALL"});
    let malformed = Turn::Http(json_reply(200, json!({"choices": [choice]})));
    let model = Provider::start(
        Api::OpenAi,
        [malformed.clone(), steps(&["click button"]), done("Saved")],
    );
    agent(&world, &model, &[]).ok();
    assert_eq!(world.site.hits(), ["saved"]);
    let model = Provider::start(Api::OpenAi, vec![malformed; 9]);
    agent(&world, &model, &[])
        .fails("MODEL_ERROR")
        .has("/error", "malformed");
    assert_eq!(model.requests().len(), 4);
}

/// Returns a world whose page has a snapshot of 15,000 characters, and shows its own query.
fn long_page() -> World {
    let text = format!("<p>{}", "word ".repeat(30)).repeat(90);
    World::new(&format!(
        "<h1 id=h></h1><b id=b></b>{text}<script>h.textContent = 'Page' + location.search; b.textContent = 'Price' + location.search</script>"
    ))
}

fn last_request(model: &Provider) -> String {
    json!(messages_of(model.requests().last().unwrap())).to_string()
}

#[test]
fn old_snapshots_leave_a_long_run_and_what_was_read_stays() {
    for api in ALL_APIS {
        let world = long_page();
        let visit = |n| {
            steps(&[
                &format!("open {}?{n}x", world.url()),
                "get text #b",
                "snapshot",
            ])
        };
        let model =
            Provider::start(api, (1..=12).map(visit).chain([done("Seen")])).for_long_run(None);
        agent(&world, &model, &[]).ok();
        let requests = model.requests();
        let largest = requests
            .iter()
            .map(|request| request.to_string().len())
            .max();
        assert!(largest < Some(110_000), "{largest:?}");
        let last = last_request(&model);
        assert!(
            last.contains("Page?12x") && !last.contains("Page?1x") && last.contains("Price?1x")
        );
        let changes = requests
            .windows(2)
            .filter(|pair| !messages_of(&pair[1]).starts_with(messages_of(&pair[0])));
        assert_eq!(changes.count(), 2, "the cache is seldom lost");
        let system = [
            &requests[12]["system"],
            &requests[12]["instructions"],
            &requests[12]["messages"][0],
        ];
        let system = if api == Api::OpenAi {
            &system[2..]
        } else {
            &system[..2]
        };
        assert!(json!(system).to_string().contains("Do the errand"));
    }
}

#[test]
fn a_short_context_gets_less_and_the_run_goes_on() {
    for api in ALL_APIS {
        let world = long_page();
        let reads = vec![call("get_text", json!({})); 4];
        let small = vec![call("get_text", json!({"target": "h1"})); 70];
        let script = reads.into_iter().chain(small).chain([done("Read")]);
        let model = Provider::start(api, script).for_long_run(Some(12_000));
        agent(&world, &model, &["--max-turns", "80"])
            .ok()
            .has("/answer", "Read");
        assert!(
            model
                .requests()
                .iter()
                .any(|request| request.to_string().contains("This is shortened"))
        );
        let last = last_request(&model);
        assert!(last.contains("Do the errand") && last.contains("oldest turns are left out"));
    }
    let world = long_page();
    let model = Provider::start(Api::OpenAi, []).for_long_run(Some(100));
    agent(&world, &model, &[])
        .fails("MODEL_ERROR")
        .has("/hint", "larger context");

    let links = steps(&["eval \"Array.from({length: 50000}, (_, n) => n)\""]);
    let model = Provider::start(Api::OpenAi, [links, done("Counted")]);
    agent(&world, &model, &["--no-default-confirm"]).ok();
    assert!(model.news(1).len() < 41_000 && model.news(1).contains("of 50000 items"));
}

/// Returns the size of each picture in some messages.
fn picture_sizes(messages: &str) -> Vec<(usize, usize)> {
    let data = regex::Regex::new("[A-Za-z0-9+/=]{500,}").unwrap();
    let size = |found: regex::Match<'_>| {
        let bytes = base64::prelude::BASE64_STANDARD
            .decode(found.as_str())
            .unwrap();
        let size = imagesize::blob_size(&bytes).unwrap();
        (size.width, size.height)
    };
    data.find_iter(messages).map(size).collect()
}

#[test]
fn a_point_in_a_picture_leads_to_the_same_place_on_the_page() {
    // The noise makes a JPEG large, and the button is three quarters of the way across and down.
    let page = "<canvas id=c width=1280 height=720 style='position: fixed; inset: 0; width: 100%; height: 100%'></canvas>
        <button onclick=hit('hit') style='position: fixed; left: 74%; top: 74%; width: 2%; height: 2%; padding: 0'></button>
        <script>const pixels = new ImageData(1280, 720); pixels.data.forEach((_, n) => pixels.data[n] = Math.random() * 256);
        c.getContext('2d').putImageData(pixels, 0, 0)</script>";
    let cases = [
        (Api::Anthropic, ["--viewport", "1280x720"], (1280, 720), 1.0),
        (
            Api::Anthropic,
            ["--viewport", "1920x1080"],
            (1280, 720),
            1.5,
        ),
        (Api::OpenAi, ["--viewport", "1280x800"], (1024, 640), 1.25),
        (Api::Responses, ["--scale", "2"], (1280, 720), 1.0),
    ];
    for (api, flags, size, factor) in cases {
        let world = World::new(page);
        let [x, y] = [size.0, size.1].map(|side| side as f64 * 0.75 * factor);
        let script = [
            call("screenshot", json!({"quality": 50})),
            steps(&[&format!("mouse click {x} {y}")]),
            done("Hit"),
        ];
        let model = Provider::start(api, script);
        agent(&world, &model, &["--vision", flags[0], flags[1]]).ok();
        for turn in 0..3 {
            let news = model.news(turn);
            assert_eq!(picture_sizes(&news), [size], "{flags:?}, turn {turn}");
            assert_eq!(
                news.contains(&format!("in the picture by {factor}.")),
                factor > 1.0
            );
        }
        assert_eq!(world.site.hits(), ["hit"]);
    }
}

#[test]
fn old_pictures_make_way_for_new_ones() {
    let world = World::new(BUTTON);
    let script = vec![steps(&["hover button"]); 11]
        .into_iter()
        .chain([done("Seen")]);
    let model = Provider::start(Api::Anthropic, script).for_long_run(None);
    agent(&world, &model, &["--vision", "--viewport", "400x300"]).ok();
    assert_eq!(picture_sizes(&model.news(11)), [(400, 300)]);
    assert_eq!(picture_sizes(&last_request(&model)).len(), 4);
}
