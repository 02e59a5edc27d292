//! Real mouse events, aimed at an element and checked on arrival (`aim.js`, `guard.js`).

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cdp::{Done, Reply, method};
use crate::error::{Code, Error, Result};
use crate::page::runtime::document::Document;
use crate::page::{Element, Modifiers, Page, Target};

method!(MouseEvent = "Input.dispatchMouseEvent" {
    r#type: &'static str, x: f64, y: f64, button: Option<Button>, buttons: u8, click_count: u8, modifiers: u32,
    delta_x: Option<f64>, delta_y: Option<f64>,
} -> Done);

/// As it is, then each way of scrolling: a sticky header or footer covers some of them.
const ALIGNMENTS: [Option<&str>; 4] = [None, Some("center"), Some("end"), Some("start")];

/// A point in the viewport, in CSS pixels.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Point {
    pub x: f64,
    pub y: f64,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Button {
    #[default]
    Left = 1,
    Right = 2,
    Middle = 4,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Click {
    pub button: Button,
    pub modifiers: Modifiers,
    pub double: bool,
    /// Click where the target is, whether or not it is enabled or covered.
    pub force: bool,
}

#[derive(Default)]
pub(in crate::page) struct Mouse {
    pub at: Point,
    pub held: Option<Button>,
    /// The caller put the pointer here, so a bare `scroll` turns the wheel here.
    pub placed: bool,
    /// The data of the browser's own drag and drop, while one is under way.
    pub dragging: Option<Value>,
}

/// What the guard saw of a gesture.
#[derive(Default, Deserialize)]
#[serde(default)]
pub(in crate::page) struct Verdict {
    pub state: String,
    by: Option<String>,
    undisturbed: bool,
}

/// The failed tries of one action.
#[derive(Default)]
pub(in crate::page) struct Tries {
    missed: u32,
    unseen: u32,
    slipped: u32,
}

impl Tries {
    /// Turns a verdict into success, a reason to try again, or a failure.
    pub fn judge(&mut self, verdict: Verdict) -> Result<()> {
        let failed = |message: &str| Error::new(Code::ActionFailed, message);
        match verdict.state.as_str() {
            "landed" | "pressed" => Ok(()),
            "missed" => {
                self.missed += 1;
                let taker = verdict.by.unwrap_or_else(|| "something else".into());
                Err(Error::new(Code::NotActionable, format!("it keeps moving, or {taker} gets in its way")).transient())
            }
            // Pressing again is safe only if the page's handlers of the press were not what moved the target.
            "slipped" if verdict.undisturbed && self.slipped < 3 => {
                self.slipped += 1;
                Err(failed("it moved or was redrawn between the press and the release").transient())
            }
            "slipped" => Err(failed("the press reached it, but it moved or was redrawn before the release, so no click did")
                .hint("The press alone may have had an effect. Look at the page before trying again.")),
            _ => {
                self.unseen += 1;
                Err(Error { transient: self.unseen < 3, ..failed("the page never received the mouse event") })
            }
        }
    }
}

/// Where to send the pointer, and the documents that watch it: the target's, then those around it.
pub(in crate::page) struct Aim<'a> {
    pub point: Point,
    documents: Vec<Document<'a>>,
    /// The guard was set in the same call.
    guarded: bool,
}

impl<'a> Element<'a> {
    pub(in crate::page) fn aim(
        &self,
        enabled: bool,
        force: bool,
        tries: &Tries,
    ) -> Result<Aim<'a>> {
        self.aim_for(None, enabled, force, tries)
    }

    /// With a `gesture`, `guarded` must follow.
    fn aim_for(
        &self,
        gesture: Option<&str>,
        enabled: bool,
        force: bool,
        tries: &Tries,
    ) -> Result<Aim<'a>> {
        // In a frame the aim may still fail further out, and a guard that was left would swallow a later press.
        let gesture = gesture.filter(|_| self.document.frame == self.document.page.state().current);
        let careful = tries.missed + tries.unseen + tries.slipped > 0;
        let mut obstacle = None;
        for align in ALIGNMENTS {
            match self.aim_aligned(align, enabled, force, careful, gesture) {
                Err(error) if (error.cause == Some(crate::error::Cause::Obstructed)) => {
                    // Once it has been scrolled to, the reason names what really covers it.
                    obstacle = obstacle.filter(|_| align != Some("center")).or(Some(error));
                }
                outcome => return outcome,
            }
        }
        let mut error =
            obstacle.unwrap_or_else(|| Error::new(Code::Internal, "no alignment was tried"));
        error.cause = None;
        Err(error)
    }

    fn aim_aligned(
        &self,
        align: Option<&str>,
        enabled: bool,
        force: bool,
        careful: bool,
        gesture: Option<&str>,
    ) -> Result<Aim<'a>> {
        let mut point = self.call(
            "aim",
            &[json!({"align": align, "enabled": enabled, "force": force, "careful": careful, "gesture": gesture})],
        )?;
        let mut documents = vec![self.document.clone()];
        while let Some((child, Some(parent))) = documents
            .last()
            .map(|child| child.parent().map(|parent| (child, parent)))
            .transpose()?
        {
            point = parent.call(
                "aimThrough",
                (
                    &child.frame,
                    point,
                    json!({"force": force, "careful": careful || align.is_some()}),
                ),
            )?;
            documents.push(parent);
        }
        Ok(Aim {
            point,
            documents,
            guarded: gesture.is_some(),
        })
    }

    /// Sends input while the guard watches it.
    pub(in crate::page) fn guarded(
        &self,
        aim: &Aim<'a>,
        gesture: &str,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<Verdict> {
        let page = self.document.page;
        let mut arming = Vec::from_iter(
            (!aim.guarded).then(|| self.document.send::<()>("guardElement", (self.id, gesture))),
        );
        arming.extend(
            aim.documents
                .windows(2)
                .map(|pair| pair[1].send("guardFrame", (&pair[0].frame,))),
        );
        let sent = arming
            .iter()
            .try_for_each(|armed| self.document.wait(armed))
            .and_then(|()| {
                page.state().landed = false;
                page.mark_cause();
                send().map_err(Error::permanent)
            });
        let verdicts: Vec<_> = aim
            .documents
            .iter()
            .map(|document| document.send::<Verdict>("verdict", ()))
            .collect();
        sent?;
        // A document that the gesture sent away cannot be asked, but has reported the press by itself.
        let reported = || {
            (page.state().landed && page.is_leaving(&self.document)).then(|| {
                Ok(Verdict {
                    state: "landed".into(),
                    ..Verdict::default()
                })
            })
        };
        let verdict = page
            .deadline
            .wait(|| reported().or_else(|| verdicts[0].poll()))?;
        page.check_crash()?;
        let verdict = verdict.or_else(|error| match error.transient {
            true => page
                .deadline
                .wait_at_most(std::time::Duration::from_millis(500), reported)?
                .unwrap_or_else(|| {
                    Err(Error::new(
                        Code::ActionFailed,
                        "the page went away before the mouse event was seen to reach it",
                    ))
                }),
            false => Err(error),
        })?;
        if verdict.state != "unseen" {
            return Ok(verdict);
        }
        let outer = verdicts[1..]
            .iter()
            .filter_map(|outer| self.document.wait(outer).ok())
            .find(|outer| outer.state == "missed");
        Ok(outer.unwrap_or(verdict))
    }

    pub(in crate::page) fn click(&self, how: Click, tries: &mut Tries) -> Result<()> {
        let page = self.document.page;
        let gesture = match how.button {
            // An iframe's own element gets no events; its content does.
            _ if how.force || self.holds.is_some() => None,
            Button::Left if how.double => Some("dblclick"),
            Button::Left => Some("click"),
            _ => Some("other"),
        };
        let aim = self.aim_for(gesture, true, how.force, tries)?;
        let send = || page.click_at(aim.point, how);
        let Some(gesture) = gesture else {
            page.mark_cause();
            return send()
                .and_then(|()| page.flush(&self.document))
                .map_err(Error::permanent);
        };
        tries.judge(self.guarded(&aim, gesture, send)?)
    }
}

impl Page<'_> {
    fn send_mouse(
        &self,
        kind: &'static str,
        button: Option<Button>,
        click_count: u8,
        wheel: Option<Point>,
    ) -> Result<Reply<Done>> {
        let session = self.session()?;
        let state = self.state();
        let (Point { x, y }, buttons) = (
            state.mouse.at,
            state.mouse.held.map_or(0, |button| button as u8),
        );
        let (delta_x, delta_y) = wheel.map(|delta| (delta.x, delta.y)).unzip();
        Ok(session.send(MouseEvent {
            r#type: kind,
            x,
            y,
            button,
            buttons,
            click_count,
            modifiers: state.modifiers.0,
            delta_x,
            delta_y,
        }))
    }

    pub(in crate::page) fn send_move(&self, to: Point) -> Result<Reply<Done>> {
        let held = {
            let mouse = &mut self.state().mouse;
            mouse.at = to;
            mouse.held
        };
        self.send_mouse("mouseMoved", held, 0, None)
    }

    pub(in crate::page) fn send_button(
        &self,
        button: Button,
        down: bool,
        count: u8,
    ) -> Result<Reply<Done>> {
        // A person needs nobody's approval.
        if down && self.state().person.is_none() {
            let at = self.state().mouse.at;
            self.approve_press(at)?;
        }
        self.state().mouse.held = down.then_some(button);
        self.send_mouse(
            if down {
                "mousePressed"
            } else {
                "mouseReleased"
            },
            Some(button),
            count,
            None,
        )
    }

    /// Turns the wheel over a point, without moving the pointer there for good.
    pub(in crate::page) fn turn_wheel(&self, over: Point, delta: Point) -> Result<()> {
        let was = std::mem::replace(&mut self.state().mouse.at, over);
        let reply = self.send_mouse("mouseWheel", None, 0, Some(delta));
        self.state().mouse.at = was;
        self.delivered([reply?])
    }

    /// The events go together: a move alone would wait for the next frame.
    fn click_at(&self, point: Point, how: Click) -> Result<()> {
        let held = self.state().modifiers;
        self.hold_modifiers(Modifiers(held.0 | how.modifiers.0))?;
        self.state().mouse.placed = false;
        let mut replies = vec![self.send_move(point)?];
        for count in 1..=1 + u8::from(how.double) {
            replies.extend([
                self.send_button(how.button, true, count)?,
                self.send_button(how.button, false, count)?,
            ]);
        }
        self.delivered(replies)?;
        self.hold_modifiers(held).map(drop)
    }

    pub fn click(&self, target: &Target, how: Click) -> Result<()> {
        let mut tries = Tries::default();
        self.act(target, |element| element.click(how, &mut tries))?;
        if self.state().chooser.take().is_some() {
            self.warn(format!(
                "{target} opened a file picker, which was left unanswered: use `upload` on it"
            ));
        }
        Ok(())
    }

    pub fn hover(&self, target: &Target) -> Result<()> {
        let mut tries = Tries::default();
        self.act(target, |element| {
            let aim = element.aim(false, false, &tries)?;
            let verdict = element.guarded(&aim, "hover", || {
                self.delivered([self.send_move(aim.point)?])
            })?;
            self.state().mouse.placed = true;
            // One that moves away each time has been hovered over all the same.
            if verdict.state == "slipped" && tries.slipped > 1 {
                Ok(())
            } else {
                tries.judge(verdict)
            }
        })
    }

    /// Runs input that is aimed by coordinates and not at an element.
    pub(in crate::page) fn unaimed(
        &self,
        at: Option<Point>,
        send: impl FnOnce() -> Result<()>,
    ) -> Result<()> {
        let main = self.retry(|| self.begin_action(None).and_then(|()| self.main_document()))?;
        let (held, size) = {
            let state = self.state();
            (state.mouse.held.is_some(), state.emulation.viewport)
        };
        let outside = |at: &Point| {
            !(0.0..size.width.into()).contains(&at.x) || !(0.0..size.height.into()).contains(&at.y)
        };
        if let Some(Point { x, y }) =
            at.filter(|at| outside(at) && !held && !self.state().emulation.mobile)
        {
            let message = format!(
                "{x},{y} is outside the viewport of {}x{}",
                size.width, size.height
            );
            return Err(Error::new(Code::NotActionable, message)
                .hint("Coordinates are CSS pixels from the viewport's corner. Scroll first."));
        }
        self.mark_cause();
        send()?;
        self.flush(&main)
    }

    pub fn mouse_click(&self, at: Point, button: Button) -> Result<()> {
        self.unaimed(Some(at), || {
            self.click_at(
                at,
                Click {
                    button,
                    ..Click::default()
                },
            )
        })
    }

    pub fn mouse_move(&self, to: Point) -> Result<()> {
        self.unaimed(Some(to), || self.move_mouse(to))?;
        self.state().mouse.placed = true;
        Ok(())
    }

    pub fn mouse_button(&self, button: Button, down: bool) -> Result<()> {
        self.unaimed(None, || {
            if down {
                self.grab(button)
            } else {
                self.release(button)
            }
        })
    }

    pub fn mouse_wheel(&self, delta: Point) -> Result<()> {
        let at = self.state().mouse.at;
        self.unaimed(None, || self.turn_wheel(at, delta))?;
        self.retry(|| self.main_document()?.call("awaitWheel", ()))
    }
}
