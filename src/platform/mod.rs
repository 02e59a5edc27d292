//! Code that depends on the operating system.

pub mod descriptors;
pub mod unix;
