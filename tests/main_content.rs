//! `--main` on articles and on other kinds of page, and `--metadata`.

use serde_json::{Value, json};

use crate::support::World;

const DECLARED: &str = "<meta property=article:published_time content=2031-04-09>";

fn paragraphs(topic: &str, count: usize) -> String {
    let sentence = format!("The {topic} is told here at some length, in a whole sentence. ");
    format!("<p>{}</p>", sentence.repeat(3)).repeat(count)
}

/// Scrapes the pages as one list, and returns their results in order.
fn scrape_all(world: &World, pages: &[&str], flags: &[&str]) -> Vec<Value> {
    let mut list = String::new();
    for (index, page) in pages.iter().enumerate() {
        let path = format!("/{index}");
        world.site.page(&path, page);
        list += &(world.site.url(&path) + "\n");
    }
    world.write("urls.txt", &list);
    let run = world.call(&[&["scrape", "--urls", "urls.txt"], flags].concat());
    let mut results: Vec<Value> = run
        .stdout
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .filter(|result: &Value| result.get("index").is_some())
        .collect();
    results.sort_by_key(|result| result["index"].as_u64());
    assert_eq!(results.len(), pages.len(), "{}", run.stdout);
    results
}

/// The pages put the word KEEP in what has to stay, and DROP in what has to go.
#[track_caller]
fn assert_marks(pages: &[&str], results: &[Value]) {
    for (page, result) in pages.iter().zip(results) {
        let content = result["content"].as_str().unwrap();
        let kept = content.matches("KEEP").count();
        assert_eq!(kept, page.matches("KEEP").count(), "{content}");
        assert!(!content.contains("DROP"), "{content}");
    }
}

#[test]
fn an_article_is_cut_down_to_its_title_and_body() {
    let (story, other) = (paragraphs("KEEP story", 3), paragraphs("DROP remark", 1));
    let teasers =
        format!("<div class=card><h3><a href=/t>Another DROP story to read</a></h3>{other}</div>")
            .repeat(8);
    let cluttered = format!(
        "{DECLARED}<div><h1>KEEP tea</h1><div class=byline>By DROP</div>{}<div class=text>{story}\
         <div class=shareTools>DROP</div><p>More: <a href=/b>DROP is another story of ours</a></p>\
         <p><a href=https://example.com/>KEEP the source</a><h2>KEEP heading</h2><ul><li>KEEP</ul>\
         <div class=social-embed><blockquote>KEEP quote</blockquote></div>\
         <p>It was on <span class=date>KEEP day</span> that the leaves were picked.</p>{story}\
         <p>Follow DROP on <a href=/f>Twitter</a>.</p><h3>DROP too</h3><ul><li><a href=/c>DROP</a></ul></div></div>\
         <div id=comments>{}</div>",
        paragraphs("KEEP summary", 1),
        other.repeat(20),
    );
    let split_beside_teasers = format!(
        "{DECLARED}<h1>KEEP tea</h1><div style=display:flex><div style=flex:3><div class=part>{story}</div>\
         <div class=ad-slot>DROP</div><div class=part>{story}</div></div><div style=flex:1>{other}{other}</div></div>\
         <main>{teasers}</main>"
    );
    let pages = [cluttered.as_str(), &split_beside_teasers];
    assert_marks(&pages, &scrape_all(&World::new(""), &pages, &["--main"]));
}

#[test]
fn a_caption_stays_only_with_its_picture() {
    let story = paragraphs("story", 3);
    let page = format!(
        "{DECLARED}<article><h1>Tea</h1><figure><img src=a.png alt=Leaf><figcaption>A leaf</figcaption></figure><div>{story}\
         <figure><pre>steep()</pre><figcaption>The code</figcaption></figure>{story}</div></article>"
    );
    let world = World::new("");
    for (format, has_picture) in [("markdown", true), ("text", false)] {
        let results = scrape_all(&world, &[&page], &["--main", "--format", format]);
        let content = results[0]["content"].as_str().unwrap();
        assert_eq!(content.contains("A leaf"), has_picture, "{content}");
        assert!(content.contains("The code"), "{content}");
    }
}

#[test]
fn threads_listings_and_manuals_keep_all_of_their_own_content() {
    let long = paragraphs("KEEP matter", 8);
    let post = |text: &str| {
        format!("<div class=post><header><b class=author>KEEP</b></header><div>{text}</div></div>")
    };
    let thread = format!(
        "{DECLARED}<nav>DROP</nav><h1>KEEP leak</h1><div>{}{}</div>",
        post(&long),
        post("KEEP it dry")
    );
    let question = format!(
        "{DECLARED}<script type=application/ld+json>{{\"@type\":\"QAPage\"}}</script>\
         <article><h1>KEEP</h1>{long}</article><div class=comments>KEEP</div><footer>DROP</footer>"
    );
    let listing = format!(
        "<meta property=og:type content=article><nav>DROP</nav><h1>KEEP mugs</h1><div>{}</div><ul>{}</ul>",
        paragraphs("KEEP range", 3),
        "<li><a href=/m>A KEEP mug in blue glaze</a> 7.50".repeat(40)
    );
    let manual = format!(
        "<title>keep(1)</title><div id=header><h1>KEEP(1) manual</h1>KEEP</div><div><section>{long}</section>\
         <section id=cookies><h2>KEEP</h2><pre><span class=comment>KEEP</span></pre></section></div>\
         <div><h2>See also</h2><a href=/c>KEEP</a></div><div class=sidebar>DROP</div>"
    );
    let pages = [thread.as_str(), &question, &listing, &manual];
    assert_marks(&pages, &scrape_all(&World::new(""), &pages, &["--main"]));
}

#[test]
fn a_grid_that_is_marked_as_an_aside_is_content_and_a_small_calendar_is_not() {
    let rows = "<tr><td>KEEP blue kettle<td>19.90".repeat(5);
    let grid = format!(
        "<div role=complementary><table role=grid><tr><th>KEEP name<th>Price{rows}</table></div>"
    );
    let calendar = "<aside><table><tr><th>DROP<tr><td>1</table></aside>";
    let pages = [
        format!("<main><h1>KEEP stock</h1>{grid}{grid}{calendar}</main>"),
        format!("<h1>KEEP stock</h1>{grid}{calendar}"),
    ];
    let pages = pages.each_ref().map(String::as_str);
    let results = scrape_all(&World::new(""), &pages, &["--main", "--format", "text"]);
    assert_marks(&pages, &results);
}

#[test]
fn metadata_comes_from_meta_elements_json_ld_and_microdata() {
    let world = World::new("<title>Plain</title>");
    let graph = r##"<html lang=de><title>Tee | Laden</title><link rel=canonical href=/tee><meta name=Description content=" Grüner  Tee">
        <script type=application/ld+json>/*<![CDATA[*/{"@graph":[{"@type":"Person","@id":"#a","name":"Ann O&#39;Lee"},
        {"@type":["NewsArticle"],"headline":"Tee,
        ]","author":[{"@id":"#a"},"Bo"],"datePublished":"2031-04-09","image":{"url":"/t.png"},}]}/*]]>*/</script>
        <script type=application/ld+json>{broken</script>"##;
    let microdata = "<meta property=og:title content=Shared><meta property=og:locale content=en_GB>\
        <meta property=article:author content=http://127.0.0.1:1/ann><aside><a rel=author href=/x>Other</a></aside>\
        <p itemprop=author>By <span itemprop=name>Cy</span></p><time itemprop=datePublished datetime=2030-01-02>Then</time>";
    let results = scrape_all(&world, &[graph, microdata], &["--metadata"]);

    let mut first = results[0]["metadata"].clone();
    assert_eq!(first["json_ld"].take()[0]["@graph"][0]["@id"], "#a");
    assert_eq!(
        first,
        json!({"title": "Tee, ]", "description": "Grüner Tee", "author": "Ann O'Lee, Bo", "published": "2031-04-09",
            "language": "de", "canonical": world.site.url("/tee"), "image": world.site.url("/t.png"), "json_ld": null})
    );
    assert!(results[0]["warnings"].to_string().contains("leaves out 1"));
    assert_eq!(
        results[1]["metadata"],
        json!({"title": "Shared", "description": null, "author": "Cy", "published": "2030-01-02",
            "language": "en-GB", "canonical": null, "image": null, "json_ld": []})
    );
    let step = world.steps(&["get metadata"]);
    assert_eq!(step.ok().text("/results/0/value/title"), "Plain");
}
