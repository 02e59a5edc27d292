//! Records a person's clicks and drags.

use serde_json::json;

use super::Recorder;
use super::located::Located;
use crate::error::Result;
use crate::page::{Button, InputTarget, Modifiers, Page, Point};

/// A press and a release that are further apart than this, in pixels, are a drag.
const DRAG_THRESHOLD: f64 = 6.0;

/// How a mouse button was pressed.
#[derive(Clone, Copy)]
pub struct Press {
    pub button: Button,
    /// Which click in a row it is: 2 for the second of a double click.
    pub count: u8,
    /// The protocol's bit mask of the keys that were held.
    pub modifiers: u32,
}

impl Press {
    fn button_name(&self) -> String {
        json!(self.button).as_str().unwrap_or_default().to_owned()
    }

    /// Returns the words of the step that clicks in this way, without its target.
    fn click_words(&self) -> Vec<String> {
        if self.count == 2 {
            return vec!["dblclick".into()];
        }
        let mut words = vec!["click".into()];
        if self.button != Button::Left {
            words.push(format!("--button={}", self.button_name()));
        }
        if self.modifiers != 0 {
            let keys = Modifiers(self.modifiers).names().join(",");
            words.push(format!("--modifiers={keys}"));
        }
        words
    }
}

/// A mouse button that is down.
pub(super) struct Held {
    from: Point,
    press: Press,
    /// The element under the pointer. It is located at the press, which may change or remove it.
    on: Option<Located>,
}

impl Recorder {
    /// Notes that a button goes down, and records the hovering that showed its element. The click
    /// is recorded when the button is released.
    pub fn press(
        &mut self,
        page: Page<'_>,
        at: Point,
        press: Press,
        element: Option<&InputTarget>,
    ) {
        let mut on = None;
        if let Some(element) = element {
            for trigger in page.manual().hover_path(element) {
                if let Some(locator) = page.manual().locator_of(&trigger) {
                    self.steps.add_on(&[&locator], &["hover"]);
                }
            }
            on = Located::new(page, element.clone());
        }
        self.held = Some(Held {
            from: at,
            press,
            on,
        });
    }

    /// Records a click whose release the page did not get.
    pub fn release_unsent(&mut self, page: Page<'_>) {
        if let Some(from) = self.held.as_ref().map(|held| held.from) {
            let _ = self.release(page, from, || Ok(()));
        }
    }

    /// Records a click or a drag. `send` passes the release on to the page.
    pub fn release(
        &mut self,
        page: Page<'_>,
        at: Point,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let Some(Held { from, press, on }) = self.held.take() else {
            return send();
        };
        let is_drag = (from.x - at.x).hypot(from.y - at.y) > DRAG_THRESHOLD;
        let mut destination = None;
        if is_drag
            && let Some(source) = &on
            && let Some(under) = page.manual().target_at(Some(at), true)
            && !source.element.is(&under)
        {
            destination = page.manual().locator_of(&under);
        }

        let sent = send();
        match (on, destination) {
            (Some(source), Some(destination)) => self
                .steps
                .add_on(&[&source.locator, &destination], &["drag"]),
            (Some(clicked), None) if !clicked.needs_coordinates(is_drag) => {
                let words = match clicked.changed_setting(page) {
                    Some(setting) if !setting.is_empty() => setting,
                    _ => press.click_words(),
                };
                self.steps.add_on(&[&clicked.locator], &words);
            }
            _ => {
                if self.has_scrolled {
                    self.steps.warn(
                        "Scrolling is not recorded, so a replay's `mouse` steps may land elsewhere",
                    );
                }
                for (point, action) in [(from, "down"), (at, "up")] {
                    let (x, y) = (point.x.round().to_string(), point.y.round().to_string());
                    self.add(&["mouse", "move", &x, &y]);
                    self.add(&["mouse", action, &press.button_name()]);
                }
            }
        }
        sent
    }
}
