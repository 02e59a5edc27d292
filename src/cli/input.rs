//! Reads the files and the stdin that a call takes its steps, URLs or request from.

use std::io::{self, IsTerminal};
use std::path::Path;

use super::configuration::Configuration;
use crate::commands::parse_list;
use crate::engine::Operation;
use crate::error::{Error, Result};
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
    let urls_file = operation.many_pages().and_then(|many| many.urls.clone());
    if let Some(source) = operation.step_source() {
        let is_stdin = |file: &Path| file.as_os_str() == "-";
        if source.commands.is_none()
            && source.commands_file.as_deref().is_none_or(is_stdin)
            && urls_file.as_deref().is_some_and(is_stdin)
        {
            return Err(
                Error::invalid("stdin cannot hold both the steps and the URLs")
                    .hint("Give the steps with --commands or --commands-file."),
            );
        }
        source.steps = match &source.commands {
            Some(text) => parse_list(text, "--commands", secrets)?,
            None => {
                let (text, name) = read_file_or_stdin(source.commands_file.as_deref(), output_dir)?;
                parse_list(&text, &name, secrets)?
            }
        };
    }
    if let (Some(many), Some(file)) = (operation.many_pages_mut(), urls_file) {
        let (text, name) = read_file_or_stdin(Some(&file), output_dir)?;
        many.read_list(&text, &name)?;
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
