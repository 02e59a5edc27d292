//! The caller's code.

pub mod eval;
pub mod run_code;
