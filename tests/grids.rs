//! `get table` on grids that draw only the cells in view, and on pages with several tables.

use serde_json::{Value, json};

use crate::support::World;

/// Serves a grid that draws the rows in view. `how` holds its options, as a script's object.
fn virtual_grid(how: &str) -> World {
    let page = r#"<style>[role=row] { display: flex; height: 20px } [role=row] > * { width: 90px }</style>
        <div id=grid role=grid><div role=row><b role=columnheader>Id</b><b role=columnheader>Name</b></div>
        <div id=pane style="height: 200px; overflow: auto"><div id=space style="position: relative"></div></div></div>
        <script>const {count, numbered, declared, delay, name = (i) => `Name ${i}`} = HOW;
        if (numbered) grid.ariaRowCount = (declared ?? count) + 1, grid.firstChild.ariaRowIndex = 1;
        space.style.height = `${count * 20}px`;
        function draw() {
            const first = Math.floor(pane.scrollTop / 20);
            let html = '';
            for (let i = first; i < Math.min(first + 11, count); i++) {
                html += `<div role=row ${numbered ? `aria-rowindex=${i + 2}` : ''} style="position: absolute; top: ${i * 20}px">
                    <i role=gridcell>${numbered ? i : ''}</i><i role=gridcell>${name(i)}</i></div>`;
            }
            space.innerHTML = html;
        }
        pane.onscroll = delay ? () => setTimeout(draw, delay) : draw;
        pane.scrollTop = 300;
        draw()</script>"#;
    World::new(&page.replace("HOW", how))
}

fn names(table: &Value) -> Vec<&str> {
    let rows = table.as_array().unwrap().iter();
    rows.map(|row| row["Name"].as_str().unwrap()).collect()
}

fn numbered_names(count: usize) -> Vec<String> {
    (0..count).map(|row| format!("Name {row}")).collect()
}

#[test]
fn a_virtual_grid_is_read_whole_and_scrolled_back() {
    for how in [
        "{count: 120, numbered: true}",
        "{count: 120}",
        "{count: 120, delay: 60}",
    ] {
        let run = virtual_grid(how)
            .steps(&["get table", "eval pane.scrollTop", "get table --max-rows 3"])
            .ok();
        assert_eq!(names(run.value(0)), numbered_names(120), "{how}");
        assert_eq!(run.value(1), 300, "{how}");
        assert_eq!(names(run.value(2)), numbered_names(3), "{how}");
        assert_eq!(run.json["warnings"], Value::Null, "{how}");
    }
}

#[test]
fn equal_rows_of_a_virtual_grid_are_all_kept() {
    let world = virtual_grid("{count: 60, name: (i) => i % 7 ? 'Same' : 'Other'}");
    let run = world.steps(&["get table"]).ok();
    let wanted: Vec<_> = (0..60)
        .map(|row| if row % 7 == 0 { "Other" } else { "Same" })
        .collect();
    assert_eq!(names(run.value(0)), wanted);
}

#[test]
fn a_read_that_is_not_whole_says_so() {
    virtual_grid("{count: 40, numbered: true, declared: 900}")
        .steps(&["get table"])
        .ok()
        .has("/warnings", "900 rows, and only 40");

    let endless = virtual_grid("{count: 500000, numbered: true}");
    let steps = json!([{"cmd": "get table", "timeout": 3000}, "eval pane.scrollTop"]);
    let run = endless.execute(steps, &["--max-chars", "0"]).ok();
    let read = names(run.value(0));
    assert_eq!(read, numbered_names(read.len()));
    assert_eq!(run.value(1), 300);
    run.has("/warnings", "of 500000 were read");
}

#[test]
fn columns_out_of_view_are_read_too() {
    let world = World::new(
        r#"<div id=grid role=grid aria-colcount=12 style="width: 300px; overflow: auto"></div>
        <script>grid.onscroll = () => {
            const first = Math.floor(grid.scrollLeft / 100);
            const row = (role, text) => `<div role=row style="position: relative; width: 1200px; height: 20px">${
                [0, 1, 2, 3].map((i) => first + i).filter((x) => x < 12).map((x) => `<div role=${role} aria-colindex=${x + 1}
                style="position: absolute; left: ${x * 100}px; width: 100px">${text}${x}</div>`).join('')}</div>`;
            grid.innerHTML = row('columnheader', 'h') + row('gridcell', 'a') + row('gridcell', 'b');
        };
        grid.onscroll()</script>"#,
    );
    let run = world.steps(&["get table", "eval grid.scrollLeft"]).ok();
    let row = |text: &str| -> Value {
        let cells = (0..12).map(|x| (format!("h{x}"), format!("{text}{x}")));
        cells.collect()
    };
    assert_eq!(run.value(0), &json!([row("a"), row("b")]));
    assert_eq!(run.value(1), 0);
}

#[test]
fn a_table_of_data_is_preferred_to_a_toolbar_and_is_not_scrolled() {
    let rows: String = (0..80)
        .map(|row| format!("<tr><td>Name {row}<td>x"))
        .collect();
    let world = World::new(&format!(
        "<table id=bar><tr><td><button>New</button><td><input></table>
        <div style='height: 100px; overflow: auto' onscroll=hit('scrolled')>
        <table><tr><th>Name<th>Mark{rows}</table></div>"
    ));
    let run = world.steps(&["get table", "get table #bar"]).ok();
    assert_eq!(names(run.value(0)), numbered_names(80));
    assert_eq!(run.value(1)[0]["col1"], "New");
    assert!(world.site.hits().is_empty());
}
