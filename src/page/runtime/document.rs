//! Calls into the scripts of one frame's document.
//!
//! Values travel as arguments and never as source, so text from a caller or a page stays text. A
//! session answers in order, so a call that only prepares the next one is sent without waiting.

use serde::de::{DeserializeOwned, IgnoredAny};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::current_tab::CurrentTab;
use super::script_reply::ScriptReply;
use crate::cdp::commands::{CallFunctionOn, Evaluate, ReleaseObject, ResolveNode};
use crate::cdp::protocol::DOM::GetFrameOwner;
use crate::cdp::replies::Evaluated;
use crate::cdp::{FrameId, ObjectId, Reply, Session};
use crate::error::{Code, Error, Result};
use crate::page::geometry::{Point, Rect};
use crate::page::state::State;
use crate::page::world::World;

/// The number by which our scripts in one document know an element.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct ElementId(u32);

/// A node as the protocol names it. The browser keeps the node alive until this is dropped.
pub struct NodeHandle {
    session: Session,
    pub object_id: ObjectId,
}

impl Drop for NodeHandle {
    fn drop(&mut self) {
        self.session.post(ReleaseObject {
            object_id: self.object_id.clone(),
        });
    }
}

/// Where a child frame's viewport lies in its parent's.
#[derive(Deserialize)]
pub struct FramePosition {
    pub x: f64,
    pub y: f64,
    pub scale: f64,
}

/// Returns the error for a document that has been replaced, or has not come yet.
pub fn between_documents() -> Error {
    Error::new(Code::Timeout, "the page is in the middle of a navigation").transient()
}

/// The document that a frame holds. Once it has been replaced, calls fail with a transient error.
#[derive(Clone)]
pub struct Document<'a> {
    pub tab: CurrentTab<'a>,
    pub frame: FrameId,
    /// Our isolated world.
    pub world: World,
}

impl<'a> Document<'a> {
    /// Returns the document of a frame, if it has one. The caller holds the state's lock.
    pub fn find(tab: CurrentTab<'a>, state: &State, frame: &FrameId) -> Option<Self> {
        let world = state.frames.get(frame)?.isolated_world.clone()?;
        Some(Self {
            tab,
            frame: frame.clone(),
            world,
        })
    }

    /// Starts a function that `js/isolated/api` exports. `args` is a tuple.
    pub fn send<T>(&self, name: &str, args: impl Serialize) -> ScriptReply<T> {
        self.send_json(name, json!(args)).into()
    }

    fn send_json(&self, name: &str, args: Value) -> Reply<Evaluated> {
        let args = if args.is_null() { json!([]) } else { args };
        self.world.load_scripts_for(&[name]);
        let arguments = json!([{"value": name}, {"value": args}]);
        self.world
            .call("(name, args) => call(name, args)", arguments)
    }

    /// Like [`Self::send`], for a function whose result does not matter.
    pub fn post(&self, name: &str, args: impl Serialize) {
        self.send::<IgnoredAny>(name, args);
    }

    /// Starts a function that takes a node and one more argument.
    pub fn send_node<T>(
        &self,
        name: &str,
        node: &NodeHandle,
        more: impl Serialize,
    ) -> ScriptReply<T> {
        self.world.load_scripts_for(&[name]);
        let arguments = json!([{"value": name}, {"objectId": node.object_id}, {"value": more}]);
        self.world
            .call("(name, ...args) => call(name, args)", arguments)
            .into()
    }

    /// Runs a function that `js/isolated/api` exports, and waits for its value.
    pub fn call<T: DeserializeOwned>(&self, name: &str, args: impl Serialize) -> Result<T> {
        self.wait(&self.send(name, args))
    }

    /// Waits for a reply. The browser holds calls back during a navigation, so a timeout that
    /// falls in one is blamed on it.
    pub fn wait<T: DeserializeOwned>(&self, reply: &ScriptReply<T>) -> Result<T> {
        let lost_tab = || self.tab.state().current_tab().err().map(Err);
        match self.tab.deadline.wait(|| reply.poll().or_else(lost_tab)) {
            Ok(outcome) => outcome,
            Err(timeout) => self.tab.await_navigation().and(Err(timeout)),
        }
    }

    /// Makes one round trip after input, which brings in the events that the page has queued. The
    /// one that matters most is the start of a navigation.
    pub fn flush(&self) -> Result<()> {
        let reply = self.send::<IgnoredAny>("identity", ());
        self.tab
            .deadline
            .wait(|| (reply.poll().is_some() || self.is_leaving()).then_some(()))?;
        self.tab.check_crash()
    }

    /// Returns true if the document has gone or is about to. It may then never answer.
    pub fn is_leaving(&self) -> bool {
        let state = self.tab.state();
        let Some(frame) = state.frames.get(&self.frame) else {
            return true;
        };
        let main_frame = state.frames.get(&frame.tab.main_frame());
        frame
            .isolated_world
            .as_ref()
            .is_none_or(|world| world.id != self.world.id)
            || frame.is_navigating()
            || main_frame.is_none_or(|main| main.is_navigating())
    }

    /// Returns the world in which the page's own scripts run.
    pub fn main_world(&self) -> Result<World> {
        let state = self.tab.state();
        let frame = state.frames.get(&self.frame);
        frame
            .and_then(|frame| frame.main_world.clone())
            .ok_or_else(between_documents)
    }

    /// Starts a function of `js/main/hooks.js`. A frame that may not run scripts has no hooks, and
    /// answers with no value.
    pub fn send_hook(&self, name: &str) -> Result<Reply<Evaluated>> {
        let source = "(name) => window['browse:hooks']?.[name]()";
        Ok(self.main_world()?.call(source, json!([{"value": name}])))
    }

    /// Evaluates in the main world with the console's helpers in scope. Only those can list an
    /// element's listeners.
    pub fn send_console(&self, expression: &'static str) -> Result<Reply<Evaluated>> {
        let world = self.main_world()?;
        Ok(world.session.send(Evaluate {
            include_command_line_a_p_i: Some(true),
            return_by_value: Some(true),
            ..world.evaluate(expression)
        }))
    }

    /// Tells our scripts which elements have click listeners, in time for the next call.
    pub fn find_listeners(&self) {
        drop(self.send_console("window['browse:hooks']?.showListeners(getEventListeners)"));
    }

    /// Returns the protocol's name for an element that our scripts know.
    pub fn node_handle(&self, id: ElementId) -> Result<NodeHandle> {
        let call = self
            .world
            .function_call("(id) => element(id)", json!([{"value": id}]));
        let call = CallFunctionOn {
            return_by_value: false,
            ..call
        };
        let evaluated = self.world.session.call(call, self.tab.deadline)?;
        match (
            evaluated.result["objectId"].as_str(),
            evaluated.exception_details,
        ) {
            (Some(id), None) => Ok(NodeHandle {
                session: self.world.session.clone(),
                object_id: id.into(),
            }),
            _ => Err(between_documents()),
        }
    }

    /// Returns a handle, in one of this document's worlds, to a node that an event has named.
    pub fn resolve_node(&self, backend_node_id: u32, world: &World) -> Result<NodeHandle> {
        let resolve = ResolveNode {
            backend_node_id,
            execution_context_id: world.number,
        };
        let resolved = world.session.call(resolve, self.tab.deadline)?;
        let object_id = resolved.object.object_id.ok_or_else(between_documents)?;
        Ok(NodeHandle {
            session: world.session.clone(),
            object_id,
        })
    }

    /// Returns the document that holds this one's frame, or `None` for the main document.
    pub fn parent(&self) -> Result<Option<Self>> {
        let state = self.tab.state();
        let frame = state
            .frames
            .get(&self.frame)
            .ok_or_else(between_documents)?;
        let Some(parent) = &frame.parent else {
            return Ok(None);
        };
        let parent = Self::find(self.tab, &state, parent).ok_or_else(between_documents)?;
        drop(state);
        parent.adopt_frames()?;
        Ok(Some(parent))
    }

    /// Tells our scripts which frame each iframe element holds, where they do not know yet. They
    /// also learn of the declared shadow roots, which they cannot find by themselves either.
    pub fn adopt_frames(&self) -> Result<()> {
        self.adopt_declared_roots()?;
        let mut owners = Vec::new();
        for frame in self.tab.state().frames.iter() {
            let is_known = frame.adopted_in.as_ref() == Some(&self.world.id);
            if frame.parent.as_ref() == Some(&self.frame) && !is_known {
                let ask = GetFrameOwner {
                    frame_id: frame.id.to_string(),
                };
                owners.push((frame.id.clone(), self.world.session.send(ask)));
            }
        }
        for (child, owner) in owners {
            let owner = owner.wait(self.tab.deadline);
            match owner.and_then(|owner| self.resolve_node(owner.backend_node_id, &self.world)) {
                Ok(node) => drop(self.send_node::<()>("adoptFrame", &node, &child)),
                // The frame has just been removed.
                Err(error) if error.transient => continue,
                Err(error) => return Err(error),
            }
            self.tab
                .state()
                .frames
                .mark_adopted(&child, self.world.id.clone());
        }
        Ok(())
    }

    /// Returns where this document's viewport lies in its parent's.
    pub fn place_in(&self, parent: &Self) -> Result<FramePosition> {
        parent.call("framePlace", (&self.frame,))
    }

    /// Converts a box in this document's viewport to the tab's viewport.
    pub fn rect_in_tab(&self, rect: Rect) -> Result<Rect> {
        let Some(parent) = self.parent()? else {
            return Ok(rect);
        };
        let FramePosition { x, y, scale } = self.place_in(&parent)?;
        parent.rect_in_tab(Rect {
            x: x + rect.x * scale,
            y: y + rect.y * scale,
            width: rect.width * scale,
            height: rect.height * scale,
        })
    }

    /// Converts a point in this document's viewport to the tab's viewport.
    pub fn point_in_tab(&self, Point { x, y }: Point) -> Result<Point> {
        let Rect { x, y, .. } = self.rect_in_tab(Rect {
            x,
            y,
            width: 0.0,
            height: 0.0,
        })?;
        Ok(Point { x, y })
    }
}
