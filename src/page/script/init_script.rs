//! The caller's scripts that run in every document before the page's own.

use std::path::Path;

use url::Url;

use crate::error::{Error, Result};
use crate::files::{Output, read_text};
use crate::security::PathAllowlist;

/// Returns the source of an `--init-script`, with a name for the console to show. The command line
/// names the file, so it may be anywhere.
pub fn read_init_script(name: &Path, output: &Output) -> Result<String> {
    let path = output
        .restricted_to(PathAllowlist::default())
        .locate(name)
        .map_err(|error| Error::invalid(error.message))?;
    let source = read_text(&path)?;
    // A page can see this name in a stack trace, so it leaves out the folder.
    let url = Url::from_file_path(&path).ok();
    let file_name = url
        .as_ref()
        .and_then(|url| url.path_segments()?.next_back());
    Ok(format!(
        "{source}\n//# sourceURL={}",
        file_name.unwrap_or_default()
    ))
}
