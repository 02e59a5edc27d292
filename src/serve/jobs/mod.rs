//! Jobs: how they are stored, how they reach a worker, and how they are run.
//!
//! Our own table holds a job's state. The apalis queue carries only its id: to one worker, and to
//! another if the first stops sending heartbeats. Each run of a job has an attempt number, and
//! every change that the run makes is conditional on that number, so a worker that was presumed
//! dead can change nothing.

mod attempt;
mod database;
mod id;
mod queue;
mod records;
mod retention;
mod runner;
mod store;

pub use database::Location;
pub use queue::work;
pub use records::{JobSpec, JobStatus, StoredJob, StoredStep, Verdict};
pub use retention::sweep;
pub use runner::Runner;
pub use store::Store;
