//! Decodes what a script in the page returns or throws.

use std::borrow::Cow;
use std::marker::PhantomData;

use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::browser::version::OLDEST_SUPPORTED;
use crate::cdp::replies::Evaluated;
use crate::cdp::{Reply, repair_surrogates};
use crate::error::{Cause, Code, Error, Result};
use crate::formats::console::exception_message;

/// What `call` in `js/isolated/call.js` returns.
#[derive(Deserialize)]
#[serde(rename_all = "lowercase")]
enum Envelope<T> {
    Value(T),
    Refusal(Refusal),
}

/// Why a script cannot do what it was asked, such as that the element is covered.
#[derive(Deserialize)]
struct Refusal {
    code: Code,
    message: String,
    hint: Option<String>,
    /// Trying again would not help.
    #[serde(default)]
    permanent: bool,
    cause: Option<Cause>,
}

/// The reply of one of our functions in the isolated world, which may not have come yet.
pub struct ScriptReply<T> {
    reply: Reply<Evaluated>,
    decoded: PhantomData<T>,
}

impl<T> From<Reply<Evaluated>> for ScriptReply<T> {
    fn from(reply: Reply<Evaluated>) -> Self {
        Self {
            reply,
            decoded: PhantomData,
        }
    }
}

impl<T: DeserializeOwned> ScriptReply<T> {
    pub fn poll(&self) -> Option<Result<T>> {
        Some(self.reply.poll()?.and_then(decode))
    }
}

fn decode<T: DeserializeOwned>(evaluated: Evaluated) -> Result<T> {
    let json = returned_text(&evaluated)?;
    match serde_json::from_str(&json).map_err(|cause| script_fault(&cause.to_string()))? {
        Envelope::Value(value) => Ok(value),
        Envelope::Refusal(refusal) => Err(refusal.into_error()),
    }
}

fn returned_text(evaluated: &Evaluated) -> Result<Cow<'_, str>> {
    if let Some(exception) = &evaluated.exception_details {
        return Err(script_fault(&exception_message(exception)));
    }
    Ok(repair_surrogates(
        evaluated.result["value"].as_str().unwrap_or_default(),
    ))
}

fn script_fault(cause: &str) -> Error {
    Error::new(
        Code::Internal,
        format!("a script of browse failed in the page: {cause}"),
    )
    .hint(format!(
        "Check with `browse doctor` that the browser is Chromium {OLDEST_SUPPORTED} or later. If \
         it is, this is a fault in browse. Please report it with the request."
    ))
}

impl Refusal {
    fn into_error(self) -> Error {
        Error {
            code: self.code,
            message: self.message,
            hint: self.hint,
            details: Box::default(),
            cause: self.cause,
            transient: !self.permanent,
        }
    }
}
