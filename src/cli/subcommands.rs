//! Runs the subcommands that are not operations.

use clap_complete::Shell;
use serde_json::{Value, json};

use super::args::{self, OtherSubcommand};
use super::configuration::Configuration;
use super::output::{Style, report};
use super::{schema, signals};
use crate::deadline::{Deadline, limit};
use crate::engine::{Engine, Response};
use crate::error::Result;
use crate::files::user_config_file;
use crate::setup;

/// What a subcommand leaves to be printed.
pub enum SubcommandOutput {
    /// Text to print as it is. It is empty for a server, which printed its result when it started.
    Text(String),
    Result(Box<Response>),
}

pub fn run(
    subcommand: &OtherSubcommand,
    configuration: &Configuration,
) -> Result<SubcommandOutput> {
    let Configuration {
        settings,
        secrets,
        mask,
        ..
    } = configuration;
    let deadline = Deadline::call(limit(settings.deadline.unwrap_or(0)));
    let success = |name, fields: Value| Response::plain(name, fields, None, mask);
    // Prints a server's result once it is listening. Returns false if that could not be written.
    let announce = |name, fields| report(&success(name, fields), Style::of(settings)) == 0;
    let response = match subcommand {
        OtherSubcommand::Run(file) => {
            let engine = Engine::long_lived(configuration.for_own_browser()?, mask.clone());
            file.run(engine, secrets)?
        }
        OtherSubcommand::Session(manage) => manage.run(settings, mask)?,
        OtherSubcommand::Mcp(mcp) => {
            let settings = configuration.for_confined_caller()?;
            let has_default_folder = configuration.has_default_output_folder();
            mcp.serve(settings, has_default_folder, secrets, mask.clone())?
        }
        OtherSubcommand::Agent(agent) => {
            agent.run(configuration.for_confined_caller()?, secrets, mask.clone())?
        }
        OtherSubcommand::Serve(serve) => {
            let settings = configuration.for_confined_caller()?;
            let on_listening = |fields| announce("serve", fields);
            serve.run(settings, secrets, signals::take_over, on_listening)?;
            return Ok(SubcommandOutput::Text(String::new()));
        }
        OtherSubcommand::Show(show) => {
            let summary = "The dashboard is served until this process is stopped";
            show.run(|url| announce("show", json!({"summary": summary, "url": url})))?;
            return Ok(SubcommandOutput::Text(String::new()));
        }
        OtherSubcommand::Install(install) => {
            settings.trust_certificates()?;
            success("install", install.run(settings, &deadline)?)
        }
        OtherSubcommand::Doctor => {
            settings.trust_certificates()?;
            doctor(configuration, &deadline)
        }
        OtherSubcommand::Schema { part: None } => success("schema", schema::all_parts()),
        OtherSubcommand::Schema { part: Some(part) } => {
            let text = format!("{:#}\n", schema::part(*part));
            return Ok(SubcommandOutput::Text(text));
        }
        OtherSubcommand::Completions { shell } => {
            return Ok(SubcommandOutput::Text(completion_script(*shell)));
        }
    };
    Ok(SubcommandOutput::Result(response.into()))
}

fn doctor(configuration: &Configuration, deadline: &Deadline) -> Response {
    let (checks, failure) = setup::examine(&configuration.settings, deadline);
    let mut fields = json!({
        "version": env!("CARGO_PKG_VERSION"),
        "checks": checks,
        "settings": configuration.layers.describe(),
        "user_config_file": user_config_file().ok(),
    });
    if failure.is_none() {
        fields["summary"] = "browse is ready".into();
    }
    Response::plain("doctor", fields, failure, &configuration.mask)
}

fn completion_script(shell: Shell) -> String {
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut args::command(), "browse", &mut script);
    String::from_utf8_lossy(&script).into()
}
