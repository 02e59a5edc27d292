//! Runs the caller's JavaScript in the main world, among the page's own scripts.

use serde::Deserialize;
use serde_json::{Value, json};

use super::non_json::{self, NonJson};
use super::run_code;
use crate::cdp::commands::{CallFunctionOn, CompileScript, DescribeNode, Evaluate};
use crate::cdp::protocol::Runtime::ReleaseObjectGroup;
use crate::cdp::replies::Evaluated;
use crate::cdp::{Reply, repair_surrogates};
use crate::error::{Cause, Code, Error, Result, shorten};
use crate::formats::console::exception_message;
use crate::page::bundle::FINISH_EVAL;
use crate::page::runtime::current_tab::CurrentTab;
use crate::page::runtime::document::NodeHandle;
use crate::page::tabs::hung_script::stop_if_hung;
use crate::page::target::parse::Target;
use crate::page::target::resolve::Targets;
use crate::page::world::World;

/// The group that keeps a script's result alive until it has been converted to JSON.
const OBJECT_GROUP: &str = "browse-eval";

/// Where a script runs.
struct Scope {
    world: World,
    /// The element that is passed to the script, if that is a function.
    element: Option<NodeHandle>,
}

/// What is wanted of a script's result.
#[derive(Clone, Copy, PartialEq)]
enum ResultAs {
    Json,
    /// Only whether it is truthy.
    Condition,
}

/// What `finish-eval.js` makes of a script's result.
#[derive(Default, Deserialize)]
#[serde(default, rename_all = "camelCase")]
struct Finished {
    value: Value,
    non_json: Option<NonJson>,
}

#[derive(Clone, Copy)]
pub struct Scripts<'a> {
    pub tab: CurrentTab<'a>,
    pub targets: Targets<'a>,
}

impl Scripts<'_> {
    /// Runs an expression, statements or a function once, and returns its result as JSON.
    pub fn eval(&self, source: &str, target: Option<&Target>) -> Result<Value> {
        let scope = self.tab.retry(|| {
            self.tab.begin_action(None)?;
            self.scope(target)
        })?;
        self.tab.mark_cause();
        match self.run(source, &scope, ResultAs::Json) {
            Err(error) if error.transient => {
                let message = format!("the script did not finish: {error}");
                Err(Error::new(Code::ScriptError, message)
                    .hint("The page may have navigated while it ran."))
            }
            outcome => outcome,
        }
    }

    /// Waits until a script's result is truthy. A script that throws is tried again, unless it has
    /// a syntax error.
    pub fn wait_for_script(&self, source: &str) -> Result<()> {
        let unmet = format!("{} is not true", shorten(source, 200));
        self.tab.until(&unmet, || {
            match self.run(source, &self.scope(None)?, ResultAs::Condition) {
                Ok(is_truthy) => Ok(is_truthy == true),
                Err(error)
                    if error.code == Code::ScriptError
                        && error.cause != Some(Cause::ScriptSyntax) =>
                {
                    let error = Error {
                        code: Code::Timeout,
                        ..error
                    };
                    Err(error.context("the condition throws an error").transient())
                }
                Err(error) => Err(error),
            }
        })
    }

    /// Runs Playwright code against the current tab, and returns its result as JSON.
    pub fn run_playwright(&self, code: &str) -> Result<Value> {
        run_code::run(self.tab, code)
    }

    /// Returns the main world of the target's document, or of the main document without a target.
    fn scope(&self, target: Option<&Target>) -> Result<Scope> {
        let Some(target) = target else {
            let world = self.tab.main_document()?.main_world()?;
            return Ok(Scope {
                world,
                element: None,
            });
        };
        let element = self.targets.require(target)?;
        let world = element.document.main_world()?;
        // A handle belongs to one world, so the node is carried over by its backend id.
        let isolated = element.document.node_handle(element.id)?;
        let describe = DescribeNode {
            object_id: isolated.object_id.clone(),
        };
        let node = world.session.call(describe, self.tab.deadline)?.node;
        let handle = element
            .document
            .resolve_node(node.backend_node_id, &world)?;
        Ok(Scope {
            world,
            element: Some(handle),
        })
    }

    /// Wraps the source as an expression, a function's body or a block, whichever it parses as.
    /// That is decided by compiling alone, so the source never runs twice.
    fn wrap(&self, source: &str, world: &World) -> Result<String> {
        let compile = |expression: String| {
            world.session.send(CompileScript {
                expression,
                source_u_r_l: "",
                persist_script: false,
            })
        };
        let bare = source.trim_end().trim_end_matches(';');
        // In a block, `await` is a syntax error too, which would be mistaken for a `return`'s.
        let without_await = source.replace("await ", " ").replace("await(", "(");
        let as_expression = compile(format!("async () => ({bare}\n)"));
        let as_body = compile(format!("async () => {{{source}\n}}"));
        let as_block = compile(format!("{{{without_await}\n}}"));

        let deadline = self.tab.deadline;
        if as_expression.wait(deadline)?.exception_details.is_none() {
            return Ok(format!("({bare}\n)"));
        }
        if let Some(details) = as_body.wait(deadline)?.exception_details {
            return Err(script_error(&details).caused_by(Cause::ScriptSyntax));
        }
        if as_block.wait(deadline)?.exception_details.is_some() && source.contains("return") {
            return Ok(format!("(async () => {{{source}\n}})()"));
        }
        // A block keeps its declarations from clashing with the page's.
        Ok(format!("{{{source}\n}}"))
    }

    fn run(&self, source: &str, scope: &Scope, wanted: ResultAs) -> Result<Value> {
        let world = &scope.world;
        let evaluate = Evaluate {
            object_group: Some(OBJECT_GROUP),
            repl_mode: Some(true),
            user_gesture: Some(true),
            ..world.evaluate(self.wrap(source, world)?)
        };
        let result = self.await_result(&world.session.send(evaluate), world, wanted)?;
        // A primitive needs no second call, which a navigation that the script began would delay.
        if result["objectId"].is_null() && wanted == ResultAs::Json {
            if let Some(name @ ("NaN" | "Infinity" | "-Infinity")) =
                result["unserializableValue"].as_str()
            {
                self.tab.warn(non_json::whole_result_warning(name));
            }
            return Ok(primitive_to_json(result));
        }
        self.finish(result, scope, wanted)
    }

    /// Converts a script's result to JSON in the page. A function is called first, and a promise
    /// is awaited.
    fn finish(&self, result: Value, scope: &Scope, wanted: ResultAs) -> Result<Value> {
        let session = &scope.world.session;
        let element = match &scope.element {
            Some(element) => json!({"objectId": element.object_id}),
            None => json!({}),
        };
        let arguments =
            json!([call_argument(result), element, {"value": wanted == ResultAs::Condition}]);
        let call = CallFunctionOn {
            return_by_value: false,
            user_gesture: Some(true),
            ..scope.world.function_call(FINISH_EVAL, arguments)
        };
        let finished = self.await_result(&session.send(call), &scope.world, wanted);
        session.post(ReleaseObjectGroup {
            object_group: OBJECT_GROUP.into(),
        });
        let finished = finished?;
        let json = repair_surrogates(finished["value"].as_str().unwrap_or("{}"));
        let finished: Finished = serde_json::from_str(&json).map_err(|cause| {
            Error::new(
                Code::ScriptError,
                format!("its result is not usable as JSON: {cause}"),
            )
        })?;
        if let Some(non_json) = finished.non_json {
            self.tab.warn(non_json.warning());
        }
        Ok(finished.value)
    }

    /// Waits for a script to end, and returns its result as the protocol's `RemoteObject`. A
    /// script that outlasts the wait is stopped, or it would keep every later step from the page.
    fn await_result(
        &self,
        reply: &Reply<Evaluated>,
        world: &World,
        wanted: ResultAs,
    ) -> Result<Value> {
        let unfinished = || {
            Error::new(Code::Timeout, "the script has not finished")
                .hint("It may loop, or await something that never comes.")
        };
        let waited = self.tab.watch(unfinished, |_| reply.poll());
        if let Err(error) = &waited
            && matches!(error.code, Code::Timeout | Code::Interrupted)
            && !stop_if_hung(self.tab, &world.session)
            && wanted == ResultAs::Json
            && reply.poll().is_none()
        {
            self.tab.warn(
                "The script is awaiting something, and may go on until its page is left or reloaded",
            );
        }
        let evaluated = waited??;
        match evaluated.exception_details {
            Some(details) => Err(script_error(&details)),
            None => Ok(evaluated.result),
        }
    }
}

/// Returns the error for the protocol's `ExceptionDetails`.
fn script_error(details: &Value) -> Error {
    Error::new(
        Code::ScriptError,
        shorten(&exception_message(details), 1000),
    )
}

/// Converts the protocol's `RemoteObject` to its `CallArgument`.
fn call_argument(mut object: Value) -> Value {
    if let Some(fields) = object.as_object_mut() {
        fields
            .retain(|key, _| matches!(key.as_str(), "objectId" | "value" | "unserializableValue"));
    }
    object
}

/// Converts a primitive `RemoteObject` to JSON, which has no `undefined`, `NaN` or big integers.
/// A big integer becomes a string, and the others become null.
fn primitive_to_json(mut object: Value) -> Value {
    match object["unserializableValue"].as_str() {
        Some("-0") => 0.into(),
        Some(big) if big.ends_with('n') => big.trim_end_matches('n').into(),
        _ => object["value"].take(),
    }
}
