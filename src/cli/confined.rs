//! The settings of a way in whose caller has no shell.

use super::arguments::Request;
use crate::config::Settings;
use crate::error::{Error, Result};

impl Request {
    /// For a way in that keeps a browser of its own, whatever `BROWSE_SESSION` says.
    pub fn for_own_browser(&self) -> Result<Settings> {
        if ["session", "persistent"]
            .iter()
            .any(|key| self.layers.source(key) == "flag")
        {
            return Err(Error::invalid(
                "this command keeps a browser of its own, so it takes no --session or --persistent",
            )
            .hint("--profile keeps a login, and --cdp uses a browser that is running."));
        }
        let settings = Settings {
            session: None,
            persistent: false,
            ..self.settings.clone()
        };
        settings.check().map(|()| settings)
    }

    /// Such a caller may use all of the output folder, so only the user can move that.
    pub fn for_confined_caller(&self) -> Result<Settings> {
        let (folder, source) = (&self.settings.output_dir, self.layers.source("output_dir"));
        let found = source == "browse.json" && self.settings.config.is_none();
        if (found && folder.as_os_str() != "output") || (source == "default" && folder.is_symlink())
        {
            let cause = if found {
                "was named by a browse.json in the working folder"
            } else {
                "is a link"
            };
            let message = format!(
                "the output folder {} {cause}, and the caller could use every file in it",
                folder.display()
            );
            return Err(Error::invalid(message)
                .hint("If that is what you want, name it with --output-dir."));
        }
        self.for_own_browser()
    }
}
