//! The shape of results, and what ends a run.
