//! Reads the files and the stdin that a call takes its steps, URLs or request from.

use std::io::{self, IsTerminal};
use std::path::Path;

use crate::commands::{Secrets, parse_list};
use crate::engine::Operation;
use crate::error::Result;
use crate::files::{read_limited, read_text};

/// Returns what was piped in. A terminal is not waited for, and counts as empty.
pub fn read_stdin() -> Result<String> {
    let stdin = io::stdin();
    if stdin.is_terminal() {
        return Ok(String::new());
    }
    read_limited(stdin.lock(), "stdin")
}

/// Reads the operation's steps and its list of URLs into it, if it has either.
pub fn read_into(operation: &mut Operation, secrets: &Secrets) -> Result<()> {
    if let Some(source) = operation.step_source() {
        source.steps = match &source.commands {
            Some(text) => parse_list(text, "--commands", secrets)?,
            None => {
                let (text, name) = read_file_or_stdin(source.commands_file.as_deref())?;
                parse_list(&text, &name, secrets)?
            }
        };
    }
    if let Some(url_list) = operation.url_list_mut()
        && let Some(file) = &url_list.urls
    {
        let (text, name) = read_file_or_stdin(Some(file))?;
        url_list.read_list(&text, &name)?;
    }
    Ok(())
}

/// Returns the text of a file, or of stdin for `None` or `-`, and its name for error messages.
fn read_file_or_stdin(file: Option<&Path>) -> Result<(String, String)> {
    match file.filter(|file| file.as_os_str() != "-") {
        Some(file) => Ok((read_text(file)?, file.display().to_string())),
        None => Ok((read_stdin()?, "stdin".into())),
    }
}
