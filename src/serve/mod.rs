//! `browse serve`: workflows as HTTP routes over a job queue.
//!
//! A process is a node. It runs the HTTP server (`api`), a worker (`jobs`), or both, and nodes
//! share nothing but the job database. A build without the `serve` feature has only the flags.

#[cfg(feature = "serve")]
mod api;
#[cfg(feature = "serve")]
mod auth;
#[cfg(feature = "serve")]
mod config;
mod flags;
#[cfg(feature = "serve")]
mod jobs;
#[cfg(feature = "serve")]
mod log;
#[cfg(feature = "serve")]
mod node;
#[cfg(feature = "serve")]
mod section;
#[cfg(feature = "serve")]
mod shutdown;
#[cfg(not(feature = "serve"))]
mod unavailable;

pub use flags::Serve;
