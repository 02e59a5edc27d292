//! Code that depends on the operating system.

pub mod unix;
