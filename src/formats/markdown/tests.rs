//! Tests of the Markdown writer. Their input is JSON, as the page script sends it.

use serde_json::{Value, json};

use super::render;
use crate::security::Mask;

fn masked_markdown(nodes: &[Value], mask: &Mask) -> String {
    render(serde_json::from_value(json!(nodes)).unwrap(), mask)
}

fn markdown(nodes: &[Value]) -> String {
    masked_markdown(nodes, &Mask::default())
}

fn text(text: &str) -> Value {
    json!({"kind": "text", "text": text})
}

fn marked(text: &str, marks: &[&str]) -> Value {
    let marks: Value = marks.iter().map(|mark| (*mark, true)).collect();
    json!({"kind": "text", "text": text, "marks": marks})
}

fn link(text: &str, url: &str) -> Value {
    json!({"kind": "text", "text": text, "marks": {"link": url}})
}

fn node(kind: &str, children: &[Value]) -> Value {
    json!({"kind": kind, "children": children})
}

fn detailed(kind: &str, detail: &str, children: &[Value]) -> Value {
    json!({"kind": kind, "detail": detail, "children": children})
}

#[test]
fn one_break_ends_a_line_and_two_end_a_paragraph() {
    let br = || node("break", &[]);
    let nodes = [
        br(),
        text(" a \n b"),
        br(),
        text("c"),
        br(),
        br(),
        text("d"),
        br(),
    ];
    assert_eq!(markdown(&nodes), "a b  \nc\n\nd");
}

#[test]
fn blocks_are_separated_by_one_blank_line() {
    let nodes = [
        text("a"),
        node("block", &[]),
        text("b"),
        node("rule", &[]),
        node("frame", &[text("c")]),
    ];
    assert_eq!(markdown(&nodes), "a\n\nb\n\n---\n\nc");
}

#[test]
fn empty_structure_is_left_out() {
    for kind in [
        "block", "frame", "heading", "list", "item", "quote", "code", "table",
    ] {
        assert_eq!(markdown(&[node(kind, &[])]), "", "{kind}");
    }
    assert_eq!(
        markdown(&[link(" ", "https://a.test/"), marked(" ", &["strong"])]),
        ""
    );
}

#[test]
fn a_heading_is_one_line_with_a_level_from_1_to_6() {
    let heading = |level, title| markdown(&[detailed("heading", level, &[text(title)])]);
    assert_eq!(heading("1", "Title"), "# Title");
    assert_eq!(heading("9", "Title"), "###### Title");
    assert_eq!(heading("0", "Title"), "# Title");
    assert_eq!(heading("", "Title"), "## Title");
    assert_eq!(heading("1", "C#"), "# C#");
    assert_eq!(heading("1", "Order #"), r"# Order \#");
    let broken = detailed("heading", "2", &[text("a"), node("break", &[]), text("b")]);
    assert_eq!(markdown(&[broken]), "## a b");
}

#[test]
fn text_that_looks_like_markup_is_escaped() {
    let cases = [
        ("*a* `b` [c] ~d~ \\", r"\*a\* \`b\` \[c\] \~d\~ \\"),
        ("_a_ snake_case", r"\_a\_ snake_case"),
        ("<b> 1 < 2", r"\<b> 1 < 2"),
        ("&amp; &#38; R&D", r"\&amp; \&#38; R&D"),
        ("# a", r"\# a"),
        ("> a", r"\> a"),
        ("- a", r"\- a"),
        ("+ a", r"\+ a"),
        ("| a |", r"\| a |"),
        ("12. a", r"12\. a"),
        ("1) a", r"1\) a"),
        ("===", r"\==="),
    ];
    for (given, written) in cases {
        assert_eq!(markdown(&[text(given)]), written);
    }
}

#[test]
fn text_that_only_resembles_markup_is_not_escaped() {
    for plain in ["#1 seller", "-5 °C", "1.5 kg", "a - b > c", "+44 20", "Hi!"] {
        assert_eq!(markdown(&[text(plain)]), plain);
    }
}

#[test]
fn a_style_surrounds_its_longest_run_without_the_spaces() {
    let nodes = [
        text("a"),
        marked(" b ", &["strong"]),
        marked("c ", &["strong", "emphasis"]),
        marked("d", &["struck"]),
    ];
    assert_eq!(markdown(&nodes), "a **b *c*** ~~d~~");
}

#[test]
fn a_style_that_markdown_would_not_recognize_is_dropped() {
    let note = || marked("Note:", &["strong"]);
    assert_eq!(markdown(&[note(), text("this")]), "Note:this");
    assert_eq!(markdown(&[note(), text(" this")]), "**Note:** this");
    assert_eq!(markdown(&[text("a"), marked("(b)", &["emphasis"])]), "a(b)");
}

#[test]
fn code_is_fenced_by_more_backticks_than_it_holds() {
    assert_eq!(markdown(&[marked("a*b", &["code"])]), "`a*b`");
    assert_eq!(markdown(&[marked("`a`", &["code"])]), "`` `a` ``");
    let block = json!({"kind": "code", "detail": "md", "text": "\n```\n  *a*\n```\n"});
    assert_eq!(markdown(&[block]), "````md\n```\n  *a*\n```\n````");
}

#[test]
fn a_link_or_an_image_cannot_be_broken_by_its_content() {
    let odd = link("a]b", "https://a.test/x (1)");
    assert_eq!(markdown(&[odd]), r"[a\]b](https://a.test/x%20%281%29)");
    assert_eq!(markdown(&[text("New!"), link("a", "/a")]), r"New\![a](/a)");
    let image =
        json!({"kind": "image", "text": "[a]", "detail": "/a.png", "marks": {"link": "/a"}});
    assert_eq!(markdown(&[image]), r"[![\[a\]](/a.png)](/a)");
}

#[test]
fn an_item_is_indented_by_the_width_of_its_marker() {
    let sublist = || node("list", &[node("item", &[text("x")])]);
    let items = [
        detailed("item", "9", &[text("a"), sublist()]),
        detailed("item", "10", &[text("b"), node("block", &[]), text("c")]),
        // HTML allows a list directly inside a list.
        sublist(),
    ];
    assert_eq!(
        markdown(&[node("list", &items)]),
        "9. a\n   - x\n10. b\n\n    c\n    - x"
    );
}

#[test]
fn an_item_shows_its_checkbox() {
    let task = |ticked, child| json!({"kind": "item", "ticked": ticked, "children": [child]});
    let items = [
        task(true, text("done")),
        task(false, text("to do")),
        task(true, detailed("heading", "3", &[text("title")])),
        task(true, text(" ")),
    ];
    assert_eq!(
        markdown(&items),
        "- [x] done\n- [ ] to do\n- [x]\n  ### title"
    );
}

#[test]
fn every_line_of_a_quote_is_marked() {
    let quote = node("quote", &[text("a"), node("quote", &[text("b")])]);
    assert_eq!(markdown(&[quote]), "> a\n>\n> > b");
}

#[test]
fn a_table_cell_is_one_line_with_its_pipes_escaped() {
    let row = |a: Value, b: Value| node("block", &[node("block", &[a]), node("block", &[b])]);
    let list = node(
        "list",
        &[node("item", &[text("x")]), node("item", &[text("y")])],
    );
    let code = json!({"kind": "code", "text": "a |\n b"});
    let table = node("table", &[row(text("A"), text("B")), row(list, code)]);
    assert_eq!(
        markdown(&[table]),
        "| A | B |\n| --- | --- |\n| x y | `a \\| b` |"
    );
}

#[test]
fn a_secret_is_masked_even_if_it_is_split_or_needs_escaping() {
    let mask = Mask::default();
    mask.add("open*sesame_42", "HIDDEN");
    let quote = node("quote", &[text("key open*se"), text("same_42")]);
    assert_eq!(masked_markdown(&[quote], &mask), "> key HIDDEN");
}

crate::property! {
    fn escaping_adds_nothing_but_backslashes(given in r"[a1é*_`\[\]~<>&;#.)|=:+\\-]{1,12}") {
        let written = markdown(&[text(&given)]);
        let mut unescaped = String::new();
        let mut chars = written.chars();
        while let Some(c) = chars.next() {
            if c == '\\' {
                let escaped = chars.next().unwrap();
                assert!(escaped.is_ascii_punctuation(), "{written}");
                unescaped.push(escaped);
            } else {
                assert!(!"*`[]~".contains(c), "{written}");
                unescaped.push(c);
            }
        }
        assert_eq!(unescaped, given);
    }
}
