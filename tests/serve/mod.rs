//! `browse serve`.

mod auth;
mod cluster;
mod guards;
mod node;
mod recovery;
mod routes;
mod subscribers;
