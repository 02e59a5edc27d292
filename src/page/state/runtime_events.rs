//! Applies the `Runtime` domain's events: worlds, the console, and the reports of our scripts.

use serde::Deserialize;
use serde_json::Value;
use tracing::debug;

use super::State;
use super::journal::Effect;
use super::tabs::AttachedTarget;
use crate::cdp::{Event, FrameId, WorldId, repair_surrogates};
use crate::error::shorten;
use crate::formats::console::{Message, exception_message};
use crate::page::world::{ISOLATED_WORLD, REPORT_BINDING, World};

/// The parameters of `Runtime.executionContextCreated`.
#[derive(Deserialize)]
struct WorldCreated {
    context: WorldInfo,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorldInfo {
    id: u32,
    unique_id: WorldId,
    name: String,
    /// A worker's world has none.
    aux_data: Option<WorldOwner>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorldOwner {
    frame_id: Option<FrameId>,
    #[serde(default)]
    is_default: bool,
}

/// The parameters of `Runtime.executionContextDestroyed`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WorldDestroyed {
    execution_context_unique_id: WorldId,
}

/// The parameters of `Runtime.bindingCalled`.
#[derive(Deserialize)]
struct BindingCall {
    name: String,
    payload: String,
}

/// What our isolated world reports through its binding.
#[derive(Deserialize)]
#[serde(tag = "kind", rename_all = "lowercase")]
enum ScriptReport {
    /// A guarded gesture has reached its target.
    Input,
    /// A link with the `download` attribute was followed.
    Download,
    /// The page has shown an alert, a status, a validation message or a modal.
    Announced { text: String },
}

impl State {
    pub(super) fn on_runtime_event(
        &mut self,
        event: &Event<'_>,
        source: &AttachedTarget,
    ) -> Option<()> {
        match event.method {
            "Runtime.executionContextCreated" => {
                self.on_world_created(event.decode::<WorldCreated>()?.context, source)?;
            }
            "Runtime.executionContextDestroyed" => {
                let gone = event
                    .decode::<WorldDestroyed>()?
                    .execution_context_unique_id;
                self.frames.remove_worlds(|world| world.id == gone);
            }
            "Runtime.executionContextsCleared" => {
                self.frames
                    .remove_worlds(|world| world.session == source.session);
            }
            "Runtime.consoleAPICalled" => {
                self.add_message(Message::from_console_call(&event.decode()?)?);
            }
            "Runtime.exceptionThrown" => {
                let thrown: Value = event.decode()?;
                self.add_message(Message::from_exception(&thrown));
                let message = exception_message(&thrown["exceptionDetails"]);
                self.journal.add(Effect::PageError(shorten(&message, 300)));
            }
            "Runtime.bindingCalled" => self.on_binding_call(&event.decode()?),
            _ => {}
        }
        Some(())
    }

    /// Adds a message to the console. A trace needs the time of each repeat, so it keeps them all.
    fn add_message(&mut self, message: Message) {
        if self.trace_frames.is_some() {
            self.console.add(message);
        } else {
            self.console.add_or_count(message);
        }
    }

    fn on_world_created(&mut self, info: WorldInfo, source: &AttachedTarget) -> Option<()> {
        let owner = info.aux_data?;
        let frame_id = owner.frame_id?;
        let world = World::new(source.session.clone(), info.unique_id, info.id);
        if owner.is_default {
            self.frames.set_main_world(&frame_id, &source.tab, world);
        } else if info.name == ISOLATED_WORLD {
            // The scripts that the call will need can travel while the page loads.
            if let Some(frame) = self.frames.get(&frame_id)
                && frame.parent.is_none()
                && frame.navigation_count > 0
            {
                world.load_scripts_for(&self.first_use.functions());
            }
            self.frames
                .set_isolated_world(&frame_id, &source.tab, world);
        }
        Some(())
    }

    fn on_binding_call(&mut self, call: &BindingCall) {
        if call.name != REPORT_BINDING {
            return;
        }
        match serde_json::from_str(&repair_surrogates(&call.payload)) {
            Ok(ScriptReport::Input) => self.input.set_landed(true),
            Ok(ScriptReport::Download) => self.downloads.expect_from_link(),
            Ok(ScriptReport::Announced { text }) => self.journal.add(Effect::Announced(text)),
            Err(cause) => debug!("a report from a page script does not decode: {cause}"),
        }
    }
}
