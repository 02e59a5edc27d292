//! Readies the page for a screenshot. `restorePage` undoes what these functions change.
//!
//! An element that is in view is not scrolled to, and the page is not told of the resize by which
//! the browser draws beyond the viewport (`js/main/hooks/false-resizes.js`).

use std::time::Duration;

use serde::de::IgnoredAny;
use serde_json::json;

use super::layout::Layout;
use crate::cdp::Reply;
use crate::cdp::replies::Evaluated;
use crate::error::Result;
use crate::page::geometry::Rect;
use crate::page::navigation::load::LoadState;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::Document;
use crate::page::target::element::Element;

/// How often a page may grow as it is scrolled through before it counts as an endless feed.
const MAX_SCROLL_PASSES: usize = 4;

/// How long the documents may take to still their animations, or to start or stop hiding resizes.
const DOCUMENTS_TIMEOUT: Duration = Duration::from_secs(2);

/// An element that has been scrolled into view.
pub struct ShownElement<'a> {
    element: Element<'a>,
    /// The part that its pane or frame shows, relative to the element, unless that is all of it.
    pub visible_part: Option<Rect>,
}

impl ShownElement<'_> {
    /// Returns the box to capture, in the main document's coordinates.
    pub fn area(&self, &Layout { view, page, .. }: &Layout) -> Result<Rect> {
        let whole = self.element.rect()?;
        let part = self.visible_part.unwrap_or(Rect {
            x: 0.0,
            y: 0.0,
            ..whole
        });
        let area = Rect {
            x: view.x + whole.x + part.x,
            y: view.y + whole.y + part.y,
            ..part
        };
        Ok(round_to_pixels(area, page))
    }
}

/// Scrolls an element into view unless it is there, and waits for whatever that makes the page load.
pub fn show_element<'a>(
    navigation: Navigation<'_>,
    element: Element<'a>,
) -> Result<ShownElement<'a>> {
    let must_scroll = !element.call::<bool>("isWhollyInView", &[])?;
    // Each document around the element has to note its own scroll position, to restore it.
    let mut outermost = element.document.clone();
    while let Some(parent) = outermost.parent()? {
        parent.call::<IgnoredAny>("showElement", (&outermost.frame, must_scroll))?;
        outermost = parent;
    }
    let visible_part = element
        .document
        .call("showElement", (element.id, must_scroll))?;
    navigation.wait_for_load(LoadState::Settled)?;
    if element.document.frame != outermost.frame {
        element
            .document
            .call::<IgnoredAny>("prepareCapture", (json!([]),))?;
    }
    Ok(ShownElement {
        element,
        visible_part,
    })
}

/// Scrolls through the page, and again through whatever that adds to it.
pub fn load_lazy_content(navigation: Navigation<'_>, main: &Document<'_>) -> Result<()> {
    if main.call("loadWithoutScrolling", ())? {
        main.tab.warn(
            "The page was not scrolled, so that its popup would stay open. Content that loads on \
             scrolling may be missing.",
        );
        return navigation.wait_for_load(LoadState::Settled);
    }
    let mut scrolled_to = 0.0;
    for _ in 0..MAX_SCROLL_PASSES {
        let Some(height) = main.call::<Option<f64>>("showLazyContent", (scrolled_to,))? else {
            return Ok(());
        };
        scrolled_to = height;
        navigation.wait_for_load(LoadState::Settled)?;
    }
    main.tab
        .warn("The page keeps growing as it is scrolled. The picture ends with what had loaded.");
    Ok(())
}

/// Has every document show its animations at rest, and hide its caret.
pub fn still_documents(tab: CurrentTab<'_>) {
    let documents = tab.documents();
    let replies: Vec<_> = documents
        .iter()
        .map(|document| document.send::<()>("stillPage", ()))
        .collect();
    let deadline = tab.deadline.step(DOCUMENTS_TIMEOUT);
    for reply in replies {
        // A frame that has gone, or that does not answer, is no reason to fail.
        let _ = deadline.wait(|| reply.poll());
    }
}

/// Runs a capture beyond the viewport, during which the page hears of no resize.
pub fn with_resizes_hidden<T>(
    tab: CurrentTab<'_>,
    capture: impl FnOnce() -> Result<T>,
) -> Result<T> {
    let documents = tab.documents();
    // A frame that has gone, or that does not answer, is no reason to fail.
    let await_all = |replies: Vec<Result<Reply<Evaluated>>>| {
        let deadline = tab.deadline.step(DOCUMENTS_TIMEOUT);
        for reply in replies.into_iter().flatten() {
            let _ = reply.wait(&deadline);
        }
    };
    await_all(
        documents
            .iter()
            .map(|it| it.send_hook("hideResizes"))
            .collect(),
    );
    let captured = capture();
    await_all(
        documents
            .iter()
            .map(|it| it.send_hook("showResizes"))
            .collect(),
    );
    captured
}

/// Rounds a box's edges as the browser does when it paints an element, and keeps it on the page.
fn round_to_pixels(rect: Rect, page: Rect) -> Rect {
    let x = rect.x.round().max(page.x);
    let y = rect.y.round().max(page.y);
    Rect {
        x,
        y,
        width: ((rect.x + rect.width).round() - x).max(1.0),
        height: ((rect.y + rect.height).round() - y).max(1.0),
    }
}
