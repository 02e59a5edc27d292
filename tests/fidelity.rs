//! Code, formulas, images and other content that a page does not simply spell out.

use serde_json::json;

use crate::support::{Reply, World};

const CODE: &str = "if n:\n    go(n)\n\n42";

#[test]
fn code_keeps_its_lines_and_loses_their_numbers() {
    let lines = |write: fn(usize, &str) -> String| -> String {
        let numbered = CODE.lines().zip(1..);
        numbered.map(|(line, number)| write(number, line)).collect()
    };
    let column = format!("<table><tr><td><pre>1\n2\n3\n4</pre><td><pre>{CODE}</pre></table>");
    let blocks = [
        format!("<pre><code>{column}</code></pre>"),
        column,
        format!("<div style=display:flex><pre>1\n2\n3\n4</pre><pre>{CODE}</pre></div>"),
        format!("<code style=display:block;white-space:pre>{CODE}</code>"),
        format!("<pre><button>Copy</button>{CODE}\n</pre>"),
        format!(
            "<table>{}</table>",
            lines(|n, line| format!(
                "<tr><td class=lines-num data-line-number={n}><td><code style=white-space:pre-wrap>{line}\n</code>"
            ))
        ),
        format!(
            "<pre>{}</pre>",
            lines(|n, line| format!("<span class=linenos> {n}</span>{line}\n"))
        ),
        format!(
            "<pre>{}</pre>",
            lines(|n, line| format!(
                "<div style=display:flex><b style=user-select:none>{n}</b><span>{line}</span></div>"
            ))
        ),
        format!(
            "<pre>{}</pre>",
            lines(|_, line| format!("<span style=display:block>{line}<br></span>"))
        ),
        format!(
            "<pre style=display:grid>{}</pre>",
            lines(|_, line| format!("<span>{line}</span>\n"))
        ),
    ];
    let world = World::new(&format!(
        "<main>{}</main><aside><div class=highlight-sh><div><pre>1\n2</pre></div></div><pre>3\n4</pre>\
         <table><tr><td>1<td><code>ls</code><tr><td>2<td><code>cd</code></table>\
         <div style=white-space:pre-wrap>Dear Ann,\n  <b>hello</b></div></aside>",
        blocks
            .map(|block| format!("<section>{block}</section>"))
            .concat()
    ));
    let schema = r#"extract '["section"]'"#;
    let run = world
        .steps(&["get markdown main", schema, "get markdown aside"])
        .ok();
    let fenced = vec![format!("```\n{CODE}\n```"); 10];
    assert_eq!(*run.value(0), fenced.join("\n\n"));
    assert_eq!(*run.value(1), json!(vec![CODE; 10]));
    let not_gutters = "```sh\n1\n2\n```\n\n```\n3\n4\n```\n\n\
        |  |  |\n| --- | --- |\n| 1 | `ls` |\n| 2 | `cd` |\n\nDear Ann,  \n**hello**";
    assert_eq!(*run.value(2), not_gutters);
}

#[test]
fn a_formula_comes_once_as_tex() {
    let world = World::new(
        r#"<!doctype html><script src=/katex.js></script><p>A <span id=k></span>, <span id=d></span>
        <p>B <span class=MathJax_Preview>x2</span><span class=MathJax id=m-Frame>x2</span><script type=math/tex id=m>x^2</script>
        <p>C <mjx-container><mjx-math aria-hidden=true>a2</mjx-math><mjx-assistive-mml><math><mfrac><msup><mi>a</mi><mn>10</mn></msup><msqrt><mi>b</mi></msqrt></mfrac></math></mjx-assistive-mml></mjx-container>
        <p>D <span class=mwe-math-element><span hidden><math alttext="{\displaystyle n!}"></math></span><img src=/f.svg alt=n!></span>
        <p>E <span class=math>\(a&lt;b $ [c](d)\)</span>
        <table><tr><th>F<tr><td><math><msub><mi>y</mi><mn>1</mn></msub></math></table>
        <script>katex.render('a_1 % note\n+ b', k); katex.render('\\frac{1}{2}', d, {displayMode: true})</script>"#,
    );
    let katex = concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/node_modules/katex/dist/katex.min.js"
    );
    let script = Reply::of(
        "text/javascript; charset=utf-8",
        std::fs::read(katex).unwrap(),
    );
    world.site.route("/katex.js", script);
    let run = world
        .steps(&["get markdown", "get text p", "get table"])
        .ok();
    let wanted = [
        "A $a_1 + b$,",
        r"$$\frac{1}{2}$$",
        "B $x^2$",
        r"C $\frac{a^{10}}{\sqrt{b}}$",
        "D $n!$",
        r"E $a< b \$ [c] (d)$",
        "| F |\n| --- |\n| $y_1$ |",
    ];
    assert_eq!(*run.value(0), wanted.join("\n\n"));
    assert_eq!(*run.value(1), r"A a_1 + b, \frac{1}{2}");
    assert_eq!(*run.value(2), json!([{"F": "y_1"}]));
}

#[test]
fn an_image_gives_its_real_address() {
    let world = World::new(
        "<img alt=a src=/blurred.jpg data-src=/a.jpg><img alt=b src=data:, data-srcset='/s.jpg 300w, /w_9,h_9/b.jpg 900w'>\
         <img alt=c src=/c.jpg srcset='/c2.jpg 2x'><img alt=d src=/p.gif srcset='/s.jpg 1x,/d.jpg 2x'>\
         <picture><source srcset=/e.webp><img alt=e src=/blank.gif></picture><img alt=f src=/f.jpg data-src=/{width}.jpg>",
    );
    let run = world
        .steps(&["get markdown", r#"extract '["img@src"]'"#])
        .ok();
    let urls = [
        "/a.jpg",
        "/w_9,h_9/b.jpg",
        "/c.jpg",
        "/d.jpg",
        "/e.webp",
        "/f.jpg",
    ]
    .map(|path| world.site.url(path));
    let images = urls
        .iter()
        .zip('a'..)
        .map(|(url, alt)| format!("![{alt}]({url})"));
    assert_eq!(*run.value(0), images.collect::<Vec<_>>().concat());
    assert_eq!(*run.value(1), json!(urls));
}

#[test]
fn readings_are_left_out_and_items_and_far_sections_are_kept() {
    let world = World::new(
        "<meta charset=utf-8><style>.tags>*{margin-right:9px} .list>*+*::before{content:', '}</style>\
         <p><ruby>東<rp>(</rp><rt>とう</rt><rp>)</rp>京<rt>きょう</rt></ruby>へ\
         <p class=tags><span>C++</span><span>.NET</span><span>Go</span>\
         <p class=list style=width:1px><span>one</span><span>two</span><div style=height:9000px></div>\
         <div style=overflow:hidden><section style=content-visibility:auto;overflow:hidden>Far</section></div>\
         <section style=content-visibility:auto;overflow:hidden;height:0>Closed</section>",
    );
    let schema = r#"extract '{"reading":"rt"}'"#;
    let run = world.steps(&["get markdown", "get text", schema]).ok();
    let wanted = "東京へ\n\nC++ .NET Go\n\none two\n\nFar";
    assert_eq!(*run.value(0), wanted);
    assert_eq!(*run.value(1), wanted);
    assert_eq!(*run.value(2), json!({"reading": "とう"}));
}

#[test]
fn a_json_body_counts_once_towards_max_chars() {
    let world = World::new("");
    let body = json!(vec!["word"; 100]).to_string();
    world
        .site
        .route("/a", Reply::of("application/json", body.clone()));
    let limit = body.len().to_string();
    let run = world
        .call(&["scrape", &world.site.url("/a"), "--max-chars", &limit])
        .ok();
    assert_eq!(run.text("/content"), body);
    assert!(run.json["truncated"].is_null() && !run.text("/snapshot").contains("word"));
}
