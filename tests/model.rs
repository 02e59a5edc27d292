//! `analyze`, and through it the model providers.

use serde_json::json;

use crate::support::provider::{
    ALL_APIS, APIS, Api, KEY, Provider, Turn, json_reply, refusal, say,
};
use crate::support::{Reply, Run, Site, World, signal};

const SHOP: &str = "<h1>Teapots</h1><button onclick=hit('clicked')>Go</button>";

fn analyze(world: &World, model: &Provider, flags: &[&str]) -> Run {
    let mut command = model.command(
        world,
        &[
            "execute",
            "--url",
            &world.url(),
            "--commands",
            "analyze 'What is for sale?'",
        ],
    );
    world.finish(command.args(flags))
}

/// Like `analyze`, but in the session `s`, so that the rows of a table share one browser.
fn analyze_in_session(world: &World, model: &Provider, flags: &[&str]) -> Run {
    let args = [
        "execute",
        "--session",
        "s",
        "--commands",
        "analyze 'What is for sale?'",
    ];
    Run::of(model.command(world, &args).args(flags).spawn().unwrap())
}

#[test]
fn the_prompt_and_a_small_picture_go_to_the_model() {
    for api in ALL_APIS {
        let (world, model) = (
            World::new(SHOP),
            Provider::start(api, [say("Teapots"), say("Still teapots")]),
        );
        let steps = "analyze 'What is for sale?'\nanalyze 'Is {{secret.CODE}} there?' --inline";
        let flags = [
            "execute",
            "--url",
            &world.url(),
            "--commands",
            steps,
            "--secret",
            "CODE",
            "--viewport",
            "3000x2400",
        ];
        let run = world
            .finish(model.command(&world, &flags).env("CODE", "medlar-77"))
            .ok();
        let usage = json!({"input_tokens": 100, "output_tokens": 7, "cached_tokens": 30});
        assert_eq!(
            *run.value(0),
            json!({"analysis": "Teapots", "usage": usage})
        );
        let picture = run
            .text("/results/1/value/screenshot")
            .strip_prefix("data:image/jpeg;base64,")
            .unwrap();
        assert!(model.news(0).contains("What is for sale?"));
        assert!(
            model.news(1).contains(picture) && model.news(1).contains("Is {{secret.CODE}} there?")
        );
    }
}

#[test]
fn a_missing_setting_is_named_before_any_step_acts() {
    let (world, unasked) = (World::new(SHOP), Site::start());
    let (url, model_url) = (world.url(), unasked.url("/v1"));
    let cases: [(&[&str], &str, &str); 5] = [
        (&["--provider", "openai"], KEY, "--model"),
        (
            &["--model", "m"],
            " ",
            "ANTHROPIC_API_KEY or OPENAI_API_KEY",
        ),
        (
            &["--model", "m", "--provider", "anthropic"],
            KEY,
            "ANTHROPIC_API_KEY",
        ),
        (&["--model", "m"], KEY, "--provider"),
        (
            &["--model", "m", "--provider", "openai"],
            "two\nlines",
            "OPENAI_API_KEY",
        ),
    ];
    for (flags, key, named) in cases {
        let mut command = world.command(&[
            "execute",
            "--url",
            &url,
            "--commands",
            "click text=Go\nanalyze Why",
            "--model-url",
            &model_url,
        ]);
        world
            .finish(command.args(flags).env("OPENAI_API_KEY", key))
            .fails("MODEL_ERROR")
            .has("/error", named);
    }
    assert!(world.site.requests().is_empty() && unasked.requests().is_empty());
}

#[test]
fn a_busy_provider_is_asked_again_as_its_headers_say() {
    for api in APIS {
        let world = World::new(SHOP);
        let busy = [
            refusal(429, "slow down").header("retry-after", "0"),
            refusal(529, "overloaded"),
            refusal(400, "a passing fault")
                .header("x-should-retry", "true")
                .header("retry-after-ms", "1")
                .header("retry-after", "9999"),
        ];
        let model = Provider::start(
            api,
            busy.map(Turn::Http).into_iter().chain([say("Teapots")]),
        );
        analyze(&world, &model, &[])
            .ok()
            .has("/results/0/value/analysis", "Teapots");
        assert_eq!(model.requests().len(), 4);
    }
}

#[test]
fn retries_are_limited_and_skipped_for_permanent_errors() {
    let world = World::new(SHOP);
    world.in_session("open $URL").ok();
    let no_credit = Reply::of(
        "application/json",
        r#"{"error":{"message":"no credit","code":"insufficient_quota"}}"#,
    )
    .status(429);
    let cases = [
        (
            refusal(529, "overloaded").header("retry-after-ms", "1"),
            4,
            "/error",
            "529: overloaded",
        ),
        (
            refusal(500, "broken").header("x-should-retry", "false"),
            1,
            "/error",
            "broken",
        ),
        (
            refusal(429, "tomorrow").header("retry-after", "86400"),
            1,
            "/retry_after_ms",
            "86400000",
        ),
        (no_credit, 1, "/error", "no credit"),
        (refusal(404, "no such model"), 1, "/hint", "--model"),
        (Reply::text("<h1>Welcome</h1>"), 1, "/hint", "--model-url"),
        (
            Reply::of("application/json", r#"{"choices":[]}"#),
            1,
            "/hint",
            "--provider",
        ),
    ];
    for (reply, asked, pointer, said) in cases {
        let model = Provider::start(Api::OpenAi, vec![Turn::Http(reply); 5]);
        analyze_in_session(&world, &model, &[])
            .fails("MODEL_ERROR")
            .has(pointer, said);
        assert_eq!(model.requests().len(), asked, "{said}");
    }
    world.close_session();
}

#[test]
fn an_incomplete_reply_is_a_failure() {
    let world = World::new(SHOP);
    world.in_session("open $URL").ok();
    let cases = [
        (Api::Anthropic, "max_tokens", "cut off"),
        (Api::Anthropic, "refusal", "refused"),
        (
            Api::Anthropic,
            "model_context_window_exceeded",
            "context is full",
        ),
        (Api::Anthropic, "something_new", "something_new"),
        (Api::Responses, "max_output_tokens", "cut off"),
        (Api::Responses, "steered", "steered"),
        (Api::OpenAi, "length", "cut off"),
        (Api::OpenAi, "content_filter", "refused"),
    ];
    for (api, stop, error) in cases {
        let model = Provider::start(api, [Turn::Model("Two tea", Vec::new(), Some(stop))]);
        analyze_in_session(&world, &model, &["--model-max-tokens", "2"])
            .fails("MODEL_ERROR")
            .has("/error", error)
            .has("/said", "Two tea");
        let field = if api == Api::Responses {
            "max_output_tokens"
        } else {
            "max_tokens"
        };
        assert_eq!(model.requests()[0][field], 2);
    }
    analyze_in_session(&world, &Provider::start(Api::OpenAi, [say("")]), &[])
        .fails("MODEL_ERROR")
        .has("/error", "no answer");
    world.close_session();
}

#[test]
fn the_key_goes_nowhere_but_to_the_provider() {
    for api in APIS {
        let (world, elsewhere) = (World::new(SHOP), Site::start());
        let moved = Reply::redirect(&elsewhere.url("/")).status(307);
        let model = Provider::start(
            api,
            [refusal(401, &format!("wrong key {KEY}")), moved].map(Turn::Http),
        );
        let run = analyze(&world, &model, &[])
            .fails("MODEL_ERROR")
            .has("/error", "wrong key ***");
        assert!(!format!("{run:?}").contains("quince"));

        let mut command = model.command(
            &world,
            &[
                "execute",
                "--url",
                &world.url(),
                "--commands",
                "analyze Why",
            ],
        );
        command
            .envs(["ALL_PROXY", "HTTP_PROXY", "http_proxy"].map(|name| (name, elsewhere.url(""))));
        let run = world.finish(
            command
                .env_remove("NO_PROXY")
                .env_remove("no_proxy")
                .args(["--browser-arg", "--no-proxy-server"]),
        );
        run.fails("MODEL_ERROR").has("/hint", "redirect");
        assert_eq!((model.requests().len(), elsewhere.requests().len()), (2, 0));
    }
}

#[test]
fn a_piped_request_or_a_discovered_config_cannot_choose_the_model() {
    let world = World::new(SHOP);
    let request =
        json!({"operation": "scrape", "url": world.url(), "model_url": world.url()}).to_string();
    world
        .pipe(&["--max-steps", "5"], request)
        .fails("INVALID_REQUEST")
        .has("/error", "model_url");
    let run = world
        .call(&[
            "scrape",
            &world.url(),
            "--model-url",
            "http://ann:medlar@localhost/",
        ])
        .fails("INVALID_REQUEST");
    assert!(!run.stdout.contains("medlar"));
    for (key, value) in [
        ("provider", "openai"),
        ("model", "m"),
        ("model_url", &world.url()),
    ] {
        world.write("browse.json", json!({key: value}).to_string());
        world
            .call(&["scrape", &world.url()])
            .fails("INVALID_REQUEST")
            .has("/error", key);
    }
}

#[test]
fn a_slow_model_has_a_limit_of_its_own() {
    let world = World::new(SHOP);
    let answer = json!({"choices": [{"finish_reason": "stop", "message": {"content": "Teapots"}}]})
        .to_string();
    let model = Provider::start(
        Api::OpenAi,
        [
            Reply::of("application/json", answer).delay(8500),
            Reply::never(),
        ]
        .map(Turn::Http),
    );
    analyze(
        &world,
        &model,
        &["--timeout", "8000", "--navigation-timeout", "30000"],
    )
    .ok();
    analyze(&world, &model, &["--model-timeout", "300"])
        .fails("MODEL_ERROR")
        .has("/hint", "--model-timeout");
}

#[test]
fn a_signal_ends_the_wait_for_a_model() {
    let (world, model) = (
        World::new(SHOP),
        Provider::start(Api::Anthropic, [Turn::Http(Reply::never())]),
    );
    let mut child = model
        .command(
            &world,
            &[
                "execute",
                "--url",
                &world.url(),
                "--commands",
                "analyze Why",
            ],
        )
        .spawn()
        .unwrap();
    while model.requests().is_empty() && child.try_wait().unwrap().is_none() {
        std::thread::sleep(std::time::Duration::from_millis(20));
    }
    signal(child.id(), "TERM");
    assert_eq!(Run::of(child).has("/code", "INTERRUPTED").status, Some(143));
    world.assert_clean();
}

#[test]
fn in_a_session_the_model_and_the_key_are_each_calls_own() {
    let world = World::new(SHOP);
    let [first, second] = APIS.map(|api| Provider::start(api, [say("Teapots")]));
    let start =
        |model: &Provider, args: &[&str]| Run::of(model.command(&world, args).spawn().unwrap());
    start(&first, &["-s", "s", "open", &world.url()]).ok();
    start(&second, &["-s", "s", "analyze", "Why"])
        .ok()
        .has("/value/analysis", "Teapots");
    world
        .in_session("analyze Why")
        .fails("MODEL_ERROR")
        .has("/error", "--model");
    let keyless = first
        .command(&world, &["-s", "s", "analyze", "Why"])
        .env_remove(first.key_variable())
        .spawn()
        .unwrap();
    Run::of(keyless)
        .fails("MODEL_ERROR")
        .has("/error", "ANTHROPIC_API_KEY");
    start(
        &first,
        &["execute", "--session", "s", "--commands", "analyze Why"],
    )
    .ok();
    world.call(&["session", "close", "s"]).ok();
}

#[test]
fn an_error_inside_a_successful_response_is_judged_by_its_own_code() {
    let world = World::new(SHOP);
    world.in_session("open $URL").ok();
    let raw = json!({"error": {"message": format!("no such tool for {KEY}")}}).to_string();
    let partial = json!({"content": "Two tea"});
    let cases = [
        (
            json!({"error": {"code": 502, "message": "upstream died"}}),
            4,
            "200 with error 502: upstream died",
        ),
        (
            json!({"error": {"code": "429", "message": "busy"}}),
            4,
            "error 429: busy",
        ),
        (
            json!({"type": "error", "error": {"type": "overloaded_error", "message": "full"}}),
            4,
            "full",
        ),
        (
            json!({"status": "failed", "output": [], "error": {"code": "server_error", "message": "oops"}}),
            4,
            "oops",
        ),
        (
            json!({"choices": [{"message": partial, "error": {"code": 503, "message": "gone"}}]}),
            4,
            "gone",
        ),
        (
            json!({"choices": [{"message": partial, "finish_reason": "error"}]}),
            4,
            "stopped with",
        ),
        (
            json!([{"error": {"code": 400, "message": "bad schema"}}]),
            1,
            "400: bad schema",
        ),
        (
            json!({"error": {"code": 402, "message": "pay up"}}),
            1,
            "402: pay up",
        ),
        (
            json!({"error": {"code": 400, "message": "Provider returned error", "metadata": {"raw": raw, "provider_name": "Acme"}}}),
            1,
            "(Acme): no such tool for ***",
        ),
    ];
    for (body, asked, said) in cases {
        let reply = json_reply(200, body).header("retry-after-ms", "1");
        let model = Provider::start(Api::OpenAi, vec![Turn::Http(reply); 5]);
        analyze_in_session(&world, &model, &[])
            .fails("MODEL_ERROR")
            .has("/error", said);
        assert_eq!(model.requests().len(), asked, "{said}");
    }

    // A gateway sends blank lines while it waits, and a model may stop in the middle of an emoji.
    let bodies = [
        "\n \n",
        r#"{"choices": [{"mess"#,
        r#"{"error": {}, "choices": [{"message": {"content": "Tea \ud83c"}}]}"#,
    ];
    let replies = bodies
        .map(|body| Turn::Http(Reply::of("application/json", body).header("retry-after-ms", "1")));
    analyze_in_session(&world, &Provider::start(Api::OpenAi, replies), &[])
        .ok()
        .has("/results/0/value/analysis", "Tea");

    let message = "Unsupported parameter: 'max_tokens' is not supported with this model.";
    let model = Provider::start(
        Api::OpenAi,
        [Turn::Http(refusal(400, message)), say("Teapots")],
    );
    analyze_in_session(&world, &model, &["--model-max-tokens", "9"]).ok();
    let limits = |request: &serde_json::Value| {
        json!([request["max_tokens"], request["max_completion_tokens"]])
    };
    assert_eq!(
        json!(model.requests().iter().map(limits).collect::<Vec<_>>()),
        json!([[9, null], [null, 9]])
    );
    world.close_session();
}
