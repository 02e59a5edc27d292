//! Turns the protocol's console calls and exceptions into the text that a console would show.

use serde::Serialize;
use serde_json::Value;

use crate::error::shorten;

/// The maximum length of a message's text, in characters.
const MAX_TEXT_CHARS: usize = 2000;

/// The maximum length of the URL in a message's source, in characters.
const MAX_URL_CHARS: usize = 300;

/// The severity of a console message, most severe first.
#[derive(Clone, Copy, Debug, Default, PartialEq, PartialOrd, Serialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Level {
    Error,
    #[value(alias = "warn")]
    Warning,
    #[default]
    #[value(alias = "log")]
    Info,
    Debug,
}

/// A console message or an uncaught error.
#[derive(Clone, Serialize)]
pub struct Message {
    pub level: Level,
    pub text: String,
    /// Where it was logged or thrown, as `URL:LINE:COLUMN`, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    /// True for an exception that no script caught.
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncaught: bool,
    /// How many times in a row it was logged.
    #[serde(skip_serializing_if = "is_one")]
    pub count: usize,
    /// When it first happened, in milliseconds since 1970.
    #[serde(skip)]
    pub at: f64,
}

fn is_one(count: &usize) -> bool {
    *count == 1
}

impl Message {
    /// Counts `next` as a repeat of this message, if it is one. Returns true if it was.
    pub fn absorb(&mut self, next: &Self) -> bool {
        let is_repeat = (self.level, self.uncaught) == (next.level, next.uncaught)
            && self.text == next.text
            && self.source == next.source;
        if is_repeat {
            self.count += next.count;
        }
        is_repeat
    }

    /// Reads a `Runtime.consoleAPICalled` event. Returns `None` for a call that prints nothing.
    pub fn from_console_call(event: &Value) -> Option<Self> {
        let level = match event["type"].as_str().unwrap_or_default() {
            "error" | "assert" => Level::Error,
            "warning" => Level::Warning,
            "debug" => Level::Debug,
            "endGroup" | "clear" => return None,
            _ => Level::Info,
        };
        let text = format_arguments(event["args"].as_array().map_or(&[], Vec::as_slice));
        Some(Self {
            level,
            text: shorten(&text, MAX_TEXT_CHARS),
            source: source_position(&event["stackTrace"]["callFrames"][0]),
            uncaught: false,
            count: 1,
            at: event["timestamp"].as_f64().unwrap_or_default(),
        })
    }

    /// Reads a `Runtime.exceptionThrown` event.
    pub fn from_exception(event: &Value) -> Self {
        let details = &event["exceptionDetails"];
        let top_frame = &details["stackTrace"]["callFrames"][0];
        Self {
            level: Level::Error,
            text: shorten(&exception_message(details), MAX_TEXT_CHARS),
            source: source_position(top_frame).or_else(|| source_position(details)),
            uncaught: true,
            count: 1,
            at: event["timestamp"].as_f64().unwrap_or_default(),
        }
    }
}

/// Returns the message in the protocol's `ExceptionDetails`, without the stack trace.
pub fn exception_message(details: &Value) -> String {
    let thrown = &details["exception"];
    // The description of an object that is not an `Error` is only its class name, so its
    // properties are shown instead.
    if thrown["preview"].is_object() && matches!(thrown["subtype"].as_str(), None | Some("array")) {
        let preview = format_object(thrown);
        return match thrown["className"].as_str() {
            None | Some("Object" | "Array") => preview,
            Some(class) => format!("{class} {preview}"),
        };
    }
    let mut text = if let Some(description) = thrown["description"].as_str() {
        description.to_owned()
    } else if !thrown["value"].is_null() {
        unquoted(&thrown["value"])
    } else {
        details["text"].as_str().unwrap_or_default().to_owned()
    };
    if let Some(stack) = text.find("\n    at ") {
        text.truncate(stack);
    }
    text
}

/// Returns `URL:LINE:COLUMN` for a call frame, or `None` if its script has no URL.
fn source_position(frame: &Value) -> Option<String> {
    let url = frame["url"].as_str().filter(|url| !url.is_empty())?;
    let line = frame["lineNumber"].as_u64()? + 1;
    let column = frame["columnNumber"].as_u64()? + 1;
    Some(format!("{}:{line}:{column}", shorten(url, MAX_URL_CHARS)))
}

/// Joins the arguments of a console call. A specifier such as `%s` in the first argument is
/// replaced by the next one, and `%c` styles are dropped.
fn format_arguments(arguments: &[Value]) -> String {
    let mut rest = arguments.iter();
    let Some(template) = rest.next().map(format_object) else {
        return String::new();
    };
    let mut pieces = template.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        if piece.starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c'])
            && let Some(argument) = rest.next()
        {
            if !piece.starts_with('c') {
                text += &format_object(argument);
            }
            text += &piece[1..];
        } else {
            text.push('%');
            text += piece;
        }
    }
    for argument in rest {
        text.push(' ');
        text += &format_object(argument);
    }
    text
}

/// Formats the protocol's `RemoteObject` from its value, its preview or its description.
fn format_object(object: &Value) -> String {
    if let Some(value) = object.get("value") {
        return unquoted(value);
    }
    let preview = &object["preview"];
    let ellipsis = if preview["overflow"] == true {
        ", …"
    } else {
        ""
    };
    let properties = preview["properties"].as_array().into_iter().flatten();
    match object["subtype"].as_str() {
        Some("array") if preview.is_object() => {
            let items: Vec<_> = properties.map(property_value).collect();
            format!("[{}{ellipsis}]", items.join(", "))
        }
        None if preview.is_object() => {
            let fields: Vec<_> = properties
                .map(|field| format!("{}: {}", unquoted(&field["name"]), property_value(field)))
                .collect();
            format!("{{{}{ellipsis}}}", fields.join(", "))
        }
        _ => object["description"].as_str().unwrap_or("undefined").into(),
    }
}

/// Formats the value of a property in a preview. Only strings are quoted.
fn property_value(property: &Value) -> String {
    if property["type"] == "string" {
        property["value"].to_string()
    } else {
        unquoted(&property["value"])
    }
}

/// Returns a string as it is, and any other value as JSON.
fn unquoted(value: &Value) -> String {
    value.as_str().map_or_else(|| value.to_string(), Into::into)
}
