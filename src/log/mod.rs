//! `BROWSE_LOG`: diagnostic logging on stderr.
//!
//! The rest of the crate logs with `tracing`'s macros. `debug!` is for what a maintainer would want
//! to know, and `trace!(target: "cdp", "send {json}")` or `"recv {json}"` for a protocol message.
//! Callers pass text whole and unmasked. This module masks each line and only then cuts it, since
//! a cut could leave the start of a secret that no longer matches. Without `BROWSE_LOG` there is
//! no subscriber, and the macros do not evaluate their arguments.

mod protocol;

use std::fmt::{self, Write as _};
use std::io::{self, Write as _};
use std::sync::LazyLock;

use regex::Regex;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::layer::{Context, Layer, SubscriberExt};

use crate::error::shorten;
use crate::security::Mask;

/// The target of the events that hold a protocol message.
const PROTOCOL_TARGET: &str = "cdp";

/// The start of the target of every other event in this crate.
const CRATE_TARGET: &str = concat!(env!("CARGO_CRATE_NAME"), "::");

/// The length at which a logged message is cut.
const MAX_MESSAGE_CHARS: usize = 2000;

/// Starts logging if `BROWSE_LOG` asks for it. Call it before any secret is read, because the log
/// masks only the secrets that are registered afterwards.
pub fn init() {
    let Some(setting) = std::env::var_os("BROWSE_LOG") else {
        return;
    };
    let (targets, unknown) = parse_setting(&setting.to_string_lossy());
    for name in unknown {
        write_line(&format!(
            "browse: ignoring {name:?} in BROWSE_LOG, which takes cdp, debug or both, with a comma"
        ));
    }
    if let Some(targets) = targets {
        let logger = MaskedStderr {
            mask: Mask::process_wide(),
        };
        let subscriber = tracing_subscriber::registry().with(logger).with(targets);
        // This fails only if logging has been started already.
        let _ = tracing::subscriber::set_global_default(subscriber);
    }
}

/// Returns the events that a value of `BROWSE_LOG` selects, if any, and its unknown words.
fn parse_setting(setting: &str) -> (Option<Targets>, Vec<String>) {
    let debug = Targets::new().with_target(CRATE_TARGET, Level::DEBUG);
    let mut targets = None;
    let mut unknown = Vec::new();
    for name in setting.split(',').map(str::trim) {
        match name.to_lowercase().as_str() {
            "" => {}
            "cdp" => targets = Some(debug.clone().with_target(PROTOCOL_TARGET, Level::TRACE)),
            "debug" => targets = targets.or_else(|| Some(debug.clone())),
            _ => unknown.push(shorten(name, 40)),
        }
    }
    (targets, unknown)
}

/// Writes each event to stderr as one masked line.
struct MaskedStderr {
    mask: Mask,
}

impl<S: Subscriber> Layer<S> for MaskedStderr {
    fn on_event(&self, event: &Event<'_>, _: Context<'_, S>) {
        let mut message = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            let _ = match field.name() {
                "message" => write!(message, "{value:?}"),
                name => write!(message, " {name}={value:?}"),
            };
        });
        let target = event.metadata().target();
        write_line(&format!(
            "{} {}: {}",
            chrono::Utc::now().format("%H:%M:%S%.3fZ"),
            target.trim_start_matches(CRATE_TARGET),
            printable(target, &message, &self.mask),
        ));
    }
}

/// Returns a message as the log shows it: masked, cut to length, and on one line.
fn printable(target: &str, message: &str, mask: &Mask) -> String {
    let redacted = if target == PROTOCOL_TARGET {
        protocol::redact_message(message, mask)
    } else {
        omit_quoted_values(message)
    };
    // A page chooses some of this text, and must not be able to forge a line or drive a terminal.
    shorten(&mask.text(&redacted), MAX_MESSAGE_CHARS).replace(char::is_control, " ")
}

/// Removes the strings that serde quotes when it cannot decode one, as in
/// `invalid type: string "abc"`. Such a string may be any part of a protocol message.
fn omit_quoted_values(message: &str) -> String {
    static QUOTED: LazyLock<Option<Regex>> =
        LazyLock::new(|| Regex::new(r#"string "(?:[^"\\]|\\.)*""#).ok());
    match QUOTED.as_ref() {
        Some(quoted) => quoted.replace_all(message, "a string").into_owned(),
        None => protocol::OMITTED.into(),
    }
}

/// Writes a line in one call, so that lines from several threads do not mix. A closed stderr is
/// not an error.
fn write_line(line: &str) {
    let _ = io::stderr().write_all(format!("{line}\n").as_bytes());
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_setting_selects_only_our_own_events() {
        let selected = |setting: &str| {
            let targets = parse_setting(setting).0.unwrap_or_default();
            [
                targets.would_enable("cdp", &Level::TRACE),
                targets.would_enable("browse::page", &Level::DEBUG),
                targets.would_enable("sqlx::query", &Level::ERROR),
            ]
        };
        assert_eq!(selected(""), [false, false, false]);
        assert_eq!(selected("debug"), [false, true, false]);
        assert_eq!(selected("CDP, debug"), [true, true, false]);
        assert_eq!(parse_setting("debug,all").1, ["all"]);
    }

    #[test]
    fn a_line_is_masked_before_it_is_cut() {
        let mask = Mask::default();
        mask.add("kumquat-rind", "K");
        let padding = "x".repeat(MAX_MESSAGE_CHARS - 3);
        let line = printable(
            "browse::page",
            &format!("{padding}kumquat-rind\nmore"),
            &mask,
        );
        assert_eq!(line, format!("{padding}K m…"));
    }

    #[test]
    fn a_value_that_does_not_decode_is_not_quoted() {
        let cause = serde_json::from_str::<u8>(r#""pri\"vate""#).unwrap_err();
        let line = printable("browse::cdp", &cause.to_string(), &Mask::default());
        assert!(
            line.starts_with("invalid type: a string, expected u8"),
            "{line}"
        );
    }
}
