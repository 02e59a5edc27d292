//! Calls into the scripts of one frame's document. Values travel as arguments, never as source.

use std::marker::PhantomData;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::cdp::protocol::DOM::GetFrameOwner;
use crate::cdp::{Done, Reply, method, repair_surrogates};
use crate::error::{Code, Error, Result, shorten};
use crate::page::Page;
use crate::page::state::{State, World};

method!(Call = "Runtime.callFunctionOn" {
    function_declaration: &'static str, unique_context_id: String, arguments: Value, await_promise: bool, return_by_value: bool,
} -> Evaluated);
method!(Console = "Runtime.evaluate" {
    expression: &'static str, unique_context_id: String, include_command_line_a_p_i: bool, return_by_value: bool,
} -> Evaluated);
method!(Resolve = "DOM.resolveNode" { backend_node_id: u32, execution_context_id: u32 } -> Value);
method!(Release = "Runtime.releaseObject" { object_id: String } -> Done);

/// How long a child frame may take to show that it is alive.
const FRAME_PATIENCE: Duration = Duration::from_secs(2);

/// The outcome of running script.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub(in crate::page) struct Evaluated {
    pub result: Value,
    pub exception_details: Option<Value>,
}

/// What `call` in `call.js` returns.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Envelope<T> {
    Value(T),
    Refusal(Refusal),
}

#[derive(Deserialize)]
struct Refusal {
    code: Code,
    message: String,
    hint: Option<String>,
    #[serde(default)]
    permanent: bool,
    cause: Option<crate::error::Cause>,
}

/// The answer of a page script, once it comes.
pub(in crate::page) struct Answer<T> {
    reply: Reply<Evaluated>,
    decoded: PhantomData<T>,
}

impl<T: DeserializeOwned> Answer<T> {
    pub fn poll(&self) -> Option<Result<T>> {
        self.reply.poll().map(|outcome| {
            let evaluated = outcome?;
            let internal = |cause: String| {
                Error::new(
                    Code::Internal,
                    format!("a script of browse failed in the page: {cause}"),
                )
            };
            if let Some(exception) = &evaluated.exception_details {
                return Err(internal(crate::page::script::eval::exception_message(
                    exception,
                )));
            }
            let json = repair_surrogates(evaluated.result["value"].as_str().unwrap_or_default());
            match serde_json::from_str(&json).map_err(|cause| internal(cause.to_string()))? {
                Envelope::Value(value) => Ok(value),
                Envelope::Refusal(Refusal {
                    code,
                    message,
                    hint,
                    permanent,
                    cause,
                }) => Err(Error {
                    code,
                    message,
                    hint,
                    details: Box::default(),
                    cause,
                    transient: !permanent,
                }),
            }
        })
    }
}

/// The document that a frame holds now. Calls to it fail, as transient, once it has been replaced.
#[derive(Clone)]
pub(in crate::page) struct Document<'a> {
    pub page: Page<'a>,
    pub frame: String,
    pub world: World,
}

/// A node that the protocol can name, for as long as this lives.
pub(in crate::page) struct Handle {
    world: World,
    pub object_id: String,
}

impl Drop for Handle {
    fn drop(&mut self) {
        self.world.session.post(Release {
            object_id: self.object_id.clone(),
        });
    }
}

pub(in crate::page) fn replaced() -> Error {
    Error::new(Code::Timeout, "the page is between two documents").transient()
}

impl<'a> Page<'a> {
    fn document_in(&self, state: &State, frame: &str) -> Option<Document<'a>> {
        Some(Document {
            page: *self,
            frame: frame.into(),
            world: state.frames.get(frame)?.world.clone()?,
        })
    }

    pub(in crate::page) fn document(&self, frame: &str) -> Result<Document<'a>> {
        self.document_in(&self.state(), frame).ok_or_else(replaced)
    }

    /// The current tab's document, once no navigation is about to replace it.
    pub(in crate::page) fn main_document(&self) -> Result<Document<'a>> {
        self.await_navigation()?;
        self.state().script_blank_page();
        self.watch(replaced, |state| self.document_in(state, &state.current))
    }

    /// Reads from a child frame. One that is empty, is being replaced or has hung gives nothing, and does not fail the page.
    pub(in crate::page) fn in_frame<T>(
        &self,
        frame: &str,
        read: impl FnOnce(&Document<'a>) -> Result<T>,
    ) -> Result<Option<T>> {
        let Ok(document) = self.document(frame) else {
            return Ok(None);
        };
        let answer = document.send::<Value>("identity", ());
        if self
            .deadline
            .wait_at_most(FRAME_PATIENCE.min(self.deadline.remaining() / 2), || {
                answer.poll()
            })?
            .is_none()
        {
            let url = self
                .state()
                .frames
                .get(frame)
                .map(|frame| shorten(&frame.url, 200));
            self.warn(format!(
                "The frame {} is not responding and was left out",
                url.unwrap_or_default()
            ));
            return Ok(None);
        }
        match read(&document) {
            Err(error) if error.transient => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// Loads the frames that wait to be scrolled to, since what is sought may be in one.
    pub(in crate::page) fn wake_lazy_frames(&self) {
        const WAKE: &str = "() => document.querySelectorAll('iframe[loading=lazy]').forEach((frame) => { frame.loading = 'eager' })";
        let state = self.state();
        let unloaded = state
            .frames
            .values()
            .filter(|frame| frame.tab == state.current && frame.visits == 0);
        for world in
            unloaded.filter_map(|frame| state.frames.get(frame.parent.as_ref()?)?.world.as_ref())
        {
            drop(call(world, WAKE, json!([]), true));
        }
    }

    /// Every document of the current tab, the main one first.
    pub(in crate::page) fn documents(&self) -> Vec<Document<'a>> {
        let state = self.state();
        let frames = state
            .frames
            .iter()
            .filter(|(_, frame)| frame.tab == state.current);
        let mut documents: Vec<_> = frames
            .filter_map(|(id, _)| self.document_in(&state, id))
            .collect();
        documents.sort_by_key(|document| document.frame != state.current);
        documents
    }
}

impl<'a> Document<'a> {
    /// Starts a function that `call.js` or `api.js` lists. `args` is a tuple.
    pub fn send<T>(&self, name: &str, args: impl Serialize) -> Answer<T> {
        let args = Some(json!(args))
            .filter(Value::is_array)
            .unwrap_or_else(|| json!([]));
        self.world.load_for(name);
        let reply = call(
            &self.world,
            "(name, args) => call(name, args)",
            json!([{"value": name}, {"value": args}]),
            true,
        );
        Answer {
            reply,
            decoded: PhantomData,
        }
    }

    pub fn call<T: DeserializeOwned>(&self, name: &str, args: impl Serialize) -> Result<T> {
        self.wait(&self.send(name, args))
    }

    /// The browser holds back calls while a navigation is under way, so that is what a timeout blames.
    pub fn wait<T: DeserializeOwned>(&self, answer: &Answer<T>) -> Result<T> {
        let outcome = self.page.deadline.wait(|| {
            answer
                .poll()
                .or_else(|| self.page.state().tab().err().map(Err))
        });
        outcome.map_err(|error| self.page.await_navigation().err().unwrap_or(error))?
    }

    /// Starts a function that takes a node, with one further argument.
    pub fn send_node<T>(&self, name: &str, node: &Handle, more: impl Serialize) -> Answer<T> {
        let arguments = json!([{"value": name}, {"objectId": node.object_id}, {"value": more}]);
        self.world.load_for(name);
        Answer {
            reply: call(
                &self.world,
                "(name, ...args) => call(name, args)",
                arguments,
                true,
            ),
            decoded: PhantomData,
        }
    }

    pub fn main_world(&self) -> Result<World> {
        self.page
            .state()
            .frames
            .get(&self.frame)
            .and_then(|frame| frame.main_world.clone())
            .ok_or_else(replaced)
    }

    /// Starts a function of `hooks.js`. A frame that may run no script has none, and answers with no value.
    pub fn send_hook(&self, name: &str) -> Result<Reply<Evaluated>> {
        Ok(call(
            &self.main_world()?,
            "(name) => window[Symbol.for('browse')]?.[name]()",
            json!([{"value": name}]),
            true,
        ))
    }

    /// Evaluates with the console's helpers in scope, the only way to list an element's listeners from script.
    pub fn send_console(&self, expression: &'static str) -> Result<Reply<Evaluated>> {
        let World {
            session, unique_id, ..
        } = self.main_world()?;
        Ok(session.send(Console {
            expression,
            unique_context_id: unique_id,
            include_command_line_a_p_i: true,
            return_by_value: true,
        }))
    }

    /// Makes the next call know which elements have click listeners. A session answers in order, so nothing waits for this.
    pub fn find_listeners(&self) {
        drop(self.send_console("window[Symbol.for('browse')]?.showListeners(getEventListeners)"));
    }

    /// The element with one of our ids, as the protocol names it.
    pub fn handle(&self, id: u32) -> Result<Handle> {
        let evaluated = call(
            &self.world,
            "(id) => element(id)",
            json!([{"value": id}]),
            false,
        )
        .wait(self.page.deadline)?;
        let object_id = evaluated.result["objectId"]
            .as_str()
            .filter(|_| evaluated.exception_details.is_none())
            .ok_or_else(replaced)?;
        Ok(Handle {
            world: self.world.clone(),
            object_id: object_id.into(),
        })
    }

    /// A node that the protocol has named, in one of this document's worlds.
    pub fn resolve(&self, backend_node_id: u32, world: &World) -> Result<Handle> {
        let resolved = world.session.call(
            Resolve {
                backend_node_id,
                execution_context_id: world.id,
            },
            self.page.deadline,
        )?;
        Ok(Handle {
            world: world.clone(),
            object_id: resolved["object"]["objectId"]
                .as_str()
                .ok_or_else(replaced)?
                .into(),
        })
    }

    pub fn parent(&self) -> Result<Option<Document<'a>>> {
        let parent = self
            .page
            .state()
            .frames
            .get(&self.frame)
            .ok_or_else(replaced)?
            .parent
            .clone();
        let parent = parent
            .map(|parent| self.page.document(&parent))
            .transpose()?;
        parent.as_ref().map(Document::adopt_frames).transpose()?;
        Ok(parent)
    }

    /// Tells the scripts which frame each iframe element holds. It costs nothing where they know already.
    pub fn adopt_frames(&self) -> Result<()> {
        let here = Some(&self.world.unique_id);
        let state = self.page.state();
        let children = state.frames.iter().filter(|(_, frame)| {
            frame.parent.as_ref() == Some(&self.frame) && frame.adopted_in.as_ref() != here
        });
        let owners: Vec<_> = children
            .map(|(id, _)| {
                (
                    id.clone(),
                    self.world.session.send(GetFrameOwner {
                        frame_id: id.clone(),
                    }),
                )
            })
            .collect();
        drop(state);
        for (child, owner) in owners {
            let node = owner
                .wait(self.page.deadline)
                .and_then(|owner| self.resolve(owner.backend_node_id, &self.world));
            match node {
                Ok(node) => drop(self.send_node::<()>("adoptFrame", &node, &child)),
                // The frame has just been removed.
                Err(error) if error.transient => continue,
                Err(error) => return Err(error),
            }
            self.page
                .state()
                .frames
                .entry(child)
                .and_modify(|frame| frame.adopted_in = here.cloned());
        }
        Ok(())
    }
}

fn call(
    world: &World,
    function_declaration: &'static str,
    arguments: Value,
    return_by_value: bool,
) -> Reply<Evaluated> {
    let unique_context_id = world.unique_id.clone();
    world.session.send(Call {
        function_declaration,
        unique_context_id,
        arguments,
        await_promise: true,
        return_by_value,
    })
}

method!(Load = "Runtime.evaluate" { expression: &'static str, unique_context_id: String, silent: bool } -> Done);

impl World {
    /// Sends what a function needs. A session runs commands in order, so nothing waits for this.
    pub fn load_for(&self, function: &str) {
        let mut loaded = crate::deadline::lock(&self.loaded);
        for part in crate::page::bundle::parts_for(function)
            .into_iter()
            .skip(*loaded)
        {
            // A world that has the part from an earlier attachment refuses it whole.
            self.session.post(Load {
                expression: part,
                unique_context_id: self.unique_id.clone(),
                silent: true,
            });
            *loaded += 1;
        }
    }
}
