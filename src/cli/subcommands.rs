//! The subcommands that are no operation: the other ways in, and those about `browse` itself.

use serde_json::{Value, json};

use super::arguments;
use super::arguments::Request;
use super::schema;
use super::schema::Part;
use crate::agent::Agent;
use crate::dashboard::Show;
use crate::deadline::{Deadline, limit};
use crate::engine::{Engine, Response};
use crate::error::Result;
use crate::mcp::Mcp;
use crate::serve::Serve;
use crate::session::Manage;
use crate::setup;
use crate::setup::Install;
use crate::workflow::RunFile;

#[derive(Debug, clap::Subcommand)]
pub enum ToolCommand {
    /// Run a workflow file
    Run(RunFile),
    /// List or end the browsers that stay
    #[command(subcommand)]
    Session(Manage),
    /// Serve the steps as MCP tools, on stdin and stdout
    Mcp(Mcp),
    /// Let a model work the browser until a goal is met
    Agent(Box<Agent>),
    /// Serve workflows as HTTP routes over a job queue, or run the jobs of such a server
    Serve(Serve),
    /// Serve a live dashboard of the sessions, in which a person can take one over
    Show(Show),
    /// Download the headless shell of Chrome for Testing, or install the agent skills
    Install(Install),
    /// Check the browser, the sandbox and the folders, and show each setting and where it came from
    Doctor,
    /// Describe the request, the config file and the steps as JSON
    Schema {
        /// Print this part alone, with nothing around it
        part: Option<Part>,
    },
    /// Print a script that completes browse's flags
    Completions {
        /// The shell that it is for
        shell: clap_complete::Shell,
    },
}

pub enum Printed {
    Text(String),
    Result(Box<Response>),
}

impl ToolCommand {
    pub fn run(&self, request: &Request) -> Result<Printed> {
        let Request {
            settings,
            secrets,
            mask,
            ..
        } = request;
        let deadline = Deadline::call(limit(settings.deadline.unwrap_or(0)));
        let plain = |name, fields: Value, error| Response::plain(name, fields, error, mask);
        // A server prints its result once it listens, and nothing when it ends.
        let announce =
            |name, fields| crate::cli::report(&plain(name, fields, None), settings.pretty) == 0;
        let silence = |()| Printed::Text(String::new());
        let response = match self {
            Self::Run(file) => file.run(
                Engine::long_lived(request.for_own_browser()?, mask.clone()),
                secrets,
            )?,
            Self::Session(manage) => manage.run(settings, mask)?,
            Self::Mcp(mcp) => mcp.serve(request.for_confined_caller()?, secrets, mask.clone())?,
            Self::Agent(agent) => {
                agent.run(request.for_confined_caller()?, secrets, mask.clone())?
            }
            Self::Serve(serve) => {
                return serve
                    .run(
                        request.for_confined_caller()?,
                        secrets,
                        crate::cli::take_signals,
                        |fields| announce("serve", fields),
                    )
                    .map(silence);
            }
            Self::Show(show) => {
                let fields = |url: &str| json!({"summary": "The dashboard is served until this process is stopped", "url": url});
                return show.run(|url| announce("show", fields(url))).map(silence);
            }
            Self::Install(install) => plain("install", install.run(&deadline)?, None),
            Self::Doctor => {
                let (checks, failure) = setup::examine(settings, &deadline);
                let mut fields = json!({"version": env!("CARGO_PKG_VERSION"), "checks": checks, "settings": request.layers.describe()});
                fields["user_config_file"] = json!(crate::files::user_config_file().ok());
                if failure.is_none() {
                    fields["summary"] = "browse is ready".into();
                }
                plain("doctor", fields, failure)
            }
            Self::Schema { part: Some(part) } => {
                return Ok(Printed::Text(format!("{:#}\n", schema::part(*part))));
            }
            Self::Schema { part: None } => {
                let [request, config, steps] =
                    [Part::Request, Part::Config, Part::Steps].map(schema::part);
                plain(
                    "schema",
                    json!({"summary": "The request, the config file and the steps", "request": request, "config": config, "steps": steps}),
                    None,
                )
            }
            Self::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(*shell, &mut arguments::command(), "browse", &mut script);
                return Ok(Printed::Text(String::from_utf8_lossy(&script).into()));
            }
        };
        Ok(Printed::Result(response.into()))
    }
}
