//! Moves sliders to a value.
//!
//! A slider that a page draws itself says where it is, but not how large its steps are or how its
//! values lie along its track. So it is moved and read in turns: by arrow keys, and by a drag if the
//! value is many steps away. One that cannot take the value is moved back to where it was.

use serde::{Deserialize, Serialize};
use serde_json::json;

use super::aim::{Aim, AimOptions};
use super::forms::Forms;
use super::keys::Key;
use super::pointer::Button;
use crate::error::{Code, Error, Result};
use crate::page::geometry::Point;
use crate::page::runtime::document::ElementId;
use crate::page::target::element::Element;

/// A value that is more steps away than this is approached by a drag. A page may save each step.
const MAX_STEPS_WITHOUT_DRAG: f64 = 10.0;

const MAX_KEY_PRESSES: usize = 1000;

/// How often a drag corrects its aim.
const MAX_DRAG_MOVES: usize = 12;

/// How long a slider may take to answer a key, and a move of the pointer, in milliseconds.
const KEY_ANSWER_TIMEOUT: u32 = 600;
const MOVE_ANSWER_TIMEOUT: u32 = 50;

/// What `planSlider` in `js/isolated/forms/slider.js` returns.
#[derive(Deserialize)]
pub(super) struct SliderPlan {
    id: ElementId,
    goal: Goal,
    /// The slider took the focus, so keys can be sent to it.
    focused: bool,
    /// The keys that probably raise and lower the value.
    keys: [String; 2],
}

#[derive(Clone, Deserialize, Serialize)]
struct Goal {
    label: String,
    /// It is `None` if the label is no number, and has to be searched for.
    value: Option<f64>,
    shown: bool,
}

/// Where a slider is.
#[derive(Clone, Deserialize)]
struct Reading {
    value: f64,
    label: String,
    reached: bool,
    focused: bool,
}

/// A guess at a slider's track.
#[derive(Deserialize)]
struct Track {
    /// The offset from the lowest value to the highest.
    way: Point,
    /// The difference between those values.
    span: f64,
}

/// A slider on its way to a goal.
struct Slider<'a> {
    forms: Forms<'a>,
    element: Element<'a>,
    goal: Goal,
    /// The keys that raise and lower the value.
    keys: [Key; 2],
    now: Reading,
}

impl<'a> Forms<'a> {
    /// Moves a native slider to a value, ending with a real key (`js/isolated/forms/range.js`).
    pub(super) fn set_range(&self, input: &Element<'a>, value: &str) -> Result<()> {
        let mut is_set = false;
        for tell_page in [false, true] {
            let key: Option<String> =
                input.call("approachRange", &[value.into(), tell_page.into()])?;
            let Some(key) = key else {
                break;
            };
            self.keyboard
                .press_keys(&[key.parse().map_err(Error::invalid)?])?;
            match input.call("hasRangeValue", &[value.into()]) {
                Ok(false) => continue,
                Ok(true) => is_set = true,
                // The page has taken the value, and drawn something else in the slider's place.
                Err(error) if error.transient => return Ok(()),
                Err(error) => return Err(error),
            }
            break;
        }
        input.call("finishRange", &[value.into(), is_set.into()])
    }

    /// Moves a slider or a spin button that has no input of its own.
    pub(super) fn move_slider(&self, target: &Element<'a>, plan: &SliderPlan) -> Result<()> {
        let element = target.sibling(plan.id);
        let key = |index: usize| plan.keys[index].parse::<Key>().map_err(Error::invalid);
        let start: Reading =
            element.call("readSlider", &[json!(plan.goal), json!(null), json!(0)])?;
        let mut slider = Slider {
            forms: *self,
            element,
            goal: plan.goal.clone(),
            keys: [key(0)?, key(1)?],
            now: start.clone(),
        };
        let passed = slider.seek(plan.focused).map_err(Error::permanent)?;
        self.keyboard.await_short_timers(&slider.element.document)?;
        let was_reached = slider.now.reached;
        let is_gone = slider.element.document.is_leaving() || slider.read(None, 0).is_err();
        if slider.now.reached {
            return Ok(());
        }

        let wanted = &plan.goal.label;
        let mut message = if was_reached {
            format!(
                "the page moved the slider from {wanted} to {}",
                slider.now.label
            )
        } else if plan.goal.value.is_none() {
            format!("the slider has no {wanted:?}, only {passed:?}")
        } else if let [.., before, after] = &passed[..] {
            format!("the slider goes from {before} to {after}, and does not stop at {wanted}")
        } else {
            format!(
                "the slider does not go from {} to {wanted}",
                slider.now.label
            )
        };
        if !was_reached && !is_gone && slider.now.value != start.value {
            slider.goal.value = Some(start.value);
            slider.seek(plan.focused).map_err(Error::permanent)?;
            message += &format!("; it is now at {}", slider.now.label);
        }
        Err(Error::new(Code::ActionFailed, message)
            .hint("Its steps, its limits or another handle may be in the way.")
            .with_observed(slider.now.label))
    }
}

impl Slider<'_> {
    /// Moves towards the goal. If that was not reached, returns the labels that tell why: all of them,
    /// or the two on either side of a number.
    fn seek(&mut self, takes_keys: bool) -> Result<Vec<String>> {
        let Some(goal) = self.goal.value else {
            return if takes_keys {
                self.search()
            } else {
                Ok(Vec::new())
            };
        };
        self.read(None, 0)?;
        let start = self.now.value;
        if takes_keys {
            let around = self.step_to(goal)?;
            if self.now.value != start {
                return Ok(around);
            }
        }
        if !self.now.reached {
            self.drag_to(goal)?;
        }
        Ok(Vec::new())
    }

    /// Reads the slider, once it has left the value `from` or `wait` milliseconds have passed.
    fn read(&mut self, from: Option<f64>, wait: u32) -> Result<()> {
        let arguments = [json!(self.goal), json!(from), json!(wait)];
        self.now = self.element.call("readSlider", &arguments)?;
        Ok(())
    }

    /// Presses the key for one step up or down, and returns by how much the value changed.
    fn step(&mut self, up: bool) -> Result<f64> {
        // A handle that has passed another may have given it the focus.
        if !self.now.focused {
            self.element.call::<()>("focusOn", &[])?;
        }
        let before = self.now.value;
        let key = self.keys[usize::from(!up)].clone();
        self.forms.keyboard.press_keys(&[key])?;
        self.read(Some(before), KEY_ANSWER_TIMEOUT)?;
        Ok(self.now.value - before)
    }

    /// Steps to a number. If it lies between two steps, returns their labels.
    fn step_to(&mut self, goal: f64) -> Result<Vec<String>> {
        let (mut knows_direction, mut has_dragged) = (false, false);
        for _ in 0..MAX_KEY_PRESSES {
            if self.now.reached {
                break;
            }
            let before = self.now.label.clone();
            let up = goal > self.now.value;
            let change = self.step(up)?;
            let is_right_way = change != 0.0 && (change > 0.0) == up;
            if !is_right_way && knows_direction {
                break;
            }
            knows_direction = true;
            if !is_right_way {
                // The slider may run from right to left, or from the top down.
                self.keys.reverse();
            } else if !self.now.reached && (goal > self.now.value) != up {
                return Ok(vec![before, self.now.label.clone()]);
            } else if !has_dragged && (goal - self.now.value) / change > MAX_STEPS_WITHOUT_DRAG {
                has_dragged = true;
                self.drag_to(goal)?;
            }
        }
        Ok(Vec::new())
    }

    /// Steps to one end and then to the other, until the label shows. Returns the labels on the way.
    fn search(&mut self) -> Result<Vec<String>> {
        let mut labels = Vec::new();
        for up in [false, true] {
            labels = vec![self.now.label.clone()];
            while !self.now.reached && labels.len() < MAX_KEY_PRESSES && self.step(up)? != 0.0 {
                labels.push(self.now.label.clone());
            }
        }
        labels.truncate(20);
        Ok(labels)
    }

    /// Drags the handle as close to a number as the pixels allow. Does nothing if it cannot be grabbed.
    fn drag_to(&mut self, goal: f64) -> Result<()> {
        let Some(track) = self.element.call::<Option<Track>>("sliderTrack", &[])? else {
            return Ok(());
        };
        let options = AimOptions {
            wait_until_stable: true,
            ..AimOptions::default()
        };
        let grip = match Aim::at(&self.element, options) {
            Ok(aim) => aim.point,
            Err(error) if error.transient => return Ok(()),
            Err(error) => return Err(error),
        };
        let (tab, pointer) = (self.forms.tab, self.forms.mouse.pointer);
        pointer.release_on_failure(|| {
            pointer.set_parked(false);
            tab.await_input([
                pointer.send_move(grip)?,
                pointer.send_press(Button::Left, 1)?,
            ])?;
            // A press on a track moves the handle there.
            self.read(Some(self.now.value), MOVE_ANSWER_TIMEOUT)?;
            self.follow_track(grip, &track, goal)?;
            tab.await_input([pointer.send_release(Button::Left, 1)?])
        })?;
        self.forms
            .keyboard
            .await_short_timers(&self.element.document)?;
        self.read(None, 0)
    }

    /// Moves the held pointer along the track. Each move is aimed by what those before it did.
    fn follow_track(&mut self, grip: Point, track: &Track, goal: f64) -> Result<()> {
        let start = self.now.value;
        let pixel = 1.0 / track.way.x.hypot(track.way.y);
        // The track is a guess, so the first move is short. A long one could push another handle.
        let mut share = ((goal - start) / track.span / 3.0).clamp(-0.2, 0.2);
        share = share.abs().max(4.0 * pixel).copysign(share);
        let mut last = (0.0, start);
        for _ in 0..MAX_DRAG_MOVES {
            if self.now.reached {
                break;
            }
            let to = Point {
                x: grip.x + track.way.x * share,
                y: grip.y + track.way.y * share,
            };
            let moved = self.forms.mouse.pointer.send_move(to)?;
            self.forms.tab.await_input([moved])?;
            self.read(Some(self.now.value), MOVE_ANSWER_TIMEOUT)?;
            let (last_share, last_value) = last;
            let value = self.now.value;
            let further = if value == last_value {
                // The move was too short for a step, or it only began the drag.
                share - last_share
            } else {
                last = (share, value);
                (goal - value) * (share - last_share) / (value - last_value)
            };
            if further.abs() < pixel / 2.0 {
                break;
            }
            share = (share + further).clamp(-1.0, 1.0);
        }
        Ok(())
    }
}
