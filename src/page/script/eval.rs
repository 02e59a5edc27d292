//! Runs the caller's JavaScript among the page's own.

use serde_json::{Value, json};

use crate::cdp::protocol::Runtime::ReleaseObjectGroup;
use crate::cdp::{Reply, method, repair_surrogates};
use crate::error::{Code, Error, Result, shorten};
use crate::page::runtime::document::{Evaluated, Handle};
use crate::page::state::World;
use crate::page::state::console;
use crate::page::{Page, Target};

const GROUP: &str = "browse-eval";

method!(Evaluate = "Runtime.evaluate" {
    expression: String, unique_context_id: String, object_group: &'static str, repl_mode: bool, user_gesture: bool,
} -> Evaluated);
method!(Compile = "Runtime.compileScript" { expression: String, source_u_r_l: &'static str, persist_script: bool } -> Value);
method!(Finish = "Runtime.callFunctionOn" {
    function_declaration: &'static str, unique_context_id: String, arguments: Value, await_promise: bool, user_gesture: bool,
} -> Evaluated);
method!(Describe = "DOM.describeNode" { object_id: String } -> Value);

/// The first line of an exception, as the console would show it.
pub(in crate::page) fn exception_message(details: &Value) -> String {
    let thrown = &details["exception"];
    // Only an error's description says more than its class.
    if thrown["preview"].is_object() && matches!(thrown["subtype"].as_str(), None | Some("array")) {
        let class = thrown["className"]
            .as_str()
            .filter(|class| !["Object", "Array"].contains(class));
        return class.map(|class| format!("{class} ")).unwrap_or_default() + &console::show(thrown);
    }
    let value = Some(&thrown["value"])
        .filter(|value| !value.is_null())
        .map(|value| value.as_str().map_or_else(|| value.to_string(), Into::into));
    let text = thrown["description"]
        .as_str()
        .map(str::to_owned)
        .or(value)
        .or(details["text"].as_str().map(Into::into))
        .unwrap_or_default();
    text.split("\n    at ")
        .next()
        .unwrap_or_default()
        .to_owned()
}

fn thrown(details: &Value) -> Error {
    Error::new(
        Code::ScriptError,
        shorten(&exception_message(details), 1000),
    )
}

impl Page<'_> {
    /// Runs an expression, statements or a function once, and gives its result as JSON.
    pub fn eval(&self, source: &str, target: Option<&Target>) -> Result<Value> {
        let (world, element) = self.retry(|| {
            self.begin_action(None)?;
            self.script_scope(target)
        })?;
        self.mark_cause();
        self.run_script(source, &world, element.as_ref(), false)
            .map_err(|error| match error.transient {
                true => Error::new(
                    Code::ScriptError,
                    format!("the script did not finish: {error}"),
                )
                .hint("The page may have navigated while it ran."),
                false => error,
            })
    }

    /// Waits until a script's result is truthy. What it throws meanwhile is only a reason to go on waiting.
    pub fn wait_for_script(&self, source: &str) -> Result<()> {
        self.until(&format!("{} is not true", shorten(source, 200)), || {
            let (world, _) = self.script_scope(None)?;
            match self.run_script(source, &world, None, true) {
                Err(error)
                    if error.code == Code::ScriptError
                        && !(error.cause == Some(crate::error::Cause::ScriptSyntax)) =>
                {
                    Err(Error {
                        code: Code::Timeout,
                        ..error
                    }
                    .context("the condition throws")
                    .transient())
                }
                outcome => outcome.map(|truthy| truthy == true),
            }
        })
    }

    /// The page's world that holds the target, and the target in it.
    fn script_scope(&self, target: Option<&Target>) -> Result<(World, Option<Handle>)> {
        let Some(target) = target else {
            return Ok((self.main_document()?.main_world()?, None));
        };
        let element = self.require(target)?;
        let (world, ours) = (
            element.document.main_world()?,
            element.document.handle(element.id)?,
        );
        let described = world.session.call(
            Describe {
                object_id: ours.object_id.clone(),
            },
            self.deadline,
        )?;
        let node = described["node"]["backendNodeId"]
            .as_u64()
            .unwrap_or_default() as u32;
        let theirs = element.document.resolve(node, &world)?;
        Ok((world, Some(theirs)))
    }

    /// Settles how to read the source before any of it runs, so that it never runs twice.
    fn wrap(&self, source: &str, world: &World) -> Result<String> {
        let bare = source.trim_end().trim_end_matches(';');
        // Outside a function `await` is a fault too, and would hide the one that a `return` is.
        let unawaited = source.replace("await ", " ").replace("await(", "(");
        let checks = [
            format!("async () => ({bare}\n)"),
            format!("async () => {{{source}\n}}"),
            format!("{{{unawaited}\n}}"),
        ];
        let replies = checks.map(|expression| {
            world.session.send(Compile {
                expression,
                source_u_r_l: "",
                persist_script: false,
            })
        });
        let [expression, body, block] =
            replies.map(|reply| Ok(reply.wait(self.deadline)?.get("exceptionDetails").cloned()));
        match (expression?, body?, block?) {
            (None, ..) => Ok(format!("({bare}\n)")),
            (_, Some(fault), _) => Err(thrown(&fault).caused_by(crate::error::Cause::ScriptSyntax)),
            (_, None, Some(_)) if source.contains("return") => {
                Ok(format!("(async () => {{{source}\n}})()"))
            }
            // A block keeps its declarations from clashing with the page's.
            _ => Ok(format!("{{{source}\n}}")),
        }
    }

    fn run_script(
        &self,
        source: &str,
        world: &World,
        element: Option<&Handle>,
        as_condition: bool,
    ) -> Result<Value> {
        let wait = |reply: Reply<Evaluated>| {
            let unfinished = || {
                Error::new(Code::Timeout, "the script has not finished")
                    .hint("It may loop, or await something that never comes.")
            };
            let evaluated = self.watch(unfinished, |_| reply.poll())??;
            evaluated
                .exception_details
                .map_or(Ok(evaluated.result), |details| Err(thrown(&details)))
        };
        let (session, context) = (&world.session, || world.unique_id.clone());
        let expression = self.wrap(source, world)?;
        let mut result = wait(session.send(Evaluate {
            expression,
            unique_context_id: context(),
            object_group: GROUP,
            repl_mode: true,
            user_gesture: true,
        }))?;
        // A plain value needs no second call, which a navigation that the script began would hold up.
        if result["objectId"].is_null() && !as_condition {
            return Ok(plain_value(result));
        }
        if let Some(fields) = result.as_object_mut() {
            fields.retain(|key, _| {
                ["objectId", "value", "unserializableValue"].contains(&key.as_str())
            });
        }
        let element = element.map_or(json!({}), |element| json!({"objectId": element.object_id}));
        let arguments = json!([result, element, {"value": as_condition}]);
        let function_declaration = crate::page::bundle::FINISH_EVAL;
        let finished = wait(session.send(Finish {
            function_declaration,
            unique_context_id: context(),
            arguments,
            await_promise: true,
            user_gesture: true,
        }));
        session.post(ReleaseObjectGroup {
            object_group: GROUP.into(),
        });
        let finished = finished?;
        serde_json::from_str(&repair_surrogates(
            finished["value"].as_str().unwrap_or("null"),
        ))
        .map_err(|cause| {
            Error::new(
                Code::ScriptError,
                format!("its result is not usable as JSON: {cause}"),
            )
        })
    }
}

/// JSON has no `undefined`, `NaN` or big integers.
fn plain_value(mut result: Value) -> Value {
    match result["unserializableValue"].as_str() {
        Some("-0") => 0.into(),
        Some(big) if big.ends_with('n') => big.trim_end_matches('n').into(),
        _ => result["value"].take(),
    }
}
