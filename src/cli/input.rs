//! Reads the files and the stdin that a call takes its steps, URLs or request from.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::configuration::Configuration;
use crate::commands::parse_list;
use crate::engine::Operation;
use crate::error::Result;
use crate::files::{await_text, read_limited, read_text};

/// Returns what was piped in. A terminal is not waited for, and counts as empty.
pub fn read_stdin() -> Result<String> {
    if io::stdin().is_terminal() {
        return Ok(String::new());
    }
    await_text("stdin", || read_limited(io::stdin().lock(), "stdin"))
}

/// Reads the operation's steps and its list of URLs into it, if it has either.
pub fn read_into(operation: &mut Operation, configuration: &Configuration) -> Result<()> {
    let secrets = &configuration.secrets;
    let output_dir = &configuration.settings.output_dir;
    if let Some(source) = operation.step_source() {
        source.steps = match &source.commands {
            Some(text) => parse_list(text, "--commands", secrets)?,
            None => {
                let (text, name) = read_file_or_stdin(source.commands_file.as_deref(), output_dir)?;
                parse_list(&text, &name, secrets)?
            }
        };
    }
    if let Some(url_list) = operation.url_list_mut()
        && let Some(file) = &url_list.urls
    {
        let (text, name) = read_file_or_stdin(Some(file), output_dir)?;
        url_list.read_list(&text, &name)?;
    }
    Ok(())
}

/// Returns the text of a file, or of stdin for `None` or `-`, and its name for error messages. A
/// file that is not in the working folder may be in the output folder, where `--record` saves.
fn read_file_or_stdin(file: Option<&Path>, output_dir: &Path) -> Result<(String, String)> {
    let Some(file) = file.filter(|file| file.as_os_str() != "-") else {
        return Ok((read_stdin()?, "stdin".into()));
    };
    let saved = output_dir.join(file);
    let file = if !file.exists() && saved.exists() {
        &saved
    } else {
        file
    };
    Ok((read_text(file)?, file.display().to_string()))
}
