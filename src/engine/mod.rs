//! Runs requests: starts the browser, runs the steps, and builds the result. Every front end
//! calls into this module.
//!
//! A `BrowserSession` holds what lasts from call to call: the settings, the login and the browser.
//! A `Call` borrows it for one request, and adds a deadline and a `ResultBuilder`. Every step goes
//! through `run_steps`, and `ends_run` decides which failures stop a run. The finished result is a
//! [`Response`].
//!
//! | Entry point | Used by | Lifetime of the browser |
//! |---|---|---|
//! | [`run_once`] | the command line | one call |
//! | [`run_batch`] | `--urls`, `--next` and `--follow` | one call, with a result for each page |
//! | [`Engine`] | sessions and MCP | many calls, each with its own deadline and result |
//! | [`WorkflowSession`], [`AgentSession`] | `run`, `serve` and `agent` | many calls under one deadline, with one result |

mod agent_session;
mod browser_session;
mod call;
mod ends_run;
mod live_view;
mod long_lived;
mod manual_clipboard;
mod manual_control;
mod manual_protocol;
mod many;
mod one_shot;
mod operations;
mod profile_browser;
mod profile_request;
mod profiles;
mod read_page;
mod request;
mod response;
mod result;
mod result_builder;
mod retries;
mod run_steps;
mod running_browser;
mod shared_browser;
mod step_source;
mod truncate;
mod workflow_session;

pub use agent_session::AgentSession;
pub use live_view::LiveView;
pub use long_lived::{Engine, Extras};
pub use many::batch::run_batch;
pub use many::options::ManyPages;
pub use one_shot::run_once;
pub use request::{Operation, StartPage};
pub use response::Response;
pub use result::{AgentReport, WorkflowReport, result_schema};
pub use workflow_session::{WindowOptions, WorkflowSession};
