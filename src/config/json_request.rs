//! A request as JSON on stdin, in which every flag is a snake_case key.

use clap::{Arg, Command};
use serde_json::{Map, Value};

use super::keys::{find_flag, flag_words, key_of, values_of};
use super::options::Settings;
use super::rules::Guardrail;
use crate::error::{Error, Result, unknown};
use crate::files::parse_json;

/// The keys that name the subcommand and its own subcommand, as `profile` and `list`.
pub const SUBCOMMAND_KEYS: [&str; 2] = ["operation", "action"];

/// Returns the command line that means the same as `request`, so that one parser checks both.
///
/// `operations` has the subcommands that a request may name. `command_line` has the flags on the
/// real command line, which override the request's. `operation_name` is set as soon as it is
/// known, so that an error can be reported under it.
pub fn to_words(
    request: &str,
    operations: &Command,
    command_line: Vec<String>,
    operation_name: &mut Option<String>,
) -> Result<Vec<String>> {
    let Value::Object(mut fields) = parse_json(request, "stdin")? else {
        return Err(Error::invalid("the request on stdin is not a JSON object")
            .hint("To pipe in a list of steps, use `browse execute`."));
    };
    let mut words = Vec::new();
    let mut operation = operations;
    for key in SUBCOMMAND_KEYS {
        if operation.has_subcommands() {
            operation = take_subcommand(&mut fields, key, operation)?;
            operation_name.get_or_insert_with(|| operation.get_name().into());
            words.push(operation.get_name().into());
        }
    }

    let settings = Settings::definition();
    let flags: Vec<_> = operation
        .get_arguments()
        .chain(settings.get_arguments())
        .filter(|flag| key_of(flag).is_some())
        .collect();
    let is_given = |flag: &Arg| command_line.iter().any(|word| is_flag(word, flag));
    let is_guarded = flags
        .iter()
        .any(|flag| is_given(flag) && guardrail_of(flag).is_guardrail());
    for (key, value) in &fields {
        // `urls` names a list of pages, but as a switch it is the snapshot's `--link-urls`.
        let is_link_urls = key == "urls" && value.is_boolean();
        let flag = find_flag(&flags, if is_link_urls { "link_urls" } else { key })?;
        if is_guarded && guardrail_of(flag).can_bypass() {
            return Err(Error::invalid(format!(
                "{key:?} cannot come from stdin when the command line sets a guardrail"
            )));
        }
        if !is_given(flag) {
            let values =
                values_of(flag, value).map_err(|error| error.context(format_args!("{key:?}")))?;
            words.extend(flag_words(flag, &values));
        }
    }
    words.extend(command_line);
    Ok(words)
}

/// Removes `key` from the request, and returns the subcommand of `parent` that it names.
fn take_subcommand<'a>(
    fields: &mut Map<String, Value>,
    key: &str,
    parent: &'a Command,
) -> Result<&'a Command> {
    let names = || parent.get_subcommands().map(Command::get_name);
    let Some(Value::String(name)) = fields.shift_remove(key) else {
        let names = names().collect::<Vec<_>>().join(", ");
        return Err(Error::invalid(format!(
            "the request has no {key:?}: use {names}"
        )));
    };
    parent
        .find_subcommand(&name)
        .ok_or_else(|| unknown(key, &name, names()))
}

/// Returns how a flag relates to the guardrails. An operation's own flags are unrelated to them.
fn guardrail_of(flag: &Arg) -> Guardrail {
    Settings::rules(flag.get_id().as_str()).map_or(Guardrail::Unrelated, |rules| rules.guardrail)
}

/// Returns true if `word` is `--name` or `--name=value` for this flag.
fn is_flag(word: &str, flag: &Arg) -> bool {
    let name = word
        .strip_prefix("--")
        .and_then(|name| name.split('=').next());
    name == flag.get_long()
}
