//! JavaScript execution contexts, which the protocol calls worlds.
//!
//! Each document has two that we use. The page's scripts run in its main world. Ours run in an
//! isolated world, which shares the DOM but which the page can neither see nor change.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::Value;

use super::bundle::LoadedParts;
use crate::cdp::commands::{CallFunctionOn, Evaluate};
use crate::cdp::replies::Evaluated;
use crate::cdp::{Reply, Session, WorldId};
use crate::deadline::lock;

/// The name of our isolated world. The world outlasts an attachment, so each version has its own.
pub const ISOLATED_WORLD: &str = concat!("browse ", env!("CARGO_PKG_VERSION"));

/// The function through which the isolated world reports to us.
pub const REPORT_BINDING: &str = "browseReport";

#[derive(Clone)]
pub struct World {
    pub session: Session,
    pub id: WorldId,
    /// The id that older commands take, which is unique only within one process.
    pub number: u32,
    loaded_parts: Arc<Mutex<LoadedParts>>,
    /// The document has been searched for the closed shadow roots that its HTML declares.
    knows_declared_roots: Arc<AtomicBool>,
}

impl World {
    pub fn new(session: Session, id: WorldId, number: u32) -> Self {
        Self {
            session,
            id,
            number,
            loaded_parts: Arc::default(),
            knows_declared_roots: Arc::default(),
        }
    }

    pub fn knows_declared_roots(&self) -> bool {
        self.knows_declared_roots.load(Ordering::Relaxed)
    }

    pub fn set_knows_declared_roots(&self) {
        self.knows_declared_roots.store(true, Ordering::Relaxed);
    }

    /// Sends the scripts that some functions need. Nothing waits for them, because a session runs its
    /// commands in order. A world that has them from an earlier attachment ignores them.
    pub fn load_scripts_for(&self, functions: &[&str]) {
        let mut loaded = lock(&self.loaded_parts);
        let script: String = functions.iter().map(|it| loaded.load(it)).collect();
        if !script.is_empty() {
            // The last expression keeps the browser from describing a part in its reply.
            self.session.post(Evaluate {
                silent: Some(true),
                ..self.evaluate(script + "0")
            });
        }
    }

    /// Returns the command that evaluates an expression in this world.
    pub fn evaluate(&self, expression: impl Into<String>) -> Evaluate {
        Evaluate {
            unique_context_id: Some(self.id.clone()),
            ..Evaluate::new(expression)
        }
    }

    /// Returns the command that calls a function in this world and awaits its value. `arguments`
    /// is an array of the protocol's `CallArgument`.
    pub fn function_call(&self, source: &'static str, arguments: Value) -> CallFunctionOn {
        CallFunctionOn {
            function_declaration: source,
            unique_context_id: Some(self.id.clone()),
            object_id: None,
            arguments,
            await_promise: true,
            return_by_value: true,
            user_gesture: None,
        }
    }

    /// Sends [`Self::function_call`].
    pub fn call(&self, source: &'static str, arguments: Value) -> Reply<Evaluated> {
        self.session.send(self.function_call(source, arguments))
    }
}
