//! The handle for form controls. Its actions are in `fill.rs`, `type_text.rs`, `check.rs`,
//! `select.rs`, `upload.rs`, `select_text.rs` and `clipboard.rs`.

use super::keyboard::Keyboard;
use super::mouse::Mouse;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::target::resolve::Targets;

/// Sets the form controls of the current tab. Each action reads its control back afterwards, so
/// success means that the page kept the change.
#[derive(Clone, Copy)]
pub struct Forms<'a> {
    pub(super) tab: CurrentTab<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) navigation: Navigation<'a>,
    pub(super) keyboard: Keyboard<'a>,
    pub(super) mouse: Mouse<'a>,
}

impl<'a> Forms<'a> {
    pub(in crate::page) fn new(mouse: Mouse<'a>, navigation: Navigation<'a>) -> Self {
        Self {
            tab: mouse.tab,
            targets: mouse.targets,
            navigation,
            keyboard: mouse.keyboard,
            mouse,
        }
    }
}
