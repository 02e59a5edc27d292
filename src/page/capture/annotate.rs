//! Draws each control's ref on the page, for `screenshot --annotate`.

use crate::error::Result;
use crate::page::outline::line::render;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::snapshot::options::SnapshotOptions;
use crate::page::snapshot::take::Snapshots;

/// Marks the controls in a part of the page, and returns the snapshot lines of those it marked.
pub fn annotate(
    tab: CurrentTab<'_>,
    snapshots: Snapshots<'_>,
    part: &SnapshotOptions,
) -> Result<String> {
    let mut lines = snapshots.lines(part)?;
    lines.retain(|line| {
        let is_covered = line.states.iter().any(|state| state == "covered");
        line.number.is_some() && !line.offscreen && !is_covered
    });
    let mut drawn: Vec<Option<usize>> = Vec::new();
    for document in tab.documents() {
        let in_document = lines
            .iter()
            .filter(|line| line.own_frame.as_ref() == Some(&document.frame));
        let marks: Vec<_> = in_document.map(|line| (line.id, line.number)).collect();
        if !marks.is_empty() {
            drawn.extend(document.call::<Vec<Option<usize>>>("annotate", (marks,))?);
            document.call::<()>("nextFrame", ())?;
        }
    }
    lines.retain(|line| drawn.contains(&line.number));
    Ok(render(&lines))
}
