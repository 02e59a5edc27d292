//! Requests.

pub mod interception;
pub mod log;
pub mod pending;
pub mod routes;
