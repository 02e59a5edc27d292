//! Requests: which are pending, which we pause and answer, and the log of them all.

pub mod credentials;
pub mod deferred_storage;
mod delays;
pub mod events;
pub mod interception;
pub mod log;
pub mod pending;
mod polls;
pub mod route_content;
pub mod routes;
pub mod sockets;
pub mod worker_sessions;
