//! `browse mcp`: serves the toolbox over the Model Context Protocol, on stdin and stdout.
//!
//! A build without the `mcp` feature keeps the command and its flags, to say what is missing.

#[cfg(feature = "mcp")]
mod incoming;
#[cfg(feature = "mcp")]
mod output_folder;
#[cfg(feature = "mcp")]
mod progress;
#[cfg(feature = "mcp")]
mod protocol;
#[cfg(feature = "mcp")]
mod serve;
#[cfg(feature = "mcp")]
mod transport;

use crate::commands::Secrets;
use crate::config::Settings;
use crate::engine::Response;
use crate::error::Result;
use crate::security::Mask;

#[derive(Debug, clap::Args)]
#[cfg_attr(not(feature = "mcp"), allow(dead_code))]
pub struct Mcp {
    /// The tools to offer, separated by commas: `default`, `all`, or names such as get_text and
    /// steps
    #[arg(long, value_name = "NAMES", value_delimiter = ',')]
    tools: Vec<String>,
}

impl Mcp {
    /// Serves until stdin ends or a signal arrives. Returns the result of ending the browser.
    /// `has_default_folder` says that nobody chose the output folder, so another may take its place.
    #[cfg(feature = "mcp")]
    pub fn serve(
        &self,
        mut settings: Settings,
        has_default_folder: bool,
        secrets: &Secrets,
        mask: Mask,
    ) -> Result<Response> {
        let substitute = has_default_folder
            .then(|| output_folder::Substitute::for_default(&settings.output_dir))
            .flatten();
        if let Some(substitute) = &substitute {
            settings.output_dir.clone_from(&substitute.path);
        }
        serve::serve(&self.tools, settings, secrets, mask)
    }

    #[cfg(not(feature = "mcp"))]
    pub fn serve(&self, _: Settings, _: bool, _: &Secrets, _: Mask) -> Result<Response> {
        Err(
            crate::error::Error::invalid("this browse was built without the mcp feature")
                .hint("In the source folder, run: cargo install --locked --path ."),
        )
    }
}
