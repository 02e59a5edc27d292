//! Clicks and hovers on elements, and the `mouse` steps, which take coordinates.

use super::aim::{Aim, AimOptions, Gesture};
use super::keyboard::Keyboard;
use super::keys::Modifiers;
use super::pointer::{Button, Pointer, PointerMemory};
use super::verdict::{Attempts, Verdict};
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::navigation::navigate::Navigation;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::target::element::Element;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;

/// The options of a click.
#[derive(Clone, Copy, Debug, Default)]
pub struct Click {
    pub button: Button,
    /// The keys to hold down during the click.
    pub modifiers: Modifiers,
    pub double: bool,
    /// Clicks where the target is, even if it is disabled or covered.
    pub force: bool,
    /// Where to click, as an offset from the target's top left corner.
    pub position: Option<Point>,
}

impl Click {
    fn gesture(self) -> Gesture {
        match self.button {
            Button::Left if self.double => Gesture::DoubleClick,
            Button::Left => Gesture::Click,
            Button::Right | Button::Middle => Gesture::OtherButton,
        }
    }
}

/// The mouse of the current tab. `drag.rs`, `scroll.rs` and `tap.rs` hold more of its actions.
#[derive(Clone, Copy)]
pub struct Mouse<'a> {
    pub(super) tab: CurrentTab<'a>,
    pub(super) targets: Targets<'a>,
    pub(super) navigation: Navigation<'a>,
    pub(super) keyboard: Keyboard<'a>,
    pub(super) pointer: Pointer<'a>,
}

impl<'a> Mouse<'a> {
    pub(in crate::page) fn new(
        keyboard: Keyboard<'a>,
        navigation: Navigation<'a>,
        memory: &'a PointerMemory,
    ) -> Self {
        Self {
            tab: keyboard.tab,
            targets: keyboard.targets,
            navigation,
            keyboard,
            pointer: Pointer::new(keyboard, memory),
        }
    }

    pub fn click(&self, target: &Target, options: Click) -> Result<()> {
        let mut attempts = Attempts::default();
        self.targets.act(target, |element| {
            self.click_element(element, options, &mut attempts)
        })?;
        self.warn_of_file_picker(target);
        Ok(())
    }

    pub(super) fn warn_of_file_picker(&self, target: &Target) {
        let chooser = self.tab.state().input.take_file_chooser();
        if chooser.is_some() {
            self.tab.warn(format!(
                "{target} opened a file picker, which was left unanswered: use `upload` on it"
            ));
        }
    }

    /// Aims at an element. If it shows only while the pointer is over its row or its menu, moves
    /// the pointer there first.
    pub(super) fn aim_revealing(
        &self,
        element: &Element<'a>,
        options: AimOptions,
        attempts: &mut Attempts,
    ) -> Result<Aim<'a>> {
        // A popup is often laid out in its final place, transparent, some frames before it zooms or
        // slides in. A move to that place would hit nothing, and so close the menu that is hovered.
        if self.pointer.parked_position().is_some() && element.call("isUndrawn", &[])? {
            self.keyboard.await_short_timers(&element.document)?;
        }
        let error = match Aim::at(element, options) {
            Err(error) if error.transient && error.code == Code::NotActionable => error,
            outcome => return outcome,
        };
        let Some(trigger) = element.call("hoverTarget", &[])? else {
            return Err(error);
        };
        if !attempts.note_hover(trigger) {
            return Err(error);
        }
        let Ok(aim) = Aim::at(&element.sibling(trigger), AimOptions::default()) else {
            return Err(error);
        };
        self.tab.mark_cause();
        self.pointer.move_to(aim.point)?;
        let options = AimOptions {
            wait_until_stable: true,
            ..options
        };
        self.aim_revealing(element, options, attempts)
    }

    /// Makes one attempt to click an element. A transient error means that another is safe.
    pub(super) fn click_element(
        &self,
        element: &Element<'a>,
        options: Click,
        attempts: &mut Attempts,
    ) -> Result<()> {
        // An iframe's events go to its content, so a guard on the element would see none.
        let is_guarded = !options.force && element.child_frame().is_none();
        let aim_options = AimOptions {
            require_enabled: true,
            force: options.force,
            wait_until_stable: attempts.any_failed(),
            gesture: is_guarded.then(|| options.gesture()),
            position: options.position,
            is_drop: false,
        };
        let aim = self.aim_revealing(element, aim_options, attempts)?;
        let send = || self.click_at(aim.point, options);
        if is_guarded {
            return attempts.judge(aim.send_guarded(options.gesture(), send)?);
        }
        self.tab.mark_cause();
        send()
            .and_then(|()| element.document.flush())
            .map_err(Error::permanent)
    }

    /// Moves the pointer onto a target, or to an offset from its top left corner.
    pub fn hover(&self, target: &Target, position: Option<Point>) -> Result<()> {
        if self.pointer.held_button().is_some() {
            return self.drag_over(target, position);
        }
        let mut attempts = Attempts::default();
        self.targets.act(target, |element| {
            let options = AimOptions {
                wait_until_stable: attempts.any_failed(),
                position,
                ..AimOptions::default()
            };
            let aim = self.aim_revealing(element, options, &mut attempts)?;
            let send = || self.tab.await_input([self.pointer.send_move(aim.point)?]);
            let verdict = aim.send_guarded(Gesture::Hover, send)?;
            self.pointer.set_parked(true);
            // An element that moves away from the pointer every time has still been hovered over.
            if matches!(verdict, Verdict::Slipped { .. }) && attempts.keeps_slipping() {
                return Ok(());
            }
            attempts.judge(verdict)
        })
    }

    /// Takes whatever is being dragged to a target. That may cover the target, so no guard watches.
    fn drag_over(&self, target: &Target, position: Option<Point>) -> Result<()> {
        let options = AimOptions {
            force: true,
            position,
            is_drop: true,
            ..AimOptions::default()
        };
        self.targets.act(target, |element| {
            let aim = Aim::at(element, options)?;
            self.tab.mark_cause();
            self.pointer.travel_to(aim.point).map_err(Error::permanent)
        })
    }

    /// Clicks whatever is at a point.
    pub fn mouse_click(&self, at: Point, button: Button) -> Result<()> {
        self.send_unguarded(Some(at), || {
            self.click_at(
                at,
                Click {
                    button,
                    ..Click::default()
                },
            )
        })
    }

    /// Moves the pointer to a point.
    pub fn mouse_move(&self, to: Point) -> Result<()> {
        self.send_unguarded(Some(to), || self.pointer.travel_to(to))?;
        self.pointer.set_parked(true);
        Ok(())
    }

    /// Presses a button where the pointer is and leaves it down, or releases it.
    pub fn mouse_button(&self, button: Button, down: bool) -> Result<()> {
        let send = || {
            if down {
                self.pointer.press(button)
            } else {
                self.pointer.release(button)
            }
        };
        self.pointer
            .release_on_failure(|| self.send_unguarded(None, send))
    }

    /// Turns the wheel where the pointer is, and waits for the scrolling to end.
    pub fn mouse_wheel(&self, delta: Point) -> Result<()> {
        self.send_unguarded(None, || {
            self.pointer.turn_wheel(self.pointer.position(), delta)
        })?;
        self.tab
            .retry(|| self.tab.main_document()?.call("awaitWheel", ()))
    }

    fn click_at(&self, point: Point, options: Click) -> Result<()> {
        let click = || {
            self.pointer.set_parked(false);
            // The events are sent together, because a move by itself waits for the next frame.
            let mut replies = vec![self.pointer.send_move(point)?];
            let clicks = if options.double { 2 } else { 1 };
            for count in 1..=clicks {
                replies.push(self.pointer.send_press(options.button, count)?);
                replies.push(self.pointer.send_release(options.button, count)?);
            }
            self.tab.await_input(replies)
        };
        self.keyboard
            .with_modifiers(options.modifiers, || self.pointer.release_on_failure(click))
    }

    /// Runs an action that is aimed at no element. `destination` is where it takes the pointer.
    fn send_unguarded(
        &self,
        destination: Option<Point>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let main = self.tab.retry(|| {
            self.tab.begin_action(None)?;
            self.tab.main_document()
        })?;
        if let Some(point) = destination {
            self.check_reachable(point)?;
        }
        self.tab.mark_cause();
        send()?;
        main.flush()
    }

    /// Fails for a point outside the viewport. A drag may leave the viewport, though, and a mobile
    /// page may be zoomed out to show more than the viewport's size.
    fn check_reachable(&self, Point { x, y }: Point) -> Result<()> {
        let (viewport, is_mobile) = {
            let state = self.tab.state();
            (state.emulation().viewport, state.emulation().mobile)
        };
        let (width, height) = (viewport.width, viewport.height);
        let is_inside = (0.0..width.into()).contains(&x) && (0.0..height.into()).contains(&y);
        if is_inside || is_mobile || self.pointer.held_button().is_some() {
            return Ok(());
        }
        let message = format!("{x},{y} is outside the viewport of {width}x{height}");
        Err(Error::new(Code::NotActionable, message)
            .hint("Coordinates are CSS pixels from the viewport's corner. Scroll first."))
    }
}
