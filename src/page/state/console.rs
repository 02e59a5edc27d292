//! The page's console messages and uncaught errors.

use std::collections::VecDeque;

use serde::Serialize;
use serde_json::{Value, json};

use crate::error::shorten;
use crate::page::Page;
use crate::page::script::eval::exception_message;

/// How many entries of each level are kept, so that chatter cannot push out an error.
const KEPT: usize = 500;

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

#[derive(Clone, Serialize)]
pub struct Message {
    pub level: Level,
    pub text: String,
    /// `URL:LINE:COLUMN`, counted from 1.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<String>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    pub uncaught: bool,
    /// Milliseconds since 1970.
    #[serde(skip)]
    pub at: f64,
}

#[derive(Default)]
pub(in crate::page) struct Console {
    by_level: [VecDeque<Message>; 4],
    dropped: [usize; 4],
}

impl Console {
    pub fn log(&mut self, call: &Value) {
        let level = match call["type"].as_str().unwrap_or_default() {
            "error" | "assert" => Level::Error,
            "warning" => Level::Warning,
            "debug" => Level::Debug,
            "endGroup" | "clear" => return,
            _ => Level::Info,
        };
        let text = format_arguments(call["args"].as_array().map_or(&[], Vec::as_slice));
        self.add(Message {
            level,
            text,
            source: position(&call["stackTrace"]["callFrames"][0]),
            uncaught: false,
            at: time(call),
        });
    }

    pub fn uncaught(&mut self, thrown: &Value) {
        let details = &thrown["exceptionDetails"];
        let source =
            position(&details["stackTrace"]["callFrames"][0]).or_else(|| position(details));
        self.add(Message {
            level: Level::Error,
            text: exception_message(details),
            source,
            uncaught: true,
            at: time(thrown),
        });
    }

    fn add(&mut self, message: Message) {
        let level = message.level as usize;
        if self.by_level[level].len() == KEPT {
            self.by_level[level].pop_front();
            self.dropped[level] += 1;
        }
        self.by_level[level].push_back(Message {
            text: shorten(&message.text, 2000),
            ..message
        });
    }

    /// Whether messages from after a time may be among the dropped ones.
    pub fn dropped_since(&self, time: f64) -> bool {
        let oldest_is_later =
            |kept: &VecDeque<Message>| kept.front().is_some_and(|oldest| oldest.at >= time);
        self.by_level
            .iter()
            .zip(self.dropped)
            .any(|(kept, dropped)| dropped > 0 && oldest_is_later(kept))
    }

    /// The messages of a level and the graver ones, oldest first.
    pub fn messages(&self, level: Level) -> Vec<Message> {
        let mut messages: Vec<_> = self.by_level[..=level as usize]
            .iter()
            .flatten()
            .cloned()
            .collect();
        messages.sort_by(|a, b| a.at.total_cmp(&b.at));
        messages
    }
}

fn time(event: &Value) -> f64 {
    event["timestamp"].as_f64().unwrap_or_default()
}

fn position(place: &Value) -> Option<String> {
    let url = place["url"].as_str().filter(|url| !url.is_empty())?;
    Some(format!(
        "{}:{}:{}",
        shorten(url, 300),
        place["lineNumber"].as_u64()? + 1,
        place["columnNumber"].as_u64()? + 1
    ))
}

/// As the console prints them: `%s` and its kin take the next argument, and `%c` styles are dropped.
fn format_arguments(arguments: &[Value]) -> String {
    let mut rest = arguments.iter();
    let Some(first) = rest.next().map(show) else {
        return String::new();
    };
    let mut pieces = first.split('%');
    let mut text = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        match piece
            .starts_with(['s', 'd', 'i', 'f', 'o', 'O', 'c'])
            .then(|| rest.next())
            .flatten()
        {
            Some(_) if piece.starts_with('c') => text += &piece[1..],
            Some(argument) => text += &(show(argument) + &piece[1..]),
            None => text.extend(["%", piece]),
        }
    }
    rest.fold(text, |text, argument| text + " " + &show(argument))
}

pub(in crate::page) fn show(argument: &Value) -> String {
    let text = |value: &Value| value.as_str().map_or_else(|| value.to_string(), Into::into);
    let preview = &argument["preview"];
    let more = if preview["overflow"] == true {
        ", …"
    } else {
        ""
    };
    let properties = || preview["properties"].as_array().into_iter().flatten();
    let value = |property: &Value| {
        if property["type"] == "string" {
            property["value"].to_string()
        } else {
            text(&property["value"])
        }
    };
    match (argument.get("value"), argument["subtype"].as_str()) {
        (Some(value), _) => text(value),
        (_, Some("array")) if preview.is_object() => {
            format!(
                "[{}{more}]",
                properties().map(value).collect::<Vec<_>>().join(", ")
            )
        }
        (_, None) if preview.is_object() => {
            format!(
                "{{{}{more}}}",
                properties()
                    .map(|property| format!("{}: {}", text(&property["name"]), value(property)))
                    .collect::<Vec<_>>()
                    .join(", ")
            )
        }
        _ => argument["description"]
            .as_str()
            .unwrap_or("undefined")
            .into(),
    }
}

impl Page<'_> {
    /// `None` stands for the configured level.
    pub fn console(&self, level: Option<Level>) -> Value {
        let level = level.unwrap_or(self.tabs.config.console_level);
        let state = &mut *self.state();
        let dropped: usize = state.console.dropped[..=level as usize].iter().sum();
        if dropped > 0 {
            state.journal.warn(format!(
                "The console dropped its {dropped} oldest messages; it keeps {KEPT} of each level"
            ));
        }
        json!(state.console.messages(level))
    }
}
